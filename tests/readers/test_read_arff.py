import numpy as np
import pytest

from domiknows_lite.data import declared
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.util.errors import InputError

HEADER = """\
% A comment
@RELATION pets
@attribute size REAL
@attribute 'coat colour' {red, 'dark, 100% blue'}  % another
@attribute tame {1,0}
@attribute cat {0,1}
@attribute dog {0,1}
@DATA
"""
MULAN = '<labels xmlns="urn:mulan"><label name="dog"/><label name="cat"/></labels>'


def rows(path, **options):
    return [(e.items[0]["features"].tolist(), e.items[0].get("labels")) for e in read_arff(path, **options)]


@pytest.mark.parametrize(
    "data",
    [
        "0.5, 'dark, 100% blue', 0, 1, 1\n\n0,RED,1,0,0 % last\n",
        "{3 1, 0 0.5, 1 'dark, 100% blue', 2 0, 4 1}\n{}",
    ],
)
@pytest.mark.parametrize("labels", [-2, ["dog", "Cat"], "names.xml"])
def test_dense_and_sparse_rows_agree(file_of, data, labels):
    file_of(MULAN, "names.xml")
    assert rows(file_of(HEADER + data), labels=labels) == [([0.5, 0, 1, 0], ["cat", "dog"]), ([0, 1, 0, 1], [])]


def test_labels_are_found_as_mulan_and_meka_give_them(file_of):
    file_of(MULAN, "pets.xml")
    expected = [([2, 1, 0, 1], ["dog"])]
    assert rows(file_of(HEADER + "2,red,1,0,1", "pets-train.arff")) == expected
    assert rows(file_of(HEADER.replace("pets", "'pets: -C -2 -split 3'") + "2,red,1,0,1")) == expected
    assert rows(file_of("@relation 'a: -C 1'\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,0")) == [([0], ["a"])]


def test_nested_mulan_labels_imply_their_parent(file_of):
    file_of('<labels><label name="cat"><label name="dog"/></label></labels>', "data.xml")
    assert rows(file_of(HEADER + "2,red,1,0,1"))[0][1] == ["dog", "cat"]


def test_missing_values(file_of):
    first, second = read_arff(file_of(HEADER + "?,?,1,1,?\n1,red,1,?,?"), labels=-2)
    np.testing.assert_array_equal(first.items[0]["features"], [np.nan, np.nan, np.nan, 1])
    assert (first.items[0]["labels"], first.items[0]["unknown"], first.source.line) == (["cat"], ["dog"], 9)
    assert "labels" not in second.items[0]


def test_a_class_attribute_with_text_and_a_weight(file_of):
    header = "@relation r\n@attribute body string\n@attribute day date yyyy\n@attribute mood {no,yes}\n@data\n"
    path = file_of(header + "'It\\'s ok',2020,yes,{2}\n{0 '?'}\n?,?,?")
    assert [e.items[0] for e in read_arff(path, text="body")] == [
        {"id": 0, "text": "It's ok", "day": "2020", "weight": 2, "labels": ["yes"]},
        {"id": 0, "text": "?", "labels": ["no"]},
        {"id": 0},
    ]


def test_several_class_attributes_name_their_labels(file_of):
    path = file_of(
        "@attribute x real\n@attribute a {lo,hi}\n@attribute b {lo,hi}\n@attribute c {no,yes}\n@data\n{2 hi}"
    )
    assert rows(path, labels=-3) == [([0], ["a=lo", "b=hi"])]


@pytest.mark.parametrize(
    ("classes", "value", "labels"),
    [
        ("a,a/b,a/b/c,d", "a/b/c@d", {"a", "a/b", "a/b/c", "d"}),
        ("root/a,root/b,a/c,b/c,root/d", "c", {"a", "b", "c"}),
    ],
)
def test_a_hierarchy_adds_ancestors(file_of, classes, value, labels):
    ((_, found),) = rows(file_of(f"@attribute x real\n@attribute class hierarchical {classes}\n@data\n1,{value}"))
    assert sorted(found) == sorted(labels)


@pytest.mark.parametrize("labels", [None, ["cat", "dog"]])
def test_a_file_without_label_attributes_is_unlabelled(file_of, labels):
    assert rows(file_of("@attribute x real\n@data\n1"), labels=labels) == [([1], None)]


def test_a_word_called_class_is_not_the_class(file_of):
    with pytest.raises(InputError, match="nothing says which attributes are labels"):
        rows(file_of("@attribute class {0,1}\n@attribute cat {0,1}\n@data\n1,1"))


