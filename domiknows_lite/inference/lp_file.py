"""An example's whole ILP in the LP format, for any other solver or for reading."""

from __future__ import annotations

import json
from collections.abc import Iterator

import numpy as np

from domiknows_lite.grounding.arrays import offsets
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.explain.wording import atom_text, statement_text

_TERMS_A_LINE = 6


def lp_text(constraints: Constraints, scores: Scores, number: int) -> str:
    """The LP file of example `number` of the scores' frame. Its optimum is the example's `objective`.

    Variables are numbered, and users' names stand only in comments.
    """
    frame, atoms = scores.frame.part([number])
    gains = scores.gains[atoms]
    rows, helper_gains = Grounder(constraints, frame).all_rows(gains)
    costs = np.concatenate([(scores.if_true - scores.if_false)[atoms], helper_gains])
    lines = [_comment(f"x{atom}: {atom_text(frame, atom)}") for atom in range(frame.absent)]
    lines.append(_comment(f"x{frame.absent}: false. Any later variable stands for a part of a rule."))
    lines += ["Maximize", " objective:", *_sum(costs, np.arange(len(costs)), scores.if_false[atoms].sum())]
    lines += ["Subject To", " unit: one = 1"]
    lines += [f" given{atom}: x{atom} = {int(gains[atom] > 0)}" for atom in np.isinf(gains).nonzero()[0]]
    order, starts = rows.row.argsort(kind="stable"), offsets(np.bincount(rows.row, minlength=len(rows.bound)))
    statement = None
    for row in rows.axiom.argsort(kind="stable").tolist():
        if statement != (statement := constraints.axioms[rows.axiom[row]].source):
            lines.append(_comment(statement_text(statement)))
        terms = order[starts[row] : starts[row + 1]]
        left = "\n".join(_sum(rows.coefficient[terms], rows.atom[terms], None if len(terms) else 0.0))
        lines.append(f" row{row}:{left} <= {rows.bound[row] + 0:.17g}")
    return "\n".join([*lines, "Binary", *(f" x{atom}" for atom in range(len(costs))), "End", ""])


def _sum(coefficients: np.ndarray, atoms: np.ndarray, constant: float | None) -> Iterator[str]:
    terms = [f" {value + 0:+.17g} x{atom}" for value, atom in zip(coefficients.tolist(), atoms.tolist(), strict=True)]
    terms += [] if constant is None else [f" {constant:+.17g} one"]
    for start in range(0, len(terms), _TERMS_A_LINE):
        yield "".join(terms[start : start + _TERMS_A_LINE])


def _comment(text: str) -> str:
    return "\\ " + json.dumps(text)[1:-1].replace('\\"', '"')[:240]
