"""The section on calibration, and how training counted."""

from report.made_up_runs import made_up_run
from report.test_report_page import rows, section, words

from domiknows_lite.report.page import report_html

BIN = {"from": 0.8, "count": 1200, "confidence": 0.85, "accuracy": 0.75}
VIEW = {"count": 1200, "confidence": 0.85, "accuracy": 0.75, "ece": 0.1, "brier": 0.2, "bins": [BIN]}
EMPTY = {"count": 0, "bins": []}


def page(**changes):
    metrics, *rest = made_up_run()
    return report_html(metrics | changes, *rest)


def test_each_view_with_a_claim_is_drawn_and_listed():
    local = VIEW | {"sure_negatives": 5000, "wrong_negatives": 3}
    views = {"local": local, "marginals": EMPTY, "answers": VIEW | {"estimated": 7, "too_large": 1}}
    found = section(page(calibration=views), "calibration")
    assert rows(found)[:2] == [
        [name, "1,200", "0.100", "0.200", "0.850", "0.750"] for name in ("local", "whole answers")
    ]
    assert len(found.findall(".//path[@class='diagonal']")) == 2
    for text in ("local at 0.85: 0.75", "5,000 in the local row (3 true)", "For 7 examples", "sample: 1 example."):
        assert text in words(found)


def test_without_a_claim_there_is_no_section():
    assert section(page(), "calibration") is section(page(calibration={"local": EMPTY}), "calibration") is None


def test_only_the_ways_of_counting_that_were_used_are_shown():
    def shown(**counting):
        return [cells[1] for cells in rows(section(page(counting=counting), "answers")) if "sampl" in cells[0]]

    assert shown(importance_sampling=1500, annealing=0) == ["1,500"]
    assert "training counted" not in page(counting={"exact": 0, "left_out": 0})
