"""Compiles the circuit of each shape of example once.

A shape is all that the constraints read: the items and candidates, the fields that rules use, and which atoms are
scored or fixed. Scores, labels and targets are inputs of the circuit, so they are no part of it.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.shape_keys import shape_keys
from domiknows_lite.inference.circuits import gates
from domiknows_lite.inference.circuits.circuit import LOG_ZERO, Circuit, Digit, Input, Penalty
from domiknows_lite.inference.circuits.compiler import Remainder, Theory, compile_theory
from domiknows_lite.inference.circuits.translation import Translation, count_terms, positions
from domiknows_lite.inference.counting.ancestors import unscored_ancestors
from domiknows_lite.inference.counting.query import FALSE, HIDDEN, SCORED, Query
from domiknows_lite.inference.explain.wording import atom_text
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Cover, Disjoint, IsA, Value, partition_axioms
from domiknows_lite.util.errors import InputError, Source

MOST_TERMS = 1_500_000
"""Open atoms and ground literals of one example. Past this nothing is compiled."""
_MOST_CACHED = 400_000_000
"""Bytes, roughly."""

Key = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Shape:
    """A circuit over the atoms of a frame of one example. `scales` multiplies the target of each value."""

    circuit: Circuit
    inputs: list[Input]
    remainders: list[Remainder]
    table_ends: np.ndarray
    scales: np.ndarray

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """For each input, its table and its place in the example's part of that. No atom is in table -1."""
        atoms = np.array([-1, -1, *(one if isinstance(one, int) else -1 for one in self.inputs)])
        tables = np.where(atoms < 0, -1, self.table_ends[1:].searchsorted(atoms, "right"))
        return tables, np.where(atoms < 0, 0, atoms - self.table_ends[tables])

    @cached_property
    def constants(self) -> np.ndarray:
        """For each input, its logarithm if it is zero or a penalty, and else 0."""
        return np.array([LOG_ZERO, 0, *(-one.weight if isinstance(one, Penalty) else 0 for one in self.inputs)])

    @cached_property
    def digits(self) -> np.ndarray:
        """A row for each `Digit`: its place among the inputs, and its fields, by which they are sorted."""
        rows = [(place, *one) for place, one in enumerate(self.inputs, 2) if isinstance(one, Digit)]
        return np.array(sorted(rows, key=lambda row: row[1:]), np.int64).reshape(-1, 6)


