import json
import os
import random
from itertools import permutations
from pathlib import Path

import pytest
from brute_force import BruteForce
from random_problems import random_ontology, random_record
from random_terms import RandomLanguage
from support import ROOT, ontology_of

from domiknows_lite.language.lints.tableau import Tableau
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Cover, Disjoint, HasA, IsA, Rule
from domiknows_lite.ontology.taxonomy import Taxonomy
from domiknows_lite.runs.programs import check_file

HEAD = """concept pet, big
concept cat, dog is-a pet
concept kitten is-a cat
disjoint cat, dog
concept r, s has-a a: thing, b: thing
concept chases has-a hunter: dog, prey: cat | big
choice digit: 0..3
choice size of big: 1..2
value total = sum(x: digit(x))
"""


def warnings_of(text, path="a.kb"):
    checked = check_file(Path(path), text=text)
    checked.errors.raise_all()
    return checked.plan.warnings


def found(text):
    return [(w.code, w.source.text[w.source.column - 1 : w.source.end_column - 1]) for w in warnings_of(text)]


@pytest.mark.parametrize(
    ("rule", "code", "span", "says"),
    [
        ("r(x, y) -> cat(z)", "stray-variable", "z", "Did you mean `x` or `y`?"),
        ("r(x, y) and big(y) -> cat(z) or dog(z)", "stray-variable", "z", "Did you mean `x`?"),
        ("cat(x) -> not big(y)", "stray-variable", "y", "occurs only once"),
        ("cat(x) -> r(x, y)", "stray-variable", "y", "every other item"),
        ("cat(x) -> count(y: r(z, y)) <= 1", "stray-variable", "z", "Did you mean `x`?"),
        ("cat(x) or big(y)", "stray-variable", "y", "Did you mean `x`?"),
        ("cat(x) <-> big(y)", "stray-variable", "y", "Did you mean `x`?"),
        ("cat(x) and y.n > 2 -> big(x)", "stray-variable", "y", "Did you mean `x`?"),
        ("r(head, dep) and cat(haed) -> dog(dep)", "stray-variable", "haed", "Did you mean `head`?"),
        ("r(x, y) and r(w, z) -> r(x, z)", "stray-variable", "w", "Did you mean `y`?"),
        ("sum(x: x.n if big(y)) <= 3", "stray-variable", "y", "Did you mean `x`?"),
        ("sum(x: y.n if big(x)) <= 3", "stray-variable", "y", "`sum` does not range over it"),
        ("sum(x: x.n * digit(y)) == example.n", "stray-variable", "y", "Did you mean `x`?"),
        ("count(x: cat(x) and big(y)) <= 1", "stray-variable", "y", "Did you mean `x`?"),
        ("exists x: cat(x) and big(y)", "stray-variable", "y", "Did you mean `x`?"),
        ("sum(x: x.n if big(x)) <= exmaple.n", "stray-variable", "exmaple", "Did you mean `example`?"),
        ("x.n > Example.n -> big(x)", "stray-variable", "Example", "Did you mean `example`?"),
        ("cat(x) -> exists x: big(x)", "hidden-variable", "x", "`exists` hides the outer `x`"),
        ("forall x: cat(x) -> sum(x: x.n) < 3", "hidden-variable", "x", "`sum` hides"),
        ("r(x, y) -> exists z: big(y)", "unused-variable", "z", "never used in this `exists`"),
        ("count(x, y: cat(x)) <= 1", "unused-variable", "y", "write `_y`"),
        ("for c in [cat, dog]: cat(x) -> big(x)", "unused-variable", "c", "this `for`"),
        ("for c in [cat, dog]: c(x) -> big(y)", "stray-variable", "y", "Did you mean `x`?"),
        ("r(_, x) and r(x, _) -> big(x)", "wildcard", "_", "ordinary variable"),
        (
            "cat(x) <-> big(x) <-> r(x, x) <-> s(x, x)",
            "chained-iff",
            "cat(x) <-> big(x) <-> r(x, x) <-> s(x, x)",
            "even",
        ),
        ("kitten(x) and dog(x) -> big(x)", "never-fires", "kitten(x) and dog(x)", "never fires"),
        ("chases(x, y) and cat(x) -> big(y)", "never-fires", "chases(x, y) and cat(x)", "never fires"),
        ("x == y -> r(x, y)", "never-fires", "x == y", "never one item"),
        ("digit(x) == 7 -> big(x)", "never-fires", "digit(x) == 7", "never fires"),
        ("kitten(x) -> pet(x)", "always-holds", "kitten(x) -> pet(x)", "changes nothing"),
        ("chases(x, y) -> pet(y) or big(y)", "always-holds", "chases(x, y) -> pet(y) or big(y)", "always"),
        ("count(x: cat(x)) >= 0", "always-holds", "count(x: cat(x)) >= 0", "always"),
        ("count(x: cat(x) and dog(x)) <= 1", "always-holds", "count(x: cat(x) and dog(x)) <= 1", "always"),
        ("count(x: big(x)) > 2 -> count(x: big(x)) != 1", "always-holds", None, "always"),
        ("digit(x) <= 3", "always-holds", "digit(x) <= 3", "always"),
        ("for c in [cat, dog]: c(x) -> pet(x)", "always-holds", "c(x) -> pet(x)", "always"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_slip_gets_one_warning(rule, code, span, says):
    text = f"{HEAD}rule {rule}"
    assert found(text) == [(code, span or rule)]
    assert says in str(warnings_of(text)[0])


@pytest.mark.parametrize(
    "rule",
    [
        "count(h: r(h, d)) <= 1",
        "exists h: r(h, d)",
        "cat(x) or dog(x)",
        "not r(x, y)",
        "r(x, y) -> cat(x)",
        "r(employee, employer) -> cat(employee)",
        "r(x1, x2) and s(x1, x3) -> cat(x1)",
        "big(r) and cat(w) -> dog(r)",
        "not (big(x) and cat(y))",
        "cat(x) -> not r(x, y)",
        "cat(x) -> big(y) -> r(x, y)",
        "r(x, y) -> (s(x, p) <-> s(y, p))",
        "r(x, y) <-> s(y, x)",
        "x.row == y.row -> digit(x) != digit(y)",
        "x.index == y.index + 1 -> big(x)",
        "x.n != y.n or r(x, y)",
        "cat(x) -> x.n <= example.budget + total and x.open == true",
        "sum(x: 1) <= total",
        "sum(x: x.n if r(x, y)) <= 3",
        "sum(x: digit(x) if x.row == y.row) == 6",
        "sum(x: x.n if big(x)) >= y.n",
        "cat(examples) -> examples.n > 2",
        "size(x) <= 2",
        "r(x, y) -> cat(_z)",
        "r(_a, x) and r(x, _b) -> big(x)",
        "r(_, x) -> big(x)",
        "cat(x) -> exists _y: big(x)",
        "(exists y: r(x, y)) -> exists y: s(x, y)",
        "(cat(x) <-> big(x)) <-> r(x, x)",
        "cat(x) <-> (big(x) <-> r(x, x))",
        "cat(x) and dog(y) -> r(x, y)",
        "cat(x) -> exists y: y == x and big(y)",
        "for a in pet.*: for b in pet.*: a(x) and b(x) -> big(x)",
    ],
)
def test_a_sensible_rule_gets_none(rule):
    assert found(f"{HEAD}rule {rule}") == []


def test_a_concept_that_a_program_forgets_to_learn(tmp_path):
    ontology = """concept token, animal, cat, dog, seen, flagged, page
        concept kitten is-a animal
        partition thing: yes, no
        concept links has-a a: thing, b: page
        rule seen(x) -> flagged(x)
    """
    program = 'data train = conll("a", kind = token)\nlearn cat, kitten, yes, links with mlp'
    assert found(ontology + program) == [("never-true", "dog")]
    assert found(ontology) == []
    (tmp_path / "base.kb").write_text(ontology + "concept fox")
    (warning,) = warnings_of(f'import "base.kb"\n{program}', tmp_path / "a.kb")
    assert (warning.source.line, "`dog` and `fox`" in warning.message) == (3, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted([*ROOT.glob("programs/*.kb"), *ROOT.glob("ontologies/*")]), ids=lambda p: p.name
)
def test_no_lint_fires_on_a_shipped_file(path):
    assert [str(warning) for warning in warnings_of(None, path)] == []


def test_commands_show_warnings_and_succeed(cli):
    Path("a.kb").write_text("concept a, b\n" + "rule a(x) -> b(yy)\n" * 22)
    Path("s.jsonl").write_text('{"items": [{"id": 1, "scores": {"a": 0.9}}]}\n')
    for done in (cli("check", "a.kb"), cli("infer", "a.kb", "s.jsonl")):
        assert done.status == 0
        assert done.err.startswith("warning: a.kb:2:16: `yy` occurs only once")
        assert (done.err.count("^^\n"), "2 more warnings" in done.err) == (20, True)
    listed = json.loads(cli("check", "a.kb", "--json").out)["warnings"]
    place = {"code": "stray-variable", "file": "a.kb", "line": 2, "column": 16, "end_line": 2, "end_column": 18}
    assert len(listed) == 22 and place.items() <= listed[0].items()


@pytest.mark.parametrize("seed", range(20))
def test_the_taxonomy_agrees_with_the_graph(seed):
    ontology = ontology_of(random_ontology(random.Random(seed), rules=False) + "\nconcept thing is-a c0" * (seed % 2))
    graph, taxonomy = ConstraintGraph(ontology), Taxonomy(ontology)
    for name in ontology.by_name:
        assert taxonomy.above(name) == set(graph.ancestors(name))
        assert taxonomy.under([name]) == set(graph.under((name,)))


@pytest.mark.slow
@pytest.mark.parametrize("with_terms", [False, True])
def test_what_the_tableau_refutes_has_no_model(with_terms):
    """Every part of a random rule is tried, as true and as false, on every valid labelling of a random example."""
    refuted = 0
    for seed in range(int(os.environ.get("PROPERTY_SEEDS", "150"))):
        rng = random.Random(seed)
        language = RandomLanguage(rng, "small")
        ontology = ontology_of(language.text if with_terms else random_ontology(rng, rules=True))
        tableau = Tableau(Taxonomy(ontology))
        parts = [
            p for a in ontology.axioms if isinstance(a, Rule) for p in f.walk(a.formula) if isinstance(p, f.Formula)
        ]
        claims = [(part, truth) for part in parts for truth in (True, False) if tableau.refutes(part, truth)]
        refuted += len(claims)
        for _ in range(3 if claims else 0):
            oracle = BruteForce(
                ontology, language.record(ontology, 8) if with_terms else random_record(rng, ontology, 8)
            )
            structure = [a for a in ontology.axioms if isinstance(a, IsA | HasA | Disjoint | Cover)]
            for true in (oracle.given | chosen for chosen in oracle.labellings()):
                if any(oracle.times_broken(axiom, true) for axiom in structure):
                    continue
                for part, truth in claims:
                    free = f.free_variables(part)
                    for items in permutations(oracle.items, len(free)):
                        assert oracle.holds(part, true, dict(zip(free, items, strict=True))) != truth, (seed, part)
    assert refuted > 10
