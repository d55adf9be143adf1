"""Summary figures, tables, masks, glyphs and chains, from the labels to the page."""

import base64
import io
import json

import numpy as np
import pytest
import torch
from PIL import Image
from report.made_up_runs import MARKUP, made_up_run
from report.test_report_page import body, rows, section, words
from support import examples_of, ilp_of

from domiknows_lite.cli.tables import results_table
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.inference.ilp import Assignment, Status
from domiknows_lite.learning.metrics.effects import Effects
from domiknows_lite.learning.network import Scored
from domiknows_lite.report.page import report_html

SUMMARY = {"iou": 0.8, "iou_local": 0.7, "example_f1": 0.9, "auprc": 0.5, "link_accuracy": 0.25}
TABLES = {
    "Accuracy by depth": {str(depth): {"real": 0.5 + depth / 100, "states": 1000.0 * depth} for depth in (0, 1, 5)},
    MARKUP: {MARKUP: {MARKUP: 1.0}, "short": {}},
}


def shown(**changes):
    metrics, examples, graph = made_up_run()
    return report_html(metrics | changes, examples, graph), results_table(metrics | changes, graph.ontology)


def searched(ontology, records, local, inferred, candidates=(), network=None):
    """The examples' section, when a search turns the `local` labels, by flat place, into the `inferred` ones."""
    ilp = ilp_of(ontology)
    frame = Frame(ilp.constraints.schema, examples_of(records), candidates)
    local, inferred = (np.isin(np.arange(frame.size), own(frame)) for own in (local, inferred))
    scored = Scored(Evidence(frame), torch.tensor(local * 2.0 - 1), np.arange(frame.size) < frame.absent, None)
    effects, statuses = Effects(ilp.constraints, network), np.full(len(records), Status.FEASIBLE)
    effects(Gold(scored.evidence), scored, local, Assignment(inferred, statuses, statuses * np.nan))
    metrics, _, graph = made_up_run()
    return section(report_html(metrics, json.loads(json.dumps(effects.examples())), graph), "examples")


def on(name, *places):
    return lambda f: f.tables[f.schema.ontology.arity(name)].atoms(np.array(places, int), f.schema.column[name])


def pictures(element):
    encoded = (image.get("href").partition(",")[2] for image in element.iter("image"))
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(own)))) for own in encoded]


def test_the_metric_is_the_headline_and_figures_that_do_not_suit_are_folded_away():
    page, printed = shown(metric="iou", summary=SUMMARY)
    assert words(body(page).find(".//dl[@class='figures']/div")) == "IoU, inferred0.800+0.100 from 0.700 local"
    outputs = section(page, "outputs")
    assert rows(outputs.find("div")) == [["IoU", "0.700", "0.800", "+0.100"], ["link accuracy", "", "0.250", ""]]
    assert [row[0] for row in rows(outputs.find("details"))] == ["example F1", "AUPRC"]
    assert "IoU: 0.800 inferred, from 0.700 local." in printed
    assert ("link accuracy" in printed, "example F1" in printed) == (True, False)


def test_a_run_that_is_judged_label_by_label_has_no_such_section():
    assert section(shown(metric="macro_f1", summary={"iou": 0.8})[0], "outputs") is None


def test_the_dev_curve_is_named_for_the_metric_and_has_no_local_line_that_was_not_measured():
    for metric, name, has_local in (("iou", "IoU", True), ("link_accuracy", "link accuracy", False)):
        curves = words(section(shown(metric=metric, summary=SUMMARY)[0], "learning"))
        assert (name in curves, "local" in curves) == (True, has_local)


def test_every_table_is_shown_and_one_by_steps_is_drawn():
    page, printed = shown(tables=TABLES)
    outputs = section(page, "outputs")
    assert rows(outputs)[1:] == [["1", "0.510", "1,000"], ["5", "0.550", "5,000"], [MARKUP, "1.000"], ["short", "–"]]
    assert [chart.findtext("title") for chart in outputs.iter("svg")] == ["Accuracy by depth"]
    assert "Accuracy by depth\n    real  states\n0  0.500       0\n1  0.510   1,000\n" in printed
    assert "<script" not in page


