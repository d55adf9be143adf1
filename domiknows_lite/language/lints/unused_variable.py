"""A quantifier, a sum or a loop that never uses its variable."""

from __future__ import annotations

from collections.abc import Iterator

from domiknows_lite.language.expressions import subexpressions
from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.util.errors import InputWarning


def check(subject: Subject) -> Iterator[InputWarning]:
    for rule in (rule for rule in subject.rules if rule.loops):
        applied = {
            inner.name.text for inner in subexpressions(rule.formula) if inner.kind == "application" and inner.name
        }
        for looped in (name for loop in rule.loops for name in loop.names):
            if looped.text not in applied and not looped.text.startswith("_"):
                message, hint = (
                    f"`{looped.text}` is never used in this `for`",
                    f"If that is meant, write `_{looped.text}`.",
                )
                yield InputWarning("unused-variable", message, looped.source, hint)
    for _, variables in subject.expressions:
        for variable in variables:
            name, binder = variable.name.text, variable.binder
            if not binder or variable.uses or name.startswith("_"):
                continue
            if [operand.kind for operand in binder.operands] == ["constant"]:  # sum(x: 1) counts the items
                continue
            message = f"`{name}` is never used in this `{binder.kind}`"
            yield InputWarning("unused-variable", message, variable.name.source, f"If that is meant, write `_{name}`.")
