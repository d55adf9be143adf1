"""Each program learns its own sample."""

import json

import pytest
from support import ROOT


@pytest.fixture
def run(cli, tmp_path):
    def metrics(program, *settings):
        options = [word for setting in settings for word in ("--set", setting)]
        result = cli("run", ROOT / "programs" / program, "--out", tmp_path / "run", *options)
        assert result.status == 0, result.err
        found = json.loads((tmp_path / "run" / "metrics.json").read_text())
        assert (found["sample"], found["evaluated_on"], found["violations"]["inferred"]) == (True, "test", 0)
        return found

    return metrics


@pytest.mark.slow
def test_spatial_triplets_are_learned_with_and_without_a_landmark(run):
    scores = run("msprl.kb", "words=embedding", "epochs=16")["inferred"]
    sample = (ROOT / "programs/samples/msprl_test.xml").read_text()
    relations, implicit = sample.count("<RELATION"), sample.count('start="-1"')
    assert scores["triplet"]["support"] == relations
    assert scores["landmark"]["support"] == sample.count("<LANDMARK") - implicit
    assert scores["triplet"]["recall"] > 1 - implicit / relations
    assert min(own["f1"] for own in scores.values()) > 0.8


@pytest.mark.slow
def test_functions_of_genes_are_ranked(run):
    metrics = run("cellcycle.kb", "epochs=15")
    assert metrics["folds"][0]["sizes"]["train"] == 160
    assert len(metrics["inferred"]) == 499
    assert metrics["summary"]["auprc_coherent"] > 0.7


@pytest.mark.slow
def test_types_and_subtypes_are_learned_from_part_of_the_data(run):
    metrics = run("fewnerd.kb", "words=embedding", "size=100", "epochs=20")
    scores = metrics["inferred"]
    assert metrics["folds"][0]["sizes"]["train"] == 100
    assert scores["person"]["support"] == sum(scores[name]["support"] for name in scores if name.startswith("person-"))
    assert scores["person"]["f1"] > 0.8
