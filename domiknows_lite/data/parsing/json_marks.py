"""Entities and relations by character offsets, in the spellings of spaCy, Prodigy, doccano and Label Studio."""

from __future__ import annotations

from typing import Any

from domiknows_lite.data.example import Record, brief
from domiknows_lite.data.offsets import Link, Mark, Offsets
from domiknows_lite.data.parsing.json_values import fields_of, is_whole, others, whole
from domiknows_lite.ontology.model import THING
from domiknows_lite.util.errors import InputError, Source

UNNAMED_RELATION = "related"

_STARTS, _ENDS = ("start_char", "start_offset", "start"), ("end_char", "end_offset", "end")
_LABELS = ("label", "labels", "type")
_ENTITY_KEYS = ("start", *_STARTS, *_ENDS, *_LABELS, "id", "text", "token_start", "token_end")
_RELATION_KEYS = ("from_id", "to_id", *_LABELS, "direction", "head_span", "child_span")


def is_entity(value: Any) -> bool:
    """Whether this has offsets and a label, as no token or sentence has."""
    if isinstance(value, list):
        return len(value) == 3 and all(map(is_whole, value[:2])) and isinstance(value[2], str)
    keys = {key.lower() for key in value} if isinstance(value, dict) else set()
    return not any(keys.isdisjoint(names) for names in (_STARTS, _ENDS, _LABELS))


def offsets_of(member: Record, source: Source) -> Offsets:
    start, end = (next((key for key in keys if key in member), keys[-1]) for keys in (_STARTS, _ENDS))
    return whole(member, start, source), whole(member, end, source)


def labels_of(member: Record, source: Source) -> list[str]:
    given: Any = next((member[key] for key in _LABELS if member.get(key) is not None), [])
    labels = given if isinstance(given, list) else [given]
    if not all(type(label) in (str, int) and str(label).strip() for label in labels):
        raise InputError(f"{brief(given)} is not the name of a label, in {brief(member)}", source)
    return [str(label).strip() for label in labels]


class Marks:
    """The `marks` and `links` of one text. A relation finds its ends by their ids, or by their offsets."""

    def __init__(self, source: Source) -> None:
        self.marks: list[Mark] = []
        self.links: list[Link] = []
        self.by_id: dict[str, Mark | None] = {}
        """None for an id that entities in two places have."""
        self._by_offsets: dict[Offsets, Mark] = {}
        self._source = source

    def add_entity(self, value: Any) -> None:
        if isinstance(value, list) and 2 <= len(value) <= 4:
            value = dict(zip(("start", "end", "label", "extra"), value, strict=False))
        member = fields_of(value, _ENTITY_KEYS, "an entity that is not `[start, end, label]`", self._source)
        offsets, quoted = offsets_of(member, self._source), member.get("text")
        attributes = {key: entry for key, entry in others(member, _ENTITY_KEYS).items() if entry not in ("", None)}
        labels = labels_of(member, self._source)
        mark = Mark([offsets], labels, self._source, quoted if isinstance(quoted, str) else None, attributes)
        self.marks.append(mark)
        self._by_offsets.setdefault(offsets, mark)
        if member.get("id") is not None:
            first = self.by_id.setdefault(name := str(member["id"]), mark)
            self.by_id[name] = first if first and first.fragments == mark.fragments else None

    def add_relation(self, value: Any) -> None:
        member = fields_of(value, _RELATION_KEYS, "a relation", self._source)
        head, tail = self._end(member, "from_id", "head_span"), self._end(member, "to_id", "child_span")
        direction = member.get("direction")
        for label in labels_of(member, self._source) or [UNNAMED_RELATION]:
            if direction != "left":
                self.links.append((head, tail, label))
            if direction in ("left", "bi"):
                self.links.append((tail, head, label))

    def _end(self, relation: Record, by_id: str, by_span: str) -> Mark:
        if isinstance(span := relation.get(by_span), dict):
            if (offsets := offsets_of(span, self._source)) not in self._by_offsets:  # Prodigy relates bare words too
                self.add_entity({"start": offsets[0], "end": offsets[1], "label": span.get("label") or THING})
            return self._by_offsets[offsets]
        if mark := self.by_id.get(name := str(relation.get(by_id))):
            return mark
        which = "two entities" if name in self.by_id else "no entity"
        raise InputError(f"`{by_id}` of the relation {brief(relation)} is the id of {which}", self._source)
