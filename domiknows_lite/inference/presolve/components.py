"""Splits a problem into parts that share no decision."""

from __future__ import annotations

import numpy as np

from domiknows_lite.inference.problem import Problem


def components(problem: Problem) -> list[Problem]:
    """The connected components, found by hooking and pointer jumping.

    Importing SciPy's version would take longer than most runs of `infer`.
    """
    anchor = np.empty(len(problem.bound), np.intp)
    anchor[problem.row] = problem.column
    root = np.arange(len(problem))
    left, right = problem.column, anchor[problem.row]
    while (apart := left != right).any():
        left, right = left[apart], right[apart]
        np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
        while ((jumped := root[root]) != root).any():
            root = jumped
        left, right = root[left], root[right]
    return problem.split(root)
