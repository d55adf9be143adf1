"""A record with a list of tokens and a list of their tags, as Hugging Face's data sets have them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from domiknows_lite.data.documents import Document, ItemShape
from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.options import Names, attribute_name, folded
from domiknows_lite.data.parsing.chunk_tags import NO_TAG, decode_tags, detect_scheme
from domiknows_lite.data.parsing.json_values import is_whole, list_of, strings_of
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.rows import RowReader
from domiknows_lite.data.tokenizer import token_offsets
from domiknows_lite.util.errors import InputError, Source, counted, listing

_WORD_COLUMNS, _TAG_COLUMNS = ("tokens", "words"), ("ner_tags", "tags", "labels", "ner", "label")
_NO_TAGS = (None, -1, -100)


@dataclass
class TaggedRows:
    """`word` and `tag` name the two columns, and `names` has the tag of each number."""

    shape: ItemShape = field(default_factory=ItemShape)
    word: str | None = None
    tag: str | None = None
    names: Sequence[str] | None = None
    scheme: str | None = None
    _keys: dict[tuple[str, ...], tuple[str | None, str | None]] = field(default_factory=dict, init=False)
    _seen: set[str] = field(default_factory=set, init=False)
    _detected: str = field(default="prefix", init=False)

    def is_tagged(self, row: Record, source: Source) -> bool:
        word = self._columns(row, source)[0]
        return word is not None and isinstance(row[word], list)

    def _columns(self, row: Record, source: Source) -> tuple[str | None, str | None]:
        if (keys := tuple(map(str, row))) not in self._keys:
            header = Names(keys, source)

            def first(names: Sequence[str]) -> str | None:
                return next((keys[place] for name in names if (place := header.find(name)) is not None), None)

            word = first([self.word] if self.word else _WORD_COLUMNS)
            if self.word and not word and not first(["text"]):
                raise header.missing(self.word, "`word`")
            if self.tag:
                tag = next((keys[place] for place in header.labels([self.tag], "`tag`")), None)
            elif (tag := first(_TAG_COLUMNS)) is None and word:
                found = [key for key in keys if key.lower().endswith(("tags", "labels"))]
                if len(found) > 1:
                    choices = listing(f"`{key}`" for key in found)
                    raise InputError(f"each of {choices} may hold the tags", source, "Name one with the option `tag`.")
                tag = next(iter(found), None)
            self._keys[keys] = word, tag
        return self._keys[keys]

    def survey(self, row: Record, source: Source) -> list[str] | None:
        """The row's tags by name, which also go towards telling the scheme."""
        key = self._columns(row, source)[1]
        if key is None or row[key] is None:
            return None
        tags = [tag if type(tag) is str else self._name(tag, key, source) for tag in list_of(row[key], key, source)]
        if not self._seen.issuperset(tags):
            self._seen.update(strings_of(tags, key, source))
            self._detected = ""
        return tags

    def _name(self, tag: Any, key: str, source: Source) -> str:
        if tag in _NO_TAGS:
            return NO_TAG
        tag = int(tag) if is_whole(tag) else tag
        if type(tag) is int and self.names is None:
            hint = 'Give the reader names = ["O", "B-PER", ...], or save the data as Parquet or with `save_to_disk`.'
            raise InputError(f"`{key}` holds numbers, and the file does not say which tags they are", source, hint)
        if type(tag) is not int or not self.names or not 0 <= tag < len(self.names):
            raise InputError(f"`{key}` holds {brief(tag)}, which is no tag and the number of none", source)
        return self.names[tag]

    def example(
        self, row: Record, classes: Mapping[str, list[str]], format: str, source: Source, remarks: Remarks
    ) -> Example:
        word, tag = self._columns(row, source)
        tokens, tags = strings_of(row[str(word)], str(word), source), self.survey(row, source)
        document = Document(tokens, fields={k: v for k, v in row.items() if k not in (word, tag) and v is not None})
        if tags is not None:
            if len(tags) != len(tokens):
                raise InputError(f"there are {counted(len(tokens), 'token')} and {counted(len(tags), 'tag')}", source)
            self._detected = self._detected or self.scheme or detect_scheme(self._seen)
            document.entities = decode_tags(tags, self._detected, lambda _: source) if tags else []
        if isinstance(text := row.get("text"), str) and token_offsets(text, tokens):
            document.text = text
        lists = {k: v for k, v in document.fields.items() if isinstance(v, list) and len(v) == len(tokens)}
        document.columns = {attribute_name(str(key)): cells for key, cells in lists.items()}
        document.style = {"word": word, "tag": tag, "names": self.names or classes.get(str(tag))}
        return document.example(self.shape, format, source, remarks)


@dataclass
class TaggedRowReader(RowReader):
    """Also reads rows in memory that have tokens. Unless those are expected, text or numbers make one item."""

    tagged: TaggedRows = field(default_factory=TaggedRows)
    is_expected: bool = False

    def example(self, row: Record, numeric: tuple[Any, ...] | None, source: Source) -> Example:
        fields = {folded(str(key)): value for key, value in row.items()}
        is_row = fields.keys() & {folded(self.text or "text"), "features", "scores", "known"} or any(
            isinstance(value, int | float) for key, value in fields.items() if key not in ("id", "label", "class")
        )
        if (self.is_expected or not is_row) and self.tagged.is_tagged(row, source):
            return self.tagged.example(row, {}, "huggingface", source, Remarks())
        return super().example(row, numeric, source)
