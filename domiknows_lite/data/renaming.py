"""Maps a file's labels to an ontology's concepts."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from domiknows_lite.data.example import BELOW, Example, Record
from domiknows_lite.data.parsing.label_cells import WrittenLabels, by_spelling_key, spelling_key
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, listing, placed

_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,18})(?:\.0*)?")


class Renamer:
    """Rewrites the labels of examples in place, by `rename` and else to the concept of the same name.

    A label that `rename` maps to None is dropped. Letter case matters only where it tells two names apart. A whole
    number that is no name stands for that member of a choice. `kind` is given to items that have none.
    """

    def __init__(self, rename: Mapping[str, str | None], ontology: Ontology, kind: str | None) -> None:
        names = {name: name for name in (*ontology.names, *ontology.choice_named)}
        self._exact = names | dict(rename)
        self._folded = _by_folded(names) | _by_folded(rename)
        self._members: dict[int, list[str]] = defaultdict(list)
        for choice in ontology.choices:
            for number, member in zip(choice.numbers or (), choice.members, strict=False):
                self._members[number].append(member)
        self._kind = kind

    def __call__(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            with placed(example.source):
                self._rename(example.record, ("unknown", "missed"))
                for entry in example.entries():
                    self._rename(entry, ("labels", "unknown", "known", "scores"))
                for item in example.items:
                    if kind := (item.get("kind") and self._concept(item["kind"])) or self._kind:
                        item["kind"] = kind
            yield example

    def _concept(self, label: Any) -> Any:
        if self._members and type(label) in (int, float):
            label = str(label)
        if not isinstance(label, str):
            return label
        if label in self._exact:
            return self._exact[label]
        if label.endswith(BELOW):
            above = self._concept(label.removesuffix(BELOW))
            return above and above + BELOW
        return self._folded[folded] if (folded := label.casefold()) in self._folded else self._member(label)

    def _find(self, text: str) -> str | None:
        if text in self._exact or text.casefold() in self._folded:
            return text
        return self._spellings.get(spelling_key(text))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return by_spelling_key(self._exact)

    def _member(self, label: str) -> str:
        whole = _WHOLE_NUMBER.fullmatch(label)
        members = self._members.get(int(whole[1]), []) if whole else []
        if len(members) > 1:
            hint = f'Write the member, or give the reader rename = {{"{label}": `{members[0]}`}}.'
            raise InputError(f"the label `{label}` fits {listing(f'`{m}`' for m in members)}", hint=hint)
        return members[0] if members else label

    def _rename(self, record: Record, keys: tuple[str, ...]) -> None:
        for key in keys:
            if (field := record.get(key)) is not None:
                if isinstance(field, WrittenLabels):
                    field = field.reread(self._find)
                if isinstance(field, list):
                    record[key] = [self._concept(label) for label in field if self._kept(label)]
                elif isinstance(field, dict):
                    record[key] = {self._concept(label): value for label, value in field.items() if self._kept(label)}

    def _kept(self, label: Any) -> bool:
        return label is None or self._concept(label) is not None


def _by_folded(names: Mapping[str, str | None]) -> dict[str, str | None]:
    uses = Counter(name.casefold() for name in names)
    return {name.casefold(): value for name, value in names.items() if uses[name.casefold()] == 1}
