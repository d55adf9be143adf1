"""A run of each kind of program, as commit 073e8af wrote it, still opens. The archive is never made again."""

from pathlib import Path

import pytest
from stored_runs import assert_predicts_as_it_did, assert_resumes_as_it_did, unpack

ARCHIVE = Path(__file__).parent / "programs-format-1.tar.xz"

FINISHED = [
    "jsonl_listed",  # features, dense, soft rules, tuned thresholds, --set values and the options of ilp
    "conll04_owl_folds",  # a bilstm over a list of embeddings, one of them of an attribute
    "conll_and_text",
    "conllu_near",
    "spert_spans_likely",
    "sprl_triples",
    "csv_shared_threshold",
    "conll_f1_without_chains",  # the metric applies to nothing here, and with no dev data `run` let that pass
    "transformer_frozen",
    "transformer_fine_tuned",
    # From here on the labels are not the ILP's, so they also show that the network of whole outputs was restored.
    "python_in_six_roles",
    "letters_hc_nets",  # crossfit, and a beam with two sequence networks
    "label_set_regression",
    "arff_dvn",
    "tsv_nlstruct",
    "images_infnet",  # convolution
    "images_spen_e2e",
    "images_nlstruct",
    "sequence_spen",
    "neighbours_infer_with",  # trained by greedy, and answers by beam
]
# These have no dropout, whose draws depend on the CPU.
STOPPED = ["stopped_adam_patience", "stopped_sgd", "stopped_primal_dual", "stopped_hc_nets", "stopped_second_fold"]
EXTRAS = {"transformer": "transformers", "images": "PIL"}


@pytest.mark.slow
@pytest.mark.parametrize("case", FINISHED)
def test_a_finished_run_predicts_as_it_did(cli, case):
    if extra := EXTRAS.get(case.partition("_")[0]):
        pytest.importorskip(extra)
    unpack(ARCHIVE, case)
    assert_predicts_as_it_did(cli)


@pytest.mark.slow
@pytest.mark.parametrize("case", STOPPED)
def test_a_stopped_run_resumes_as_it_did(cli, case):
    unpack(ARCHIVE, case)
    assert_resumes_as_it_did(cli)
