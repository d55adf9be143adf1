"""A frame's atoms as a rectangle: a row per example, and a place per decision."""

from __future__ import annotations

import numpy as np

from domiknows_lite.grounding.frame import Frame


class Layout:
    """Maps a frame's flat array to a padded `[examples, places]` matrix: `flat[layout.atoms]` is that matrix.

    The first `item_places` of a row are the items, each with all of its concepts, and the tuples follow. Padding stands
    for the absent atom.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        blocks = []
        for table in frame.tables.values():
            sizes = np.diff(table.starts) * table.width
            places = np.arange(sizes.max(initial=0 if table.arity else table.width))
            blocks.append(np.where(places < sizes[:, None], table.atoms(table.starts[:-1, None], places), frame.absent))
        self.atoms = np.concatenate(blocks, axis=1)
        self.examples, self.places = self.atoms.shape
        self.item_places = blocks[0].shape[1]

    def flat(self, values: np.ndarray) -> np.ndarray:
        """A row per example, back as a value per atom."""
        by_atom = np.zeros(self.frame.size, values.dtype)
        by_atom[self.atoms] = values
        by_atom[self.frame.absent] = 0
        return by_atom

    def cells(self) -> np.ndarray:
        """Where each atom lies in the flattened rectangle."""
        return self.flat(np.arange(self.atoms.size).reshape(self.atoms.shape))
