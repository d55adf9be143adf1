import pytest

from domiknows_lite.data.readers.conllu import read_conllu
from domiknows_lite.util.errors import InputError

TREE = """\
# newdoc id = d1
# sent_id = s1
# meta::answer = secret
# text = Don't go
1-2 Don't _ _ _ _ _ _ _ _
1 Do do AUX VBP Mood=Imp|VerbForm=Fin 3 aux 3:aux Entity=secret
2 n't not PART RB _ 3 advmod:neg _ _
2.1 you you PRON PRP _ _ _ 3:nsubj _
3 go go VERB VB _ 0 root _ _

1 Hi _ _ _ _ _ _ _ _
"""


@pytest.fixture
def tree(file_of):
    return file_of("\n".join(line if line[:1] == "#" else line.replace(" ", "\t") for line in TREE.split("\n")))


def test_words_are_items_and_nothing_gives_their_labels_away(tree):
    first, second = read_conllu(tree)
    assert first.record == {
        "document": "d1",
        "id": "s1",
        "text": "Don't go",
        "items": [
            {"id": 0, "text": "Do", "index": 0, "lemma": "do", "labels": ["AUX"]},
            {"id": 1, "text": "n't", "index": 1, "lemma": "not", "labels": ["PART"]},
            {"id": 2, "text": "go", "index": 2, "lemma": "go", "labels": ["VERB"]},
        ],
    }
    assert second.record == {"document": "d1", "items": [{"id": 0, "text": "Hi", "index": 0}]}
    assert (first.source.line, second.source.line) == (1, 11)


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("XPOS", [["VBP"], ["RB"], ["VB"]]),
        ("feats", [["Mood=Imp", "VerbForm=Fin"], [], []]),
        ("deprel", [["aux"], ["advmod:neg"], ["root"]]),
    ],
)
def test_another_column_as_labels(tree, column, labels):
    first, second = read_conllu(tree, labels=column)
    assert [item["labels"] for item in first.items] == labels
    assert "labels" not in second.items[0]


def test_arcs_run_from_head_to_dependent(tree):
    first, second = read_conllu(tree, labels=None, arcs=True)
    assert first.record["tuples"] == [{"of": [2, 0], "labels": ["aux"]}, {"of": [2, 1], "labels": ["advmod:neg"]}]
    assert [(item["upos"], item["labels"]) for item in first.items] == [("AUX", []), ("PART", []), ("VERB", ["root"])]
    assert "labels" not in second.items[0]


def test_spaces_in_place_of_tabs(tree, file_of):
    assert [e.record for e in read_conllu(file_of(TREE, "spaced"))] == [e.record for e in read_conllu(tree)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1\tHi\tX\n", {}, "data:1: a word has 10 columns"),
        ("1 a _ X _ _ 0 root _ _\n" * 2, {}, "data:2: expected word 2, not `1`"),
        ("1 a _ X _ _ 7 dep _ _\n", {"arcs": True}, "data:1: the head `7`"),
        ("", {"labels": "lemma"}, "`labels` must be"),
        ("", {"labels": "deprel", "arcs": True}, "labels the arcs"),
    ],
)
def test_faults(file_of, content, options, message):
    with pytest.raises(InputError, match=message):
        list(read_conllu(file_of(content), **options))


@pytest.mark.parametrize(("subtypes", "label"), [(True, "nmod:poss"), (False, "nmod")])
def test_subtypes_can_be_cut_off(file_of, subtypes, label):
    path = file_of("1 her _ _ _ _ 2 nmod:poss _ _\n2 dog _ _ _ _ 0 root _ _\n")
    (example,) = read_conllu(path, labels=None, arcs=True, subtypes=subtypes)
    assert example.record["tuples"] == [{"of": [1, 0], "labels": [label]}]
    assert next(read_conllu(path, labels="deprel", subtypes=subtypes)).items[0]["labels"] == [label]
