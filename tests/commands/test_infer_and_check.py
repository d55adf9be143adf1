import json
import subprocess
import sys
from pathlib import Path

import pytest
from brute_force import true_atoms
from support import ROOT, SOLVERS, read_jsonl, write_jsonl
from toy_task import ONTOLOGY

GOOD = {"items": [{"id": "a", "at": 0, "scores": {"person": 0.7, "firm": 0.8}}]}


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "o.kb").write_text(ONTOLOGY + "rule x.at < y.at or not work_for(x, y)\n")
    return "o.kb"


@pytest.mark.slow
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("flags", [[], ["--no-presolve"]])
def test_the_shared_cases(cli, cases_folder, solver, flags):
    cases = sorted(cases_folder.glob("*.kb"))
    assert cases
    for case in cases:
        done = cli("infer", case, case.with_suffix(".jsonl"), "--solver", solver, *flags)
        expected = read_jsonl(case.with_suffix(".expected.jsonl").read_text())
        assert done.status == any(answer["status"] == "infeasible" for answer in expected)
        for result, answer in zip(read_jsonl(done.out), expected, strict=True):
            assert result["status"] == answer["status"], case
            if "true" in answer:
                assert result["objective"] == pytest.approx(answer["objective"], abs=1e-6), case
                assert true_atoms(result) == set(map(tuple, answer["true"])), case


