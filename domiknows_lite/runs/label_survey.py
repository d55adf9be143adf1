"""Reads every label of a run's data before any slow work, and warns of those that break the ontology."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.values import gold_values
from domiknows_lite.inference.explain.wording import statement_text
from domiknows_lite.inference.label_check import LabelViolation, broken_labels
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, Source, counted

log = logging.getLogger(__name__)


def violations_in(constraints: Constraints, examples: Iterable[Example]) -> Iterator[LabelViolation]:
    for batch in batches(examples, constraints.schema):
        yield from broken_labels(constraints, Gold(Evidence(Frame(constraints.schema, batch))))


def require_labels(examples: Sequence[Example], name: str, source: Source | None) -> None:
    if not any(example.has_labels() for example in examples):
        hint = "An item's gold answer is its `labels` list. To label new data, use `predict`."
        raise InputError(f"none of the {counted(len(examples), 'example')} in {name} has labels", source, hint)


def require_answers(examples: Sequence[Example], ontology: Ontology, name: str, source: Source | None) -> None:
    """Data that is only scored may have gold values and no labels."""
    if not sum(bool(gold_values(example, ontology)) for example in examples):
        require_labels(examples, name, source)


def survey_labels(constraints: Constraints, files: Iterable[list[Example]]) -> None:
    for examples in files:
        if found := {violation.example: violation for violation in violations_in(constraints, examples)}:
            first = next(iter(found.values()))
            log.warning(
                f"the gold labels of {counted(len(found), 'example')} break a constraint, as at {first.example.source},"
                f" where {first.detail} breaks {statement_text(first.statement)}. `check --labels` lists them all."
            )


def survey_scored_data(training: Sequence[Example], scored: Mapping[str, Sequence[Example]]) -> None:
    """Warn of what would make the scores mean less than they seem to."""
    earlier = {"train": {example.source for example in training}}
    for name, examples in scored.items():
        for other, places in earlier.items():
            if shared := sum(example.source in places for example in examples):
                log.warning(f"`{name}` shares {counted(shared, 'example')} with `{other}`, which flatters its scores")
        earlier[name] = {example.source for example in examples}
        if bare := [example for example in examples for item in example.items if item.get("labels") is None]:
            log.warning(
                f"`{name}` has {counted(len(bare), 'item')} without `labels`, not scored, as at {bare[0].source}"
            )
