import numpy as np
import pytest

from domiknows_lite.data.readers.csv import read_csv
from domiknows_lite.util.errors import InputError


@pytest.fixture
def items(file_of):
    def read(content, **options):
        found = [item for example in read_csv(file_of(content), **options) for item in example.items]
        return [item | {"features": item["features"].tolist()} if "features" in item else item for item in found]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "x,y,label\n0.5,1200,cat\n-2,3,dog\n",
        "x\ty\tlabel\n0.5\t1200\tcat\n-2\t3\tdog",
        "x;y;label\n0,5;1.200;cat\n−2;3;dog\n",
        'x,y,label\n"0,5",1 200,cat\n-2,3,dog\n',
        'x,y,label\n0.5,"1,200",cat\n-2,3,dog\n',
        "sep=:\nx:y:label\n0.5:1200:cat\n-2:3:dog\n",
        "Pets, by size\n\nx,y,label\n0.5,1200,cat\n-2,3,dog\n",
        "Pets;;\n;;\nx;y;label;\n0,5;1200;cat;\n;;\n\n-2;3;dog;\n",
        ' X , "Y",Label\n.5, 1.2e3 , cat\n-2,3,dog\n',
        "label,y,x\ncat,1200,0.5\nlabel,y,x\ndog,3,-2\n",
    ],
)
def test_every_dialect_gives_the_same_rows(items, content):
    assert items(content) == [
        {"id": 0, "features": [0.5, 1200], "labels": ["cat"]},
        {"id": 0, "features": [-2, 3], "labels": ["dog"]},
    ]


def test_a_title_is_found_without_any_known_name(items):
    assert items("Sizes,,\nf10,f2,f1\n3,2,1\n6,5,4\n") == [{"id": 0, "features": [n, n + 1, n + 2]} for n in (1, 4)]


def test_other_columns_are_attributes(file_of):
    path = file_of('ID,Review,Start At,zip,kind,tags\nr1,"Good,\n""very""",3,01234,a,x; y\nr2,Bad,,99999,b,-\n')
    first, second = read_csv(path, text="review", labels="tags")
    item = {"id": 0, "text": 'Good,\n"very"', "start_at": 3, "zip": "01234", "column_kind": "a", "labels": ["x", "y"]}
    assert first.record == {"id": "r1", "items": [item]}
    assert second.items == [{"id": 0, "text": "Bad", "zip": "99999", "column_kind": "b", "labels": []}]
    assert second.source.line == 4


def test_a_column_for_each_label(items):
    content = "x,Tag_A,Tag_B\n1,1,0\n2,no,TRUE\n3,1.0,?\n4,,\n"
    found = [(item.get("labels"), item.get("unknown")) for item in items(content, labels="tag_*")]
    assert found == [(["Tag_A"], None), (["Tag_B"], None), (["Tag_A"], ["Tag_B"]), (None, None)]
    assert items(content, labels=["tag_a", "tag_b"])[0] == {"id": 0, "features": [1], "labels": ["tag_a"]}


@pytest.mark.parametrize("labels", [None, "topic", ["cat", "dog"], "tag_*"])
def test_a_file_without_its_label_columns_is_unlabelled(items, labels):
    assert items("text\nHello\n", labels=labels) == [{"id": 0, "text": "Hello"}]


def test_an_empty_label_cell_is_unlabelled(items):
    assert [item.get("labels") for item in items("text,label\na,\nb,?\nc,x\n")] == [None, None, ["x"]]


def test_named_features_keep_their_order_and_missing_ones_are_nan(items):
    first, second = items(",a,b,c\n0,1,2,3\n1,n/a,,5\n", features=["b", "a"])
    assert first == {"id": 0, "features": [2, 1], "column1": 0, "c": 3}
    assert np.isnan(second["features"]).all()


def test_groups_need_not_be_adjacent(file_of):
    examples = list(read_csv(file_of("s,text\n1,a\n2,b\n1,c\n"), group="s"))
    assert [(e.record["id"], e.source.line) for e in examples] == [("1", 2), ("2", 3)]
    assert examples[0].items == [{"id": 0, "index": 0, "text": "a"}, {"id": 1, "index": 1, "text": "c"}]


def test_quotes_in_tsv(items):
    assert [i["text"] for i in items('text\tlabel\n"Hi\tx\nBye"\ty\n"a ""b"""\tz\n')] == ['"Hi', 'Bye"', 'a "b"']
    assert [i["text"] for i in items('text\tlabel\n"a\nb"\tx\nc\ty\n')] == ["a\nb", "c"]


def test_a_doubtful_number_needs_the_option(items):
    with pytest.raises(InputError, match=r"data:2: `1\.200` may be 1\.2 or 1200"):
        items("x;y\n1.200;3\n")
    assert items("x;y\n1.200;3\n", decimal=",")[0]["features"] == [1200, 3]
    assert items("x,y\n1.500,3\n")[0]["features"] == [1.5, 3]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no header"),
        ("1.5,2,cat\n3,4,dog\n", {}, "numbers where the header should be"),
        ("x,label\n1,5,cat\n", {}, "data:2: this row has 3 cells"),
        ("x,y,label\n1,2,a\n1,cat\n", {}, "data:3: this row has 2 cells"),
        ('text,label\n"a,x\nb,y\n', {}, "data:2: .*never closed"),
        ("x,X,label\n1,2,a\n", {}, "2 columns are named `x`"),
        ("x,label\nred,a\n1,b\n", {}, 'data:2: "red" in the feature column `x` is not a number'),
        ("x,label\n1e39,a\n", {}, "too large"),
        ("x,label\ninf,a\n", {}, "is not a number"),
        ("x;label\n1,5;a\n2.5;b\n", {}, "data:3: .*decimal mark"),
        ("id,x,label\na,1,b\nTotal,1,\n", {}, "data:3: .*summary"),
        ("x,label\n-,-\n1,a\n", {}, "data:2: .*only dashes"),
        ("by,Ada\nx,label\n1,a\n", {}, "may be the header"),
        ("x,label,class\n1,a,b\n", {}, "each of `label` and `class`"),
        ("text,topic\na,b\n", {"labels": "topci"}, "Did you mean `topic`"),
        ("x,cat\n1,1\n", {"labels": ["cat", "dog"]}, "`dog`, which the file lacks"),
        ("x,cat\n1,2\n", {"labels": ["cat"]}, "not 0 or 1"),
        ("x,cat\n1,1\n", {"labels": "cat", "features": ["x", "cat"]}, "cannot be both"),
        ("x,y\n1,1\n", {"text": "body"}, "`body`, which the file lacks"),
        ("s,text\n1,a\n,b\n", {"group": "s"}, "data:3: the group column"),
        ("x\n1\n", {"separator": "tab"}, "one character"),
        ("x\n1\n", {"labels": 3}, "`labels` must be"),
    ],
)
def test_faults(items, content, options, message):
    with pytest.raises(InputError, match=message):
        items(content, **options)
