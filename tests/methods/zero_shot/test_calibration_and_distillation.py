"""A made-up model whose faults are known, so that it is known what should mend them."""

import random
import re

import pytest
from chat_server import yes

import domiknows_lite as dk

TREE = "concept animal\nconcept bird is-a animal\nconcept owl is-a bird\nconcept plant\ndisjoint animal, plant\n"
CLASSES = {"owl": ["animal", "bird", "owl"], "bird": ["animal", "bird"], "plant": ["plant"]}


def records(count, start=0):
    sorts = [list(CLASSES)[number % 3] for number in range(count)]
    return [
        {"items": [{"id": 0, "text": f"{sort} {n}", "labels": CLASSES[sort]}]} for n, sort in enumerate(sorts, start)
    ]


def answering(chance_of):
    def answer(prompt, _):
        sort, concept = re.search(r"that (\w+).* is an? (\w+)\?", prompt).groups()
        return yes(chance_of(concept, concept in CLASSES[sort]) + random.Random(prompt).uniform(-0.02, 0.02))

    return answer


def f1(model):
    return model.metrics["averages"]["inferred"]["all"]["micro_f1"]


@pytest.mark.slow
def test_without_labels_the_bias_keeps_the_answers_that_timid_ancestors_would_erase(server):
    server.answer = answering(lambda concept, true: 0.05 if not true else 0.3 if concept == "animal" else 0.55)
    data = {"test": records(45)}
    raw, calibrated = (
        dk.run(text=f"{TREE}learn * with {server.learner(options)}", data=data)
        for options in (", calibrate = false", "")
    )
    assert (f1(raw) < 0.4, f1(calibrated) > 0.75) == (True, True)


@pytest.mark.slow
def test_dev_mends_a_model_that_always_says_yes_and_the_test_labels_play_no_part(server, tmp_path):
    server.answer = answering(lambda _, true: 0.95 if true else 0.7)
    text, test = f"{TREE}learn * with {server.learner()}", records(9)
    assert f1(dk.run(text=text, data={"test": test})) < 0.9
    assert f1(dk.run(text=text, data={"dev": records(6, 100), "test": test}, out=tmp_path / "a")) == 1
    wrong = [{"items": [one["items"][0] | {"labels": ["plant"]}]} for one in test]
    misled = dk.run(text=text, data={"dev": records(6, 100), "test": wrong})
    assert list(misled.predict(test)) == list(dk.load(tmp_path / "a").predict(test))


@pytest.mark.slow
@pytest.mark.parametrize(("constrained", "expected"), [("true", 0.40 / 0.46), ("false", 0.4)])
def test_a_student_learns_the_teachers_marginals_and_then_needs_no_teacher(server, tmp_path, constrained, expected):
    """With animal 0.4 and bird 0.9, the three valid labellings weigh 0.06, 0.04 and 0.36."""
    server.answer = lambda prompt, _: yes(0.4 if "an animal" in prompt else 0.9)
    teacher, items = server.learner(", calibrate = false"), [{"items": [{"id": 0, "text": "x", "features": [1.0]}]}]
    text = f"""concept animal\nconcept bird is-a animal\nlearn * with mlp(features, dropout = 0)
train with distillation({teacher}, constrained = {constrained}), epochs = 150,
    optimizer = adam(lr = 0.1, weight_decay = 0)"""
    dk.run(text=text, data={"train": items}, out=tmp_path / "run")
    (result,) = dk.load(tmp_path / "run").predict([{"items": [{"id": 0, "text": "new", "features": [1.0]}]}])
    assert result["items"][0]["scores"]["animal"] == pytest.approx(expected, abs=0.02)
    assert len(server.requests) == 2
