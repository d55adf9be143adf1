"""From ontology statements, in any order, to one checked `Ontology`."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from domiknows_lite.language import syntax
from domiknows_lite.language.descriptions import described
from domiknows_lite.language.facts import FactCache, Facts
from domiknows_lite.language.recovery import possible_concepts
from domiknows_lite.language.rules import RuleBuilder
from domiknows_lite.ontology.model import (
    MAX_CONCEPTS,
    THING,
    Acyclic,
    Axiom,
    Choice,
    Concept,
    Disjoint,
    HasA,
    IsA,
    Ontology,
    partition_axioms,
)
from domiknows_lite.util.errors import Errors, InputError, Source, counted, did_you_mean, map_all
from domiknows_lite.util.graphs import reachable

MAX_PARTS = 8


def build_ontology(
    statements: Sequence[syntax.Statement],
    imported: Ontology,
    errors: Errors | None = None,
    cache: FactCache | None = None,
) -> Ontology:
    """`imported` plus the concepts and axioms of the statements, with names resolved and arities checked.

    All errors are raised together. With `errors`, they are added there, and the result has what could be built.
    """
    found, cache = Errors() if errors is None else errors, cache or FactCache()
    stated = cache.facts(statements)
    named = Ontology(_declare(stated, imported), ())
    if unknown := _stand_ins(stated, named, found):
        named = Ontology((*named.concepts, *map(Concept, unknown)), ())
    concepts = _with_parts(stated, named, imported, found)
    _refuse_name_clashes(statements, named, found)
    choices = (*imported.choices, *_choices(statements, named, found))
    shaped = Ontology(concepts, (), (), choices)
    cache.use_concepts(shaped, found.doubtful)
    by_statement = [_structure(facts, shaped, found) if facts.axioms is None else facts.axioms for facts in stated]
    structure = Ontology(concepts, (*imported.axioms, *chain(*by_statement)), (), choices)
    builder = RuleBuilder(structure, [one for one in statements if isinstance(one, syntax.NamedValue)], found)
    for place, statement in enumerate(statements):
        if isinstance(statement, syntax.Rule):
            with found.collecting():
                by_statement[place] = list(builder.rules(statement, _source(statement)))
        elif isinstance(statement, syntax.NamedValue):
            by_statement[place] = [builder.value(statement, _source(statement))]
    ontology = Ontology(concepts, (*imported.axioms, *chain(*by_statement)), imported.skipped, choices)
    ontology = described(ontology, statements, found)
    if errors is None:
        found.raise_all()
    return ontology


def _structure(facts: Facts, ontology: Ontology, errors: Errors) -> list[Axiom]:
    """A statement's axioms or, if it has an error, those that come before that."""
    axioms: list[Axiom] = []
    is_sure = errors.doubtful.isdisjoint(facts.names)
    try:
        for axiom in _axioms(facts, ontology, is_sure):
            axioms.append(axiom)
        facts.axioms = axioms if is_sure else None
    except InputError as error:
        errors.add(error)
    return axioms


def _stand_ins(stated: Sequence[Facts], named: Ontology, errors: Errors) -> list[str]:
    """The concepts that are used, and that a broken statement or a failed import may have declared."""
    broken = [facts.statement for facts in stated if isinstance(facts.statement, syntax.Broken)]
    meant = {name for statement in broken for name in statement.names}
    lacks_import = any(statement.keyword == "import" for statement in broken)
    if not (meant or lacks_import):
        return []
    unknown = set[str]().union(*(facts.names for facts in stated)) - named.names.keys()
    definitions = (syntax.Choice, syntax.NamedValue)
    unknown -= {facts.statement.name.text for facts in stated if isinstance(facts.statement, definitions)}
    unknown = unknown if lacks_import else unknown & meant
    errors.doubtful |= meant | unknown
    return sorted(unknown)


def _source(statement: syntax.Statement) -> Source:
    return replace(statement.source, text=statement.text) if "\n" in statement.text else statement.source


def _refuse_name_clashes(statements: Sequence[syntax.Statement], ontology: Ontology, errors: Errors) -> None:
    """A choice or a value has a name of its own, since a rule and a record use it where a concept could stand."""
    first: dict[str, Source] = {}
    for name in (one.name for one in statements if isinstance(one, (syntax.Choice, syntax.NamedValue))):
        hint = ""
        if name.text in first:
            message = f"`{name.text}` is already defined, at {first[name.text]}"
        elif name.text in ontology.names:
            message = f"`{name.text}` is a concept, so this needs another name"
            hint = f"A choice among its subconcepts reads `choice NAME of {name.text}: ...`."
        elif name.text in ("true", "false"):
            message = f"`{name.text}` is a constant, and cannot be defined"
        else:
            first[name.text] = name.source
            continue
        is_choice = name.source.text.lstrip().startswith("choice")
        errors.add(InputError(message, name.source, hint if is_choice else ""))
        errors.doubtful.add(name.text)


