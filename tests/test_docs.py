"""The manual's examples run, and its references match the product."""

import json
import re
import shutil
from pathlib import Path

import pytest
from manual import blocks, follow
from support import ROOT

import domiknows_lite
from domiknows_lite.cli.main import _SOLVERS, _parser
from domiknows_lite.inference.solvers.choice import SOLVERS
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program.capabilities import FILE
from domiknows_lite.program.values import REQUIRED, Bare

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.slow
def test_the_tutorial_from_top_to_bottom(cli):
    shutil.copy(ROOT / "programs/samples/tagging.conll", "names.conll")
    printed = follow(cli, page("tutorial.md"), session := {})
    assert "PER(Maria Lopez)" in printed
    assert "Maria Lopez" in session["names"]
    assert len(Path("names.kb").read_text().splitlines()) <= 15


@pytest.mark.slow
@pytest.mark.parametrize(
    "code", [content for *_, content in blocks(page("api.md") + page("probability.md"))], ids=lambda code: code[:12]
)
def test_the_api_examples(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize(
    "text",
    [
        content
        for language, name, content in blocks(page("language.md") + page("no_labels.md"))
        if language + name == "kb"
    ],
    ids=lambda text: text[:20],
)
def test_the_language_examples(cli, text):
    Path("a.kb").write_text(text)
    assert cli("check", "a.kb").status == 0


def test_the_readme_shows_its_programs_as_they_are():
    shown = [content for language, _, content in blocks(PAGES[0].read_text()) if language == "kb"]
    for text, name in zip(shown, ("conll04", "mnist_addition"), strict=True):
        assert text in (ROOT / f"programs/{name}.kb").read_text()


@pytest.mark.parametrize("name", REGISTRY.builtins)
def test_each_builtin_is_documented_with_its_defaults(name):
    def spelled(key, default):
        if default is REQUIRED:
            return key
        word = default.name if isinstance(default, Bare) else json.dumps(default).replace("null", "none").strip('"')
        return f"{key} = {word.removesuffix('.0')}"

    arguments = ", ".join(spelled(key, default) for key, (_, default) in REGISTRY.builtins[name].parameters.items())
    manual = " ".join(
        " ".join(path.read_text() for path in (*PAGES, *ROOT.glob("domiknows_lite/methods/*/*.md"))).split()
    )
    assert (
        f"`{name}`" if FILE in REGISTRY.builtins[name].gives or not arguments else f"`{name}({arguments})`"
    ) in manual


def test_each_option_flag_and_exported_name_is_documented():
    assert [key for key in list(REGISTRY.train.parameters)[1:] if f"| `{key}` |" not in page("builtins.md")] == []
    assert [name for name in domiknows_lite.__all__ if f"`{name}" not in page("api.md")] == []
    assert _SOLVERS == SOLVERS
    for verb, parser in _parser()._subparsers._group_actions[0].choices.items():
        (usage,) = re.findall(rf"^    {verb} .*", page("commands.md"), re.MULTILINE)
        assert set(re.findall(r"(?<![\w-])--?[a-z-]+", usage)) == set(parser._option_string_actions) - {"-h", "--help"}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        file = path.parent / target if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
