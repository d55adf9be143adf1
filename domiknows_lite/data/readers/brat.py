"""brat's standoff format: a text in `NAME.txt`, and its annotations in `NAME.ann`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from domiknows_lite.data.documents import Document, ItemShape, check_relations
from domiknows_lite.data.example import Example
from domiknows_lite.data.offsets import Link, Mark, marked_document
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.parsing.folders import beside, files_in
from domiknows_lite.data.parsing.json_values import check_file_size
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.tokenizer import MAX_SENTENCE_CHARACTERS
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT, display_name, read_lines, unreadable

MAX_FILE_BYTES = 4 * MAX_SENTENCE_CHARACTERS
ENTITY_LINE = re.compile(r"(T\S*+)\s++([^\t]+?) +(\d{1,18} +\d{1,18}(?: *; *\d{1,18} +\d{1,18})*)(?:\s(.*))?")

_SHAPES = {
    "T": "T1<tab>Person 0 9<tab>Mira Holt",
    "R": "R1<tab>WorksFor Arg1:T1 Arg2:T2",
    "E": "E1<tab>Hire:T3 Employee:T1",
    "A": "A1<tab>Negated E1",
    "M": "M1<tab>Negated E1",
    "N": "N1<tab>Reference T1 Wikipedia:534366<tab>Mira Holt",
    "#": "#1<tab>AnnotatorNotes T1<tab>a note",
    "*": "*<tab>Equiv T1 T2",
}


def read_brat(
    path: Path | str, *, spans: int | None = None, tags: bool = False, mentions: bool = True, attributes: bool = False
) -> Iterator[Example]:
    """An example for one pair of files, or for each in a folder. With `attributes`, those are labels, not fields."""
    file = Source(display_name(path))
    shape = ItemShape.checked(spans, tags, mentions, file)
    check_switch("attributes", attributes, file)
    with Remarks() as remarks:
        for name, pair in _pairs(path, file):
            source = Source(str(pair.get(".ann") or pair[".txt"]))
            document = _document(pair, attributes, source, remarks)
            document.fields["id"] = name
            yield document.example(shape, "brat", source, remarks)


def _pairs(path: Path | str, file: Source) -> list[tuple[str, dict[str, Path]]]:
    """Each document's name, and its files by suffix."""
    if str(path) == STANDARD_INPUT:
        raise InputError("brat's format is a pair of files, so it cannot come from standard input", file)
    given, pairs = Path(path), dict[str, dict[str, Path]]()
    if not given.is_dir():
        own, other = (".txt", ".ann") if given.suffix.lower() == ".txt" else (".ann", ".txt")
        if not given.exists():
            raise InputError("there is no such file", file)
        return [(given.stem, {own: given} | ({other: found} if (found := beside(given, other)) else {}))]
    for member in files_in(given):
        if (suffix := member.suffix.lower()) in (".ann", ".txt"):
            pairs.setdefault(member.relative_to(given).with_suffix("").as_posix(), {})[suffix] = member
    if not pairs:
        raise InputError("there are no .ann or .txt files in it", file)
    return sorted(pairs.items())


