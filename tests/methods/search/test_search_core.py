"""The flip space and the beam, against enumeration and the ILP."""

import math
import os
import random
import re
import zlib
from itertools import product

import numpy as np
import pytest
from brute_force import BruteForce
from random_problems import random_ontology, random_record
from random_terms import NUMBERS, RandomLanguage
from support import ROOT, examples_of, ilp_of, ontology_of

from domiknows_lite.inference.results import decode, scores_of
from domiknows_lite.methods.search.beam import beam_search, best_states
from domiknows_lite.methods.search.flips import FlipSpace
from domiknows_lite.methods.search.layout import Layout
from domiknows_lite.methods.search.states import LinearScorer, States
from domiknows_lite.util.errors import InputError

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 25)))
SORTS = ["structure", "rules", *NUMBERS]
TAXONOMY = "\n".join(re.findall("(?m)^partition .*", (ROOT / "tests/stored/released/taxonomy.kb").read_text()))


class Problem:
    """Some examples, each starting from the worst labels that the constraints allow."""

    def __init__(self, text, records, **options):
        ontology = ontology_of(text)
        self.ilp, self.truths = ilp_of(ontology), [BruteForce(ontology, record) for record in records]
        self.scores = scores_of(self.ilp, examples_of(records))
        gains, self.layout = self.scores.gains, Layout(self.scores.frame)
        worst = decode(self.ilp, self.scores.evidence, np.where(np.isfinite(gains), -gains, gains))
        self.start = States(np.flatnonzero(worst.answered), worst.labels[self.layout.atoms[worst.answered]])
        self.space = FlipSpace(self.ilp.constraints, self.layout, gains, np.isfinite(gains), **options)
        self.local = self.space.penalised(LinearScorer(np.where(np.isfinite(gains), gains, 0)[self.layout.atoms]))

    def chosen(self, states):
        """Each state's true decisions, as enumeration names them."""
        found = []
        for example, values in zip(states.example, states.values, strict=True):
            located = map(self.scores.frame.locate, self.layout.atoms[example, values])
            true = {(name, *(item["id"] for item in items)) for name, items in located}
            found.append(true - self.truths[example].given)
        return found

    def objectives(self, states):
        return [self.truths[e].objective(own) for e, own in zip(states.example, self.chosen(states), strict=True)]

    def allowed(self, example):
        truth = self.truths[example]
        masks = product((False, True), repeat=len(truth.decisions))
        sets = ({atom for atom, on in zip(truth.decisions, mask, strict=True) if on} for mask in masks)
        return [own for own in sets if truth.objective(own) > -math.inf]


class Arbitrary:
    """A score with no structure at all, so that only seeing every output finds the best."""

    def __init__(self, problem):
        self.problem = problem

    @staticmethod
    def of_set(true):
        return zlib.crc32(repr(sorted(true)).encode())

    def of_states(self, states):
        return np.array([self.of_set(own) for own in self.problem.chosen(states)], float)

    def of_moves(self, states, moves):
        return self.of_states(moves.applied(states))


def random_problem(seed, sort, **options):
    if sort in NUMBERS:
        language = RandomLanguage(random.Random(f"{seed} {sort}"), sort)
        return Problem(language.text, [language.record(ontology_of(language.text), 8) for _ in range(3)], **options)
    rng = random.Random(seed)
    text = random_ontology(rng, sort == "rules")
    return Problem(text, [random_record(rng, ontology_of(text), 8) for _ in range(3)], **options)


def taxonomy_problem(items=1, **options):
    rng, names = random.Random(0), [name for name in ontology_of(TAXONOMY).by_name if name != "thing"]
    records = [
        {"items": [{"id": n, "scores": {name: rng.random() for name in names}} for n in range(items)]} for _ in range(4)
    ]
    return Problem(TAXONOMY, records, **options)


@pytest.mark.slow
@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_move_is_allowed_and_every_allowed_flip_is_a_move(seed, sort):
    problem = random_problem(seed, sort)
    states = problem.start
    for _ in range(2):
        moves = problem.space.moves(states)
        successors = moves.applied(states)
        before, after = (np.array(problem.objectives(own)) for own in (states, successors))
        assert (after > -math.inf).all()
        gained = problem.local.of_moves(states, moves) - problem.local.of_states(states)[moves.parent]
        assert gained == pytest.approx(after - before[moves.parent], abs=1e-6)
        reached = set(zip(moves.parent.tolist(), map(frozenset, problem.chosen(successors)), strict=True))
        for parent, true in enumerate(problem.chosen(states)):
            truth = problem.truths[states.example[parent]]
            flipped = [frozenset(true ^ {atom}) for atom in truth.decisions]
            assert {(parent, own) for own in flipped if truth.objective(own) > -math.inf} <= reached
        states = successors.take(np.arange(0, len(moves), 3))


