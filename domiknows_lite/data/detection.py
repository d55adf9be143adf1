"""Telling which reader a file needs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from domiknows_lite.data.corpus_detection import DOCUMENTS, SPACY_PAIR, corpus_json_reader, reader_by_kind
from domiknows_lite.data.parsing import conllu_lines, mentions
from domiknows_lite.data.parsing.column_roles import USUAL_COLUMNS
from domiknows_lite.data.parsing.decimals import MARKS, is_number
from domiknows_lite.data.parsing.delimited import SEPARATOR_LINE, SEPARATORS, DelimitedLayout, best_layout
from domiknows_lite.data.parsing.idx_arrays import is_idx
from domiknows_lite.data.parsing.image_files import holds_images
from domiknows_lite.data.readers import brat, conll, grid, letters
from domiknows_lite.util.archives import is_archive
from domiknows_lite.util.files import STANDARD_INPUT, read_lines

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 2**20
_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "spert",
    ".corp": "conll04",
    ".conll": "conll",
    ".bio": "conll",
    ".iob": "conll",
    ".conllu": "conllu",
    ".conllup": "conllu",
    ".csv": "csv",
    ".tsv": "csv",
    ".arff": "arff",
    ".txt": "text",
}
_MENTION_READERS = {"conllu": "corefud", "conll": "conll2012"}
_BEGIN_DOCUMENT = re.compile(r"\s*#\s*begin\s+document\b", re.IGNORECASE)
_ONTOLOGY_SUFFIXES = frozenset({".kb", ".owl", ".owx", ".ofn", ".omn", ".rdf", ".ttl", ".nt", ".n3", ".obo", ".jsonld"})
_ONTOLOGY = re.compile(
    r"<[?!]|<(?:rdf:RDF|Ontology)\b|<\w+:[^\s>]*>\s+<|@(?:prefix|base)\s|(?:PREFIX|BASE)\s+\S*\s*<|format-version:"
    r'|(?:Prefix|Ontology)(?:\(|:\s+\S*\s*<)|import\s+"|(?:let|data)\s+\w+(?:,\s*\w+)*\s*=|partition\s+\S+:\s'
    r"|concept\s+(?:\w+|`[^`]+`)(?:,\s*(?:\w+|`[^`]+`))*(?:\s+(?:is-a|has-a)\s|,?\s*(?:#|$))"
)
_SPRL = re.compile(r"(?:<[?!][^>]*>\s*)*<SpRL[\s>]", re.IGNORECASE)
_JSON_START = re.compile(r'\[\s*[{\]]|\{\s*["}]')
_JSON_KEY = re.compile(r'"(items|tokens|@context|@id|@graph)"\s*:', re.IGNORECASE)
_CHUNK_TAG = re.compile(r"O|[BIESLUM][-_]\S+|\S+[-_][BIESLUM]", re.IGNORECASE)
_SURE_CHUNK_TAG = re.compile(r"[Oo]|[BIS][-_][A-Za-z]\S+|[A-Z]{3,}[-_][BI]")
"""Unlike `e-mail` and `B-12`, which have the shape of a tag too."""
_CELL_BREAK = re.compile(r"\t|[;|](?! )|(?<!\d),(?! )|,(?! |\d{3}\b)")
_TITLE = re.compile(r"[A-Z]\S*(?: \S+){0,2}(?<![.!?])")


def detect_reader(path: Path | str, expected: Collection[str] = (), labels: Collection[str] = ()) -> str | None:
    """The name of the reader that suits the file's content, with its suffix as a tie-break.

    None for an ontology or a program, and for JSON of another shape. A look would use up a pipe, so there only the
    suffix counts. A `.txt` file is text unless the evidence is strong, and the readers and the labels that a program
    has, `expected` and `labels`, add to the evidence.
    """
    reader = _detected(path, expected, labels)
    # A file of mentions is also a file of words, so what the program wants of it decides.
    mention_reader = _MENTION_READERS.get(reader or "")
    wants_mentions = mention_reader in expected or (reader == "conllu" and mentions.RELATION in labels)
    wants_mentions |= reader == "conll" and "litbank" in expected
    return mention_reader if wants_mentions and reader not in expected else reader


def _detected(path: Path | str, expected: Collection[str], labels: Collection[str]) -> str | None:
    file = Path(path)
    if str(path) == STANDARD_INPUT:
        return None
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if file.is_fifo() or file.is_char_device():
        return _BY_SUFFIX.get(suffix)
    if reader := reader_by_kind(file, expected):
        return reader
    if is_idx(path):
        return "idx"
    if holds_images(path):
        return "images"
    if is_archive(path):
        return next((name for name in ("images", "litbank") if name in expected), "conll2012")
    lines = _sample(path)
    if suffix != ".kb" and any(map(_BEGIN_DOCUMENT.match, lines)):
        return "conll2012"
    if suffix != ".kb" and any(line.startswith("# global.columns") for line in lines):
        return "conll" if "conll" in expected and "conllu" not in expected else "conllu"
    content = [line.strip() for line in lines if line.strip() and not line.lstrip().startswith(("#", "%"))]
    if not content:
        return _BY_SUFFIX.get(suffix)
    if content[0].lower().startswith(("@relation", "@attribute")):
        return "arff"
    if suffix == ".ann" and any(brat.ENTITY_LINE.fullmatch(line[:1000]) for line in content):
        return "brat"  # which says that the text is missing
    if _JSON_START.match(joined := "\n".join(content)) or SPACY_PAIR.match(joined):
        return _json_reader(joined, path, suffix, expected)
    if _SPRL.match(joined):
        return "sprl"
    if "grid" in expected and grid.is_row(content[0]):  # it has no header, so anywhere else it may be any table
        return "grid"
    if all(map(_is_letter, content[1:3] or content)):
        return "letters"
    rows = [cells for line in content if (cells := conll.split_columns(line)) and not conll.COMMENT.match(line)]
    if reader := _numbered_columns(rows):
        return reader
    if suffix in _ONTOLOGY_SUFFIXES:
        return None
    if "csv" not in expected and conll.is_sheet_of_tokens(lines, "conll" in expected, suffix == ".csv"):
        return "conll"
    layout = best_layout(lines, SEPARATORS, USUAL_COLUMNS)
    headed = bool(layout and layout.names_found and layout.fit[1] > 1) or bool(SEPARATOR_LINE.fullmatch(content[0]))
    tagged = _is_tagged(rows) and (suffix != ".txt" or _has_sure_tag(rows))
    if tagged and not (headed and "" not in lines):
        return "conll"
    if _ONTOLOGY.match(content[0]):
        return None
    if suffix == ".txt":
        if DOCUMENTS in expected and not headed and _is_speech(content):
            return "text"
        if not headed and _is_sure_token_a_line(lines, rows, "conll" in expected, labels):
            return "conll"
        is_table = layout and _is_sure_table(layout, lines, "csv" in expected)
        return "csv" if is_table or SEPARATOR_LINE.fullmatch(content[0]) else "text"
    if headed:
        return "csv"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if _is_token_a_line(lines, rows):
        return "conll"
    return "csv" if layout and _is_table(layout) else "text"


def _sample(path: Path | str, most_lines: int = _SAMPLE_LINES) -> list[str]:
    """The top of the file. Comments may run long, so they do not count towards its lines."""
    lines, size, content = [], 0, 0
    for _, line in read_lines(path):
        lines.append(line[:_SAMPLE_CHARACTERS])
        size, content = size + len(line) + 1, content + (not line.startswith(("#", "%")))
        if size > _SAMPLE_CHARACTERS or content > most_lines:
            break
    return lines


def reader_of_start(path: Path | str, expected: Collection[str], labels: Collection[str]) -> str | None:
    """As `detect_reader`, for the whole lines of an input that goes on. None if what follows may yet show a format."""
    reader, lines = detect_reader(path, expected, labels), _sample(path)
    if sum(not line.startswith(("#", "%")) for line in lines) > _SAMPLE_LINES:
        return reader
    content = [line.strip(" ") for line in lines if line.strip() and not line.lstrip().startswith(("#", "%"))]
    if reader is None and content and content[0].startswith('{"') and content[0].endswith("}"):
        return "jsonl"  # which says at once what the record lacks
    known = {label.casefold() for label in labels}
    if reader == "text" and all(_may_start_a_format(line, expected, known) for line in content):
        return None
    return reader


def _may_start_a_format(line: str, expected: Collection[str], labels: Collection[str]) -> bool:
    """Whether the line could be markup, a table's header or title, or a token with its tags."""
    cells = [cell.strip(' "').lower() for cell in re.split("[,;|]", line)]
    if not line.strip("[{ ") or line.startswith("<") or _CELL_BREAK.search(line) or {*cells} & {*USUAL_COLUMNS}:
        return True
    if "csv" in expected and (_TITLE.fullmatch(line) or (len(cells) > 1 and not any(" " in cell for cell in cells))):
        return True
    columns = line.split()[1:]
    words = sum(cell != cell.upper() and cell.casefold() not in labels for cell in columns)
    # One column of words may be lemmas.
    return "conll" in expected and (words == 0 or (words == 1 < len(columns) and not line.endswith((".", "!", "?"))))


