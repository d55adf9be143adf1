"""`sweep`."""

from __future__ import annotations

import logging
import os
import re
from argparse import Namespace
from math import prod
from pathlib import Path
from typing import Any

from domiknows_lite.cli.common import write_out
from domiknows_lite.cli.main import BAD_INPUT, FINE
from domiknows_lite.parallel.workers import Workers
from domiknows_lite.runs.programs import checked_plan, open_plan
from domiknows_lite.runs.sweep import Cell, CellRunner, grid
from domiknows_lite.runs.sweep_results import SweepResults, default_metric
from domiknows_lite.util.errors import InputError, Source, counted, listing
from domiknows_lite.util.files import write_file
from domiknows_lite.util.progress import progress_bar

log = logging.getLogger(__name__)

MAX_CELLS = 10_000


def command(arguments: Namespace) -> int:
    varied, settings, seeds = _varied(arguments), dict(arguments.set), list(dict.fromkeys(arguments.seeds))
    if (size := len(seeds) * prod(map(len, varied.values()))) > MAX_CELLS:
        raise InputError(f"the grid has {size:,} runs, and the limit is {MAX_CELLS:,}")
    cells = list(grid(varied, seeds))
    file = open_plan(arguments.program, settings | dict(cells[0].values), data_folder=arguments.data).file
    for values in dict.fromkeys(cell.values for cell in cells):
        checked_plan(file, settings | dict(values)).require_runnable()
    folder = arguments.out or Path("runs") / f"{file.path.stem}-sweep"
    if not (folder / "cells").is_dir() and (folder / "sweep.csv").exists():
        raise InputError("the sweep would replace sweep.csv here", Source(str(folder)), "Choose another --out.")
    data = arguments.data or (os.path.isdir(named := os.environ.get("DOMIKNOWS_DATA", "")) and Path(named)) or None
    paths = file.path.absolute(), folder.absolute()
    runner = CellRunner(
        *paths, settings, data and data.absolute(), arguments.solver, arguments.device, arguments.overwrite
    )
    results = _run(runner, cells, Workers(arguments.jobs, arguments.ray))
    if results:
        summary = SweepResults(list(varied), results, arguments.metric or [default_metric(results.values())])
        first = next(iter(results.values()))
        title = f"{file.path.name}, {first['evaluated_on']} data" + (" of the SAMPLE" if first["sample"] else "")
        write_file(folder / "sweep.csv", summary.csv())
        for metric in summary.metrics:
            write_file(folder / (re.sub(r"[^\w.]", "_", metric) + ".svg"), summary.plot(metric, title))
        write_out(f"{title}\n\n{summary.table()}" + f"\nSAMPLE DATA: {first['notice']}\n" * first["sample"])
        log.info(f"The table, the plots and each run are in {folder}")
    return FINE if len(results) == len(cells) else BAD_INPUT


def _run(runner: CellRunner, cells: list[Cell], workers: Workers) -> dict[Cell, dict[str, Any]]:
    results: dict[Cell, dict[str, Any]] = {}
    failures: dict[str, list[str]] = {}
    said: set[str] = set()
    with progress_bar("sweeping", len(cells), "run") as bar:
        for (outcome, warnings), cell in zip(workers.map(runner, cells, len(cells)), cells, strict=True):
            for warning in warnings:
                if warning not in said:
                    said.add(warning)
                    log.warning(warning)
            if isinstance(outcome, InputError):
                failures.setdefault(str(outcome), []).append(cell.folder_name())
            else:
                results[cell] = outcome
            bar.update()
    for message, names in failures.items():
        log.warning(f"{counted(len(names), 'run')} failed ({listing(names, 3)}):\n{message}")
    return results


def _varied(arguments: Namespace) -> dict[str, list[str]]:
    varied: dict[str, list[str]] = {}
    for name, text in arguments.vary:
        if name in varied or name in dict(arguments.set):
            raise InputError(f"`{name}` is given twice", Source(f"--vary {name}"))
        values, depth = [""], 0
        # A comma inside brackets or quotes belongs to its value.
        for piece in re.findall(r'"(?:[^"\\]|\\.)*"|`[^`]*`|.', text):
            depth += (piece in "([{") - (piece in ")]}")
            values[-1:] = [values[-1], ""] if piece == "," and not depth else [values[-1] + piece]
        varied[name] = list(dict.fromkeys(value.strip() for value in values))
    return varied
