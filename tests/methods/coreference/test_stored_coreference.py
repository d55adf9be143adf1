"""Runs of coreference and entity analysis, as commit 073e8af wrote them, still open. They are never made again."""

import platform
from importlib.util import find_spec
from pathlib import Path

import pytest
from stored_runs import assert_predicts_as_it_did, assert_resumes_as_it_did, resume, unpack

ARCHIVE = Path(__file__).parent / "runs-format-1.tar.xz"

CHAINS = ["neural", "lambdamart", "scorer_alone"]
ANALYSES = ["single", "pipeline", "cyclic", "joint_pruning", "joint_alias_file"]


@pytest.mark.slow
@pytest.mark.parametrize("case", CHAINS + ANALYSES)
def test_a_finished_run_predicts_as_it_did(cli, case):
    if case == "lambdamart" and not find_spec("lightgbm"):
        pytest.skip("LightGBM is not installed")
    unpack(ARCHIVE, case)
    assert_predicts_as_it_did(cli)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["neural", "joint_alias_file"])
def test_chains_are_printed_as_they_were(cli, case):
    unpack(ARCHIVE, case)
    done = cli("predict", "run", "new.conllu", "--conll")
    assert (done.status, done.out) == (0, Path("new.conllu.conll").read_text())


@pytest.mark.slow
def test_imitation_resumes_between_stages_as_it_did(cli):
    unpack(ARCHIVE, "stopped_imitation")
    if platform.machine() in ("x86_64", "AMD64"):
        assert_resumes_as_it_did(cli)
    else:  # the neural ranker always has dropout, which torch draws in another way where it lacks MKL
        now, then = resume(cli)
        assert (now["history"][0], len(now["history"])) == (then["history"][0], len(then["history"]))


@pytest.mark.slow
def test_the_structured_svm_resumes_between_stages_as_it_did(cli):
    unpack(ARCHIVE, "stopped_structured_svm")
    assert_resumes_as_it_did(cli)
