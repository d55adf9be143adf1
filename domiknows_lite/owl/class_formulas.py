"""Class expressions as formulas.

A part that cannot be expressed becomes whichever of true and false weakens the axiom, so the formula never demands more
than the axiom does.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import cast

from domiknows_lite.ontology import formulas as f
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import Term
from domiknows_lite.owl.vocabulary import OwlVocabulary

Claim = f.Formula | bool
"""A formula, or a truth value where it has simplified to one."""

EXISTENTIAL = "it asks for an item that the example need not hold; `existentials` makes it bind"
REFLEXIVE = "it relates an item to itself; naming the property in `existentials` makes it bind"
DATA = "it is about data values"
INDIVIDUALS = "it is about particular individuals"
MIXED = "it mixes an n-ary relation with concepts of another arity"
SHACL = "no rule can say this SHACL constraint"
MALFORMED = "it is not well-formed OWL 2"


def negation(claim: Claim) -> Claim:
    if isinstance(claim, bool):
        return not claim
    return claim.operand if isinstance(claim, f.Not) else f.Not(claim)


def conjunction(claims: Iterable[Claim]) -> Claim:
    return _joined(f.And, claims, True)


def disjunction(claims: Iterable[Claim]) -> Claim:
    return _joined(f.Or, claims, False)


def _joined(kind: type[f.And | f.Or], claims: Iterable[Claim], neutral: bool) -> Claim:
    operands: list[f.Formula] = []
    for claim in list(claims):  # All are worked out, so that every reason to skip is noted.
        if not isinstance(claim, bool):
            operands += cast(tuple[f.Formula, ...], f.children(claim)) if isinstance(claim, kind) else [claim]
        elif claim != neutral:
            return claim
    return kind(tuple(operands)) if len(operands) > 1 else operands[0] if operands else neutral


def implication(condition: Claim, consequence: Claim) -> Claim:
    if isinstance(condition, bool) or isinstance(consequence, bool):
        return disjunction([negation(condition), consequence])
    return f.Implies(condition, consequence)


def for_all(variables: tuple[str, ...], body: Claim) -> Claim:
    return body if isinstance(body, bool) or not variables else f.ForAll(variables, body)


class Translator:
    """Translates class expressions, and gathers in `reasons` why parts were left out.

    `positive` is a part's polarity: True under an even number of negations.
    """

    def __init__(self, vocabulary: OwlVocabulary, all_bind: bool, named: Collection[str]) -> None:
        self.vocabulary, self.all_bind, self.named = vocabulary, all_bind, named
        self.reasons: list[str] = []

    def left_out(self, reason: str, positive: bool = True) -> bool:
        """Note why a part is left out, and return the truth value that replaces it."""
        self.reasons.append(reason)
        return positive

    def link(self, role: Term, subject: str, target: str, positive: bool) -> Claim:
        """The claim that the property `role` holds from the variable `subject` to `target`."""
        if t.head_of(role) == t.INVERSE:
            return self.link(role[1], target, subject, positive)
        if role in (t.TOP_PROPERTY, t.BOTTOM_PROPERTY):
            return role == t.TOP_PROPERTY
        if role not in self.vocabulary.properties:
            return self.left_out(MIXED if role in self.vocabulary.positions else MALFORMED, positive)
        if positive and subject == target and not self._is_named(role):
            return self.left_out(REFLEXIVE)
        return f.Atom(self.vocabulary.properties[role], (subject, target))

    def arity(self, expression: Term) -> int:
        """The length of the tuples that the expression is a class of: 0 for items."""
        if isinstance(expression, str):
            return len(self.vocabulary.tuple_parts.get(expression, ()))
        return max(map(self.arity, expression[1:]), default=0) if expression[0] in (t.AND, t.OR, t.NOT) else 0

    def claim(self, expression: Term, about: str | tuple[str, ...], positive: bool, depth: int = 0) -> Claim:
        """The claim that the variable `about`, or the tuple of variables, is in the class `expression`."""
        match expression:
            case t.OWL_THING | t.OWL_NOTHING:
                return expression == t.OWL_THING
            case str():
                if self.arity(expression) != (0 if isinstance(about, str) else len(about)):
                    return self.left_out(MIXED, positive)
                return f.Atom(self.vocabulary.classes[expression], (about,) if isinstance(about, str) else about)
            case (t.AND, *operands):
                return conjunction(self.claim(operand, about, positive, depth) for operand in operands)
            case (t.OR, *operands):
                return disjunction(self.claim(operand, about, positive, depth) for operand in operands)
            case (t.NOT, operand):
                return negation(self.claim(operand, about, not positive, depth))
            case (t.SOME, role, filler):
                return self._at_least(1, role, filler, about, positive, depth)
            case (t.AT_LEAST, bound, role, filler):
                return self._at_least(bound, role, filler, about, positive, depth)
            case (t.ONLY, role, filler):
                return _denial(self._at_least(1, role, (t.NOT, filler), about, not positive, depth))
            case (t.AT_MOST, bound, role, filler):
                return _denial(self._at_least(bound + 1, role, filler, about, not positive, depth))
            case (t.EXACTLY, *rest):
                return self._exactly(rest, about, positive, depth)
            case (t.SELF, role):
                return (
                    self.link(role, about, about, positive)
                    if isinstance(about, str)
                    else self.left_out(MIXED, positive)
                )
            case (t.SAME_VALUES | t.DISJOINT_VALUES, one, other) if isinstance(about, str):
                return self._compared(one, other, expression[0] == t.SAME_VALUES, about, positive, depth)
            case (t.UNSUPPORTED, *_):
                return self.left_out(SHACL, positive)
            case ("ObjectOneOf" | "ObjectHasValue", *_):
                return self.left_out(INDIVIDUALS, positive)
        return self.left_out(DATA if expression[0].startswith("Data") else MALFORMED, positive)

    def _compared(self, one: Term, other: Term, same: bool, about: str, positive: bool, depth: int) -> Claim:
        """That two properties have the same values, or else none in common."""
        value = _variable(depth)

        def follows(first: Term, second: Term) -> Claim:
            link = self.link(second, about, value, positive == same)
            return implication(self.link(first, about, value, not positive), link if same else negation(link))

        return for_all((value,), conjunction([follows(one, other), follows(other, one) if same else True]))

    def _exactly(self, arguments: list[Term], about: str | tuple[str, ...], positive: bool, depth: int) -> Claim:
        # Each half holds a copy of the filler, so nesting would double the formula at every level.
        if _exact_depth(arguments[2]) >= 8:
            return self.left_out("it nests `exactly` over 8 deep", positive)
        return conjunction(self.claim((half, *arguments), about, positive, depth) for half in (t.AT_LEAST, t.AT_MOST))

    def _at_least(
        self, bound: int, role: Term, filler: Term, about: str | tuple[str, ...], positive: bool, depth: int
    ) -> Claim:
        if not bound:
            return True
        if not isinstance(about, str):  # A tuple has exactly one of each part.
            position = self.vocabulary.positions.get(role, len(about))
            if position >= len(about):
                return self.left_out(MIXED, positive)
            return bound == 1 and self.claim(filler, about[position], positive, depth)
        if positive and not (self.all_bind or self._is_named(role)):
            return self.left_out(EXISTENTIAL)
        other = _variable(depth)
        body = conjunction([self.link(role, about, other, positive), self.claim(filler, other, positive, depth + 1)])
        if body is False:
            return False
        counted = f.Atom(self.vocabulary.classes[t.OWL_THING], (other,)) if body is True else body
        return f.Exists((other,), counted) if bound == 1 else f.Count((other,), counted, ">=", bound)

    def _is_named(self, role: Term) -> bool:
        return self.vocabulary.properties.get(role[1] if t.head_of(role) == t.INVERSE else role) in self.named


def _variable(depth: int) -> str:
    return "yzw"[depth] if depth < 3 else f"y{depth}"


def _denial(claim: Claim) -> Claim:
    """The negation of `some` or `min`, written as `only` or `max` where it can be."""
    match claim:
        case f.Count(variables, body, ">=", bound):
            return f.Count(variables, body, "<=", bound - 1)
        case f.Exists(variables, f.And((link, *rest))):
            return for_all(variables, implication(link, negation(conjunction(rest))))
    return negation(claim)


def _exact_depth(expression: Term) -> int:
    if not isinstance(expression, tuple):
        return 0
    return (expression[0] == t.EXACTLY) + max(map(_exact_depth, expression[1:]), default=0)
