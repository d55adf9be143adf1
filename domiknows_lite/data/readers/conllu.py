"""CoNLL-U, the format of Universal Dependencies, and CoNLL-U Plus, which names its own columns."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option, check_switch
from domiknows_lite.data.parsing.chunk_tags import (
    OUTSIDE,
    check_chunk_options,
    chunk_record,
    decode_tags,
    detect_scheme,
    rereadable,
)
from domiknows_lite.data.parsing.conllu_lines import (
    COLUMNS_KEY,
    EMPTY,
    STANDARD_COLUMNS,
    WordLine,
    declared_columns,
    parse_comment,
    parse_word_line,
)
from domiknows_lite.data.spans import Entity, check_size
from domiknows_lite.util.errors import InputError, Source, counted, listing
from domiknows_lite.util.files import display_name, read_lines

log = logging.getLogger(__name__)

_WORD_CLASS_COLUMNS = ("upos", "xpos", "feats")
_LABEL_COLUMNS = (*_WORD_CLASS_COLUMNS, "deprel")
_KEPT_COMMENTS = {"sent_id": "id", "text": "text", "newdoc id": "document"}
_ENTITY_FIELDS = ("misc:ner", "misc:ne", "misc:name", "misc:namedentity")
_NOTHING = "*"
"""In a column of CoNLL-U Plus, a word that is annotated and is in no chunk."""

_Sentence = tuple[Record, list[WordLine], Source]


def read_conllu(
    path: Path | str,
    *,
    labels: str | None = "upos",
    arcs: bool = False,
    subtypes: bool = True,
    tags: bool = False,
    spans: int | None = None,
    mentions: bool = False,
    scheme: str | None = None,
) -> Iterator[Example]:
    """A sentence is an example and a word an item. With `arcs`, each dependency is a tuple of head and dependent.

    Without `subtypes`, a DEPREL such as `nmod:poss` is cut to its universal part, `nmod`. `labels` may also be a field
    of MISC or a column of CoNLL-U Plus, whose tags are read as `conll` reads them. Nothing else of those, or of DEPS,
    is read: they hold other layers of annotation, and so the answers to other tasks.
    """
    file = Source(display_name(path))
    column = labels.lower() if isinstance(labels, str) else labels
    if column is not None and (
        not isinstance(column, str) or column in {*STANDARD_COLUMNS} - {*_LABEL_COLUMNS, "misc"}
    ):
        wanted = '"upos", "xpos", "feats", "deprel", "misc", "misc:FIELD", a column of CoNLL-U Plus, or none'
        raise bad_option("labels", wanted, labels, file)
    check_switch("arcs", arcs, file)
    check_switch("subtypes", subtypes, file)
    check_chunk_options(tags, spans, mentions, scheme, file)
    if arcs and (spans or mentions):
        raise InputError("`arcs` join words, so they cannot go with `spans` or `mentions`", file)
    if arcs and column == "deprel":
        raise InputError("with `arcs`, DEPREL labels the arcs, so it cannot label the words too", file)
    lines = rereadable(path, lambda: read_lines(path))
    wants_chunks = bool(tags or spans or mentions or scheme)
    if column == "upos":
        column = _added_column(lines(), file) or ("misc" if wants_chunks else column)
    is_tagged = column is not None and column not in _LABEL_COLUMNS
    layer = _TagLayer(column, _sentences(lines(), file.file), scheme, file) if column and is_tagged else None
    if wants_chunks and not layer:
        hint = 'Name the tags with `labels`, as in labels = "misc".'
        raise InputError("`tags`, `spans`, `mentions` and `scheme` are for tags that mark chunks", file, hint)
    # Each of UPOS, XPOS and FEATS all but gives the other two away.
    attributes = ("lemma",) if column in _WORD_CLASS_COLUMNS else ("lemma", *_WORD_CLASS_COLUMNS)
    for record, words, source in _sentences(lines(), file.file):
        if not subtypes:
            words[:] = [word._replace(deprel=word.deprel.partition(":")[0]) for word in words]
        entities = layer.entities(words) if layer else None
        record |= chunk_record([word.form for word in words], entities, source, tags, spans, mentions)
        for item, word in () if spans or mentions else zip(record["items"], words, strict=True):
            item.update((name, value) for name in attributes if (value := getattr(word, name)) != EMPTY)
            own = item.pop("labels", None) if layer else _column_labels(word, column, arcs)
            if own is not None and not (arcs and EMPTY in (word.head, word.deprel)):
                item["labels"] = [*own, word.deprel] if arcs and word.head == "0" else own
        if arcs and (tuples := _arcs(record["items"], words, file.file)):
            record["tuples"] = tuples
        yield Example(record, source)


def _added_column(lines: Iterable[tuple[int, str]], file: Source) -> str | None:
    """In a file of CoNLL-U Plus without UPOS, the first column that the file adds."""
    for number, line in lines:
        if line.strip() and not line.lstrip().startswith("#"):
            break
        key, value = parse_comment(line.strip())
        if key == COLUMNS_KEY and "upos" not in (
            columns := declared_columns(value, Source(file.file, number, text=line))
        ):
            for added in (name for name in columns if name not in STANDARD_COLUMNS):
                log.info(f"{file} has no UPOS, so the labels are taken from {added.upper()}")
                return added
    return None


class _TagLayer:
    """The tags in one field of MISC, or in one added column."""

    def __init__(self, wanted: str, sentences: Iterable[_Sentence], scheme: str | None, file: Source) -> None:
        names = _ENTITY_FIELDS if wanted == "misc" else (wanted,)
        found: dict[str, set[str]] = {}
        for _, words, _ in sentences:
            for word in words:
                for name, tag in _fields(word).items():
                    found.setdefault(name, set()).update([tag] if name in names else ())
        if len(present := [name for name in names if name in found]) > 1:
            choices = listing(f'"{name}"' for name in present)
            raise InputError(f"each of {choices} may hold the entities", file, "Name one with `labels`.")
        if not present:
            others = f" It has {listing(f'`{name}`' for name in sorted(found))}." * bool(found)
            log.warning(f"{file} has no tags under `{wanted}`, so it is unlabelled.{others}")
        self._name, self._file = next(iter(present), wanted), file.file
        tags = found.get(self._name, set()) - {EMPTY}
        self._scheme = scheme or detect_scheme(tags)
        # Some corpora tag only the words inside entities, so there a sentence with no tag is labelled too.
        self._omits_outside = bool(tags) and tags.isdisjoint(OUTSIDE) and self._scheme != "literal"

    def entities(self, words: list[WordLine]) -> list[Entity] | None:
        tags = [_fields(word).get(self._name, EMPTY) for word in words]
        if self._scheme != "literal" and (self._omits_outside or set(tags) != {EMPTY}):
            tags = ["O" if tag == EMPTY else tag for tag in tags]
        return decode_tags(tags, self._scheme, lambda index: Source(self._file, words[index].line))


def _fields(word: WordLine) -> dict[str, str]:
    """A word's added columns, and the fields of its MISC as in `misc:ner`."""
    fields = {name: "O" if cell == _NOTHING else cell or EMPTY for name, cell in (word.others or {}).items()}
    for entry in word.misc.split("|"):
        key, is_pair, value = entry.partition("=")
        if is_pair:
            fields[f"misc:{key.strip().lower()}"] = value.strip() or EMPTY
    return fields