@pytest.mark.parametrize(
    ("content", "labels", "message"),
    [
        (HEADER + "1,red,1,0", -2, "data:9: this row has 4 values"),
        (HEADER + "x,red,1,0,0", -2, "is not a number"),
        (HEADER + "1e40,red,1,0,0", -2, "too large"),
        (HEADER + "1,rad,1,0,0", -2, "Did you mean `red`"),
        (HEADER + "1,'red,1,0,0", -2, "never closed"),
        (HEADER + "{5 1}", -2, "past the last attribute"),
        (HEADER + "{0 1,0 2}", -2, "twice"),
        (HEADER + "{0}", -2, "an index and a value"),
        (HEADER + "{0 1", -2, "no closing"),
        (HEADER + "2,red,1,0,0", 2, "`size` is 2, not 0 or 1"),
        (HEADER, 6, "6 labels cannot be among 5"),
        (HEADER, ["cat", "bird"], "`bird`, which the file lacks"),
        (HEADER, "absent.xml", "absent.xml: cannot read"),
        ("@attribute a real\n@attribute a real\n", None, "declared twice"),
        ("@attribute a relational\n", None, "type `relational`"),
        ("@attribute a real\n", None, "no `@data`"),
        ("@attribute c hierarchical a,a/b\n@data\na/c", None, "not among the values"),
    ],
    ids=range(17),
)
def test_faults(file_of, content, labels, message):
    with pytest.raises(InputError, match=message):
        list(read_arff(file_of(content), labels=labels))


@pytest.mark.parametrize(
    ("xml", "message"),
    [("<labels>\n<label", "data.xml:2"), ("<a/>", "Mulan"), ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities")],
)
def test_a_bad_mulan_file(file_of, xml, message):
    file_of(xml, "data.xml")
    with pytest.raises(InputError, match=message):
        rows(file_of(HEADER))


def test_the_limit_on_dense_values(file_of, monkeypatch):
    monkeypatch.setattr(declared, "MAX_FEATURE_VALUES", 8)
    with pytest.raises(InputError, match="data:11: 3 rows of 4 features"):
        rows(file_of(HEADER + "{}\n" * 3), labels=-2)


FRUIT = "@attribute x real\n@attribute y real\n@attribute class {}\n@data\n{}\n"


@pytest.mark.parametrize("values", ["{fig,'sour plum'}", "{fig 'sour plum'}", "{fig\tsour plum},"])
@pytest.mark.parametrize(
    "row",
    [
        "1\t2.5,sour plum",
        "1 2.5, 'sour plum'",
        "1 2.5 'sour plum' ,",
        "1,2.5,sour plum,,",
        "1\t2.5\t'sour plum'\t{2}",
        "1,2.5,sour plum, {2},",
        "{0 1\t1 2.5 2 'sour plum'},",
        "{0 1, 1 2.5, 2 sour plum,}",
    ],
)
def test_other_separators_and_trailing_commas(file_of, values, row):
    assert rows(file_of(FRUIT.format(values, row))) == [([1, 2.5], ["sour plum"])]


def test_a_lone_value_with_a_space_stays_whole_if_the_rows_give_it_so(file_of):
    assert rows(file_of(FRUIT.format("{sour plum}", "1,2,sour plum"))) == [([1, 2], ["sour plum"])]


@pytest.mark.parametrize("row", ["1,,2,fig", "1,2,fig,3", "1,5\t2,5\tfig\t1", "1 fig,", "1,2,"])
def test_a_row_of_another_length_is_still_refused(file_of, row):
    with pytest.raises(InputError, match="data:5: "):
        rows(file_of(FRUIT.format("{fig,plum}", row)))


@pytest.mark.parametrize(
    ("count", "xml", "warning"),
    [(1, MULAN, "`-C 1` and data.xml disagree"), (-2, MULAN, ""), (-2, "<notes/>", "not of data.xml")],
)
def test_a_mulan_file_outweighs_mekas_count(file_of, caplog, count, xml, warning):
    file_of(xml, "data.xml")
    path = file_of(HEADER.replace("pets", f"'pets: -C {count}'") + "1,red,1,0,1")
    assert rows(path) == [([1, 1, 0, 1], ["dog"])]
    assert (warning in caplog.text, bool(caplog.text)) == (True, bool(warning))
    assert rows(path, labels=1)[0][1] == ["size"]
