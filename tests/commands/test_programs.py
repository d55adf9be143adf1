"""The bundled programs, run from outside the checkout."""

from pathlib import Path

import pytest
from support import ROOT, read_jsonl
from toy_task import metrics_in


@pytest.mark.slow
def test_the_main_job_runs_on_the_sample_and_says_so(cli):
    done = cli("run", "programs/conll04.kb", "--set", "words=embedding", "--solver", "cbc")
    metrics = metrics_in(Path("runs/conll04"))
    assert (done.status, metrics["sample"], metrics["violations"]["inferred"]) == (0, True, 0)
    assert metrics["averages"]["inferred"]["concepts"]["macro_f1"] > 0.4
    for stream in (done.out, done.err.split("training")[0]):
        assert "model-labelled sample" in stream
        assert "python -m domiknows_lite download conll04" in stream
    assert f"{metrics['inferred']['person']['f1']:.3f}" in next(
        row for row in done.out.splitlines() if row.startswith("person")
    )
    assert "work_for" in Path("runs/conll04/report.html").read_text()


@pytest.mark.parametrize("content", ["", "0\tO\t0\tO\tDT\tThe\tO\tO\tO\n0\tO\t1\tO\tNN", "<html>Not found</html>"])
def test_a_damaged_corpus_is_an_error_and_never_the_sample(cli, content):
    Path("data/conll04").mkdir(parents=True)
    Path("data/conll04/conll04.corp").write_text(content)
    done = cli("run", "programs/conll04.kb", "--data", "data")
    assert (done.status, done.out, Path("runs").exists()) == (2, "", False)
    assert "data/conll04/conll04.corp" in done.err


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("tagging", 0.9), ("intents", 0.75), ("taxonomy", 0.65)])
def test_the_small_programs_learn_and_break_nothing(cli, name, least):
    assert cli("run", f"programs/{name}.kb", "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    assert metrics["averages"]["inferred"]["all"]["micro_f1"] > least
    assert metrics["violations"]["inferred"] == 0
    assert bool(metrics["violations"]["local"]) is (name != "taxonomy")  # nested choices alone cannot be broken


@pytest.mark.slow
def test_spans_find_entities_in_a_raw_sentence_without_overlap(cli):
    assert cli("run", "programs/conll04_spans.kb", "--set", "words=embedding", "--out", "out").status == 0
    (result,) = read_jsonl(cli("predict", "out", "Maria Lopez works for Acme Steel in New York.").out)
    found = [item for item in result["items"] if item["labels"]]
    words = [word for item in found for word in range(item["start"], item["end"])]
    assert "Maria Lopez" in [item["text"] for item in found]
    assert len(words) == len(set(words))


@pytest.mark.parametrize(
    "path", sorted([*ROOT.glob("programs/*.kb"), *ROOT.glob("ontologies/*")]), ids=lambda p: p.name
)
def test_every_bundled_file_checks_without_a_warning(cli, path):
    if path.stem.startswith(("coreference", "entity_analysis")):
        pytest.importorskip("domiknows_lite.methods.coreference.builtins")
    done = cli("check", path)
    assert (done.status, done.err) == (0, "")


@pytest.mark.slow
def test_the_papers_protocol_scores_only_the_gold_pairs(cli):
    quick = ("--set", "words=embedding", "--set", "epochs=2", "--set", "steps=30", "--set", "first=2")
    for candidates in ("listed", "all"):
        assert (
            cli(
                "run", "programs/conll04_paper.kb", *quick, "--set", f"candidates={candidates}", "--out", candidates
            ).status
            == 0
        )
    gold_pairs, all_pairs = (metrics_in(Path(name))["averages"]["inferred"]["relations"] for name in ("listed", "all"))
    assert gold_pairs["macro_f1"] > all_pairs["macro_f1"] + 0.1


@pytest.mark.slow
def test_the_second_stage_of_few_labels_runs_inference_on_the_unlabelled_sentences(cli):
    quick = ("--set", "words=embedding", "--set", "steps=10", "--set", "more_steps=1")
    assert cli("run", "programs/conll04_few_labels.kb", *quick, "--out", "out").status == 0
    metrics = metrics_in(Path("out"))
    assert metrics["folds"][0]["sizes"] == {"train": 12, "test": 50}
    assert sum(metrics["statuses"]["train"].values()) == 4 * 12 + 147
