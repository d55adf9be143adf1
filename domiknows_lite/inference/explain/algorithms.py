"""Which algorithms answered an example, and what kept a textbook one from doing so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.anytime.search import LOCAL_SEARCH
from domiknows_lite.inference.explain.wording import statement_records, statement_text
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.structures.arborescence import Arborescence
from domiknows_lite.inference.structures.recognition import ALGORITHMS
from domiknows_lite.util.deadline import OutOfTime, deadline
from domiknows_lite.util.errors import Source, counted, listing

_MOST_OBSTACLES = 3
_DIRECT = {"enumeration", "decision diagram", Arborescence.name, *(kind.name for kind in ALGORITHMS)}


def algorithm_record(ilp: Ilp, scores: Scores, number: int, used: Counter[str]) -> Record:
    """`used` says how many of this example's decisions each algorithm was given."""
    served = [f"{name} ({counted(count, 'decision')})" for name, count in used.most_common()]
    text = f"Solved by {listing(served)}." if served else "The is-a tree and presolve left nothing to solve."
    obstacles = dict(_obstacles(ilp, scores, number)) if ilp.presolve and used.keys() - _DIRECT else {}
    if LOCAL_SEARCH in used:
        text = "The time limit came before a proof, so local search gave the labels."
    if not ilp.presolve:
        text += " Presolve is off, so no faster algorithm was looked for."
    elif obstacles:
        text += "".join(f" Without {statement_text(source)}, {name} would serve." for source, name in obstacles.items())
    elif used.keys() - _DIRECT:
        text += " The constraints fit no textbook algorithm here, with or without any one statement."
    return {"algorithms": dict(used.most_common()), "obstacles": statement_records(obstacles), "text": text}


def _obstacles(ilp: Ilp, scores: Scores, number: int) -> Iterator[tuple[Source, str]]:
    """The statements without which a textbook algorithm solves the example, each with that algorithm."""
    frame, atoms = scores.frame.part([number])
    with suppress(OutOfTime), deadline(ilp.time_limit):
        for source, _, solution in islice(ilp.structures.relaxations(frame, scores.gains[atoms]), _MOST_OBSTACLES):
            yield source, listing(solution.algorithms[0])
