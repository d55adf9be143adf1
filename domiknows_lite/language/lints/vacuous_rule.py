"""A rule that changes nothing: its condition can never hold, or the whole of it always does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.language.lints.tableau import Tableau
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Rule
from domiknows_lite.util.errors import InputWarning, Source

_GROUNDS = "This follows from is-a, disjoint, has-a and the possible numbers. Two free variables are never one item."


def check(subject: Subject) -> Iterator[InputWarning]:
    if not subject.rules:
        return
    tableau, by_place = Tableau(subject.taxonomy), defaultdict(list)
    for axiom in subject.ontology.axioms:
        if isinstance(axiom, Rule):
            by_place[_place(axiom.source)].append(axiom.formula)
    for statement in subject.rules:
        # Some rounds of a loop are often vacuous by design, so a loop is reported only if all are.
        formulas = by_place[_place(statement.source)]
        if all(isinstance(one, f.Implies) and tableau.refutes(one.condition, True) for one in formulas):
            message = "this condition can never hold, so the rule never fires"
            yield InputWarning("never-fires", message, statement.formula.operands[0].source, _GROUNDS)
        elif all(tableau.refutes(formula, False) for formula in formulas):
            message = "this always holds, so the rule changes nothing"
            yield InputWarning("always-holds", message, statement.formula.source, _GROUNDS)


def _place(source: Source) -> tuple[str, int, int]:
    return source.file, source.line, source.column
