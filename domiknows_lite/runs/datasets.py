"""Finds and reads a program's data."""

from __future__ import annotations

import hashlib
import inspect
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.downloads import downloads_folder, is_intact, published_as
from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.jsonl import json_line
from domiknows_lite.data.renaming import Renamer
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program.builtin import Spec, calls_in
from domiknows_lite.program.builtins.data import READER_OPTIONS, SELECTING_OPTIONS
from domiknows_lite.program.capabilities import FILE, FOLDS, GROUPED, IN_MEMORY, NAMED_COLUMNS, USER_CODE
from domiknows_lite.program.plan import Plan
from domiknows_lite.runs.data_files import data_folders, find_data, how_to_get
from domiknows_lite.util.errors import InputError, Source, placed

log = logging.getLogger(__name__)


def read(spec: Spec, path: Path | str | None, plan: Plan, code: UserCode) -> Iterator[Example]:
    """A file as one of the program's readers sees it, with its labels mapped to concepts."""
    if spec.gives(USER_CODE):
        examples = _from_user(spec, path, code)
    else:
        options = {name: value for name, value in spec.arguments.items() if name not in ("path", *READER_OPTIONS)}
        examples = resolve_name(spec.builtin.target)(path, **options)
    return renamer(spec, plan)(examples)


def renamer(spec: Spec, plan: Plan) -> Renamer:
    return Renamer(spec["rename"], plan.schema.ontology, spec["kind"])


def _from_user(spec: Spec, path: Path | str | None, code: UserCode) -> Iterator[Example]:
    reader, done = code.find(spec), object()
    guard = reader.guard
    records = guard(iter, guard(reader.definition, *([] if path is None else [Path(path)]), **reader.options))
    for number, record in enumerate(iter(lambda: guard(next, records, done), done), start=1):
        yield Example(record, Source(f"{path or spec['code']} (example {number})"))


class Datasets:
    """All of a program's data, read once. The samples stand in only when all of its real files are absent."""

    def __init__(
        self, plan: Plan, code: UserCode, folder: Path | None, in_memory: Mapping[str, list[Example]] | None = None
    ) -> None:
        self._plan, self._code = plan, code
        self._folders = data_folders(plan.file.path.parent, folder)
        readers = plan.giving(FILE)
        self._paths = {spec: find_data(spec["path"], self._folders) if spec["path"] else None for spec in readers}
        absent = [spec for spec in readers if spec["path"] and not self._paths[spec]]
        sampled = [spec for spec in readers if spec["sample"]]
        self.notice = ""
        """Why the samples are in use, if they are."""
        if absent and absent == sampled:
            self._paths |= {spec: self._folders[0] / spec["sample"] for spec in sampled}
            self.notice = (
                f"{absent[0]['path']} was not found, so this run uses a small generated or model-labelled sample."
                f" Its scores say nothing about real data. {self._how_to_get(absent[0])}"
            )
        elif absent:
            raise InputError(f"there is no file {absent[0]['path']}", absent[0].source, self._how_to_get(absent[0]))
        self._features: tuple[str, ...] = ()
        """Those of the first table of `train`, whose categories every other table takes."""
        training = calls_in([plan.data.get("train")])
        loaded = {spec: self._load(spec) for spec in sorted(readers, key=lambda spec: spec not in training)}
        self._read = {spec: loaded[spec] for spec in readers}
        self._read |= {spec: (in_memory or {})[spec.name] for spec in plan.giving(IN_MEMORY)}
        self._grouped: dict[tuple[Spec, int], list[Example]] = {}
        folds = plan.giving(FOLDS)
        self.rounds = (folds[0]["first"] or folds[0]["count"]) if folds else 1

    def _how_to_get(self, spec: Spec) -> str:
        return how_to_get(spec["path"], self._folders)

    def _load(self, spec: Spec) -> list[Example]:
        path = self._paths[spec]
        published = None if self.notice or not path else published_as(spec["path"])
        pinned = published[1] if published and published[1].sha256 else None
        if path and pinned and path == downloads_folder() / pinned.path and not is_intact(path, pinned):
            raise InputError("the download is damaged", Source(str(path)), self._how_to_get(spec))
        known = {"known_features": self._features} if spec.gives(NAMED_COLUMNS) else {}
        examples = list(
            read(replace(spec, arguments=spec.arguments | known) if known else spec, path, self._plan, self._code)
        )
        if not examples:
            raise InputError("there are no examples in it", Source(str(path)) if path else spec.source)
        if known and isinstance(examples[0], DeclaredExample):
            self._features = self._features or examples[0].feature_names
        is_whole = all(spec.arguments.get(option) is None for option in SELECTING_OPTIONS)
        as_published = published and (not published[1].reader or REGISTRY.reader(published[1].reader) is spec.builtin)
        expected = published[1].examples if published and as_published else None
        if expected and is_whole and len(examples) != expected:
            log.warning(f"{path} has {len(examples):,} examples, and the published file has {expected:,}")
        return examples

    def files(self) -> Iterable[list[Example]]:
        """What was read. Where examples are grouped, the ontology is about the groups, so those stand in for them."""
        groupings = self._plan.giving(GROUPED)
        grouped = set(calls_in(groupings))
        others = [examples for spec, examples in self._read.items() if spec not in grouped]
        return [*others, *(self.examples(spec, 0) for spec in groupings)]

    def fingerprints(self) -> dict[str, str]:
        """A digest of what each reader gave."""
        digests: dict[str, Any] = {}
        for spec, examples in self._read.items():
            digest = digests.setdefault(
                str(spec.source) if spec.gives(IN_MEMORY) else spec["path"] or spec["code"], hashlib.sha256()
            )
            for example in examples:
                digest.update(json_line(example.record, example.source))
        return {name: digest.hexdigest() for name, digest in digests.items()}

    def examples(self, spec: Any, fold: int) -> Any:
        """What a call about data, or any argument of one, stands for in this fold."""
        if isinstance(spec, list):
            return [self.examples(member, fold) for member in spec]
        if not isinstance(spec, Spec):
            return spec
        if spec in self._read:
            return self._read[spec]
        if not spec.gives(GROUPED):
            return self._derived(spec, fold)
        if (spec, fold) not in self._grouped:
            self._grouped[spec, fold] = self._derived(spec, fold)
        return self._grouped[spec, fold]

    def _derived(self, spec: Spec, fold: int) -> Any:
        arguments = {name: self.examples(value, fold) for name, value in spec.arguments.items()}
        if spec.gives(FOLDS):
            arguments["number"] = fold
            del arguments["first"]
        target = resolve_name(spec.builtin.target)
        schema, wanted = self._plan.schema, inspect.signature(target).parameters
        offered = {"has_values": bool(schema.ontology.values), "ontology": schema.ontology, "graph": schema.graph}
        arguments |= {name: value for name, value in offered.items() if name in wanted}
        with placed(spec.source):
            return target(**arguments)
