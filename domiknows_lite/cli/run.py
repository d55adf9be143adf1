"""`run`."""

from __future__ import annotations

import logging
from argparse import Namespace

from domiknows_lite.api.training import Unsatisfiable, is_assisting, train
from domiknows_lite.cli.common import write_out
from domiknows_lite.cli.main import FINE, UNMET
from domiknows_lite.cli.tables import results_table
from domiknows_lite.runs.programs import open_plan

log = logging.getLogger(__name__)


def command(arguments: Namespace) -> int:
    if is_assisting():
        logging.getLogger("domiknows_lite").setLevel(logging.ERROR)
    plan = open_plan(arguments.program, dict(arguments.set), data_folder=arguments.data)
    options = {"resume": arguments.resume, "overwrite": arguments.overwrite, "device": arguments.device}
    try:
        path, metrics = train(plan, arguments.out, arguments.seed, arguments.solver, arguments.data, **options)
    except Unsatisfiable as error:
        log.warning(error)
        return UNMET
    if metrics is None:
        return FINE
    write_out(results_table(metrics, plan.schema.ontology))
    log.info(f"The model, metrics.json and report.html are in {path}")
    return UNMET if metrics["statuses"]["test"]["infeasible"] else FINE
