"""Splits a problem into parts that share no decision."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import Problem
from domiknows_lite.util.deadline import check_deadline


def components(problem: Problem) -> list[Problem]:
    return problem.split(column_roots(problem))


def column_roots(problem: Problem) -> np.ndarray:
    """For each column, the first one of its component."""
    anchor = np.empty(len(problem.bound), np.intp)
    anchor[problem.row] = problem.column
    return component_roots(problem.column, anchor[problem.row], len(problem))


def component_roots(left: np.ndarray, right: np.ndarray, size: int) -> np.ndarray:
    """For each node of a graph with these edges, the least one of its component, by hooking and pointer jumping.

    Importing SciPy's version would take longer than most runs of `infer`.
    """
    root = np.arange(size)
    while (apart := left != right).any():
        check_deadline(len(left))
        left, right = left[apart], right[apart]
        np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
        while ((jumped := root[root]) != root).any():
            root = jumped
        left, right = root[left], root[right]
    return root
