from functools import partial
from itertools import permutations

import pytest
from support import examples_of, ontology_of

from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import Task
from domiknows_lite.learning.candidates import CandidateContext, TypedTuples, all_tuples, near

SCHEMA = Schema(ontology_of("partition thing: word, mark\nconcept r has-a a: word, b: thing"))


def chosen(choose, record):
    (example,) = examples_of([record])
    tuples = partial(TypedTuples(SCHEMA, Task(("r",), 2)).tuples, example)
    return sorted(map(tuple, choose(CandidateContext(example, 2, tuples, None)).tolist()))


def test_all_tuples_are_those_whose_kinds_fit():
    items = [{"id": 0, "kind": "mark"}, {"id": 1, "kind": "word"}, {"id": 2}]
    assert chosen(all_tuples(), {"items": items}) == [(1, 0), (1, 2), (2, 0), (2, 1)]


@pytest.mark.parametrize("length", [1, 5, 200])
def test_near_equals_its_definition_and_a_placeholder_is_near_everything(length):
    items = [{"id": n, "start": n, "end": n + 1} for n in range(length)] + [{"id": "none"}]
    expected = [of for of in permutations(range(length + 1), 2) if length in of or abs(of[0] - of[1]) <= 3]
    assert chosen(near(3), {"tokens": ["w"] * length, "items": items}) == expected
