"""A minimal set of statements and evidence that cannot all hold."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.values import known_values
from domiknows_lite.inference.explain.wording import atom_record, atom_text, statement_records
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.util.errors import Source

T = TypeVar("T")

_LEAST_SECONDS = 5


@dataclass(frozen=True)
class Fact:
    """One atom's value, and the field that gives it."""

    atom: int
    value: bool
    field: str

    def record(self, frame: Frame) -> Record:
        text = f"{'' if self.value else 'not '}{atom_text(frame, self.atom)} is given by `{self.field}`"
        return {**atom_record(frame, self.atom), "value": self.value, "text": text}


@dataclass(frozen=True)
class Conflict:
    statements: list[Source]
    facts: list[Fact]

    def records(self, frame: Frame) -> list[Record]:
        return statement_records(self.statements) + [fact.record(frame) for fact in self.facts] + self.values(frame)

    def values(self, frame: Frame) -> list[Record]:
        """The example's evidence on the values among the statements."""
        ontology = frame.schema.ontology
        return [
            {"name": name, "value": number, "text": f"{name} = {number} is given by `known`"}
            for name, number in known_values(frame.examples[0], ontology).items()
            if ontology.values[name].source in self.statements
        ]


def facts_of(evidence: Evidence) -> list[Fact]:
    kinds = [Fact(atom, True, "kind") for atom in evidence.kind_atoms()[evidence.kinds > 0].tolist()]
    known = zip(evidence.known.tolist(), evidence.known_values.tolist(), strict=True)
    return kinds + [Fact(atom, value, "known") for atom, value in known]


def find_conflict(ilp: Ilp, frame: Frame, facts: Sequence[Fact]) -> Conflict:
    """An irreducible infeasible subset of the hard statements and `facts`, on an infeasible frame of one example.

    Leave out any one member, and the rest can hold. If time runs out, the set conflicts but may not be minimal.
    """
    by_statement = defaultdict(list)
    for axiom, weight in zip(ilp.constraints.axioms, ilp.constraints.weights, strict=True):
        if weight == np.inf:
            by_statement[axiom.source].append(axiom)

    deadline = time.monotonic() + max(ilp.time_limit, _LEAST_SECONDS)

    def conflicts(members: list[Source | Fact]) -> bool:
        if (seconds := deadline - time.monotonic()) <= 0:
            return False  # what is untested stays in, so the set still conflicts
        gains = np.zeros(frame.size)
        frame.items.view(gains)[:, 0], gains[frame.absent] = np.inf, -np.inf
        for fact in members:
            if isinstance(fact, Fact):
                if gains[fact.atom] == (-np.inf if fact.value else np.inf):
                    return True
                gains[fact.atom] = np.inf if fact.value else -np.inf
        axioms = [axiom for member in members if isinstance(member, Source) for axiom in by_statement[member]]
        narrowed = Ilp(Constraints(frame.schema, axioms), ilp.solver, seconds, reused=False)
        return bool(narrowed.decode(frame, gains).status[0] == Status.INFEASIBLE)

    members: list[Source | Fact] = [*facts, *by_statement]
    minimal = _quick_xplain([], members, conflicts, background_grew=False)
    statements = sorted((m for m in minimal if isinstance(m, Source)), key=lambda source: (source.file, source.line))
    return Conflict(statements, [member for member in minimal if isinstance(member, Fact)])


def _quick_xplain(
    background: list[T], members: list[T], conflicts: Callable[[list[T]], bool], background_grew: bool
) -> list[T]:
    """Junker's method: a conflict of k among n members takes about 2k log(n/k) tests."""
    if background_grew and conflicts(background):
        return []
    if len(members) <= 1:
        return members
    first, second = members[: len(members) // 2], members[len(members) // 2 :]
    from_second = _quick_xplain(background + first, second, conflicts, True)
    return _quick_xplain(background + from_second, first, conflicts, bool(from_second)) + from_second
