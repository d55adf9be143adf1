"""The registry that the product runs with. To add a method, or to take one out, change one line of `METHODS`."""

from importlib import import_module

from domiknows_lite.program.builtins.corpora import CORPORA
from domiknows_lite.program.builtins.data import DATA
from domiknows_lite.program.builtins.learning import LEARNING
from domiknows_lite.program.registry import Registry

METHODS = [
    "search",
    "coreference",
    "zero_shot",
]

REGISTRY = Registry(
    [DATA, CORPORA, LEARNING, *(import_module(f"{__package__}.{name}.builtins").EXTENSION for name in METHODS)]
)
