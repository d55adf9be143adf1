"""Each constraint as an automaton that reads its variables in order. Equal states are one node of the diagram.

Variables are numbered in the order that they are read, and a value is the true atom, or `NONE`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from math import gcd
from typing import Any

from domiknows_lite.inference.circuits.circuit import Digit, Input, Penalty
from domiknows_lite.inference.circuits.gates import TRUE, Constraint, Equation, Formula, Gate, NoCycle, Soft

HOLDS, FAILS = "holds", "fails"
"""The two final states. Every automaton is in one of them after its last variable."""

Domains = Mapping[float, Sequence[int]]
Move = tuple[Hashable, Input | None]
"""The next state, and an input that the labelling is multiplied by."""


class OverBudget(Exception):
    pass


class Budget:
    """Steps of work, which also bound the memory."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OverBudget


class Automaton:
    """`atoms` has, for each of its variables, the values that it tells from `NONE`."""

    start: Hashable
    atoms: dict[float, set[int]]

    def step(self, state: Any, variable: float, value: int) -> Move:
        raise NotImplementedError


def automaton(constraint: Constraint, variable_of: Mapping[int, float], domains: Domains) -> Automaton:
    match constraint:
        case Soft(formula, weight):
            return _Penalised(automaton(formula, variable_of, domains), weight)
        case Equation():
            return _Carry(constraint, variable_of, domains)
        case NoCycle(arcs):
            return _Reachability(arcs, variable_of)
        case Gate(terms, bound, exact):
            return _Threshold(terms, bound, exact, variable_of, domains)
    return _Threshold([(constraint, 1)], 1, False, variable_of, domains)


class _Sum(Automaton):
    """A state is the sum so far, and the states of the inner gates that are begun and undecided."""

    start = 0, ()

    def __init__(
        self, terms: Sequence[tuple[Formula, int]], bound: int, variable_of: Mapping[int, float], domains: Domains
    ) -> None:
        self.atoms = defaultdict(set)
        self._bound, self._weights = bound, dict[int, int]()
        self._inner: list[tuple[Automaton, int]] = []
        self._begun: dict[float, list[tuple[int, Hashable]]] = defaultdict(list)
        ended = defaultdict(list)
        for term, weight in terms:
            if isinstance(term, int):
                self._bound -= weight * (term & 1)
                self._weights[term >> 1] = self._weights.get(term >> 1, 0) + (-weight if term & 1 else weight)
                self.atoms[variable_of[term >> 1]].add(term >> 1)
                continue
            inner = automaton(term, variable_of, domains)
            self._begun[min(inner.atoms)].append((len(self._inner), inner.start))
            ended[max(inner.atoms)].append(weight)
            self._inner.append((inner, weight))
            for variable, atoms in inner.atoms.items():
                self.atoms[variable] |= atoms
        self._later: dict[float, tuple[int, int, int]] = {}
        """The least and the most that the terms not yet begun can add, and a divisor of all that may still be added."""
        least = most = divisor = 0
        for variable in sorted(self.atoms, reverse=True):
            self._later[variable] = least, most, divisor
            added = [self._weights.get(atom, 0) for atom in self.atoms[variable]]
            added += [0] * (len(added) < len(domains[variable]) or not self.atoms[variable] >= {*domains[variable]})
            begun = sum([self._inner[place][1] for place, _ in self._begun.get(variable, ())])
            least, most = least + min(added), most + max(added) + begun
            divisor = gcd(divisor, *added, *ended.get(variable, ()))

    def _added(self, state: Any, variable: float, value: int) -> tuple[int, tuple[tuple[int, Hashable], ...]]:
        total = state[0] + self._weights.get(value, 0)
        if not self._inner:
            return total, ()
        undecided = []
        for place, inner_state in (*state[1], *self._begun.get(variable, ())):
            inner, weight = self._inner[place]
            if variable in inner.atoms:
                inner_state = inner.step(inner_state, variable, value)[0]
            if inner_state is HOLDS:
                total += weight
            elif inner_state is not FAILS:
                undecided.append((place, inner_state))
        return total, tuple(undecided)


class _Threshold(_Sum):
    def __init__(
        self,
        terms: Sequence[tuple[Formula, int]],
        bound: int,
        exact: bool,
        variable_of: Mapping[int, float],
        domains: Domains,
    ) -> None:
        super().__init__(terms, bound, variable_of, domains)
        self._exact = exact

    def step(self, state: Any, variable: float, value: int) -> Move:
        state = total, undecided = self._added(state, variable, value)
        (least, most, divisor), lacking = self._later[variable], self._bound - total
        if undecided:
            most += sum([self._inner[place][1] for place, _ in undecided])
        if lacking > most or (self._exact and (lacking < least or (divisor and lacking % divisor))):
            return FAILS, None
        return HOLDS if (least == most if self._exact else lacking <= least) else state, None


