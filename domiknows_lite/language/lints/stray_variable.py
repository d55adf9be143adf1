"""A free variable that looks mistyped: it occurs once, or only in the conclusion.

In a condition, a variable that occurs once means "some item", which is usually meant. It is reported only with a
further sign of a slip.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from itertools import pairwise

import networkx as nx

from domiknows_lite.language.expressions import EXAMPLE
from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.language.syntax import Expression
from domiknows_lite.language.variables import BINDERS, Use, Variable
from domiknows_lite.util.errors import InputWarning

_MOST_VARIABLES = 32  # a rule with more is refused when it is compiled


def check(subject: Subject) -> Iterator[InputWarning]:
    for whole, variables in subject.expressions:
        free = [variable for variable in variables if not variable.binder]
        if len(free) > _MOST_VARIABLES or whole.kind == "application":
            continue
        if misspelled := [variable.name for variable in free if _is_misspelled_example(variable)]:
            for written in misspelled:
                hint = f"Did you mean `{EXAMPLE}`? If it is meant, write `_{written.text}`."
                yield InputWarning("stray-variable", f"`{written.text}` stands for every item", written.source, hint)
            continue
        strays = {variable: reason for variable in free if (reason := _reason(variable, whole, variables))}
        if not strays:
            strays = dict.fromkeys(_broken_link(free), "occurs only once")
        elif len(strays) == len(free) > 1:  # as in `a(x) or b(y)`, where the first is the one that is meant
            del strays[free[0]]
        for variable, reason in strays.items():
            if not (name := variable.name.text).startswith("_"):
                hint = f"{_suggestion(variable, variables)}If it is meant, write `_{name}`."
                yield InputWarning("stray-variable", f"`{name}` {reason}", variable.name.source, hint)


def _is_misspelled_example(variable: Variable) -> bool:
    name = variable.name.text
    if name.startswith("_") or any(use.path[-1].kind != "attribute" for use in variable.uses):
        return False
    return bool(difflib.get_close_matches(name.casefold(), [EXAMPLE], cutoff=0.8))


def _reason(variable: Variable, whole: Expression, variables: list[Variable]) -> str:
    uses, once = variable.uses, len(variable.uses) == 1
    free = [other for other in variables if not other.binder and other is not variable]
    every = "so the rule is about every other item"
    if whole.kind == "iff" and free and len({use.path[1] is whole.operands[0] for use in uses}) == 1:
        return f"occurs only {'once' if once else 'on one side of `<->`'}, {every}"
    if free and all(map(_is_in_conclusion, uses)):
        is_guarded = any(_polarity(use) <= 0 and (not once or _companions(use, free)) for use in uses)
        return "" if is_guarded else f"occurs only {'once, ' * once}in the conclusion, {every}"
    if not once:
        return ""
    if free and _polarity(uses[0]) > 0 and not _is_in_condition(uses[0]) and not _companions(uses[0], free):
        return f"occurs only once, {every}"
    binder = next((outer.kind for outer in reversed(uses[0].path) if outer.kind in BINDERS), None)
    if binder and not _is_in_condition(uses[0]) and not _companions(uses[0], variables):
        return f"occurs only once, and this `{binder}` does not range over it"
    is_lone_test = free and uses[0].path[-1].kind != "application" and not _companions(uses[0], variables)
    near = _near_name(variable, variables)
    is_later = near and (near.binder or len(near.uses) > 1 or variables.index(near) < variables.index(variable))
    return "occurs only once" if is_lone_test or is_later else ""


def _is_in_condition(use: Use) -> bool:
    for outer, inner in pairwise(use.path):
        if outer.kind != "implies":
            return False
        if inner is outer.operands[0]:
            return True
    return False


def _is_in_conclusion(use: Use) -> bool:
    return use.path[0].kind == "implies" and not _is_in_condition(use)


def _polarity(use: Use) -> int:
    """1 where the rule demands the formula that holds this use, -1 where it forbids it, and 0 for either."""
    polarity = 1
    for outer, inner in pairwise(use.path):
        if outer.kind == "negation" or (outer.kind == "implies" and inner is outer.operands[0]):
            polarity = -polarity
        elif outer.kind in ("iff", "count", "sum"):
            return 0
    return polarity


def _atom(use: Use) -> Expression:
    """The application or comparison that a use belongs to."""
    for expression in reversed(use.path):
        if expression.kind == "comparison":
            return expression
        if expression.kind in ("negation", "conjunction", "disjunction", "implies", "iff", *BINDERS):
            break
    return use.path[-1]


def _companions(use: Use, variables: list[Variable]) -> list[Variable]:
    """The variables that have another use in the same application or comparison."""
    atom = _atom(use)
    return [v for v in variables if any(other is not use and _atom(other) is atom for other in v.uses)]


def _near_name(variable: Variable, variables: list[Variable]) -> Variable | None:
    """A variable that is spelled almost alike. Numbered names, and those that stand side by side, differ on purpose."""
    beside = _companions(variable.uses[0], variables)
    stem = variable.name.text.rstrip("0123456789_")
    others = {
        other.name.text.casefold(): other
        for other in variables
        if other not in beside and other.name.text.rstrip("0123456789_") != stem
    }
    name = variable.name.text.casefold()
    near = [text for text in difflib.get_close_matches(name, others, cutoff=0.65) if abs(len(text) - len(name)) <= 1]
    return others[near[0]] if near else None


def _broken_link(free: list[Variable]) -> list[Variable]:
    """The later of two single variables that would have joined a condition, as in `r(x, y) and r(w, z) -> r(x, z)`."""
    ends = [
        variable
        for variable in free
        if len(variable.uses) == 1
        and not variable.name.text.startswith("_")
        and _is_in_condition(use := variable.uses[0])
        and len(use.path[-1].variables) > 1
    ]
    if len(ends) != 2:
        return []
    links = nx.Graph((v, id(_atom(use))) for v in free for use in v.uses if _is_in_condition(use))
    return [] if nx.has_path(links, *ends) else ends[1:]


def _suggestion(variable: Variable, variables: list[Variable]) -> str:
    """The name that is spelled most alike, or else the others that could stand here, the least used first."""
    if near := _near_name(variable, variables):
        return f"Did you mean `{near.name.text}`? "
    use = variable.uses[0]
    taken = {one.name.text for one in (variable, *_companions(use, variables))}
    others = [
        v for v in variables if v.name.text not in taken and (not v.binder or any(v.binder is e for e in use.path))
    ]
    fewest = min((len(other.uses) for other in others), default=0)
    names = dict.fromkeys(f"`{other.name.text}`" for other in others if len(other.uses) == fewest)
    return f"Did you mean {' or '.join(list(names)[:3])}? " if names else ""
