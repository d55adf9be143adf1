"""programs/entity_analysis.kb on its sample, as a user runs it."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, SOLVERS, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.cli.main import main
from domiknows_lite.data.example import without_gold
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.methods.coreference.entities.architectures.model import LinearModel
from domiknows_lite.runs.saved_model import load_model

SAMPLES = ROOT / "programs/samples"
ONTOLOGY = (ROOT / "ontologies/entities.kb").read_text()
PROGRAM = re.sub(r"import .*", "", (ROOT / "programs/entity_analysis.kb").read_text())
PROGRAM = re.sub(r'"gum/[^"]*"(.*), sample = "samples(.*")', rf'"{SAMPLES.as_posix()}\2\1', PROGRAM)
WITHOUT_DEV = re.sub(r"data dev .*", "", PROGRAM)


def document(text, **known):
    """Mentions are in [brackets], and are numbered from m0."""
    tokens, items = [], []
    for word in text.split():
        if word.startswith("["):
            start = len(tokens)
        tokens.append(word.strip("[]"))
        if word.endswith("]"):
            name = f"m{len(items)}"
            items.append(
                {"id": name, "kind": "mention", "start": start, "end": len(tokens), "known": known.get(name, {})}
            )
    return {"tokens": tokens, "items": items}


def answers(result):
    """Each mention's types, antecedents and pages."""
    found = {item["id"]: (item["labels"], [], []) for item in result["items"] if item["kind"] == "mention"}
    for entry in result["tuples"]:
        for label in entry["labels"]:
            found[entry["of"][0]][1 if label == "corefers" else 2].append(entry["of"][1])
    return found


def disagreements(result):
    found = answers(result)
    return [(name, other) for name, own in found.items() for other in own[1] if own[::2] != found[other][::2]]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entities")
    (folder / "task.kb").write_text(ONTOLOGY + WITHOUT_DEV)
    assert main(["run", str(folder / "task.kb"), "--out", str(folder / "run"), "--set", "epochs=3"]) == 0
    return folder / "run"


@pytest.fixture
def predict(cli, trained):
    def run(*records, edit=lambda text: text):
        shutil.copytree(trained, "run", dirs_exist_ok=True)
        Path("run/model.kb").write_text(edit((trained / "model.kb").read_text()))
        done = cli("predict", "run", write_jsonl(Path("new.jsonl"), records))
        return done, read_jsonl(done.out)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "architecture",
    [
        "single",
        'pipeline(["links", "types", "coreference"])',
        "cyclic",
        "joint(start = random, pruning = agnostic, keep = 3)",
        "joint(pruning = sensitive, keep = 3, optimal = true)",
    ],
)
def test_each_architecture_beats_the_baselines_and_breaks_nothing(cli, architecture):
    Path("task.kb").write_text(ONTOLOGY + WITHOUT_DEV)
    done = cli("run", "task.kb", "--out", "out", "--set", f"architecture={architecture}", "--set", "epochs=2")
    assert done.status == 0, done.err
    metrics = metrics_in(Path("out"))
    summary, status = metrics["summary"], "optimal" if "optimal" in architecture else "feasible"
    assert (metrics["violations"]["inferred"], metrics["statuses"]["test"][status]) == (0, 4)
    if architecture == "single":  # each task's own best choice is the local one
        unruled = metrics["tables"]["Accuracy of types and links, mentions given"]["single, without the rules"]
        assert metrics["averages"]["local"]["concepts"]["micro_f1"] == pytest.approx(unruled["type"])
    # String match scores 0.44, the commonest type 0.33, and never linking 0.63.
    assert min(summary["conll_f1"], summary["type_accuracy"], summary["link_accuracy"]) > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("solver", SOLVERS)
def test_optimal_uses_the_solver_that_was_asked_for(cli, trained, monkeypatch, solver):
    used, backend = set(), Solver._backend

    def spy(self, name):
        real = backend(self, name)
        return SimpleNamespace(
            solve=lambda *arguments: used.add(name) or real.solve(*arguments),
            solve_relaxation=lambda *arguments: used.add(name) or real.solve_relaxation(*arguments),
        )

    monkeypatch.setattr(Solver, "_backend", spy)
    shutil.copytree(trained, "run")
    Path("run/model.kb").write_text((trained / "model.kb").read_text().replace("= joint ", "= joint(optimal = true) "))
    records = write_jsonl(Path("new.jsonl"), [document("[Ann] said that [she] saw [Paris] .")])
    (result,) = read_jsonl(cli("predict", "run", records, "--solver", solver).out)
    assert (result["status"], used) == ("optimal", {solver})


