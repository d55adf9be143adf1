"""Resolves the names in a rule or a value, and tells its formulas from its terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from domiknows_lite.language.syntax import Expression, Name
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Ontology
from domiknows_lite.ontology.text import quoted
from domiknows_lite.util.errors import InputError, counted, did_you_mean, map_all

EXAMPLE = "example"
_TRUTHS = {"true": True, "false": False}
_LARGEST_WHOLE = 2**53
_FORMULAS = ("negation", "conjunction", "disjunction", "implies", "iff", "exists", "forall", "comparison")


def subexpressions(expression: Expression) -> Iterator[Expression]:
    """The expression and all those inside it, in pre-order."""
    waiting = [expression]
    while waiting:
        yield (inner := waiting.pop())
        waiting += inner.operands[::-1]


def variable_names(expression: Expression) -> set[str]:
    """The names that something in the expression binds or is applied to, and so are variables throughout it."""
    return {v.text for inner in subexpressions(expression) if inner.kind != "attribute" for v in inner.variables}


class Resolver:
    """For one statement. `values` says of each value's name whether it depends on decisions, and `loop` gives the
    concept that each name of a `rule for` stands for.
    """

    def __init__(
        self, whole: Expression, ontology: Ontology, values: Mapping[str, bool], loop: Mapping[str, str] | None = None
    ) -> None:
        self._ontology, self._values, self._loop = ontology, values, loop or {}
        self._variables = variable_names(whole)

    def formula(self, expression: Expression) -> f.Formula:
        kind, operands = expression.kind, expression.operands
        if kind == "application":
            assert expression.name
            if self._is_choice(expression.name):
                raise self._not_a_formula(expression)
            if (name := expression.name.text) == "acyclic" and name not in (*self._ontology.names, *self._loop):
                hint = f"Write it on a line of its own: acyclic {expression.variables[0].text}"
                raise InputError("`acyclic` is a statement, and not a formula", expression.name.source, hint)
            concept = self._ontology.resolve(self._loop.get(name, name), expression.name.source)
            return f.Atom(concept, self._arguments(expression, concept))
        if kind == "comparison":
            return self._comparison(expression)
        if kind not in _FORMULAS:
            raise self._not_a_formula(expression)
        parts = map_all(self.formula, operands)
        match kind:
            case "exists" | "forall":
                return (f.Exists if kind == "exists" else f.ForAll)(_bound(expression), parts[0])
            case "negation":
                return f.Not(*parts)
            case "implies" | "iff":
                return (f.Implies if kind == "implies" else f.Iff)(*parts)
        return (f.And if kind == "conjunction" else f.Or)(parts)

    def _not_a_formula(self, expression: Expression) -> InputError:
        name, hint = expression.name, "Compare it with something, as in: ... <= 2"
        if name and expression.kind == "bare_name" and name.text not in self._values:
            if name.text in self._ontology.names or name.text in self._loop:
                return InputError(f"`{name.text}` needs a variable", name.source, f"Write {name.text}(x).")
            hint = "A formula is a concept with its variables, as in cat(x), or a comparison."
        elif name and expression.kind == "attribute":
            hint = f"Compare it with something, as in: {expression.variables[0].text}.{name.text} == true"
        elif name and self._is_choice(name):
            choice, variables = self._ontology.choice_named[name.text], ", ".join(v.text for v in expression.variables)
            member = f"{quoted(choice.members[0])}({variables})"
            hint = f"`{name.text}` is a choice. Compare it, or use a member, as in {member}."
        return InputError("this is a term, and a formula that is true or false is needed here", expression.source, hint)

    def _is_choice(self, name: Name) -> bool:
        return name.text in self._ontology.choice_named and name.text not in self._loop

    def _arguments(self, application: Expression, concept: str) -> tuple[str, ...]:
        assert application.name
        name, given = application.name, len(application.variables)
        wanted = self._ontology.by_name[concept].parts or ("item",)
        if given != len(wanted):
            shown = self._loop.get(name.text, name.text)
            message = f"`{shown}` takes {counted(len(wanted), 'variable')}, not {given}"
            raise InputError(message, name.source, f"It reads {shown}({', '.join(wanted)}).")
        return tuple(variable.text for variable in application.variables)

    def _comparison(self, expression: Expression) -> f.Formula:
        (operator,), sides = expression.operators, expression.operands
        terms = list(map_all(self._term, sides))
        for place, side in enumerate(sides):
            if isinstance(terms[place], f.Item) and not isinstance(other := terms[1 - place], f.Item):
                terms[place] = self._truth(side, other)
        left, right = terms
        one_choice = isinstance(left, f.Chosen) and isinstance(right, f.Chosen) and left.choice == right.choice
        self._refuse_member_as_text(left, right, sides[1])
        self._refuse_member_as_text(right, left, sides[0])
        if not (all(isinstance(term, f.SimpleTerm) for term in terms) or (one_choice and operator in ("==", "!="))):
            for term, side in zip(terms, sides, strict=True):
                self._require_number(term, side)
        match left, right:
            case f.Sum(variables, f.Constant(1), condition), f.Constant(int() | float() as bound):
                if condition is not None and bound == int(bound):
                    return f.Count(variables, condition, operator, int(bound))
        return f.Comparison(left, operator, right)

    def _refuse_member_as_text(self, chosen: f.Term, other: f.Term, side: Expression) -> None:
        match chosen, other:
            case f.Chosen(choice, variables), f.Constant(str() as text):
                if text in self._ontology.choice_named[choice].members:
                    hint = f"To say that it is chosen, write {quoted(text)}({', '.join(variables)})."
                    raise InputError("a choice cannot be compared with text", side.source, hint)

    def _truth(self, side: Expression, other: f.Term | None = None) -> f.Constant:
        """A bare name where no item can stand."""
        assert side.name
        if (name := side.name.text) in _TRUTHS:
            return f.Constant(_TRUTHS[name])
        if name not in self._variables:
            if isinstance(other, f.Chosen) and (name in self._ontology.names or name in self._loop):
                hint = f"To say that it is chosen, write {quoted(name)}({', '.join(other.variables)})."
                raise InputError(f"`{name}` is a concept, which cannot be compared", side.source, hint)
            if name in self._ontology.choice_named:
                raise InputError(
                    f"`{name}` is a choice, and needs a variable", side.source, f"Write {quoted(name)}(x)."
                )
            if hint := did_you_mean(name, self._values):
                raise InputError(f"there is no value `{name}`", side.source, hint)
        hint = f'For an attribute write {name}.name, for a field of the example example.{name}, and for text "{name}".'
        raise InputError(f"`{name}` is an item, which can only be compared with another item", side.source, hint)

    def number(self, expression: Expression) -> f.Term:
        """A term that arithmetic can use."""
        term = self._term(expression)
        term = self._truth(expression) if isinstance(term, f.Item) else term
        self._require_number(term, expression)
        return term

    def _require_number(self, term: f.Term, expression: Expression) -> None:
        if isinstance(term, f.Constant) and isinstance(term.value, str):
            raise InputError("this is text, and a number is needed here", expression.source)
        if isinstance(term, f.Constant) and abs(term.value) > _LARGEST_WHOLE:  # type: ignore[arg-type]
            raise InputError("a count or a sum is compared with a number up to 2^53", expression.source)
        if isinstance(term, f.Chosen) and not (choice := self._ontology.choice_named[term.choice]).numbers:
            member = f"{quoted(choice.members[0])}({', '.join(term.variables)})"
            hint = f"Compare two uses of it with == or !=, or use a member, as in {member}."
            raise InputError(f"`{choice.name}` is a choice among names, and has no number", expression.source, hint)

    def _term(self, expression: Expression) -> f.Term:
        kind, name, operands = expression.kind, expression.name, expression.operands
        if expression.constant is not None:
            return f.Constant(expression.constant)
        if name and kind == "bare_name":
            is_value = name.text in self._values and name.text not in self._variables
            return f.ValueName(name.text) if is_value else f.Item(name.text)
        if name and kind == "attribute":
            variable = expression.variables[0].text
            is_field = variable == EXAMPLE and EXAMPLE not in self._variables
            return f.ExampleField(name.text) if is_field else f.Attribute(variable, name.text)
        if name and self._is_choice(name):
            return f.Chosen(name.text, self._arguments(expression, self._ontology.choice_named[name.text].parent))
        match kind:
            case "count":
                return f.Sum(_bound(expression), f.Constant(1), self.formula(operands[0]))
            case "sum":
                condition = self.formula(operands[1]) if operands[1:] else None
                return f.Sum(_bound(expression), self.number(operands[0]), condition)
            case "minus":
                inner = self._term(operands[0])
                if operands[0].kind == "constant" and isinstance(inner, f.Constant):
                    return f.Constant(-inner.value)  # type: ignore[operator]
                return f.Addition((self.number(operands[0]),), (-1,))
            case "addition":
                return self._addition(expression)
            case "product":
                return self._product(expression)
        if name and name.text not in self._loop and name.text not in self._ontology.names:
            hint = did_you_mean(name.text, self._ontology.choice_named, self._instead_of_call(expression))
            raise InputError(f"`{name.text}` is not a declared choice", name.source, hint)
        hint = "To count where it holds, write count(x: ...), and to add up there, sum(x: ... if ...)."
        raise InputError("this is true or false, and a number is needed here", expression.source, hint)

    def _instead_of_call(self, application: Expression) -> str:
        assert application.name
        name, variable = application.name.text, application.variables[0].text
        if name in self._values:
            return f"It is a value, which is about the whole example. Write {name} alone."
        if name == "sum":
            return "A sum reads `sum(x: x.price if chosen(x))`."
        return f"For an attribute write {variable}.{name}. Otherwise, declare it with a `choice` statement."

    def _addition(self, expression: Expression) -> f.Term:
        signs = tuple(1 if sign == "+" else -1 for sign in expression.operators)
        first, *rest = expression.operands
        is_shifted = [operand.kind for operand in expression.operands] == ["attribute", "constant"]
        if is_shifted and isinstance(term := self._term(first), f.Attribute):  # a join can match this form by sorting
            return f.Attribute(term.variable, term.name, signs[1] * rest[0].constant)  # type: ignore[operator,arg-type]
        return f.Addition(map_all(self.number, expression.operands), signs)

    def _product(self, expression: Expression) -> f.Term:
        factors = map_all(self.number, expression.operands)
        deciding = [o for o, factor in zip(expression.operands, factors, strict=True) if self.decides(factor)]
        if deciding[1:]:
            message = "at most one side of `*` may depend on decisions, and this is the second"
            raise InputError(message, deciding[1].source, "Move one into the condition: sum(x: ... if ...)")
        return f.Product(factors)

    def decides(self, term: f.Term) -> bool:
        """Whether a term depends on decisions."""
        return any(
            (isinstance(inner, f.Atom) and inner.concept != THING)
            or isinstance(inner, f.Chosen)
            or (isinstance(inner, f.ValueName) and self._values[inner.name])
            for inner in f.walk(term)
        )


def _bound(expression: Expression) -> tuple[str, ...]:
    variables = tuple(name.text for name in expression.variables)
    for place, name in enumerate(expression.variables):
        if name.text in variables[:place]:
            raise InputError(f"the variable `{name.text}` is named twice", name.source)
    return variables
