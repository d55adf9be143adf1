"""A chain of equivalences without brackets."""

from __future__ import annotations

from collections.abc import Iterator

from domiknows_lite.language.expressions import subexpressions
from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.util.errors import InputWarning


def check(subject: Subject) -> Iterator[InputWarning]:
    for whole, _ in subject.expressions:
        # Sources compare by their starts, and a bracket would stand before the left operand.
        chains = [
            inner.source
            for inner in subexpressions(whole)
            if inner.kind == "iff" and inner.operands[0].kind == "iff" and inner.operands[0].source == inner.source
        ]
        for source in dict.fromkeys(chains):
            message = "a chain of `<->` does not say that all are alike: it says that an even number are false"
            hint = "For all alike, write (a <-> b) and (b <-> c). If this is meant, write (a <-> b) <-> c."
            yield InputWarning("chained-iff", message, source, hint)
