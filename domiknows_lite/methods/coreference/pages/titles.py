"""Finds titles that are spelt like a mention, by the cosine of their tf-idf vectors of letter trigrams."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.methods.coreference.pages.aliases import title_key

_LEAST_SIMILARITY = 0.4
_BITS, _MIXER = 22, np.uint64(0x9E3779B97F4A7C15)
_PRODUCTS_AT_ONCE = 20_000_000


class TitleIndex:
    def __init__(self, titles: Iterable[str]) -> None:
        self.titles = sorted(set(titles))
        trigrams = _trigrams(list(map(title_key, self.titles)))
        uses = np.bincount(trigrams.indices, minlength=2**_BITS)
        self._rarity = np.log((len(self.titles) + 2) / (uses + 1)).astype(np.float32)
        self._by_trigram = self._unit_vectors(trigrams).T.tocsr()

    def nearest(self, keys: Sequence[str], most: int) -> list[list[tuple[str, float]]]:
        """For each of these normal forms, up to `most` titles and their similarity, the most similar first."""
        found, step = [], max(_PRODUCTS_AT_ONCE // max(len(self.titles), 1), 1)
        for first in range(0, len(keys), step):
            table = self._unit_vectors(_trigrams(keys[first : first + step])) @ self._by_trigram
            for start, end in zip(table.indptr, table.indptr[1:], strict=False):
                near = start + np.flatnonzero(table.data[start:end] >= _LEAST_SIMILARITY)
                best = near[np.lexsort((table.indices[near], -table.data[near].round(5)))[:most]]
                found.append([(self.titles[table.indices[at]], float(table.data[at])) for at in best])
        return found

    def _unit_vectors(self, trigrams: sparse.csr_array) -> sparse.csr_array:
        trigrams.data = self._rarity[trigrams.indices]
        lengths = np.sqrt((trigrams * trigrams).sum(axis=1))
        trigrams.data /= lengths.repeat(np.diff(trigrams.indptr))
        return trigrams


def _trigrams(keys: Sequence[str]) -> sparse.csr_array:
    """Which hashed trigrams each text has, with a space at each of its ends."""
    letters = np.frombuffer("".join(f" {key} " for key in keys).encode("utf-32-le"), np.uint32).astype(np.uint64)
    counts = np.array(list(map(len, keys)), np.intp)
    at = np.arange(counts.sum()) + 2 * np.arange(len(keys)).repeat(counts)
    packed = (letters[at] << np.uint64(42)) | (letters[at + 1] << np.uint64(21)) | letters[at + 2]
    columns = ((packed * _MIXER) >> np.uint64(64 - _BITS)).astype(np.int32)
    table = sparse.csr_array((np.ones(len(at), np.float32), columns, offsets(counts)), (len(keys), 2**_BITS))
    table.sum_duplicates()
    return table
