"""`predict`: labels new examples with a saved model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.special import expit

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import write_results
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Network, Scored


def predict(
    network: Network,
    ilp: Ilp,
    examples: Iterable[Example],
    explained: bool = False,
    would_wait: Callable[[], bool] = bool,
) -> Iterator[Record]:
    """Results as `infer` gives them, with the network's `scores`. Of the unlisted tuples, only true ones are shown."""
    for group in batches(map(network.extended, examples), network.schema, would_wait):
        network.prepare(group)
        for chunk in in_chunks(group):
            scored = score(network, chunk)
            probabilities = np.where(scored.learned, expit(scored.logits.cpu().numpy().astype(float)), np.nan)
            assignment = network.decoder.decode(scored, ilp)
            frame = _listing_true_tuples(scored, assignment)
            scores = Scores(Evidence(frame), probabilities)
            scores.gains = scored.gains
            _write_scores(scores)
            yield from write_results(ilp, scores, assignment, explained)


def _listing_true_tuples(scored: Scored, assignment: Assignment) -> Frame:
    """The same frame, of copies of the examples that also list each tuple that inference made true."""
    frame = scored.frame
    added: list[list[Record]] = [[] for _ in frame.examples]
    for arity, table in frame.tables.items():
        new = table.view(assignment.labels).any(axis=1) & assignment.answered[table.example]
        listed = frame.listed.get(arity, ([], np.empty(0, int)))[1]
        new[listed[listed >= 0]] = False
        for row in new.nonzero()[0]:
            added[table.example[row]].append({"of": [frame.listed[0][0][item]["id"] for item in table.members[row]]})
    examples = [
        Example(example.record | {"tuples": [*(example.record.get("tuples") or ()), *own]}, example.source)
        for example, own in zip(frame.examples, added, strict=True)
    ]
    return Frame(frame.schema, examples, frame.candidates)


def _write_scores(scores: Scores) -> None:
    frame = scores.frame
    for arity, (records, rows) in frame.listed.items():
        if arity in frame.tables:
            table, names = frame.tables[arity].view(scores.probabilities), frame.schema.names[arity]
            for record, row in zip(records, rows.tolist(), strict=True):
                own = zip(names, table[row].tolist(), strict=True) if row >= 0 else ()
                record["scores"] = {name: float(f"{value:.6g}") for name, value in own if value == value}
