"""`similarity`, `entailment`, `ask` and `distillation`."""

from __future__ import annotations

from urllib.parse import urlsplit

from domiknows_lite.ontology.templates import check_template, placeholders
from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import (
    REQUIRED,
    SWITCH,
    TEXT,
    Bare,
    Parameter,
    Plain,
    Role,
    number,
    whole,
)
from domiknows_lite.util.errors import InputError, Source

PROMPTED = Capability("a prompt")
TAUGHT = Capability("a teacher")


def _is_plain_url(value: object) -> bool:
    try:
        url = urlsplit(value) if isinstance(value, str) else None
        return bool(url and url.scheme in ("http", "https") and url.hostname and url.port != 0)
    except ValueError:
        return False


def _learner(target: str, *gives: Capability, **parameters: Parameter) -> Builtin:
    parameters = {"model": (TEXT, REQUIRED), **parameters, "calibrate": (SWITCH, True), "given_parts": (SWITCH, True)}
    parameters["candidates"] = Role.CANDIDATES, Bare("all")
    return Builtin(Role.LEARNER, f"{__package__}.{target}", parameters, (can.NEEDS_NO_TRAINING, *gives))


def _check_prompts(plan: Plan) -> None:
    for spec in plan.giving(PROMPTED):
        check_template(spec["prompt"], spec.source)
        if "question" not in placeholders(spec["prompt"]):
            raise InputError("`prompt` has no {question}", spec.source, r'The default is "{context}\n\n{question}".')
        if spec["url"] and ("@" in urlsplit(spec["url"]).netloc or urlsplit(spec["url"]).query):
            # The run folder keeps the program. The place is given without its line, which an error would print.
            message = "`url` may hold no user name, password or query, because the run folder would keep them"
            source = Source(spec.source.file, spec.source.line)
            raise InputError(message, source, "Put the key in the environment variable OPENAI_API_KEY.")


def _check_roles(plan: Plan) -> None:
    teachers = [spec["teacher"] for spec in plan.giving(TAUGHT)]
    for teacher in (teacher for teacher in teachers if not teacher.gives(can.NEEDS_NO_TRAINING)):
        message = f"a teacher must need no training, and `{teacher.name}` does"
        raise InputError(message, teacher.source, "Choose similarity, entailment or ask.")
    for spec in plan.specs():
        if (inner := spec.arguments.get("learner")) and inner.gives(can.NEEDS_NO_TRAINING):
            raise InputError(f"`{inner.name}` is not trained, so `{spec.name}` can do nothing for it", spec.source)


# fmt: off
EXTENSION = Extension(
    builtins={
        "similarity": _learner("similarity:Similarity"),
        "entailment": _learner("entailment:Entailment", skip=(SWITCH, True)),
        "ask": _learner(
            "ask:Ask", PROMPTED, url=(Plain('an address such as "http://localhost:8000/v1"', _is_plain_url), None),
            prompt=(TEXT, "{context}\n\n{question}"), skip=(SWITCH, True),
            trust=(number("a number above 0.5 and below 1", lambda value: 0.5 < value < 1), 0.9),
            parallel=(whole(1, 256), 8)),
        "distillation": Builtin(
            Role.OBJECTIVE, f"{__package__}.distillation:Distillation",
            {"teacher": (Role.LEARNER, REQUIRED), "constrained": (SWITCH, True)},
            (TAUGHT, can.UNLABELLED_LOSS, can.NEEDS_NO_LABELS), trains=can.DIFFERENTIABLE),
    },
    checks=[_check_prompts, _check_roles],
)
# fmt: on
