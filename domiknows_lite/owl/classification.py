"""Subsumptions between named classes that follow from their definitions, without a reasoner.

This is the saturation of OWL 2 EL (Baader, Brandt and Lutz, 2005), with unions, inverse domains, and a comparison of
like restrictions. All that it finds is entailed. What needs negation, counting or cases is not found.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import Term
from domiknows_lite.util.graphs import reachable

MAX_STEPS_PER_AXIOM = 400
"""A deep hierarchy has quadratically many subsumptions, so the search stops at this."""

_SOME, _ONLY = 1, 0
Step = tuple[Term, int]
"""A property and how many of its values are in a class: at least n, or with `_ONLY` all."""


@dataclass(frozen=True)
class Classification:
    subsumers: dict[str, set[str]]
    is_finished: bool
    beyond: int
    """How many definitions and other conditions only a reasoner can decide."""


def classify(axioms: Sequence[Term], classes: Iterable[str]) -> Classification:
    # Two parts that could not be read may look alike and differ, so no condition may have one.
    inclusions = [pair for axiom in axioms for pair in _inclusions(axiom) if t.is_owl(pair[0])]
    if all(isinstance(child, str) and isinstance(parent, str) for child, parent in inclusions):
        return Classification({}, True, 0)
    # Sorted, so that a search that is cut short ends at the same place in every run.
    saturation = _Saturation(sorted(axioms, key=str), sorted(inclusions, key=str))
    named = {saturation.node(iri): iri for iri in sorted(classes)}
    is_finished = saturation.run(named, MAX_STEPS_PER_AXIOM * len(axioms) + 100_000)
    found = {iri: {named[n] for n in saturation.found.get(node, ()) if n in named} for node, iri in named.items()}
    beyond = len({child for child, _ in inclusions if not _is_decided(child)})
    return Classification(found, is_finished, beyond)


def missing_links(subsumers: Mapping[str, set[str]], parents: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Few is-a links that give each concept all its subsumers. They are added to `parents` too."""
    links = []
    for child in sorted(filter(subsumers.get, subsumers), key=lambda name: (len(subsumers[name]), name)):
        above = set(reachable([child], parents))
        for parent in sorted(subsumers[child] - above, key=lambda name: (-len(subsumers.get(name, ())), name)):
            if parent not in above:
                links.append((child, parent))
                parents.setdefault(child, []).append(parent)
                above.update(reachable([parent], parents))
    return links


def _inclusions(axiom: Term) -> list[tuple[Term, Term]]:
    match axiom:
        case ("SubClassOf", child, parent):
            return [(child, parent)]
        case ("EquivalentClasses", *members):
            return list(zip(members, members[1:] + members[:1], strict=True))
        case ("DisjointUnion", parent, *members):
            return _inclusions(("EquivalentClasses", parent, t.term(t.OR, *members)))
    return []


def _is_decided(condition: Term) -> bool:
    match condition:
        case (t.AND | t.OR, *operands):
            return all(map(_is_decided, operands))
        case (t.SOME, _, filler) | (t.AT_LEAST, 1, _, filler):
            return _is_decided(filler)
    return isinstance(condition, str)


def _restriction(expression: Term) -> tuple[Step, Term] | None:
    """The step and the filler of a restriction that stays true when its filler is widened."""
    match expression:
        case (t.SOME | "DataSomeValuesFrom", role, filler):
            return (role, _SOME), filler
        case (t.AT_LEAST | "DataMinCardinality", bound, role, filler) if bound:
            return (role, bound), filler
        case ("ObjectHasValue" | "DataHasValue" as head, role, value):
            return (role, _SOME), (head.replace("HasValue", "OneOf"), value)
        case (t.ONLY, role, filler):
            return (role, _ONLY), filler
    return None


