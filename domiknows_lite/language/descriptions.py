"""Puts the text of `describe` statements on their concepts and choices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from domiknows_lite.language import syntax
from domiknows_lite.ontology.model import THING, Ontology
from domiknows_lite.ontology.templates import check_template
from domiknows_lite.util.errors import Errors, InputError

MAX_DESCRIPTION_CHARACTERS = 10_000


def described(ontology: Ontology, statements: Sequence[syntax.Statement], errors: Errors) -> Ontology:
    """A file's statements come before those of its imports, and the first description of a name holds."""
    first: dict[str, syntax.Describe] = {}
    for statement in (one for one in statements if isinstance(one, syntax.Describe)):
        with errors.collecting():
            written, text = statement.name, str(statement.description.value)
            is_choice = written.text in ontology.choice_named
            name = written.text if is_choice else ontology.resolve(written.text, written.source)
            if name == THING:
                raise InputError("every item is a `thing`, so nothing is ever asked of it", written.source)
            if not text.strip() or len(text) > MAX_DESCRIPTION_CHARACTERS:
                message = f"a description has from 1 to {MAX_DESCRIPTION_CHARACTERS:,} characters"
                raise InputError(message, statement.description.source)
            check_template(text, statement.description.source)
            earlier = first.setdefault(name, statement)
            if earlier is not statement and earlier.source.file == statement.source.file:
                raise InputError(f"`{name}` is already described, on line {earlier.source.line}", written.source)
    if not first:
        return ontology
    texts = {name: str(statement.description.value) for name, statement in first.items()}
    return replace(
        ontology,
        concepts=tuple(replace(c, description=texts[c.name]) if c.name in texts else c for c in ontology.concepts),
        choices=tuple(replace(c, description=texts[c.name]) if c.name in texts else c for c in ontology.choices),
    )
