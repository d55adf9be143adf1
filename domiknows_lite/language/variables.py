"""The variables of a rule or a value as they are written: what binds each, and where it is used."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from domiknows_lite.language.expressions import EXAMPLE, variable_names
from domiknows_lite.language.syntax import Expression, Name

BINDERS = ("exists", "forall", "count", "sum")


@dataclass(frozen=True, slots=True)
class Use:
    name: Name
    path: tuple[Expression, ...]
    """The expressions that hold it, from the whole down to the application, attribute or bare name."""


@dataclass(eq=False)
class Variable:
    """`binder` is the quantifier, count or sum that binds it, and None for a free variable."""

    name: Name
    """Where it is bound or, if it is free, first used."""
    binder: Expression | None
    uses: list[Use] = field(default_factory=list)
    hidden: Variable | None = None
    """The variable of the same name that cannot be reached inside `binder`."""


def variables_of(whole: Expression, values: Collection[str]) -> list[Variable]:
    """The free variables, and then the bound ones. `values` are the names of the ontology's values."""
    applied = variable_names(whole)
    free: dict[str, Variable] = {}
    bound: list[Variable] = []

    def used_names(expression: Expression) -> tuple[Name, ...]:
        if expression.kind == "bare_name" and (name := expression.name):
            is_other = name.text in values or name.text in ("true", "false")
            return () if is_other and name.text not in applied else (name,)
        return tuple(name for name in expression.variables if name.text != EXAMPLE or EXAMPLE in applied)

    def visit(path: tuple[Expression, ...], scope: Mapping[str, Variable]) -> None:
        expression = path[-1]
        if expression.kind in BINDERS:
            fresh = {name.text: Variable(name, expression, [], scope.get(name.text)) for name in expression.variables}
            bound.extend(fresh.values())
            scope = {**scope, **fresh}
        else:
            for name in used_names(expression):
                variable = scope.get(name.text) or free.setdefault(name.text, Variable(name, None))
                variable.uses.append(Use(name, path))
        for operand in expression.operands:
            visit((*path, operand), scope)

    visit((whole,), {})
    for variable in bound:
        variable.hidden = variable.hidden or free.get(variable.name.text)
    return [*free.values(), *bound]
