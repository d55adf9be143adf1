"""A run's values land in the right places of the page, and its users' words stay text."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from report.made_up_runs import MARKUP, made_up_page, made_up_run

from domiknows_lite.report.page import report_html


def body(page):
    """The body is well-formed XML, which makes a stray tag an error."""
    return ElementTree.fromstring(re.sub(' xmlns="[^"]*"', "", page[page.index("<body>") : page.rindex("</html>")]))


def section(page, name):
    return body(page).find(f".//section[@id='{name}']")


def words(element):
    return "".join(element.itertext())


def rows(element, path=".//tbody/tr"):
    return [[words(cell) for cell in row] for row in element.findall(path)]


def test_the_header_and_figures_describe_the_run():
    page = body(made_up_page())
    facts = {words(pair[0]): [words(value) for value in pair[1:]] for pair in page.findall(".//dl/div")}
    assert facts["Scored on"] == ["50 test examples"]
    assert (facts["Seed"], facts["Settings"]) == (["17"], ["plain=plain "])
    assert facts["Macro F1, inferred"] == ["0.622", "+0.111 from 0.511 local"]
    assert facts["Micro F1, inferred"] == ["0.711", "−0.022 from 0.733 local"]
    assert facts["Broken constraints"] == ["0", "from 41 local"]
    assert "2 answers not proven optimal. 4 gold labels outside the candidates." in words(page)


def test_sample_data_and_training_scores_are_flagged_only_when_true():
    def warnings(**changes):
        metrics, *rest = made_up_run()
        return [words(p) for p in body(report_html(metrics | changes, *rest)).findall(".//header/p")]

    assert warnings() == ["Sample data. notice plain"]
    assert warnings(sample=False) == []
    assert warnings(sample=False, evaluated_on="train")[0].startswith("Scored on the training data.")


def test_local_scores_stand_beside_inferred_ones():
    cat = rows(section(made_up_page(), "scores"))[0]
    assert cat == ["cat", "1,200", "0.500", "0.625", "+0.125", "", "0.600", "0.725", "0.400", "0.525"]


def test_of_500_concepts_the_commonest_are_shown_and_none_is_lost():
    names = [f"c{number}" for number in range(500)]
    scores = section(made_up_page(names=names), "scores")
    assert [row[0] for row in rows(scores.find("div"))] == names[:-26:-1]
    assert {row[0] for row in rows(scores)} >= set(names)


def test_fired_constraints_are_judged_and_the_others_folded_away():
    metrics, *rest = made_up_run()
    constraints = section(report_html(metrics, *rest), "constraints")
    assert rows(constraints) == [["disjoint plain plain.kb:7", "41", "23", "9", "helped"]]
    assert words(constraints.find("details")) == "1 statement never firedquiet plain pets.owl"
    metrics["constraints"][1]["broke"] = 24
    assert rows(section(report_html(metrics, *rest), "constraints"))[0][-1] == "hurt"


def test_examples_say_what_changed_and_why():
    fixed, broke = section(made_up_page(), "examples").findall("article")
    assert [words(mark) for mark in fixed.iter("mark")] == ["Rex"]
    assert list(map(words, fixed.find("ul/li"))) == [
        "fixed",
        "Removed cat(Rex) local score 0.81, gold says nobecause of disjoint plain plain.kb:7",
    ]
    assert words(broke.find("ul/li/span")) == "broke"
    assert rows(fixed) == [["dog(plain)", "–", "yes", "yes", "right"]]


def test_unproven_answers_and_missed_labels_are_counted():
    found = [[name.split()[0], *cells] for name, *cells in rows(section(made_up_page(), "answers"))]
    assert found == [["optimal", "48", "300"], ["feasible", "2", "0"], ["cat", "4"]]


def test_each_stage_has_curves_that_average_the_folds():
    charts = section(made_up_page(folds=3, stages=(3, 1)), "learning").findall(".//svg")
    titles = [chart.findtext("title") for chart in charts]
    assert titles == ["Training loss, stage 1", "Dev F1, stage 1", "Training loss, stage 2", "Dev F1, stage 2"]
    tips = {tip.text for chart in charts[:2] for tip in chart.iter("title")}
    assert {"at 1: 2", "local at 2: 0.2", "inferred at 2: 0.22"} <= tips
    assert charts[0].find("path[@class='band']") is not None
    assert charts[2].find("path[@class='bars']") is not None


def test_a_run_without_dev_data_epochs_constraints_or_examples_has_a_page():
    assert len(section(made_up_page(dev=False), "learning").findall(".//svg")) == 1
    metrics, _, graph = made_up_run(stages=())
    page = words(body(report_html(metrics | {"constraints": []}, [], graph)))
    assert all(note in page for note in ("No epoch was trained", "has no constraints", "No example was recorded"))


def test_markup_in_users_words_adds_no_element_or_attribute():
    def shape(page):
        return sorted({(element.tag, *element.attrib) for element in body(page).iter()})

    page = made_up_page(names=(MARKUP, "<b>"), text=MARKUP)
    assert shape(page) == shape(made_up_page())
    assert "<script" not in page and "<img" not in page
    assert body(page).findtext(".//h1") == MARKUP
    assert all(MARKUP in words(section(page, name)) for name in ("scores", "constraints", "examples", "graph"))


def test_control_characters_and_lone_surrogates_can_be_written():
    assert b"\0" not in made_up_page(text="a\0b\udc80").encode()


@pytest.mark.slow
def test_the_report_needs_no_torch():
    code = "import sys, domiknows_lite.report.page; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
