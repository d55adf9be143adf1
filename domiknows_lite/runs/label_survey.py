"""Reads every label of a run's data before any slow work, and warns of those that break the ontology."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator

from domiknows_lite.data.example import Example
from domiknows_lite.errors import counted
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.label_check import Breach, broken_labels
from domiknows_lite.inference.wording import statement_text

log = logging.getLogger(__name__)


def breaches_in(constraints: Constraints, examples: Iterable[Example]) -> Iterator[Breach]:
    for batch in batches(examples, constraints.schema):
        yield from broken_labels(constraints, Gold(Evidence(Frame(constraints.schema, batch))))


def survey_labels(constraints: Constraints, files: Iterable[list[Example]]) -> None:
    for examples in files:
        if found := {breach.example: breach for breach in breaches_in(constraints, examples)}:
            first = next(iter(found.values()))
            log.warning(
                f"the gold labels of {counted(len(found), 'example')} break a constraint, as at {first.example.source},"
                f" where {first.detail} breaks {statement_text(first.statement)}. `check --labels` lists them all."
            )
