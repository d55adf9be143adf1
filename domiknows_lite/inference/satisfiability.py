"""The concepts that can never hold, each with the statements that cause it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import product

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.normal_form import All, Any, Linear, Literal, Node, Test
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.inference.explain.conflicts import Fact, find_conflict
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.inference.modules import Modules
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Axiom, Cover, HasA, Ontology, Rule
from domiknows_lite.util.errors import Source
from domiknows_lite.util.progress import progress_bar

_MOST_PROBE_PARTS = 4
_MOST_ATOMS_AT_ONCE = 2_000_000
_CHUNK = 250
"""Concepts that share one module."""


class Satisfiability:
    """Tries each concept on the smallest example that could hold it.

    That is proof only for rules that stay true when items are taken away, so rules that demand other items, or that
    look at attributes, are left out: a concept that only they rule out shows as an infeasible example instead.
    """

    def __init__(self, constraints: Constraints, solver: Solver) -> None:
        self._constraints, self._schema, self._solver = constraints, constraints.schema, solver
        self._is_small = small = max(self._schema.names) <= _MOST_PROBE_PARTS
        unusable = {
            rule.axiom for rule in constraints.rules if not small or not _preserved_under_substructure(rule.holds, True)
        }
        self._usable = {
            number: axiom
            for number, axiom in enumerate(constraints.axioms)
            if number not in unusable and getattr(axiom, "weight", None) is None
        }

    @cached_property
    def _modules(self) -> Modules:
        return Modules(self._constraints, self._usable)

    def unsatisfiable(self) -> list[str]:
        """The names of the concepts that can never hold, in the order of their declaration."""
        never = set(self._schema.graph.unsatisfiable)
        tables = self._schema.names.items() if _needs_cases(self._usable.values()) else ()
        with progress_bar("checking", len(self._schema.column), "concept", delay=1, leave=False) as bar:
            for arity, names in tables:
                for chunk in (names[start : start + _CHUNK] for start in range(0, len(names), _CHUNK)):
                    suspects = [name for name in chunk if name not in never]
                    # A relation is cleared if it can hold of distinct items, or of one item in every part.
                    for narrowed, distinct in product((True, False), (True, False)[: 1 + (arity > 1)]):
                        suspects = suspects and self._infeasible(suspects, narrowed, distinct)
                    never.update(suspects)
                    bar.update(len(chunk))
        return [name for name in self._schema.ontology.by_name if name in never]

    def causes(self, name: str) -> list[Source]:
        """A minimal set of statements under which the concept cannot hold."""
        ilp = self._ilp(self._modules.of([name]))
        frame, (atom,) = self._probes(ilp.constraints.schema, [name], distinct=True)
        return find_conflict(ilp, frame, [Fact(atom, True, "")]).statements

    def _ilp(self, module: Ontology) -> Ilp:
        return Ilp(Constraints(Schema(module), module.axioms), self._solver, reused=False)

    def _infeasible(self, names: list[str], narrowed: bool, distinct: bool) -> list[str]:
        if not _needs_cases((module := self._modules.of(names, narrowed)).axioms):
            return []
        infeasible, schema = [], (ilp := self._ilp(module)).constraints.schema
        step = max(_MOST_ATOMS_AT_ONCE // self._probes(schema, names[:1], distinct)[0].size, 1)
        for chunk in (names[start : start + step] for start in range(0, len(names), step)):
            frame, atoms = self._probes(schema, chunk, distinct)
            gains = Evidence(frame).impose(np.zeros(frame.size))
            gains[atoms] = np.inf
            statuses = ilp.decode(frame, gains).status
            infeasible += [name for name, status in zip(chunk, statuses, strict=True) if status == Status.INFEASIBLE]
        return infeasible

    def _probes(self, schema: Schema, names: list[str], distinct: bool) -> tuple[Frame, np.ndarray]:
        """One example per concept, all of one arity, and that concept's atom on the example's first row."""
        size = max((arity := schema.ontology.arity(names[0])) * distinct, 1)
        tuples: dict[int, list[tuple[int, ...]]] = {arity: [tuple(place % size for place in range(arity))]}
        for other in schema.names if self._is_small else ():
            tuples[other] = list(dict.fromkeys([*tuples.get(other, ()), *product(range(size), repeat=other)]))
        candidates = {parts: np.array(rows) for parts, rows in tuples.items() if parts}
        example = Example({"items": [{"id": place} for place in range(size)]}, Source(""))
        frame = Frame(schema, [example] * len(names), [candidates] * len(names))
        table = frame.tables[arity]
        return frame, table.atoms(table.starts[:-1], schema.columns(names))


def _needs_cases(axioms: Iterable[Axiom]) -> bool:
    """Whether the constraint graph alone may miss something."""
    return any(isinstance(a, Rule | Cover) or (isinstance(a, HasA) and a.concepts[1:]) for a in axioms)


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