class _Carry(_Sum):
    """Adds as one does on paper: a digit that no later term can change is checked against the target's and dropped."""

    def __init__(self, equation: Equation, variable_of: Mapping[int, float], domains: Domains) -> None:
        super().__init__(equation.terms, equation.bound, variable_of, domains)
        self._value, order = equation.value, sorted(self.atoms)
        self._low = dict(zip(order, [1, *(self._later[variable][2] for variable in order)], strict=False))

    def step(self, state: Any, variable: float, value: int) -> Move:
        total, undecided = self._added(state, variable, value)
        low, high = self._low[variable], self._later[variable][2]
        if high == low:
            return (total, undecided), None
        residue = total % high if high else total
        return (total - residue, undecided) if high else HOLDS, Digit(self._value, self._bound, low, high, residue)


class _Penalised(Automaton):
    def __init__(self, inner: Automaton, weight: float) -> None:
        self._inner, self._penalty, self.start, self.atoms = inner, Penalty(weight), inner.start, inner.atoms

    def step(self, state: Any, variable: float, value: int) -> Move:
        state = self._inner.step(state, variable, value)[0]
        return (HOLDS, self._penalty) if state is FAILS else (state, None)


class _Reachability(Automaton):
    """A state has, for each item that an arc may still enter, the bits of those that it reaches and one may leave."""

    def __init__(self, arcs: Sequence[tuple[int, int, int]], variable_of: Mapping[int, float]) -> None:
        place = {item: n for n, item in enumerate({item for arc in arcs for item in arc[1:]})}
        self._arcs = {literal >> 1: (place[tail], place[head]) for literal, tail, head in arcs if literal != TRUE}
        self.atoms = defaultdict(set)
        for atom in self._arcs:
            self.atoms[variable_of[atom]].add(atom)
        self._later: dict[float, tuple[int, int]] = {}
        tails = heads = 0
        for variable in sorted(self.atoms, reverse=True):
            self._later[variable] = tails, heads
            for tail, head in map(self._arcs.__getitem__, self.atoms[variable]):
                tails, heads = tails | 1 << tail, heads | 1 << head
        reached: dict[int, int] = {}
        for literal, tail, head in arcs:
            if literal == TRUE:
                reached = _with_arc(reached, place[tail], place[head])
        self.start = frozenset(reached.items())

    def step(self, state: Any, variable: float, value: int) -> Move:
        reached, (tails, heads) = dict(state), self._later[variable]
        if value in self._arcs:
            tail, head = self._arcs[value]
            if tail == head or reached.get(head, 0) >> tail & 1:
                return FAILS, None
            reached = _with_arc(reached, tail, head)
        left = [(item, bits & tails) for item, bits in reached.items() if heads >> item & 1 and bits & tails]
        return frozenset(left) if tails else HOLDS, None


def _with_arc(reached: dict[int, int], tail: int, head: int) -> dict[int, int]:
    beyond = reached.get(head, 0) | 1 << head
    widened = {item: bits | beyond if bits >> tail & 1 else bits for item, bits in reached.items()}
    return widened | {tail: widened.get(tail, 0) | beyond}


class Projection(Automaton):
    """Holds if some values of the hidden variables satisfy all its members. A state is a set of their states.

    A hidden variable's number is no whole one, and it is read after the last variable that comes before it.
    """

    def __init__(self, members: Sequence[Automaton], domains: Domains, budget: Budget) -> None:
        self._members, self._domains, self._budget = members, domains, budget
        self._reading: dict[float, list[int]] = defaultdict(list)
        self.atoms = defaultdict(set)
        for place, member in enumerate(members):
            for variable, atoms in member.atoms.items():
                self._reading[variable].append(place)
                if variable % 1 == 0:
                    self.atoms[variable] |= atoms
        self._first = [min(member.atoms) for member in members]
        self._hidden_after: dict[float, list[float]] = defaultdict(list)
        last = -1.0
        for variable in sorted(self._reading):
            if variable in self.atoms:
                last = variable
            else:
                self._hidden_after[last].append(variable)
        self._last = last
        self.start = self._after({frozenset()}, -1)

    def _read(self, states: set[frozenset], variable: float, values: Sequence[int]) -> set[frozenset]:
        found = set()
        for state in states:
            self._budget.spend(len(values) * (len(state) + 4 * len(self._reading[variable])))
            for value in values:
                moved = dict(state)
                for place in self._reading[variable]:
                    member = self._members[place]
                    if (before := member.start if self._first[place] == variable else moved.pop(place, HOLDS)) is HOLDS:
                        continue
                    if (after := member.step(before, variable, value)[0]) is FAILS:
                        break
                    if after is not HOLDS:
                        moved[place] = after
                else:
                    found.add(frozenset(moved.items()))
        return {frozenset()} if frozenset() in found else found  # with nothing left to satisfy, no other is needed

    def _after(self, states: set[frozenset], variable: float) -> Hashable:
        for hidden in self._hidden_after.get(variable, ()):
            states = self._read(states, hidden, self._domains[hidden])
        return FAILS if not states else HOLDS if variable == self._last else frozenset(states)

    def step(self, state: Any, variable: float, value: int) -> Move:
        return self._after(self._read(state, variable, [value]), variable), None
