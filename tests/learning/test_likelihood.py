"""Programs that learn from indirect and partial labels, by `likelihood` and `semantic_loss`."""

import math
import random
from pathlib import Path

import pytest
from enumerated import Enumerated, marginals_of
from support import ontology_of, read_jsonl, write_jsonl
from toy_task import ONTOLOGY, metrics_in, toy_records

import domiknows_lite as dk
from domiknows_lite.inference.counting import conditioning
from domiknows_lite.runs.sweep_results import default_metric

pytestmark = pytest.mark.slow

LEARN = "\nlearn * with mlp(features(standardise = false), hidden = 16, dropout = 0)\n"
TRAIN = LEARN + "train with {}, epochs = 12, optimizer = adam(lr = 0.03)"
STILL = LEARN + "train with {}, epochs = 1, optimizer = sgd(lr = 1e-12)"


def noisy(rng, place, number, count):
    return {"id": place, "features": [(n == number) + rng.gauss(0, 0.15) for n in range(count)]}


def trained(text, train, test, tmp_path):
    return dk.run(text=text, data={"train": train, "test": test}, out=tmp_path / "out")


def bags(count, seed, labelled):
    rng, records = random.Random(seed), []
    for _ in range(count):
        truths = [rng.random() < 0.4 for _ in range(rng.randint(2, 6))]
        items = [noisy(rng, n, t, 2) | ({"labels": ["sick"] * t} if labelled else {}) for n, t in enumerate(truths)]
        records.append({"items": items, "values": {"cases": sum(truths)}})
    return records


BAG = "concept sick\nvalue cases = count(x: sick(x))"


def test_a_bags_count_teaches_its_items(tmp_path):
    metrics = trained(BAG + TRAIN.format("likelihood"), bags(60, 0, False), bags(30, 1, True), tmp_path).metrics
    assert metrics["inferred"]["sick"]["f1"] > 0.95 and metrics["values"]["cases"]["accuracy"] > 0.9
    assert {key: number for key, number in metrics["counting"].items() if number} == {"exact": 12 * 60}


def run_on_values_alone(cli, options):
    for seed, name in enumerate(["train", "dev", "test"]):
        write_jsonl(Path(f"{name}.jsonl"), bags(40, seed, False))
    data = "".join(f'\ndata {name} = jsonl("{name}.jsonl")' for name in ["train", "dev", "test"])
    Path("bags.kb").write_text(BAG + data + TRAIN.format(f"likelihood, {options}"))
    return cli("run", "bags.kb", "--out", "out")


def test_values_alone_choose_the_epoch_and_the_threshold_and_lead_the_results(cli):
    done = run_on_values_alone(cli, "patience = 2, thresholds = shared, metric = value_accuracy")
    metrics, page = metrics_in(Path("out")), Path("out/report.html").read_text()
    assert metrics["summary"]["value_accuracy"] == metrics["values"]["cases"]["accuracy"] > 0.9
    assert max(epoch["dev_f1"] for epoch in metrics["history"]) > 0.9 and "warning" not in done.err
    assert "Value accuracy: " in done.out and "Value accuracy, inferred" in page and "F1" not in done.out + page
    assert default_metric([metrics | {"metric": "macro_f1"}]) == "summary.value_accuracy"
    assert default_metric([metrics | {"unlabelled": True}]) == "violations"


@pytest.mark.parametrize("option", ["patience = 2", "thresholds = shared", "thresholds = tuned"])
def test_tuning_by_labels_that_dev_lacks_is_refused(cli, option):
    done = run_on_values_alone(cli, option)
    assert done.status == 2 and "bags.kb:7" in done.err and "metric = value_accuracy" in done.err


def test_other_objectives_say_that_values_need_likelihood(tmp_path):
    with pytest.raises(dk.InputError, match="train with `likelihood`"):
        trained(BAG + TRAIN.format("nll"), bags(5, 0, False), bags(5, 1, True), tmp_path)


def test_impossible_gold_is_named_once_counted_and_left_out(tmp_path, caplog):
    train = bags(60, 0, False)
    train[7]["values"]["cases"], train[9]["values"]["cases"] = 40, 0.5
    metrics = trained(BAG + TRAIN.format("likelihood"), train, bags(30, 1, True), tmp_path).metrics
    assert metrics["counting"]["left_out"] == 2 and metrics["inferred"]["sick"]["f1"] > 0.95
    assert all(math.isfinite(epoch["loss"]) for epoch in metrics["history"])
    assert sum("train" in record.message for record in caplog.records) == 1