def test_the_figures_are_those_of_the_predictions_which_owe_nothing_to_gold_fields(predict, trained):
    records = [example.record for example in read_corefud(SAMPLES / "entities_test.conllu", types=True, links=True)]
    blind = [without_gold(record) for record in records]
    assert "gold_link" not in json.dumps(blind)
    results = predict(*blind)[1]
    assert list(map(answers, results)) == list(map(answers, predict(*records)[1]))
    assert [(own["status"], disagreements(own)) for own in results] == [("feasible", [])] * 4
    pairs = [
        (item, answers(own)[item["id"]]) for told, own in zip(records, results, strict=True) for item in told["items"]
    ]
    links = np.array([own[2] == [f"page:{item['gold_link']}"] * bool(item["gold_link"]) for item, own in pairs])
    summary = metrics_in(trained)["summary"]
    assert summary["type_accuracy"] == pytest.approx(np.mean([own[0] == item["labels"] for item, own in pairs]))
    assert summary["link_accuracy"] == pytest.approx(links.mean())
    assert summary["linkable_accuracy"] == pytest.approx(links[[bool(item["gold_link"]) for item, _ in pairs]].mean())
    assert summary["all_tasks"] == pytest.approx((summary["conll_f1"] + summary["type_accuracy"] + links.mean()) / 3)


def test_the_weights_that_training_moves_are_those_that_make_the_score(trained):
    network, random = load_model(trained).network, np.random.default_rng(0)
    model = LinearModel(network)
    features = model.features(network.extended(next(read_corefud(SAMPLES / "entities_test.conllu"))))
    potentials = model.potentials(features)
    edges = potentials.edges.best(random.random(len(potentials.edges)))
    output = np.array([edges, *(random.integers(size, size=len(edges)) for size in potentials.cross.shape)])
    used = [
        weights.array[rows, np.reshape(at, (-1, 1)) * 1] for weights, rows, at in model.uses(features, output, None, ())
    ]
    assert len(used) == 7
    assert all(own.any() for own in used[:3])
    assert sum(own.sum() for own in used) == pytest.approx(potentials.score(output), abs=1e-3)


TEXT = "[Maria Lopez] moved to [Paris] . [She] likes [the city] ."


def test_known_evidence_spreads_along_a_chain(predict):
    told = document(TEXT, m3={"plant": True}) | {"tuples": [{"of": ["m3", "m1"], "known": {"corefers": True}}]}
    plain, given = map(answers, predict(document(TEXT), told)[1])
    assert (plain["m2"][:2], plain["m1"][0]) == ((["person"], ["m0"]), ["place"])
    assert (given["m1"][0], given["m3"][:2]) == (["plant"], (["plant"], ["m1"]))


def test_evidence_against_a_rule_is_infeasible_until_the_rule_is_deleted(predict):
    told = document(TEXT, m0={"person": True}, m1={"place": True})
    told["tuples"] = [{"of": ["m1", "m0"], "known": {"corefers": True}}]
    done, (result,) = predict(told)
    assert (done.status, result["status"], "same_type" in json.dumps(result["conflict"])) == (1, "infeasible", True)
    (result,) = predict(told, edit=lambda text: re.sub(r"rule same_type.*", "", text))[1]
    assert ("m1", "m0") in disagreements(result)


def test_a_rule_that_the_search_cannot_use_is_obeyed_all_the_same(predict):
    rules = "rule corefers(x, y) -> x.start < y.start + 3\nrule count(x: time(x)) >= 1\n"
    (result,) = predict(document(TEXT), edit=lambda text: rules + text)[1]
    found = answers(result)
    assert (result["status"], found["m2"][1], disagreements(result)) == ("feasible", [], [])
    assert [own[0] for own in found.values()].count(["time"]) == 1


@pytest.mark.parametrize(("weight", "antecedents"), [(0.01, ["m0"]), (100, [])])
def test_a_soft_rule_is_weighed(predict, weight, antecedents):
    (result,) = predict(document(TEXT), edit=lambda text: f"rule not corefers(x, y) weight {weight}\n{text}")[1]
    assert answers(result)["m2"][1] == antecedents


def test_documents_with_no_mention_or_with_mentions_out_of_order(predict):
    backwards = document(TEXT)
    backwards["items"].reverse()
    empty, forwards, backwards = predict(document("Nothing ."), document(TEXT), backwards)[1]
    assert (empty["items"], answers(backwards)) == ([], answers(forwards))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tokens": None}, "needs the document's `tokens`"),
        ({"columns": {"lemma": ["a"]}}, "`lemma` must list a value for each of the 11 tokens"),
        ({"tuples": [{"of": ["m0", "m2"], "known": {"corefers": False}}]}, "put the later mention first"),
        ({"sentences": [4, 0]}, "`sentences` must list"),
        ({"items": [{"id": "a", "start": 1, "end": 1}]}, 'item "a" is neither a mention'),
        ({"items": [{"id": n, "start": 0, "end": 1} for n in range(5001)]}, "5,001 mentions, and the limit is 5,000"),
    ],
)
def test_a_bad_document_is_refused_with_its_place(predict, change, message):
    done, _ = predict(document(TEXT) | change)
    assert (done.status, "new.jsonl:1" in done.err, message in done.err) == (2, True, True)


