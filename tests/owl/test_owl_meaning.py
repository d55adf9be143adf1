"""What each construct compiles to, against OWL's set semantics on small worlds."""

import random
from itertools import product

import pytest
from owl.samples import compiled
from owl.worlds import random_world, satisfies

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.text import axiom_text
from domiknows_lite.util.errors import InputError

DECLARED = " ".join(
    [*(f"Declaration(Class(:{c}))" for c in "ABC"), *(f"Declaration(ObjectProperty(:{p}))" for p in "pqr")]
)
X, Y, Z = (f"Variable(:{name})" for name in "xyz")


def flipped(pairs):
    return {(b, a) for a, b in pairs}


def chained(first, second):
    return {(a, d) for a, b in first for c, d in second if b == c}


def distinct(pairs):
    return {(a, b) for a, b in pairs if a != b}


def texts(ontology):
    return sorted(axiom_text(axiom, ontology) for axiom in ontology.axioms)


PROPERTY_MEANINGS = {
    "SubObjectPropertyOf(:p :q)": lambda p, q, **_: p <= q,
    "SubObjectPropertyOf(ObjectInverseOf(:p) :q)": lambda p, q, **_: flipped(p) <= q,
    "EquivalentObjectProperties(:p :q :r)": lambda p, q, r, **_: p == q == r,
    "InverseObjectProperties(:p :q)": lambda p, q, **_: p == flipped(q),
    "InverseObjectProperties(:p :p)": lambda p, **_: p == flipped(p),
    "DisjointObjectProperties(:p :q :r)": lambda p, q, r, **_: not (p & q or p & r or q & r),
    "DisjointObjectProperties(:p ObjectInverseOf(:q))": lambda p, q, **_: not p & flipped(q),
    "FunctionalObjectProperty(:p)": lambda p, **_: len(dict(p)) == len(p),
    "InverseFunctionalObjectProperty(:p)": lambda p, **_: len(dict(flipped(p))) == len(p),
    "SymmetricObjectProperty(:p)": lambda p, **_: p == flipped(p),
    "AsymmetricObjectProperty(:p)": lambda p, **_: not p & flipped(p),
    "IrreflexiveObjectProperty(:p)": lambda p, **_: p == distinct(p),
    "TransitiveObjectProperty(:p)": lambda p, **_: distinct(chained(p, p)) <= p,
    "TransitiveObjectProperty(:p) IrreflexiveObjectProperty(:p)": lambda p, **_: chained(p, p) <= p == distinct(p),
    "SubObjectPropertyOf(ObjectPropertyChain(:p :q) :r)": lambda p, q, r, **_: distinct(chained(p, q)) <= r,
    "SubObjectPropertyOf(ObjectPropertyChain(:p ObjectInverseOf(:p) :q) :r)": (
        lambda p, q, r, **_: distinct(chained(chained(p, flipped(p)), q)) <= r
    ),
    "SubObjectPropertyOf(:p owl:bottomObjectProperty)": lambda p, **_: not p,
    "ObjectPropertyDomain(:p ObjectUnionOf(:A :B))": lambda p, A, B, **_: {(a,) for a, _ in p} <= A | B,
    "ObjectPropertyRange(:p ObjectComplementOf(:A))": lambda p, A, **_: not {(b,) for _, b in p} & A,
    "DisjointUnion(:A :B :C)": lambda A, B, C, **_: A == B | C and not B & C,
    "DisjointClasses(:A :B ObjectComplementOf(:C))": lambda A, B, C, **_: not A & B and A | B <= C,
    "SubClassOf(ObjectHasSelf(:p) :A)": lambda p, A, **_: {(a,) for a, b in p if a == b} <= A,
    f"DLSafeRule(Body(ObjectPropertyAtom(:p {X} {Y})) Head(ObjectPropertyAtom(:q {Y} {X}) ClassAtom(:A {Y})))": (
        lambda p, q, A, **_: flipped(p) <= q and {(b,) for _, b in p} <= A
    ),
    f"DLSafeRule(Body(ObjectPropertyAtom(:p {X} {Y}) ObjectPropertyAtom(:q {X} {Z})) "
    f"Head(ObjectPropertyAtom(:r {Y} {Z})))": (lambda p, q, r, **_: distinct(chained(flipped(p), q)) <= r),
    f"DLSafeRule(Body(ClassAtom(:A {X}) ClassAtom(:B {Y})) Head(SameIndividualAtom({X} {Y})))": (
        lambda A, B, **_: all(a == b for a, b in product(A, B))
    ),
    f"DLSafeRule(Body(ClassAtom(ObjectSomeValuesFrom(:p :A) {Y}) ClassAtom(:B {X}) "
    f"DifferentIndividualsAtom({X} {Y})) Head())": (
        lambda p, A, B, **_: all(x == y for y, z in p if (z,) in A for (x,) in B)
    ),
}


