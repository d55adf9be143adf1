"""Every span format gives the same examples, and `predict` writes each so that it reads back the same."""

import json
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest
from corpus_files import NAMES, OFFSETS, TAGS, TEXTS, TOKENS, as_dataset, facts, write_corpus

import domiknows_lite as dk
from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.writers.formats import FORMATS
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.programs import open_plan

WITH_RELATIONS = ["brat", "prodigy.jsonl", "doccano.jsonl", "label_studio.json", "docred.json", "spert.json"]
WITHOUT = [
    "spacy.json",
    "spacy_doc.jsonl",
    "doccano_triples.jsonl",
    "label_studio_min.json",
    "huggingface.jsonl",
    "conll.txt",
]
ARROW = [pytest.param(name, marks=pytest.mark.slow) for name in ("parquet.parquet", "datasets")]
ENTITIES = [{"Zoë Holt": ["PER"], "Brenn Mills": ["ORG"]}, {"Tomas": ["PER"]}, {}]
RELATION = {("Zoë Holt", "Brenn Mills"): ["works_for"]}
TRAINING = "learn * with mlp(embedding)\ntrain with nll, epochs = 25, optimizer = adam(0.03)\n"
SPAN_PROGRAM = """concept entity
partition entity: person, firm
concept works_for has-a who: person, where: firm
data train = brat("brat", spans = 2, rename = {"PER": person, "ORG": firm})
""" + TRAINING.replace("embedding", "spans(embedding)")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_corpus(folder := tmp_path_factory.mktemp("corpus"))
    return folder


@pytest.fixture
def path(folder, request):
    if not (path := folder / request.param).exists():
        as_dataset().to_parquet(path) if path.suffix else as_dataset().save_to_disk(path)
    return path


def read(path, **options):
    return list(resolve_name(REGISTRY.reader(detect_reader(path)).target)(path, **options))


def expected(has_relations):
    return [ENTITIES[0] | (RELATION if has_relations else {}), *ENTITIES[1:]]


@pytest.mark.parametrize("options", [{"spans": 3}, {"mentions": True}], ids=str)
@pytest.mark.parametrize("path", [*WITH_RELATIONS, *WITHOUT, *ARROW], indirect=True)
def test_every_format_gives_the_same_spans(folder, path, options):
    examples, truth = read(path, **options), read(folder / "spert.json", **options)
    assert list(map(facts, examples)) == expected(path.name in WITH_RELATIONS)
    assert [example.record["tokens"] for example in examples] == TOKENS
    for example, same in zip(examples, truth, strict=True):
        assert [{key: item[key] for key in item if key != "entity"} for item in example.items] == same.items


@pytest.mark.parametrize("path", [*WITH_RELATIONS, *WITHOUT, *ARROW], indirect=True)
def test_every_format_gives_the_same_tokens(folder, path):
    examples = read(path, tags=True)
    assert [[item["labels"] for item in example.items] for example in examples] == [[[t] for t in row] for row in TAGS]
    assert examples[0].record.get("missed") == (["works_for"] if path.name in WITH_RELATIONS else None)
    assert [one.items for one in read(path, mentions=False)] == [one.items for one in read(folder / "conll.txt")]


@pytest.mark.parametrize("path", ["brat", "brat/a.ann", "brat/a.txt", *WITH_RELATIONS[1:]], indirect=True)
def test_export_drafts_the_relation_and_check_finds_a_broken_one(cli, path):
    assert "concept works_for has-a head: PER, tail: ORG" in cli("export", path, "--to", "kb").out
    Path("a.kb").write_text("concept PER, ORG\ndisjoint PER, ORG\nconcept works_for has-a a: PER, b: PER\n")
    assert "the labels of 1 example break a constraint" in cli("check", "a.kb", "--labels", path).out


@pytest.mark.parametrize("path", ["spert.json", "label_studio.json"], indirect=True)
def test_a_tagger_gets_tokens_from_standard_input(path, file_of, monkeypatch, caplog):
    program = 'concept O\ndata train = conll("train.txt", tags = true)\n' + TRAINING
    with path.open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        examples = list(Inputs(open_plan(str(file_of(program, "a.kb")))).file("-"))
    assert [[item["labels"][0] for item in example.items] for example in examples] == TAGS
    assert "<stdin>:2:2: a relation of an entity of several tokens counts as a miss" in caplog.text


def trained(folder, name, program):
    (folder / f"{name}.kb").write_text(program)
    return dk.run(folder / f"{name}.kb", out=folder / name)


@pytest.fixture(scope="module")
def span_model(folder):
    """It has learned the corpus by heart."""
    return trained(folder, "spans", SPAN_PROGRAM)


