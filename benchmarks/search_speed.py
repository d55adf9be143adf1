"""A search that scores its successors in batches, against the same search scoring them one by one.

    DOMIKNOWS_DATA=... python benchmarks/search_speed.py

The networks are those of the programs, with random weights, which cost what trained ones do.
"""

from pathlib import Path

import numpy as np
import torch
from timing import fastest, show

from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.metrics.evaluation import score
from domiknows_lite.methods.search.beam import beam_search, best_states
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.runs.run import Run


class Afresh:
    """Scores each successor as a whole state, `at_once` of them to a call."""

    def __init__(self, judge, at_once):
        self.judge, self.at_once, self.of_states = judge, at_once, judge.of_states

    def of_moves(self, states, moves):
        successors, everything = moves.applied(states), np.arange(len(moves))
        pieces = np.split(everything, everything[self.at_once :: self.at_once])
        return np.concatenate([self.judge.values_of(successors.take(piece)).numpy() for piece in pieces])


@torch.no_grad()
def compare(name, examples):
    plan = checked_plan(load_file(Path(__file__).parent.parent / "programs" / f"{name}.kb"))
    run = Run(plan, plan.make_ilp())
    fold = run.fold(0)
    decoder = fold.network.decoder
    for parameter in decoder.heuristic.parameters():
        parameter.add_(0.02 * torch.randn_like(parameter))
    start = decoder.start(score(fold.network, fold.sets["test"][:examples]), run.ilp, None)
    judge = decoder.heuristic.given(start.outputs)

    def search(scorer, repeats):
        seconds, found = fastest(
            lambda: best_states(beam_search(start.space, scorer, start.states, 2, 3, False)), repeats
        )
        return seconds, judge.of_states(found)

    (ours, best), (whole, _), (single, same) = (
        search(judge, 3),
        search(Afresh(judge, 256), 2),
        search(Afresh(judge, 1), 1),
    )
    assert np.allclose(best, same, rtol=1e-3, atol=1e-2)
    detail = f"{ours:.3f} s against {single:.2f} s on {examples} examples; {whole:.3f} s batched but not incremental"
    show(f"{name}, width 2, depth 3", f"{single / ours:.0f} times faster", "20 times", single >= 20 * ours, detail)


if __name__ == "__main__":
    for name, examples in (("bibtex", 64), ("words", 64), ("horses", 8)):
        compare(name, examples)
