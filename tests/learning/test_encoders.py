"""The Hugging Face encoder, on a tiny random BERT that is made here, and the layers around it."""

import os
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import torch
from support import read_jsonl
from toy_task import PROGRAM, metrics_in, write_task

from domiknows_lite.learning.encoders.windows import WordVectors, windows
from domiknows_lite.learning.metrics.ranking import PrecisionRecall

transformers = pytest.importorskip("transformers")
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "person", "firm", "the", "-", "1", "##1"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=16, **sizes)
    ).save_pretrained(folder)
    transformers.BertTokenizer({piece: n for n, piece in enumerate(PIECES)}, model_max_length=16).save_pretrained(
        folder
    )
    return folder


@pytest.mark.parametrize("length", [0, 1, 12, 13, 14, 40, 101])
def test_windows_use_every_piece_once_with_context(length):
    found = list(windows(length, 12))
    assert list(chain.from_iterable(range(w.first, w.last) for w in found)) == list(range(length))
    assert all(
        w.end - w.start <= 12 and w.start <= max(w.first - 3, 0) and w.end >= min(w.last + 3, length) for w in found
    )


@pytest.mark.slow
def test_a_word_is_the_mean_of_its_pieces_and_long_text_is_not_cut(bert):
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(bert).eval(),
        transformers.AutoTokenizer.from_pretrained(bert),
    )
    encode = WordVectors(model, tokenizer)
    with torch.no_grad():
        pieces = model(torch.tensor([[2, 5, 10, 7, 6, 3]]))[0][0]
        vectors = encode([["the"] * 5, [], ["person1", "", "the firm"]])[5:]
        assert torch.allclose(
            vectors, torch.stack([pieces[1:3].mean(0), torch.zeros(16), pieces[3:5].mean(0)]), atol=1e-5
        )
        long, other = (encode([["the"] * 99 + [last]]) for last in ("firm", "person"))
    assert long.abs().sum(1).all()
    assert not torch.allclose(long[-1], other[-1], atol=1e-3)


def program(bert, options=""):
    return PROGRAM.replace("features", "words") + f'let words = transformer("{bert}"{options})'


@pytest.mark.slow
def test_a_second_run_encodes_nothing_and_a_changed_model_is_not_served_from_the_cache(cli, bert, monkeypatch):
    task = write_task(Path("."), program(shutil.copytree(bert, Path("bert"))))
    assert cli("run", task).status == 0
    assert metrics_in(Path("runs/task"))["inferred"]["person"]["f1"] > 0.9
    with monkeypatch.context() as patch:
        patch.setattr(WordVectors, "forward", lambda *_: pytest.fail("it encoded again"))
        assert cli("run", task).status == 0
        assert metrics_in(Path("runs/task-2"))["history"] == metrics_in(Path("runs/task"))["history"]
        Path("bert/config.json").write_text(Path("bert/config.json").read_text().replace("gelu", "relu"))
        with pytest.raises(pytest.fail.Exception, match="it encoded again"):
            cli("run", task)
    shutil.rmtree("bert")
    assert (
        read_jsonl(cli("predict", "runs/task", "firm1 firm1 firm1 firm1 firm1 person1").out)[0]["status"] == "optimal"
    )


@pytest.mark.slow
def test_two_runs_fill_one_cache_at_once(tmp_path, bert):
    command = [sys.executable, "-m", "domiknows_lite", "run", write_task(tmp_path, program(bert)), "--set", "epochs=1"]
    runs = [subprocess.Popen([*command, "--out", tmp_path / name], stdout=subprocess.DEVNULL) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert metrics_in(tmp_path / "a")["history"][0]["loss"] == pytest.approx(
        metrics_in(tmp_path / "b")["history"][0]["loss"], rel=1e-3
    )
    assert len(list(Path(os.environ["DOMIKNOWS_CACHE"]).rglob("*.sqlite"))) == 1


@pytest.mark.slow
def test_a_fine_tuned_encoder_changes_and_is_saved(cli, bert):
    from safetensors.torch import load_file

    assert (
        cli(
            "run", write_task(Path("."), program(bert, ", frozen = false, layer = 1, lr = 0.01")), "--out", "out"
        ).status
        == 0
    )
    name = "embeddings.word_embeddings.weight"
    (tuned,) = [tensor for key, tensor in load_file("out/model.safetensors").items() if key.endswith(name)]
    assert not torch.allclose(tuned, load_file(bert / "model.safetensors")[name], atol=1e-2)
    assert cli("predict", "out", "person1 firm1", "--brief").out.splitlines()[1:3] == [
        "  person(person1)",
        "  firm(firm1)",
    ]


@pytest.mark.slow
def test_without_a_hub_the_message_gives_the_set_that_works(tmp_path):
    environment = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "DOMIKNOWS_DATA": "",
    }
    command = [sys.executable, "-m", "domiknows_lite", "run", "programs/conll04.kb"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "--set words=embedding" in done.stderr


def test_the_area_under_the_curve_by_hand():
    curve = PrecisionRecall()
    curve.add(np.array([3.0, 1.0]), np.array([True, True]))
    curve.add(np.array([2.0, -np.inf]), np.array([False, False]))
    assert curve.area() == pytest.approx((1 + 2 / 3) / 2)
