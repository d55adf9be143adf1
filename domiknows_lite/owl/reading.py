"""An OWL file, with all that it imports, as an ontology."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from domiknows_lite.ontology.model import Ontology, Skipped
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.compiling import Compiler
from domiknows_lite.owl.hierarchy import Logic
from domiknows_lite.owl.imports import import_closure
from domiknows_lite.owl.names import Annotations
from domiknows_lite.owl.rdf_axioms import read_triples
from domiknows_lite.owl.schema_org import read_includes
from domiknows_lite.owl.skos import read_skos
from domiknows_lite.owl.syntaxes import looks_like_owl
from domiknows_lite.owl.vocabulary import OwlVocabulary
from domiknows_lite.util.collector import gc_paused
from domiknows_lite.util.errors import InputError, Source, counted, did_you_mean
from domiknows_lite.util.text import printable

__all__ = ["CompiledOwl", "looks_like_owl", "read_owl"]


@dataclass(frozen=True)
class CompiledOwl:
    """What `read_owl` gives: the ontology of a file and its imports, and every file that was read."""

    ontology: Ontology
    statements: tuple[str, ...]
    """`.kb` statements from our annotations, for the caller to parse and add."""
    warnings: tuple[str, ...]
    files: tuple[Path, ...]
    logic: Logic = field(compare=False, repr=False)
    unclassified: tuple[str, ...] = ()
    """Those of the warnings that a reasoner makes needless."""

    def with_reasoner(self, seconds: float) -> CompiledOwl:
        """This, with every is-a that HermiT finds, and with the concepts that it finds empty made false."""
        return replace(
            self,
            ontology=self.logic.by_reasoner(self.ontology, seconds),
            warnings=tuple(warning for warning in self.warnings if warning not in self.unclassified),
            unclassified=(),
        )


@gc_paused()
def read_owl(path: Path, existentials: bool | Collection[str] = False) -> CompiledOwl:
    """Read an OWL file and its imports from disk, and compile their axioms.

    An example holds only some of the world's items, so by default no axiom demands that an item exist (as `some` and
    `min` do). `existentials` enforces those too: for every property, or for those named.
    """
    path = Path(path)
    closure = import_closure(path)
    read_triples(closure.documents)
    read_skos(closure.documents)
    read_includes(closure.documents)
    vocabulary = OwlVocabulary(closure.documents)
    named = _named_properties(existentials, vocabulary, path)
    compiler = Compiler(vocabulary, closure.documents)
    statements: list[str] = []
    for document in closure.documents:
        annotated = Annotations([document])
        statements += annotated.every(t.THE_ONTOLOGY, t.STATEMENT)
        compiler.add(document, existentials is True or _binds_existentials(annotated, document.path), named)
    logic = Logic(path, closure.documents, vocabulary)
    told = Ontology(vocabulary.concepts, tuple(compiler.axioms), (*closure.missing, *compiler.skipped))
    ontology, unclassified = logic.by_structure(told)
    warnings = [*closure.warnings, *_summary(compiler.skipped, path), *unclassified]
    if not vocabulary.concepts:
        warnings.append(f"{path}: the ontology has no class and no object property.")
    return CompiledOwl(
        ontology,
        tuple(dict.fromkeys(statements)),
        tuple(map(printable, warnings)),
        (*(document.path for document in closure.documents), *closure.catalogs),
        logic,
        tuple(map(printable, unclassified)),
    )


def _named_properties(existentials: bool | Collection[str], vocabulary: OwlVocabulary, path: Path) -> frozenset[str]:
    if isinstance(existentials, bool):
        return frozenset()
    spellings = Ontology(vocabulary.concepts, ()).names
    properties = set(vocabulary.properties.values())
    given = [existentials] if isinstance(existentials, str) else list(existentials)
    for spelling in given:
        if spellings.get(spelling) not in properties:
            hint = did_you_mean(str(spelling), [known for known, name in spellings.items() if name in properties])
            raise InputError(
                f"`existentials` names `{spelling}`, which is not an object property", Source(str(path)), hint
            )
    return frozenset(spellings[spelling] for spelling in given)


def _binds_existentials(annotated: Annotations, path: Path) -> bool:
    text = (annotated.best(t.THE_ONTOLOGY, t.EXISTENTIALS) or "false").strip().lower()
    if text not in ("true", "false", "1", "0"):
        raise InputError(f"the annotation `existentials` must be true or false, not `{text[:40]}`", Source(str(path)))
    return text in ("true", "1")


def _summary(skipped: list[Skipped], path: Path) -> list[str]:
    if not skipped:
        return []
    reasons = Counter(skip.reason.removeprefix("in part: ") for skip in skipped)
    causes = ", ".join(f"{number:,} ({reason})" for reason, number in reasons.most_common())
    return [f"{path}: {counted(len(skipped), 'axiom')} skipped, wholly or in part: {causes}. `check` lists them."]
