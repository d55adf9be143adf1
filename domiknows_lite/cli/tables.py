"""A run's results as text."""

from __future__ import annotations

from typing import Any

from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.report.figures import (
    LOCAL_MEANS_LITTLE,
    NOT_SCORED,
    accuracies,
    averaged_groups,
    cells_of,
    headline_figure,
    lacks_labels,
    left_out_note,
    suited_figures,
)
from domiknows_lite.util.errors import counted

_MOST_ROWS = 60


def results_table(metrics: dict[str, Any], ontology: Ontology) -> str:
    names = [] if lacks_labels(metrics) else list(metrics["inferred"])
    shown = set(sorted(names, key=lambda name: -metrics["inferred"][name]["support"])[:_MOST_ROWS])
    if len(names) > _MOST_ROWS:
        shown = {name for name in shown if metrics["inferred"][name]["support"]}
    rows = [
        (
            ontology.shown(name),
            f"{metrics['inferred'][name]['support']:,}",
            *(_scores(metrics[v][name]) for v in VIEWS),
        )
        for name in names
        if name in shown
    ]
    rows += [(f"({len(names) - len(shown)} more in metrics.json)", "", "", "")] * (len(names) > len(shown))
    rows += [("", "", "", "")] * bool(names)
    for group in averaged_groups(metrics):
        for average in ("macro", "micro"):
            values = (f"{metrics['averages'][view][group][f'{average}_f1']:.3f}" for view in VIEWS)
            rows.append((f"{average} F1, {group}", "", *values))  # type: ignore[arg-type]
    measured = accuracies(metrics)
    for _, name, scores in measured[:_MOST_ROWS]:
        local, inferred = (f"{scores[key]:.3f}" for key in ("accuracy_local", "accuracy"))
        rows.append((f"accuracy, {name}", f"{scores['support']:,}", local, inferred))
    rows += [(f"({len(measured) - _MOST_ROWS} more in metrics.json)", "", "", "")] * (len(measured) > _MOST_ROWS)
    for figure in suited_figures(metrics):
        rows.append((figure.name, "", "" if figure.local is None else f"{figure.local:.3f}", f"{figure.value:.3f}"))
    rows.append(("broken constraints", "", *(f"{metrics['violations'][view]:,}" for view in VIEWS)))  # type: ignore[arg-type]
    heading = "prec.  recall      F1"
    if names:
        views = ("", "", "local".center(len(heading)), "inferred".center(len(heading)))
        rows = [views, ("concept", "support", heading, heading), *rows]
    else:
        rows = [("", "support" * bool(measured), "local", "inferred"), *rows]
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{name:<{width}}  {support:>7}  {local:>23}  {inferred:>23}".rstrip()
        for name, support, local, inferred in rows
    ]
    for title, table in metrics.get("tables", {}).items():
        lines += ["", title, *_aligned(*cells_of(table))] if table else []
    return "\n".join(["", _title(metrics), "", *lines, "", *_notes(metrics), ""])


def _aligned(columns: list[str], rows: list[list[str]]) -> list[str]:
    rows = [["", *columns], *rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in rows]


def _scores(scores: dict[str, float]) -> str:
    return "   ".join(f"{scores[key]:.3f}" for key in ("precision", "recall", "f1"))


def _title(metrics: dict[str, Any]) -> str:
    folds, part = metrics["folds"], metrics["evaluated_on"]
    size = counted(sum(fold["sizes"][part] for fold in folds), f"{part} example")
    mean = f", mean of {len(folds)} folds" if len(folds) > 1 else ""
    return f"{metrics['program']} on {size}{mean}" + (" of the SAMPLE" if metrics["sample"] else "")


def _counting(counting: dict[str, int]) -> list[str]:
    methods = [
        f"{times:,} {name.replace('_', ' ')}" for name, times in counting.items() if times and name != "left_out"
    ]
    notes = [f"Counts in training, over all steps: {', '.join(methods)}."] if methods else []
    return [*notes, left_out_note(counting["left_out"])] if counting.get("left_out") else notes


def _notes(metrics: dict[str, Any]) -> list[str]:
    changes, seconds = metrics["changes"], metrics["seconds"]
    notes = [NOT_SCORED] if metrics.get("unlabelled") else []
    if figure := headline_figure(metrics):
        before, name = figure.baseline
        origin = "" if before is None else f", from {before:.3f} {name}"
        notes.append(f"{figure.name[0].upper()}{figure.name[1:]}: {figure.value:.3f} inferred{origin}.")
    if metrics.get("globally_normalised"):
        notes.append(LOCAL_MEANS_LITTLE)
    if not lacks_labels(metrics):
        notes.append(f"Inference fixed {counted(changes['fixed'], 'label')} and broke {changes['broke']:,}.")
    for part, when in (("test", "Testing"), ("train", "Training")):
        statuses = metrics["statuses"][part]
        if (total := sum(statuses.values())) and total == statuses["feasible"]:
            notes.append(f"{when}: {counted(total, 'answer')} within the constraints, none proven optimal.")
        elif total:
            others = ", ".join(
                f"{number:,} {status}" for status, number in statuses.items() if number and status != "optimal"
            )
            notes.append(
                f"{when}: {statuses['optimal']:,} of {counted(total, 'answer')} proven optimal"
                + (f"; {others}." if others else ".")
            )
    notes += _counting(metrics.get("counting", {}))
    if missed := sum(metrics["missed"].values()):
        notes.append(f"Outside the candidates, and counted as missed: {counted(missed, 'gold label')}.")
    notes.append(
        f"Seconds: {seconds['encode']:.1f} encoding, {seconds['train']:.1f} training, {seconds['infer']:.1f} testing."
    )
    return notes + [f"SAMPLE DATA: {metrics['notice']}"] * metrics["sample"]
