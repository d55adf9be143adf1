"""An installed copy has its grammar and its programs, and runs the main job with no checkout in reach."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from toy_task import metrics_in

SHIPPED = ["domiknows_lite", "grammar", "ontologies", "programs"]


def call(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("how", ["wheel", "git"])
def test_the_main_job_runs_from_an_install(tmp_path, how):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if how == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", source)  # an sdist, and the wheel from that
        (package,) = source.glob("dist/*.whl")
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            call("git", *command.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        package,
    )
    shutil.rmtree(source)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "DOMIKNOWS_DATA": ""}}
    assert str(site) in call(
        sys.executable, "-c", "from domiknows_lite.util.files import *; print(bundled_root())", **outside
    )
    call(
        site / "bin/domiknows-lite",
        "run",
        "programs/conll04.kb",
        "--set",
        "words=embedding",
        "--set",
        "epochs=1",
        **outside,
    )
    assert metrics_in(tmp_path / "runs/conll04")["sample"] is True
    assert (tmp_path / "runs/conll04/report.html").stat().st_size
