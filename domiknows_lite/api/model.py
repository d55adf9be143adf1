"""A trained model, as its run folder holds it."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from numbers import Integral
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from domiknows_lite.api.messages import naming_arguments
from domiknows_lite.api.records import checked_time_limit
from domiknows_lite.data.example import Example, Record
from domiknows_lite.inference.asked import Asked
from domiknows_lite.runs.folder import METRICS, read_json
from domiknows_lite.util.errors import InputError


def load(
    folder: str | PathLike[str], *, solver: str | None = None, time_limit: float | None = None, device: str = "auto"
) -> Model:
    """The model in a run folder. If its program has `python(...)`, this runs the copy of that code in the folder."""
    return Model(folder, solver=solver, time_limit=time_limit, device=device)


def path_argument(name: str, value: Any) -> Path:
    """With `~` expanded, as a shell would have done."""
    if not isinstance(value, str | PathLike):
        raise InputError(f"`{name}` is a path, not a {type(value).__name__}")
    return Path(expanduser(value))


@contextmanager
def in_float32() -> Iterator[None]:
    """Networks are built and run in 32 bits, whatever default the caller has given torch."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(default)


class Model:
    """Made by `run` and `load`. `folder` is its run folder, and `ontology` what its answers obey."""

    def __init__(
        self,
        folder: str | PathLike[str],
        *,
        solver: str | None = None,
        time_limit: float | None = None,
        device: str = "auto",
    ) -> None:
        from domiknows_lite.runs.prediction import Predictor  # torch, which `run` must not wait for to report a mistake

        with naming_arguments(), in_float32():
            folder = path_argument("folder", folder)
            seconds = None if time_limit is None else checked_time_limit(time_limit)
            self._predictor = Predictor(folder, solver, seconds, device)
        self.folder, self.ontology = folder, self._predictor.network.schema.ontology
        self._metrics: dict[str, Any] | InputError
        try:
            self._metrics = read_json(folder / METRICS)
        except InputError as error:  # a run of several folds can predict before it is finished
            self._metrics = error

    def __repr__(self) -> str:
        return f"Model({str(self.folder)!r})"

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        if isinstance(self._metrics, InputError):
            raise self._metrics
        return self._metrics

    def predict(
        self,
        records: Any,
        *,
        explain: bool = False,
        batch_size: int | None = None,
        reader: str | None = None,
        marginals: bool = False,
        top: int | None = None,
    ) -> Iterator[Record]:
        """Yields a result for each record, lazily and in order. The records that are passed in stay as they are.

        `records` holds dicts or sentences, or is a DataFrame, a Hugging Face `Dataset`, or the `Path` of a file. No
        more than `batch_size` of them are read ahead.
        """
        with naming_arguments():
            if not (batch_size is None or (isinstance(batch_size, Integral) and int(batch_size) > 0)):
                raise InputError(f"`batch_size` is a whole number from 1 up, not {batch_size!r}")
            places = cycle(range(batch_size or 1))
            is_full = (lambda: next(places) + 1 == batch_size) if batch_size else bool
            results: Any = self._predictor.predict(
                self._examples(records, reader), Asked(explain, marginals, top), is_full
            )
        iterator = _one_by_one(results)
        # Left to the interpreter's exit, the generators would be closed after their modules are torn down.
        weakref.finalize(iterator, results.close)
        return iterator

    def evaluate(self, records: Any, *, reader: str | None = None) -> dict[str, Any]:
        """Scores labelled records, given as to `predict`. The result has the scores of `metrics`, under their names."""
        with naming_arguments(), in_float32():
            return self._predictor.evaluate(self._examples(records, reader))

    def _examples(self, records: Any, reader: str | None) -> Iterator[Example]:
        if isinstance(records, PathLike):
            return self._predictor.inputs.file(expanduser(records), reader)
        if isinstance(records, str):
            hint = 'For a sentence write ["..."], and for a file Path("...").'
            raise InputError("text alone could be a sentence or the name of a file", hint=hint)
        if reader:
            raise InputError("`reader` is the format of a file, and these are records")
        return self._predictor.inputs.records(records)


def _one_by_one(results: Iterator[Record]) -> Iterator[Record]:
    """No context stays open between two results, while the caller's code runs."""
    while True:
        with naming_arguments(), in_float32():
            result = next(results, None)
        if result is None:
            return
        yield result
