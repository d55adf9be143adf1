"""The program from `run` to `predict`, with users' rules and evidence."""

import json
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import pytest
from support import ROOT, read_jsonl, write_jsonl

from domiknows_lite.cli.main import main
from domiknows_lite.data.example import without_gold
from domiknows_lite.data.readers.conll2012 import read_conll2012
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.methods.coreference.ranking.base import Ranker

SAMPLES = ROOT / "programs/samples"
PROGRAM = re.sub(r'"gum/.*sample = "samples', f'"{SAMPLES.as_posix()}', (ROOT / "programs/coreference.kb").read_text())
PROGRAM = PROGRAM.replace("imitation(", "imitation(hidden = 16, trees = 10, ")
TEXT = "Nora Quill met Hugo Bask . She thanked him . Quill left ."


def document(**more):
    spans = {"nora": (0, 2), "hugo": (3, 5), "she": (6, 7), "him": (8, 9), "quill": (10, 11)}
    items = [{"id": name, "kind": "mention", "start": start, "end": end} for name, (start, end) in spans.items()]
    return {"tokens": TEXT.split(), "items": items} | more


def chains(result):
    graph = nx.Graph(entry["of"] for entry in result["tuples"] if "corefers" in entry["labels"])
    return sorted(map(sorted, nx.connected_components(graph)))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coreference")
    (folder / "a.kb").write_text(PROGRAM)
    assert main(["run", str(folder / "a.kb"), "--out", str(folder / "run")]) == 0
    return folder / "run"


@pytest.fixture
def predict(cli, trained, tmp_path):
    def results(*records, rules="", status=0):
        folder = shutil.copytree(trained, tmp_path / "copy", dirs_exist_ok=True)
        (program,) = folder.glob("*.kb")
        program.write_text(f"{program.read_text()}\n{rules}\n")
        done = cli("predict", folder, write_jsonl(tmp_path / "in.jsonl", records))
        assert done.status == status, done.err
        return read_jsonl(done.out) if status < 2 else done.err

    return results


def table(folder):
    return json.loads((folder / "metrics.json").read_text())["tables"][
        "Coreference F1, mentions given, with singletons"
    ]


@pytest.mark.slow
def test_the_run_beats_string_match(trained):
    metrics, rows = json.loads((trained / "metrics.json").read_text()), table(trained)
    assert metrics["summary"]["conll_f1"] == rows["prune and score"]["CoNLL"] > rows["string match"]["CoNLL"] + 0.15
    assert metrics["statuses"]["test"]["feasible"] == 4
    # Of the sample's 24 links, string match finds the two that repeat a name, and no wrong one.
    assert rows["string match"]["MUC"] == pytest.approx(2 * 2 / (24 + 2))


@pytest.mark.slow
def test_the_row_of_the_scorer_alone_is_what_it_scores_alone(cli, trained):
    assert cli("run", trained.parent / "a.kb", "--out", trained.parent / "alone", "--set", "prune=false").status == 0
    assert table(trained.parent / "alone") == {k: row for k, row in table(trained).items() if k != "prune and score"}


def test_new_mentions_in_any_order(predict):
    backwards = document()
    backwards["items"].reverse()
    results = predict(document(), backwards, document(items=[]), document(items=document()["items"][:1]))
    assert [result["status"] for result in results] == ["feasible"] * 4
    assert chains(results[0]) == chains(results[1])
    assert any({"nora", "quill"} <= set(chain) for chain in chains(results[0]))


def test_gold_chains_change_no_answer(predict):
    records = [example.record for example in read_corefud(SAMPLES / "entities_test.conllu")]
    assert list(map(chains, predict(*records))) == list(map(chains, predict(*map(without_gold, records))))


def test_evidence_holds_of_whole_chains(predict):
    def told(*facts):
        return document(tuples=[{"of": of, "known": {"corefers": truth}} for *of, truth in facts])

    joined, parted, bridged = predict(
        told(("she", "hugo", True)),
        told(("nora", "quill", False)),
        told(("quill", "she", True), ("quill", "nora", False)),
    )
    assert any({"she", "hugo"} <= set(chain) for chain in chains(joined))
    assert not any({"nora", "quill"} <= set(chain) for result in (parted, bridged) for chain in chains(result))
    assert any({"she", "quill"} <= set(chain) for chain in chains(bridged))


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ([("she", "quill", True)], "put the later mention first"),
        ([("she", "she", True)], "leads to an earlier mention"),
        ([("quill", "she", True), ("she", "nora", True), ("quill", "nora", False)], "and also in one"),
    ],
)
def test_evidence_that_no_chains_can_follow_is_refused(predict, facts, cause):
    record = document(tuples=[{"of": of, "known": {"corefers": truth}} for *of, truth in facts])
    assert cause in predict(record, status=2)


@pytest.mark.slow
def test_a_run_resumed_between_its_stages_ends_as_an_unbroken_one(cli, trained, tmp_path, monkeypatch):
    arguments, fit, fitted = ("run", trained.parent / "a.kb", "--out", "again"), Ranker.fit, []

    def interrupted(ranker, *more):
        fitted.append(ranker)
        if len(fitted) == 3:  # after the draft and the pruner
            raise KeyboardInterrupt
        return fit(ranker, *more)

    monkeypatch.setattr(Ranker, "fit", interrupted)
    assert cli(*arguments).status == 130
    assert "stage 2" in cli(*arguments, "--resume").err
    assert (tmp_path / "again/model.safetensors").read_bytes() == (trained / "model.safetensors").read_bytes()


