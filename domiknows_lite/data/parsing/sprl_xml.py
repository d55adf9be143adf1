"""The XML of the spatial role labelling tasks, as sentences with their roles and relations."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from domiknows_lite.data.example import brief
from domiknows_lite.owl.safe_xml import XmlReader
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_text

ROLE_OF_TAG = {"TRAJECTOR": "trajector", "SPATIALINDICATOR": "indicator", "LANDMARK": "landmark"}
ROLE_OF_REFERENCE = {"trajector_id": "trajector", "spatial_indicator_id": "indicator", "landmark_id": "landmark"}
"""A relation's attributes, in the order of a triplet's parts."""


class Element(NamedTuple):
    """A role or a relation. The tag is in upper case, and the names of the attributes in lower case."""

    tag: str
    attributes: dict[str, str]
    source: Source

    def require(self, name: str) -> str:
        if name not in self.attributes:
            raise InputError(f"<{self.tag}> has no `{name}`", self.source)
        return self.attributes[name].strip()

    def offset(self, name: str) -> int:
        try:
            return int(self.require(name))
        except ValueError:
            raise InputError(f"`{name}` must be a whole number, not {brief(self.require(name))}", self.source) from None


@dataclass
class Sentence:
    id: str | None
    source: Source
    text: str = ""
    roles: list[Element] = field(default_factory=list)
    relations: list[Element] = field(default_factory=list)


def read_sentences(path: Path | str) -> list[Sentence]:
    return _Collector(read_text(path), display_name(path)).collect()


class _Collector:
    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._reader = XmlReader(text, Path(name))
        self._reader.parser.EntityDeclHandler = self._refuse_entity
        self._reader.parser.SkippedEntityHandler = self._refuse_entity
        self._sentences: list[Sentence] = []
        self._in_sentence = self._in_text = False

    def collect(self) -> list[Sentence]:
        self._reader.read(self._start, self._end, self._characters)
        if not self._sentences:
            raise InputError("there is no <SENTENCE> element in it", Source(self._name))
        return self._sentences

    def _refuse_entity(self, name: str, *_: Any) -> None:
        raise self._reader.error(f"`{name}` is an XML entity, and those are never expanded", "Write its text in place.")

    def _start(self, tag: str, raw_attributes: dict[str, str]) -> None:
        tag, attributes = tag.upper(), {name.lower(): value for name, value in raw_attributes.items()}
        source = Source(self._name, self._reader.parser.CurrentLineNumber)
        if self._in_text:
            raise InputError(f"<TEXT> holds only text, not <{tag}>", source)
        if tag == "SENTENCE":
            if self._in_sentence:
                raise InputError("a <SENTENCE> starts inside another", source)
            self._sentences.append(Sentence(attributes.get("id"), source))
            self._in_sentence = True
        elif tag == "RELATION" or tag in ROLE_OF_TAG:
            if not self._in_sentence:
                raise InputError(f"<{tag}> is outside any <SENTENCE>", source)
            sentence = self._sentences[-1]
            (sentence.relations if tag == "RELATION" else sentence.roles).append(Element(tag, attributes, source))
        elif tag == "TEXT" and self._in_sentence:
            if self._sentences[-1].text:
                raise InputError("the sentence has a second <TEXT>", source)
            self._in_text = True

    def _end(self, tag: str) -> None:
        self._in_text = False
        self._in_sentence &= tag.upper() != "SENTENCE"

    def _characters(self, text: str) -> None:
        if self._in_text:
            self._sentences[-1].text += text
