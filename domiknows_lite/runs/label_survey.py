"""Reads every label of a run's data before any slow work, and warns of those that break the ontology."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import folded
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.converses import listed_both_ways
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.values import gold_values
from domiknows_lite.inference.explain.wording import statement_text
from domiknows_lite.inference.label_check import INVALID_GOLD, LabelViolation, broken_labels
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.program.builtin import Spec
from domiknows_lite.program.capabilities import IN_MEMORY, READS_FEATURES
from domiknows_lite.program.plan import Plan
from domiknows_lite.util.errors import InputError, Source, counted

log = logging.getLogger(__name__)


def violations_in(constraints: Constraints, examples: Iterable[Example]) -> Iterator[LabelViolation]:
    for batch in batches((listed_both_ways(one, constraints.schema) for one in examples), constraints.schema):
        yield from broken_labels(constraints, Gold(Evidence(Frame(constraints.schema, batch))))


def require_labels(examples: Sequence[Example], ontology: Ontology, name: str, source: Source | None) -> None:
    if not any(example.has_labels() for example in examples):
        hint = "An item's gold answer is its `labels` list. To label new data, use `predict`."
        if any(gold_values(example, ontology) for example in examples):
            hint = "To learn from their `values` alone, train with `likelihood`."
        raise InputError(f"none of the {counted(len(examples), 'example')} in {name} has labels", source, hint)


def require_answers(examples: Sequence[Example], ontology: Ontology, name: str, source: Source | None) -> None:
    """Gold values will do in place of labels."""
    if not sum(bool(gold_values(example, ontology)) for example in examples):
        require_labels(examples, ontology, name, source)


def require_labels_for_tuning(dev: Sequence[Example], stage: Spec) -> None:
    """Where `dev` has only gold values, every other metric is the same for all epochs and thresholds."""
    if not dev or any(example.has_labels() for example in dev):
        return
    if stage["thresholds"] == "tuned":
        hint = "To tune by its `values`, write: thresholds = shared, metric = value_accuracy"
        raise InputError("`thresholds = tuned` needs labels, and `dev` has none", stage.source, hint)
    if (stage["patience"] or stage["thresholds"] == "shared") and stage["metric"] != "value_accuracy":
        option = "patience" if stage["patience"] else "thresholds"
        message = f"`{option}` goes by `{stage['metric']}` on `dev`, which has no labels"
        raise InputError(message, stage.source, "To go by its `values`, add: metric = value_accuracy")


def survey_labels(constraints: Constraints, files: Iterable[list[Example]], leaves_out: bool) -> None:
    for examples in files:
        if found := {violation.example: violation for violation in violations_in(constraints, examples)}:
            first = next(iter(found.values()))
            constraints.schema.warned.add(INVALID_GOLD)
            log.warning(
                f"the gold labels of {counted(len(found), 'example')} break a constraint, as at {first.example.source},"
                f" where {first.detail} breaks {statement_text(first.statement)}. `check --labels` lists them all."
                + " `likelihood` does not train on such examples."
                * leaves_out,
            )


def survey_scored_data(plan: Plan, training: Sequence[Example], scored: Mapping[str, Sequence[Example]]) -> None:
    """Warn of what would make the scores mean less than they seem to."""
    # An example of a file is known by its line. One in memory may be a copy of any other.
    by_content, reads_features = plan.has(IN_MEMORY), plan.has(READS_FEATURES)

    def identities(examples: Sequence[Example]) -> list[Hashable]:
        originals = (original for example in examples for original in example.originals())
        return [_content(example, reads_features) if by_content else example.source for example in originals]

    earlier = {"train": set(identities(training))} if scored else {}
    for name, examples in scored.items():
        these = identities(examples)
        for other, those in earlier.items():
            if shared := sum(identity in those for identity in these):
                log.warning(f"`{name}` shares {counted(shared, 'example')} with `{other}`, which flatters its scores")
        earlier[name] = set(these)
        if not any(example.has_labels() for example in examples):
            if any(gold_values(example, plan.schema.ontology) for example in examples):
                log.info(f"`{name}` has no labels, so only its `values` are scored")
        elif bare := [example for example in examples for item in example.items if item.get("labels") is None]:
            log.warning(
                f"`{name}` has {counted(len(bare), 'item')} without `labels`, not scored, as at {bare[0].source}"
            )


def _content(example: Example, reads_features: bool) -> int:
    """A hash of what a model reads, which is the same for a row in memory and that row in a file."""
    names = list(map(folded, example.feature_names)) if isinstance(example, DeclaredExample) else []
    by_name = sorted(range(len(names)), key=names.__getitem__) or slice(None)

    def of_item(item: Record) -> Hashable:
        text, features = item.get("text"), item.get("features")
        if features is not None and (reads_features or text is None):
            try:
                return str(text).strip(), np.asarray(features, np.float32)[by_name].tobytes()
            except (TypeError, ValueError, OverflowError, IndexError):  # the encoder will say what is wrong
                pass
        return repr(item) if text is None else str(text).strip()

    return hash((repr(example.record.get("tokens")), *map(of_item, example.items)))
