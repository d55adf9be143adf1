"""A result's chains as a list of their mentions, for programs and for people to read."""

from __future__ import annotations

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.methods.coreference.chains.members import gold_chains, labelled_mentions
from domiknows_lite.methods.coreference.chains.scores import chains_from
from domiknows_lite.util.errors import Source

_PLACES = ("id", "start", "end", "start_char", "end_char")


def listed_chains(result: Record, schema: Schema, relation: str) -> list[Record]:
    """In the order of the text. A chain's `types` are the labels of all its mentions, but for being a mention."""
    example = Example(result, Source("the result"))
    places = labelled_mentions(example, schema, relation)
    parts = (concept for axiom in schema.graph.parts(relation) for concept in axiom.concepts)
    untold = {above for concept in parts for above in schema.graph.ancestors(concept)}
    chains = []
    for members in chains_from(gold_chains(example, schema, relation)[places]):
        items = [example.items[place] for place in places[members]]
        types = [name for name in items[0]["labels"] if name not in untold and all(name in i["labels"] for i in items)]
        chains.append({"types": types, "mentions": [_mention(result, item) for item in items]})
    return chains


def _mention(result: Record, item: Record) -> Record:
    if "start_char" in item and "end_char" in item and isinstance(result.get("text"), str):
        text = result["text"][item["start_char"] : item["end_char"]]
    else:
        text = " ".join(result["tokens"][item["start"] : item["end"]])
    return {"text": text} | {key: item[key] for key in _PLACES if key in item}


def chain_lines(result: Record, number: int) -> str:
    """For `predict --brief`: a chain a line, with each mention's characters or, without a `text`, its tokens."""
    lines = [f"{result.get('id', number)}: {result['status']}"]
    for chain in result.get("chains", ()):
        title = ", ".join(filter(None, [*chain["types"], chain.get("link")]))
        mentions = (
            f"{' '.join(one['text'].split())} [{one.get('start_char', one['start'])}:{one.get('end_char', one['end'])}]"
            for one in chain["mentions"]
        )
        lines.append(f"{title}: " * bool(title) + ", ".join(mentions))
    return "\n  ".join(lines) + "\n"
