"""Ontologies and formulas written as `.kb` text."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import (
    THING,
    Acyclic,
    Axiom,
    Choice,
    Cover,
    Disjoint,
    HasA,
    IsA,
    Ontology,
    Rule,
    Value,
    partition_axioms,
)

RESERVED_WORDS = frozenset({"not", "and", "or", "exists", "forall", "count"})

_QUANTIFIER, _IFF, _IMPLIES, _OR, _AND, _NOT = range(6)

Speller = Callable[[str], str]


def quoted(name: str) -> str:
    """A name as `.kb` spells it. Inside backticks, a backtick is doubled."""
    return name if name.isidentifier() and name not in RESERVED_WORDS else f"`{name.replace('`', '``')}`"


def value_text(value: float | str | bool) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return json.dumps(int(value) if whole else value, ensure_ascii=False)


def formula_text(formula: f.Formula, spell: Speller = quoted, context: int = _QUANTIFIER) -> str:
    """The formula in `.kb` syntax. `spell` writes a concept's name, and `context` is the lowest operator precedence
    that needs no brackets here.
    """

    def joined(operands: Iterable[f.Formula], word: str, level: int) -> str:
        return word.join(formula_text(operand, spell, level) for operand in operands)

    match formula:
        case f.Atom(concept, variables):
            return f"{spell(concept)}({_names(variables)})"
        case f.Comparison(left, operator, right):
            return f"{term_text(left, spell)} {operator} {term_text(right, spell)}"
        case f.Count(variables, body, operator, bound):
            return f"count({_names(variables)}: {formula_text(body, spell)}) {operator} {bound}"
        case f.Not(operand):
            level, text = _NOT, f"not {formula_text(operand, spell, _NOT)}"
        case f.And(operands):
            level, text = _AND, joined(operands, " and ", _NOT)
        case f.Or(operands):
            level, text = _OR, joined(operands, " or ", _AND)
        case f.Implies(condition, consequence):
            level = _IMPLIES
            text = f"{formula_text(condition, spell, _OR)} -> {formula_text(consequence, spell, _IMPLIES)}"
        case f.Iff(left, right):
            level, text = _IFF, joined((left, right), " <-> ", _IMPLIES)
        case f.Exists(variables, body) | f.ForAll(variables, body):
            word = "exists" if isinstance(formula, f.Exists) else "forall"
            level, text = _QUANTIFIER, f"{word} {_names(variables)}: {formula_text(body, spell)}"
    return f"({text})" if level < context else text


def term_text(term: f.Term, spell: Speller = quoted) -> str:
    def operand(inner: f.Term, bracketed: tuple[type, ...]) -> str:
        is_loose = isinstance(inner, bracketed) or (isinstance(inner, f.Attribute) and inner.offset)
        return f"({term_text(inner, spell)})" if is_loose else term_text(inner, spell)

    match term:
        case f.Item(name) | f.ValueName(name):
            return quoted(name)
        case f.Attribute(variable, name, offset):
            shift = f" {'+' if offset > 0 else '-'} {value_text(abs(offset))}" if offset else ""
            return f"{quoted(variable)}.{quoted(name)}{shift}"
        case f.ExampleField(name):
            return f"example.{quoted(name)}"
        case f.Chosen(choice, variables):
            return f"{quoted(choice)}({_names(variables)})"
        case f.Sum(variables, f.Constant(1), condition) if condition is not None:
            return f"count({_names(variables)}: {formula_text(condition, spell)})"
        case f.Sum(variables, inner, condition):
            where = "" if condition is None else f" if {formula_text(condition, spell)}"
            return f"sum({_names(variables)}: {term_text(inner, spell)}{where})"
        case f.Addition(operands, signs):
            pieces = (
                f"{'+' if sign > 0 else '-'} {operand(one, (f.Addition,))}"
                for one, sign in zip(operands, signs, strict=True)
            )
            text = " ".join(pieces)
            return text[2:] if signs[0] > 0 else f"-{text[2:]}"
        case f.Product(operands):
            return " * ".join(operand(inner, (f.Addition, f.Product)) for inner in operands)
    return value_text(term.value)


def choice_text(choice: Choice, spell: Speller = quoted) -> str:
    members, numbers = _names(choice.members, spell), choice.numbers
    if numbers:
        is_range = len(numbers) > 2 and numbers == tuple(range(numbers[0], numbers[0] + len(numbers)))
        members = f"{numbers[0]}..{numbers[-1]}" if is_range else ", ".join(map(str, numbers))
    return f"choice {quoted(choice.name)}{f' of {spell(choice.parent)}' if choice.parent != THING else ''}: {members}"


def _names(names: Iterable[str], spell: Speller = quoted, separator: str = ", ") -> str:
    return separator.join(map(spell, names))


def rule_text(rule: Rule, spell: Speller = quoted) -> str:
    name = f"{quoted(rule.name)}: " if rule.name else ""
    weight = "" if rule.weight is None else f" weight {value_text(rule.weight)}"
    return f"rule {name}{formula_text(rule.formula, spell)}{weight}"


def axiom_text(axiom: Axiom, ontology: Ontology) -> str:
    """One axiom for a person to read, with labels in place of numeric names."""

    def spell(name: str) -> str:
        return quoted(ontology.shown(name))

    match axiom:
        case IsA(child, parent):
            return f"{spell(child)} is-a {spell(parent)}"
        case HasA(relation, position, concepts):
            part = quoted(ontology.by_name[relation].parts[position])
            return f"{spell(relation)} has-a {part}: {_names(concepts, spell, ' | ')}"
        case Disjoint(concepts):
            return f"disjoint {_names(concepts, spell)}"
        case Cover(parent, members):
            return f"every {spell(parent)} is one of {_names(members, spell)}"
        case Acyclic(relation):
            return f"acyclic {spell(relation)}"
        case Value(name, term):
            return f"value {quoted(name)} = {term_text(term, spell)}"
    return rule_text(axiom, spell)


def cover_as_rule(cover: Cover, ontology: Ontology) -> Rule:
    """The rule `parent -> member or member ...`, which is how `.kb` writes a cover that is not part of a partition."""
    variables = tuple(f"x{place + 1}" for place in range(ontology.arity(cover.parent))) or ("x",)
    options = tuple(f.Atom(member, variables) for member in cover.members)
    formula: f.Formula = f.Implies(f.Atom(cover.parent, variables), options[0] if len(options) == 1 else f.Or(options))
    # Quantified, so that it also binds a tuple that holds one item twice.
    return Rule(f.ForAll(variables, formula) if len(variables) > 1 else formula, cover.source)


def description_text(name: str, description: str) -> str:
    return f"describe {quoted(name)} {value_text(description)}"


def ontology_text(ontology: Ontology, described: bool = True) -> str:
    """A `.kb` file with the same meaning."""
    remaining = dict.fromkeys(ontology.axioms)
    stated, lines = set(remaining), []
    for choice in ontology.choices:
        lines.append(choice_text(choice))
        for axiom in partition_axioms(choice.parent, choice.members, choice.source):
            remaining.pop(axiom, None)
    for cover in [axiom for axiom in remaining if isinstance(axiom, Cover)]:
        partition = partition_axioms(cover.parent, cover.members, cover.source)
        if cover.members and stated.issuperset(partition):
            lines.append(f"partition {quoted(cover.parent)}: {_names(cover.members)}")
            for axiom in partition:
                remaining.pop(axiom, None)

    parents: dict[str, list[str]] = defaultdict(list)
    ranges: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for axiom in remaining:
        match axiom:
            case IsA(child, parent):
                parents[child].append(parent)
            case HasA(relation, position, concepts):
                ranges[relation][position].append(_names(concepts, separator=" | "))
            case Disjoint(concepts):
                lines.append(f"disjoint {_names(concepts)}")
            case Cover():
                lines.append(rule_text(cover_as_rule(axiom, ontology)))
            case Rule():
                lines.append(rule_text(axiom))
            case Acyclic(relation):
                lines.append(f"acyclic {quoted(relation)}")
            case Value(name, term):
                lines.append(f"value {quoted(name)} = {term_text(term)}")
    declarations = []
    for name, concept in ontology.by_name.items():
        if (name == THING or name in ontology.choice_of) and not (parents[name] or ranges[name]):
            continue
        line = f"concept {quoted(name)}" + (f" is-a {_names(parents[name])}" if parents[name] else "")
        parts = [(quoted(part), ranges[name][place] or [THING]) for place, part in enumerate(concept.parts)]
        if parts:
            line += " has-a " + ", ".join(f"{part}: {kinds[0]}" for part, kinds in parts)
        declarations.append(line + (f"  # {ontology.shown(name)}" if ontology.shown(name) != name else ""))
        declarations += [f"concept {quoted(name)} has-a {part}: {kind}" for part, kinds in parts for kind in kinds[1:]]
    notes = [f"# skipped ({skip.reason}): {' '.join(skip.axiom.split())}" for skip in ontology.skipped]
    descriptions = [description_text(*entry) for entry in ontology.descriptions.items() if described]
    return "\n\n".join("\n".join(section) for section in (declarations, lines, descriptions, notes) if section) + "\n"