@pytest.mark.parametrize("learned", ["*", "cat, dog, rose, oak"])
def test_coarse_types_teach_without_the_fine_ones(learned, tmp_path):
    rng, fine = random.Random(0), ["cat", "dog", "rose", "oak"]
    text = "partition thing: animal, plant\npartition animal: cat, dog\npartition plant: rose, oak"

    def record(number, coarse):
        parent = "animal" if number < 2 else "plant"
        told = {"labels": [parent], "unknown": [f"{parent}.*"]} if coarse else {"labels": [fine[number]]}
        return {"items": [noisy(rng, 0, number, 4) | told]}

    # No dog and no oak has a fine label, so only the coarse ones say where they belong.
    train = [record(n % 4, coarse=n % 2) for n in range(80)]
    model = trained(text + TRAIN.format("likelihood").replace("*", learned), train, train, tmp_path)
    results = model.predict([record(number, False) for number in range(4)], marginals=True)
    assert [round(result["items"][0]["marginals"]["animal"], 1) for result in results] == [1, 1, 0, 0]


def test_an_unlearned_concept_that_a_record_does_not_list_teaches_through_a_rule(tmp_path):
    rng, text = random.Random(0), "concept sick, sent_home\nrule sick(x) <-> sent_home(x)"
    told = [{"labels": ["sent_home"] * sick, "unknown": ["sick"]} for sick in (0, 1)]
    train = [{"items": [noisy(rng, 0, n % 2, 2) | told[n % 2]]} for n in range(60)]
    model = trained(text + TRAIN.format("likelihood").replace("*", "sick"), train, bags(5, 1, True), tmp_path)
    results = model.predict([{"items": [noisy(rng, 0, sick, 2)]} for sick in (0, 1)], marginals=True)
    assert [round(result["items"][0]["marginals"]["sick"]) for result in results] == [0, 1]


@pytest.mark.parametrize("rule", ["", "rule count(x, y: likes(x, y)) == 1\n"])
def test_a_gold_label_outside_its_learners_candidates_is_missed(rule, tmp_path, caplog):
    text = f"concept likes has-a a: thing, b: thing\nconcept sees has-a a: thing, b: thing\n{rule}"
    text += "learn likes with mlp(features, candidates = near(1))\nlearn sees with mlp(features)\n"
    items = [{"id": n, "start": n, "end": n + 1, "features": [n], "labels": []} for n in range(3)]
    records = [{"tokens": [*"abc"], "items": items, "tuples": [{"of": [0, 2], "labels": ["likes"]}]}]
    metrics = trained(text + "train with likelihood, epochs = 1", records, records, tmp_path).metrics
    assert metrics["counting"]["left_out"] == bool(rule) == ("without its labels outside the candidates" in caplog.text)


@pytest.mark.parametrize("objective", ["likelihood", "semantic_loss(0.7)"])
def test_the_loss_is_the_contracts(objective, tmp_path):
    text = ONTOLOGY + "rule person(x) -> not person(y) weight 0.4"
    records = [record for record in toy_records(40, 0) if len(record["items"]) == 2][:4]
    records[0]["items"][0]["unknown"] = ["person"]
    records[1] = {"items": [{"id": item["id"], "features": item["features"]} for item in records[1]["items"]]}
    model, wanted = trained(text + STILL.format(objective), records, records[2:], tmp_path), 0
    listed = [record | {"tuples": [{"of": [0, 1]}, {"of": [1, 0]}]} for record in records]
    for record, result in zip(records, model.predict(listed), strict=True):
        truth = Enumerated(ontology_of(text), result)
        gold = {(name, item["id"]) for item in record["items"] for name in item.get("labels", ())}
        gold |= {("work_for", *entry["of"]) for entry in record.get("tuples", ())}
        told = (
            set()
            if record is records[1]
            else truth.scores.keys() - ({("person", 0)} if record is records[0] else set())
        )
        if objective == "likelihood":
            wanted -= math.log(truth.probability(lambda true, gold=gold, told=told: not (true ^ gold) & told))
        else:
            wanted -= sum(math.log(truth.scores[a] if a in gold else 1 - truth.scores[a]) for a in told)
            wanted -= 0.7 * truth.log_partition
    assert model.metrics["history"][0]["loss"] == pytest.approx(wanted / 4, rel=1e-3)


