"""`infer`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from domiknows_lite.cli.common import find_file, open_plan, report_statuses, write_out
from domiknows_lite.data.jsonl import json_line, read_jsonl
from domiknows_lite.files import waiting, write_file
from domiknows_lite.inference.lp_file import lp_text
from domiknows_lite.inference.streaming import answer_stream


def command(arguments: Namespace) -> int:
    ilp = open_plan(arguments.ontology).make_ilp(arguments.solver)
    ilp.time_limit = arguments.time_limit or ilp.time_limit
    ilp.presolve &= not arguments.no_presolve
    statuses: Counter[str] = Counter()
    for scores, results in answer_stream(
        ilp, read_jsonl(find_file(arguments.scores)), arguments.explain, waiting(arguments.scores)
    ):
        examples = scores.frame.examples
        for number, example in enumerate(examples if arguments.write_lp else ()):
            write_file(arguments.write_lp / f"line-{example.source.line}.lp", lp_text(ilp.constraints, scores, number))
        write_out(b"".join([json_line(example.record, example.source) for example in examples]))
        statuses.update([result["status"] for result in results])
    return report_statuses(statuses)