@pytest.fixture(scope="module")
def tagger(folder):
    return trained(folder, "tagger", 'concept PER, ORG\ndata train = conll("conll.txt")\n' + TRAINING)


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_reads_back_the_same(cli, span_model, name):
    Path("new.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    done = cli("predict", span_model.folder, "new.txt", "--to", name, "-o", "out")
    assert (done.status, "cannot hold a relation" in done.err) == (0, not FORMATS[name].relations)
    examples = read("out", spans=2)
    assert list(map(facts, examples)) == expected(FORMATS[name].relations)
    assert [example.record["tokens"] for example in examples] == TOKENS
    assert cli("predict", span_model.folder, "out", "--to", "same", "-o", "again").status == 0

    def content(path):
        return [file.read_bytes() for file in sorted(Path(path).glob("*"))] or Path(path).read_bytes()

    assert content("again") == content("out")


@pytest.mark.slow
def test_what_is_written_is_what_the_tools_have(cli, folder, span_model, tagger):
    def same(name, model=span_model):
        return cli("predict", model.folder, folder / name, "--to", "same").out

    assert json.loads(same("spacy.json")) == json.loads((folder / "spacy.json").read_text())
    assert json.loads(same("spert.json")) == json.loads((folder / "spert.json").read_text())
    assert same("conll.txt").split() == (folder / "conll.txt").read_text(encoding="utf-8").split()
    assert [json.loads(line)["label"] for line in same("doccano_triples.jsonl", tagger).splitlines()] == OFFSETS
    assert json.loads(same("label_studio.json"))[0]["predictions"][0]["result"][0]["from_name"] == "ner"
    cli("predict", span_model.folder, folder / "brat", "--to", "same", "-o", "out")
    assert Path("out/a.ann").read_bytes() == (folder / "brat/a.ann").read_bytes().replace(b"\t\n", b"\n")


@pytest.mark.slow
@pytest.mark.parametrize("path", ["datasets"], indirect=True)
def test_datasets_opens_what_is_written_and_its_rows_are_read_in_memory(cli, tagger, path):
    import datasets

    assert cli("predict", tagger.folder, path, "--to", "same", "-o", "out").status == 0
    written = datasets.load_from_disk("out")
    assert written.features["ner_tags"].feature.names == NAMES
    assert written.to_dict() == as_dataset().to_dict()
    assert tagger.evaluate(written)["local"] == tagger.evaluate(path.parent / "conll.txt")["local"]


@pytest.mark.slow
def test_results_have_character_offsets(cli, folder, span_model, tagger):
    def found(result):
        return [(item["start_char"], item["end_char"]) for item in result["items"] if item["labels"]]

    sentence = "Zoë  Holt works for\tBrenn Mills."
    assert found(json.loads(cli("predict", span_model.folder, sentence, "--sentence").out)) == [(0, 9), (20, 31)]
    assert found(next(tagger.predict([sentence]))) == [(0, 3), (5, 9), (20, 25), (26, 31)]
    assert found(next(tagger.predict(folder / "doccano.jsonl"))) == [(0, 3), (4, 8), (19, 24), (25, 30)]
    Path("bare.jsonl").write_text(json.dumps({"text": sentence}))
    written = cli("predict", tagger.folder, "bare.jsonl", "--to", "same").out
    assert json.loads(written) == {"text": sentence, "label": [[0, 9, "PER"], [20, 31, "ORG"]]}


@pytest.mark.slow
def test_other_columns_stay_in_their_places(cli, folder):
    columns = "1\tTomas\tB-PER\tNNP\n2\tstayed\tO\tVBD\n\n"
    (folder / "columns.txt").write_text(columns)
    model = trained(folder, "columns", 'concept PER\ndata train = conll("columns.txt", word = 2, tag = 3)\n' + TRAINING)
    assert cli("predict", model.folder, folder / "columns.txt", "--to", "same").out == columns


@pytest.mark.slow
def test_given_entities_keep_their_fields_and_need_a_file_that_marks_them(cli, folder):
    program = SPAN_PROGRAM.replace('brat("brat", spans = 2', 'docred("docred.json"')
    model = trained(folder, "given", program)
    shutil.copy(folder / "brat/b.txt", "b.txt")
    lines = "T1\tPER 0 5\tTomas\nA1\tnegated T1\n#2\tAnnotatorNotes T1\tnot sure\n"
    Path("b.ann").write_text(lines)
    assert cli("predict", model.folder, "b.ann", "--to", "same", "-o", "out").status == 0
    assert Path("out/b.ann").read_text() == lines
    assert "has not learned to find them" in cli("predict", model.folder, TEXTS[1]).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new.txt", "--to", "bratt"], "Did you mean `brat`"),
        (["new.txt", "--to", "brat"], "Name a folder for it with -o"),
        (["new.txt", "--to", "brat", "-o", "."], "new or empty"),
        (["new.txt", "--to", "same"], "cannot write the format of this input"),
        (["new.txt", "--to", "conll", "--top", "2"], "no place for"),
        (["new.txt", "-o", "new.txt"], "-o names the input"),
        (["new.ann", "--to", "conll", "-o", "new.txt"], "-o names the input"),
    ],
)
def test_bad_flags(cli, tagger, arguments, message):
    Path("new.txt").write_text(TEXTS[1])
    Path("new.ann").touch()
    done = cli("predict", tagger.folder, *arguments)
    assert (done.status, done.out, Path("new.txt").read_text()) == (2, "", TEXTS[1])
    assert message in done.err
