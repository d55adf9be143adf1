"""XML parsing that reads no other file and expands no runaway entity."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.parsers import expat

from domiknows_lite.ontology.model import MAX_NESTING
from domiknows_lite.owl.places import place_in
from domiknows_lite.util.errors import InputError, Source

XML = "http://www.w3.org/XML/1998/namespace"
MAX_ENTITY_CHARACTERS = 1000
MAX_DEPTH = 4 * MAX_NESTING + 20
"""RDF/XML takes up to four elements for each level of a class expression."""

_MAX_GROWTH = 20
_REFERENCE = re.compile(r"&([^&;#\s]+);")
_PREDEFINED = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)


class XmlReader:
    """Calls back for each element. A name is its namespace and its local part, joined."""

    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self.prefixes: dict[str, str] = {}
        self._entity_sizes = dict(_PREDEFINED)
        self.parser = expat.ParserCreate(namespace_separator="")
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._start_doctype
        self.parser.EntityDeclHandler = self._declare_entity
        self.parser.AttlistDeclHandler = self._declare_attribute
        self.parser.EndDoctypeDeclHandler = self._check_growth
        self.parser.StartNamespaceDeclHandler = lambda prefix, iri: self.prefixes.setdefault(prefix or "", iri or "")

    def read(
        self,
        start: Callable[[str, dict[str, str]], Any],
        end: Callable[[str], Any] | None = None,
        characters: Callable[[str], Any] | None = None,
    ) -> None:
        self.parser.StartElementHandler = start
        self.parser.EndElementHandler = end
        self.parser.CharacterDataHandler = characters
        try:
            self.parser.Parse(self.text, True)
        except expat.ExpatError as error:
            place = place_in(self.text, self.path, error.lineno, error.offset + 1)
            raise InputError(f"this is not well-formed XML: {expat.ErrorString(error.code)}", place) from None

    def place(self) -> Source:
        return place_in(self.text, self.path, self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber + 1)

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(message, self.place(), hint)

    def _start_doctype(self, _name: str, system: str | None, _public: str | None, _has_subset: bool) -> None:
        if system:
            raise self.error(f"the DOCTYPE refers to `{system}`, and external XML entities are never read")

    def _declare_entity(self, name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            raise self.error(
                f"`{name}` is an external XML entity, and those are never read", "Write its text in place."
            )
        if is_parameter:
            raise self.error(f"`{name}` is an XML parameter entity, and those are never expanded")
        used = _REFERENCE.findall(value)
        if later := [other for other in used if other not in self._entity_sizes]:
            raise self.error(f"the XML entity `{name}` uses `{later[0]}`, which is not declared before it")
        size = len(value) + sum(self._entity_sizes[other] for other in used)
        if size > MAX_ENTITY_CHARACTERS:
            raise self.error(f"the XML entity `{name}` expands to over {MAX_ENTITY_CHARACTERS:,} characters")
        self._entity_sizes.setdefault(name, size)

    def _declare_attribute(self, _element: str, name: str, _type: str, default: str | None, _required: bool) -> None:
        if default is not None:
            raise self.error(f"the DOCTYPE gives the attribute `{name}` a default value, which is not supported")

    def _check_growth(self) -> None:
        grown = sum(self._entity_sizes.get(match[1], 0) for match in _REFERENCE.finditer(self.text))
        if grown > _MAX_GROWTH * len(self.text) + 2**20:
            raise self.error(f"XML entities would expand the file to over {_MAX_GROWTH} times its size")


class _RootFoundError(Exception):
    """Stops the parser at the first element."""


def root_tag(text: str, path: Path) -> str:
    def stop(tag: str, _: dict[str, str]) -> None:
        raise _RootFoundError(tag)

    try:
        XmlReader(text, path).read(stop)
    except _RootFoundError as root:
        return str(root)
    return ""
