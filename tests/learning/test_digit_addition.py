"""`programs/mnist_addition.kb`, on its sample."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.data.readers.idx import read_idx

PROGRAM = "programs/mnist_addition.kb"
TEST_IMAGES = ROOT / "programs/samples/digits_test-images-idx3-ubyte.gz"

pytestmark = pytest.mark.slow


def test_it_learns_draws_its_digits_and_predicts(cli):
    done = cli("run", PROGRAM, "--set", "loss=nll", "--set", "digit_labels=true", "--set", "epochs=6", "--out", "out")
    assert (done.status, done.err.count("warning"), "download mnist" in done.err) == (0, 1, True)
    assert metrics_in(Path("out"))["values"]["total"]["accuracy"] > 0.9
    assert 'class="glyphs"' in Path("out/report.html").read_text()

    singles = [example.items[0] for example in read_idx(TEST_IMAGES)]
    results = read_jsonl(cli("predict", "out", shutil.copy(TEST_IMAGES, "new.gz")).out)
    right = [r["items"][0]["labels"] == [f"digit={i['labels'][0]}"] for r, i in zip(results, singles, strict=True)]
    assert sum(right) > 0.95 * len(singles)
    assert all(r["items"][0]["labels"] == [f"digit={r['values']['total']}"] for r in results)

    chosen = list(zip([10, 1, 10, 1], (item for item, ok in zip(singles, right, strict=True) if ok), strict=False))
    items = [{"id": n, "place": place, "features": item["features"].tolist()} for n, (place, item) in enumerate(chosen)]
    (result,) = read_jsonl(cli("predict", "out", write_jsonl(Path("sum.jsonl"), [{"items": items}])).out)
    assert result["values"] == {"total": sum(place * int(item["labels"][0]) for place, item in chosen)}


def test_fifteen_digits_on_validation_data(cli):
    settings = ("digits=15", "epochs=1", "trained_on=fit", "scored_on=valid")
    done = cli("run", PROGRAM, *(word for setting in settings for word in ("--set", setting)), "--out", "out")
    assert (done.status, done.err.count("warning")) == (0, 1)
    assert metrics_in(Path("out"))["folds"][0]["sizes"] == {"train": 17, "test": 3}
    assert "/5 " in done.err  # 17 sums of 30 images, in batches of 120 images


def test_left_overs_are_told_once_and_validating_on_training_images_is_a_warning(cli):
    done = cli("run", PROGRAM, "--set", "digits=7", "--set", "epochs=1", "--set", "scored_on=valid", "--out", "out")
    assert done.err.count("leaves out 12 of 600") == 1
    assert re.search(r"`test` shares [78]\d examples with `train`", done.err)