@pytest.mark.slow
@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_with_enough_flips_a_search_equals_enumeration_and_with_local_scores_the_ilp(seed, sort):
    problem = random_problem(seed, sort, flips=8)
    found = best_states(beam_search(problem.space, Arbitrary(problem), problem.start, 1, 1))
    assert problem.chosen(found) == [max(problem.allowed(e), key=Arbitrary.of_set) for e in problem.start.example]
    exact = decode(problem.ilp, problem.scores.evidence, problem.scores.gains)
    best = States(found.example, exact.labels[problem.layout.atoms[found.example]])
    found = best_states(beam_search(problem.space, problem.local, problem.start, 1, 1))
    assert problem.objectives(found) == pytest.approx(problem.objectives(best), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("concept a, b, c", 8**2),
        ("partition thing: a, b, c\npartition a: d, e", 4**2),
        ("concept a\nconcept b is-a a", 3**2),
    ],
)
def test_a_wide_beam_of_single_flips_meets_every_output_once(text, outputs):
    names = [name for name in ontology_of(text).by_name if name != "thing"]
    problem = Problem(text, [{"items": [{"id": n, "scores": dict.fromkeys(names, 0.3)} for n in range(2)]}] * 2)
    levels = list(beam_search(problem.space, Arbitrary(problem), problem.start, 100, 20, stop_at_optimum=False))
    met = States.joined([level.states for level in levels])
    assert np.bincount(met.example).tolist() == [outputs] * 2
    assert problem.chosen(best_states(levels)) == [max(problem.allowed(0), key=Arbitrary.of_set)] * 2


def test_a_beam_on_a_taxonomy_with_local_scores_equals_the_ilp():
    problem = taxonomy_problem(items=3)
    exact = decode(problem.ilp, problem.scores.evidence, problem.scores.gains)
    found = best_states(beam_search(problem.space, problem.local, problem.start, 4, 20))
    assert (problem.layout.flat(found.values) == exact.labels).all()
    assert (found.values != problem.start.values).any(axis=1).all()


def test_greedy_search_stops_at_a_local_optimum_which_restarts_escape():
    problem = Problem("concept a, b, c, d, e, f", [{"items": [{"id": 0}]}])
    scorer = Arbitrary(problem)
    levels = list(beam_search(problem.space, scorer, problem.start, 1, 100))
    climbed, end = np.concatenate([level.scores for level in levels]), best_states(levels)
    assert (np.diff(climbed) > 0).all()
    assert scorer.of_moves(end, problem.space.moves(end)).max() < climbed[-1]
    starts = States(np.zeros(30, int), np.random.default_rng(0).random((30, 7)) < [1, *[0.5] * 6])
    ends = [best_states(beam_search(problem.space, scorer, starts.take(np.array([n])), 1, 100)) for n in range(30)]
    assert len({own.values.tobytes() for own in ends}) > 1
    together = best_states(beam_search(problem.space, scorer, starts, 1, 100))
    assert problem.chosen(together) == [max(problem.allowed(0), key=Arbitrary.of_set)]


def test_depth_bounds_the_changes():
    problem = Problem("concept a, b, c, d", [{"items": [{"id": 0, "scores": dict.fromkeys("abcd", 0.9)}]}])
    assert [
        len(problem.chosen(best_states(beam_search(problem.space, problem.local, problem.start, 2, depth)))[0])
        for depth in (1, 3, 9)
    ] == [1, 3, 4]


def test_branching_keeps_the_cheapest_flips():
    record = {"items": [{"id": 0, "scores": {"a": 0.6, "b": 0.99, "c": 0.7, "d": 0.9}}]}
    problem = Problem("concept a, b, c, d", [record], branching=2)
    assert problem.chosen(problem.space.moves(problem.start).applied(problem.start)) == [{("b", 0)}, {("d", 0)}]


def test_too_many_moves_are_refused():
    with pytest.raises(InputError, match="more than 200,000 moves"):
        taxonomy_problem(items=50, flips=3)


@pytest.mark.parametrize("short", [0, 1])
def test_a_move_keeps_a_long_sum_to_the_unit(short):
    bought, prices = 2_500, random.Random(0).choices(range(9_000, 10_000), k=4_000)
    items = [{"id": n, "price": p, "scores": {"chosen": 0.9 if n == bought else 0.6}} for n, p in enumerate(prices)]
    budget = sum(prices[: bought + 1]) - short
    text = "concept chosen\nrule sum(x: x.price if chosen(x)) <= example.budget"
    problem = Problem(text, [{"items": items, "budget": budget}], branching=1)
    problem.start.values[0, 1 : 2 * bought : 2] = True
    (chosen,) = problem.chosen(problem.space.moves(problem.start).applied(problem.start))
    assert ("chosen", bought) in chosen and sum(prices[item] for _, item in chosen) <= budget
    assert len(chosen) == bought + 1 - short
