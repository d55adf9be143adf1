"""Maps a file's labels to an ontology's concepts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from domiknows_lite.data.example import Example, Record


class Renamer:
    """Rewrites the labels of examples in place, by `rename` and else to the concept of the same name.

    A label that `rename` maps to None is dropped. Letter case matters only where it tells two names apart. `kind` is
    given to items that have none.
    """

    def __init__(self, rename: Mapping[str, str | None], concepts: Collection[str], kind: str | None) -> None:
        self._exact = {name: name for name in concepts} | dict(rename)
        self._folded = _by_folded({name: name for name in concepts}) | _by_folded(rename)
        self._kind = kind

    def __call__(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            self._rename(example.record, ("unknown", "missed"))
            for entry in example.entries():
                self._rename(entry, ("labels", "unknown", "known", "scores"))
            for item in example.items:
                if kind := (item.get("kind") and self._concept(item["kind"])) or self._kind:
                    item["kind"] = kind
            yield example

    def _concept(self, label: Any) -> Any:
        if not isinstance(label, str):
            return label
        return self._exact[label] if label in self._exact else self._folded.get(label.casefold(), label)

    def _rename(self, record: Record, keys: tuple[str, ...]) -> None:
        for key in keys:
            if field := record.get(key):
                if isinstance(field, list):
                    record[key] = [self._concept(label) for label in field if self._kept(label)]
                elif isinstance(field, dict):
                    record[key] = {self._concept(label): value for label, value in field.items() if self._kept(label)}

    def _kept(self, label: Any) -> bool:
        return label is None or self._concept(label) is not None


def _by_folded(names: Mapping[str, str | None]) -> dict[str, str | None]:
    uses = Counter(name.casefold() for name in names)
    return {name.casefold(): value for name, value in names.items() if uses[name.casefold()] == 1}