def test_a_document_without_the_columns_of_the_training_data_is_warned_of_once(cli, tmp_path):
    plain = document(tuples=[{"of": ["quill", "nora"], "labels": ["corefers"]}])
    plain["items"] = [item | {"labels": []} for item in plain["items"]]
    tagged = plain | {"columns": {"upos": ["NOUN"] * len(plain["tokens"])}}
    write_jsonl(tmp_path / "tagged.jsonl", [tagged])
    (tmp_path / "a.kb").write_text(re.sub(r"data .*", "", PROGRAM) + 'data train = jsonl("tagged.jsonl")\n')
    assert cli("run", "a.kb", "--out", "run", "--set", "prune=false", "--set", "own_mistakes=false").status == 0
    warnings = cli("predict", "run", write_jsonl(tmp_path / "in.jsonl", [tagged, plain, plain])).err
    assert re.findall(r"in.jsonl:(.): the model was trained with `upos`", warnings) == ["2"]


def test_a_mention_that_a_rule_turns_away_takes_its_next_best(predict):
    words = ["Quill", "ran", ".", "Quill", "fell", ".", "Quill", "wept", "."]
    items = [{"id": n, "kind": "mention", "start": 3 * n, "end": 3 * n + 1, "desk": n % 2} for n in range(3)]
    record = {"tokens": words, "items": items}
    assert chains(predict(record)[0]) == [[0, 1, 2]]
    assert chains(predict(record, rules="rule corefers(x, y) -> x.desk == y.desk")[0]) == [[0, 2]]


def test_a_rule_may_demand_a_link_or_be_impossible(predict):
    rule = "rule mention(x) and x.start > 0 -> exists y: corefers(x, y)"
    assert chains(predict(document(), rules=rule)[0]) == [["him", "hugo", "nora", "quill", "she"]]
    (result,) = predict(document(), rules=rule.replace("> 0", ">= 0"), status=1)
    assert result["status"] == "infeasible" and result["conflict"]


def test_too_many_mentions_are_refused(predict):
    items = [{"id": n, "kind": "mention", "start": n, "end": n + 1} for n in range(3001)]
    assert "the limit is 3,000" in predict({"tokens": ["it"] * 3001, "items": items}, status=2)


def test_predict_writes_conll2012(cli, trained, tmp_path):
    source = SAMPLES / "entities_test.conllu"
    (tmp_path / "out.conll").write_text(cli("predict", trained, source, "--conll").out)
    written = [example.record for example in read_conll2012(tmp_path / "out.conll")]
    done = cli("predict", trained, source)
    results = read_jsonl(done.out)
    assert "time limit" not in done.err
    assert [(own["id"], own["tokens"], chains(own)) for own in written] == [
        (own["id"], own["tokens"], chains(own)) for own in results
    ]


@pytest.mark.slow
def test_lambdamart_is_saved_and_a_missing_extra_is_named(cli, trained, monkeypatch):
    arguments = "run", trained.parent / "a.kb", "--set", "ranker=lambdamart", "--out"
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "lightgbm", None)
        done = cli(*arguments, "none")
    assert done.status == 2 and "pip install" in done.err
    if not find_spec("lightgbm"):
        pytest.skip("LightGBM is not installed")
    assert cli(*arguments, "trees").status == 0
    assert any(map(chains, read_jsonl(cli("predict", "trees", SAMPLES / "entities_test.conllu").out)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("learn corefers", "learn mention", "one relation of two parts"),
        ("prune_and_score(keep, prune, ranker, pruner)", "mlp", "needs a relation that is learned with"),
        ("train with", "train with nll #", "is trained by `imitation`"),
        ("train with", "train with nll\ntrain with", "no learner here that it can train"),
        ("train with", "concept a\nlearn a with mlp\ntrain with", "does not train `mlp`"),
        ("conll_f1", "all_tasks", "a metric of entity analysis"),
        ("earlier: mention", "earlier: page\nconcept page\ndisjoint mention, page", "are disjoint"),
        ("imitation(", "imitation(ilp, ", "that `left_to_right` follows"),
    ],
)
def test_senseless_pairings_are_refused(cli, tmp_path, old, new, cause):
    (tmp_path / "a.kb").write_text(PROGRAM.replace(old, new))
    done = cli("check", "a.kb")
    assert done.status == 2 and cause in done.err


@pytest.mark.slow
def test_the_litbank_program_on_its_sample(cli):
    quick = "--set", "prune=false", "--set", "own_mistakes=false"
    done = cli("run", ROOT / "programs/coreference_litbank.kb", "--out", "run", *quick)
    assert done.status == 0 and "scorer alone" in done.out


@pytest.mark.parametrize("metric", ["conll_f1", "all_tasks"])
def test_check_refuses_a_metric_of_coreference_in_a_program_without_it(cli, metric):
    Path("a.kb").write_text(
        f'concept a\ndata train = csv("a.csv")\nlearn a with mlp\ntrain with nll, metric = {metric}'
    )
    done = cli("check", "a.kb")
    assert (done.status, done.err.startswith(f"a.kb:4:1: `metric = {metric}` needs")) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("ranker", ["neural", *["lambdamart"] * bool(find_spec("lightgbm"))])
def test_a_pruner_for_the_top_few_keeps_good_actions_and_is_not_called_a_scorer(cli, ranker):
    Path("a.kb").write_text(PROGRAM.replace("pruner = top_1", "pruner = top_b"))
    done = cli("run", "a.kb", "--out", "run", "--set", f"ranker={ranker}", "--set", "keep=3")
    assert ("pruner alone" in done.out, "scorer alone" in done.out) == (True, False)
    assert json.loads(Path("run/metrics.json").read_text())["summary"]["pruning_error"] < 0.12
