"""Several processes give what one does, and a lost worker loses nothing."""

import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import write_jsonl
from toy_task import PROGRAM, metrics_in, write_task

from domiknows_lite.parallel import infer_tasks

LOSSES = """import os, pathlib, torch

def plain(logits, labels):
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")

def dies_once(logits, labels):
    mark = pathlib.Path(__file__).with_name("die")
    if mark.exists():
        mark.unlink()
        os._exit(9)
    return plain(logits, labels)
"""
SWEEP = ["sweep", "task.kb", "--set", "epochs=2", "--vary", 'loss=nll,iml,python("losses.py:dies_once")']


@pytest.fixture
def alone(cli):
    """A sweep and a file of scores, done by one process. The next sweep's third cell kills its worker."""
    write_task(Path("."), noise=0.5)
    Path("losses.py").write_text(LOSSES)
    rng = random.Random(0)
    write_jsonl(
        Path("s.jsonl"),
        [{"items": [{"id": n, "scores": {"person": rng.random(), "firm": rng.random()}}]} for n in range(300)],
    )
    assert cli(*SWEEP, "--out", "alone").status == 0
    Path("die").touch()
    return scores_in("alone"), cli("infer", "task.kb", "s.jsonl").out


def scores_in(folder):
    return {
        cell.name: (metrics_in(cell)["inferred"], metrics_in(cell)["history"]) for cell in Path(folder).glob("cells/*")
    }


@pytest.mark.slow
def test_local_workers(cli, alone, monkeypatch):
    assert cli(*SWEEP, "--out", "two", "--jobs", 2).status == 0
    monkeypatch.setattr(infer_tasks, "_CHARACTERS_A_TASK", 2000)
    assert (scores_in("two"), cli("infer", "task.kb", "s.jsonl", "--jobs", 2).out) == alone
    assert not Path("die").exists()
    Path("s.jsonl").write_text(Path("s.jsonl").read_text() + "{\n")
    done = cli("infer", "task.kb", "s.jsonl", "--jobs", 2)
    assert (done.status, done.out, done.err.split(":")[:2]) == (2, alone[1], ["s.jsonl", "301"])


ON_RAY = """import subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
ray = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block", "--node-ip-address=127.0.0.1"]
head = subprocess.Popen([*ray, "--num-cpus=2", "--include-dashboard=false", "--disable-usage-stats",
                         "--object-store-memory=100000000"], stdout=subprocess.PIPE, text=True)
try:
    next(line for line in head.stdout if "Ray runtime started" in line)
    ours = [sys.executable, "-m", "domiknows_lite"]
    subprocess.run([*ours, *sys.argv[1:], "--out", "ray", "--ray", "127.0.0.1:6379"], check=True)
    with open("ray.jsonl", "w") as out:
        subprocess.run([*ours, "infer", "task.kb", "s.jsonl", "--ray", "127.0.0.1:6379"], check=True, stdout=out)
finally:
    head.terminate()
    head.wait()
"""


@pytest.mark.slow
def test_a_ray_cluster(alone, tmp_path):
    """Ray runs in a network of its own, with only a loopback."""
    pytest.importorskip("ray")
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("a private network cannot be made here")
    # Without this file, Ray asks the cloud providers' metadata addresses where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    subprocess.run(["unshare", "-rn", sys.executable, "-c", ON_RAY, *SWEEP], env=environment, check=True, timeout=400)
    assert (scores_in("ray"), Path("ray.jsonl").read_text()) == alone
    assert not Path("die").exists()


@pytest.mark.slow
def test_two_processes_under_torchrun_train_the_weights_that_one_does(cli):
    pytest.importorskip("accelerate")
    # Dropout would draw differently in each process. A batch of 7 leaves a last batch of one example.
    program = PROGRAM.replace("hidden = 16", "hidden = 16, dropout = 0").replace("adam(lr = 0.03)", "sgd, batch = 7")
    arguments = [
        "run",
        write_task(Path("."), program + "train with primal_dual, epochs = 1, optimizer = sgd", noise=0.5),
    ]
    arguments += ["--set", "epochs=2", "--device", "cpu"]
    assert cli(*arguments, "--out", "one").status == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [*launch, "-m", "domiknows_lite", *arguments, "--out", "two"],
        env=os.environ | loopback,
        check=True,
        timeout=300,
    )
    torch.testing.assert_close(
        load_file("two/model.safetensors"), load_file("one/model.safetensors"), atol=1e-4, rtol=1e-3
    )
    assert metrics_in(Path("two"))["statuses"] == metrics_in(Path("one"))["statuses"]