def _sentences(lines: Iterable[tuple[int, str]], name: str) -> Iterator[_Sentence]:
    columns: tuple[str, ...] = STANDARD_COLUMNS
    record: Record = {}
    words: list[WordLine] = []
    start: Source | None = None
    for number, line in lines:
        if not (line := line.strip()):
            if start and words:
                yield record, words, start
                record, words = {key: record[key] for key in record.keys() & {"document"}}, []
            start = None
            continue
        start = start or Source(name, number)
        if line.startswith("#"):
            key, value = parse_comment(line)
            if key in _KEPT_COMMENTS:
                record[_KEPT_COMMENTS[key]] = value
            elif key == "newdoc":
                record.pop("document", None)
            elif key == COLUMNS_KEY:
                columns = declared_columns(value, Source(name, number, text=line))
            continue
        word = parse_word_line(Source(name, number, text=line), len(words) + 1, columns)
        if word and not word.is_empty_node:
            words.append(word)
            check_size(len(words), start, "Put a blank line between sentences.")
    if start and words:
        yield record, words, start


def _column_labels(word: WordLine, column: str | None, arcs: bool) -> list[str] | None:
    """The word's labels in a standard column, or None if that is `_`: a list would be taken as complete."""
    if column is None:
        return [] if arcs else None
    value = getattr(word, column)
    if value == EMPTY:
        # In FEATS, `_` is also how a tagged word says that it has no features.
        return [] if column == "feats" and word.upos != EMPTY else None
    return list(value.split("|")) if column == "feats" else [value]


def _arcs(items: list[Record], words: list[WordLine], name: str) -> list[Record]:
    places = {str(index + 1): index for index in range(len(words))}
    tuples = []
    for index, word in enumerate(words):
        if word.head in (EMPTY, "0"):
            continue
        head = places.get(word.head)
        if head is None or head == index:
            message = f"the head `{word.head}` is not another of the sentence's {counted(len(words), 'word')}"
            raise InputError(message, Source(name, word.line))
        if "labels" in items[head] and "labels" in items[index]:
            tuples.append({"of": [head, index], "labels": [word.deprel]})
    return tuples
