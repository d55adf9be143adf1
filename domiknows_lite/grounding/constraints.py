"""An ontology compiled for grounding."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from domiknows_lite.grounding.compiling import compile_rule, compile_value, value_rule
from domiknows_lite.grounding.exclusions import Exclusions, exclusions_of
from domiknows_lite.grounding.normal_form import Any, CompiledRule, Literal
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.templates import Templates, templates_of, tightened
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Acyclic, Axiom, Cover, Disjoint, IsA, Rule, Value
from domiknows_lite.util.collector import gc_paused
from domiknows_lite.util.errors import Source

_NOTHING = IsA(THING, THING, Source(""))


class Constraints:
    """An ontology's axioms, compiled once per program: rules to normal form, and the rest to row templates.

    With `axioms`, only those are compiled, which is how a conflict is narrowed down.
    """

    @gc_paused()
    def __init__(self, schema: Schema, axioms: Sequence[Axiom] | None = None) -> None:
        self.schema = schema
        self.axioms = list(axioms if axioms is not None else _without_repeats(schema.ontology.axioms))
        self._is_whole = axioms is None
        rules = {
            n: value_rule(a, "known") if isinstance(a, Value) else a
            for n, a in enumerate(self.axioms)
            if isinstance(a, Rule | Value)
        }
        self.rules = [piece for n, rule in rules.items() if rule.weight != 0 for piece in compile_rule(rule, n, schema)]
        self.acyclic = {n: axiom.relation for n, axiom in enumerate(self.axioms) if isinstance(axiom, Acyclic)}
        """By axiom, the relation that may hold no cycle."""
        self.values = {a.name: (a, *compile_value(a, schema)) for a in self.axioms if isinstance(a, Value)}
        inside = (inner for rule in rules.values() for inner in schema.ontology.expanded(rule.formula))
        self.simple_terms = list(dict.fromkeys(term for term in inside if isinstance(term, f.SimpleTerm)))
        self.weights = np.array([getattr(axiom, "weight", None) or np.inf for axiom in self.axioms])
        """What breaking each axiom once costs: infinite if it is hard."""

    @cached_property
    def templates(self) -> Templates:
        return Templates(templates_of(self.axioms), self.schema)

    @cached_property
    def tight_templates(self) -> Templates:
        # Tightening uses the whole ontology's graph, so it would be unsound for a subset of the axioms.
        if not self._is_whole or len(self.schema.names) == 1:
            return self.templates
        return Templates(tightened(templates_of(self.axioms), self.schema), self.schema)

    @cached_property
    def exclusions(self) -> list[Exclusions | None]:
        """For each of the `rules`."""
        return [exclusions_of(rule, self._are_exclusive) for rule in self.rules]

    def _are_exclusive(self, arity: int, columns: Collection[int]) -> bool:
        pairs = combinations([self.schema.names[arity][column] for column in columns], 2)
        return self._is_whole and all(self.schema.graph.exclusive(*pair) for pair in pairs)

    def with_axioms(self, axioms: Sequence[Axiom], rules: list[CompiledRule]) -> Constraints:
        """With other axioms and only these of the rules. An axiom that is compiled must keep its place."""
        other = copy.copy(self)
        for name in ("templates", "tight_templates", *["exclusions"] * (rules is not self.rules)):
            vars(other).pop(name, None)
        other.axioms, other.rules = list(axioms), rules
        other.weights = np.append(self.weights, np.full(len(axioms) - len(self.axioms), np.inf))
        return other

    def of_statement(self, source: Source, inverted: bool = False) -> Constraints:
        """Only what this statement says or, if `inverted`, all else."""
        kept = [(axiom.source == source) != inverted for axiom in self.axioms]
        axioms = [axiom if is_kept else _NOTHING for axiom, is_kept in zip(self.axioms, kept, strict=True)]
        other = self.with_axioms(axioms, [rule for rule in self.rules if kept[rule.axiom]])
        other.acyclic = {number: relation for number, relation in self.acyclic.items() if kept[number]}
        other._is_whole = False
        return other

    def simplified(self) -> Constraints:
        """The same, with each rule that only says is-a, disjoint or cover as that axiom, which is far cheaper."""
        axioms = [_as_axiom(rule, self.schema) for rule in self.rules]
        rules = [rule for rule, axiom in zip(self.rules, axioms, strict=True) if not axiom]
        return self.with_axioms([*self.axioms, *filter(None, axioms)], rules) if any(axioms) else self

    @cached_property
    def on_gold_values(self) -> Constraints:
        """The rules that each value equals its gold answer."""
        return Constraints(self.schema, [value_rule(value, "values") for value, *_ in self.values.values()])


def _as_axiom(rule: CompiledRule, schema: Schema) -> Axiom | None:
    clause = rule.holds.children if isinstance(rule.holds, Any) else (rule.holds,)
    literals = [one for one in clause if isinstance(one, Literal) and not one.arity and one.column]
    if rule.rule.weight is not None or len(rule.variables) != 1 or len({one.column for one in literals}) < len(clause):
        return None
    false, true = (tuple(schema.names[0][one.column] for one in literals if one.positive == v) for v in (False, True))
    if len(false) > 1 or not true:
        return Disjoint(false, rule.rule.source) if len(false) == len(clause) == 2 else None
    if len(false) == len(true) == 1:
        return IsA(false[0], true[0], rule.rule.source)
    return Cover(false[0] if false else THING, true, rule.rule.source)


def _without_repeats(axioms: Sequence[Axiom]) -> list[Axiom]:
    """An axiom stated twice is one constraint, but a soft rule stated twice costs twice."""
    first: dict[object, Axiom] = {}
    for number, axiom in enumerate(axioms):
        first.setdefault(number if isinstance(axiom, Rule) else axiom, axiom)
    return list(first.values())
