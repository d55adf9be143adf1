"""Pages as items of a document, and gold links as its tuples."""

from __future__ import annotations

from collections.abc import Iterable

from domiknows_lite.data.example import Example, Record, brief, describe
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.methods.coreference.chains.members import span_places
from domiknows_lite.methods.coreference.pages import aliases


def page_concept(schema: Schema, relation: str) -> str:
    return next(axiom.concepts[0] for axiom in schema.graph.parts(relation) if axiom.position == 1)


def has_gold_links(document: Example) -> bool:
    """Whether the document is annotated with links: by any `gold_link`, even null, or by listing pages."""
    return any(aliases.GOLD_FIELD in item for item in document.items) or bool(pages_of(document))


def pages_of(document: Example) -> dict[str, int]:
    """The place of each item that is no mention, by its title."""
    pages, mentions = dict[str, int](), set(span_places(document).tolist())
    for place, item in ((place, item) for place, item in enumerate(document.items) if place not in mentions):
        if not isinstance(title := item["title"], str) or pages.setdefault(aliases.spelled(title), place) != place:
            raise document.error(f"{describe(item)} needs a `title` that is text, and its own, not {brief(title)}")
    return pages


def with_pages(document: Example, titles: Iterable[str], page: str, relation: str, has_gold: bool) -> Record:
    """The record with an item per title, and its gold links as tuples or, lacking a page, as misses."""
    ids = {title: document.items[place]["id"] for title, place in pages_of(document).items()}
    new = sorted(set(titles) - ids.keys())
    ids |= {title: f"{page}:{title}" for title in new}
    labels: Record = {"labels": []} if document.has_labels() else {}
    pages = [{"id": ids[title], "kind": page, "title": title, "text": title} | labels for title in new]
    tuples = {tuple(entry["of"]): entry for entry in document.record.get("tuples") or ()}
    missed = []
    for item in (document.items[place] for place in span_places(document)):
        if (title := aliases.gold_title(document, item)) and item.get("labels") is not None:
            if title in ids:
                entry = tuples.get(pair := (item["id"], ids[title]), {"of": list(pair)})
                tuples[pair] = entry | {"labels": [relation]}
            else:
                missed.append(relation)
    record = document.record | {"items": document.items + pages, "tuples": list(tuples.values())}
    if document.has_labels() and not has_gold:
        record["unknown"] = [*(record.get("unknown") or ()), relation]
    return record | ({"missed": [*(record.get("missed") or ()), *missed]} if missed else {})
