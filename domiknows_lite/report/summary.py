"""What was run, its headline figures, and how far the answers can be trusted."""

from __future__ import annotations

from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.report.figures import LOCAL_MEANS_LITTLE, NOT_SCORED, headline_figure, lacks_labels, left_out_note
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import Metrics, change, gain, headings, long_table, note, row, table
from domiknows_lite.util.errors import counted

_STATUS_MEANINGS = {
    "optimal": "proven to be the best answer that keeps the constraints",
    "feasible": "keeps the constraints, but is not proven to be the best: a search found it, or time ran out",
    "infeasible": "no answer keeps the constraints",
    "unknown": "no answer was found in time",
}
_COUNTING_MEANINGS = {
    "exact": "summed over every valid labelling",
    "importance_sampling": "estimated by sampling the items' labels",
    "annealing": "estimated by annealed sampling",
    "best_labelling": "the best labelling stood in for the sum",
}


def header(metrics: Metrics) -> Markup:
    folds, split, seconds = metrics["folds"], metrics["evaluated_on"], metrics["seconds"]
    scored = counted(sum(fold["sizes"][split] for fold in folds), f"{split} example")
    sizes = [f"{name} {_range([fold['sizes'][name] for fold in folds])}" for name in folds[0]["sizes"]]
    settings = [(tag("code", f"{name}={value}"), " ") for name, value in metrics["settings"].items()]
    facts: dict[str, Content] = {
        "Run on" if metrics.get("unlabelled") else "Scored on": scored
        + (f", mean of {len(folds)} folds" if len(folds) > 1 else ""),
        "Examples per fold" if len(folds) > 1 else "Examples": ", ".join(sizes),
        "Settings": settings or "as in the program",
        "Seed": str(metrics["seed"]),
        "Seconds": f"{seconds['encode']:,.1f} encoding, {seconds['train']:,.1f} training, "
        f"{seconds['infer']:,.1f} testing",
    }
    return tag(
        "header",
        tag("h1", metrics["program"]),
        tag("dl", (tag("div", tag("dt", name), tag("dd", value)) for name, value in facts.items()), class_="facts"),
        _warning("Sample data.", metrics["notice"]) if metrics["sample"] else None,
        _warning(*_scoring_caveat(metrics)) if split == "train" or metrics.get("unlabelled") else None,
    )


def _scoring_caveat(metrics: Metrics) -> tuple[str, str]:
    if metrics.get("unlabelled"):
        return "No scores.", NOT_SCORED.replace("`", "")
    return "Scored on the training data.", "There is no data named test or dev."


def headline(metrics: Metrics) -> Content:
    figure = headline_figure(metrics)
    figures = [_score(figure.name, figure.baseline[0], figure.value, figure.baseline[1])] if figure else []
    has_labels = not lacks_labels(metrics)
    for average in ("macro", "micro")[len(figures) :] if has_labels else ():
        figures.append(_score(f"{average} F1", *(metrics["averages"][view]["all"][f"{average}_f1"] for view in VIEWS)))
    violations, changes = metrics["violations"], metrics["changes"]
    figures.append(_figure("Broken constraints", f"{violations['inferred']:,}", f"from {violations['local']:,} local"))
    if has_labels:
        figures.append(_figure("Labels fixed", f"{changes['fixed']:,}", f"and {changes['broke']:,} broken"))
    return tag("dl", figures, class_="figures"), note(
        tag("b", "Local"),
        " is the learners' own answer, label by label. ",
        tag("b", "Inferred"),
        " is the answer after inference under the constraints. ",
        f"{LOCAL_MEANS_LITTLE} " if metrics.get("globally_normalised") else None,
        "No answer is proven optimal. " if _none_proven(metrics) else None,
        tag("a", caveats, href="#answers", class_="worse") if (caveats := _caveats(metrics)) else None,
    )


def answers(metrics: Metrics, ontology: Ontology) -> Content:
    """The section that counts the answers by solver status, and the gold labels outside the candidates."""
    test, train = metrics["statuses"]["test"], metrics["statuses"]["train"]
    rows = [
        row(
            (status, " ", tag("span", _STATUS_MEANINGS.get(status), class_="place")),
            f"{test[status]:,}",
            f"{train[status]:,}",
        )
        for status in test
        if status == "optimal" or test[status] or train[status]
    ]
    missed = sorted(
        ((name, number) for name, number in metrics["missed"].items() if number), key=lambda entry: -entry[1]
    )
    missed_rows = [row(ontology.shown(name), f"{number:,}") for name, number in missed]
    return (
        note("Every answer was proven optimal.") if len(rows) == 1 else None,
        table(headings("Status of the answer", "Testing", "Training"), rows),
        _counting(metrics.get("counting", {})),
        (
            note("These gold labels lie outside the candidates, so no answer could hold them. They lower recall."),
            long_table(headings("Concept", "Missed gold labels"), missed_rows, 10),
        )
        if missed
        else note("No gold label lay outside the candidates."),
    )


def _counting(counting: dict[str, int]) -> Content:
    rows = [
        row((method.replace("_", " "), " ", tag("span", meaning, class_="place")), f"{counting[method]:,}")
        for method, meaning in _COUNTING_MEANINGS.items()
        if counting.get(method)
    ]
    return (
        table(headings("How training counted an example", "Times, over all steps"), rows) if rows else None,
        note(left_out_note(counting["left_out"])) if counting.get("left_out") else None,
    )


def _none_proven(metrics: Metrics) -> bool:
    """Whether every test answer is merely `feasible`, which is usual with a search and needs no warning."""
    return [status for status, number in metrics["statuses"]["test"].items() if number] == ["feasible"]


def _caveats(metrics: Metrics) -> str:
    unproven = sum(number for status, number in metrics["statuses"]["test"].items() if status != "optimal")
    missed = sum(metrics["missed"].values())
    caveats = [f"{counted(unproven, 'answer')} not proven optimal."] if unproven and not _none_proven(metrics) else []
    return " ".join(caveats + ([f"{counted(missed, 'gold label')} outside the candidates."] if missed else []))


def _score(name: str, before: float | None, inferred: float, origin: str = "local") -> Markup:
    detail: Content = None
    if before is not None:
        detail = change(before, inferred) if gain(before, inferred) else "unchanged", f" from {before:.3f} {origin}"
    return _figure(f"{name[0].upper()}{name[1:]}, inferred", f"{inferred:.3f}", detail)


def _figure(name: str, value: str, detail: Content) -> Markup:
    return tag("div", tag("dt", name), tag("dd", value, class_="value"), tag("dd", detail))


def _warning(lead: str, text: str) -> Markup:
    return tag("p", tag("strong", lead), " ", text, class_="warning", role="note")


def _range(numbers: list[int]) -> str:
    return "–".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))