class _Saturation:
    """Each class expression is a numbered node, and `found` has the nodes that it is known to be below."""

    def __init__(self, axioms: Sequence[Term], inclusions: list[tuple[Term, Term]]) -> None:
        self._nodes: dict[Term, int] = {t.OWL_THING: 0, t.RDFS + "Literal": 0}
        self._indexed: set[tuple[int, bool]] = set()
        self._told: dict[int, list[int]] = defaultdict(list)
        self._links: dict[int, tuple[Step, int]] = {}
        self._cases: dict[int, list[int]] = {}
        self._unions: dict[int, list[int]] = defaultdict(list)
        self._below_unions: dict[int, list[int]] = defaultdict(list)
        self._conjunctions: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        self._conditions: dict[int, list[tuple[Step, int]]] = defaultdict(list)
        self._wider: dict[Term, list[Term]] = defaultdict(list)
        self._closures: dict[Term, frozenset[Term]] = {}
        self._domains: dict[Term, list[Term]] = defaultdict(list)
        self._chains: list[tuple[Term, Term, Term]] = []
        self._composed: dict[tuple[Step, Step], list[Step]] = {}
        self._unread: list[tuple[Term, bool]] = []
        self.found: dict[int, set[int]] = {}
        self._into: dict[int, dict[Step, set[int]]] = defaultdict(dict)
        self._out: dict[int, list[tuple[Step, int]]] = defaultdict(list)
        self._waiting: list[tuple[int, Step | None, int]] = []
        self._steps = 0
        for axiom in axioms:
            self._read_axiom(axiom)
        for child, parent in inclusions:
            self._told[self._use(child, False)].append(self._use(parent, True))
        while self._unread:
            self._index(*self._unread.pop())
        # A chain is followed only where a condition asks for its property.
        asked = {role for conditions in self._conditions.values() for (role, _), _ in conditions}
        needs: dict[Term, list[Term]] = defaultdict(list)
        for first, second, whole in self._chains:
            for role in self._above(whole):
                needs[role] += [first, second]
        asked = set(reachable(asked, needs))
        self._chains = [chain for chain in self._chains if self._above(chain[2]) & asked]

    def node(self, expression: Term) -> int:
        return self._nodes.setdefault(expression, len(self._nodes))

    def _read_axiom(self, axiom: Term) -> None:
        match axiom:
            case ("SubObjectPropertyOf", (t.CHAIN, first, *rest), whole) if rest:
                for number, second in enumerate(rest, 1):
                    joined = whole if number == len(rest) else (t.CHAIN, first, second)
                    self._chains.append((first, second, joined))
                    first = joined
            case ("SubObjectPropertyOf" | "SubDataPropertyOf", narrow, wide):
                self._wider[narrow].append(wide)
                self._wider[t.inverse(narrow)].append(t.inverse(wide))
            case ("EquivalentObjectProperties" | "EquivalentDataProperties", *members):
                for narrow, wide in zip(members, members[1:] + members[:1], strict=True):
                    self._read_axiom(("SubObjectPropertyOf", narrow, wide))
            case ("InverseObjectProperties", one, other):
                self._read_axiom(("EquivalentObjectProperties", one, t.inverse(other)))
            case ("SymmetricObjectProperty", role):
                self._read_axiom(("InverseObjectProperties", role, role))
            case ("TransitiveObjectProperty", role):
                self._chains += [(role,) * 3, (t.inverse(role),) * 3]
            case ("ObjectPropertyDomain" | "DataPropertyDomain", role, domain):
                self._domains[role].append(domain)
            case ("ObjectPropertyRange", role, domain):
                self._domains[t.inverse(role)].append(domain)

    def _above(self, role: Term) -> frozenset[Term]:
        if role not in self._closures:
            self._closures[role] = frozenset(reachable([role], self._wider))
        return self._closures[role]

    def _use(self, expression: Term, positive: bool) -> int:
        """The node of an expression that is a consequence (`positive`) or a condition."""
        node = self.node(expression)
        if isinstance(expression, tuple) and (node, positive) not in self._indexed:
            self._indexed.add((node, positive))
            self._unread.append((expression, positive))
        return node

    def _index(self, expression: Term, positive: bool) -> None:
        node, (head, *operands) = self.node(expression), expression
        if head.endswith("ExactCardinality"):
            head, operands = t.AND, [(head.replace("Exact", bound), *operands) for bound in ("Min", "Max")]
        if head in (t.AND, t.OR):
            parts = [self._use(operand, positive) for operand in operands]
            if positive and head == t.AND:
                self._told[node] += parts
            elif positive:
                self._cases[node] = parts
            for part in () if positive else parts:
                if head == t.AND:
                    self._conjunctions[part].append((node, parts))
                else:
                    self._told[part].append(node)
        elif restriction := _restriction(expression):
            (role, number), filler = restriction
            if not positive:
                self._conditions[self._use(filler, False)].append(((role, number), node))
                return
            if number != _ONLY:
                self._told[node] += [self._use(domain, True) for domain in self._domains_of(role)]
            ranges = self._domains_of(t.inverse(role))
            self._links[node] = (role, number), self._use(t.term(t.AND, filler, *ranges) if ranges else filler, True)

    def _domains_of(self, role: Term) -> list[Term]:
        return sorted({domain for wider in self._above(role) for domain in self._domains.get(wider, ())}, key=str)

    def run(self, nodes: Iterable[int], most_steps: int) -> bool:
        """Find what these nodes are below. False if that takes too many steps."""
        for root in nodes:
            self._start(root)
            while self._waiting:
                node, step, other = self._waiting.pop()
                if step:
                    self._link(node, step, other)
                elif other not in self.found[node]:
                    self._subsume(node, other)
                self._steps += 1
                if self._steps > most_steps:
                    return False
        return True

    def _start(self, node: int) -> None:
        if node not in self.found:
            self.found[node] = set()
            self._waiting += [(node, None, node), (node, None, 0)]
            for case in self._cases.get(node, ()):
                self._unions[case].append(node)
                self._start(case)
                for wider in self.found[case]:
                    self._in_all_cases(node, wider)

    def _subsume(self, node: int, wider: int) -> None:
        found, waiting = self.found[node], self._waiting
        found.add(wider)
        waiting += [(node, None, other) for other in self._told.get(wider, ()) if other not in found]
        if conjunctions := self._conjunctions.get(wider):
            self._steps += len(conjunctions) // 20
            waiting += [(node, None, whole) for whole, parts in conjunctions if found.issuperset(parts)]
        if self._conditions and wider in self._links:
            waiting.append((node, *self._links[wider]))
        if wider in self._conditions:
            for step, sources in self._into[node].items():
                self._meet(sources, step, wider)
        if wider in self._cases and wider != node:  # What is below a union is below all that the union is.
            self._start(wider)
            self._below_unions[wider].append(node)
            waiting += [(node, None, other) for other in self.found[wider]]
        waiting += [(below, None, wider) for below in self._below_unions.get(node, ())]
        for union in self._unions.get(node, ()):
            self._in_all_cases(union, wider)

    def _in_all_cases(self, union: int, wider: int) -> None:
        if all(wider in self.found.get(case, ()) for case in self._cases[union]):
            self._waiting.append((union, None, wider))

    def _link(self, node: int, step: Step, filler: int) -> None:
        sources = self._into[filler].setdefault(step, set())
        if node in sources:
            return
        sources.add(node)
        self._start(filler)
        self._steps += len(self.found[filler]) // 20
        for wider in self.found[filler] & self._conditions.keys():
            self._meet([node], step, wider)
        if self._chains and step[1] != _ONLY:
            self._out[node].append((step, filler))
            for second, end in self._out.get(filler, ()):
                self._waiting += [(node, whole, end) for whole in self._compose(step, second)]
            for first, starts in self._into[node].items():
                self._waiting += [(start, whole, filler) for whole in self._compose(first, step) for start in starts]

    def _meet(self, nodes: Iterable[int], step: Step, filler: int) -> None:
        """The nodes take this step into `filler`, so they meet each condition that asks no more."""
        role, number = step
        for (asked, bound), condition in self._conditions[filler]:
            if _ONLY in (number, bound):
                is_met = number == bound and role in self._above(asked)
            else:
                is_met = number >= bound and asked in self._above(role)
            if is_met:
                self._waiting += [(node, None, condition) for node in nodes]

    def _compose(self, first: Step, second: Step) -> list[Step]:
        if (first, second) not in self._composed:
            one, other = self._above(first[0]), self._above(second[0])
            chains = self._chains if first[1] != _ONLY else []
            self._composed[first, second] = [(whole, _SOME) for a, b, whole in chains if a in one and b in other]
        return self._composed[first, second]
