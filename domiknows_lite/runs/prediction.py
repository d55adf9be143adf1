"""`predict`: labels new examples with a saved model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.offsets import add_offsets
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.scores import Scores
from domiknows_lite.inference.asked import Asked
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.streaming import Answerer
from domiknows_lite.learning.metrics.evaluation import in_chunks, score
from domiknows_lite.learning.network import Network, Scored
from domiknows_lite.learning.training.process_group import choose_device
from domiknows_lite.learning.training.seeding import forked_generators
from domiknows_lite.program.capabilities import EXACT
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.label_survey import require_answers
from domiknows_lite.runs.results import measure, merged_metrics
from domiknows_lite.runs.saved_model import load_model
from domiknows_lite.util.errors import InputError, Source

_LEAST_LISTED = 0.01


class Predictor:
    """The model of a run folder, ready to answer. `inputs` reads new data in the way that its program does."""

    def __init__(self, folder: Path, solver: str | None, time_limit: float | None, device: str) -> None:
        with forked_generators():
            saved = load_model(folder)
        self._folder, self._plan, self._inference = folder, saved.plan, saved.plan.inference
        self.network, self.is_exact = saved.network.to(choose_device(device)), self._inference.gives(EXACT)
        self.inputs = Inputs(saved.plan, saved.code, saved.one_item, saved.feature_names, saved.spans)
        self.ilp = saved.plan.make_ilp(solver)
        self.ilp.time_limit = time_limit or self.ilp.time_limit

    def predict(self, examples: Iterable[Example], asked: Asked, ends_batch: Callable[[], bool]) -> Iterator[Record]:
        if asked.counts and not self.is_exact:
            message = (
                f"probabilities are those of the ILP's objective, and this model answers with `{self._inference.name}`"
            )
            raise InputError(
                message, Source(str(self._folder)), "Give its results to `infer --marginals` to see those."
            )
        if asked.explanations and not self.is_exact:
            name, hint = self._inference.name, "Give its results to `infer --explain` to see the ILP's."
            message = f"--explain tells why the ILP changed a label, and this model answers with `{name}`"
            raise InputError(message, Source(str(self._folder)), hint)
        return (self._finished(result) for result in predict(self.network, self.ilp, examples, asked, ends_batch))

    def _finished(self, result: Record) -> Record:
        result = add_offsets(result)
        for head in self.network.each_head():
            result = head.learner.finished(result)
        return result

    def evaluate(self, examples: Iterable[Example]) -> dict[str, Any]:
        extended = list(map(self.network.extended, examples))
        require_answers(extended, self.network.schema.ontology, "the data to score", None)
        self.network.prepare(extended)
        return merged_metrics([measure(self._plan, self.network, self.ilp, extended)])

    def writers(self) -> dict[str, Callable[[Record, int], str]]:
        """The output formats that its learners add, by name."""
        learners = (head.learner for head in self.network.each_head())
        return {name: write for one in learners for name, write in one.writers(self.network.schema).items()}


def predict(
    network: Network,
    ilp: Ilp,
    examples: Iterable[Example],
    asked: Asked | None = None,
    would_wait: Callable[[], bool] = bool,
) -> Iterator[Record]:
    """Results as `infer` gives them, with the network's `scores`. Of the unlisted tuples, only true ones are shown.

    With marginals, so are those that have some chance.
    """
    answerer = Answerer(ilp, asked)
    for group in batches(map(network.extended, examples), network.schema, would_wait):
        network.prepare(group)
        for chunk in in_chunks(group):
            scored = score(network, chunk)
            probabilities = _probabilities(scored)
            assignment = network.decoder.decode(scored, ilp)
            shown, counts = assignment.labels, None
            if answerer.asked.marginals:
                # After `likelihood`, a tuple may be likely although its own score is tiny.
                counts = answerer.counts(_scores(scored, scored.evidence, probabilities))
                likely = (scored.log_odds > logit(_LEAST_LISTED)) | (counts.marginals > _LEAST_LISTED)
                shown = shown | (likely & scored.learned)
            frame = _listing(scored.frame, shown & scored.frame.spread(assignment.answered))
            scores = _scores(scored, Evidence(frame), probabilities)
            # `infer` divides a choice's scores by their sum, so those of members that a kind settles stay in.
            _write_scores(frame, np.where(frame.in_choice, probabilities, scores.probabilities))
            yield from answerer.results(scores, assignment, counts)


def _scores(scored: Scored, evidence: Evidence, probabilities: np.ndarray) -> Scores:
    scores = Scores(evidence, probabilities.copy())
    scores.gains = scored.gains
    return scores


def _probabilities(scored: Scored) -> np.ndarray:
    """As `infer` reads them: a sigmoid, for a member of a choice its softmax, and NaN where there is no learner."""
    logits, members = scored.logits.cpu().numpy().astype(float), scored.frame.in_choice
    probabilities = expit(logits)
    probabilities[members] = np.exp(logits[members])
    return np.where(scored.learned, probabilities, np.nan)


def _listing(frame: Frame, shown: np.ndarray) -> Frame:
    """The same frame, of copies of the examples that also list each tuple that has a `shown` atom."""
    added: list[list[Record]] = [[] for _ in frame.examples]
    for arity, table in frame.tables.items():
        new = table.view(shown).sum(axis=1) > 0
        listed = frame.listed.get(arity, ([], np.empty(0, int)))[1]
        new[listed[listed >= 0]] = False
        for row in new.nonzero()[0]:
            added[table.example[row]].append({"of": [frame.listed[0][0][item]["id"] for item in table.members[row]]})
    examples = [
        Example(example.record | {"tuples": [*(example.record.get("tuples") or ()), *tuples]}, example.source)
        for example, tuples in zip(frame.examples, added, strict=True)
    ]
    return Frame(frame.schema, examples, frame.candidates)


def _write_scores(frame: Frame, probabilities: np.ndarray) -> None:
    for arity, (records, rows) in frame.listed.items():
        if arity in frame.tables:
            table, names = frame.tables[arity].view(probabilities), frame.schema.names[arity]
            for record, row in zip(records, rows.tolist(), strict=True):
                named = zip(names, table[row].tolist(), strict=True) if row >= 0 else ()
                record["scores"] = {name: float(f"{value:.6g}") for name, value in named if value == value}
