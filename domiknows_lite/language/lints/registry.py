"""Runs every lint. To add one, write a file with a `check` function, and list it here."""

from __future__ import annotations

from collections.abc import Collection

from domiknows_lite.language.lints import (
    chained_iff,
    hidden_variable,
    never_true,
    stray_variable,
    unused_variable,
    vacuous_rule,
    wildcard,
)
from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.util.errors import InputWarning

LINTS = (stray_variable, hidden_variable, unused_variable, wildcard, chained_iff, vacuous_rule, never_true)


def lint(file: LoadedFile, learned: Collection[str] = ()) -> list[InputWarning]:
    """The warnings about a file and its imports, in order of position. `learned` are the concepts with a learner."""
    subject = Subject(file, learned)
    warnings = [warning for module in LINTS for warning in module.check(subject)]
    return sorted(
        warnings, key=lambda w: (w.source.file != str(file.path), w.source.file, w.source.line, w.source.column)
    )