def _document(pair: dict[str, Path], as_labels: bool, source: Source, remarks: Remarks) -> Document:
    if ".txt" not in pair:
        raise InputError(f"its text, {pair['.ann'].stem}.txt, is not beside it", source)
    for path in pair.values():
        check_file_size(path, MAX_FILE_BYTES)
    try:
        text = pair[".txt"].read_bytes().decode()  # with its own line ends, which the offsets count
    except UnicodeDecodeError as error:
        place = Source(str(pair[".txt"]), error.object.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text, as brat requires", place, "Save the file as UTF-8.") from None
    except OSError as error:
        raise unreadable(error, Source(str(pair[".txt"]))) from None
    if ".ann" not in pair:
        return marked_document(text, None, [], source, remarks)
    found = _Annotations(pair[".ann"], as_labels, remarks)
    return marked_document(text, found.marks, found.links, source, remarks)


class _Annotations:
    """An event stands for its trigger, and each of its arguments is a relation from that."""

    def __init__(self, path: Path, as_labels: bool, remarks: Remarks) -> None:
        self.marks: list[Mark] = []
        self.links: list[Link] = []
        self._as_labels, self._remarks = as_labels, remarks
        self._lines: dict[str, int] = {}
        self._named: dict[str, Mark] = {}
        # A line may name a later one, so entities are read first, and then the events' triggers.
        rest: list[tuple[str, list[str], str, Source]] = []
        for number, line in read_lines(path):
            if line := line.strip():
                source = Source(str(path), number, text=line)
                name = self._identify(line, source)
                if name[0] == "T":
                    self._entity(line, source)
                else:
                    body, _, tail = line[len(name) :].lstrip().partition("\t")
                    rest.append((name, body.split(), tail.strip(), source))
        triggers: set[Mark] = set()
        for name, words, _, source in rest:
            if name[0] == "E":
                self._event(name, words, triggers, source)
        for name, words, tail, source in rest:
            self._read(name, words, tail, source)

    def _identify(self, line: str, source: Source) -> str:
        name = line.split(maxsplit=1)[0]
        if name[0] not in _SHAPES:
            raise InputError("this line does not start with an annotation's id, such as T1 or R1", source)
        if name not in ("*", "#") and self._lines.setdefault(name, source.line) != source.line:
            raise InputError(f"line {self._lines[name]} has the id `{name}` too", source)
        return name

    def _entity(self, line: str, source: Source) -> None:
        if not (match := ENTITY_LINE.fullmatch(re.sub("[ \xa0]+", " ", line))):
            raise _malformed("T", source)
        numbers = list(map(int, re.findall(r"\d+", match[3])))
        mark = Mark(list(zip(numbers[::2], numbers[1::2], strict=True)), [match[2]], source, match[4])
        self._named[match[1]] = mark
        self.marks.append(mark)

    def _event(self, name: str, words: list[str], triggers: set[Mark], source: Source) -> None:
        label, _, target = words[0].rpartition(":") if words else ("", "", "")
        if not label or not target.startswith("T") or not (trigger := self._find(target, source)):
            raise _malformed("E", source)
        if trigger in triggers:
            self._remarks.add("an event shares its trigger with another, and their arguments are merged", source)
        triggers.add(trigger)
        trigger.labels.append(label)
        self._named[name] = trigger

    def _find(self, name: str, source: Source) -> Mark | None:
        if name not in self._lines:
            raise InputError(f"no annotation has the id `{name}`", source)
        if name not in self._named:
            self._remarks.add("an annotation of something other than an entity or an event is left out", source)
        return self._named.get(name)

    def _link(self, head: str, tail: str, label: str, source: Source) -> None:
        if (first := self._find(head, source)) and (second := self._find(tail, source)):
            self.links.append((first, second, label))

    def _read(self, name: str, words: list[str], tail: str, source: Source) -> None:
        kind = name[0]
        if kind in "RE*":
            words += tail.split()
        arguments = [word.rpartition(":") for word in words[1:]]
        if kind == "E" and all(role for role, _, _ in arguments):
            for role, _, target in arguments:
                self._link(name, target, role.rstrip("0123456789") if _is_repeat(role, arguments) else role, source)
        elif kind == "R" and len(arguments) == 2:
            if [role.lower() for role, _, _ in arguments] == ["arg2", "arg1"]:
                arguments.reverse()
            self._link(arguments[0][2], arguments[1][2], words[0], source)
        elif kind == "*" and len(words) > 2:
            check_relations(len(self.links) + (len(words) - 1) * (len(words) - 2), source)
            for head, other in permutations(words[1:], 2):
                self._link(head, other, words[0], source)
        elif kind == "#" and (len(words) < 2 or words[1] not in self._lines):
            self._remarks.add("a note that is about no annotation is left out", source)
        elif kind in "AMN#" and len(words) > 1 + (kind == "N"):
            if mark := self._find(words[1], source):
                self._describe(mark, kind, words[0], " ".join([*words[2:], tail]).strip())
        else:
            raise _malformed(kind, source)

    def _describe(self, mark: Mark, kind: str, name: str, value: str) -> None:
        if kind in "N#":
            mark.attributes.setdefault("references" if kind == "N" else "notes", []).append(value)
        elif self._as_labels:
            mark.labels.append(f"{name}={value}" if value else name)
        else:
            mark.attributes[name] = value or True


def _is_repeat(role: str, arguments: list[tuple[str, str, str]]) -> bool:
    """brat numbers the repeats of a role: `Theme`, `Theme2`. Without the first, as in `Arg1`, a number is a name."""
    return role[-1].isdigit() and any(other == role.rstrip("0123456789") for other, _, _ in arguments[:100])


def _malformed(kind: str, source: Source) -> InputError:
    return InputError("cannot read this annotation", source, f"A line of its kind looks like: {_SHAPES[kind]}")
