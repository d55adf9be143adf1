"""The classical structures, each written in several ways, and a rule that spoils each. The benchmarks use them too."""

TYPES = ["person", "place", "firm", "other"]


def bio_tags(types):
    return ["O", *(f"{kind}{n}" for n in range(types) for kind in "BI")]


def bio(types):
    tags, pairs = bio_tags(types), ", ".join(f"[B{n}, I{n}]" for n in range(types))
    choice, each = f"choice tag: {', '.join(tags)}\n", f"rule for b, i in [{pairs}]:"
    first = f"{each} x.index == 0 -> not i(x)\n"
    barred = [(before, f"I{n}") for n in range(types) for before in tags if before[1:] != str(n)]
    return {
        "exists": f"{choice}{each} i(y) -> exists x: x.index == y.index - 1 and (b(x) or i(x))",
        "neighbours": f"{choice}{first}{each} x.index + 1 == y.index and i(y) -> b(x) or i(x)",
        "barred pairs": choice
        + first
        + "\n".join(f"rule not ({a}(x) and {b}(y) and y.index == x.index + 1)" for a, b in barred),
    }


SPOILS_BIO = "rule count(x: B0(x)) == count(x: B1(x))"

_MATCH = "concept match has-a left: thing, right: thing\n"
MATCHING = {
    "counts": _MATCH + "rule count(y: match(x, y)) <= 1\nrule count(x: match(x, y)) <= 1",
    "pairs": _MATCH + "rule match(x, y) -> not match(x, z)\nrule match(x, z) and match(y, z) -> x == y",
    "perfect": _MATCH
    + "rule count(y: match(x, y)) == 1\nrule exists x: match(x, y)\nrule sum(x: 1 if match(x, y)) < 2",
}
SPOILS_MATCHING = "rule count(x, y: match(x, y) and x.index < y.index) <= example.most"


def dag(parents):
    """`parents` has a list for each concept."""
    edges = [(child, parent) for child, own in enumerate(parents) for parent in own]
    bare = "".join(f"concept c{child}\n" for child in range(len(parents)))
    return {
        "is-a": "\n".join(
            f"concept c{child}" + " is-a " * bool(own) + ", ".join(f"c{parent}" for parent in own)
            for child, own in enumerate(parents)
        ),
        "rules": bare + "\n".join(f"rule c{child}(x) -> c{parent}(x)" for child, parent in edges),
        "contrapositives": bare + "\n".join(f"rule not c{parent}(x) -> not c{child}(x)" for child, parent in edges),
    }


SPOILS_DAG = "disjoint c3, c4, c5"

_ARC = "concept root\nconcept arc has-a head: thing, dependent: thing\nacyclic arc\n"
TREES = {
    "counts": _ARC
    + "rule count(h: arc(h, d)) <= 1\nrule count(h, d: arc(h, d)) == count(w: thing(w)) - 1\n"
    + "rule root(d) <-> count(h: arc(h, d)) == 0",
    "a root": _ARC
    + "rule root(d) -> not arc(h, d)\nrule not root(d) -> count(h: arc(h, d)) == 1\nrule count(w: root(w)) == 1",
    "pairs": _ARC
    + "rule arc(h, d) -> not arc(g, d)\nrule root(d) <-> not exists h: arc(h, d)\nrule not (root(x) and root(y))",
}
SPOILS_TREES = "rule count(d: arc(h, d)) <= 2"

_ENTITY = f"concept entity\npartition entity: {', '.join(TYPES)}\n"
SPANS = {
    "apart": _ENTITY + "rule entity(x) and entity(y) -> x.end <= y.start or y.end <= x.start",
    "starts inside": _ENTITY + "rule x.start <= y.start and y.start <= x.end - 1 -> not (entity(x) and entity(y))",
    "a count per word": _ENTITY
    + "rule w.end == w.start + 1 -> count(x: entity(x) and x.start <= w.start and w.start < x.end) <= 1",
}
SPOILS_SPANS = "rule count(x: person(x)) <= example.most"
