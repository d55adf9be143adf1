"""`predict`."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from domiknows_lite.cli.common import report_statuses, write_out
from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.parsing.folders import beside
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.data.writers.formats import FORMATS, write_pieces
from domiknows_lite.inference.asked import Asked
from domiknows_lite.runs.outputs import RECORDS, SAME, answered_documents, check_format, format_of
from domiknows_lite.runs.prediction import Predictor
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT, waiting

_LIKE_A_PATH = re.compile(r"\S*[/\\]\S*|.*\w\.[A-Za-z]\w{1,6}")


def command(arguments: Namespace) -> int:
    text = arguments.input
    is_sentence = arguments.sentence or not (text == STANDARD_INPUT or os.path.exists(text))
    if is_sentence and not arguments.sentence and _LIKE_A_PATH.fullmatch(text):
        raise InputError("there is no such file", Source(text), "If it is a sentence to label, add --sentence.")
    name, out = arguments.to or RECORDS, arguments.out
    check_format(name, out)
    if out and not is_sentence and _is_part_of(out.resolve(), Path(text).resolve()):
        raise InputError("-o names the input, or a part of it", Source(str(out)))
    predictor = Predictor(arguments.folder, arguments.solver, arguments.time_limit, arguments.device)
    examples = predictor.inputs.sentence(text) if is_sentence else predictor.inputs.file(text, arguments.reader)
    asked = Asked(arguments.explain, arguments.marginals, arguments.top)
    brief: Callable[[Record, int], str] = partial(_brief, asked=asked, values=predictor.network.schema.ontology.values)
    writers = predictor.writers()
    brief = brief if asked.counts or asked.explanations else writers.get("brief", brief)
    write = writers.get("conll") if arguments.conll else brief if arguments.brief else None
    if arguments.conll and not write:
        raise InputError("--conll prints chains of mentions, and this run's program predicts none")
    if arguments.conll and asked.counts:
        raise InputError("--conll has no columns for --marginals or --top")
    if name == SAME:
        first = next(examples, None)
        name, examples = format_of(first, predictor.inputs.last_reader), chain([first] if first else [], examples)
        check_format(name, out)
    if name in FORMATS and (asked.counts or asked.explanations):
        raise InputError(f"`{name}` has no place for --marginals, --top or --explain")
    statuses: Counter[str] = Counter()

    def results(given: Iterable[Example]) -> Iterator[Record]:
        for result in predictor.predict(given, asked, waiting(text)):
            statuses[result["status"]] += 1
            yield result

    if format := FORMATS.get(name):
        reader = predictor.inputs.reader_of(format.reader)
        documents = answered_documents(examples, results, name, reader, predictor.network.schema)
        _put(format.pieces(documents), out) if format.pieces else format.write(documents, out)
    elif write:
        _put((write(result, statuses.total()).encode(errors="replace") for result in results(examples)), out)
    else:
        _put(map(json_line, results(examples)), out)
    return report_statuses(statuses, predictor.is_exact)


def _is_part_of(out: Path, given: Path) -> bool:
    is_brats_text = given.suffix.lower() == ".ann" and out == beside(given, ".txt")
    return out.is_relative_to(given) or is_brats_text


def _put(pieces: Iterable[bytes], out: Path | None) -> None:
    if out:
        write_pieces(pieces, out)
    else:
        for piece in pieces:
            write_out(piece)


def _brief(result: Record, number: int, values: Collection[str], asked: Asked) -> str:
    names = {item["id"]: str(item.get("text", item["id"])) for item in result["items"]}

    def facts(labelling: Record) -> list[str]:
        entries = [([item["id"]], item) for item in labelling["items"]] + [(t["of"], t) for t in labelling["tuples"]]
        return [
            f"{label}({', '.join(names[part] for part in of)})" + (f" {chances[label]:.3f}" if label in chances else "")
            for of, entry in entries
            for chances in [entry.get("marginals", {}) if asked.marginals else {}]
            for label in entry.get("labels", ())
        ]

    lines, answered = facts(result), "objective" in result
    if values and answered:  # without either, a field of this name is the user's
        lines += [f"{name} = {'undefined' if found is None else found}" for name, found in result["values"].items()]
    if asked.marginals and answered:
        lines.append(f"probability {'' if result['exact'] else 'about '}{result['probability']:.3g}")
    for rank, other in enumerate(result["alternatives"][1:] if asked.top and answered else (), 2):
        lines.append(f"alternative {rank}, objective {other['objective']:.3f}: {', '.join(facts(other)) or 'nothing'}")
    lines += [reason["text"] for reason in (*result.get("explanations", ()), *result.get("conflict", ()))]
    return "\n  ".join([f"{result.get('id', number)}: {result['status']}", *lines]) + "\n"
