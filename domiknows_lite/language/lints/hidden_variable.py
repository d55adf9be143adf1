"""A quantifier that binds a name which the rule uses outside it."""

from __future__ import annotations

from collections.abc import Iterator

from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.util.errors import InputWarning


def check(subject: Subject) -> Iterator[InputWarning]:
    for _, variables in subject.expressions:
        for variable in variables:
            if variable.binder and variable.hidden:
                name = variable.name.text
                message = f"this `{variable.binder.kind}` hides the outer `{name}`"
                hint = f"Inside it, `{name}` is another variable. Give one of the two a new name."
                yield InputWarning("hidden-variable", message, variable.name.source, hint)