def _choices(statements: Sequence[syntax.Statement], ontology: Ontology, errors: Errors) -> Iterator[Choice]:
    choice_of: dict[str, str] = {}
    for statement in (one for one in statements if isinstance(one, syntax.Choice)):
        members = tuple(_resolve(member, ontology) for member in statement.members)
        for written, member in zip(statement.members, members, strict=True):
            if member == THING:
                errors.add(InputError("every item is a `thing`, so it cannot be chosen", written.source))
            elif (other := choice_of.setdefault(member, statement.name.text)) != statement.name.text:
                message = f"`{written.text}` is a member of `{other}` already, and a concept has one score"
                errors.add(InputError(message, written.source))
        # `_axioms` reports a concept that is not declared.
        parent = ontology.names.get(statement.parent.text, THING)
        yield Choice(statement.name.text, parent, members, statement.numbers, _source(statement))


def _declare(stated: Sequence[Facts], imported: Ontology) -> tuple[Concept, ...]:
    concepts, taken = {concept.name: concept for concept in imported.concepts}, imported.names
    for facts in stated:
        for concept in facts.declared:
            if concept.name not in taken:
                concepts.setdefault(concept.name, concept)
        if len(concepts) > MAX_CONCEPTS:
            raise InputError(f"an ontology may have {MAX_CONCEPTS:,} concepts", facts.statement.source)
    return tuple(concepts.values())


def _with_parts(
    by_statement: Sequence[Facts], named: Ontology, imported: Ontology, errors: Errors
) -> tuple[Concept, ...]:
    """The concepts with their part names: those imported, else those of the longest `has-a` or of a parent."""
    parts = {concept.name: concept.parts for concept in imported.concepts} | {THING: ()}
    stated: dict[str, tuple[str, ...]] = {}
    children, spelled = defaultdict(list), named.names
    unsure = set(errors.doubtful)
    for facts in by_statement:
        statement = facts.statement
        for child, parent in facts.is_a:
            if parent.text in spelled:
                children[spelled[parent.text]].append(spelled[child.text])
            else:  # `_axioms` reports it
                unsure.add(child.text)
                if isinstance(statement, syntax.Choice):
                    unsure.add(statement.name.text)
        if isinstance(statement, syntax.Concept) and statement.parts:
            try:
                if len(statement.parts) > MAX_PARTS:
                    raise InputError(f"a relation may have {MAX_PARTS} parts", statement.parts[MAX_PARTS].name.source)
                _refuse_repeats([part.name for part in statement.parts])
            except InputError as error:
                errors.add(error)
                unsure.update(name.text for name in statement.names)
                continue
            for name in (_resolve(name, named) for name in statement.names):
                stated[name] = max(stated.get(name, ()), tuple(part.name.text for part in statement.parts), key=len)
    errors.doubtful |= set(reachable(unsure, children))  # their arity is unknown
    fixed = set(parts)
    parts = stated | parts
    queue = deque(name for name, part_names in parts.items() if part_names)
    while queue:
        inherited = parts[relation := queue.popleft()]
        for child_relation in children[relation]:
            if child_relation not in fixed and set(parts.get(child_relation, ())) < set(inherited):
                parts[child_relation] = inherited
                queue.append(child_relation)
    return tuple(c if parts.get(c.name, ()) == c.parts else replace(c, parts=parts[c.name]) for c in named.concepts)


