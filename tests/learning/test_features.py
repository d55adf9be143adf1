"""Feature columns are matched to those of training by name."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support import read_jsonl

from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.encoders.features import Features
from domiknows_lite.util.errors import InputError, Source

CLASS = "@attribute pet {cat,dog}\n"


@pytest.fixture
def read(tmp_path):
    def examples(content, **options):
        (path := tmp_path / "table").write_text(content)
        return list((read_arff if content.startswith("@") else read_csv)(path, **options))

    return examples


def encoded(training, examples, standardise=False):
    encoder = Features(SimpleNamespace(from_data=lambda measure: measure(training)), standardise)
    encoder.prepare(examples)
    return encoder(Batch(examples, torch.device("cpu"))).items.tolist()


def test_columns_go_by_name_and_records_without_names_by_position(read):
    training = read("height,weight,label\n2,30,cat\n")
    swapped = read("WEIGHT,Height\n50,4\n", features=["weight", "height"])
    nameless = Example({"items": [{"id": 0, "features": [7, 8]}]}, Source(""))
    assert encoded(training, [*training, *swapped, nameless]) == [[2, 30], [4, 50], [7, 8]]
    assert encoded(training + swapped, swapped, standardise=True) == [[1, 1]]


def test_nominal_values_go_by_name(read):
    training = read(f"@attribute c {{a,A,b}}\n@attribute n real\n{CLASS}@data\na,5,cat\n")
    test = read(f"@attribute N real\n@attribute c {{B,A,a}}\n{CLASS}@data\n6,a,cat\n7,B,dog\n")
    assert encoded(training, test) == [[1, 0, 0, 6], [0, 0, 1, 7]]


@pytest.mark.parametrize("other", ["zheight", "size"])
def test_other_columns_are_refused(read, other):
    with pytest.raises(InputError, match=f"lacks `height`, and adds `{other}`") as caught:
        encoded(read("height,weight,label\n2,30,cat\n"), read(f"weight,{other}\n1,2\n"))
    assert caught.value.source.file.endswith("table")


def test_a_feature_that_may_be_the_class_is_said_to_be_so(read):
    nameless = [Example({"items": [{"id": 0, "features": [7, 1, 0]}]}, Source(""))]
    with pytest.raises(InputError) as caught:
        encoded(nameless, read("@attribute n real\n@attribute c {red,blue}\n@data\n1,red\n"))
    assert "`red` and `blue` were taken" in caught.value.hint
    assert "`labels = []`" in caught.value.hint


@pytest.mark.slow
@pytest.mark.parametrize(("one", "other", "options"), [("red", "blue", ""), ("0", "1", ", labels = -1")])
def test_predict_reads_an_arff_file_of_only_features_as_unlabelled(cli, one, other, options):
    Path("a.arff").write_text(f"@attribute c {{{one},{other}}}\n{CLASS}@data\n" + f"{one},cat\n{other},dog\n" * 20)
    Path("new.arff").write_text(f"@attribute c {{{other},{one}}}\n@data\n{one}\n{other}\n")
    Path("pets.kb").write_text(
        f'concept cat, dog\ndata train = arff("a.arff"{options})\nlearn * with mlp\n'
        "train with nll, epochs = 10, optimizer = adam(lr = 0.02)\n"
    )
    assert cli("run", "pets.kb").status == 0
    results = read_jsonl(cli("predict", "runs/pets", "new.arff").out)
    assert [result["items"][0]["labels"] for result in results] == [["cat"], ["dog"]]
