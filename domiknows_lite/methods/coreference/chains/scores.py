"""MUC, B³ and CEAF, as the reference scorer of CoNLL-2012 computes them (Pradhan et al., 2014)."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

METRICS = {"muc": "MUC", "b_cubed": "B³", "ceaf_m": "CEAF-m", "ceaf_e": "CEAF-e"}
_IN_CONLL = ("muc", "b_cubed", "ceaf_e")

Chains = Sequence[Collection[Hashable]]


class CoreferenceScores:
    """Sums each ratio's two sides over the documents. Without `singletons`, chains of one mention are first taken out
    of the key and out of the response, each apart.
    """

    def __init__(self, singletons: bool = True) -> None:
        self._least = 1 if singletons else 2
        self._sums = {name: np.zeros((2, 2)) for name in METRICS}
        """For precision and for recall, the numerator and the denominator."""

    def add(self, key: Chains, response: Chains) -> None:
        key, response = ([chain for chain in chains if len(chain) >= self._least] for chains in (key, response))
        rows, columns, shared = _overlaps(key, response)
        keys, responses = (np.array([len(chain) for chain in chains], float) for chains in (key, response))
        links = (shared - 1).sum()
        mentions = _best_alignment(rows, columns, shared)
        entities = _best_alignment(rows, columns, 2 * shared / (keys[rows] + responses[columns]))
        for side, (sizes, chain) in enumerate(((responses, columns), (keys, rows))):
            self._sums["muc"][side] += links, (sizes - 1).sum()
            self._sums["b_cubed"][side] += (shared**2 / sizes[chain]).sum(), sizes.sum()
            self._sums["ceaf_m"][side] += mentions, sizes.sum()
            self._sums["ceaf_e"][side] += entities, len(sizes)

    def of(self, metric: str) -> dict[str, float]:
        """A ratio with nothing below the line is 0."""
        precision, recall = (float(above / below) if below else 0.0 for above, below in self._sums[metric])
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return {"precision": precision, "recall": recall, "f1": f1}

    def conll_f1(self) -> float:
        return sum(self.of(metric)["f1"] for metric in _IN_CONLL) / len(_IN_CONLL)


def chain_numbers(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` mentions, equal where the rows of `pairs` connect them."""
    graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def chains_from(numbers: Sequence[Hashable] | np.ndarray) -> list[list[int]]:
    """The places that share each value."""
    chains: dict[Hashable, list[int]] = {}
    for place, number in enumerate(numbers):
        chains.setdefault(number, []).append(place)
    return list(chains.values())


def _overlaps(key: Chains, response: Chains) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of chains that share mentions, and how many."""
    owner = {mention: number for number, chain in enumerate(response) for mention in chain}
    pairs = [(number, owner[mention]) for number, chain in enumerate(key) for mention in chain if mention in owner]
    distinct, counts = np.unique(np.array(pairs, np.intp).reshape(-1, 2), axis=0, return_counts=True)
    return distinct[:, 0], distinct[:, 1], counts


def _best_alignment(rows: np.ndarray, columns: np.ndarray, similarity: np.ndarray) -> float:
    """Chains that overlap only with each other, as most do, are aligned without the cubic search."""
    apart = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    rows, columns = (np.unique(chains[~apart], return_inverse=True)[1] for chains in (rows, columns))
    table = np.zeros((rows.max(initial=-1) + 1, columns.max(initial=-1) + 1))
    table[rows, columns] = similarity[~apart]
    return float(similarity[apart].sum() + table[linear_sum_assignment(table, maximize=True)].sum())
