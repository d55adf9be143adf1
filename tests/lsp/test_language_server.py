"""One server for the module, driven by a real client over standard input and output."""

import importlib.util
from pathlib import Path

import pytest
from lsp_client import Editor, applied, spanned
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path
from support import ROOT

pytestmark = pytest.mark.slow

SERVE_AND_TELL = """import sys
from domiknows_lite.cli.main import main
try:
    main(["lsp"])
finally:
    print("torch" in sys.modules, file=sys.stderr)"""

HEAD = """concept animal
concept cat, dog is-a animal
concept kitten is-a cat
concept chases has-a hunter: dog, prey: cat | dog
choice tag: O, `B-PER`
choice digit: 0..2
value total = sum(x: digit(x))
let words = embedding()
data few = jsonl("few.jsonl")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    editor = Editor(("-c", SERVE_AND_TELL))
    yield editor
    # No traceback was logged, and after all these requests torch is still not imported.
    assert editor.stop() == (0, "False\n")


@pytest.fixture
def editor(server):
    yield server
    for uri in list(server.texts):
        server.close(Path(to_fs_path(uri)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a b é.kb"


def test_diagnostics_follow_the_typing_in_utf_16(editor, path):
    text = "concept `😀`, b\r\nrule `😀`(x) and `😀😀`(x) -> b(x)\r\nconcept c d\r\nrule (x.n +\r\n  x.`😀`)"
    found = editor.type(path, text)
    assert [spanned(text, one.range) for one in found] == ["`😀😀`", "d", "x.n +\r\n  x.`😀`"]
    assert {one.severity for one in found} == {types.DiagnosticSeverity.Error}
    text = "concept a, b # \u2028\nrule a(x) -> b(yy)"
    (warning,) = editor.type(path, text)
    assert (spanned(text, warning.range), warning.code, warning.severity) == ("yy", "stray-variable", 2)
    assert editor.type(path, "concept a, b\nrule a(x) -> b(x)") == []
    assert "no statements" in editor.type(path, "")[0].message
    assert editor.close(path) == []


def test_python_is_never_run(editor, path):
    (path.parent / "code.py").write_text(f"open({str(path.parent / 'ran')!r}, 'w')")
    assert editor.type(path, 'concept a\nlearn a with pyt‸hon("code.py:Head")') == []
    assert "python(code" in editor.hover().contents.value
    assert not (path.parent / "ran").exists()


@pytest.mark.parametrize("program", sorted(ROOT.glob("programs/*.kb")), ids=lambda path: path.name)
def test_a_shipped_program_is_clean(editor, program):
    assert editor.type(program, program.read_text()) == []


def test_an_import_is_read_from_its_buffer_and_then_from_the_disk(editor, path):
    base = path.parent / "base.kb"
    base.write_text("concept cat")
    text = 'import "base.kb"\nrule cat(x) or dog(x)'
    assert [spanned(text, one.range) for one in editor.type(path, text)] == ["dog"]
    editor.type(base, "concept cat, dog")
    assert editor.diagnostics(path) == []
    editor.type(base, "concept cat dog")
    (found,) = editor.diagnostics(path)
    assert (spanned(text, found.range), found.related_information[0].location.uri) == ('"base.kb"', base.as_uri())
    editor.close(base)
    assert [spanned(text, one.range) for one in editor.diagnostics(path)] == ["dog"]
    base.write_text("concept cat, dog")
    assert editor.type(path, text) == []


@pytest.mark.parametrize(
    ("line", "offered", "not_offered"),
    [
        ("con‸", ["concept"], ["cat"]),
        ("concept a is-a ca‸", ["cat"], ["dog"]),
        ("concept a is-‸", ["is-a"], ["cat"]),
        ("disjoint cat,\n  ‸", ["dog"], ["rule", "tag"]),
        ("acyclic ‸", ["chases"], ["cat"]),
        ("rule cat(x) -> ‸", ["dog", "digit", "total", "exists", "`B-PER`"], ["mlp", "words"]),
        ("rule cat(first) -> dog(f‸", ["first"], []),
        ("rule for one, other in [[cat, dog]]: ‸", ["one", "other"], [","]),
        ("learn ‸", ["cat", "tag"], ["total"]),
        ("learn cat with ‸", ["mlp", "python"], ["nll", "cat"]),
        ("learn cat with mlp(‸", ["hidden = ", "bilstm", "words"], ["nll"]),
        ("learn cat with mlp(words, dropout = 0.1,\n  ‸)", ["hidden = "], ["dropout = ", "encoder = ", "bilstm"]),
        ("learn cat with mlp([words, ‸", ["embedding"], ["hidden = "]),
        ("infer with ilp(solver = ‸", ["highs"], ["time_limit = "]),
        ("train with ‸", ["nll", "iml"], ["epochs = ", "mlp"]),
        ("train with iml(0.5), ‸", ["epochs = "], ["nll"]),
        ("train with nll, data = ‸", ["few", "split"], ["mlp"]),
        ('data train = conll("a", kind = ‸', ["cat"], ["mlp"]),
        ("rule cat(x) # ca‸", [], ["cat"]),
        ('rule x.a == "ca‸', [], ["cat"]),
    ],
)
def test_completion(editor, path, line, offered, not_offered):
    editor.type(path, HEAD + line)
    texts = {item.text_edit.new_text for item in editor.complete().items}
    assert texts >= set(offered) and not texts & set(not_offered)


@pytest.mark.parametrize("typed", ["B‸", "`B-‸", "`B-‸`"])
def test_completion_puts_in_the_backticks(editor, path, typed):
    editor.type(path, f"{HEAD}rule `😀`: {typed}")
    first = editor.complete().items[0]
    assert applied(editor.texts[path.as_uri()], [first.text_edit]) == f"{HEAD}rule `😀`: `B-PER`"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("rule kit‸ten(x)", "concept kitten is-a cat\n```\n\nIt also implies animal."),
        ("rule chases‸(x, y)", "has-a hunter: dog, prey: cat | dog"),
        ("rule ‸`B-PER`(x) or nothing(x)", "member of the choice tag"),
        ("rule dig‸it(x) == 1", "choice digit: 0..2"),
        ("rule tot‸al == 1", "value total = sum(x: digit(x))"),
        ("infer with il‸p", "ilp(solver = auto, time_limit = 60"),
        ("learn cat with mlp(wor‸ds)", "let words = embedding()"),
        ("learn cat with mlp(hid‸den = 3)", "a whole number from 1"),
        ("tra‸in with nll", "train with objective, epochs = 10"),
    ],
)
def test_hover(editor, path, line, says):
    editor.type(path, HEAD + line)
    assert says in editor.hover().contents.value


def test_nothing_is_said_of_a_blank(editor, path):
    editor.type(path, HEAD + "\n‸\n")
    assert (editor.hover(), list(editor.definition())) == (None, [])


def defined_at(editor):
    (place,) = editor.definition()
    file = Path(to_fs_path(place.uri))
    text = editor.texts.get(place.uri) or file.read_text()
    return file.name, text.split("\n")[place.range.start.line].strip(), spanned(text, place.range)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rule do‸g(x)", ("deep.kb", "concept cat, dog is-a animal", "dog")),
        ("rule `digit=‸1`(x)", ("deep.kb", "choice digit: 0..2", "0..2")),
        ("learn ta‸g with mlp", ("deep.kb", "choice tag: O, `B-PER`", "tag")),
        ("rule exists y: cat(‸y)", ("a b é.kb", "rule exists y: cat(y)", "y")),
        ("let e = features\nlearn cat with mlp(‸e)", ("a b é.kb", "let e = features", "e")),
        ('import "lib/de‸ep.kb"', ("deep.kb", "concept animal", "")),
    ],
)
def test_definition_across_imports(editor, path, line, expected):
    (path.parent / "lib").mkdir()
    (path.parent / "lib/base.kb").write_text('import "deep.kb"')
    (path.parent / "lib/deep.kb").write_text(HEAD)
    editor.type(path, f'import "lib/base.kb"\n{line}')
    assert defined_at(editor) == expected


OWL = "http://www.w3.org/2002/07/owl#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"


@pytest.mark.parametrize(
    ("name", "start", "declaration", "end"),
    [
        (
            "a.ttl",
            f"@prefix : <http://e.org/a#> .\n@prefix owl: <{OWL}> .\n:Cats a owl:Class ; <{RDFS}subClassOf> :Cat .",
            ":Cat a owl:Class .",
            "",
        ),
        (
            "a.ofn",
            "Prefix(:=<http://e.org/a#>)\nOntology(<http://e.org/a>\nSubClassOf(:Cats :Cat)",
            "Declaration(Class(:Cat))",
            ")",
        ),
        (
            "a.owl",
            f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="{OWL}" xmlns:rdfs="{RDFS}">\n'
            '<owl:Class rdf:about="http://e.org/a#Cats"><rdfs:subClassOf rdf:resource="http://e.org/a#Cat"/></owl:Class>',
            '<owl:Class rdf:about="http://e.org/a#Cat"/>',
            "</rdf:RDF>",
        ),
    ],
    ids=["turtle", "functional", "rdf-xml"],
)
def test_definition_in_owl(editor, path, name, start, declaration, end):
    (path.parent / name).write_text(f"{start}\n{declaration}\n{end}")
    assert editor.type(path, f'import "{name}"\nconcept kitten is-a C‸at') == []
    assert defined_at(editor) == (name, declaration, "Cat")
    with pytest.raises(JsonRpcException, match="OWL editor"):
        editor.prepare_rename()
    (path.parent / name).write_text(f"{start}\n{declaration}\n{end}".replace("Cat", "Tiger"))
    assert "not a declared concept" in editor.type(path, f'import "{name}"\nconcept kitten is-a Cat')[0].message


@pytest.mark.parametrize(
    ("template", "old", "new", "written"),
    [
        ("concept ‸@, `😀`\nrule `😀`(cat) -> @(cat) and cat.cat == 1 # cat\nlearn @ with mlp", "cat", "B-X", "`B-X`"),
        ("choice tag: O, ‸@\nrule for c in [@, O]: c(x)", "`B-PER`", "`B_PER`", "B_PER"),
        ("concept ‸@\nconcept r has-a cat: @", "cat", "count", "`count`"),
        ("concept ‸@", "cat", "a`b", "`a``b`"),
        ('concept ‸@\nlet n = {"cat": @}\ndata train = conll("cat", kind = @, rename = n)', "cat", "dog", "dog"),
        ('concept ‸@\ndata train = conll("cat", kind = "@")', "cat", "dog", "dog"),
        ("choice ‸@: 0..2\nrule @(x) == 1 or `@=2`(x)\nrule for c in @.*: c(x)\nlearn @ with mlp", "digit", "n", "n"),
        ("concept a\nvalue @ = count(x: a(x))\nrule ‸@ <= 2\nrule a(total) -> total == y", "total", "n", "n"),
        ("concept a\nlet @ = embedding()\nlearn a with mlp(bilstm(‸@), hidden = 3)", "hidden", "words", "words"),
        ('concept a\ndata @, dev = split(jsonl("few"), 0.5)\ntrain with nll, data = [‸@, @]', "few", "some", "some"),
        ("concept a\nrule a(‸@) and @.x == 1 -> exists x: a(x)\nrule a(x)", "x", "item", "item"),
        ("concept a\nrule a(x) -> exists @: a(‸@)", "x", "y", "y"),
        ("concept a, c\nrule for @ in [a, c]: ‸@(c)", "c", "each", "each"),
    ],
)
def test_rename(editor, path, template, old, new, written):
    editor.type(path, template.replace("@", old))
    assert editor.prepare_rename().placeholder == old.strip("`")
    ((uri, edits),) = editor.rename(new).items()
    assert applied(editor.texts[uri], edits) == template.replace("‸", "").replace("@", written)


@pytest.mark.parametrize(
    ("line", "new", "says"),
    [
        ("rule ca‸t(x)", "dog", "would cause an error|already means"),
        ("rule kit‸ten(x)", "animal", "already means"),
        ("rule ca‸t(x)", "tag", "would cause an error"),
        ("rule for c in [dog]: c(x) -> ca‸t(x)", "c", "already means"),
        ("rule chases(‸x, y)", "y", "already means"),
        ("rule cat(‸x) -> exists y: chases(x, y)", "y", "already means"),
        ("rule cat(‸x) -> x.n == example.n", "example", "already means"),
        ("learn cat with mlp([wor‸ds, features])", "features", "already means"),
        ("rule ca‸t(x)", "", "printable"),
        ("rule ca‸t(x)\nrule cat(", "tiger", "correct this first"),
        ("rule `digit=‸1`(x)", "one", "rename `digit`"),
        ("rule thi‸ng(x)", "item", "part of the language"),
        ("learn cat with ml‸p", "net", "part of the language"),
        ("data tra‸in = few", "all", "finds the data"),
        ("data train = fe‸w", "test", "meaning of its own"),
        ("rule x.si‸ze == 1", "width", "only a concept"),
    ],
)
def test_an_unsafe_rename_is_refused(editor, path, line, new, says):
    editor.type(path, HEAD + line)
    with pytest.raises(JsonRpcException, match=says):
        editor.rename(new)


def test_rename_reaches_imports_and_their_other_importers_in_the_workspace(tmp_path):
    files = {
        "programs/a.kb": 'import "../lib/base.kb"\nrule ‸@(x)',
        "lib/base.kb": 'import "part.kb"\nconcept dog, @',
        "lib/part.kb": "disjoint @, dog",
        "elsewhere/b.kb": 'import "../lib/base.kb"\nlearn @, dog with mlp',
        "elsewhere/unrelated.kb": "concept cat",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace("‸", "").replace("@", "cat"))
    editor = Editor(folder=tmp_path)
    try:
        editor.type(tmp_path / "programs/a.kb", files["programs/a.kb"].replace("@", "cat"))
        edits = editor.rename("tiger")
        for name, text in files.items():
            result = applied((tmp_path / name).read_text(), edits.get((tmp_path / name).as_uri(), []))
            assert result == text.replace("‸", "").replace("@", "tiger")
        (tmp_path / "elsewhere/b.kb").write_text('import "../lib/base.kb"\nlearn cat with')
        with pytest.raises(JsonRpcException, match=r"b\.kb may use this name"):
            editor.rename("tiger")
    finally:
        editor.stop()


def test_a_missing_extra_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setattr(
        "domiknows_lite.cli.lsp.find_spec", lambda name: name != "pygls" and importlib.util.find_spec(name)
    )
    done = cli("lsp")
    assert (done.status, "the extra `lsp`" in done.err) == (2, True)
