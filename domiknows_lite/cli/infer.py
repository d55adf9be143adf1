"""`infer`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.cli.common import reasoner_seconds, report_statuses, write_out
from domiknows_lite.grounding.trust import checked_trust
from domiknows_lite.inference.asked import Asked
from domiknows_lite.parallel.infer_tasks import Answers, InferenceTask, tasks_of
from domiknows_lite.runs.programs import find_file, open_plan
from domiknows_lite.util.files import display_name, read_lines


def command(arguments: Namespace) -> int:
    plan, path = open_plan(arguments.ontology, reasoner=reasoner_seconds(arguments)), find_file(arguments.scores)
    task = InferenceTask(
        plan.schema.ontology,
        display_name(path),
        arguments.solver or plan.exact["solver"],
        arguments.time_limit or plan.exact["time_limit"],
        plan.exact["presolve"] and not arguments.no_presolve,
        Asked(arguments.explain, arguments.marginals, arguments.top),
        arguments.write_lp and arguments.write_lp.absolute(),
        checked_trust(arguments.trust),
        arguments.keep_going,
    )
    alone = arguments.jobs == 1 and not arguments.ray
    statuses: Counter[str] = Counter()
    for lines, counts in task.stream(read_lines(path), path) if alone else _by_workers(task, path, arguments):
        write_out(lines)
        statuses += counts
    return report_statuses(statuses)


def _by_workers(task: InferenceTask, path: Path, arguments: Namespace) -> Iterator[Answers]:
    from domiknows_lite.parallel.workers import Workers

    ahead = 2 * arguments.jobs if arguments.jobs > 1 else 64
    for answers, error in Workers(arguments.jobs, arguments.ray).map(
        task, tasks_of(read_lines(path), ahead // 2), ahead
    ):
        yield from answers
        if error:
            raise error