@pytest.mark.parametrize("axioms", PROPERTY_MEANINGS)
def test_a_construct_holds_in_just_the_worlds_it_should(axioms, tmp_path):
    ontology, rng, verdicts = compiled(tmp_path, f"{DECLARED} {axioms}"), random.Random(0), set()
    assert not ontology.skipped
    for _ in range(300):
        world = random_world(ontology, rng.randint(1, 3), rng, loops=rng.random() < 0.5)
        verdicts.add(expected := PROPERTY_MEANINGS[axioms](**world))
        assert satisfies(world, ontology) == expected, world
    assert verdicts == {True, False}


def random_class(rng, depth):
    """A class expression in functional syntax, and the function that gives its members in a world."""
    if not depth or rng.random() < 0.2:
        name = rng.choice([*"ABCABC", "Thing", "Nothing"])
        return f":{name}" if len(name) == 1 else f"owl:{name}", lambda w: w.get(name.replace("Thing", "thing"), set())
    (text, inner), (other_text, other) = random_class(rng, depth - 1), random_class(rng, depth - 1)
    name, backwards, n = rng.choice("pq"), rng.random() < 0.3, rng.randint(0, 2)
    role = f"ObjectInverseOf(:{name})" if backwards else f":{name}"

    def having(test):
        def members(w):
            pairs, filler = flipped(w[name]) if backwards else w[name], inner(w)
            return {(x,) for (x,) in w["thing"] if test([(b,) in filler for a, b in pairs if a == x])}

        return members

    return rng.choice(
        [
            (f"ObjectIntersectionOf({text} {other_text})", lambda w: inner(w) & other(w)),
            (f"ObjectUnionOf({text} {other_text})", lambda w: inner(w) | other(w)),
            (f"ObjectComplementOf({text})", lambda w: w["thing"] - inner(w)),
            (f"ObjectSomeValuesFrom({role} {text})", having(any)),
            (f"ObjectAllValuesFrom({role} {text})", having(all)),
            (f"ObjectMinCardinality({n} {role} {text})", having(lambda found: sum(found) >= n)),
            (f"ObjectMaxCardinality({n} {role} {text})", having(lambda found: sum(found) <= n)),
            (f"ObjectExactCardinality({n} {role} {text})", having(lambda found: sum(found) == n)),
        ]
    )


@pytest.mark.slow
def test_random_class_axioms_are_exact_and_by_default_true_of_every_part(tmp_path):
    rng = random.Random(1)
    relations = {"SubClassOf": set.issubset, "EquivalentClasses": set.__eq__, "DisjointClasses": set.isdisjoint}
    for _ in range(400):
        (left, in_left), (right, in_right) = (random_class(rng, rng.randint(0, 3)) for _ in range(2))
        head = rng.choice(list(relations))
        axiom = f"{DECLARED} {head}({left} {right})"
        bound, default = compiled(tmp_path, axiom, True), compiled(tmp_path, axiom)
        assert not bound.skipped
        for _ in range(12):
            size = rng.randint(1, 3)
            world = random_world(bound, size, rng)
            expected = relations[head](in_left(world), in_right(world))
            assert satisfies(world, bound) == expected, axiom
            if not default.skipped:
                assert satisfies(world, default) == expected, axiom
            if expected:
                part = {name: {members for members in held if size - 1 not in members} for name, held in world.items()}
                assert satisfies(world, default) and satisfies(part, default), axiom


@pytest.mark.parametrize(
    ("axiom", "expected"),
    [
        ("SubClassOf(ObjectUnionOf(:A :B) ObjectIntersectionOf(:C :D))", "A is-a C; A is-a D; B is-a C; B is-a D"),
        ("SubClassOf(:A ObjectComplementOf(ObjectUnionOf(:B :C)))", "disjoint A, B; disjoint A, C"),
        ("SubClassOf(ObjectIntersectionOf(:A :B) owl:Nothing)", "disjoint A, B"),
        ("SubClassOf(:A owl:Nothing)", "disjoint A, thing"),
        ("SubClassOf(owl:Thing ObjectUnionOf(:A :B))", "every thing is one of A, B"),
        ("DisjointUnion(:A :B :C)", "B is-a A; C is-a A; disjoint B, C; every A is one of B, C"),
        ("SubClassOf(owl:Thing ObjectAllValuesFrom(:p :A))", "p has-a object: A"),
        ("SubClassOf(ObjectSomeValuesFrom(:p owl:Thing) :A)", "p has-a subject: A"),
        (
            "ObjectPropertyRange(ObjectInverseOf(:p) ObjectIntersectionOf(:A :B))",
            "p has-a subject: A; p has-a subject: B",
        ),
        ("SubObjectPropertyOf(ObjectInverseOf(:p) ObjectInverseOf(:q))", "p is-a q"),
    ],
)
def test_the_graph_holds_what_it_can_under_one_source(axiom, expected, tmp_path):
    ontology = compiled(tmp_path, axiom)
    assert "; ".join(texts(ontology)) == expected
    assert len({axiom.source for axiom in ontology.axioms}) == 1


