"""The concepts that can never hold, each with the statements that cause it."""

from __future__ import annotations

from functools import cached_property
from itertools import product

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.normal_form import All, Any, Linear, Literal, Node, Test
from domiknows_lite.inference.explain.conflicts import Fact, find_conflict
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Cover, HasA, Rule
from domiknows_lite.util.errors import Source

_MOST_PROBE_PARTS = 4
_MOST_ATOMS_AT_ONCE = 2_000_000


class Satisfiability:
    """Tries each concept on the smallest example that could hold it.

    That is proof only for rules that stay true when items are taken away, so rules that demand other items, or that
    look at attributes, are left out: a concept that only they rule out shows as an infeasible example instead.
    """

    def __init__(self, constraints: Constraints, solver: Solver) -> None:
        self._schema = constraints.schema
        small = max(self._schema.names) <= _MOST_PROBE_PARTS
        self._arities = list(self._schema.names) if small else []
        unusable = {
            rule.axiom for rule in constraints.rules if not small or not _preserved_under_substructure(rule.holds, True)
        }
        axioms = [a for n, a in enumerate(constraints.axioms) if n not in unusable and not getattr(a, "weight", None)]
        self._needs_cases = any(isinstance(a, Rule | Cover) or (isinstance(a, HasA) and a.concepts[1:]) for a in axioms)
        self._axioms, self._solver = axioms, solver

    @cached_property
    def _ilp(self) -> Ilp:
        return Ilp(Constraints(self._schema, self._axioms), self._solver)

    def unsatisfiable(self) -> list[str]:
        """The names of the concepts that can never hold, in the order of their declaration."""
        never = set(self._schema.graph.unsatisfiable)
        for arity, names in self._schema.names.items() if self._needs_cases else ():
            suspects = [name for name in names if name not in never]
            # A relation is cleared if it can hold of distinct items, or of one item in every part.
            for distinct in (True, False)[: 1 + (arity > 1)]:
                suspects = self._infeasible(suspects, arity, distinct)
            never.update(suspects)
        return [name for name in self._schema.ontology.by_name if name in never]

    def causes(self, name: str) -> list[Source]:
        """A minimal set of statements under which the concept cannot hold."""
        frame, (atom,) = self._probes([name], self._schema.ontology.arity(name), distinct=True)
        return find_conflict(self._ilp, frame, [Fact(atom, True, "")]).statements

    def _infeasible(self, names: list[str], arity: int, distinct: bool) -> list[str]:
        infeasible = []
        step = max(_MOST_ATOMS_AT_ONCE // self._probes(names[:1], arity, distinct)[0].size, 1)
        for chunk in (names[start : start + step] for start in range(0, len(names), step)):
            frame, atoms = self._probes(chunk, arity, distinct)
            gains = Evidence(frame).impose(np.zeros(frame.size))
            gains[atoms] = np.inf
            statuses = self._ilp.decode(frame, gains).status
            infeasible += [name for name, status in zip(chunk, statuses, strict=True) if status == Status.INFEASIBLE]
        return infeasible

    def _probes(self, names: list[str], arity: int, distinct: bool) -> tuple[Frame, np.ndarray]:
        """One example per concept, and that concept's atom on the example's first row."""
        size = max(arity * distinct, 1)
        tuples: dict[int, list[tuple[int, ...]]] = {arity: [tuple(place % size for place in range(arity))]}
        for other in self._arities:
            tuples[other] = list(dict.fromkeys([*tuples.get(other, ()), *product(range(size), repeat=other)]))
        candidates = {parts: np.array(rows) for parts, rows in tuples.items() if parts}
        example = Example({"items": [{"id": place} for place in range(size)]}, Source(""))
        frame = Frame(self._schema, [example] * len(names), [candidates] * len(names))
        table = frame.tables[arity]
        return frame, table.atoms(table.starts[:-1], self._schema.columns(names))


def _preserved_under_substructure(node: Node, true: bool) -> bool:
    """Whether a node that has the truth value `true` on an example keeps it when other items are removed."""
    match node:
        case Literal():
            return True
        case Test(comparison):
            return isinstance(comparison.left, f.Item) and comparison.operator in ("==", "!=")
        case All(children) | Any(children):
            return all(_preserved_under_substructure(child, true) for child in children)
        case Linear():
            return False
    return node.at_most == true and _preserved_under_substructure(node.body, False)
