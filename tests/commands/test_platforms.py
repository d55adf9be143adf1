"""What Windows, macOS and GPUs forbid, by what can be observed of it on any Linux machine."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
import torch
from support import ROOT
from toy_task import write_task

from domiknows_lite.learning.training.checkpoints import Checkpoints
from domiknows_lite.runs.saved_model import _copy

pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc, signals or bash")
RUN = ("run", "task.kb", "--set", "loss=nll", "--set", "epochs=2", "--out", "out")
FILES = {".run.lock", "metrics.json", "model.json", "model.kb", "model.safetensors", "report.html", "run.json"}


@on_linux
def test_a_checkpoint_is_not_mapped_when_it_is_replaced(cli, monkeypatch):
    write_task(Path("."))
    save, mapped = Checkpoints.save, []

    def watching(*arguments):
        mapped.append(str(Path("out/checkpoint.safetensors").resolve()) in Path("/proc/self/maps").read_text())
        save(*arguments)
        if len(mapped) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "due", lambda _, epoch_ended: epoch_ended)
    monkeypatch.setattr(Checkpoints, "save", watching)
    assert cli(*RUN).status == 130
    assert "resuming" in cli(*RUN, "--resume").err
    assert mapped == [False, False]


@on_linux
def test_every_file_of_a_run_follows_the_umask(cli):
    write_task(Path("."))
    Path("private").mkdir(0o500 if os.geteuid() == 0 else 0o700)
    Path("private/model.safetensors").touch(0o600)
    before = os.umask(0o027)
    try:
        assert cli(*RUN).status == 0
        _copy(Path("private"), Path("out/model_files/0"))
    finally:
        os.umask(before)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in Path("out").rglob("[!.]*")}
    assert modes == {(False, 0o640), (True, 0o750)}


KILLED_WHILE_SAVING = """import resource, signal, torch
from pathlib import Path
from domiknows_lite.learning.weights import write_tensors
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_tensors(Path("out/checkpoint.safetensors"), {"weights": torch.zeros(1000)})
"""


@on_linux
def test_what_a_kill_leaves_is_removed_by_the_next_run(cli):
    write_task(Path("."))
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING]).returncode == -signal.SIGXFSZ
    assert os.listdir("out")
    assert cli(*RUN, "--resume").status == 0
    assert set(os.listdir("out")) | {".run.lock"} == FILES


RECURRENT = """import torch

class Encoder(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.layer = torch.nn.GRU(inputs, 4)

    def forward(self, vectors):
        return self.layer(vectors)[0]

class Energy(torch.nn.Module):
    def __init__(self, concepts):
        super().__init__()
        self.layer = torch.nn.RNN(len(concepts), 2, batch_first=True)

    def forward(self, vectors, labels):
        return self.layer(labels)[0].sum((1, 2))
"""
SHARING = """partition thing: left, right
let shared = bilstm(python("own.py:Encoder", features), 4)
let h = label_set(shared)
let c = label_set(shared)
let own = python("own.py:Energy", shared)
let method = none
data train = jsonl("train.jsonl")
learn * with mlp(hidden = 4)
train with nll, epochs = 1
train with method, epochs = 1, batch = 2
"""


@pytest.mark.parametrize(
    "method",
    [
        "hc_nets(greedy(h, c, depth = 1))",
        "search_hinge(greedy(h, depth = 1))",
        "spen(gradient(own, steps = 1))",
        "spen_e2e(gradient(own, steps = 2))",
        "dvn(gradient(h, steps = 1))",
        "infnet(amortised(h, shared))",
    ],
)
def test_no_gradient_goes_through_a_recurrent_layer_in_a_way_that_cudnn_refuses(cli, method):
    item = '{"id": %d, "features": [%d], "labels": ["%s"]}'
    Path("train.jsonl").write_text(f'{{"items": [{item % (0, 0, "left")}, {item % (1, 1, "right")}]}}\n' * 4)
    Path("own.py").write_text(RECURRENT)
    Path("task.kb").write_text(SHARING)
    passes = []

    def watch(layer, _inputs, output):
        if isinstance(layer, torch.nn.RNNBase) and output[0].requires_grad:
            by_cudnn, training = torch.backends.cudnn.enabled, layer.training
            # Gradients are recorded during a backward pass only if it is to be differentiated again.
            output[0].register_hook(lambda _: passes.append(by_cudnn and (not training or torch.is_grad_enabled())))

    with torch.nn.modules.module.register_module_forward_hook(watch):
        done = cli("run", "task.kb", "--set", f"method={method}")
    assert done.status == 0, done.err
    assert set(passes) == {False}
    assert torch.backends.cudnn.enabled


def test_the_process_group_waits_longer_than_an_evaluation_takes(monkeypatch):
    accelerate = pytest.importorskip("accelerate")
    from domiknows_lite.parallel.torchrun import TorchrunGroup

    def joining(timeout=None, **_):
        raise ConnectionError(timeout)

    monkeypatch.setattr(os, "environ", os.environ | {"WORLD_SIZE": "2", "RANK": "0", "MASTER_ADDR": "127.0.0.1"})
    monkeypatch.setattr(accelerate.PartialState, "_shared_state", {})
    monkeypatch.setattr(torch.distributed, "init_process_group", joining)
    with pytest.raises(ConnectionError) as joined:
        TorchrunGroup("cpu")
    assert joined.value.args[0] >= timedelta(days=1)


@on_linux
@pytest.mark.parametrize(
    ("offered", "chosen"), [(["2.13.0", "2.14.0"], ["2.13.0"]), (["2.15.0"], ["2.15.0"]), (["2.2.2"], [])]
)
def test_setup_takes_the_tested_torch_where_there_is_one(tmp_path, offered, chosen):
    """Its pip is the real one, with empty wheels to choose from."""
    for version in offered:
        with zipfile.ZipFile(tmp_path / f"torch-{version}-py3-none-any.whl", "w") as wheel:
            about = f"torch-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/RECORD", "")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tools := tmp_path / ".venv/bin").mkdir(parents=True)
    pip = f'"{sys.executable}" -m pip --isolated "$@" --no-index --find-links . --target site'
    for name, line in (("pip", f'[ "$3" = --editable ] || {pip}'), ("python", "true")):
        (tools / name).write_text(f"#!/bin/sh\n{line}\n")
        (tools / name).chmod(0o755)
    environment = os.environ | {"PIP_CONFIG_FILE": os.devnull}
    done = subprocess.run([tmp_path / "scripts/setup"], capture_output=True, text=True, env=environment)
    assert [path.stem.removeprefix("torch-") for path in tmp_path.glob("site/*.dist-info")] == chosen
    assert (done.returncode, "Intel Macs" in done.stderr) == ((0, False) if chosen else (2, True))
