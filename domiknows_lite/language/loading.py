"""Loads a `.kb` or OWL file, with all that it imports."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from domiknows_lite.language import syntax
from domiknows_lite.language.declarations import build_ontology
from domiknows_lite.language.facts import FactCache
from domiknows_lite.language.parsing import parse_leniently
from domiknows_lite.ontology.model import Axiom, Concept, Ontology, Skipped
from domiknows_lite.owl.choices import without_restated
from domiknows_lite.owl.syntaxes import looks_like_owl
from domiknows_lite.util.collector import gc_paused
from domiknows_lite.util.errors import Errors, InputError, Source, counted, did_you_mean, listing, placed
from domiknows_lite.util.files import read_text

if TYPE_CHECKING:
    from domiknows_lite.owl.reading import CompiledOwl

MAX_KB_CHARACTERS = 16 * 2**20
REASONER_SECONDS = 300.0
_OWL_OPTIONS = {
    "existentials": "true, false or a list of relations",
    "reasoner": "true or false",
    "time_limit": "a number of seconds above 0",
}


@dataclass(frozen=True)
class _OwlOptions:
    existentials: bool | Collection[str] = False
    reasoner: float | None = None
    """The reasoner's time limit, if it is to run."""


@dataclass(frozen=True)
class LoadedFile:
    """A file's ontology, imports included, and the program statements of that file alone."""

    path: Path
    ontology: Ontology
    program: tuple[syntax.ProgramStatement, ...]
    warnings: tuple[str, ...]
    files: frozenset[Path] = frozenset()
    """Every file that was read, resolved."""
    statements: tuple[syntax.Statement, ...] = ()
    """Those of the file, and then those of its imports."""


class FileReader:
    """Reads from the disk. An editor puts its unsaved text and a cache in front of this."""

    def facts(self, path: Path) -> FactCache:
        """Where to keep what the statements of this file and its imports say."""
        return FactCache()

    def exists(self, path: Path) -> bool:
        return path.is_file()

    def statements(self, path: Path) -> Sequence[syntax.Statement]:
        return parse_leniently(read_text(path, MAX_KB_CHARACTERS), str(path))

    def owl(self, path: Path, existentials: bool | Collection[str]) -> CompiledOwl:
        from domiknows_lite.owl.reading import read_owl  # a .kb file need not wait for the OWL compiler

        return read_owl(path, existentials)

    def hierarchy(self, name: str, sample: str | None, importer: Path) -> tuple[Path, Ontology]:
        """The data file of this name, or else the sample, and the ontology of its classes."""
        hint = f"Write its ontology to a file, and import that: export {name} --to kb"
        raise InputError("only a program that is run or checked can import a data file", hint=hint)


def load_ontology(path: Path | str) -> Ontology:
    """The ontology of a `.kb` or OWL file and its imports."""
    return load_file(path).ontology


@gc_paused()
def load_file(
    path: Path | str,
    text: str | None = None,
    errors: Errors | None = None,
    reader: FileReader | None = None,
    reasoner: float | None = None,
) -> LoadedFile:
    """Read a `.kb` or OWL file and its imports.

    With `text`, that is parsed instead, and `path` serves only for messages and for resolving imports. All errors are
    raised together. With `errors`, those that leave something to check are added there instead. With `reasoner`,
    a time limit in seconds, the reasoner classifies each OWL file whose import does not say otherwise.
    """
    path, found = Path(path), Errors() if errors is None else errors
    reader = reader or FileReader()
    loader = _Loader(reader, found, reasoner)
    program = loader.load(path, _OwlOptions(reasoner=reasoner), text)
    while loader.imports:
        statement, importer = loader.imports.pop(0)
        try:
            loader.follow(statement, importer)
        except InputError as error:
            found.add(error)
            loader.statements.append(syntax.Broken(statement.source, statement.text, error, "import", frozenset()))
    imported = Ontology(tuple(loader.concepts.values()), tuple(loader.axioms), tuple(loader.skipped))
    ontology = imported
    if loader.statements:
        ontology = without_restated(build_ontology(loader.statements, imported, found, reader.facts(path)), imported)
    if errors is None:
        found.raise_all()
    return LoadedFile(
        path, ontology, program, tuple(loader.warnings), frozenset(loader.files), tuple(loader.statements)
    )


