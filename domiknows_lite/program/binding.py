"""Checks a program's values against the registry, and resolves its `let`s and data names."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from domiknows_lite.language import syntax
from domiknows_lite.ontology.model import MAX_NESTING, Ontology
from domiknows_lite.program.builtin import Builtin, Spec
from domiknows_lite.program.builtins.data import JOINED, PART, RECORDS
from domiknows_lite.program.builtins.learning import CONCATENATED
from domiknows_lite.program.capabilities import USER_CODE
from domiknows_lite.program.registry import Registry
from domiknows_lite.program.values import ANYTHING, REQUIRED, Bare, Concepts, Kind, Plain, Role
from domiknows_lite.util.errors import Errors, InputError, Source, counted, did_you_mean, listing, map_all

_CONSTANTS = {"true": True, "false": False, "none": None}
_CODE = re.compile(r".+\.py:[^\W\d]\w*")

_LISTS = {Role.DATA: (JOINED, "sets"), Role.ENCODER: (CONCATENATED, "encoders")}


class Binder:
    """Turns the values of one program into `Spec`s and Python values, given what each place takes."""

    def __init__(
        self,
        registry: Registry,
        ontology: Ontology,
        lets: Mapping[str, syntax.Value],
        data: Mapping[str, syntax.Data],
        in_memory: Collection[str] = (),
    ) -> None:
        self.registry, self._ontology, self._lets, self._data = registry, ontology, lets, data
        self._in_memory = in_memory
        self._bound: dict[tuple[object, Kind], Any] = {}
        self._failed: dict[tuple[str, Kind], InputError] = {}
        self._open: list[str] = []
        self.used: set[str] = set()
        self.let_of: dict[Spec, str] = {}

    def bind(self, value: syntax.Value, kind: Kind, what: str, optional: bool = False) -> Any:
        """`what` names the place in a message."""
        if isinstance(value, syntax.Name):
            if value.text in self._lets or (kind is Role.DATA and value.text in (*self._data, *self._in_memory)):
                return self._named(value, kind, what, optional)
            if value.text == "none" and optional:
                return None
        if isinstance(kind, Role):
            return self._spec(value, kind, what)
        return self._concepts(value, kind, what) if isinstance(kind, Concepts) else self._plain(value, kind, what)

    def _named(self, name: syntax.Name, kind: Kind, what: str, optional: bool) -> Any:
        if name.text in self._open:
            raise InputError(f"`{name.text}` is defined in terms of itself", name.source)
        if len(self._open) >= MAX_NESTING:
            raise InputError(f"names are defined through more than {MAX_NESTING} others", name.source)
        self.used.add(name.text)
        if (key := (name.text, kind)) in self._failed:
            raise self._failed[key]
        if self._bound.get(key) is None:
            self._open.append(name.text)
            try:
                if name.text in self._lets:
                    self._bound[key] = bound = self.bind(self._lets[name.text], kind, what, optional)
                    if isinstance(bound, Spec):
                        self.let_of.setdefault(bound, name.text)
                else:
                    self._bound[key] = self._data_named(name.text, optional)
            except InputError as error:
                self._failed[key] = error
                raise
            finally:
                self._open.pop()
        return self._bound[key]

    def _data_named(self, name: str, optional: bool) -> Spec | None:
        if name in self._in_memory:
            return Spec(name, RECORDS, {}, Source(f'data["{name}"]'))
        statement = self._data[name]
        names = [other.text for other in statement.names]
        if self._bound.get(key := (statement.source, Role.DATA)) is None:
            self._bound[key] = self.bind(statement.value, Role.DATA, "`data`", optional and len(names) == 1)
        if (spec := self._bound[key]) is None:
            return None
        if spec.builtin.sets != len(names):
            message = (
                f"`{spec.name}` gives {counted(spec.builtin.sets, 'set')} of data, for {counted(len(names), 'name')}"
            )
            raise InputError(message, statement.source, "Two names take a `split(...)` or `folds(...)`.")
        return spec if len(names) == 1 else Spec(name, PART, {"of": spec, "place": names.index(name)}, statement.source)

    def _spec(self, value: syntax.Value, role: Role, what: str) -> Spec:
        if isinstance(value, syntax.List) and role in _LISTS and value.values:
            joining, key = _LISTS[role]
            members = list(map_all(lambda member: self._one_set(self.bind(member, role, what)), value.values))
            return Spec("list", joining, {key: members}, value.source)
        if not isinstance(value, syntax.Name | syntax.Call):
            hint = f"Choose from {listing(self.registry.names(role), 14)}."
            raise InputError(f"{what} takes {role.value}", value.source, hint)
        call = value if isinstance(value, syntax.Call) else syntax.Call(value.text, (), (), value.source)
        if not (builtin := self.registry.find(call.name, role)):
            raise self._no_such_builtin(call, role, what)
        return self._python(call, builtin) if USER_CODE in builtin.gives else self.call(call, builtin)

    def _no_such_builtin(self, call: syntax.Call, role: Role, what: str) -> InputError:
        known, builtins = self.registry.names(role), self.registry.builtins
        if other := builtins.get(call.name):
            message = f"{what} takes {role.value}, and `{call.name}` is {other.role.value}"
            if role is Role.INFERENCE and other.role is Role.SCORER:
                takers = [name for name in known if Role.SCORER in (k for k, _ in builtins[name].parameters.values())]
                return InputError(message, call.source, f"Put it inside one of {listing(takers)}.")
        elif call.name in self._lets:
            message = f"`{call.name}` is a `let`, which takes no arguments"
        else:
            message = f"{what} takes {role.value}, and there is none called `{call.name}`"
        nearby = {*known, *self._lets, *(self._data if role is Role.DATA else ())} - {call.name}
        return InputError(message, call.source, did_you_mean(call.name, nearby, f"Choose from {listing(known, 14)}."))

    def call(self, call: syntax.Call, builtin: Builtin) -> Spec:
        names = list(builtin.parameters)
        if len(call.arguments) > len(names):
            raise InputError(
                f"`{call.name}` takes {counted(len(names), 'argument')}", call.arguments[len(names)].source
            )
        given, errors = dict(zip(names, call.arguments, strict=False)), Errors()
        for name, value in call.options:
            if name.text not in names:
                hint = did_you_mean(name.text, names, f"It takes {listing(names, 14) or 'none'}.")
                errors.add(InputError(f"`{call.name}` has no argument `{name.text}`", name.source, hint))
            elif name.text in given:
                errors.add(InputError(f"`{name.text}` is given twice", name.source))
            else:
                given[name.text] = value
        is_misspelled, arguments = bool(errors), {}
        for key, (kind, default) in builtin.parameters.items():
            if key in given:
                optional = default is None or (builtin is self.registry.train and key == "objective")
                with errors.collecting():
                    arguments[key] = self._one_set(self.bind(given[key], kind, f"`{key}`", optional))
            elif default is not REQUIRED:
                arguments[key] = self.default(default.name, call.source) if isinstance(default, Bare) else default
            elif not is_misspelled:
                wanted = kind.value if isinstance(kind, Role) else getattr(kind, "description", "a concept")
                errors.add(InputError(f"`{call.name}` needs `{key}`, which is {wanted}", call.source))
        errors.raise_all()
        return Spec(call.name, builtin, arguments, call.source)

    def default(self, name: str, source: Source) -> Spec:
        return self.call(syntax.Call(name, (), (), source), self.registry.builtins[name])

    @staticmethod
    def _one_set(value: Any) -> Any:
        if isinstance(value, Spec) and value.builtin.sets > 1:
            hint = f"Name them first: data a, b = {value.name}(...)"
            raise InputError(f"`{value.name}` gives two sets of data, and one is needed here", value.source, hint)
        return value

    def _python(self, call: syntax.Call, builtin: Builtin) -> Spec:
        """The arguments that the built-in does not declare are kept as `options`, for the user's code."""
        if len(call.arguments) > 2:
            raise InputError("give this argument of `python` a name", call.arguments[2].source)
        ours = tuple(option for option in call.options if option[0].text in builtin.parameters)
        spec = self.call(syntax.Call(call.name, call.arguments, ours, call.source), builtin)
        if not _CODE.fullmatch(spec["code"]):
            raise InputError('`python` takes a file and a name in it, as in "my_models.py:Tagger"', call.source)
        theirs = [option for option in call.options if option not in ours]
        spec.arguments["options"] = {name.text: self.bind(value, ANYTHING, f"`{name.text}`") for name, value in theirs}
        return spec

    def _plain(self, value: syntax.Value, kind: Plain, what: str) -> Any:
        hint = ""
        match value:
            case syntax.Literal():
                result: Any = value.value
            case syntax.List():
                result = [self.bind(member, ANYTHING, what) for member in value.values]
            case syntax.Dict():
                result = {key.text: self.bind(member, ANYTHING, what) for key, member in value.entries}
            case syntax.Name(text=text) if text in _CONSTANTS or text in kind.words:
                result = _CONSTANTS.get(text, text)
            case _:
                result = REQUIRED
                if isinstance(value, syntax.Name):
                    quote = f'For text, write "{value.text}".' if kind.accepts(value.text) else ""
                    hint = did_you_mean(value.text, [*kind.words, *self._lets, *_CONSTANTS], quote)
        if result is REQUIRED or not kind.accepts(result):
            raise InputError(f"{what} takes {kind.description}", value.source, hint)
        return result

    def _concepts(self, value: syntax.Value, kind: Concepts, what: str) -> Any:
        if kind.keys is None and kind.values is None:
            if isinstance(value, syntax.Name):
                return self._ontology.resolve(value.text, value.source)
            if isinstance(value, syntax.Literal) and isinstance(value.value, str):
                return self._ontology.resolve(value.value, value.source)
            raise InputError(f"{what} takes a concept", value.source)
        if not isinstance(value, syntax.Dict):
            shape = "{concept: 2}" if kind.values else '{"LABEL": concept}'
            raise InputError(f"{what} takes a table, as in {shape}", value.source)
        if kind.values:
            return {self._ontology.resolve(k.text, k.source): self.bind(v, kind.values, what) for k, v in value.entries}
        # A `let` or `none` may share its name with a concept, and here the concept is meant.
        named = {
            key.text: v for key, v in value.entries if isinstance(v, syntax.Name) and v.text in self._ontology.names
        }
        return {
            key.text: self._concepts(v, Concepts(), what) if key.text in named else self.bind(v, Concepts(), what, True)
            for key, v in value.entries
        }
