"""Rules as OWL axioms or as SWRL, where one of those says exactly the same."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import chain, combinations, product
from math import prod
from typing import Any
from urllib.parse import quote

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import MAX_NESTING, Ontology
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.property_rules import property_claim
from domiknows_lite.owl.terms import Term

MAX_CLAUSES = 16
_MAX_COUNTS, _MAX_BOUND = 8, 10**8

Clause = list[tuple[f.Formula, bool]]
"""Alternatives, each a formula and whether it is asserted."""


class _InexpressibleError(Exception):
    """The formula has no equivalent in the form being tried."""


class RuleWriter:
    """Translates formulas to OWL terms. `iris` maps concept names to IRIs."""

    def __init__(self, ontology: Ontology, iris: Mapping[str, str]) -> None:
        self.ontology, self.iris = ontology, iris

    def as_property_axiom(self, formula: f.Formula) -> Term | None:
        """The axiom that the reader would turn into this very formula, the names of variables aside."""
        atoms = [part for part in f.walk(formula) if isinstance(part, f.Atom)]
        if not atoms or any(self.ontology.arity(atom.concept) != 2 for atom in atoms):
            return None
        names = {self.iris[atom.concept]: atom.concept for atom in atoms}
        *steps, last = (self.iris[atom.concept] for atom in atoms)

        def link(role: Term, one: str, other: str, _: bool) -> f.Formula:
            return f.Atom(names[role], (one, other)) if role in names else f.Atom(names[role[1]], (other, one))

        candidates: list[Term] = [(f"{name}ObjectProperty", last) for name in t.CHARACTERISTICS if name != "Reflexive"]
        if steps:
            candidates += [("SubObjectPropertyOf", steps[0], t.inverse(last))]
            candidates += [("SubObjectPropertyOf", (t.CHAIN, *steps), last)]
        shape = _shape(formula, {})
        return next((axiom for axiom in candidates if _shape(property_claim(axiom, link), {}) == shape), None)

    def as_axioms(self, formula: f.Formula) -> list[Term]:
        """One class axiom, or some SWRL rules, or nothing."""
        counts = [part for part in f.walk(formula) if isinstance(part, f.Count)]
        if len(counts) > _MAX_COUNTS or any(count.bound > _MAX_BOUND for count in counts):
            return []
        for attempt in (self._class_axiom, self._swrl_rules):
            try:
                axioms = list(attempt(formula))
            except _InexpressibleError:
                continue
            if max(map(_depth, axioms)) <= MAX_NESTING:
                return axioms
        return []

    def _class_axiom(self, formula: f.Formula) -> Iterator[Term]:
        if isinstance(formula, f.ForAll) and len(formula.variables) == 1 and not f.free_variables(formula):
            formula = formula.body
        about = _sole_variable(formula)
        match formula:
            case f.Implies(condition, consequence):
                yield ("SubClassOf", self._class(condition, about), self._class(consequence, about))
            case f.Iff(left, right) if left != right:
                yield ("EquivalentClasses", self._class(left, about), self._class(right, about))
            case f.Not(never):
                yield ("SubClassOf", self._class(never, about), t.OWL_NOTHING)
            case _:
                yield ("SubClassOf", t.OWL_THING, self._class(formula, about))

    def _class(self, formula: f.Formula, about: str) -> Term:
        match formula:
            case f.Atom(concept, variables) if variables == (about,) and not self.ontology.arity(concept):
                return self.iris[concept]
            case f.Not(operand):
                inner = self._class(operand, about)
                return inner[1] if t.head_of(inner) == t.NOT else (t.NOT, inner)
            case f.And(operands) | f.Or(operands):
                head = t.AND if isinstance(formula, f.And) else t.OR
                return _joined(head, [self._class(operand, about) for operand in operands])
            case f.Implies(condition, consequence):
                return self._class(f.Or((f.Not(condition), consequence)), about)
            case f.Exists((other,), body):
                role, rest = self._split_link(body, about, other)
                return (t.SOME, role, self._class(f.And(rest), other))
            case f.ForAll((other,), f.Implies(condition, consequence)):
                role, rest = self._split_link(condition, about, other)
                return (t.ONLY, role, self._class(f.Or((*map(f.Not, rest), consequence)), other))
            case f.Count((other,), body, operator, bound) if operator in ("<=", "<", ">=", ">", "=="):
                role, rest = self._split_link(body, about, other)
                head = {"<": t.AT_MOST, ">": t.AT_LEAST, "=": t.EXACTLY}[operator[0]]
                bound += {"<": -1, ">": 1}.get(operator, 0)
                if bound >= 0:
                    return (head, bound, role, self._class(f.And(rest), other))
        raise _InexpressibleError

    def _split_link(self, body: f.Formula, about: str, other: str) -> tuple[Term, tuple[f.Formula, ...]]:
        """The property that leads from one variable to the other, and what else the conjunction says."""
        conjuncts = body.operands if isinstance(body, f.And) else (body,)
        for place, link in enumerate(conjuncts):
            if isinstance(link, f.Atom) and about != other and link.variables in ((about, other), (other, about)):
                role = self.iris[link.concept]
                rest = conjuncts[:place] + conjuncts[place + 1 :]
                return role if link.variables[0] == about else t.inverse(role), rest
        raise _InexpressibleError

    def _swrl_rules(self, formula: f.Formula) -> Iterator[Term]:
        free = f.free_variables(formula)
        for clause in self._clauses(formula, True, set(free)):
            yield self._swrl_rule(clause, free)

    def _clauses(self, formula: f.Formula, asserted: bool, used: set[str]) -> list[Clause]:
        """Conjunctive normal form. A universal quantifier is dropped, as SWRL's variables are all universal."""
        match formula:
            case f.Not(operand):
                return self._clauses(operand, not asserted, used)
            case f.Implies(condition, consequence):
                return self._clauses(f.Or((f.Not(condition), consequence)), asserted, used)
            case f.Iff(left, right):
                return self._clauses(f.And((f.Implies(left, right), f.Implies(right, left))), asserted, used)
            case f.ForAll(variables, body) | f.Exists(variables, body):
                if isinstance(formula, f.ForAll) == asserted and used.isdisjoint(variables):
                    used.update(variables)
                    return self._clauses(body, asserted, used)
            case f.And(operands) | f.Or(operands):
                parts = [self._clauses(operand, asserted, used) for operand in operands]
                all_hold = isinstance(formula, f.And) == asserted
                if (sum if all_hold else prod)(map(len, parts)) > MAX_CLAUSES:
                    raise _InexpressibleError
                return list(chain(*parts)) if all_hold else [list(chain(*choice)) for choice in product(*parts)]
        return [[(formula, asserted)]]

    def _swrl_rule(self, clause: Clause, free: tuple[str, ...]) -> Term:
        body: list[Term] = []
        links: list[Term] = []
        classes: list[Term] = []
        for part, asserted in clause:
            match part:
                case f.Atom(relation, (one, other)):
                    link = ("ObjectPropertyAtom", self.iris[relation], _variable(one), _variable(other))
                    (links if asserted else body).append(link)
                case f.Comparison(f.Item(one), "==" | "!=" as operator, f.Item(other)) if one != other:
                    kind = "DifferentIndividualsAtom" if (operator == "==") == asserted else "SameIndividualAtom"
                    body.append((kind, *sorted(map(_variable, (one, other)))))
                case _:
                    about = _sole_variable(part)
                    (classes if asserted else body).append(("ClassAtom", self._class(part, about), _variable(about)))
        body += [("DifferentIndividualsAtom", *pair) for pair in combinations(sorted(map(_variable, free)), 2)]
        pairs = [{*atom[-2:]} for atom in body if atom[0] in ("ObjectPropertyAtom", "DifferentIndividualsAtom")]
        # The reader lets no rule force a new pair of an item with itself, so such a rule would come back weaker.
        if len(links) > 1 or any(link[2] == link[3] or {*link[2:]} not in pairs for link in links):
            raise _InexpressibleError
        variables = sorted({v for atom in (*body, *links, *classes) for v in atom if t.head_of(v) == "Variable"})
        head = links[0] if links else classes.pop() if classes else ("ClassAtom", t.OWL_NOTHING, variables[0])
        body += [(kind, (t.NOT, expression), variable) for kind, expression, variable in classes]
        bound = {v for atom in body if atom[0] in ("ClassAtom", "ObjectPropertyAtom") for v in atom[2:]}
        body += [("ClassAtom", t.OWL_THING, variable) for variable in variables if variable not in bound]
        return ("DLSafeRule", ("Body", *dict.fromkeys(body)), ("Head", head))


