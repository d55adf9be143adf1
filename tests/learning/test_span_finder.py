"""Spans that a learner finds, held against scoring every span as an item."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from support import examples_of, read_jsonl, write_jsonl
from toy_task import metrics_in

from domiknows_lite.data.spans import span_items
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.found_spans import MAX_WORDS
from domiknows_lite.learning.metrics.evaluation import score
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.util.errors import InputError

PROGRAM = """concept entity
partition entity: person, firm
concept work_for has-a employee: person, employer: firm
rule entity(x) and entity(y) -> x.end <= y.start or y.end <= x.start
data train = jsonl("train.jsonl")
data test = jsonl("test.jsonl")
let words = bilstm(embedding(16), hidden = 8)
learn person, firm with span_finder(words, longest = 3, keep = 0.5, hidden = 16)
learn work_for with mlp(spans(words), hidden = 16)
train with iml, epochs = 12, batch = 4, optimizer = adam(lr = 0.02)
"""


def sentence(rng):
    person, firm = rng.choice(["Ada", "Hugo Bask", "Nora"]).split(), rng.choice(["Acme Steel Ltd", "Borel"]).split()
    before, verb = rng.choice(["", "so", "and then"]).split(), rng.choice(["joined", "sued"])
    ends = np.cumsum([len(before), len(person), 1, len(firm)]).tolist()
    items = [
        {"id": "p", "start": ends[0], "end": ends[1], "labels": ["person"]},
        {"id": "f", "start": ends[2], "end": ends[3], "labels": ["firm"]},
    ]
    tuples = [{"of": ["p", "f"], "labels": ["work_for"]}] * (verb == "joined")
    return {"tokens": [*before, *person, verb, *firm, "in", "May"], "items": items, "tuples": tuples}


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [sentence(rng) for _ in range(count)]


def untrained(seed=0, program=PROGRAM):
    torch.manual_seed(seed)
    plan = checked_plan(load_file("test.kb", program))
    return Assembly(plan, UserCode(bool), bool, examples_of(sentences(9))).network().eval()


def scored(network, records):
    return score(network, [network.extended(example) for example in examples_of(records)])


def spans_in(example):
    return [(item["start"], item["end"]) for item in example.items]


@pytest.mark.parametrize("seed", range(3))
def test_the_items_are_the_highest_of_all_spans(seed):
    network, records = untrained(seed), sentences(5, seed)
    finder = network.each_head()[0].learner
    for record, found in zip(records, scored(network, records).frame.examples, strict=True):
        (every,) = examples_of([{"tokens": record["tokens"], "items": span_items(record["tokens"], 3)}])
        logits = finder(Batch([every], torch.device("cpu")), np.arange(len(every.items))[:, None]).amax(1)
        best = logits.argsort(descending=True)[: -(-len(record["tokens"]) // 2)].tolist()
        assert set(spans_in(found)) == {spans_in(every)[place] for place in best}


def test_the_gold_spans_change_no_score():
    network, records = untrained(), sentences(6)
    as_kinds = [r | {"items": [item | {"kind": "entity"} for item in r["items"]]} for r in records]
    bare = scored(network, [{"tokens": record["tokens"], "items": []} for record in records])
    for given in (scored(network, records), scored(network, as_kinds)):
        assert list(map(spans_in, given.frame.examples)) == list(map(spans_in, bare.frame.examples))
        assert np.array_equal(given.gains, bare.gains)


def test_a_gold_label_is_on_a_decision_or_missed_and_never_missed_in_training():
    network, records = untrained(), sentences(20)
    expected = Counter(person=20, firm=20, entity=40, work_for=sum(len(record["tuples"]) for record in records))
    examples = [network.extended(example) for example in examples_of(records)]
    for training in (False, True):
        gold = Gold(network.train(training)(examples).evidence)
        decided = Counter(gold.frame.locate(atom)[0] for atom in np.flatnonzero(gold.labels & gold.counted))
        assert {name: (decided + gold.missed)[name] for name in expected} == expected
        assert bool(gold.missed.total()) is not training


def test_a_span_with_evidence_is_an_item_however_long():
    record = {"tokens": list("abcdefg"), "items": [{"id": "x", "start": 0, "end": 7, "known": {"firm": True}}]}
    assert (0, 7) in spans_in(scored(untrained(), [record]).frame.examples[0])


def test_false_spans_count_in_a_text_without_entities_and_not_in_an_unlabelled_one():
    tokens = ["so", "Ada", "left"]
    for items, counted in (([], True), (span_items(tokens, 1), False)):
        assert Gold(scored(untrained(), [{"tokens": tokens, "items": items}]).evidence).counted.any() == counted


@pytest.mark.parametrize("tokens", [[], ["Ada"]])
def test_the_shortest_texts(tokens):
    found = scored(untrained(), [{"tokens": tokens, "items": []}]).frame.examples[0]
    assert spans_in(found) == [(0, 1)] * len(tokens)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"tokens": ["a"] * (MAX_WORDS + 1), "items": []}, "the limit is 100,000"),
        ({"tokens": ["a"], "items": [{"id": n, "start": 0, "end": 1} for n in "xy"]}, "are one span"),
    ],
)
def test_bad_records(record, message):
    with pytest.raises(InputError, match=message):
        scored(untrained(), [record])


@pytest.mark.parametrize(
    ("learners", "message"),
    [
        ("learn person, firm with crossfit(span_finder(words))", "cannot stand inside another learner"),
        ("learn person with span_finder(words)\nlearn firm with span_finder(words)", "may use `span_finder` once"),
        ("concept r has-a a: firm, b: firm\nlearn r with span_finder(words)", "and no relation"),
        ("choice size of firm: big, small\nlearn size with span_finder(words)", "a yes/no concept"),
    ],
)
def test_check_refuses(cli, learners, message):
    lines = [learners if "span_finder" in line else line for line in PROGRAM.splitlines()]
    Path("a.kb").write_text("\n".join(lines))
    assert message in cli("check", "a.kb").err


@pytest.mark.slow
def test_it_learns_entities_and_relations_and_predicts_only_the_true_spans(cli):
    write_jsonl(Path("train.jsonl"), sentences(48))
    write_jsonl(Path("test.jsonl"), sentences(20, seed=1))
    Path("a.kb").write_text(PROGRAM)
    assert cli("run", "a.kb", "--out", "out").status == 0
    assert metrics_in(Path("out"))["averages"]["inferred"]["all"]["micro_f1"] > 0.85
    text = "so  Hugo Bask joined Borel in May"
    (result,) = read_jsonl(cli("predict", "out", text).out)
    assert [text[item["start_char"] : item["end_char"]] for item in result["items"]] == ["Hugo Bask", "Borel"]
    assert [(entry["of"], entry["labels"]) for entry in result["tuples"]] == [(["1:3", "4:5"], ["work_for"])]
    assert 'type": "person"' in cli("predict", "out", text, "--to", "spert").out.replace('":"', '": "')
