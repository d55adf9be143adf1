"""`run`: from a program to a trained model in a run folder."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from domiknows_lite.api.messages import naming_arguments
from domiknows_lite.api.model import Model, in_float32, path_argument
from domiknows_lite.data.example import Example
from domiknows_lite.data.records import plain
from domiknows_lite.data.rows import columns_left_out
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.inference.satisfiability import Satisfiability
from domiknows_lite.ontology.text import value_text
from domiknows_lite.program.capabilities import READS_FEATURES
from domiknows_lite.program.plan import Plan
from domiknows_lite.runs.folder import RunFolder, default_folder
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.programs import open_plan
from domiknows_lite.util.errors import InputError, Source, listing

log = logging.getLogger(__name__)

_NAME_OF_TEXT = "program"


class Unsatisfiable(InputError):
    """A concept that has a learner can never hold."""


def run(
    program: str | PathLike[str] | None = None,
    *,
    text: str | None = None,
    out: str | PathLike[str] | None = None,
    data: str | PathLike[str] | Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    solver: str | None = None,
    resume: bool = False,
    on_epoch: Callable[[dict[str, Any]], object] | None = None,
    overwrite: bool = False,
    device: str = "auto",
) -> Model:
    """Trains and scores the program in a file, or in `text`, fills the run folder `out`, and returns its model.

    `data` is the folder to look for files in, or records by name, such as `{"train": records}`. `settings` replace
    `let`s. `on_epoch` is given each epoch's figures.
    """
    with naming_arguments(), in_float32():
        if (program is None) == (text is None):
            raise InputError("give either `program`, the path of a file, or `text`")
        if isinstance(program, str) and "\n" in program:
            raise InputError("`program` is the path of a file", hint="For the program itself, write text=...")
        if not (text is None or isinstance(text, str)):
            raise InputError("`text` is the program itself", hint="For the path of a file, write program=...")
        if not (settings is None or isinstance(settings, Mapping)):
            raise InputError("`settings` is a dict", hint='Write settings={"epochs": 3}.')
        if not (seed is None or isinstance(seed, Integral)):
            raise InputError(f"`seed` is a whole number, not {seed!r}")
        if not (on_epoch is None or callable(on_epoch)):
            raise InputError("`on_epoch` is a function, which is given each epoch's figures")
        if resume and overwrite:
            raise InputError("`resume` and `overwrite` cannot both be true")
        folder = path_argument("data", data) if isinstance(data, str | PathLike) else None
        if folder and (folder.is_file() or (folder.suffix and not folder.is_dir())):
            hint = 'Name a file in a `data` statement, or write data={"train": pandas.read_csv(...)}.'
            raise InputError("`data` is a folder, or records by name", Source(str(folder)), hint)
        records = {} if folder or data is None else _records_by_name(data)
        spelled = {name: _setting(name, plain(value)) for name, value in (settings or {}).items()}
        plan = open_plan(path_argument("program", program or _NAME_OF_TEXT), spelled, records, text, data_folder=folder)
        examples = {name: _examples(plan, name, given) for name, given in records.items()}
        if plan.has(READS_FEATURES) and (left_out := columns_left_out(chain(*examples.values()))):
            log.warning(
                f"these columns are not among the features: {listing((f'`{name}`' for name in left_out), 20)}. Only"
                " numbers are. Convert them, as with pandas.to_numeric or pandas.get_dummies, or drop them."
            )
        options: dict[str, Any] = {"resume": resume, "overwrite": overwrite, "device": device, "on_epoch": on_epoch}
        out = path_argument("out", out) if out else None
        path, _ = train(plan, out, int(seed or 0), solver, folder, examples, **options)
        return Model(path, solver=solver, device=device)


def train(
    plan: Plan,
    out: Path | None,
    seed: int,
    solver: str | None,
    data_folder: Path | None,
    in_memory: Mapping[str, list[Example]] | None = None,
    *,
    resume: bool,
    overwrite: bool,
    device: str,
    on_epoch: Callable[[dict[str, Any]], object] | None = None,
) -> tuple[Path, dict[str, Any] | None]:
    """What `run` and the command share. Returns the run folder and, in the process that wrote it, the metrics."""
    plan.require_runnable()
    ilp, path = plan.make_ilp(solver), out or default_folder(plan.file.path, resume)
    ilp.solver.require()
    _require_satisfiable(plan, ilp)
    folder = None if is_assisting() else RunFolder(path, resume, overwrite)
    if folder and resume and not folder.has_run_to_resume():
        log.warning(f"there is no run to resume in {path}, so a new one starts")

    # Importing torch takes seconds, so a mistake in the program is reported first.
    from domiknows_lite.learning.training.process_group import ProcessGroup
    from domiknows_lite.learning.training.seeding import forked_generators
    from domiknows_lite.runs.run import Run

    if _world_size() > 1:
        from domiknows_lite.parallel.torchrun import TorchrunGroup as ProcessGroup  # type: ignore[assignment]

    with forked_generators():
        processes = ProcessGroup(device)
        training = Run(plan, ilp, seed, data_folder, processes, in_memory or {}, on_epoch if folder else None)
        metrics = training.execute(folder) if folder else training.assist()  # type: ignore[func-returns-value]
    path = processes.broadcast(path)
    processes.close()
    return path, metrics


def _world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_assisting() -> bool:
    """Whether this is one of the processes under `torchrun` that train and write nothing."""
    return _world_size() > 1 and os.environ.get("RANK", "0") != "0"


def _require_satisfiable(plan: Plan, ilp: Ilp) -> None:
    if never := Satisfiability(ilp.constraints, ilp.solver).unsatisfiable():
        message = f"{listing(map(plan.schema.ontology.shown, never))} can never hold; `check` says why"
        if plan.trained.intersection(never):
            hint = "Nothing was trained, because a concept that has a learner must be able to hold."
            raise Unsatisfiable(message, hint=hint)
        log.warning(message)


def _records_by_name(data: Any) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise InputError("`data` is a folder, or records by name", hint='Write data={"train": records}.')
    is_hub_style = type(data).__name__.endswith("DatasetDict") and "dev" not in data
    return {"dev" if is_hub_style and name == "validation" else str(name): given for name, given in data.items()}


def _examples(plan: Plan, name: str, records: Any) -> list[Example]:
    source = Source(f'data["{name}"]')
    try:
        examples = list(Inputs(plan).data(records, name))
    except InputError as error:
        raise error.at(source) from None
    if not examples:
        raise InputError("there are no examples in it", source)
    needs_labels = name == "dev" or (name == "test" and plan.learns_from_labels)
    if needs_labels and not any(example.has_labels() for example in examples):
        hint = "Drop this split from `data`, and give it to the model's `predict`."
        raise InputError("it has no labels, so it cannot be scored", source, hint)
    return examples


def _setting(name: str, value: Any, nested: bool = False) -> str:
    """A Python value as `--set` would be given it. Text is taken as it would be there, and so may be a call."""
    if isinstance(value, str | PathLike):
        return value_text(os.fspath(value)) if nested else os.fspath(value)
    if isinstance(value, list):
        return f"[{', '.join(_setting(name, member, True) for member in value)}]"
    if isinstance(value, dict):
        entries = (f"{value_text(str(key))}: {_setting(name, member, True)}" for key, member in value.items())
        return f"{{{', '.join(entries)}}}"
    if value is None or isinstance(value, int | float):
        return str(value).lower()
    message = f"a setting is a number, text, a truth value, None, a list or a dict, not a {type(value).__name__}"
    raise InputError(message, Source(f"--set {name}"))
