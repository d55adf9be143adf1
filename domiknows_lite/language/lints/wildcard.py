"""An underscore that is used twice, as if it were Prolog's wildcard."""

from __future__ import annotations

from collections.abc import Iterator

from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.util.errors import InputWarning


def check(subject: Subject) -> Iterator[InputWarning]:
    for _, variables in subject.expressions:
        for variable in variables:
            if variable.name.text == "_" and variable.uses[1:]:
                message = "`_` is an ordinary variable, so this is the same item as the first `_`"
                hint = "For any two items, give each a name, as in `_a` and `_b`."
                yield InputWarning("wildcard", message, variable.uses[1].name.source, hint)
