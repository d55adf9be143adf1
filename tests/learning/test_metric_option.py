"""`metric =` chooses the epoch, and `check` refuses one that the program cannot have."""

from pathlib import Path

import numpy as np
import pytest
from support import ROOT, read_jsonl
from toy_task import metrics_in, write_task

PROGRAM = """data train = jsonl("train.jsonl")
data dev = jsonl("dev.jsonl")
learn person, firm with mlp(features, hidden = 16)
train with nll, epochs = 6, optimizer = adam(lr = 0.3), schedule = constant, {}
"""


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["auprc", "auprc_coherent"])
def test_the_epoch_with_the_best_average_precision_is_kept(cli, metric):
    write_task(Path("."), PROGRAM.format(f"patience = 6, metric = {metric}"), noise=1)
    assert cli("run", "task.kb", "--out", "out").status == 0
    by_epoch = [entry["dev_f1"] for entry in metrics_in(Path("out"))["history"]]
    items = [item for result in read_jsonl(cli("predict", "out", "dev.jsonl").out) for item in result["items"]]
    pairs = [(item["scores"][name], name in item["input_labels"]) for item in items for name in ("person", "firm")]
    true = np.array([right for _, right in sorted(pairs, reverse=True)])
    average_precision = (true.cumsum() / np.arange(1, len(true) + 1))[true].mean()
    assert max(by_epoch) == pytest.approx(average_precision, abs=2e-3)
    assert max(by_epoch) > by_epoch[-1] + 4e-3


@pytest.mark.slow
def test_a_shared_threshold_goes_by_macro_f1_where_it_cannot_change_the_metric(cli):
    answers = []
    for options in ("thresholds = shared, metric = auprc", "thresholds = shared", "metric = auprc"):
        write_task(Path("."), PROGRAM.format(options), noise=1)
        assert cli("run", "task.kb", "--out", "out", "--overwrite").status == 0
        answers.append(metrics_in(Path("out"))["inferred"])
    assert answers[0] == answers[1] != answers[2]


@pytest.mark.parametrize("metric", ["conll_f1", "muc_f1", "type_accuracy", "link_accuracy", "value_accuracy"])
def test_check_refuses_a_metric_without_its_task(cli, metric):
    done = cli("check", write_task(Path("."), PROGRAM.format(f"metric = {metric}")))
    assert (done.status, done.err.startswith(f"task.kb:7:1: `metric = {metric}` needs")) == (2, True)


def test_check_refuses_auprc_where_only_relations_are_learned(cli):
    done = cli("check", write_task(Path("."), PROGRAM.replace("person, firm", "work_for").format("metric = auprc")))
    assert "`metric = auprc` needs a learned concept about one item" in done.err


ENTITIES = f"""{(ROOT / "ontologies/entities.kb").read_text()}
data train = corefud("{(ROOT / "programs/samples/entities_dev.conllu").as_posix()}", types = true, links = true)
data dev = take(train, 1)
learn corefers with antecedents
"""


@pytest.mark.parametrize("metric", ["conll_f1", "b_cubed_f1"])
def test_check_refuses_a_metric_in_a_stage_that_does_not_measure_it(cli, metric):
    stages = f"learn mention.* with mlp(embedding)\ntrain with nll, metric = {metric}\ntrain with structured_svm"
    Path("a.kb").write_text(ENTITIES + stages)
    assert f"`{metric}` cannot score `dev` while `nll` trains" in cli("check", "a.kb").err


@pytest.mark.slow
def test_each_metric_of_entity_analysis_scores_dev_as_the_summary_does(cli):
    from domiknows_lite.methods.coreference.checks import METRICS

    learners = "learn mention.* with mention_types\nlearn links_to with alias_table\n"
    Path("a.kb").write_text(
        ENTITIES + learners + "train with structured_svm(single), epochs = 1, patience = 1, metric = type_accuracy"
    )
    done = cli("run", "a.kb", "--out", "out")
    assert done.status == 0, done.err
    metrics = metrics_in(Path("out"))
    assert metrics["history"][-1]["dev_f1"] == pytest.approx(metrics["summary"]["type_accuracy"])
    assert METRICS.keys() <= metrics["summary"].keys()


@pytest.mark.slow
def test_a_shared_threshold_that_the_metric_cannot_choose_is_not_passed_over_in_silence(cli):
    stage = "train with structured_svm(single), epochs = 1, thresholds = shared, metric = conll_f1"
    Path("a.kb").write_text(ENTITIES + stage)
    done = cli("run", "a.kb", "--out", "out")
    assert done.status == 0, done.err
    assert "`thresholds = shared` cannot be tuned for `conll_f1`" in done.err
