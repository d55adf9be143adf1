"""The figures of `metrics.json`: measured on each fold, and then merged."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.values import gold_values
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.results import STATUS_NAMES
from domiknows_lite.learning.metrics.accuracies import ValueAccuracies
from domiknows_lite.learning.metrics.calibration import Calibration, CountedCalibration, LocalCalibration
from domiknows_lite.learning.metrics.counts import VIEWS, mean_over_folds
from domiknows_lite.learning.metrics.effects import Effects
from domiknows_lite.learning.metrics.evaluation import Observer, evaluate
from domiknows_lite.learning.metrics.label_counts import LabelCounts
from domiknows_lite.learning.metrics.reliability import Reliability
from domiknows_lite.learning.metrics.summary import Summary
from domiknows_lite.learning.network import Network
from domiknows_lite.program.capabilities import COUNTS, DIFFERENTIABLE, GLOBALLY_NORMALISED, NEEDS_NO_TRAINING, OWN_LOSS
from domiknows_lite.program.plan import Plan
from domiknows_lite.util.progress import progress_bar


def measure(plan: Plan, network: Network, ilp: Ilp, examples: Sequence[Example]) -> dict[str, Any]:
    """Answers these examples, and scores the answers before and after inference."""
    started, effects, summary = time.monotonic(), Effects(ilp.constraints, network), Summary(network)
    values, calibrations = ValueAccuracies(ilp.constraints), _calibrations(plan, ilp)
    is_unlabelled = not any(one.has_labels() or gold_values(one, plan.schema.ontology) for one in examples)
    counts = [LabelCounts()] if is_unlabelled else []
    with progress_bar("testing", len(examples), "example") as bar:
        observers: list[Observer] = [effects, summary, values, lambda gold, *_: bar.update(len(gold.frame.examples))]
        evaluation = evaluate(network, ilp, examples, observers=[*calibrations, *counts, *observers])
    return {
        **{view: evaluation.by_concept(view) for view in VIEWS},
        "averages": evaluation.averages(),
        "choices": summary.choices.by_name(),
        "values": values.by_name(),
        "summary": summary.scores() | values.scores(),
        "tables": {title: table for one in (*counts, summary) for title, table in one.tables().items()},
        "unlabelled": is_unlabelled,
        "calibration": {view: figures for one in calibrations for view, figures in one.by_view().items()},
        "globally_normalised": _is_globally_normalised(plan),
        "violations": evaluation.violations,
        "changes": effects.changes,
        "missed": dict(evaluation.missed),
        "seconds": {"infer": time.monotonic() - started},
        "statuses": {"test": dict(zip(STATUS_NAMES, evaluation.statuses.tolist(), strict=True))},
        "constraints": effects.statements(),
        "examples": effects.examples(),
    }


def _calibrations(plan: Plan, ilp: Ilp) -> list[Calibration]:
    """Counting can cost far more than inference, so only a program that counted in training pays for it."""
    learners = [learning.learner for learning in plan.learnings]
    if plan.has(OWN_LOSS):  # its scores rank rivals, and are no probabilities of its decisions
        return []
    if not all(learner.gives(DIFFERENTIABLE) or learner.gives(NEEDS_NO_TRAINING) for learner in learners):
        return []
    return [LocalCalibration(), CountedCalibration(ilp)] if plan.has(COUNTS) else [LocalCalibration()]


def _is_globally_normalised(plan: Plan) -> bool:
    """By the last objective that trains the learners."""
    objectives = [stage["objective"] for stage in plan.stages if stage["objective"].builtin.trains is DIFFERENTIABLE]
    return bool(objectives) and objectives[-1].gives(GLOBALLY_NORMALISED)


def merged_metrics(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Scores are means over the folds, counts and times are sums, and the bins of calibration are pooled."""

    def total(entries: Sequence[dict[str, Any]]) -> dict[str, Any]:
        sums: Counter[str] = Counter()
        for entry in entries:
            sums.update(entry)
        return dict(sums)

    constraints = [
        by_fold[0] | total([{key: entry[key] for key in ("fired", "fixed", "broke")} for entry in by_fold])
        for by_fold in zip(*(fold["constraints"] for fold in folds), strict=True)
    ]
    calibrations = [fold["calibration"] for fold in folds if "calibration" in fold]
    return {
        **{view: mean_over_folds([fold[view] for fold in folds]) for view in VIEWS},
        "averages": {view: mean_over_folds([fold["averages"][view] for fold in folds]) for view in VIEWS},
        # A stored run's earlier folds may have neither.
        **{key: mean_over_folds([fold.get(key, {}) for fold in folds]) for key in ("choices", "values")},
        **{key: total([fold[key] for fold in folds]) for key in ("violations", "changes", "missed", "seconds")},
        "counting": total([fold.get("counting", {}) for fold in folds]),
        "statuses": {part: total([fold["statuses"][part] for fold in folds]) for part in folds[0]["statuses"]},
        "summary": mean_over_folds([{"": fold["summary"]} for fold in folds])[""],
        "tables": {
            title: mean_over_folds([fold["tables"][title] for fold in folds]) for title in folds[0].get("tables", ())
        },
        "calibration": {
            view: Reliability.pooled([one[view] for one in calibrations]) for view in next(iter(calibrations), ())
        },
        "globally_normalised": any(fold.get("globally_normalised") for fold in folds),
        "unlabelled": all(fold.get("unlabelled") for fold in folds),
        "constraints": constraints,
    }
