"""A method is one folder and one line, and nothing asks for a built-in by its name."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT
from toy_task import metrics_in, write_task

from domiknows_lite.methods.registry import METHODS, REGISTRY

PROGRAM = 'data train = jsonl("train.jsonl")\nlearn * with mlp(features)\ntrain with {}, epochs = 2\n'


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A copy of the product, which `python` imports from the working folder."""
    for name in ("domiknows_lite", "grammar"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path / "domiknows_lite"


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "domiknows_lite", *arguments], capture_output=True, text=True)


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_every_method_can_be_taken_out_and_another_put_in(copy):
    for name in METHODS:
        shutil.rmtree(copy / "methods" / name)
        replace_in(copy / "methods/registry.py", f'    "{name}",\n', "")
    (copy / "methods/toy").mkdir()
    for name, code in re.findall(r"```python (\S+)\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.DOTALL):
        (copy / name).write_text(code)
    replace_in(copy / "methods/registry.py", "METHODS = [\n", 'METHODS = [\n    "toy",\n')
    done = command("run", write_task(Path("."), PROGRAM.format("constant_loss(7)")), "--out", "out")
    assert done.returncode == 0, done.stderr
    assert [entry["loss"] for entry in metrics_in(Path("out"))["history"]] == pytest.approx([7, 7])
    assert command("predict", "out", "test.jsonl").returncode == 0
    assert "none called `hc_nets`" in command("check", write_task(Path("."), PROGRAM.format("hc_nets"))).stderr


@pytest.mark.slow
def test_the_import_contracts_notice_each_kind_of_fault(copy):
    (copy / "methods/toy").mkdir()
    for file, imported in [
        ("util/upward.py", "domiknows_lite.ontology.model"),
        ("learning/a.py", "domiknows_lite.learning.b"),
        ("learning/b.py", "domiknows_lite.learning.a"),
        ("methods/toy/__init__.py", "domiknows_lite.methods.toy.builtins"),
        ("methods/toy/builtins.py", "torch"),
        ("methods/search/sideways.py", "domiknows_lite.methods.toy"),
    ]:
        (copy / file).write_text(f"import {imported}\n")
    linter = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run([linter, "--no-cache"], capture_output=True, text=True, env=os.environ | {"COLUMNS": "200"})
    assert "0 kept, 4 broken" in done.stdout


def compares_a_builtins_name(node):
    if not isinstance(node, ast.Compare):
        return False
    sides = [node.left, *node.comparators]
    words = {leaf.value for side in sides for leaf in ast.walk(side) if isinstance(leaf, ast.Constant)}
    names = [side for side in sides if isinstance(side, ast.Attribute) and side.attr == "name"]
    return bool(names and words & {*REGISTRY.builtins, "python", "list"})


@pytest.mark.slow
def test_no_code_compares_a_builtins_name():
    assert compares_a_builtins_name(ast.parse('spec.name in ("ilp", "x")', mode="eval").body)
    sources = {path: ast.parse(path.read_text()) for path in (ROOT / "domiknows_lite").rglob("*.py")}
    found = [(path, n.lineno) for path, tree in sources.items() for n in ast.walk(tree) if compares_a_builtins_name(n)]
    assert found == []
