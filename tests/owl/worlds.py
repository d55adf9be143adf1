"""Small finite worlds, and a plain evaluator of ontologies over them that shares no code with grounding."""

import operator
from itertools import permutations, product

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Cover, Disjoint, HasA, IsA

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_world(ontology, size, rng, loops=True):
    """Maps each concept to the tuples that it holds of. Densities vary, so that both verdicts come up."""
    world = {THING: {(item,) for item in range(size)}}
    for concept in ontology.concepts:
        density = rng.choice([0, 0.15, 0.5, 0.9, 1])
        tuples = product(range(size), repeat=len(concept.parts) or 1)
        world[concept.name] = {x for x in tuples if rng.random() < density and (loops or len(set(x)) == len(x))}
    return world


def satisfies(world, ontology):
    return all(axiom_holds(world, axiom) for axiom in ontology.axioms)


def axiom_holds(world, axiom):
    match axiom:
        case IsA(child, parent):
            return world[child] <= world[parent]
        case HasA(relation, position, concepts):
            return all(any((members[position],) in world[c] for c in concepts) for members in world[relation])
        case Disjoint(concepts):
            return sum(len(world[c]) for c in concepts) == len(set().union(*(world[c] for c in concepts)))
        case Cover(parent, members):
            return world[parent] <= set().union(*(world[member] for member in members))
    free = f.free_variables(axiom.formula)
    groundings = permutations(range(len(world[THING])), len(free))
    return all(is_true(world, axiom.formula, dict(zip(free, items, strict=True))) for items in groundings)


def is_true(world, formula, items):
    match formula:
        case f.Atom(concept, variables):
            return tuple(items[variable] for variable in variables) in world[concept]
        case f.Comparison(f.Item(left), sign, f.Item(right)):
            return OPERATORS[sign](items[left], items[right])
        case f.Exists(variables, body) | f.ForAll(variables, body) | f.Count(variables, body):
            choices = product(range(len(world[THING])), repeat=len(variables))
            values = [is_true(world, body, items | dict(zip(variables, c, strict=True))) for c in choices]
            if isinstance(formula, f.Count):
                return OPERATORS[formula.operator](sum(values), formula.bound)
            return any(values) if isinstance(formula, f.Exists) else all(values)
    values = [is_true(world, child, items) for child in f.children(formula)]
    return {
        f.Not: not values[0],
        f.And: all(values),
        f.Or: any(values),
        f.Implies: not values[0] or values[-1],
        f.Iff: values[0] == values[-1],
    }[type(formula)]