def _axioms(facts: Facts, ontology: Ontology, is_sure: bool) -> Iterator[Axiom]:
    """What a statement says of concepts. Rules and values come later, when all of this is known.

    Unless the arity of every concept `is_sure`, there are only is-a axioms, and they are not checked.
    """
    statement, spelled, by_name = facts.statement, ontology.names, ontology.by_name
    if isinstance(statement, (syntax.Rule, syntax.NamedValue, syntax.Describe, syntax.ProgramStatement)):
        return
    if not facts.names <= spelled.keys():
        map_all(lambda name: _resolve(name, ontology), possible_concepts(statement))
    source = _source(statement)
    for child, parent in facts.is_a:
        below, above = by_name[spelled[child.text]], by_name[spelled[parent.text]]
        if is_sure and below.parts != above.parts:
            _resolve_same_arity([child, parent], ontology)
            _refuse_reordered_parts(parent, below, above)
        yield IsA(below.name, above.name, source)
    if not is_sure:
        return
    match statement:
        case syntax.Concept(names=relations, parts=parts) if parts:
            for relation in relations:
                concept = ontology.by_name[_resolve(relation, ontology)]
                for place, part in enumerate(parts):
                    position = _position(concept, part.name, place, parts)
                    yield HasA(concept.name, position, _item_concepts(part.concepts, ontology), source)
        case syntax.Disjoint(names=members):
            if len(members) < 2:
                raise InputError("`disjoint` needs at least two concepts", members[0].source)
            yield Disjoint(_distinct(members, ontology), source)
        case syntax.Partition(parent=parent, members=members) | syntax.Choice(parent=parent, members=members):
            whole, *distinct = _distinct([parent, *members], ontology)
            yield from partition_axioms(whole, tuple(distinct), source)[len(distinct) :]  # the is-a are made above
        case syntax.Acyclic(names=relations):
            for name in relations:
                if ontology.arity(arcs := _resolve(name, ontology)) != 2:
                    raise InputError(
                        f"`acyclic` takes a relation of two parts, and {_shape(arcs, ontology)}", name.source
                    )
                yield Acyclic(arcs, source)


def _position(relation: Concept, part: syntax.Name, place: int, stated: Sequence[syntax.Part]) -> int:
    names = [other.name.text for other in stated]
    if set(names) <= set(relation.parts):
        if len(names) == len(relation.parts) and tuple(names) != relation.parts:
            message = f"the parts of `{relation.name}` come in two orders"
            raise InputError(message, part.source, f"Elsewhere they are {', '.join(relation.parts)}.")
        return relation.parts.index(part.text)
    if relation.iri and len(names) == len(relation.parts) and not set(names) & set(relation.parts):
        return place  # OWL knows only `subject` and `object`, so better names go by position.
    unknown = next(other.name for other in stated if other.name.text not in relation.parts)
    if not relation.parts:
        raise InputError(f"`{relation.name}` is about one item, and cannot have parts", unknown.source)
    hint = did_you_mean(
        unknown.text, relation.parts, f"Its parts are {', '.join(relation.parts)}; list them in one place."
    )
    raise InputError(f"`{relation.name}` has no part `{unknown.text}`", unknown.source, hint)


def _refuse_reordered_parts(name: syntax.Name, child: Concept, parent: Concept) -> None:
    if any(part in parent.parts and parent.parts[place] != part for place, part in enumerate(child.parts)):
        message = f"`{child.name}` and `{parent.name}` have the same parts in different orders"
        raise InputError(message, name.source, "is-a matches parts by position. For an inverse, write a `rule`.")


def _resolve(name: syntax.Name, ontology: Ontology) -> str:
    return ontology.resolve(name.text, name.source)


def _resolve_same_arity(names: Sequence[syntax.Name], ontology: Ontology) -> tuple[str, ...]:
    """Resolve concepts that must be about the same number of items."""
    resolved = tuple(_resolve(name, ontology) for name in names)
    for name, concept in zip(names, resolved, strict=True):
        if ontology.arity(concept) != ontology.arity(resolved[0]):
            message = f"{_shape(resolved[0], ontology)}, but {_shape(concept, ontology)}"
            raise InputError(
                message, name.source, "is-a, disjoint and partition join concepts with equally many parts."
            )
    return resolved


def _shape(name: str, ontology: Ontology) -> str:
    arity = ontology.arity(name)
    return f"`{name}` has {counted(arity, 'part')}" if arity else f"`{name}` is about one item"


def _distinct(names: Sequence[syntax.Name], ontology: Ontology) -> tuple[str, ...]:
    resolved = _resolve_same_arity(names, ontology)
    if len(set(resolved)) < len(resolved):
        _refuse_repeats([replace(name, text=concept) for name, concept in zip(names, resolved, strict=True)])
    return resolved


def _refuse_repeats(names: Sequence[syntax.Name]) -> None:
    seen = set()
    for name in names:
        if name.text in seen:
            raise InputError(f"`{name.text}` is named twice", name.source)
        seen.add(name.text)


def _item_concepts(names: Sequence[syntax.Name], ontology: Ontology) -> tuple[str, ...]:
    for name in names:
        if ontology.arity(_resolve(name, ontology)):
            raise InputError(f"`{name.text}` is a relation, and a part is one item", name.source)
    return tuple(dict.fromkeys(_resolve(name, ontology) for name in names))
