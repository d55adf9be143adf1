"""Examples from a file that names its feature columns, and perhaps its labels, up front."""

from __future__ import annotations

from domiknows_lite.data.example import Example, Record
from domiknows_lite.util.errors import InputError, Source

MAX_FEATURE_VALUES = 500_000_000
"""Rows times features. Vectors are dense, so a small file can ask for any amount of memory."""

Hierarchy = dict[str, list[str]]
"""Each label, with those directly above it."""


class DeclaredExample(Example):
    """An example with what its file's header declares, which is kept outside its record.

    `feature_names` let a model match columns by name. `declared` lets a drafted ontology hold labels that no row uses.
    """

    __slots__ = ("declared", "feature_names")

    def __init__(self, record: Record, source: Source, feature_names: tuple[str, ...], declared: Hierarchy) -> None:
        super().__init__(record, source)
        self.feature_names, self.declared = feature_names, declared


def check_feature_values(rows: int, width: int, source: Source) -> None:
    if rows * width > MAX_FEATURE_VALUES:
        raise InputError(
            f"{rows:,} rows of {width:,} features are over the limit of {MAX_FEATURE_VALUES:,} values", source
        )
