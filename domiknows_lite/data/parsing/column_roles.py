"""What each column of a CSV or TSV file is used for."""

from __future__ import annotations

import re
from dataclasses import dataclass

from domiknows_lite.data.options import Names, attribute_name, folded
from domiknows_lite.data.parsing.categories import (
    is_any_number,
)
from domiknows_lite.data.parsing.decimals import is_missing
from domiknows_lite.data.parsing.delimited import DelimitedFile
from domiknows_lite.util.errors import InputError, listing

_LABEL_COLUMNS = ("label", "labels", "class")
USUAL_COLUMNS = ("id", "text", *_LABEL_COLUMNS)

_FLAGS = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(("0", "false", "no", "n"), False)
_WHOLE_FLAG = re.compile(r"(?<=^[01])(?:[.,]0+)?(?:e[-+]?0+)?$")
_TICKS = frozenset("xtf✓✔✗")


@dataclass(frozen=True)
class ColumnRoles:
    """What each column is used for. Columns are given by their index."""

    id: int | None
    group: int | None
    text: int | None
    label_names: list[int]
    label_flags: dict[int, str]
    features: list[int]
    categorical: list[int]
    values: dict[int, str]
    attributes: dict[int, str]


def choose_columns(
    delimited: DelimitedFile,
    single_columns: dict[str, str | None],
    labels: list[str] | None,
    several: bool,
    features: list[str] | None,
    values: list[str],
    categorical: list[str],
) -> ColumnRoles:
    header = Names(delimited.header, delimited.source)
    roles: dict[int, str] = {}

    def assign(option: str, places: list[int]) -> list[int]:
        for place in places:
            if roles.setdefault(place, option) != option:
                message = f"the column `{delimited.header[place]}` cannot be both `{roles[place]}` and `{option}`"
                raise InputError(message, delimited.source)
        return places

    for option, name in single_columns.items():
        if name is not None:
            if (place := header.find(name)) is None:
                raise header.missing(name, f"`{option}`")
            assign(option, [place])
    named_features = [place for name in features or () if (place := header.find(name)) is not None]
    label_places = assign("labels", header.labels(labels or (), "`labels`", [*roles, *named_features]))
    assign("features", named_features)
    value_places = assign("values", header.labels(values, "`values`", roles))
    for option, usual in (("id", ("id",)), ("text", ("text",)), ("labels", _LABEL_COLUMNS)):
        if (labels if option == "labels" else single_columns[option]) is None:
            places = assign(option, [p for name in usual if (p := header.find(name)) is not None and p not in roles])
            label_places = places if option == "labels" else label_places
    if len(label_places) > 1 and not several:
        choices = listing(f"`{delimited.header[place]}`" for place in label_places)
        raise InputError(f"each of {choices} may hold the labels", delimited.source, "Name one with `labels`.")
    place_of = {option: place for place, option in roles.items()}
    feature_places: list[int] = []
    for name in ["*"] if features is None and "text" not in place_of else features or []:
        exact = header.find(name) is not None
        matches = [p for p in header.matching(name) if exact or (delimited.header[p] and p not in roles)]
        if not matches and features:
            raise header.missing(name, "`features`")
        # Sorted by name, so that a file with its columns in another order gives the same vectors.
        feature_places += assign("features", sorted(matches, key=lambda place: _natural_order(delimited.header[place])))
    for name in categorical:
        if not (matches := header.matching(name)):
            raise header.missing(name, "`categorical`")
        feature_places += assign("features", [p for p in matches if p not in roles or header.find(name) == p])
    as_flags = several and not _hold_names(delimited, label_places)
    if not as_flags and any("*" in name for name in labels or ()):
        label_places.sort(key=lambda place: _natural_order(delimited.header[place]))  # they may be levels
    spelt = {header.find(name): name for name in (*(labels or ()), *values)}
    return ColumnRoles(
        id=place_of.get("id"),
        group=place_of.get("group"),
        text=place_of.get("text"),
        label_names=[] if as_flags else label_places,
        label_flags={place: spelt.get(place, delimited.header[place]) for place in label_places if as_flags},
        features=list(dict.fromkeys(feature_places)),
        categorical=[place for name in categorical for place in header.matching(name)],
        values={place: spelt.get(place, delimited.header[place]) for place in value_places},
        attributes={
            p: attribute_name(name or f"column{p + 1}") for p, name in enumerate(delimited.header) if p not in roles
        },
    )


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), folded(name))


def as_flag(cell: str) -> bool | None:
    return _FLAGS[cell] if cell in _FLAGS else _FLAGS.get(_WHOLE_FLAG.sub("", cell.lower()))


def _hold_names(delimited: DelimitedFile, places: list[int]) -> bool:
    """Whether the label columns hold names, and not flags. A stray word among flags leaves them flags."""
    distinct: dict[int, set[str]] = {place: set() for place in places}
    for _, cells in delimited.rows() if places else ():
        for place, seen in distinct.items():
            seen.add(cells[place])
    verdicts: dict[bool, str] = {}
    for place, seen in distinct.items():
        if given := [cell for cell in seen if not is_missing(cell)]:
            flags = sum(as_flag(cell) is not None or cell.lower() in _TICKS or is_any_number(cell) for cell in given)
            verdicts.setdefault(2 * flags < len(given), delimited.header[place])
    if len(verdicts) > 1:
        message = f"the label column `{verdicts[True]}` holds names, and `{verdicts[False]}` holds flags or numbers"
        raise InputError(message, delimited.source, "Give names in every label column, or 0 and 1 in every one.")
    return True in verdicts
