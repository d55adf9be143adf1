"""Chains, types and links from raw text, with a small encoder on the bundled samples."""

import json
import math
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from support import ROOT, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.cli.main import main
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.data.readers.text import example_of_sentence
from domiknows_lite.methods.coreference.chains.scores import CoreferenceScores
from domiknows_lite.methods.coreference.neural import mention_ranking
from domiknows_lite.methods.coreference.neural.antecedent_scores import NO_ANTECEDENT
from domiknows_lite.util.errors import Source

SAMPLES = ROOT / "programs/samples"
TEST = SAMPLES / "entities_test.conllu"
PROGRAM = (ROOT / "programs/entity_analysis_text.kb").read_text()
PROGRAM = re.sub(r'"gum/en_gum-ud-(\w+)', rf'"{SAMPLES.as_posix()}/entities_\1', PROGRAM)
PROGRAM = re.sub(r"let words .*", "let words = embedding(32, dropout = 0)", PROGRAM).replace(
    "hidden = 128", "hidden = 16"
)
PROGRAM = re.sub(r"data dev .*", "", PROGRAM).replace("0.001", "0.005")
TEXT = "\nMara Velden moved to Lisbon in March.\n\n"
TEXT += "She rented a room near the Tagus. The city was warm, and she loved it.\n"

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    documents = (SAMPLES / "entities_train.conllu").read_text().split("# newdoc")
    (folder / "few.conllu").write_text(
        "# newdoc".join(documents[:4])
    )  # so few that it learns TEXT, the first, by heart
    (folder / "a.kb").write_text(re.sub(r'data train = corefud\("[^"]*', 'data train = corefud("few.conllu', PROGRAM))
    assert main(["run", str(folder / "a.kb"), "--out", str(folder / "run"), "--set", "epochs=50"]) == 0
    return folder / "run"


def spans_of(result):
    return [[(mention["start"], mention["end"]) for mention in chain["mentions"]] for chain in result["chains"]]


def test_the_loss_is_the_likelihood_of_all_gold_antecedents():
    logits = torch.tensor([[NO_ANTECEDENT] * 3, [1.0, NO_ANTECEDENT, NO_ANTECEDENT], [0.5, -1.0, 2.0]])
    is_gold = torch.tensor([[False] * 3, [False] * 3, [True, True, False]])
    e = math.exp
    expected = -math.log(1 / (1 + e(1))) - math.log((e(0.5) + e(-1)) / (1 + e(0.5) + e(-1) + e(2)))
    assert mention_ranking._marginal_nll(logits, is_gold).item() == pytest.approx(expected)


@slow
@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_text_file_is_one_document_with_chains_types_links_and_offsets(cli, trained, start, line_end):
    Path("a.txt").write_bytes((start + TEXT.replace("\n", line_end)).encode())
    (result,) = read_jsonl(cli("predict", trained, "a.txt").out)
    chains = {
        tuple(TEXT[one["start_char"] : one["end_char"]] for one in chain["mentions"]): (chain["types"], chain["link"])
        for chain in result["chains"]
    }
    assert chains["Mara Velden", "She", "she"] == (["person"], None)
    assert chains["Lisbon", "The city", "it"] == (["place"], "Lisbon")
    assert (result["status"], result["sentences"]) == ("optimal", [0, 8, 16])
    pages = {item["title"] for item in result["items"] if "title" in item}
    assert pages == {chain["link"] for chain in result["chains"]} - {None}
    assert len(result["items"]) == len(pages) + sum(map(len, chains))


@slow
def test_a_text_gets_the_same_chains_from_a_folder_or_a_record(cli, trained):
    Path("book/part").mkdir(parents=True)
    for name, text in {"one.txt": TEXT, "part/two.txt": TEXT, "blank.txt": " ", "notes.md": TEXT}.items():
        Path("book", name).write_text(text)
    done = cli("predict", trained, "book")
    results = read_jsonl(done.out)
    assert [result["id"] for result in results] == ["one", "part/two"]
    assert "notes.md" in done.err and "blank.txt has no text" in done.err
    for record in ({"text": TEXT}, {"text": TEXT, "items": []}, {"tokens": results[0]["tokens"], "items": []}):
        write_jsonl(Path("a.jsonl"), [{"id": "a"} | record])
        done = cli("predict", trained, "a.jsonl")
        assert done.status == 0, done.err
        results += read_jsonl(done.out)
    assert [[0, 2], [8, 9], [22, 23]] in [list(map(list, chain)) for chain in spans_of(results[0])]
    assert list(map(spans_of, results)) == [spans_of(results[0])] * 5


