"""The search and the ILP over complete outputs, against enumeration, and how the ontology's rules are read."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from support import SOLVERS, ilp_of

from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.methods.coreference.entities.inference.agreement import TaskConcepts, read_agreement
from domiknows_lite.methods.coreference.entities.inference.exact import prove
from domiknows_lite.methods.coreference.entities.inference.local_search import search, search_one_task
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, Edges, Labelling, Potentials

RULES = {"tied": 1.0, "partly tied": 0.5, "loose": 0.0}


def random_potentials(seed, rules, mentions=3):
    random = np.random.default_rng(seed)
    edges = Edges(*np.array([(i, j) for i in range(mentions) for j in range(i, -1, -1)]).T)

    def labelling(column):
        between = random.normal(size=(len(column),) * 2)
        between[random.random(between.shape) < RULES[rules]] = BARRED
        np.fill_diagonal(between, 0)
        unary, along = random.normal(size=(mentions, len(column))), random.normal(size=(4, max(column) + 2)) / 2
        return Labelling(unary, np.array(column), random.integers(4, size=len(edges)), along, between)

    types, links = labelling([0, 1]), labelling([0, 1, 1])
    return Potentials(edges, random.normal(size=len(edges)), types, links, random.normal(size=(2, 3)) / 2)


def score_by_hand(potentials, output):
    total, (edges, types, links) = 0.0, output
    for mention, edge in enumerate(edges):
        total += potentials.edge[edge] + potentials.cross[types[mention], links[mention]]
        for scores, values in ((potentials.types, types), (potentials.links, links)):
            value, theirs = values[mention], values[potentials.edges.earlier[edge]]
            total += scores.unary[mention, value] + scores.between[value, theirs]
            total += scores.along[scores.context[edge], scores.column[value] if value == theirs else -1]
    return total


def choices(potentials):
    mentions = range(len(potentials.types.unary))
    edges = product(*(np.flatnonzero(potentials.edges.later == mention).tolist() for mention in mentions))
    return [list(edges), *(list(product(range(size), repeat=len(mentions))) for size in potentials.cross.shape)]


@cache
def best_by_enumeration(seed, rules):
    potentials = random_potentials(seed, rules)
    return max(score_by_hand(potentials, output) for output in product(*choices(potentials)))


def no_chains(potentials):
    loops = potentials.edges.loops
    return np.array([loops, 0 * loops, 0 * loops])


@pytest.mark.slow
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("rules", RULES)
def test_the_ilp_finds_the_best_output(rules, solver):
    for seed in range(12):
        potentials = random_potentials(seed, rules)
        proof = prove(potentials, no_chains(potentials), Solver(solver), 10)
        assert proof.proven
        assert score_by_hand(potentials, proof.output) == pytest.approx(best_by_enumeration(seed, rules))


@pytest.mark.parametrize("rules", RULES)
def test_the_search_nearly_always_finds_the_best_output(rules):
    hits = 0
    for seed in range(12):
        potentials = random_potentials(seed, rules)
        hits += score_by_hand(potentials, search(potentials, 4)) == pytest.approx(best_by_enumeration(seed, rules))
    assert hits >= 9


@pytest.mark.parametrize("solver", SOLVERS)
def test_with_no_time_for_the_ilp_the_incumbent_stands_unproven(solver):
    potentials = random_potentials(0, "loose", mentions=8)
    proof = prove(potentials, no_chains(potentials), Solver(solver), 1e-9)
    assert not proof.proven and np.isnan(proof.gap)
    assert proof.output.tolist() == no_chains(potentials).tolist()


@pytest.mark.parametrize("rules", RULES)
def test_from_any_start_no_change_of_one_variable_beats_the_search(rules):
    for seed in range(4):
        potentials = random_potentials(seed, rules, mentions=12)
        output = search(potentials, 1, np.random.default_rng(seed))
        found = score_by_hand(potentials, output)
        assert BARRED / 2 < found == pytest.approx(potentials.score(output))
        for mention in range(12):
            for task, values in enumerate((np.flatnonzero(potentials.edges.later == mention), range(2), range(3))):
                for value in values:
                    changed = output.copy()
                    changed[task, mention] = value
                    assert score_by_hand(potentials, changed) <= found + 1e-6


@pytest.mark.parametrize(("rules", "task"), [("tied", 0), ("loose", 0), ("tied", 1), ("tied", 2)])
def test_one_tasks_turn_is_its_best_answer_to_the_others(rules, task):
    for seed in range(10):
        potentials = random_potentials(seed, rules)
        given = np.array([[0, 2, 3 + seed % 3], [1, 1, 1], [2, 2, 2]])
        rivals = ([*given[:task], row, *given[task + 1 :]] for row in choices(potentials)[task])
        best = max(rivals, key=lambda output: score_by_hand(potentials, output))
        assert search_one_task(potentials, given, task, 1).tolist() == np.array(best).tolist()


def allowed(rule):
    ontology = f"""
        concept mention, page, famous
        disjoint mention, page
        partition mention: person, place, time
        concept corefers has-a anaphor: mention, antecedent: mention
        concept links_to has-a source: mention, target: page
        {rule}
    """
    words = TaskConcepts("corefers", ("person", "place", "time"), "links_to", "page")
    agreement = read_agreement(ilp_of(ontology).constraints, words)
    return {name: (cost == 0).astype(int).tolist() for name, cost in vars(agreement).items() if cost.any()}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("", {}),
        ("rule corefers(x, y) -> (person(x) <-> person(y))", {"types": [[1, 0, 0], [0, 1, 1], [0, 1, 1]]}),
        ("rule not (place(b) and corefers(a, b) and time(a))", {"types": [[1, 1, 1], [1, 1, 1], [1, 0, 1]]}),
        ("rule corefers(x, y) -> not time(x)", {"types": [[1, 1, 1], [1, 1, 1], [0, 0, 0]]}),
        ("rule corefers(x, y) -> (links_to(x, p) <-> links_to(y, p))", {"links": [1, 1, 0, 0, 0]}),
        ("rule corefers(x, y) and links_to(y, p) -> links_to(x, p)", {"links": [1, 1, 1, 0, 0]}),
        ("rule links_to(x, p) -> not time(x)", {"cross": [[1, 1], [1, 1], [1, 0]]}),
        # A tiny document would break each of these where a real one need not.
        ("rule corefers(x, y) -> count(z: person(z)) >= 3", {}),
        ("rule corefers(x, y) -> x.start < y.start + 50", {}),
        ("rule corefers(x, y) -> famous(x)", {}),
        ("rule corefers(x, y) -> person(x) weight 2", {}),
    ],
)
def test_agreement_is_read_from_what_a_rule_means(rule, expected):
    assert allowed(rule) == expected
