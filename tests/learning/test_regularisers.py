"""`features(noise)` and `dense(batch_norm)` act in training, and leave prediction repeatable."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support import examples_of, read_jsonl, write_jsonl

from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.encoders.features import Features

RECORDS = [{"items": [{"id": 0, "features": [100 * n, n % 3], "labels": ["big"] * (n > 4)}]} for n in range(9)]


def test_noise_is_added_after_scaling_and_only_in_training():
    examples = examples_of(RECORDS * 50)
    encoder = Features(SimpleNamespace(from_data=lambda measure: measure(examples)), True, noise=0.5)
    torch.manual_seed(0)
    noisy, plain = (encoder.train(mode)(Batch(examples, torch.device("cpu"))).items for mode in (True, False))
    assert plain.std(dim=0).tolist() == pytest.approx([1, 1], abs=0.01)
    assert (noisy - plain).std(dim=0).tolist() == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.slow
def test_batch_norm_takes_a_batch_of_one_and_a_prediction_does_not_depend_on_its_neighbours(cli):
    write_jsonl(Path("all.jsonl"), RECORDS)
    write_jsonl(Path("last.jsonl"), RECORDS[-1:])
    Path("a.kb").write_text(
        'concept big\ndata train = jsonl("all.jsonl")\n'
        "learn big with mlp(dense(features(noise = 0.1), batch_norm = true))\ntrain with nll, batch = 8"
    )
    assert cli("run", "a.kb", "--out", "out").status == 0
    among, alone = (read_jsonl(cli("predict", "out", f"{name}.jsonl").out)[-1]["items"][0] for name in ("all", "last"))
    assert among["scores"] == pytest.approx(alone["scores"], abs=1e-4)
    assert alone["labels"] == ["big"]