@slow
def test_a_play_is_text_and_no_mention_leaves_its_sentence(cli, trained):
    Path("a.txt").write_text(
        "MARA\tI moved to the\n\nVELDEN\tThe city was warm\nMARA\tShe loved the\n\nTAGUS\tIt was\n"
    )
    (result,) = read_jsonl(cli("predict", trained, "a.txt", "--explain").out)
    assert result["sentences"] == [0, 5, 14]
    spans = [(item["start"], item["end"]) for item in result["items"] if "start" in item]
    assert spans and not any(start < cut < end for start, end in spans for cut in (5, 14))


def test_marks_of_emphasis_are_no_part_of_a_document_s_words():
    text = "_Emma_'s **own hat**, in snake__case, is _hers._ So 2*3."
    example = example_of_sentence(text, Source(""), spans=1, document=True)
    assert " ".join(example.record["tokens"]) == "_ Emma _ 's ** own hat ** , in snake__case , is _ hers . _ So 2*3 ."
    assert example.record["sentences"] == [0, 17]
    assert example_of_sentence("_Emma_", Source(""), spans=1).record["tokens"] == ["_Emma_"]


def test_the_page_may_not_come_first(cli):
    swapped = PROGRAM.replace("source: mention, target: page", "target: page, source: mention")
    Path("a.kb").write_text(re.sub(r"links_to\((\w), p\)", r"links_to(p, \1)", swapped))
    assert "the first part of `links_to` must be the mention" in cli("check", "a.kb").err


@slow
def test_the_manual_s_record_trains_copies_and_a_kind_serves_as_a_label(cli):
    manual = (ROOT / "docs/coreference.md").read_text(encoding="utf-8")
    line = re.search(r'(?s)(\{"tokens": [^\n]*\n[^`]*?"corefers"\]\}\]\})', manual)[1]
    lines = [line, line.replace('"labels": ["mention"]', '"kind": "mention"')]
    program = """concept mention
        concept corefers has-a later: mention, earlier: mention
        rule count(y: corefers(x, y)) <= 1
        data train = jsonl("a.jsonl")
        let words = embedding(16, dropout = 0)
        let longest = 3
        learn mention with span_finder(words, longest)
        learn corefers with mention_ranking(words, copies = 3)
        train with nll, epochs = 80, optimizer = adam(lr = 0.02)"""
    Path("a.kb").write_text(re.sub(r"(?m)^ +", "", program))
    for line in lines:
        write_jsonl(Path("a.jsonl"), [json.loads(line)])
        assert cli("run", "a.kb", "--out", "run", "--overwrite").status == 0
        (result,) = read_jsonl(cli("predict", "run", "Ada lost her hat").out)
        assert spans_of(result) == [[(0, 1), (2, 3)], [(2, 4)]]
    done = cli("run", "a.kb", "--out", "run", "--overwrite", "--set", "longest=1", "--set", "words=embedding(4)")
    assert "a.jsonl:1: a gold span has 2 words" in done.err


def test_a_file_s_name_needs_no_quotes_in_a_setting(cli):
    Path("a.kb").write_text(PROGRAM)
    assert cli("check", "a.kb", "--set", "titles=my/titles.txt").status == 0


@slow
def test_the_other_outputs(cli, trained):
    Path("a.txt").write_text(TEXT)
    assert (
        "  person: Mara Velden [1:12], She [40:43], she [97:100]\n" in cli("predict", trained, "a.txt", "--brief").out
    )
    (result,) = read_jsonl(cli("predict", trained, "a.txt").out)
    conll = cli("predict", trained, "a.txt", "--conll").out
    assert len(re.findall(r"[\t|]\(\d", conll)) == sum(map(len, spans_of(result)))
    assert cli("predict", trained, "a.txt", "--conll", "--explain").out == conll
    assert read_jsonl(cli("predict", trained, "a.txt", "--explain").out)[0]["chains"] == result["chains"]
    assert cli("predict", trained, ".", "--sentence").status == 0