def asks_for_items(term: Term, asserted: bool = True) -> bool:
    """Whether the axiom demands that some item exist, and so is enforced only with `existentials`."""
    match term:
        case ("SubClassOf" | "DLSafeRule", condition, consequence):
            return asks_for_items(condition, False) or asks_for_items(consequence)
        case ("EquivalentClasses", *members):
            return any(asks_for_items(member, side) for member in members for side in (True, False))
        case (t.NOT, operand):
            return asks_for_items(operand, not asserted)
        case (t.SOME | t.AT_LEAST, *_, filler):
            return asserted or asks_for_items(filler, asserted)
        case (t.ONLY, _, filler):
            return not asserted or asks_for_items(filler, asserted)
        case (t.AT_MOST, *_, filler):
            return not asserted or asks_for_items(filler, not asserted)
        case (head, *operands):
            return head == t.EXACTLY or any(asks_for_items(operand, asserted) for operand in operands)
    return False


def _joined(head: str, operands: list[Term]) -> Term:
    operands = list(dict.fromkeys(operands))
    return (head, *operands) if len(operands) > 1 else operands[0] if operands else t.OWL_THING


def _sole_variable(formula: f.Formula) -> str:
    variables = f.free_variables(formula)
    if len(variables) != 1:
        raise _InexpressibleError
    return variables[0]


def _variable(name: str) -> Term:
    return ("Variable", f"urn:swrl:var#{quote(name, safe='')}")


def _depth(term: Term) -> int:
    return 1 + max(map(_depth, term)) if isinstance(term, tuple) else 0


def _shape(value: Any, numbers: dict[str, int]) -> Any:
    """A formula with its variables numbered in order of appearance."""
    if isinstance(value, tuple):
        return [_shape(inner, numbers) for inner in value]
    if not is_dataclass(value):
        return value
    shape: list[Any] = [type(value)]
    for field in fields(value):
        inner = getattr(value, field.name)
        numbered = field.name == "variables"
        shape.append([numbers.setdefault(v, len(numbers)) for v in inner] if numbered else _shape(inner, numbers))
    return shape
