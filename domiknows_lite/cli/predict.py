"""`predict`."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Collection
from functools import partial

from domiknows_lite.cli.common import report_statuses, write_out
from domiknows_lite.data.example import Record
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.inference.asked import Asked
from domiknows_lite.runs.prediction import Predictor
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT, waiting

_LIKE_A_PATH = re.compile(r"\S*[/\\]\S*|.*\w\.[A-Za-z]\w{1,6}")


def command(arguments: Namespace) -> int:
    text = arguments.input
    is_sentence = arguments.sentence or not (text == STANDARD_INPUT or os.path.exists(text))
    if is_sentence and not arguments.sentence and _LIKE_A_PATH.fullmatch(text):
        raise InputError("there is no such file", Source(text), "If it is a sentence to label, add --sentence.")
    predictor = Predictor(arguments.folder, arguments.solver, arguments.time_limit, arguments.device)
    examples = predictor.inputs.sentence(text) if is_sentence else predictor.inputs.file(text, arguments.reader)
    asked = Asked(arguments.explain, arguments.marginals, arguments.top)
    brief = partial(_brief, asked=asked, values=predictor.network.schema.ontology.values)
    write = predictor.writers().get("conll") if arguments.conll else brief if arguments.brief else None
    if arguments.conll and not write:
        raise InputError("--conll prints chains of mentions, and this run's program predicts none")
    if arguments.conll and asked.counts:
        raise InputError("--conll has no columns for --marginals or --top")
    statuses: Counter[str] = Counter()
    for result in predictor.predict(examples, asked, waiting(text)):
        statuses[result["status"]] += 1
        write_out(write(result, statuses.total()) if write else json_line(result))
    return report_statuses(statuses, predictor.is_exact)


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