@slow
def test_the_runs_scores_are_those_of_predictions_from_words_alone(cli, trained):
    documents = list(read_corefud(TEST, links=True))
    write_jsonl(
        Path("a.jsonl"),
        [{key: one.record[key] for key in ("tokens", "sentences")} | {"items": []} for one in documents],
    )
    scores, linked = CoreferenceScores(), []
    for document, result in zip(documents, read_jsonl(cli("predict", trained, "a.jsonl").out), strict=True):
        graph = nx.Graph(entry["of"] for entry in document.record["tuples"])
        graph.add_nodes_from(item["id"] for item in document.items)
        scores.add(list(nx.connected_components(graph)), [[m["id"] for m in c["mentions"]] for c in result["chains"]])
        links = {mention["id"]: chain["link"] for chain in result["chains"] for mention in chain["mentions"]}
        linked += [links.get(item["id"]) == item["gold_link"] for item in document.items if item["gold_link"]]
    metrics = metrics_in(trained)
    assert metrics["missed"]["mention"] and "thing" not in metrics["missed"]
    assert 0.1 < metrics["summary"]["conll_f1"] == pytest.approx(scores.conll_f1())
    assert 0 < metrics["summary"]["linkable_accuracy"] == pytest.approx(np.mean(linked))
    assert metrics["inferred"]["mention"]["f1"] == pytest.approx(metrics["summary"]["mention_f1"])
    assert metrics["inferred"]["links_to"]["support"] == len(linked)
    assert metrics["violations"]["inferred"] == 0
    assert "mentions found" in (trained / "report.html").read_text()


@slow
def test_evidence_makes_a_mention_and_a_link(cli, trained):
    items = [{"id": name, "start": at, "end": at + 1, "known": {"mention": True}} for name, at in (("a", 2), ("b", 3))]
    tuples = [{"of": ["b", "a"], "known": {"corefers": True}}]
    write_jsonl(
        Path("a.jsonl"), [{"tokens": ["Mara", "Velden", "moved", "to", "Lisbon"], "items": items, "tuples": tuples}]
    )
    assert [(2, 3), (3, 4)] in spans_of(*read_jsonl(cli("predict", trained, "a.jsonl").out))


@slow
def test_given_mentions_are_scored_in_blocks_as_they_are_at_once(cli, monkeypatch):
    Path("a.kb").write_text(re.sub(r"learn mention with .*", "", PROGRAM))
    assert cli("run", "a.kb", "--out", "run", "--set", "english=false", "--set", "epochs=3").status == 0
    assert "mentions given" in json.dumps(metrics_in(Path("run"))["tables"])

    def links(path):
        results = read_jsonl(cli("predict", "run", path).out)
        return {(n, *one["of"]): one["scores"].get("corefers", 0) for n, r in enumerate(results) for one in r["tuples"]}

    whole = links(TEST)
    monkeypatch.setattr(mention_ranking, "_BLOCK", 3)
    assert max(whole.values()) > 0.5
    assert links(TEST) == pytest.approx(whole, abs=1e-4)
    assert "marks no mentions" in cli("predict", "run", "Ada lost her hat").err


@slow
def test_the_litbank_program_on_its_sample(cli):
    quick = "--set", "words=embedding(16)", "--set", "epochs=1"
    done = cli("run", ROOT / "programs/coreference_text.kb", "--out", "run", *quick)
    assert (done.status, metrics_in(Path("run"))["sample"]) == (0, True)
    assert len(read_jsonl(cli("predict", "run", SAMPLES / "entities_test.conll").out)) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (r"rule one_antecedent.*", "", "no rule lets a mention take only one"),
        (r"mention_ranking.*", "prune_and_score", "needs given mentions"),
        (r"(learn corefers.*\n)(learn links_to.*\n)", r"\2\1", "must come after `mention_ranking`"),
        (r"learn mention with", "concept name\nlearn name with", "those have no learner"),
        (r"train with nll", "train with likelihood", "a loss of its own"),
        (r"mention_ranking(.*)", r"crossfit(mention_ranking\1)", "cannot stand inside"),
    ],
)
def test_check(cli, old, new, message):
    Path("a.kb").write_text(re.sub(old, new, PROGRAM))
    assert message in cli("check", "a.kb").err
