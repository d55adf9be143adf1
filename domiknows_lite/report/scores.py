"""Local beside inferred scores: per concept, averaged, and per fold."""

from __future__ import annotations

from typing import Any

from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.report.figures import accuracies, averaged_groups, lacks_labels
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, change, collapsed, gain, long_table, note, row, table

_MOST_ROWS = 25
_BAR = 110


def concept_scores(metrics: Metrics, ontology: Ontology) -> Content:
    if lacks_labels(metrics):
        return None
    local, inferred = (metrics[view] for view in VIEWS)
    names, many = list(inferred), len(inferred) > _MOST_ROWS
    if many:
        names.sort(key=lambda name: -inferred[name]["support"])
    rows = {name: _concept_row(ontology.shown(name), local[name], inferred[name]) for name in names}
    gains = {name: gain(local[name]["f1"], inferred[name]["f1"]) for name in names}
    moved = sorted((name for name in names if gains[name]), key=lambda name: -abs(gains[name]))
    raised = sum(gains[name] > 0 for name in moved)
    head = _head(
        {"": ["Concept", "Support"], "F1": [*VIEWS, "change", "0 to 1"], "Precision": [*VIEWS], "Recall": [*VIEWS]}
    )
    return (
        note(
            f"Inference raised F1 for {raised:,} of {len(names):,} and lowered it for {len(moved) - raised:,}. ",
            "The thin bar is local and the thick one inferred. ",
            "The concepts with the most gold labels come first." if many else None,
        ),
        long_table(head, list(rows.values()), _MOST_ROWS, "scores"),
        collapsed("The largest changes in F1", table(head, [rows[name] for name in moved[:_MOST_ROWS]], "scores"))
        if many and moved
        else None,
        _averages(metrics),
    )


def accuracy_scores(metrics: Metrics) -> Content:
    """The section on choices and values, or None for a run that has measured neither."""
    rows = [
        row(
            (name, " ", tag("span", sort, class_="place")),
            f"{scores['support']:,}",
            *_compared(scores["accuracy_local"], scores["accuracy"]),
        )
        for sort, name, scores in accuracies(metrics)
    ]
    if not rows:
        return None
    return (
        note(
            "A choice is scored on the items or tuples whose gold labels have one of its members. ",
            "A value is scored on the examples that give its gold number.",
        ),
        long_table(_head({"": ["Name", "Support"], "Accuracy": [*VIEWS, "change"]}), rows, _MOST_ROWS),
    )


def _concept_row(name: str, local: dict[str, float], inferred: dict[str, float]) -> Markup:
    bars = tag(
        "svg",
        tag("rect", y=5, width=_BAR, height=7, class_="track"),
        tag("rect", width=_BAR * local["f1"], height=3, class_="local"),
        tag("rect", y=5, width=_BAR * inferred["f1"], height=7, class_="inferred"),
        width=_BAR,
        height=12,
        aria_hidden="true",
    )
    others = (f"{view[measure]:.3f}" for measure in ("precision", "recall") for view in (local, inferred))
    return row(name, f"{inferred['support']:,}", *_compared(local["f1"], inferred["f1"]), bars, *others)


def _averages(metrics: Metrics) -> Markup:
    folds = metrics["folds"]
    rows = [_average_row(group, metrics["averages"], group) for group in averaged_groups(metrics)]
    if len(folds) > 1:
        rows += [_average_row(f"all, fold {number}", fold["averages"], "all") for number, fold in enumerate(folds, 1)]
    return table(_head({"": ["Average of"], "Macro F1": [*VIEWS, "change"], "Micro F1": [*VIEWS, "change"]}), rows)


def _average_row(name: str, averages: dict[str, Any], group: str) -> Markup:
    pairs = ([averages[view][group][measure] for view in VIEWS] for measure in ("macro_f1", "micro_f1"))
    return row(name, *(cell for pair in pairs for cell in _compared(*pair)))


def _compared(local: float, inferred: float) -> list[Content]:
    return [f"{local:.3f}", tag("b", f"{inferred:.3f}"), change(local, inferred)]


def _head(groups: dict[str, list[str]]) -> Content:
    upper = (tag("th", tag("span", name) if name else None, colspan=len(columns)) for name, columns in groups.items())
    lower = (tag("th", column, scope="col") for columns in groups.values() for column in columns)
    return tag("tr", upper, class_="groups"), tag("tr", lower)
