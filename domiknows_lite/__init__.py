"""Learning with domain knowledge. These names are the whole Python API; each is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from domiknows_lite.api.decoder import Decoded, Decoder
    from domiknows_lite.api.distribution import Distribution
    from domiknows_lite.api.loss import IML, Likelihood
    from domiknows_lite.api.model import Model, load
    from domiknows_lite.api.records import infer, load_ontology, parse_ontology
    from domiknows_lite.api.training import run
    from domiknows_lite.ontology.model import Ontology
    from domiknows_lite.util.errors import InputError

__all__ = [
    "IML",
    "Decoded",
    "Decoder",
    "Distribution",
    "InputError",
    "Likelihood",
    "Model",
    "Ontology",
    "infer",
    "load",
    "load_ontology",
    "parse_ontology",
    "run",
]

_HOMES = {
    "IML": "api.loss",
    "Decoded": "api.decoder",
    "Decoder": "api.decoder",
    "Distribution": "api.distribution",
    "InputError": "util.errors",
    "Likelihood": "api.loss",
    "Model": "api.model",
    "Ontology": "ontology.model",
    "infer": "api.records",
    "load": "api.model",
    "load_ontology": "api.records",
    "parse_ontology": "api.records",
    "run": "api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