def test_a_search_is_not_said_to_be_forced_or_to_be_out_of_time():
    none = dict.fromkeys(("optimal", "feasible", "infeasible", "unknown"), 0)
    page, printed = shown(statuses={"train": none, "test": none | {"feasible": 50}}, missed={})
    assert "No answer is proven optimal." in page and 'href="#answers" class="worse"' not in page
    assert "Testing: 50 answers within the constraints, none proven optimal." in printed
    records = [{"items": [{"id": n, "labels": ["cat"] * (n != 1)} for n in range(3)]}]
    changes = searched("concept cat\nrule count(x: cat(x)) <= 2", records, on("cat", 0), on("cat", 0, 2))
    assert "it broke no constraint itself" in words(changes)
    changes = searched("concept cat\nrule count(x: cat(x)) <= 2", records, on("cat", 0, 1, 2), on("cat", 0, 2))
    assert "the local answer broke rule count" in words(changes) and "because" not in words(changes)


def test_masks_show_the_image_and_each_kind_of_mistake():
    items = [{"id": n, "features": [n / 5, 0, 1], "labels": ["horse"] * (n < 2)} for n in range(6)]
    examples = searched("concept horse", [{"shape": [2, 3], "items": items}], on("horse", 0, 5), on("horse", 0, 1))
    image, gold, local, inferred = pictures(examples)
    assert image[:, :, 0].tolist() == [[0, 51, 102], [153, 204, 255]]
    assert np.array_equal(gold, inferred)
    assert np.argwhere((gold != local).any(axis=2)).tolist() == [[0, 1], [1, 2]]
    assert len(np.unique(local.reshape(-1, 3), axis=0)) == 4
    assert [words(own) for own in examples.iter("figcaption")][2:] == ["local, IoU 0.33", "inferred, IoU 1.00"]


def test_masks_of_several_concepts_need_no_features():
    items = [{"id": n, "labels": labels} for n, labels in enumerate([["sky"], ["oak"], ["tree"], []])]
    examples = searched(
        "concept sky, tree\nconcept oak is-a tree", [{"shape": [2, 2], "items": items}], *[on("sky")] * 2
    )
    assert len(np.unique(pictures(examples)[0].reshape(-1, 3), axis=0)) == 4


def test_glyphs_stand_over_their_labels_and_a_word_is_shown_once():
    word = {"item_shape": [2, 1], "items": [{"id": n, "features": [n, 0], "labels": ["a"] * n} for n in range(2)]}
    examples = searched("concept a", [word, word], on("a"), on("a", 1, 3))
    assert [glyph[:, 0, 0].tolist() for glyph in pictures(examples)] == [[255, 255], [0, 255]]
    assert rows(examples)[1:] == [["gold", "–", "a"], ["local", "–", "–"], ["inferred", "–", "a"]]
    assert len(examples.findall(".//mark")) == 1


@pytest.mark.parametrize("fields", [{"shape": "round"}, {"shape": [3, 3]}, {"item_shape": [4, 4]}])
def test_a_shape_that_does_not_fit_is_the_users_own_field(fields):
    record = fields | {"items": [{"id": 0, "features": [1], "labels": ["a"]}]}
    assert pictures(searched("concept a", [record], on("a"), on("a", 0))) == []


def test_chains_nest_and_cross_and_keep_gold_links_that_are_no_candidates():
    spans = [(0, 2), (0, 1), (1, 3), (3, 4), (4, 5)]
    record = {
        "tokens": ["her", MARKUP, "won", "she", "it"],
        "items": [{"id": n, "start": start, "end": end, "labels": []} for n, (start, end) in enumerate(spans)],
        "tuples": [{"of": [3, 1], "labels": ["same"]}, {"of": [4, 0], "labels": ["same"]}],
    }
    network = torch.nn.Sequential(torch.nn.Identity())
    chains = pytest.importorskip("domiknows_lite.methods.coreference.chains.illustration")
    network[0].illustrator = lambda: chains.ChainIllustrator("same")
    ontology, candidates = "concept same has-a a: thing, b: thing", [{2: np.array([[3, 1], [4, 2]])}]
    examples = searched(ontology, [record], on("same"), on("same", 0, 1), candidates, network)
    gold, predicted = (
        [(words(own), own.get("class")[8:]) for own in side.iter("span")] for side in examples.find("article/div")
    )
    assert gold == [(f"her2 {MARKUP}1", "c1"), ("her2", "c2"), (MARKUP, ""), ("won", ""), ("she2", "c2"), ("it1", "c1")]
    assert [colour for _, colour in predicted] == ["", "c2", "c1", "c1", "c2", "c1"]