def _json_reader(text: str, path: Path | str, suffix: str, expected: Collection[str]) -> str | None:
    keys = {key.lower() for key in _JSON_KEY.findall(text)}
    if "items" in keys:
        return "jsonl"
    # One indented record may have more lines than the usual sample.
    if keys <= {"tokens"} and (reader := corpus_json_reader("\n".join(_sample(path, _SAMPLE_CHARACTERS)), expected)):
        return reader
    if "tokens" in keys:
        return "spert"
    return "jsonl" if not keys and _BY_SUFFIX.get(suffix) == "jsonl" else None


def _is_letter(line: str) -> bool:
    cells = letters.split_cells(line)
    return len(cells) == letters.COLUMNS and len(cells[1]) < 2 and not cells[1].isdigit() and cells[4][:1].isdigit()


def _numbered_columns(rows: list[list[str]]) -> str | None:
    """The two formats that number their tokens."""
    if not rows:
        return None
    has_head = any(cell == "_" or cell.isdigit() for cell in rows[0][6:7])
    if len(rows[0]) == conllu_lines.COLUMNS and re.fullmatch(r"1|1-\d+|0\.1", rows[0][0]) and has_head:
        return "conllu"
    if len(rows[0]) == 9 and rows[0][0].isdigit() and rows[0][2] == "0" and not rows[0][1].isdigit():
        return "conll04"
    return None


