"""A concept that a program has forgotten to learn: nothing scores it, and no constraint can make it true."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from domiknows_lite.language import syntax
from domiknows_lite.language.lints.subject import Subject
from domiknows_lite.language.recovery import possible_concepts
from domiknows_lite.ontology.model import THING, Cover, HasA, IsA, Rule, Value
from domiknows_lite.util.errors import InputWarning, listing
from domiknows_lite.util.graphs import reachable

_HINT = "Name it in a `learn` statement. Otherwise it is true only where the data gives it, as a `kind` or in `known`."


def check(subject: Subject) -> Iterator[InputWarning]:
    learns = [statement for statement in subject.file.program if isinstance(statement, syntax.Learn)]
    if not learns:
        return
    spared, imported = _in_use(subject), []
    for concept in subject.ontology.concepts:
        if concept.name in spared:
            continue
        if concept.source.file == str(subject.file.path):
            message = f"`{concept.name}` has no learner, and no rule can make it true"
            yield InputWarning("never-true", message, concept.source, _HINT)
        else:
            imported.append(f"`{concept.name}`")
    if imported:
        message = f"of the imported concepts, no learner or rule can make {listing(imported)} true"
        yield InputWarning("never-true", message, learns[-1].source, _HINT)


def _in_use(subject: Subject) -> set[str]:
    """The concepts that something can make true, and those that may be kinds or evidence."""
    ontology, used = subject.ontology, {THING, *subject.learned}
    members: dict[str, list[str]] = defaultdict(list)
    for axiom in ontology.axioms:
        if isinstance(axiom, IsA):
            used.add(axiom.parent)
        elif isinstance(axiom, HasA):
            used.update(axiom.concepts)
        elif isinstance(axiom, Cover):
            members[axiom.parent] += axiom.members
        elif isinstance(axiom, Rule | Value):
            used |= ontology.concepts_in(axiom.formula if isinstance(axiom, Rule) else axiom.term)
    for statement in subject.file.program:
        if isinstance(statement, syntax.Let) and isinstance(statement.value, syntax.Name):
            used.add(ontology.names.get(statement.value.text, THING))
        used.update(ontology.names.get(name.text, THING) for name in possible_concepts(statement))
    # A cover makes a member true when the others are false. Where no member is learned, they may all be kinds.
    return set(reachable(used, members))