def test_pairs_past_the_budget_are_sampled_named_once_and_counted(tmp_path, caplog, monkeypatch):
    monkeypatch.setitem(conditioning._MOST_STATES, False, 20)
    metrics = trained(ONTOLOGY + TRAIN.format("likelihood"), toy_records(80, 0), toy_records(30, 1), tmp_path).metrics
    assert metrics["averages"]["inferred"]["all"]["macro_f1"] > 0.85
    assert metrics["counting"]["importance_sampling"] > 0 < metrics["counting"]["exact"]
    assert caplog.text.count("too large to count exactly") == 1


def test_the_commands_give_marginals_and_alternatives(cli, tmp_path):
    trained(ONTOLOGY + STILL.format("nll"), toy_records(20, 0), toy_records(5, 1), tmp_path)
    record = next(record for record in toy_records(20, 2) if len(record["items"]) == 2)
    write_jsonl(Path("new.jsonl"), [record | {"probability": "mine", "tuples": [{"of": [0, 1]}, {"of": [1, 0]}]}])
    (predicted,) = read_jsonl(cli("predict", "out", "new.jsonl", "--marginals", "--top", 3).out)
    truth = Enumerated(ontology_of(ONTOLOGY), predicted)
    assert marginals_of(predicted) == pytest.approx(truth.marginals(), abs=1e-5)
    assert (len(predicted["alternatives"]), predicted["input_probability"]) == (3, "mine")
    Path("o.kb").write_text(ONTOLOGY)
    for more in ([], ["--jobs", 2]):
        done = cli("infer", "o.kb", write_jsonl(Path("scores.jsonl"), [predicted]), "--marginals", *more)
        assert read_jsonl(done.out)[0]["log_partition"] == pytest.approx(truth.log_partition)
    brief = cli("predict", "out", "new.jsonl", "--marginals", "--top", 2, "--brief").out
    assert f"probability {predicted['probability']:.3g}" in brief and "alternative 2, objective" in brief


def test_predict_lists_a_likely_tuple_whose_own_score_is_tiny(tmp_path):
    text = "concept r has-a a: thing, b: thing\nrule count(x, y: r(x, y)) == 1"
    items = [{"id": n, "features": [1], "labels": []} for n in range(20)]
    records = [{"items": items, "tuples": [{"of": [0, 1], "labels": ["r"]}]}]
    model = trained(text + STILL.format("likelihood"), records, records, tmp_path)
    (result,) = model.predict([{"items": items[:3]}], marginals=True)
    assert max(entry["scores"]["r"] for entry in result["tuples"]) < 0.01
    assert [entry["marginals"]["r"] for entry in result["tuples"]] == pytest.approx([1 / 6] * 6)


def test_semantic_loss_names_an_infeasible_example_and_leaves_none_out(cli):
    records = bags(8, 0, True)
    records[2]["known"] = {"cases": 40}
    write_jsonl(Path("train.jsonl"), records), write_jsonl(Path("test.jsonl"), bags(3, 1, True))
    data = '\ndata train = jsonl("train.jsonl")\ndata test = jsonl("test.jsonl")'
    Path("bags.kb").write_text(BAG + data + STILL.format("semantic_loss"))
    done = cli("run", "bags.kb")
    # On a line of its own, although a progress bar is being drawn.
    assert "warning: train.jsonl:3 has no valid labelling, so its loss is only the NLL" in done.err.splitlines()
    assert "Left out" not in done.out


def test_a_soft_rule_on_an_unscored_decision_is_refused_after_the_lines_before_it(cli):
    Path("o.kb").write_text("concept a, b\nrule a(x) -> b(x) weight 1\n")
    records = [{"items": [{"id": "x", "scores": scores}]} for scores in ({"a": 0.5, "b": 0.5}, {"a": 0.5})]
    done = cli("infer", "o.kb", write_jsonl(Path("s.jsonl"), records), "--marginals")
    assert (done.status, len(read_jsonl(done.out))) == (2, 1)
    assert all(words in done.err for words in ("o.kb:2", "reads b(x) of s.jsonl:2", "has no score"))