def whole_targets(targets: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Targets in the units of their values' weights, and whether a sum of those can be such a number at all."""
    scaled = np.nan_to_num(targets) * scales
    is_whole = (np.abs(scaled) < 2.0**62) & ((scales > 1) | (scaled % 1 == 0))
    return np.rint(scaled * is_whole).astype(np.int64), is_whole


class Shapes:
    """A shape is None where it is too large even to list its constraints."""

    def __init__(self, constraints: Constraints) -> None:
        schema = self._schema = constraints.schema
        of_choices = {a for c in schema.ontology.choices for a in partition_axioms(c.parent, c.members, c.source)}
        # `Translation` gives each choice as one gate, and each value as an equation.
        axioms = [axiom for axiom in constraints.axioms if axiom not in of_choices]
        self._whole = Constraints(schema, axioms)
        self._whole.rules = [rule for rule in self._whole.rules if not isinstance(axioms[rule.axiom], Value)]
        self._of_rows = Constraints(schema, [axiom for axiom in axioms if isinstance(axiom, IsA | Disjoint | Cover)])
        self.has_rules = bool(self._whole.rules or self._whole.acyclic)
        self._terms = [one for one in constraints.simple_terms if not (isinstance(one, f.ExampleField) and one.key)]
        self._cache: OrderedDict[Key, tuple[Shape | None, int]] = OrderedDict()
        self._cached = 0

    def keys(self, query: Query, with_given: bool = False) -> Iterator[Key]:
        """One for each example, equal where the shapes are."""
        frame, states = query.frame, query.states + 4 * query.given if with_given else query.states
        data, targets = states.tobytes(), (query.targets if with_given else np.isnan(query.targets)).T
        for number, key in enumerate(shape_keys(frame, self._terms)):
            yield (
                *[data[span] for span in frame.spans(number)],
                *key,
                targets[number].tobytes(),
                with_given,
                query.ancestors,
            )

    def of_example(self, key: Key, query: Query, number: int, with_given: bool = False) -> Shape | None:
        """With `with_given`, labels and targets are compiled in, which can make a large circuit small."""
        return self._remembered(key, lambda: self._compile(self._whole, query.part([number])[0], with_given))

    def of_row(self, arity: int, states: np.ndarray, ancestors: bool) -> Shape | None:
        """The circuit of one item or tuple by itself, without rules and has-a."""

        def compiled() -> Shape | None:
            ids = list(range(max(arity, 1)))
            record = {"items": [{"id": place} for place in ids], "tuples": [{"of": ids}] * bool(arity)}
            frame = Frame(self._schema, [Example(record, Source(""))])
            flat = np.full(frame.size, FALSE, np.int8)
            frame.tables[arity].view(flat)[:] = states
            query = Query(frame, flat, np.zeros_like(flat), np.empty((0, 1)), np.zeros(1, bool), ancestors)
            return self._compile(self._of_rows, query, False)

        return self._remembered((arity, states.tobytes(), ancestors), compiled)

    def _remembered(self, key: Key, compiled: Callable[[], Shape | None]) -> Shape | None:
        if key not in self._cache:
            shape = compiled()
            size = 2000 + sum(len(part) for part in key if isinstance(part, bytes | str))
            if shape:
                size += 2 * shape.circuit.slots.nbytes + 100 * len(shape.inputs)
                size += 700 * sum(len(one.component.constraints) for one in shape.remainders)
            self._cache[key], self._cached = (shape, size), self._cached + size
            while self._cached > _MOST_CACHED and len(self._cache) > 1:
                self._cached -= self._cache.popitem(last=False)[1][1]
        self._cache.move_to_end(key)
        return self._cache[key][0]

    def _compile(self, constraints: Constraints, query: Query, with_given: bool) -> Shape | None:
        frame, bounds, scales = query.frame, query.bounds(with_given), np.ones(len(query.targets))
        grounder = Grounder(constraints, frame)
        try:
            problem = grounder.ground_problem(bounds)
        except GroundingTooLarge:
            return None
        if count_terms(problem) + (bounds == 0).sum() > MOST_TERMS:
            return None
        translation, hidden = Translation(frame, bounds), set(np.flatnonzero(query.states == HIDDEN).tolist())
        found = list[gates.Constraint](translation.choices())
        for constraint, axiom in translation.constraints(problem):
            if isinstance(constraint, gates.Soft) and (read := gates.atoms_of(constraint) & hidden):
                message = f"this soft rule reads {atom_text(frame, min(read))} of {frame.examples[0].source}"
                hint = "Give that decision a score or a learner, put it in `known`, or make the rule hard."
                message += ", which has no score, so a labelling has no one probability"
                raise InputError(message, constraints.axioms[axiom].source, hint)
            found.append(constraint)
        for value, name in enumerate(constraints.values):
            if not np.isnan(target := query.targets[value, 0]):
                defined, is_zero, (scales[value],) = grounder.ground_value(name, bounds)
                equation, (whole, is_whole) = translation.equation(is_zero, value), whole_targets(target, scales[value])
                filled = gates.threshold(equation.terms, equation.bound - int(whole), True) if is_whole else gates.FALSE
                found += [*translation.formulas(defined, 1), filled if with_given else equation]
        is_scored = query.states == SCORED
        scored, true = (np.flatnonzero(is_scored & (bounds == bound)).tolist() for bound in (0, np.inf))
        theory = Theory(found, scored, hidden, true, position=positions(frame).__getitem__)
        if query.ancestors:
            theory = theory._replace(ancestors=unscored_ancestors(frame, is_scored))
        ends = offsets([table.end - table.offset for table in frame.tables.values()])
        return Shape(*compile_theory(theory), ends, scales)
