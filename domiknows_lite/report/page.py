"""`report.html`: one file that runs no script and requests nothing."""

from __future__ import annotations

import base64
import hashlib
from importlib import resources
from typing import Any

from domiknows_lite.ontology.drawing import graph_svg
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.report.calibration import calibration
from domiknows_lite.report.constraints import constraint_effects
from domiknows_lite.report.curves import learning_curves
from domiknows_lite.report.examples import worked_examples
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.scores import accuracy_scores, concept_scores
from domiknows_lite.report.summary import answers, header, headline
from domiknows_lite.report.tables import whole_output_scores


def report_html(metrics: dict[str, Any], examples: list[dict[str, Any]], graph: ConstraintGraph) -> str:
    """The page for a run's `metrics.json` and the examples of its first fold. Write it as UTF-8."""
    drawing = tag("div", Markup(graph_svg(graph)), class_="scroll drawing", tabindex=0)
    sections: list[tuple[str, str, Content]] = [
        ("outputs", "Whole outputs", whole_output_scores(metrics)),
        ("accuracy", "Choices and values", accuracy_scores(metrics)),
        ("scores", "Scores", concept_scores(metrics, graph.ontology)),
        ("calibration", "Calibration", calibration(metrics)),
        ("learning", "Learning curves", learning_curves(metrics)),
        ("constraints", "Constraints that fired", constraint_effects(metrics)),
        ("examples", "Examples", worked_examples(metrics, examples)),
        ("graph", "Constraint graph", drawing),
        ("answers", "Proofs and missed labels", answers(metrics, graph.ontology)),
    ]
    sections = [section for section in sections if section[2]]
    body = tag(
        "main",
        header(metrics),
        headline(metrics),
        tag("nav", (tag("a", heading, href=f"#{anchor}") for anchor, heading, _ in sections)),
        (tag("section", tag("h2", heading), content, id=anchor) for anchor, heading, content in sections),
    )
    title = f"{metrics['program']}{' (sample data)' if metrics['sample'] else ''}: run report"
    return f"<!DOCTYPE html>\n{tag('html', _head(title), tag('body', body), lang='en')}\n"


def _head(title: str) -> Markup:
    style = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    # The policy admits this one style sheet and inline pictures. Nothing else passes, not even a `style` attribute.
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(style)),
    )
