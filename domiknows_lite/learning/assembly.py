"""Makes the torch modules that a plan describes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import EncoderUnavailable, Task
from domiknows_lite.learning.network import Head, Network
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.program.builtin import Spec
from domiknows_lite.program.capabilities import EXACT, PRETRAINED, USER_CODE
from domiknows_lite.program.implied_parts import implied_parts
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.values import Role
from domiknows_lite.util.errors import InputError, placed

_NOT_PASSED_ON = ("candidates", "implied_parts", "exact", "options")
"""Arguments that the run acts on, and the module never sees."""


class Assembly:
    """The `Setup` that modules see. Give it training examples, or the `measurements` that a saved run made of them."""

    def __init__(
        self,
        plan: Plan,
        code: UserCode,
        locate: Callable[[str], Path | None],
        examples: Sequence[Example] = (),
        measurements: Sequence[Any] | None = None,
    ) -> None:
        self.plan, self.schema, self.metric, self.locate = plan, plan.schema, plan.metric, locate
        self._code, self._examples, self._saved = code, examples, measurements
        self.measurements: list[Any] = []
        self._made: dict[Spec, Any] = {}

    def from_data(self, measure: Callable[[Sequence[Example]], Any]) -> Any:
        result = measure(self._examples) if self._saved is None else self._saved[len(self.measurements)]
        self.measurements.append(result)
        return result

    def network(self) -> Network:
        heads = []
        for learning in self.plan.learnings:
            task = Task(learning.concepts, learning.arity)
            learner = self._build(learning.learner, task=task)
            candidates = self.make(learning.candidates) or learner.candidates
            heads.append(Head(task, learner, candidates, implied_parts(self.plan, learning)))
        decoders = [self.make(spec) for spec in self.plan.specs() if spec.builtin.role is Role.INFERENCE]
        return Network(self.schema, heads, self.make(self.plan.inference), list(filter(None, decoders)))

    def make(self, value: Any, **offered: Any) -> Any:
        """What a value of the plan stands for. What has weights is made once, so that its uses share them."""
        if isinstance(value, list):
            return [self.make(member) for member in value]
        if not isinstance(value, Spec):
            return value
        if value.gives(EXACT):
            return None  # it has no weights, and `Network` falls back to it
        if value.builtin.role is Role.LEARNER and "task" not in offered:  # an objective's: it chooses the tasks
            return partial(self._build, value)
        if value.builtin.role not in (Role.ENCODER, Role.SCORER, Role.INFERENCE):
            return self._build(value, **offered)
        if value not in self._made:
            self._made[value] = self._build(value)
        return self._made[value]

    def _build(self, spec: Spec, **offered: Any) -> Any:
        """Calls the target with the program's arguments, and with `setup` and `offered` where it names them."""
        inherited = {"task": offered["task"]} if "task" in offered else {}
        arguments = {
            name: self.make(value, **inherited) for name, value in spec.arguments.items() if name not in _NOT_PASSED_ON
        }
        with self.suggesting_builtin_encoder(), placed(spec.source):
            if spec.gives(USER_CODE):
                arguments["code"] = self._code.find(spec)
            factory = resolve_name(spec.builtin.target)
            named = inspect.signature(factory).parameters
            return factory(
                **{key: value for key, value in {"setup": self, **offered}.items() if key in named}, **arguments
            )

    @contextmanager
    def suggesting_builtin_encoder(self) -> Iterator[None]:
        try:
            yield
        except EncoderUnavailable as error:
            if self._saved is not None:
                raise
            spec = self.plan.giving(PRETRAINED)[0]
            name = self.plan.let_of.get(spec)
            how = f"add --set {name}=embedding" if name else "write `embedding` for `transformer(...)`"
            hint = f"{error.hint} To use the built-in encoder, which needs no download, {how}".strip()
            raise InputError(error.message, error.source or spec.source, hint) from None
