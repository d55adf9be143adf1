import json
import sys
from datetime import date

import pyarrow
import pyarrow.parquet
import pytest
from corpus_files import as_dataset, facts

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers.huggingface import read_huggingface
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.programs import open_plan
from domiknows_lite.util.errors import InputError

ROW = {"tokens": ["Ada", "left"], "ner_tags": [1, 0]}


@pytest.fixture
def read(file_of):
    return lambda *rows, **options: list(read_huggingface(file_of("\n".join(map(json.dumps, rows))), **options))


@pytest.fixture
def parquet_of(tmp_path):
    def write(columns, name="data"):
        pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / name)
        return tmp_path / name

    return write


def test_numbers_take_their_names_from_the_option(read):
    rows = [ROW | {"pos_tags": ["N", "V"]}, ROW | {"ner_tags": [-1, -1]}, {"tokens": ["Go"]}]
    first, *others = read(*rows, names=["O", "B-PER"])
    assert first.items[0] == {"id": 0, "text": "Ada", "index": 0, "pos_tags": "N", "labels": ["PER"]}
    assert [example.has_labels() for example in others] == [False, False]


def test_all_the_rows_tell_the_scheme(read):
    rows = [{"Words": ["da"], "upos": ["E"]}, {"Words": ["casa", "va"], "upos": ["S", "V"]}]
    assert list(map(facts, read(*rows, tag="upos"))) == [{"da": ["E"]}, {"casa": ["S"], "va": ["V"]}]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (ROW, {}, "does not say which tags they are"),
        (ROW, {"names": ["O"]}, "holds 1, which is no tag"),
        (ROW | {"ner_tags": ["O"]}, {}, "2 tokens and 1 tag"),
        (ROW | {"ner_tags": ["O", None]}, {}, "a tag is `_`"),
        (ROW, {"tag": "ner_tag"}, "which the file lacks"),
        ({"tokens": [], "pos_tags": [], "chunk_tags": []}, {}, "may hold the tags"),
    ],
)
def test_bad_rows(read, row, options, message):
    with pytest.raises(InputError, match=f"data:1:1: .*{message}"):
        read(row, **options)


@pytest.mark.slow
def test_a_folder_of_splits_is_read_without_its_caches(tmp_path, caplog):
    import datasets

    datasets.DatasetDict(train=as_dataset(), test=as_dataset().select([1])).save_to_disk(tmp_path / "all")
    datasets.load_from_disk(tmp_path / "all/test").map(lambda row: {"more": 1})
    assert list(map(facts, read_huggingface(tmp_path / "all", split="test"))) == [{"Tomas": ["PER"]}]
    assert "splits" not in caplog.text
    assert len(list(read_huggingface(tmp_path / "all"))) == 4
    assert "the splits `test` and `train` are all read" in caplog.text
    with pytest.raises(InputError, match="no split `dev`"):
        list(read_huggingface(tmp_path / "all", split="dev"))


def test_shards_of_parquet(tmp_path, parquet_of):
    for name in ("train-00001-of-00002", "train-00000-of-00002", "test-00000-of-00001"):
        parquet_of({"tokens": [[name]]}, f"{name}.parquet")
    assert detect_reader(tmp_path) == "parquet"
    assert [one.items[0]["text"][:11] for one in read_huggingface(tmp_path, split="train")] == [
        "train-00000",
        "train-00001",
    ]


def test_a_table_is_read_with_the_options_of_the_programs_csv(parquet_of, file_of, caplog):
    columns = {
        "x": [1.5, None],
        "cat": [1, 0],
        "day": [date(2020, 1, 2)] * 2,
        "raw": [b"a"] * 2,
        "__index_level_0__": [4, 9],
    }
    program = 'concept cat\ndata train = csv("a.csv", labels = ["cat"])\nlearn * with mlp(features)\ntrain with nll\n'
    first, second = Inputs(open_plan(str(file_of(program, "a.kb")))).file(str(parquet_of(columns)))
    assert [(one.items[0]["features"], one.items[0]["labels"]) for one in (first, second)] == [
        ([1.5], ["cat"]),
        ([None], []),
    ]
    assert (first.feature_names, first.items[0]["day"]) == (("x",), "2020-01-02")
    assert "`raw` holds bytes" in caplog.text


def test_damage_size_and_a_missing_extra(parquet_of, file_of, monkeypatch):
    path = parquet_of({"x": list(range(100))})
    with pytest.raises(InputError, match="damaged or cut short"):
        list(read_huggingface(file_of(path.read_bytes()[:-20], "cut")))
    monkeypatch.setattr("domiknows_lite.data.parsing.arrow_tables.MAX_VALUES", 99)
    with pytest.raises(InputError, match="limit of 99 values"):
        list(read_huggingface(path))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"domiknows_lite\[parquet\]"):
        list(read_huggingface(path))


@pytest.mark.parametrize(
    ("record", "expected", "reader"),
    [
        ({"tokens": ["a"] * 300, "entities": []}, ["conll"], "spert"),
        ({"tokens": ["a"] * 300, "ner_tags": ["O"] * 300}, [], "huggingface"),
        ({"tokens": ["a"], "tags": ["news"]}, ["spert"], "spert"),
        ({"tokens": ["a"]}, ["conll"], "huggingface"),
        ({"text": "a", "label": "news"}, [], "huggingface"),
        ({"text": "a", "label": []}, [], "offset_json"),
        ({"text": "a"}, ["jsonl"], None),
    ],
)
def test_json_that_could_be_several_things(file_of, record, expected, reader):
    assert detect_reader(file_of(json.dumps([record], indent=1)), expected) == reader
