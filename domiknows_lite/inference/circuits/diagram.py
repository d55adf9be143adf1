"""An AND/OR decision diagram (Mateescu, Dechter and Marinescu, 2008) over a pseudo-tree.

A node is a variable in a *context*: the states of the constraints that are begun above it and still undecided. It sums
over the variable's values, each times one node per child in the tree. On a path this is a layered decision diagram.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

from domiknows_lite.inference.circuits.automata import FAILS, HOLDS, Automaton, Budget
from domiknows_lite.inference.circuits.circuit import ONE, Builder, Input
from domiknows_lite.inference.circuits.variables import NONE

Context = dict[int, Hashable]
"""By the automaton's place."""


class _Branches(NamedTuple):
    """Where a variable's values lead from one context. Most values leave most children in their `usual` context."""

    usual: dict[int, int]
    values: list[tuple[int, list[Input], dict[int, int]]]
    """The value, the inputs that the automata gave, and the children's other contexts."""


class Diagram:
    """Variables are numbered from the root, 0, with each subtree in one run."""

    def __init__(
        self, parents: Sequence[int], domains: Sequence[Sequence[int]], automata: Sequence[Automaton], budget: Budget
    ) -> None:
        self._domains, self._automata, self._budget = domains, automata, budget
        self._children: list[list[int]] = [[] for _ in parents]
        for child, parent in enumerate(parents[1:], 1):
            self._children[parent].append(child)
        self._scopes = [sorted(map(int, automaton.atoms)) for automaton in automata]
        self._reading: list[list[int]] = [[] for _ in parents]
        for place, scope in enumerate(self._scopes):
            for variable in scope:
                self._reading[variable].append(place)
        self._contexts: list[dict[frozenset, int]] = [{frozenset(): 0}, *({} for _ in parents[1:])]
        self._branches = [self._expand(variable) for variable in range(len(parents))]

    def _expand(self, variable: int) -> list[_Branches]:
        automata, scopes, children = self._automata, self._scopes, self._children[variable]
        begun = {place: automata[place].start for place in self._reading[variable] if scopes[place][0] == variable}
        reading, telling = set(self._reading[variable]), defaultdict(list)
        for place in self._reading[variable]:
            for atom in automata[place].atoms[variable]:
                telling[atom].append(place)

        @cache
        def route(place: int) -> int:
            """The child whose subtree has the automaton's next variable, or -1."""
            if variable == scopes[place][-1]:
                return -1
            return children[bisect_right(children, scopes[place][bisect_right(scopes[place], variable)]) - 1]

        contexts, self._contexts[variable] = self._contexts[variable], {}
        return [self._branch(variable, dict(context) | begun, reading, telling, route) for context in contexts]

    def _branch(
        self,
        variable: int,
        states: Context,
        reading: set[int],
        telling: dict[int, list[int]],
        route: Callable[[int], int],
    ) -> _Branches:
        """Every automaton reads `NONE` once. A value then moves only those that tell it from `NONE`."""
        usual: dict[int, Context] = {child: {} for child in self._children[variable]}
        failing, inputs, work = set(), {}, 10 + len(states) + 3 * len(usual) + 2 * len(reading)
        for place, state in states.items():
            if place in reading:
                state, given = self._automata[place].step(state, variable, NONE)
                if given:
                    inputs[place] = given
                if state is FAILS:
                    failing.add(place)
            if state is not HOLDS and state is not FAILS:
                usual[route(place)][place] = state
        values = []
        for value in self._domains[variable]:
            moved = [place for place in telling.get(value, ()) if place in states]
            work += 1 + 3 * len(moved)
            if len(failing) > len(moved) or not failing.issubset(moved):
                continue
            changed: dict[int, Context] = {}
            own_inputs = dict(inputs)
            for place in moved:
                state, given = self._automata[place].step(states[place], variable, value)
                if state is FAILS:
                    break
                own_inputs.pop(place, None)
                if given:
                    own_inputs[place] = given
                if (child := route(place)) >= 0:
                    if child not in changed:
                        changed[child] = dict(usual[child])
                    changed[child].pop(place, None)
                    if state is not HOLDS:
                        changed[child][place] = state
            else:
                work += 5 + len(own_inputs) + 4 * len(changed) + sum(map(len, changed.values())) // 2
                values.append((value, [*own_inputs.values()], {c: self._number(c, s) for c, s in changed.items()}))
        self._budget.spend(work)
        changes = Counter([child for _, _, changed in values for child in changed])
        return _Branches({c: self._number(c, s) for c, s in usual.items() if changes[c] < len(values)}, values)

    def _number(self, variable: int, context: Context) -> int:
        return self._contexts[variable].setdefault(frozenset(context.items()), len(self._contexts[variable]))

    def root_terms(self, builder: Builder, factors_of: Callable[[int], Sequence[int]]) -> dict[int, list[int]]:
        """For each value of the root, the nodes whose product it weighs. `factors_of` gives those of a true atom."""
        nodes: dict[int, list[int]] = {}

        def terms(branches: _Branches) -> dict[int, list[int]]:
            usual = [(child, nodes[child][n]) for child, n in branches.usual.items() if nodes[child][n] != ONE]
            self._budget.spend(len(usual) * len(branches.values))
            return {
                value: [
                    *factors_of(value),
                    *map(builder.input, inputs),
                    *[nodes[child][context] for child, context in changed.items()],
                    *[node for child, node in usual if child not in changed],
                ]
                for value, inputs, changed in branches.values
            }

        for variable in range(len(self._branches) - 1, 0, -1):
            nodes[variable] = [builder.sum(terms(branches).values()) for branches in self._branches[variable]]
        return terms(self._branches[0][0])
