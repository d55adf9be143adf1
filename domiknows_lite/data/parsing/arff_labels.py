"""Which of an ARFF file's attributes are its labels. The format does not say, and each toolkit has its own way."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from domiknows_lite.data.declared import Hierarchy
from domiknows_lite.data.options import Names, folded, name_list
from domiknows_lite.data.parsing.arff_header import Header, unquoted
from domiknows_lite.util.errors import InputError, Source, counted, listing
from domiknows_lite.util.files import STANDARD_INPUT, read_text

log = logging.getLogger(__name__)

MAX_XML_CHARACTERS = 16 * 2**20

_MEKA_COUNT = re.compile(r"(?<![^\s:'\"])-C\s+(-?\d{1,9})\b")


def label_attributes(
    labels: int | str | list[str] | None, header: Header, names: Names, path: Path
) -> tuple[list[int], Hierarchy]:
    """The places of the label attributes in the header's order, and the hierarchy that a Mulan file gives them."""
    if labels is None:
        if meka := _MEKA_COUNT.search(header.relation):
            return _counted_or_named(int(meka[1]), header, names, path)
        if beside := _mulan_file_beside(path):
            labels = beside
        else:
            return _class_attributes(header, names), {}
    if type(labels) is int:
        total = len(header.attributes)
        if abs(labels) > total:
            message = f"{counted(abs(labels), 'label')} cannot be among {counted(total, 'attribute')}"
            raise InputError(message, names.source)
        return list(range(labels) if labels >= 0 else range(total + labels, total)), {}
    if isinstance(labels, str) and labels.lower().endswith(".xml"):
        nesting = _mulan_labels(path.parent / labels)
        places = sorted(names.labels(nesting, labels))
        spelt = {label: names.names[place] for label in nesting if (place := names.find(label)) is not None}
        return places, {name: [spelt[p] for p in nesting[label] if p in spelt] for label, name in spelt.items()}
    return sorted(names.labels(name_list("labels", labels, names.source), "`labels`")), {}


def _counted_or_named(count: int, header: Header, names: Names, path: Path) -> tuple[list[int], Hierarchy]:
    """MEKA's count outlives a conversion that moves the labels, so a Mulan file that names other ones is believed."""
    named: tuple[list[int], Hierarchy] = [], {}
    if beside := _mulan_file_beside(path):
        try:
            named = label_attributes(beside, header, names, path)
        except InputError as error:
            log.warning(f"{names.source}: the labels are those of `-C {count}`, and not of {beside}: {error.message}")
    every = list(range(len(header.attributes)))
    if named[0] and named[0] != (every[:count] if count >= 0 else every[count:]):
        labels = listing(f"`{names.names[place]}`" for place in named[0])
        log.warning(
            f"{names.source}: `-C {count}` and {beside} disagree. The labels are {labels}, which {beside} names."
            f" To go by the count, give the reader `labels = {count}`."
        )
        return named
    return label_attributes(count, header, names, path)


def holds_only_features(header: Header, known_features: Iterable[str], text: int | None) -> bool:
    """Whether every attribute that could be a label is one that a model learned from."""
    known = set(map(folded, known_features))
    others = (a for place, a in enumerate(header.attributes) if a.kind != "string" and place != text)
    return bool(known) and all(known.intersection(map(folded, attribute.feature_names)) for attribute in others)


def _class_attributes(header: Header, names: Names) -> list[int]:
    attributes = header.attributes
    if hierarchical := [place for place, attribute in enumerate(attributes) if attribute.kind == "hierarchical"]:
        return hierarchical
    last = attributes[-1]
    if (place := names.find("class")) is not None and (named := attributes[place]).kind == "nominal":
        a_word_of_a_bag = named.is_binary and last.is_binary and named is not last
        if not a_word_of_a_bag:
            return [place]
    if last.is_binary:
        # Were this the last of several labels, taking it for the class would turn the others into features.
        raise InputError(
            f"nothing says which attributes are labels, and `{last.name}` may be one of several",
            last.source,
            "Put Mulan's XML file beside this one, or give the reader `labels`: names, or -3 for the last three."
            " If the file has no labels, give `labels = []`.",
        )
    return [len(attributes) - 1] if last.kind == "nominal" else []


def _mulan_file_beside(path: Path) -> str | None:
    """For `yeast-train.arff.gz`, `yeast-train.xml` or `yeast.xml`."""
    if str(path) == STANDARD_INPUT:
        return None
    stems = [path.name, *(path.name[: cut.start()] for cut in reversed(list(re.finditer(r"[-_. ]", path.name))))]
    return next((f"{stem}.xml" for stem in stems if len(stem) < 250 and (path.parent / f"{stem}.xml").is_file()), None)


def _mulan_labels(path: Path) -> Hierarchy:
    text = read_text(path, MAX_XML_CHARACTERS)
    if "<!ENTITY" in text:
        raise InputError("a list of labels may not define XML entities", Source(str(path)))
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        line, column = error.position
        raise InputError(
            f"not valid XML: {str(error).partition(':')[0]}", Source(str(path), line, column + 1)
        ) from None
    named = {
        element: unquoted(element.get("name", ""))
        for element in root.iter()
        if element.tag.rpartition("}")[2].lower() == "label"
    }
    if not named or not all(named.values()):
        raise InputError('expected Mulan\'s list of `<label name="...">` elements', Source(str(path)))
    hierarchy: Hierarchy = {name: [] for name in named.values()}
    for element, name in named.items():
        for child in element:
            if child in named:
                hierarchy[named[child]].append(name)
    return hierarchy
