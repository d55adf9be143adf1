"""Which algorithms answered an example, and what kept a textbook one from doing so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.anytime.search import LOCAL_SEARCH
from domiknows_lite.inference.explain.wording import statement_records, statement_text
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.problem import PartialSolution
from domiknows_lite.inference.solvers.choice import SOLVERS
from domiknows_lite.ontology.model import IsA, Rule
from domiknows_lite.util.deadline import OutOfTime, deadline
from domiknows_lite.util.errors import Source, counted, listing

_MOST_STATEMENTS = 20
_GENERAL = {*SOLVERS, LOCAL_SEARCH, "elimination"}


def algorithm_record(ilp: Ilp, scores: Scores, number: int, used: Counter[str]) -> Record:
    """`used` says how many of this example's decisions each algorithm was given."""
    served = [f"{name} ({counted(count, 'decision')})" for name, count in used.most_common()]
    text = f"Solved by {listing(served)}." if served else "The is-a tree and presolve left nothing to solve."
    obstacles = dict(_obstacles(ilp, scores, number)) if ilp.presolve and _GENERAL & used.keys() else {}
    if LOCAL_SEARCH in used:
        text = "The time limit came before a proof, so local search gave the labels."
    if not ilp.presolve:
        text += " Presolve is off, so no faster algorithm was looked for."
    elif obstacles:
        text += "".join(f" Without {statement_text(source)}, {name} would serve." for source, name in obstacles.items())
    elif _GENERAL & used.keys():
        text += " The constraints fit no textbook algorithm here, with or without any one statement."
    return {"algorithms": dict(used.most_common()), "obstacles": statement_records(obstacles), "text": text}


def _obstacles(ilp: Ilp, scores: Scores, number: int) -> Iterator[tuple[Source, str]]:
    """The rules without which a textbook algorithm solves the example or, failing those, the other statements."""
    frame, atoms = scores.frame.part([number])
    axioms, found = [axiom for axiom in ilp.constraints.axioms if not isinstance(axiom, IsA)], False
    with suppress(OutOfTime), deadline(ilp.time_limit):
        for are_rules in (True, False):
            sources = list(dict.fromkeys(axiom.source for axiom in axioms if isinstance(axiom, Rule) == are_rules))
            for source in sources[-_MOST_STATEMENTS:] if not found else ():
                solution, structures = PartialSolution(np.zeros(frame.size, bool), 1), _without(ilp, source).structures
                if (
                    not len(structures.solve(frame, scores.gains[atoms], np.arange(1), solution))
                    and solution.algorithms
                ):
                    found = True
                    yield source, listing(solution.algorithms[0])


@lru_cache(maxsize=2 * _MOST_STATEMENTS)
def _without(ilp: Ilp, source: Source) -> Ilp:
    axioms = [axiom for axiom in ilp.constraints.axioms if axiom.source != source]
    return Ilp(Constraints(ilp.constraints.schema, axioms), ilp.solver)
