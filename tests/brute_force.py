"""The meaning of an ontology, read straight off its formulas and solved by trying every labelling.

It shares no code with grounding or inference, so it is the truth that they are tested against.
"""

import math
import operator
from fractions import Fraction
from itertools import permutations, product

import networkx as nx

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Acyclic, Cover, Disjoint, HasA, IsA, Value

COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def exact(value):
    return Fraction(repr(value)) if isinstance(value, float) else value


class BruteForce:
    def __init__(self, ontology, record):
        self.ontology, self.record = ontology, record
        self.items = {item["id"]: item for item in record["items"]}
        self.rows = [(0, (item["id"],), item) for item in record["items"]]
        self.rows += [(len(entry["of"]), tuple(entry["of"]), entry) for entry in record.get("tuples", [])]
        self.given, self.scores, self.known, self.decisions = set(), {}, {}, []
        for arity, of, entry in self.rows:
            kinds = set() if arity else self.ancestors(entry.get("kind", "thing"))
            self.given |= {(name, *of) for name in kinds}
            scores = dict(entry.get("scores", {}))
            for axiom in ontology.axioms:
                if (
                    isinstance(axiom, Cover)
                    and self.is_partition(axiom)
                    and set(axiom.members) & set(entry.get("scores", {}))
                ):
                    scores = dict.fromkeys(axiom.members, 0) | scores
            for choice in ontology.choices:
                scores |= dict(zip(choice.members, scores.pop(choice.name, ()), strict=False))
                if set(choice.members) & set(scores):
                    total = sum(scores.get(member, 0) for member in choice.members) or 1
                    scores |= {member: scores.get(member, 0) / total for member in choice.members}
            self.known |= {(name, *of): value for name, value in entry.get("known", {}).items()}
            for name in ontology.by_name:
                if ontology.arity(name) == arity and name not in kinds and not self.clash(kinds, self.ancestors(name)):
                    self.decisions.append((name, *of))
                    if name in scores:
                        self.scores[name, *of] = scores[name]

    def is_partition(self, cover):
        return all(self.clash(self.ancestors(a), self.ancestors(b)) for a, b in permutations(cover.members, 2))

    def ancestors(self, name):
        found = {name} if self.ontology.arity(name) else {name, "thing"}
        while more := {a.parent for a in self.ontology.axioms if isinstance(a, IsA) and a.child in found} - found:
            found |= more
        return found

    def clash(self, some, others):
        groups = [axiom.concepts for axiom in self.ontology.axioms if isinstance(axiom, Disjoint)]
        return any(a in some and b in others for group in groups for a, b in permutations(group, 2))

    def holds(self, formula, true, scope):
        match formula:
            case f.Atom(concept, variables):
                return (concept, *(scope[v] for v in variables)) in true
            case f.Comparison(left, sign, right):
                values = [self.term(term, true, scope) for term in (left, right)]
                return None not in values and COMPARE[sign](*values)
            case f.Not(operand):
                return not self.holds(operand, true, scope)
            case f.And(operands):
                return all(self.holds(operand, true, scope) for operand in operands)
            case f.Or(operands):
                return any(self.holds(operand, true, scope) for operand in operands)
            case f.Implies(left, right):
                return not self.holds(left, true, scope) or self.holds(right, true, scope)
            case f.Iff(left, right):
                return self.holds(left, true, scope) == self.holds(right, true, scope)
        choices = product(self.items, repeat=len(formula.variables))
        truths = [self.holds(formula.body, true, scope | dict(zip(formula.variables, c, strict=True))) for c in choices]
        if isinstance(formula, f.Count):
            return COMPARE[formula.operator](sum(truths), formula.bound)
        return any(truths) if isinstance(formula, f.Exists) else all(truths)

    def term(self, term, true, scope):
        """None where it is undefined. Numbers are exact fractions, read from their decimal digits."""
        match term:
            case f.Item(variable):
                return list(self.items).index(scope[variable])
            case f.Constant(value):
                return exact(value)
            case f.Attribute(variable, name, offset):
                value = exact(self.items[scope[variable]].get(name))
                return value + exact(offset) if offset and value is not None else value
            case f.ExampleField(name):
                return exact(self.record.get(name))
            case f.ValueName(name):
                return self.term(self.ontology.values[name].term, true, {})
            case f.Chosen(name, variables):
                choice, of = self.ontology.choice_named[name], [scope[v] for v in variables]
                options = zip(choice.members, choice.numbers or choice.members, strict=True)
                return next((value for member, value in options if (member, *of) in true), None)
            case f.Sum(variables, inner, condition):
                scopes = (
                    scope | dict(zip(variables, c, strict=True)) for c in product(self.items, repeat=len(variables))
                )
                return sum(
                    self.term(inner, true, s) or 0 for s in scopes if not condition or self.holds(condition, true, s)
                )
        values = [self.term(operand, true, scope) for operand in term.operands]
        if None in values:
            return None
        return math.prod(values) if isinstance(term, f.Product) else sum(map(operator.mul, values, term.signs))

    def values(self, chosen):
        return {
            name: self.term(value.term, set(chosen) | self.given, {}) for name, value in self.ontology.values.items()
        }

    def times_broken(self, axiom, true):
        rows = {of for _, of, _ in self.rows}
        match axiom:
            case IsA(child, parent):
                return sum((child, *of) in true and (parent, *of) not in true for of in rows)
            case Disjoint(concepts):
                return sum(sum((name, *of) in true for name in concepts) > 1 for of in rows)
            case Cover(parent, members):
                return sum((parent, *of) in true and not any((m, *of) in true for m in members) for of in rows)
            case HasA(relation, place, concepts):
                return sum((relation, *of) in true and not any((c, of[place]) in true for c in concepts) for of in rows)
            case Acyclic(relation):
                return not nx.is_directed_acyclic_graph(nx.DiGraph([atom[1:] for atom in true if atom[0] == relation]))
            case Value(name, term):
                known = self.record.get("known", {}).get(name)
                return known is not None and self.term(term, true, {}) != exact(known)
        free = f.free_variables(axiom.formula)
        scopes = (dict(zip(free, chosen, strict=True)) for chosen in permutations(self.items, len(free)))
        return sum(not self.holds(axiom.formula, true, scope) for scope in scopes)

    def objective(self, chosen):
        """Of a set of true decisions; minus infinity if it breaks anything hard."""
        true = set(chosen) | self.given
        if any((atom in true) != value for atom, value in self.known.items()) or not set(chosen) <= set(self.decisions):
            return -math.inf
        total = 0.0
        for axiom in self.ontology.axioms:
            if times := self.times_broken(axiom, true):
                if getattr(axiom, "weight", None) is None:
                    return -math.inf
                total -= times * axiom.weight
        chances = (
            p if atom in true else 1 - p
            for atom, p in self.scores.items()
            if atom in true or atom[0] not in self.ontology.choice_of
        )
        return total + sum(math.log(min(max(chance, 1e-9), 1 - 1e-9)) for chance in chances)

    def labellings(self):
        masks = product((False, True), repeat=len(self.decisions))
        return ({atom for atom, on in zip(self.decisions, mask, strict=True) if on} for mask in masks)

    def best(self):
        return max(map(self.objective, self.labellings()))


def true_atoms(result):
    entries = [((item["id"],), item) for item in result["items"]] + [(t["of"], t) for t in result.get("tuples", [])]
    return {(name, *of) for of, entry in entries for name in entry["labels"]}