def _is_tagged(rows: list[list[str]]) -> bool:
    """Whether the lines have the same columns, and one of those after the first is full of chunk tags."""
    if any(row[0].upper() == conll.DOCUMENT_START for row in rows):
        return True
    if not rows:
        return False
    width = Counter(map(len, rows)).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    tagged = (sum(bool(_CHUNK_TAG.fullmatch(cell)) for cell in column) for column in list(zip(*even, strict=True))[1:])
    return any(2 * count > len(rows) for count in tagged)


def _is_speech(lines: list[str]) -> bool:
    """A play may have a tab after each speaker, but then come several words, and no tag."""
    speeches = (line.partition("\t")[2] for line in lines)
    return 2 * sum(" " in speech and "\t" not in speech for speech in speeches) > len(lines)


def _has_sure_tag(rows: list[list[str]]) -> bool:
    return any(row[0].upper() == conll.DOCUMENT_START or any(map(_SURE_CHUNK_TAG.fullmatch, row[1:])) for row in rows)


def _is_sure_token_a_line(lines: list[str], rows: list[list[str]], expected: bool, labels: Collection[str]) -> bool:
    """Short lines of text may have as many words each, but no tabs between them and no column of tags."""
    if not _is_token_a_line(lines, rows):
        return False
    if len(rows[0]) == 1:
        return expected
    if all("\t" in line for line in lines if line.strip() and not conll.COMMENT.match(line)):
        return True
    known = {label.casefold() for label in labels}
    columns = list(zip(*rows, strict=True))[1:]
    return expected and any(all(c == c.upper() or c.casefold() in known for c in column) for column in columns)


def _is_sure_table(layout: DelimitedLayout, lines: list[str], expected: bool) -> bool:
    """Sentences may have as many commas each, but with a space after them and no column of numbers between."""
    if layout.fit[1] < 2 or not (layout.names_found or _is_table(layout)):
        return False
    line, names = layout.rows[layout.header]
    columns = zip(*(cells for _, cells in layout.rows[layout.header + 1 :] if len(cells) == len(names)), strict=True)
    numeric = sum(all(any(is_number(cell, mark) for mark in MARKS) for cell in column) for column in columns)
    if layout.names_found > 1 or (numeric and not any(name[:1].isdigit() for name in names)):
        return True
    is_spaced = layout.separator != "\t" and f"{layout.separator} " in lines[line - 1]
    return not is_spaced and bool(expected or layout.names_found)


def _is_token_a_line(lines: list[str], rows: list[list[str]]) -> bool:
    """Whether blank lines part runs of lines that all have the same few columns."""
    breaks = len(re.findall(r"\S\s*?\n\s*\n(?=\S)", "\n".join(line.strip() for line in lines)))
    return len(set(map(len, rows))) == 1 and 0 < breaks < len(rows) / 2


def _is_table(layout: DelimitedLayout) -> bool:
    """Sentences may all happen to have one comma, but they do not start with a row of short names."""
    names = layout.rows[layout.header][1]
    is_prose = names[-1].endswith((".", "!", "?")) or (layout.separator == "," and max(n.count(" ") for n in names) > 2)
    return layout.fit[1] > max(1, 0.8 * (len(layout.rows) - layout.header)) and not is_prose
