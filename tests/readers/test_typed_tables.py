"""Tables as people type them: label cells, a column for each level, and columns of categories."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from support import ontology_of

from domiknows_lite.data import declared
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.readers import csv as csv_reader
from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.data.records import read_records
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.data.rows import RowReader
from domiknows_lite.ontology.model import IsA
from domiknows_lite.util.errors import InputError


@pytest.fixture
def table(file_of):
    def write(*cells):
        csv.writer(text := io.StringIO()).writerows([("text", "label"), *(("a", cell) for cell in cells)])
        return file_of(text.getvalue())

    return write


def gold(examples, concepts=None, rename=None):
    if concepts:
        examples = Renamer(rename or {}, ontology_of(f"concept {concepts}"), None)(examples)
    return [example.items[0].get("labels") for example in examples]


NAMES = ["it's", "a, b", "café"]


@pytest.mark.parametrize(
    "cell",
    [
        str(NAMES),
        json.dumps(NAMES),
        str(tuple(NAMES)),
        str(np.array(NAMES)),
        str(list(np.array(NAMES))),
        'c("it\'s", "a, b", "café")',
        '{it\'s,"a, b",café}',
        'it\'s; "a, b" | café',
    ],
)
def test_a_printed_list_gives_its_members(table, cell):
    assert gold(read_csv(table(cell))) == [NAMES]
    assert gold(read_records([{"text": "a", "label": cell}])) == [NAMES]


def test_empty_lists_numbers_and_brackets_that_are_no_list(table):
    cells = ["[]", "set()", "[3 12]", "[sport]", "(other)", "[a];[b]", "'90s; 80s'x"]
    expected = [[], [], ["3", "12"], ["sport"], ["(other)"], ["[a]", "[b]"], ["'90s", "80s'x"]]
    assert gold(read_csv(table(*cells))) == expected


def test_a_vector_of_flags_is_refused(table):
    with pytest.raises(InputError, match=r"data:2: .* vector of flags"):
        list(read_csv(table("[0, 1, 0]")))


@pytest.mark.parametrize(
    ("cell", "concepts", "expected"),
    [
        ("Banks, Loans", "`Banks, Loans`", ["Banks, Loans"]),
        ("Banks, Loans", "banks, loans", ["banks", "loans"]),
        ("rain, banks,loans; oil", "`Banks, Loans`, rain, oil", ["rain", "Banks, Loans", "oil"]),
        ("[Banks, Loans]", "`Banks, Loans`", ["Banks, Loans"]),
        ("[none]", "`[none]`", ["[none]"]),
        ("-", "`-`, `+`", ["-"]),
        ("Men > Tops; sale", "men, tops, sale", ["men", "tops", "sale"]),
        ("men/tops", "men, tops, `Men > Tops`", ["Men > Tops"]),
        ("Men » Tops » Vests", "men, `men/tops`, vests", ["men", "men/tops", "vests"]),
        ("Men > Hats", "men, tops", ["Men > Hats"]),
    ],
)
def test_the_programs_names_say_how_a_cell_divides(table, cell, concepts, expected):
    assert gold(read_csv(table(cell)), concepts) == [expected]


def test_rename_takes_a_whole_cell_or_a_step(table):
    rename = {"Banks, Loans": "money", "All": None}
    assert gold(read_csv(table("Banks, Loans", "All > Men")), "money, men", rename) == [["money"], ["men"]]


def is_a(path):
    return {(a.child, a.parent) for a in draft_ontology(read_csv(path)).axioms if isinstance(a, IsA)}


@pytest.mark.parametrize("mark", [" > ", ">", " / ", "::", " -> ", " » "])
def test_a_draft_has_the_hierarchy_that_paths_spell(table, mark):
    paths = [["T-Shirts (new)", "V-Neck", "Long"], ["T-Shirts (old)", "Polo"], ["Sale"]]
    expected = {(mark.join(path[: n + 1]), mark.join(path[:n])) for path in paths for n in range(1, len(path))}
    assert is_a(table(*map(mark.join, paths))) == expected


def test_a_comparison_is_no_path(table):
    assert is_a(table("age > 30", "size >= 2", ">50K")) == set()


def test_a_draft_warns_of_a_name_that_it_may_have_split(table, caplog):
    draft_ontology(read_csv(table("rain, wind", "rain")))
    assert not caplog.text
    draft_ontology(read_csv(table("rain", "Banks, Loans")))
    assert 'data:3: "Banks, Loans" is read as 2 labels' in caplog.text


LEVELS = "text,level2,level1,level3\na,tops,men,\nb,NA,women,\nc,,,\nd,?,men,\ne,hats,women,\n"


@pytest.mark.parametrize("labels", [["level1", "level2", "level3"], "level*"])
def test_a_column_for_each_level(file_of, labels):
    examples = list(read_csv(file_of(LEVELS), labels=labels))
    found = gold(examples, "men, women, `men/tops`, hats")
    assert found == [["men", "men/tops"], ["women"], None, ["men"], ["women", "hats"]]
    assert [example.items[0].get("unknown") for example in examples] == [None] * 3 + [["hats", "men.*"], None]


def test_levels_in_memory():
    rows = [{"text": "a", "l1": "men", "l2": "tops"}, {"text": "b", "l1": "women", "l2": None}]
    assert [e.items for e in read_records(rows, rows=RowReader(labels=["l1", "l2"]))] == [
        [{"id": 0, "text": "a", "labels": ["men", "tops"]}],
        [{"id": 0, "text": "b", "labels": ["women"]}],
    ]


def test_flags_in_scientific_notation_and_a_row_of_dashes(file_of, caplog):
    assert gold(read_csv(file_of("text,a,b\nx,1.0E+00,0e0\n,-,-\n"), labels=["a", "b"])) == [["a"], None]
    assert "data:3: this row holds only dashes" in caplog.text


def features(examples):
    return [dict(zip(e.feature_names, np.nan_to_num(e.items[0]["features"], nan=-1), strict=True)) for e in examples]


def test_a_column_of_words_gives_a_feature_for_each(file_of, caplog):
    path = file_of("size,colour,label\n1,red,a\n2,none,b\n3,RED,a\n4,,b\n")
    found = features(read_csv(path))
    assert list(found[0]) == ["colour=none", "colour=RED", "size"]
    assert [list(row.values()) for row in found] == [[0, 1, 1], [1, 0, 2], [0, 1, 3], [-1, -1, 4]]
    assert "each value of `colour`" in caplog.text


def test_numeric_codes_are_categories_on_request(file_of, caplog):
    found = features(read_csv(file_of("text,doors\na,4\nb,2\n"), categorical="doors"))
    assert found == [{"doors=2": 0, "doors=4": 1}, {"doors=2": 1, "doors=4": 0}]
    assert not caplog.text


def test_new_data_takes_the_categories_of_training(file_of, caplog):
    known = ["doors=2", "doors=5more", "size"]
    expected = [dict(zip(known, row, strict=True)) for row in ([1, 0, 7], [0, 0, 8])]
    assert features(read_csv(file_of("size,doors\n7,2\n8,3\n"), known_features=known)) == expected
    assert 'data:3: the training data has no "3" in `doors`' in caplog.text
    rows = [{"size": 7, "doors": 2.0}, {"size": 8, "doors": "many"}]
    assert features(read_records(rows, rows=RowReader(trained_features=known))) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x,label\n12 kg,a\n12 kg,b\n", {}, 'data:2: "12 kg" .* is not a number'),
        ("x,label\n$5,a\nEUR 5,b\n", {}, "is not a number"),
        ("x,label\n" + "".join(f"name {c},a\n" for c in "abcde"), {}, "is not a number"),
        ("x,label\nred,a\n", {"known_features": ["x"]}, "is not a number"),
        ("x,label\nred,a\n", {"categorical": "y"}, "`categorical` names the column `y`"),
        ("x,label\nred,a\n", {"categorical": "label"}, "cannot be both"),
        ("text,a,b\nx,men,1\n", {"labels": ["a", "b"]}, "`a` holds names, and `b` holds flags"),
        ("text,a\nx,1\ny,maybe\n", {"labels": ["a"]}, "data:3: .*not 0 or 1"),
    ],
)
def test_faults(file_of, content, options, message):
    with pytest.raises(InputError, match=message):
        list(read_csv(file_of(content), **options))


def test_the_limits_on_categories(file_of, monkeypatch):
    path = file_of("x,label\na,p\nb,p\nc,p\n")
    monkeypatch.setattr(declared, "MAX_FEATURE_VALUES", 8)
    with pytest.raises(InputError, match="data:4: 3 rows of 3 features"):
        list(read_csv(path))
    monkeypatch.setattr(csv_reader, "MAX_CATEGORIES", 2)
    with pytest.raises(InputError, match="data:4: `x` has more than the limit of 2"):
        list(read_csv(path, categorical="x"))


@pytest.mark.slow
def test_a_model_learns_from_categories_and_predicts_a_file_with_fewer(cli):
    Path("train.csv").write_text("colour,label\n" + "green,apple\npurple,plum\nred,apple\n" * 10)
    Path("new.csv").write_text("id,Colour\na,Purple\nb,red\n")
    Path("fruit.kb").write_text(
        'partition thing: apple, plum\ndata train = csv("train.csv")\n'
        "learn apple, plum with mlp(features)\ntrain with nll, epochs = 20, optimizer = adam(0.05)\n"
    )
    assert cli("run", "fruit.kb", "--out", "out").status == 0
    results = map(json.loads, cli("predict", "out", "new.csv").out.splitlines())
    assert [result["items"][0]["labels"] for result in results] == [["plum"], ["apple"]]