def test_results_keep_every_field_and_go_on_after_an_infeasible_example(cli, kb):
    first = {"id": 2**70, "note": [None, "é"], "items": [{"id": 1, "kind": "person", "labels": ["firm"], "x": 1.5}]}
    clash = {"items": [{"id": "a", "kind": "person", "known": {"person": False}}]}
    done = cli("infer", kb, write_jsonl(Path("s.jsonl"), [first, clash, {"items": []}, GOOD]), "--write-lp", "lp")
    results = read_jsonl(done.out)
    item = {"id": 1, "kind": "person", "labels": [], "input_labels": ["firm"], "x": 1.5}
    assert results[0] == first | {"items": [item], "status": "optimal", "objective": 0}
    assert [fact["value"] for fact in results[1]["conflict"]] == [True, False]
    assert "labels" not in results[1]["items"][0]
    assert results[3]["items"][0]["labels"] == ["firm"]
    assert done.status == 1
    assert sorted(path.name for path in Path("lp").iterdir()) == [f"line-{n}.lp" for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('{"items": [{"id": "a", "scores": {"person": NaN}}]}', "NaN and Infinity are not numbers"),
        ('{"items": [{"id": "a", "scores": {"person": 2.5}}]}', "apply a sigmoid"),
        ('{"items": [{"id": "a", "scores": {"person": "0.5"}}]}', "not a number from 0 to 1"),
        ('{"items": [{"id": "a", "scores": {"persn": 0.5}}]}', "Did you mean `person`?"),
        ('{"items": [{"id": "a", "scores": {"work_for": 0.5}}]}', "is about a tuple of 2 items"),
        ('{"items": [{"id": "a", "scores": [0.5]}]}', "`scores` must be an object"),
        ('{"items": [{"id": "a", "known": {"firm": "yes"}}]}', "takes true or false"),
        ('{"items": [{"id": "a", "kind": "frim"}]}', "Did you mean `firm`?"),
        ('{"items": [{"id": "a"}, {"id": "a"}]}', "two items have the id"),
        ('{"items": [{"text": "a"}]}', "needs an `id`"),
        ('{"items": [{"id": "1"}], "tuples": [{"of": [1, 1]}]}', "One is text and the other a number"),
        ('{"items": [{"id": 1}], "tuples": [{"of": [1, 1]}, {"of": [1, 1]}]}', "listed twice"),
        ('{"items": [{"id": 1, "at": [1], "scores": {}}]}', "a rule can compare only"),
        (
            '{"items": [{"id": 1, "at": "1"}, {"id": 2, "at": 2}],'
            ' "tuples": [{"of": [1, 2], "scores": {"work_for": 1}}]}',
            "compares text with a number",
        ),
        ('{"Items": []}', "Write `items`"),
        ("[1]", "an example is an object"),
        ("[" * 5000, "not valid JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_record_names_its_line_after_the_earlier_ones_are_answered(cli, kb, line, says):
    Path("s.jsonl").write_text(f"{json.dumps(GOOD)}\n\n{line}\n")
    done = cli("infer", kb, "s.jsonl")
    assert (done.status, len(read_jsonl(done.out))) == (2, 1)
    assert done.err.startswith("s.jsonl:3")
    assert says in done.err


@pytest.mark.slow
def test_infer_answers_each_line_of_a_pipe_before_the_next_is_sent(tmp_path, kb):
    command = [sys.executable, "-m", "domiknows_lite", "infer", tmp_path / kb, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for _ in range(2):
            print(json.dumps(GOOD), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["items"][0]["labels"] == ["firm"]
    assert process.returncode == 0


@pytest.mark.slow
def test_check_infer_and_export_import_no_torch_and_run_no_code(tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit('it ran')")
    (tmp_path / "p.kb").write_text(
        f'import "{ROOT}/ontologies/conll04.owl"\ndata train = python("mine.py:read")\n'
        'learn * with python("mine.py:Net")\ntrain with python("mine.py:loss")'
    )
    write_jsonl(tmp_path / "s.jsonl", [{"items": [{"id": 0, "labels": []}]}])
    script = """import sys, domiknows_lite
from domiknows_lite.cli.main import main
domiknows_lite.Decoder
for command in ("check p.kb --labels s.jsonl", "infer p.kb s.jsonl", "export p.kb --to svg"):
    assert main(command.split()) == 0
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)


def test_check_prints_the_facts_as_told(cli):
    report = json.loads(cli("check", "programs/conll04.kb", "--json").out)
    assert ["person", "phrase"] in report["is_a"]
    assert sorted(*report["disjoint"]) == ["location", "organization", "other", "person"]
    assert ["work_for", "object", ["organization"]] in report["has_a"]
    assert report["concepts"][0]["iri"].startswith("http")
    assert report["unsatisfiable"] == report["skipped"] == []


def test_check_explains_several_domains(cli, owl_folder):
    done = cli("check", owl_folder / "hlr/ACE.owl")
    assert done.status == 1
    assert done.out.count("can never hold, because of") == done.out.count("Several domains or ranges") == 3


def test_check_lists_only_labels_that_surely_break_a_constraint(cli, kb):
    def record(first, at=0):
        items = [{"id": "a", "at": at} | first, {"id": "b", "at": 1, "labels": ["firm"]}]
        return {"items": items, "tuples": [{"of": ["a", "b"], "labels": ["work_for"]}]}

    firsts = [{"labels": ["person"]}, {"labels": []}, {"labels": [], "unknown": ["person"]}, {}]
    done = cli("check", kb, "--labels", write_jsonl(Path("d.jsonl"), [*map(record, firsts), record(firsts[0], at=5)]))
    assert done.status == 1
    assert [line.split(": ")[0] for line in done.out.splitlines() if "is broken by" in line] == [
        "d.jsonl:2",
        "d.jsonl:5",
    ]
    assert "work_for(a, b) and not person(a)" in done.out


@pytest.mark.slow
def test_29_sentences_of_conll04_break_at_most_one_employer(cli, data_folder):
    Path("o.kb").write_text(f'import "{ROOT}/ontologies/conll04.owl"\nrule count(y: work_for(x, y)) <= 1')
    assert (
        "the labels of 29 examples break" in cli("check", "o.kb", "--labels", data_folder / "conll04/conll04.corp").out
    )


def test_an_ontology_drafted_from_data_accepts_that_data(cli):
    sample = ROOT / "programs/samples/conll04.corp"
    assert cli("export", sample, "--to", "kb", "-o", "draft.kb").status == 0
    assert "concept work_for has-a" in Path("draft.kb").read_text()
    assert cli("check", "draft.kb", "--labels", sample).status == 0


def test_a_misspelt_field_or_attribute_does_not_pass_in_silence(cli, kb):
    write_jsonl(Path("s.jsonl"), [{"status": "draft", "items": [{"id": 1, "ats": 2, "score": {}, "label": []}]}] * 2)
    done = cli("infer", kb, "s.jsonl")
    assert done.err.count("no item has `at`") == done.err.count("no item or tuple has `scores`") == 1
    assert read_jsonl(done.out)[0]["input_status"] == "draft"
    assert "nothing in it has `labels`" in cli("check", kb, "--labels", "s.jsonl").err


def test_export_never_replaces_a_file_that_it_reads(cli, kb):
    Path("top.kb").write_text(f'import "{kb}"')
    assert [cli("export", "top.kb", "--to", "owl", "-o", out).status for out in ("top.kb", kb)] == [2, 2]
    assert Path(kb).read_text().startswith(ONTOLOGY)
