"""A trained model in its run folder, with all that it needs to predict."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from domiknows_lite.data.example import Example
from domiknows_lite.language import syntax
from domiknows_lite.language.declarations import build_ontology
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.language.parsing import parse
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.network import Network
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.learning.weights import read_tensors, restore, state_of, write_tensors
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.ontology.model import Concept, Ontology
from domiknows_lite.ontology.text import ontology_text
from domiknows_lite.program.capabilities import IN_MEMORY
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.planning import make_plan
from domiknows_lite.runs.folder import FILES, MODEL, PROGRAM, STATE, WEIGHTS, read_json, write_json
from domiknows_lite.runs.inputs import spans_in
from domiknows_lite.util.errors import InputError, Source, placed
from domiknows_lite.util.files import read_text, write_file


class ProgramFiles:
    """Finds the code and the model folders that a program names, and remembers them for the run folder."""

    def __init__(self, plan: Plan) -> None:
        self._folder = plan.file.path.parent
        self.found: dict[str, Path] = {}

    def locate(self, name: str) -> Path | None:
        path = self._folder / Path(name).expanduser()
        return self.found.setdefault(name, path) if path.exists() else None


@dataclass
class SavedModel:
    plan: Plan
    network: Network
    code: UserCode
    one_item: bool
    """Whether each training example was a single item, so that a sentence is one item too."""
    feature_names: list[str]
    spans: int | str | None
    """What `spans_in` said of training data in memory, which has no reader to tell how to divide a sentence."""


def save_model(
    folder: Path, assembly: Assembly, network: Network, files: ProgramFiles, code: UserCode, training: Sequence[Example]
) -> None:
    plan, ontology = assembly.plan, assembly.schema.ontology
    copies = {
        name: f"{FILES}/{number}/{path.resolve().name}" for number, (name, path) in enumerate(files.found.items())
    }
    for name, path in files.found.items():
        _copy(path, folder / copies[name])
        for neighbour in code.imported.get(path, ()):
            _copy(path.parent / neighbour, (folder / copies[name]).parent / neighbour)
    write_file(folder / PROGRAM, "\n".join([ontology_text(ontology), *(s.text for s in plan.file.program), ""]))
    write_tensors(folder / WEIGHTS, state_of(network))
    description = {
        "settings": plan.settings,
        "concepts": [[c.name, c.parts, c.iri, c.label] for c in ontology.concepts],
        "aliases": {c.name: c.aliases for c in ontology.concepts if c.aliases},
        "learned": [learning.concepts for learning in plan.learnings],
        "files": copies,
        "in_memory": [spec.name for spec in plan.giving(IN_MEMORY)],
        "one_item": all(len(example.items) == 1 for example in training),
        "spans": spans_in(training) if plan.has(IN_MEMORY) else None,
        "measurements": assembly.measurements,
    }
    write_json(folder / MODEL, description, None)


def _copy(source: Path, target: Path) -> None:
    """Only contents are copied, so that the copies have the permissions of the run's other files."""
    try:
        if source.is_dir():
            target.mkdir(parents=True, exist_ok=True)
            for path in sorted(source.iterdir()):
                if not (path.name.startswith(".") or path.suffix == ".bin" or path.name == FILES):
                    _copy(path, target / path.name)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    except OSError as error:
        raise InputError(f"cannot copy {source} into the run folder: {error}", Source(str(target))) from None


def load_model(folder: Path) -> SavedModel:
    if not (folder / MODEL).is_file():
        hint = "Finish it with `run --resume`." if (folder / STATE).exists() else "Give the folder that `run` wrote."
        raise InputError("there is no trained model here", Source(str(folder)), hint)
    saved = read_json(folder / MODEL, "settings", "concepts", "learned", "files", "one_item", "measurements")
    statements = parse(read_text(folder / PROGRAM), str(folder / PROGRAM))
    concepts = tuple(
        Concept(name, tuple(parts), iri, label, aliases=tuple(saved.get("aliases", {}).get(name, ())))
        for name, parts, iri, label in saved["concepts"]
    )
    program = tuple(statement for statement in statements if isinstance(statement, syntax.ProgramStatement))
    file = LoadedFile(folder / PROGRAM, build_ontology(statements, Ontology(concepts, ())), program, ())
    # The program was checked when it was trained. A check that a later release adds must not lock the model away.
    plan = make_plan(file, REGISTRY, saved["settings"], saved.get("in_memory", ()))
    if [list(learning.concepts) for learning in plan.learnings] != saved["learned"]:
        raise InputError(
            "the `learn` statements are not those that the model was trained with", Source(str(folder / PROGRAM))
        )

    def locate(name: str) -> Any:
        return folder / saved["files"][name] if name in saved["files"] else None

    code = UserCode(locate)
    network = Assembly(plan, code, locate, measurements=saved["measurements"]).network()
    with placed(Source(str(folder / WEIGHTS))):
        restore(network, read_tensors(folder / WEIGHTS)[0])
    named = (entry.get("feature_names") for entry in saved["measurements"] if isinstance(entry, dict))
    return SavedModel(plan, network.eval(), code, saved["one_item"], next(filter(None, named), []), saved.get("spans"))
