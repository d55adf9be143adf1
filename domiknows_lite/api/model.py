"""A trained model, as its run folder holds it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from domiknows_lite.api.messages import naming_arguments
from domiknows_lite.api.records import checked_time_limit
from domiknows_lite.data.example import Example, Record
from domiknows_lite.runs.folder import METRICS, read_json
from domiknows_lite.util.errors import InputError


def load(
    folder: str | PathLike[str], *, solver: str | None = None, time_limit: float | None = None, device: str = "auto"
) -> Model:
    """The model in a run folder. If its program has `python(...)`, this runs the copy of that code in the folder."""
    with naming_arguments():
        return Model(Path(folder), solver=solver, time_limit=time_limit, device=device)


class Model:
    """Made by `run` and `load`. `folder` is its run folder, and `ontology` what its answers obey."""

    def __init__(
        self, folder: Path, *, solver: str | None = None, time_limit: float | None = None, device: str = "auto"
    ) -> None:
        from domiknows_lite.runs.prediction import Predictor  # torch, which `run` must not wait for to report a mistake

        self._predictor = Predictor(
            folder, solver, None if time_limit is None else checked_time_limit(time_limit), device
        )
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
        self, records: Any, *, explain: bool = False, batch_size: int | None = None, reader: str | None = None
    ) -> Iterator[Record]:
        """Yields a result for each record, lazily and in order. The records that are passed in stay as they are.

        `records` holds dicts or sentences, or is a DataFrame, a Hugging Face `Dataset`, or the `Path` of a file. No
        more than `batch_size` of them are read ahead.
        """
        with naming_arguments():
            if not (batch_size is None or (isinstance(batch_size, int) and batch_size > 0)):
                raise InputError(f"`batch_size` is a whole number from 1 up, not {batch_size!r}")
            places = cycle(range(batch_size or 1))
            is_full = (lambda: next(places) + 1 == batch_size) if batch_size else bool
            return _naming_arguments(self._predictor.predict(self._examples(records, reader), explain, is_full))

    def evaluate(self, records: Any, *, reader: str | None = None) -> dict[str, Any]:
        """Scores labelled records, given as to `predict`. The result has the scores of `metrics`, under their names."""
        with naming_arguments():
            return self._predictor.evaluate(self._examples(records, reader))

    def _examples(self, records: Any, reader: str | None) -> Iterator[Example]:
        if isinstance(records, PathLike):
            return self._predictor.inputs.file(fspath(records), reader)
        if isinstance(records, str):
            hint = 'For a sentence write ["..."], and for a file Path("...").'
            raise InputError("text alone could be a sentence or the name of a file", hint=hint)
        if reader:
            raise InputError("`reader` is the format of a file, and these are records")
        return self._predictor.inputs.records(records)


def _naming_arguments(results: Iterator[Record]) -> Iterator[Record]:
    with naming_arguments():
        yield from results
