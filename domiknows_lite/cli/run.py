"""`run`."""

from __future__ import annotations

import logging
import os
from argparse import Namespace

from domiknows_lite.cli.common import open_plan, write_out
from domiknows_lite.cli.main import FINE, UNMET
from domiknows_lite.cli.tables import results_table
from domiknows_lite.inference.satisfiability import Satisfiability
from domiknows_lite.runs.folder import RunFolder, default_folder
from domiknows_lite.util.errors import listing

log = logging.getLogger(__name__)


def command(arguments: Namespace) -> int:
    if assisting := int(os.environ.get("WORLD_SIZE", 1)) > 1 and os.environ.get("RANK", "0") != "0":
        logging.getLogger("domiknows_lite").setLevel(logging.ERROR)
    plan = open_plan(arguments.program, arguments.set)
    plan.require_runnable()
    ilp, ontology = plan.make_ilp(arguments.solver), plan.schema.ontology
    ilp.solver.require()
    if never := Satisfiability(ilp.constraints, ilp.solver).unsatisfiable():
        log.warning(f"{listing(map(ontology.shown, never))} can never hold; `check` says why")
        if any(name in never for learning in plan.learnings for name in learning.concepts):
            log.info("Nothing was trained, because a concept that has a learner must be able to hold.")
            return UNMET
    path = arguments.out or default_folder(plan.file.path, arguments.resume)
    folder = None if assisting else RunFolder(path, arguments.resume, arguments.overwrite)
    if folder and arguments.resume and not folder.has_run_to_resume():
        log.warning(f"there is no run to resume in {path}, so a new one starts")
    # Importing torch takes seconds, so a mistake in the program is reported first.
    from domiknows_lite.learning.training.process_group import ProcessGroup
    from domiknows_lite.runs.run import Run

    run = Run(plan, ilp, arguments.seed, arguments.data, ProcessGroup(arguments.device, together=True))
    if folder is None:
        run.assist()
        run.team.close()
        return FINE
    metrics = run.execute(folder)
    run.team.close()
    write_out(results_table(metrics, ontology))
    log.info(f"The model, metrics.json and report.html are in {path}")
    return UNMET if metrics["statuses"]["test"]["infeasible"] else FINE
