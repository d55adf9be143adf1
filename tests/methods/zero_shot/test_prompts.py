"""What is asked: descriptions, their defaults, and the questions that the ontology makes needless."""

import hashlib
import random
from pathlib import Path

import pytest
from chat_server import completion, yes
from support import read_jsonl, write_jsonl

import domiknows_lite as dk

RELATIONS = """
choice type: person, firm, place
concept work_for has-a employee: person, employer: firm
concept live_in has-a who: person, where: place
describe work_for "{employee} works for {employer}"
"""
PAIR = {
    "text": "Ann joined Acme.",
    "year": 1999,
    "items": [{"id": 0, "text": "Ann", "age": 30}, {"id": 1, "text": "Acme", "age": 5}],
}


def prompts(server, ontology, record, options=""):
    server.answer = lambda *_: yes(0.9)
    model = dk.run(text=f"{ontology}\nlearn * with {server.learner(options)}")
    list(model.predict([record]))
    return [prompt.removesuffix(" Answer yes or no.") for prompt in server.prompts]


@pytest.mark.parametrize(
    ("description", "question"),
    [
        (None, 'Is it true that "Ann" is a young person?'),
        ("someone under 40", 'Is it true that "Ann" is someone under 40?'),
        ("A human being.", 'Is it true that "Ann" is a human being?'),
        ("Humans under 40.", 'Is it true that "Ann" is a young person (Humans under 40.)?'),
        ("Humans under 40", 'Is it true that "Ann" is a young person (Humans under 40)?'),
        ("A human. Under 40.", 'Is it true that "Ann" is a young person (A human. Under 40.)?'),
        ("{text} was {age} in {year}", "Is it true that Ann was 30 in 1999?"),
        ("Is {text} in {{the set}}?", "Is Ann in {the set}?"),
    ],
)
def test_the_question_on_an_item(server, description, question):
    ontology = "concept YoungPerson" + (f'\ndescribe YoungPerson "{description}"' if description else "")
    assert f"Ann joined Acme.\n\n{question}" in prompts(server, ontology, PAIR)


@pytest.mark.parametrize(
    ("description", "statement"),
    [
        (None, "Ann works for Acme"),
        ("is paid by", "Ann is paid by Acme"),
        ("Relates a person to a firm", "Ann works for Acme (Relates a person to a firm)"),
        ("the firm that pays one", "Ann works for Acme (the firm that pays one)"),
        ("{b} hired {a} at {a.age}", "Acme hired Ann at 30"),
    ],
)
def test_the_question_on_a_pair(server, description, statement):
    ontology = "concept works_for has-a a: thing, b: thing" + (
        f'\ndescribe works_for "{description}"' if description else ""
    )
    assert f"Ann joined Acme.\n\nIs it true that {statement}?" in prompts(server, ontology, PAIR)


@pytest.mark.parametrize(
    ("ontology", "text", "prompt"),
    [
        ("concept university", "Yale", "Is it true that Yale is a university?"),
        ("concept order", "Boil the pasta.", "Boil the pasta.\n\nIs it true that this text is an order?"),
        ('concept a\ndescribe a "Is {text} rude?"', "Go away now!", "Go away now!\n\nIs this text rude?"),
    ],
)
def test_a_lone_item_is_a_name_or_a_text(server, ontology, text, prompt):
    assert prompts(server, ontology, {"items": [{"id": 0, "text": text}]}) == [prompt]


def test_a_users_braces_stay_text(server):
    record = {"items": [{"id": 0, "text": "{question} {0.__class__}"}]}
    asked = prompts(server, 'concept code\ndescribe code "{text} is code"', record, ', prompt = "Q: {question}"')
    assert asked == ["Q: Is it true that {question} {0.__class__} is code?"]


@pytest.mark.parametrize("field", ["labels", "txt", "text.__class__"])
def test_a_gold_answer_or_a_missing_field_is_refused_before_any_call(cli, server, field):
    write_jsonl(Path("d.jsonl"), [{"items": [{"id": 0, "text": "Ann", "labels": ["person"]}]}])
    program = (
        f'concept person\ndescribe person "{{{field}}}"\ndata test = jsonl("d.jsonl")\nlearn * with {server.learner()}'
    )
    Path("p.kb").write_text(program)
    done = cli("run", "p.kb")
    assert (done.status, "d.jsonl:1" in done.err, f"has {{{field}}}" in done.err, server.requests) == (
        2,
        True,
        True,
        [],
    )


def at_random(prompt, _):
    """The same answer to the same prompt."""
    rng = random.Random(hashlib.sha256(prompt.encode()).digest())
    tokens = "ABC" if prompt.endswith("letter.") else ("yes", "no")
    return completion({token: rng.random() ** 3 + 1e-3 for token in tokens})


@pytest.mark.slow
def test_skipping_changes_no_label_where_the_run_says_so(cli, server):
    server.answer, labels, calls = at_random, {}, {}
    write_jsonl(Path("d.jsonl"), [{"items": [{"id": i, "text": f"n{e}{i}"} for i in range(3)]} for e in range(20)])
    for skip in ("true", "false"):
        learner = server.learner(f", skip = {skip}, calibrate = false")
        Path("p.kb").write_text(f'{RELATIONS}data test = jsonl("d.jsonl")\nlearn * with {learner}')
        done = cli("run", "p.kb", "--out", skip)
        assert ("cannot change the best labels" in done.err) is (skip == "true")
        labels[skip] = [
            ([item["labels"] for item in one["items"]], [(t["of"], t["labels"]) for t in one["tuples"] if t["labels"]])
            for one in read_jsonl(cli("predict", skip, "d.jsonl").out)
        ]
        calls[skip] = len(server.requests)
    assert labels["true"] == labels["false"]
    assert sum(len(tuples) for _, tuples in labels["true"]) >= 5
    assert calls["true"] < calls["false"] / 2


def test_nothing_is_asked_that_is_known_or_that_cannot_fit(server):
    items = [{"id": 0, "text": "Ann", "known": {"person": True}}, {"id": 1, "text": "Acme", "kind": "firm"}]
    assert prompts(server, RELATIONS, {"items": items}) == ["Ann Acme\n\nIs it true that Ann works for Acme?"]


def test_a_choice_is_not_asked_under_an_unlikely_concept(server):
    server.answer = lambda *_: completion({"A": 0.99, "B": 0.01})
    ontology = "choice sort: animal, plant\nchoice beast of animal: cat, dog\nchoice herb of plant: mint, sage"
    (result,) = dk.run(text=f"{ontology}\nlearn * with {server.learner()}").predict(["Tom"])
    assert (result["items"][0]["labels"], len(server.requests)) == (["animal", "cat"], 2)
