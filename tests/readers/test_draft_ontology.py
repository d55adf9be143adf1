import random

import pytest

from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.arff import read_arff
from domiknows_lite.language.loading import load_ontology
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.util.errors import InputError, Source


def example(label_sets, tuples=()):
    items = [{"id": place, "labels": list(labels)} for place, labels in enumerate(label_sets)]
    return Example({"items": items, "tuples": [{"of": of, "labels": [name]} for name, *of in tuples]}, Source("f", 1))


def draft(*examples):
    return [line for line in ontology_text(draft_ontology(examples)).splitlines() if line]


def test_signatures_are_what_was_seen():
    relations = [("in", 0, 2), ("in", 1, 2), ("near", 3, 2), ("deal", 0, 1, 1)]
    assert draft(example([["per"], ["org"], ["loc"], []], relations)) == [
        "concept loc",
        "concept org",
        "concept per",
        "concept in has-a head: org | per, tail: loc",
        "concept near has-a head: thing, tail: loc",
        "concept deal has-a part1: per, part2: org, part3: org",
        "disjoint loc, org, per",
        "disjoint in, near",
    ]


def test_names_spell_a_hierarchy():
    lines = draft(example([["per-actor"], ["per-artist/author"], ["loc-GPE"]], [("knows", 0, 1), ("knows", 1, 1)]))
    assert {
        "concept `per-artist/author` is-a per",
        "concept `loc-GPE` is-a loc",
        "concept knows has-a head: per, tail: `per-artist/author`",
        "disjoint loc, per",
        "disjoint `per-actor`, `per-artist/author`",
    } <= set(lines)


@pytest.mark.parametrize(
    "label_sets",
    [
        [["B-PER"], ["B-LOC"], ["I-PER"], ["I-LOC"]],
        [["sci-fi"], ["drama"], ["non-fiction"]],
        [["web", "web-design"], ["web-design"]],
    ],
)
def test_a_hyphen_alone_is_no_hierarchy(label_sets):
    assert not any("is-a" in line for line in draft(example(label_sets)))


def test_among_several_labels_an_item_disjointness_needs_evidence():
    few = [["cat", "big"], ["dog", "big"], ["cat"], ["dog"]]
    assert not any("disjoint" in line for line in draft(example(few)))
    assert [line for line in draft(example([*few * 10, ["rare"]])) if "disjoint" in line] == ["disjoint cat, dog"]


def test_declared_classes_are_kept_though_no_row_has_them(file_of):
    path = file_of("@attribute c hierarchical root/a,root/b,a/c,b/c\n@data\na")
    assert draft(*read_arff(path)) == ["concept a", "concept b", "concept c is-a a, b"]


def test_kinds_scores_and_missed_labels_are_declared():
    items = [{"id": 0, "kind": "phrase", "labels": ["per"]}, {"id": 1, "kind": "phrase", "scores": {"org": 0.5}}]
    lines = draft(Example({"items": items, "missed": ["loc"]}, Source("f")))
    assert lines == ["concept loc", "concept org", "concept per", "concept phrase"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (example([[]]), "f: there are no labels"),
        (example([["a"], []], [("a", 0, 1)]), "`a` labels a tuple of 2 here, and an item at f:1"),
        (example([["a\nb"]]), "cannot name a concept"),
        (example([[3]]), "must be a list of names"),
    ],
)
def test_faults(bad, message):
    with pytest.raises(InputError, match=message):
        draft(bad)


@pytest.mark.parametrize("seed", range(40))
def test_the_written_draft_accepts_all_gold_labels(tmp_path, seed):
    chance = random.Random(seed)
    names = ["a", "a-b", "a-c", "a-b-d", "e/f", "e/g", "h", "not", "thing", "thing-x", "r-z"]
    most, copies = chance.choice([1, 2]), chance.choice([1, 40])
    pairs = chance.sample([(head, tail) for head in range(4) for tail in range(4)], 5)
    tuples = [(chance.choice(["r", "r:s", "t"]), *pair) for pair in pairs]
    gold = example([["h"], *(chance.sample(names, chance.randint(0, most)) for _ in range(6))], tuples)
    path = tmp_path / "draft.kb"
    path.write_text(ontology_text(draft_ontology([gold] * copies)))
    graph = ConstraintGraph(load_ontology(path))
    for entry in gold.entries():
        assert not any(graph.exclusive(one, other) for one in entry["labels"] for other in entry["labels"])
    for relation, *members in tuples:
        for part in graph.parts(relation):
            labels = ["thing", *gold.items[members[part.position]]["labels"]]
            assert any(graph.implies(label, concept) for label in labels for concept in part.concepts)