@pytest.mark.slow
def test_a_users_alias_table_replaces_the_training_datas_and_is_saved(cli):
    examples = read_corefud(SAMPLES / "entities_train.conllu", types=True, links=True)
    rows = {(item["text"], item["gold_link"]) for own in examples for item in own.items if item["gold_link"]}
    rows = [f"{alias}\t{title}" for alias, title in sorted(rows) if "Paris" not in title] + ["Zembla\tZembla"]
    Path("mine.tsv").write_text("\r\n".join(["\ufeffalias\ttitle", "", *rows]))
    Path("task.kb").write_text(ONTOLOGY + WITHOUT_DEV)
    assert (
        cli("run", "task.kb", "--out", "out", "--set", 'aliases=alias_table("mine.tsv")', "--set", "epochs=2").status
        == 0
    )
    Path("mine.tsv").unlink()
    write_jsonl(Path("new.jsonl"), [document("[Maria Lopez] moved from [Paris] to [Zembla] .")])
    (result,) = read_jsonl(cli("predict", "out", "new.jsonl").out)
    assert [own[2] for own in answers(result).values()] == [[], [], ["page:Zembla"]]


def test_new_corefud_needs_nothing_but_brackets(cli, trained):
    words = enumerate([("Ada", "Entity=(e1)"), ("saw", "_"), ("Paris", "Entity=(e2)")], start=1)
    Path("new.conllu").write_text("".join(f"{n}\t{word}" + "\t_" * 7 + f"\t{mark}\n" for n, (word, mark) in words))
    (result,) = read_jsonl(cli("predict", trained, "new.conllu").out)
    assert answers(result)["2:3"] == (["place"], [], ["page:Paris"])


@pytest.mark.slow
def test_links_that_the_data_does_not_tell_are_not_scored(cli):
    Path("task.kb").write_text(ONTOLOGY + re.sub(r"(data test.*), links = true", r"\1", WITHOUT_DEV))
    assert cli("run", "task.kb", "--out", "out", "--set", "epochs=1").status == 0
    summary = metrics_in(Path("out"))["summary"]
    assert "link_accuracy" not in summary
    assert summary["all_tasks"] == pytest.approx((summary["conll_f1"] + summary["type_accuracy"]) / 2)


def test_a_document_with_no_mention_needs_no_proof(predict):
    _, (result,) = predict(
        document("Nothing ."), edit=lambda text: text.replace("= joint ", "= joint(optimal = true) ")
    )
    assert result["status"] == "optimal"


def test_coreference_alone_is_a_program_too_and_dev_is_scored(cli):
    Path("task.kb").write_text(ONTOLOGY.split("partition")[0] + "concept corefers has-a a: mention, b: mention\n")
    kept = re.sub(r", types = true, links = true|learn (mention|links).*|let aliases.*", "", PROGRAM)
    Path("task.kb").write_text(Path("task.kb").read_text() + kept)
    assert cli("run", "task.kb", "--out", "out", "--set", "epochs=1").status == 0
    metrics = metrics_in(Path("out"))
    assert metrics["summary"]["all_tasks"] == metrics["summary"]["conll_f1"] > 0.7
    assert metrics["history"][0]["dev_f1"] > 0.7


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("structured_svm(architecture)", "nll", "is trained by `structured_svm`"),
        ("structured_svm(architecture)", "structured_svm(ilp)", "`ilp` is none"),
        ("= joint ", '= pipeline(["types", "types"]) ', "each once"),
        ("learn corefers with antecedents", "", "needs a relation that is learned with `antecedents`"),
        ("learn mention.*", "learn person, mention", "are not disjoint"),
        ("with mention_types", "with crossfit(mention_types)", "inside another learner"),
        ("disjoint mention, page", "", "disjoint from the first"),
        ("train with", "infer with ilp\ntrain with", "joint(optimal = true)"),
        ("train with", "train with nll\ntrain with", "no learner here that it can train"),
        ("with mention_types", "with mlp", "does not train `mlp`"),
        ("antecedent: mention", "antecedent: page", "are disjoint"),
        ("train with", "infer with cyclic\ntrain with", "needs other weights"),
    ],
)
def test_check_refuses_what_makes_no_sense(cli, old, new, message):
    Path("task.kb").write_text((ONTOLOGY + PROGRAM).replace(old, new))
    done = cli("check", "task.kb")
    assert (done.status, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(("data", "refused"), [('train, dev = split(jsonl("a"))', True), ('train = jsonl("a")', False)])
def test_all_tasks_scores_dev_only_while_an_architecture_trains(cli, data, refused):
    Path("a.kb").write_text(
        f"concept mention\npartition mention: per, org\nconcept corefers has-a a: mention, b: mention\ndata {data}\n"
        "learn corefers with antecedents\nlearn per, org with mlp\n"
        "train with nll, metric = all_tasks\ntrain with structured_svm"
    )
    done = cli("check", "a.kb")
    assert (bool(done.status), "cannot score `dev` while `nll` trains" in done.err) == (refused, refused)