def test_existentials_bind_for_the_properties_named(tmp_path):
    axioms = "SubClassOf(:A ObjectSomeValuesFrom(:p :B)) SubClassOf(:A ObjectExactCardinality(1 :q))"
    at_most, some = "rule A(x) -> count(y: q(x, y)) <= 1", "rule A(x) -> (exists y: p(x, y) and B(y))"
    default = compiled(tmp_path, axioms)
    assert texts(default) == [at_most]
    assert [skip.reason.startswith("in part") for skip in default.skipped] == [False, True]
    assert texts(compiled(tmp_path, axioms, ["p"])) == [some, at_most]
    assert not compiled(tmp_path, f'Annotation(dk:existentials "true") {axioms}').skipped
    with pytest.raises(InputError, match="`A`, which is not an object property"):
        compiled(tmp_path, axioms, ["A"])


def test_different_from_is_no_relation_even_where_it_is_declared_as_one(tmp_path):
    body = f"ClassAtom(:A {X}) ClassAtom(:A {Y}) ObjectPropertyAtom(owl:differentFrom {X} {Y})"
    ontology = compiled(tmp_path, f"Declaration(ObjectProperty(owl:differentFrom)) DLSafeRule(Body({body}) Head())")
    assert (list(ontology.by_name), texts(ontology)) == (["thing", "A"], ["rule not (A(x) and A(y))"])


def test_reflexivity_binds_only_by_name(tmp_path):
    assert not compiled(tmp_path, "ReflexiveObjectProperty(:p)", True).axioms
    assert texts(compiled(tmp_path, "ReflexiveObjectProperty(:p)", ["p"])) == ["rule p(x, x)"]


def test_an_unbound_existential_still_implies_the_domain(tmp_path):
    axioms = "SubClassOf(:A ObjectSomeValuesFrom(:p :B)) SubObjectPropertyOf(:p :q) ObjectPropertyDomain(:q :C)"
    assert ConstraintGraph(compiled(tmp_path, f"{axioms} DisjointClasses(:A :C)")).unsatisfiable == ["A"]


@pytest.mark.parametrize(
    ("axiom", "kept", "reason"),
    [
        ("EquivalentClasses(:A ObjectIntersectionOf(:B DataSomeValuesFrom(:d xsd:int)))", ["A is-a B"], "data values"),
        ("EquivalentClasses(:A ObjectUnionOf(:B ObjectOneOf(:a)))", ["B is-a A"], "individuals"),
        ("HasKey(:A (:p) ())", [], "individuals"),
        ("NegativeObjectPropertyAssertion(:p :a :b)", [], "individuals"),
        ("DatatypeDefinition(:small DataComplementOf(xsd:int))", [], "data values"),
        (
            f"DLSafeRule(Body(ClassAtom(:A {X}) DataPropertyAtom(:d {X} {Y})) Head(ClassAtom(:B {X})))",
            [],
            "data values",
        ),
        (f"DLSafeRule(Body(ObjectPropertyAtom(:p {X} :a)) Head(ClassAtom(:B {X})))", [], "individuals"),
    ],
)
def test_what_has_no_meaning_here_is_listed(axiom, kept, reason, tmp_path):
    ontology = compiled(tmp_path, axiom)
    (skip,) = ontology.skipped
    assert texts(ontology) == kept
    assert reason in skip.reason and skip.reason.startswith("in part") == bool(kept)


@pytest.mark.parametrize("parts", [("first", "second", "third"), ("seller", "buyer", "broker")])
def test_a_class_with_roles_is_a_relation(parts, tmp_path):
    axioms = [f"ObjectPropertyDomain(:{role} :deal) ObjectPropertyRange(:{role} :Agent)" for role in parts]
    if parts[0] != "first":
        axioms += [f'AnnotationAssertion(dk:position :{role} "{n}")' for n, role in enumerate(parts, 1)]
    axioms += [
        f"SubClassOf(:sale :deal) SubClassOf(:sale ObjectSomeValuesFrom(:{parts[1]} :Firm)) SubClassOf(:deal :Event)"
    ]
    ontology = compiled(tmp_path, " ".join(axioms))
    assert {c.name: c.parts for c in ontology.concepts if c.parts} == {"deal": parts, "sale": parts}
    has_a = [f"deal has-a {part}: Agent" for part in parts]
    assert texts(ontology) == sorted([*has_a, f"sale has-a {parts[1]}: Firm", "sale is-a deal"])
    assert [skip.axiom for skip in ontology.skipped] == ["deal SubClassOf Event"]


@pytest.mark.parametrize(
    ("axioms", "cause"),
    [
        ('ObjectPropertyDomain(:p :A) AnnotationAssertion(dk:position :p "2")', "without a gap"),
        ('ObjectPropertyDomain(:p :A) AnnotationAssertion(dk:position :p "one")', "whole number"),
        ('Declaration(ObjectProperty(:p)) AnnotationAssertion(dk:position :p "1")', "named class as its domain"),
        ('Declaration(ObjectProperty(:p)) AnnotationAssertion(dk:parts :p "a, b")', "2 different names"),
        ('Annotation(dk:existentials "maybe")', "true or false"),
    ],
)
def test_mistakes_in_our_annotations_are_errors(axioms, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        compiled(tmp_path, axioms)
