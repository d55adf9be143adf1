"""The few array operations that NumPy and torch spell differently."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = Any
"""A NumPy array or a torch tensor."""


class Backend:
    """NumPy. `xp` is the library itself, for the functions that both spell alike."""

    xp: Any = np

    def array(self, values: np.ndarray, like: Array = None) -> Array:
        """On the backend's device and, with `like`, of that array's type."""
        return values if like is None else values.astype(like.dtype, copy=False)

    def generator(self) -> np.random.Generator:
        """Seeded from the library's own, so that its seed repeats an estimate."""
        return np.random.default_rng(np.random.randint(2**31, size=2))

    def numpy(self, values: Array) -> np.ndarray:
        return values

    def cast(self, values: Array, like: Array | None) -> Array:
        """To the type of `like`, or else to double precision."""
        return values.astype(float if like is None else like.dtype, copy=False)

    def zeros(self, shape: tuple[int, ...], like: Array) -> Array:
        return np.zeros(shape, like.dtype)

    def take(self, values: Array, rows: np.ndarray) -> Array:
        """`values[rows]`."""
        return values.take(rows, axis=0)

    def span(self, values: Array, start: int, count: int) -> Array:
        """These rows, to be read before `values` next changes."""
        return values[start : start + count]

    def add_at(self, totals: Array, rows: np.ndarray, values: Array) -> None:
        """`totals[rows] += values`, where rows may repeat."""
        width = totals.size // max(len(totals), 1)  # NumPy's `at` is fast only along one axis
        cells = rows if width == 1 else rows[..., None] * width + np.arange(width)
        np.add.at(totals.reshape(-1), cells.ravel(), np.broadcast_to(values, rows.shape + totals.shape[1:]).ravel())


NUMPY = Backend()
