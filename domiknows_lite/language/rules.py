"""From `rule` and `value` statements to axioms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import product
from math import prod

from domiknows_lite.language import syntax
from domiknows_lite.language.expressions import Resolver, subexpressions, variable_names
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import MAX_NESTING, THING, Ontology, Rule, Value
from domiknows_lite.ontology.taxonomy import Taxonomy
from domiknows_lite.ontology.text import rule_text
from domiknows_lite.util.errors import Errors, InputError, Source, map_all

MAX_LOOP_RULES = 100_000


def concepts_below(name: syntax.Name, taxonomy: Taxonomy) -> list[str]:
    """What `name.*` stands for: all that is under a concept, or a choice's members and all that is under them."""
    ontology = taxonomy.ontology
    if choice := ontology.choice_named.get(name.text):
        first, under = choice.members, taxonomy.under(choice.members) - set(choice.members)
    else:
        concept = ontology.resolve(name.text, name.source)
        first, under = (), taxonomy.under([concept]) - {concept, THING}
    return [*first, *(other for other in ontology.by_name if other in under)]


class RuleBuilder:
    """`structure` has every concept, choice and is-a, but no rule yet. The values' errors go to `errors`."""

    def __init__(self, structure: Ontology, values: Sequence[syntax.NamedValue], errors: Errors) -> None:
        self._structure, self._decides = structure, dict.fromkeys((value.name.text for value in values), False)
        self._taxonomy, self._errors = Taxonomy(structure), errors
        self._terms: dict[str, f.Term] = {}
        self._loop_rules = 0
        with errors.collecting():
            values = _in_order_of_use(values)
        for value in values:
            with errors.collecting():
                self._terms[value.name.text] = self._term(value)

    def _term(self, value: syntax.NamedValue) -> f.Term:
        resolver = Resolver(value.term, self._structure, self._decides)
        term = resolver.number(value.term)
        self._decides[value.name.text] = resolver.decides(term)
        if free := f.free_variables(term):
            uses = (v for inner in subexpressions(value.term) for v in inner.variables if v.text == free[0])
            message = f"a value is about the whole example, and nothing says which item `{free[0]}` is"
            raise InputError(message, next(uses, value.name).source, f"Sum over it: sum({free[0]}: ...)")
        return term

    def value(self, statement: syntax.NamedValue, source: Source) -> Value:
        """A value that has an error stands as 0, so that the statements which name it can still be checked."""
        return Value(statement.name.text, self._terms.get(statement.name.text, f.Constant(0)), source)

    def rules(self, statement: syntax.Rule, source: Source) -> Iterator[Rule]:
        """One rule or, with `for`, one for each way to give the loops' names their concepts."""
        names = [name for loop in statement.loops for name in loop.names]
        for place, name in enumerate(names):
            if name.text in (earlier.text for earlier in names[:place]):
                raise InputError(f"`{name.text}` is named twice", name.source)
        by_loop = map_all(self._rows, statement.loops)
        if any(concept in self._errors.doubtful for rows in by_loop for row in rows for concept in row):
            return
        if (size := self._loop_rules + (prod(map(len, by_loop)) if by_loop else 0)) > MAX_LOOP_RULES:
            raise InputError(f"the loops make {size:,} rules, and the limit is {MAX_LOOP_RULES:,}", statement.source)
        self._loop_rules = size
        for rows in product(*by_loop):
            bound = dict(zip((name.text for name in names), (concept for row in rows for concept in row), strict=True))
            formula = Resolver(statement.formula, self._structure, self._decides, bound).formula(statement.formula)
            rule = Rule(formula, source, statement.name, statement.weight)
            # Messages quote the rule with this round's concepts in it.
            yield replace(rule, source=replace(source, text=rule_text(rule))) if bound else rule

    def _resolve(self, name: syntax.Name) -> str:
        return self._structure.resolve(name.text, name.source)

    def _rows(self, loop: syntax.Loop) -> list[tuple[str, ...]]:
        if loop.below is None:
            return list(map_all(lambda row: map_all(self._resolve, row), loop.rows))
        if not (concepts := concepts_below(loop.below, self._taxonomy)):
            raise InputError(
                f"there is no concept below `{loop.below.text}`, so there would be no rule", loop.below.source
            )
        return [(concept,) for concept in concepts]


def _in_order_of_use(values: Sequence[syntax.NamedValue]) -> list[syntax.NamedValue]:
    """Each value after those that it names."""
    by_name = {value.name.text: value for value in values}
    uses = {
        name: {inner.name.text for inner in subexpressions(value.term) if inner.kind == "bare_name" and inner.name}
        & by_name.keys() - variable_names(value.term)
        for name, value in by_name.items()
    }
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        name = by_name[error.args[1][0]].name
        raise InputError(f"`{name.text}` is defined in terms of itself", name.source) from None
    depths: dict[str, int] = {}
    for used in order:
        depths[used] = _depth(by_name[used].term) + max((depths[other] for other in uses[used]), default=0)
        if depths[used] > 2 * MAX_NESTING:
            message = f"with the values that it names, this is nested more than {2 * MAX_NESTING} deep"
            raise InputError(message, by_name[used].name.source)
    return [by_name[used] for used in order]


def _depth(expression: syntax.Expression) -> int:
    return 1 + max(map(_depth, expression.operands), default=0)
