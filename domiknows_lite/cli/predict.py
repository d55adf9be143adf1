"""`predict`."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections import Counter

from domiknows_lite.cli.common import report_statuses, write_out
from domiknows_lite.data.example import Record
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.learning.training.process_group import choose_device
from domiknows_lite.methods.coreference.chains.writer import chain_writer
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.prediction import predict
from domiknows_lite.runs.saved_model import load_model
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT, waiting

_LIKE_A_PATH = re.compile(r"\S*[/\\]\S*|.*\w\.[A-Za-z]\w{1,6}")


def command(arguments: Namespace) -> int:
    text = arguments.input
    is_sentence = arguments.sentence or not (text == STANDARD_INPUT or os.path.exists(text))
    if is_sentence and not arguments.sentence and _LIKE_A_PATH.fullmatch(text):
        raise InputError("there is no such file", Source(text), "If it is a sentence to label, add --sentence.")
    model = load_model(arguments.folder)
    exact = model.plan.inference.name == "ilp"
    if arguments.explain and not exact:
        message = (
            f"--explain tells why the ILP changed a label, and this model answers with `{model.plan.inference.name}`"
        )
        raise InputError(
            message, Source(str(arguments.folder)), "Give its results to `infer --explain` to see the ILP's."
        )
    ilp = model.plan.make_ilp(arguments.solver)
    ilp.time_limit = arguments.time_limit or ilp.time_limit
    inputs = Inputs(model.plan, model.code, model.one_item, model.feature_names)
    examples = inputs.sentence(text) if is_sentence else inputs.file(text, arguments.reader)
    write = chain_writer(model.network) if arguments.conll else _brief if arguments.brief else None
    statuses: Counter[str] = Counter()
    for result in predict(
        model.network.to(choose_device(arguments.device)), ilp, examples, arguments.explain, waiting(text)
    ):
        statuses[result["status"]] += 1
        write_out(write(result, statuses.total()) if write else json_line(result))
    return report_statuses(statuses, exact)


def _brief(result: Record, number: int) -> str:
    names = {item["id"]: str(item.get("text", item["id"])) for item in result["items"]}
    entries = [([item["id"]], item) for item in result["items"]] + [(entry["of"], entry) for entry in result["tuples"]]
    lines = [
        f"{label}({', '.join(names[part] for part in of)})"
        for of, entry in entries
        for label in entry.get("labels", ())
    ]
    lines += [reason["text"] for reason in (*result.get("explanations", ()), *result.get("conflict", ()))]
    return "\n  ".join([f"{result.get('id', number)}: {result['status']}", *lines]) + "\n"
