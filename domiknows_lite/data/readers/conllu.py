"""CoNLL-U, the format of Universal Dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option, check_switch
from domiknows_lite.data.parsing.conllu_lines import EMPTY, WordLine, parse_comment, parse_word_line
from domiknows_lite.data.spans import check_size, token_items
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_lines

_WORD_CLASS_COLUMNS = ("upos", "xpos", "feats")
_LABEL_COLUMNS = (*_WORD_CLASS_COLUMNS, "deprel")
_KEPT_COMMENTS = {"sent_id": "id", "text": "text", "newdoc id": "document"}


def read_conllu(
    path: Path | str, *, labels: str | None = "upos", arcs: bool = False, subtypes: bool = True
) -> Iterator[Example]:
    """A sentence is an example and a word an item. With `arcs`, each dependency is a tuple of head and dependent.

    Without `subtypes`, a DEPREL such as `nmod:poss` is cut to its universal part, `nmod`.
    DEPS and MISC are not read: they hold other layers of annotation, and so the answers to other tasks.
    """
    file = Source(display_name(path))
    column = labels.lower() if isinstance(labels, str) else labels
    if column is not None and column not in _LABEL_COLUMNS:
        raise bad_option("labels", '"upos", "xpos", "feats", "deprel" or none', labels, file)
    check_switch("arcs", arcs, file)
    check_switch("subtypes", subtypes, file)
    if arcs and column == "deprel":
        raise InputError("with `arcs`, DEPREL labels the arcs, so it cannot label the words too", file)
    # Each of UPOS, XPOS and FEATS all but gives the other two away.
    attributes = ("lemma",) if column in _WORD_CLASS_COLUMNS else ("lemma", *_WORD_CLASS_COLUMNS)
    for record, words, source in _sentences(path):
        if not subtypes:
            words[:] = [word._replace(deprel=word.deprel.partition(":")[0]) for word in words]
        record["items"] = token_items([word.form for word in words])
        for item, word in zip(record["items"], words, strict=True):
            item.update((name, value) for name in attributes if (value := getattr(word, name)) != EMPTY)
            if (gold := _labels(word, column, arcs)) is not None:
                item["labels"] = gold
        if arcs and (tuples := _arcs(record["items"], words, file.file)):
            record["tuples"] = tuples
        yield Example(record, source)


def _sentences(path: Path | str) -> Iterator[tuple[Record, list[WordLine], Source]]:
    name = display_name(path)
    record: Record = {}
    words: list[WordLine] = []
    start: Source | None = None
    for number, line in read_lines(path):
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
        elif (word := parse_word_line(Source(name, number, text=line), len(words) + 1)) and not word.is_empty_node:
            words.append(word)
            check_size(len(words), start, "Put a blank line between sentences.")
    if start and words:
        yield record, words, start


def _labels(word: WordLine, column: str | None, arcs: bool) -> list[str] | None:
    """The word's gold labels, or None if a column that they need is `_`: a list would be taken as complete."""
    if arcs and EMPTY in (word.head, word.deprel):
        return None
    root = [word.deprel] if arcs and word.head == "0" else []
    if column is None:
        return root if arcs else None
    value = getattr(word, column)
    if value == EMPTY:
        # In FEATS, `_` is also how a tagged word says that it has no features.
        return root if column == "feats" and word.upos != EMPTY else None
    return [*(value.split("|") if column == "feats" else [value]), *root]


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
