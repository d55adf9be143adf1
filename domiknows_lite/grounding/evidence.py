"""What is given before any score: each item's kind, and `known`."""

from __future__ import annotations

from itertools import chain

import numpy as np

from domiknows_lite.data.example import brief
from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.converses import unrelated_atoms
from domiknows_lite.grounding.fields import named_concepts, why_no_column
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.values import known_values
from domiknows_lite.ontology.model import THING


class Evidence:
    """The atoms of a frame whose values the input fixes.

    By an item's `kind`, the `implied` atoms are true and the `excluded` ones false: these are not decisions. The
    records' `known` fields give the atoms `known` the values `known_values`.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._read_kinds()
        self._read_known()
        for example in frame.examples if frame.schema.ontology.values else ():
            known_values(example, frame.schema.ontology)  # checked here; a rule for each value imposes it

    def _read_kinds(self) -> None:
        schema, items, (records, rows) = self.frame.schema, self.frame.items, self.frame.listed[0]
        kinds = [record.get("kind", THING) for record in records]
        spellings = schema.spellings[0] | {None: 0} if None in kinds else schema.spellings[0]
        try:
            self.kinds = np.fromiter(map(spellings.__getitem__, kinds), np.intp, len(kinds))
        except (KeyError, TypeError):
            place = next(n for n, kind in enumerate(kinds) if isinstance(kind, list | dict) or kind not in spellings)
            raise self.frame.error(records[place], *why_no_column(schema, kinds[place], 0, "kind")) from None
        implied, excluded = [NO_INDICES], [unrelated_atoms(self.frame)]
        for column in set(self.kinds.tolist()):
            of_kind, kind = rows[self.kinds == column, None], schema.names[0][column]
            implied.append(items.atoms(of_kind, schema.ancestors(kind)).ravel())
            excluded.append(items.atoms(of_kind, schema.excluded(kind)).ravel())
        self.implied, self.excluded = np.concatenate(implied), np.concatenate(excluded)

    def _read_known(self) -> None:
        atoms, values = [NO_INDICES], []
        for named in named_concepts(self.frame, "known", dict):
            stated = list(chain.from_iterable(map(dict.values, named.fields)))
            for owner, value in zip(named.owners, stated, strict=True):
                if value not in (True, False):
                    raise self.frame.error(named.records[owner], f"`known` takes true or false, not {brief(value)}")
            atoms.append(self.frame.tables[named.arity].atoms(named.rows, named.columns))
            values += stated
        self.known, self.known_values = np.concatenate(atoms), np.array(values, bool)

    def impose(self, gains: np.ndarray) -> np.ndarray:
        """Set the gain of each given atom to plus infinity if it is true and minus infinity if false, in place."""
        gains[self.implied], gains[self.excluded], gains[self.frame.absent] = np.inf, -np.inf, -np.inf
        gains[self.known] = np.where(self.known_values, np.inf, -np.inf)
        return gains

    def given(self) -> np.ndarray:
        """Every atom that `impose` fixes."""
        return np.concatenate([self.implied, self.excluded, self.known, [self.frame.absent]])

    def kind_atoms(self) -> np.ndarray:
        """For each item, the atom of its kind."""
        return self.frame.items.atoms(np.arange(len(self.kinds)), self.kinds)

    def contradictory_examples(self) -> np.ndarray:
        """The examples where `known` denies what an item's kind implies, which no gain can express."""
        denied = self.known[~self.known_values]
        return self.frame.examples_of(np.intersect1d(denied, self.implied)) if len(denied) else NO_INDICES
