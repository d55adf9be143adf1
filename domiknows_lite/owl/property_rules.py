"""What OWL's axioms about properties say, as formulas. The reader and the writer both go by these."""

from __future__ import annotations

from collections.abc import Callable

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.class_formulas import Claim, conjunction, for_all, implication, negation
from domiknows_lite.owl.terms import Term

LinkClaim = Callable[[Term, str, str, bool], Claim]
"""That a property holds from one variable to another, given whether the axiom asserts it."""


def property_claim(axiom: Term, link: LinkClaim) -> Claim | None:
    """Free variables are distinct items. So transitivity and chains never force an item to be related to itself."""
    match axiom:
        case ("FunctionalObjectProperty", role):
            return _at_most_one(link(role, "x", "y", False))
        case ("InverseFunctionalObjectProperty", role):
            return _at_most_one(link(role, "y", "x", False))
        case ("SymmetricObjectProperty", role):
            return implication(link(role, "x", "y", False), link(role, "y", "x", True))
        case ("AsymmetricObjectProperty", role):
            return for_all(("x", "y"), implication(link(role, "x", "y", False), negation(link(role, "y", "x", False))))
        case ("ReflexiveObjectProperty", role):
            return link(role, "x", "x", True)
        case ("IrreflexiveObjectProperty", role):
            return negation(link(role, "x", "x", False))
        case ("TransitiveObjectProperty", role):
            steps = conjunction([link(role, "x", "y", False), link(role, "y", "z", False)])
            return implication(steps, link(role, "x", "z", True))
        case ("SubObjectPropertyOf", (t.CHAIN, *chain), role) if len(chain) > 1:
            between = ("y",) if len(chain) == 2 else tuple(f"y{number}" for number in range(1, len(chain)))
            stops = ("x", *between, "z")
            steps = conjunction(link(step, stops[n], stops[n + 1], False) for n, step in enumerate(chain))
            return for_all(between, implication(steps, link(role, "x", "z", True)))
        case ("SubObjectPropertyOf", narrow, wide) if t.head_of(narrow) != t.CHAIN:
            return for_all(("x", "y"), implication(link(narrow, "x", "y", False), link(wide, "x", "y", True)))
        case ("DisjointObjectProperties", one, other):
            return for_all(("x", "y"), implication(link(one, "x", "y", False), negation(link(other, "x", "y", False))))
    return None


def _at_most_one(link: Claim) -> Claim:
    return link is False or f.Count(("y",), f.Atom(THING, ("y",)) if link is True else link, "<=", 1)
