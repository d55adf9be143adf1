"""Pictures, handwriting and documents with mentions, as `check`, `export` and `predict` take them."""

import logging

import pytest
from support import ROOT

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.runs.datasets import Datasets
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.util.errors import InputError

SAMPLES = ROOT / "programs/samples"
MENTIONS = "concept mention\nconcept corefers has-a later: mention, earlier: mention\n"
CONLL2012 = "#begin document (a); part 000\na\t0\t0\tAda\t(1)\na\t0\t1\therself\t(1)\n\n#end document\n"


@pytest.fixture
def plan_of(file_of):
    return lambda text: checked_plan(load_file(file_of(text, "task.kb")), {})


def test_a_new_file_is_read_whole_with_the_programs_other_options(plan_of):
    inputs = Inputs(plan_of('concept horse\ndata train = images("a", size = 2, concept = "horse", part = [0, 0.5])'))
    found = list(inputs.file(str(SAMPLES / "horses.tar.gz")))
    assert (len(found), found[0].record["shape"]) == (32, [2, 2])
    with pytest.raises(InputError, match="this is plain text, and the model reads `images`"):
        inputs.sentence("A horse.")
    inputs = Inputs(plan_of('concept a\ndata train = letters("a", folds = 0)'))
    assert len(list(inputs.file(str(SAMPLES / "letters.data.gz")))) == 160


def test_a_program_that_reads_mentions_gets_them_from_either_format(plan_of, file_of):
    inputs = Inputs(plan_of(MENTIONS + 'data train = corefud("a", types = true)'))
    assert next(inputs.file(str(SAMPLES / "entities_dev.conllu"))).items[0]["labels"] == ["person"]
    assert [item["text"] for item in next(inputs.file(str(file_of(CONLL2012, "a.txt")))).items] == ["Ada", "herself"]
    with pytest.raises(InputError, match="plain text marks no mentions"):
        inputs.sentence("Ada saw herself.")


def test_conllu_is_words_unless_the_program_is_about_mentions():
    path = SAMPLES / "entities_dev.conllu"
    assert detect_reader(path) == detect_reader(path, ["conllu"], ["corefers"]) == "conllu"
    assert detect_reader(path, ["corefud"]) == detect_reader(path, [], ["corefers"]) == "corefud"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "says"), [("letters.data.gz", "disjoint a, c, d"), ("horses.tar.gz", "foreground")])
def test_a_drafted_ontology_accepts_its_data(cli, name, says):
    assert says in cli("export", SAMPLES / name, "--to", "kb").out
    cli("export", SAMPLES / name, "--to", "kb", "-o", "draft.kb")
    assert "no label breaks" in cli("check", "draft.kb", "--labels", SAMPLES / name).out


@pytest.mark.parametrize("name", ["yeast", "bibtex", "delicious"])
def test_the_label_sets_accept_their_samples(cli, name):
    assert cli("check", f"ontologies/{name}.kb", "--labels", SAMPLES / f"{name}_train.arff").status == 0


@pytest.mark.parametrize(("options", "warned"), [("", True), (", folds = 0", False)])
def test_only_a_whole_file_is_held_to_its_published_size(plan_of, tmp_path, caplog, options, warned):
    (tmp_path / "ocr").mkdir()
    (tmp_path / "ocr/letter.data.gz").write_bytes((SAMPLES / "letters.data.gz").read_bytes())
    with caplog.at_level(logging.WARNING):
        Datasets(
            plan_of(f'concept a\ndata train = letters("ocr/letter.data"{options})'), UserCode(lambda _: None), None
        )
    assert ("the published file has 6,877" in caplog.text) == warned