class _Loader:
    def __init__(self, reader: FileReader, errors: Errors, reasoner: float | None) -> None:
        self._reader, self._errors, self._reasoner = reader, errors, reasoner
        self.seen: set[tuple[Path, str]] = set()
        self.files: set[Path] = set()
        self.imports: list[tuple[syntax.Import, Path]] = []
        self.statements: list[syntax.Statement] = []
        self.concepts: dict[str, Concept] = {}
        self.axioms: list[Axiom] = []
        self.skipped: dict[Skipped, None] = {}
        self.warnings: list[str] = []

    def load(self, path: Path, options: _OwlOptions, text: str | None = None) -> tuple[syntax.ProgramStatement, ...]:
        """Take in a file's ontology, and return its program statements."""
        self.seen.add((path.resolve(), repr(options)))
        self.files.add(path.resolve())
        if text is None and _is_owl(path):
            self._load_owl(path, options)
            return ()
        statements = self._reader.statements(path) if text is None else parse_leniently(text, str(path))
        if not statements:
            raise InputError(
                "the file has no statements", Source(str(path)), "Start with a line such as: concept cat, dog"
            )
        self._take(statements)
        self.imports += [(statement, path) for statement in statements if isinstance(statement, syntax.Import)]
        return tuple(statement for statement in statements if isinstance(statement, syntax.ProgramStatement))

    def _take(self, statements: Sequence[syntax.Statement]) -> None:
        self.statements += statements
        for statement in statements:
            if isinstance(statement, syntax.Broken):
                self._errors.add(statement.error)

    def follow(self, statement: syntax.Import, importer: Path) -> None:
        name, source = str(statement.path.value), statement.path.source
        if "://" in name:
            raise InputError("an import is a file, never a URL", source, "Download the file, and import the copy.")
        if name.lower().removesuffix(".gz").endswith((".arff", ".json")):
            with placed(source):
                self._load_hierarchy(*self._reader.hierarchy(name, _sample(statement.options), importer))
            return
        path = _normalized(importer.parent / name)
        if not self._reader.exists(path):
            siblings = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            hint = did_you_mean(path.name, siblings, "An import is relative to the file that holds it.")
            raise InputError(f"there is no file {path}", source, hint)
        if statement.options and not _is_owl(path):
            raise InputError("only the import of an OWL or data file takes options", statement.options[0][0].source)
        options = _owl_options(statement.options, self._reasoner)
        if (path.resolve(), repr(options)) not in self.seen:
            reason = "an import takes only the ontology of a program"
            if unused := self.load(path, options):
                self.skipped |= dict.fromkeys(Skipped(skipped.text, reason, str(path)) for skipped in unused)
                self.warnings.append(f"{path}: {counted(len(unused), 'statement')} skipped, because {reason}.")

    def _load_hierarchy(self, path: Path, ontology: Ontology) -> None:
        self.files.add(path.resolve())
        for concept in ontology.concepts:
            self.concepts.setdefault(concept.name, concept)
        self.axioms = list(dict.fromkeys([*self.axioms, *ontology.axioms]))

    def _load_owl(self, path: Path, options: _OwlOptions) -> None:
        compiled = self._reader.owl(path, options.existentials)
        if options.reasoner:
            compiled = compiled.with_reasoner(options.reasoner)
        for concept in compiled.ontology.concepts:
            if (first := self.concepts.setdefault(concept.name, concept)).iri != concept.iri:
                message = f"`{concept.name}` is both <{first.iri}> and <{concept.iri}>"
                hint = "Import both from one OWL file, and each takes a prefix."
                raise InputError(message, Source(str(path)), hint)
        earlier = set(self.axioms)
        self.axioms += [axiom for axiom in compiled.ontology.axioms if not earlier or axiom not in earlier]
        self.skipped |= dict.fromkeys(compiled.ontology.skipped)
        self.files |= {file.resolve() for file in compiled.files}
        self.warnings += compiled.warnings
        notes = parse_leniently("\n".join(compiled.statements), f"{path} (annotation)") if compiled.statements else []
        for statement in notes:
            if isinstance(statement, syntax.Import | syntax.ProgramStatement):
                raise InputError("an annotation may hold only ontology statements", statement.source)
        self._take(notes)


def _is_owl(path: Path) -> bool:
    return path.suffix.lower() != ".kb" and path.is_file() and looks_like_owl(path)


def _normalized(path: Path) -> Path:
    """`programs/../ontologies/a.owl` as `ontologies/a.owl`, unless a link makes them different files."""
    short = Path(os.path.normpath(path))
    return short if short.resolve() == path.resolve() else path


def _sample(options: tuple[syntax.Option, ...]) -> str | None:
    sample = None
    for name, value in options:
        if name.text != "sample":
            raise InputError(
                f"the import of a data file has no option `{name.text}`", name.source, "Its one option is `sample`."
            )
        if not (isinstance(value, syntax.Literal) and isinstance(value.value, str)):
            raise InputError('`sample` is the name of a file, in "quotes"', value.source)
        sample = value.value
    return sample


def _owl_options(options: tuple[syntax.Option, ...], reasoner: float | None) -> _OwlOptions:
    existentials: bool | Collection[str] = False
    seconds, limit = reasoner or REASONER_SECONDS, None
    for name, value in reversed(options):
        match name.text, value:
            case "existentials", syntax.Name(text="true" | "false" as truth):
                existentials = truth == "true"
            case "existentials", syntax.List(values=values) if all(isinstance(entry, syntax.Name) for entry in values):
                existentials = [entry.text for entry in values if isinstance(entry, syntax.Name)]
            case "reasoner", syntax.Name(text="true" | "false" as truth):
                reasoner = seconds if truth == "true" else None
            case "time_limit", syntax.Literal(value=int(number) | float(number)) if number > 0:
                seconds, limit = number, name
            case key, _ if key in _OWL_OPTIONS:
                raise InputError(f"`{key}` is {_OWL_OPTIONS[key]}", value.source)
            case key, _:
                hint = did_you_mean(
                    key, _OWL_OPTIONS, f"Its options are {listing(f'`{one}`' for one in _OWL_OPTIONS)}."
                )
                raise InputError(f"an import has no option `{key}`", name.source, hint)
    if limit and not any(name.text == "reasoner" for name, _ in options):
        raise InputError("`time_limit` is that of the reasoner", limit.source, "Add `reasoner = true`.")
    return _OwlOptions(existentials, reasoner and seconds)
