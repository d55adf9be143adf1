"""BeliefBank's is-a facts about entities, and the graph of constraints between them."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx

from domiknows_lite.data.example import Example, brief
from domiknows_lite.ontology.model import Axiom, Concept, Disjoint, IsA, Ontology
from domiknows_lite.ontology.templates import as_template
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name, read_text

log = logging.getLogger(__name__)

_IS_A = "IsA,"


def read_beliefbank(path: Path | str) -> Iterator[Example]:
    """An entity is an example of one item. A class that it is not listed with is `unknown`."""
    source, facts = Source(display_name(path)), _facts(Path(path))
    classes = dict.fromkeys([*_classes(Path(path).parent), *(name for of in facts.values() for name in _is_a(of))])
    if others := sum(len(of) - len(_is_a(of)) for of in facts.values()):
        log.info(f"{source}: only is-a facts are read, and not its {counted(others, 'other fact')}")
    for entity, listed in facts.items():
        answers = _is_a(listed)
        item = {
            "id": entity,
            "text": _with_article(entity),
            "labels": [name for name, is_true in answers.items() if is_true],
            "unknown": [name for name in classes if name not in answers],
        }
        yield Example({"id": entity, "items": [item]}, Source(f"{source} ({entity})"))


def beliefbank_ontology(path: Path) -> Ontology:
    """The classes that the facts files beside the graph ask about, with what its hard links say of them."""
    source, links = Source(display_name(path)), _json(path).get("links")
    if not isinstance(links, list):
        raise InputError("a JSON import is BeliefBank's graph of constraints, and this has no `links`", source)
    if not (asked := _classes(path.parent)):
        raise InputError("no file `*_facts.json` beside it lists an is-a fact", source)
    implies, excludes = nx.DiGraph(), list[tuple[str, str]]()
    for number, link in enumerate(links, 1):
        ends = [link.get(key) if isinstance(link, dict) else None for key in ("source", "target", "weight")]
        if not all(isinstance(end, str) for end in ends) or ends[2] not in ("yes_yes", "yes_no"):
            raise InputError(f"link {number} needs `source`, `target` and the `weight` yes_yes or yes_no", source)
        one, other, weight = map(str, ends)
        if link.get("direction") != "back" and one.startswith(_IS_A) and other.startswith(_IS_A):
            pair = one.removeprefix(_IS_A), other.removeprefix(_IS_A)
            implies.add_edge(*pair) if weight == "yes_yes" else excludes.append(pair)
    implies.add_nodes_from([*asked, *(name for pair in excludes for name in pair)])

    def nearest(name: str, graph: nx.DiGraph) -> list[str]:
        """The asked classes that this one reaches through classes that are not asked."""
        view = nx.subgraph_view(graph, filter_edge=lambda start, _: start == name or start not in asked)
        return sorted(nx.descendants(view, name) & asked.keys())

    below, axioms = implies.reverse(), list[Axiom]()
    axioms += [IsA(name, parent, source) for name in asked for parent in nearest(name, implies)]
    for pair in excludes:
        ones, others = ([name] if name in asked else nearest(name, below) for name in pair)
        axioms += [Disjoint(tuple(sorted((a, b))), source) for a in ones for b in others if a != b]
    concepts = (Concept(name, source=source, description=as_template(_with_article(name))) for name in asked)
    return Ontology(tuple(concepts), tuple(dict.fromkeys(axioms)))


def _classes(folder: Path) -> dict[str, None]:
    files = sorted([*folder.glob("*_facts.json"), *folder.glob("*_facts.json.gz")])
    return dict.fromkeys(sorted({name for file in files for of in _facts(file).values() for name in _is_a(of)}))


def _is_a(facts: dict[str, str]) -> dict[str, bool]:
    return {key.removeprefix(_IS_A): answer == "yes" for key, answer in facts.items() if key.startswith(_IS_A)}


def _facts(path: Path) -> dict[str, dict[str, str]]:
    entities = _json(path)
    for entity, facts in entities.items():
        if not isinstance(facts, dict):
            message = f'the facts of {brief(entity)} must read {{"IsA,bird": "yes"}}, not {brief(facts)}'
            raise InputError(message, Source(display_name(path)))
        for key, answer in facts.items():
            facts[key] = str(answer).strip().lower()
            if facts[key] not in ("yes", "no"):
                message = f'{brief(key)} of {brief(entity)} is {brief(answer)}, not "yes" or "no"'
                raise InputError(message, Source(display_name(path)))
    return entities


def _json(path: Path) -> dict[str, Any]:
    name = display_name(path)
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", Source(name, error.lineno, error.colno)) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"cannot read this JSON: {error}", Source(name)) from None
    if not isinstance(content, dict):
        raise InputError(f"BeliefBank's files hold one object, and this holds {brief(content)}", Source(name))
    return content


def _with_article(name: str) -> str:
    return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name.replace('_', ' ')}"
