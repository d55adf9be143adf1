"""The TextMate grammar keeps up with kb.lark. Its patterns stay within what Oniguruma and `re` share."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lark import Lark

FOLDER = Path(__file__).parents[2] / "grammar"
TEXTMATE = json.loads((FOLDER / "kb.tmLanguage.json").read_text(encoding="utf-8"))


def rules(node: Any) -> Iterator[dict[str, Any]]:
    yield node
    for child in [*node.get("patterns", []), *node.get("repository", {}).values()]:
        yield from rules(child)


def lark_keywords() -> set[str]:
    """The terminals that spell one word, whether named or written inside a rule."""
    parser = Lark((FOLDER / "kb.lark").read_text(encoding="utf-8"), parser="lalr")
    spellings = (terminal.pattern.value.removesuffix(r"\b") for terminal in parser.terminals)
    return {spelling for spelling in spellings if re.fullmatch(r"[A-Za-z][\w-]*", spelling)}


def highlighted_keywords() -> set[str]:
    """The words listed in the groups that have a keyword's scope."""
    words: set[str] = set()
    for rule in rules(TEXTMATE):
        captures = rule.get("beginCaptures") or rule.get("captures", {})
        if any(capture["name"].startswith("keyword.") for capture in captures.values()):
            for group in re.findall(r"\(([\w|-]+)\)\\b", rule.get("begin") or rule["match"]):
                words.update(group.split("|"))
    return words


def test_the_two_grammars_have_the_same_keywords() -> None:
    keywords = lark_keywords()
    assert {"concept", "is-a", "not"} <= keywords
    assert highlighted_keywords() == keywords | {"for", "sum"}  # to Lark, one has a lookahead and one is a name


def test_every_pattern_is_well_formed() -> None:
    for rule in rules(TEXTMATE):
        assert ("begin" in rule) == ("end" in rule), rule
        assert rule.keys() & {"match", "begin", "include", "patterns"}, rule
        groups = {key: re.compile(rule[key]).groups for key in ("match", "begin", "end") if key in rule}
        for number in [*rule.get("captures", {}), *rule.get("beginCaptures", {})]:
            assert int(number) <= groups.get("begin", groups.get("match", 0)), rule
        if "include" in rule:
            assert rule["include"].removeprefix("#") in TEXTMATE["repository"], rule


def test_the_extension_points_at_the_grammar() -> None:
    contributes = json.loads((FOLDER / "package.json").read_text(encoding="utf-8"))["contributes"]
    (language,), (grammar,) = contributes["languages"], contributes["grammars"]
    assert language["extensions"] == [".kb"]
    assert grammar["language"] == language["id"]
    assert grammar["scopeName"] == TEXTMATE["scopeName"]
    assert (FOLDER / grammar["path"]).is_file()


def test_the_extension_starts_the_server_for_the_language() -> None:
    package = json.loads((FOLDER / "package.json").read_text(encoding="utf-8"))
    script = (FOLDER / package["main"]).read_text(encoding="utf-8")
    ((setting, options),) = package["contributes"]["configuration"]["properties"].items()
    assert f'get("{setting}")' in script and options["default"] == "domiknows-lite"
    assert set(re.findall(r'require\("([\w-]+)', script)) == {"vscode", *package["dependencies"]}
    assert package["activationEvents"] == [f"onLanguage:{package['contributes']['languages'][0]['id']}"]
