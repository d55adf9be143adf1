"""`person.*` in `unknown`, and `coarse`."""

from pathlib import Path

import pytest
from support import examples_of, ilp_of, write_jsonl
from toy_task import metrics_in

from domiknows_lite.data.coarse import coarse
from domiknows_lite.data.drafting import draft_ontology
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.runs.label_survey import violations_in
from domiknows_lite.util.errors import InputError

TYPES = """
concept phrase
partition phrase: person, place, date
partition person: artist, athlete
partition artist: painter, singer
choice size of place: city, country
concept knows has-a one: person, other: person
partition knows: likes, hates
rule person(x) -> artist(x) or athlete(x)
"""
CONSTRAINTS = ilp_of(TYPES).constraints
SCHEMA = CONSTRAINTS.schema
PEOPLE = {"artist", "athlete", "painter", "singer"}


def one_item(**fields):
    return {"items": [{"id": 0, "kind": "phrase", **fields}]}


def true_and_open(examples, arity=0):
    gold = Gold(Evidence(Frame(SCHEMA, examples)))
    masks = (gold.frame.tables[arity].view(mask)[0] for mask in (gold.labels, ~gold.counted))
    names = SCHEMA.names[arity]
    return [{name for name, on in zip(names, mask, strict=True) if on} - {"thing", "phrase"} for mask in masks]


@pytest.mark.parametrize(
    ("record", "left_open"),
    [
        (one_item(labels=["person"], unknown=["person.*"]), PEOPLE),
        (one_item(labels=["person"]) | {"unknown": ["person.*"]}, PEOPLE),
        (one_item(labels=["person"], unknown=["artist", "artist.*", "date.*"]), PEOPLE - {"athlete"}),
        (one_item(labels=["place"], unknown=["size.*"]), {"city", "country"}),
    ],
)
def test_a_wildcard_leaves_open_what_is_below_and_breaks_no_partition(record, left_open):
    examples = examples_of([record])
    assert true_and_open(examples) == [set(record["items"][0]["labels"]), left_open]
    assert not list(violations_in(CONSTRAINTS, examples))


def test_a_type_alone_still_says_that_it_has_no_subtype():
    examples = examples_of([one_item(labels=["person"])])
    assert true_and_open(examples) == [{"person"}, set()]
    assert list(violations_in(CONSTRAINTS, examples))


@pytest.mark.parametrize(
    ("record", "says"),
    [
        (one_item(labels=[], unknown=["persn.*"]), "test.jsonl:1: item 0: .*`persn`"),
        (one_item(labels=[]) | {"unknown": ["persn.*"]}, "test.jsonl:1: .*`persn`"),
        (one_item(labels=[], unknown=["knows.*"]), "is about a tuple"),
        (one_item(labels=[], unknown=[3]), "a concept's name is text"),
        (one_item(labels=["person.*"]), "in `labels`"),
    ],
)
def test_a_bad_wildcard(record, says):
    with pytest.raises(InputError, match=says):
        true_and_open(examples_of([record]))


def test_a_wildcard_is_renamed_and_drafted_as_its_concept():
    examples = examples_of([one_item(labels=["PER"], unknown=["PER.*", "MISC.*", "Place.*"])])
    assert not any("*" in concept.name for concept in draft_ontology(examples).concepts)
    (example,) = Renamer({"PER": "person", "MISC": None}, SCHEMA.ontology, None)(examples)
    assert example.items[0]["unknown"] == ["person.*", "place.*"]


@pytest.mark.parametrize(
    ("label", "depth", "expected"),
    [
        ("singer", 1, [{"person"}, PEOPLE]),
        ("singer", 2, [{"person", "artist"}, {"painter", "singer"}]),
        ("singer", 3, [{"person", "artist", "singer"}, set()]),
        ("athlete", 2, [{"person", "athlete"}, set()]),
        ("city", 1, [{"place"}, {"city", "country"}]),
        ("date", 1, [{"date"}, set()]),
    ],
)
def test_coarse_counts_levels_from_the_kind(label, depth, expected):
    examples = examples_of([one_item(labels=[label])])
    kept = coarse(examples, depth, SCHEMA.graph)
    assert true_and_open(kept) == expected
    assert not list(violations_in(CONSTRAINTS, kept))
    assert examples[0].record == one_item(labels=[label])


def test_coarse_on_tuples_missed_labels_and_unlabelled_items():
    items = [{"id": 0, "labels": ["singer"], "unknown": ["date"]}, {"id": 1}, {"id": 2, "labels": []}]
    record = {"items": items, "tuples": [{"of": [0, 1], "labels": ["likes"]}], "missed": ["hates"]}
    (example,) = coarse(examples_of([record]), 1, SCHEMA.graph)
    assert example.items == [{"id": 0, "labels": ["phrase"], "unknown": ["date", "phrase.*"]}, *items[1:]]
    assert true_and_open([example], 2) == [{"knows"}, {"likes", "hates"}]
    assert example.record["missed"] == ["knows"]


def test_coarse_in_a_graph_gives_away_no_finer_class():
    graph = ilp_of("concept a\nconcept b is-a a\nconcept c is-a a, b").constraints.schema.graph
    (example,) = coarse(examples_of([{"items": [{"id": 0, "labels": ["c"]}]}]), 2, graph)
    assert example.items == [{"id": 0, "labels": ["a", "b"], "unknown": ["b.*"]}]


def test_check_accepts_partial_labels(cli):
    Path("a.kb").write_text(TYPES)
    write_jsonl(Path("a.jsonl"), [one_item(labels=["person"], unknown=["person.*"])])
    assert cli("check", "a.kb", "--labels", "a.jsonl").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("baseline", ["loss=nll", "labelled=fine", "second=self_training(0.2)"])
def test_the_program_of_coarse_labels_scores_the_subtypes_apart(cli, baseline):
    settings = ("words=embedding", "steps=30", "size=1", "share=0.5", baseline)
    done = cli("run", "programs/fewnerd_coarse.kb", "--out", "out", *(f"--set={one}" for one in settings))
    assert (done.status, "break a constraint" in done.err, "micro F1, leaves" in done.out) == (0, False, True)
    metrics = metrics_in(Path("out"))
    subtypes = [one for name, one in metrics["inferred"].items() if "-" in name and one["support"]]
    right, gold = (sum(one["support"] * (one["recall"] if hit else 1) for one in subtypes) for hit in (True, False))
    assert metrics["averages"]["inferred"]["leaves"]["micro_f1"] <= 2 * right / (right + gold) + 1e-9
    assert metrics["violations"]["inferred"] == 0
