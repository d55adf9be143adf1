"""Seeded ontologies and scored examples, small enough to enumerate."""

from itertools import product

SIGNS = ["<=", ">=", "==", "<", ">", "!="]


def random_ontology(rng, rules):
    concepts = [f"c{n}" for n in range(rng.randint(1, 3 if rules else 5))]
    relations = {f"r{n}": rng.choice([2, 2, 2, 2, 1, 3]) for n in range(rng.randint(0, 2))}
    lines = [f"concept {', '.join(concepts)}"]
    for name, arity in relations.items():
        kinds = [rng.sample([*concepts, "thing"], rng.choice([1, 1, 1, 2])) for _ in range(arity)]
        lines.append(f"concept {name} has-a " + ", ".join(f"p{n}: {' | '.join(k)}" for n, k in enumerate(kinds)))
    for _ in range(rng.randint(0, 2 if rules else 5)):
        alike = len(relations) == 2 and len(set(relations.values())) == 1
        pool = list(relations) if alike and rng.random() < 0.3 else concepts
        if len(pool) > 1:
            first, *others = rng.sample(pool, rng.randint(2, min(len(pool), 4)))
            forms = [f"concept {first} is-a {others[0]}", f"disjoint {first}, {', '.join(others)}"] * 2
            forms.append(f"partition {first}: {', '.join(others)}")
            lines.append(rng.choice(forms + [f"partition thing: {first}, {others[0]}"] * (pool is concepts)))
    for _ in range(rng.randint(1, 3) if rules else 0):
        formula = _formula(
            rng, dict.fromkeys(concepts, 1) | relations, list("xyz"[: rng.randint(0, 3)]), rng.randint(1, 3)
        )
        lines.append(f"rule {formula}" + (f" weight {rng.uniform(0, 3):.2f}" if rng.random() < 0.35 else ""))
    return "\n".join(lines)


def _formula(rng, arities, scope, depth):
    if not scope or (depth > 0 and rng.random() < 0.3):
        own = rng.sample("xuv", rng.choice([1, 1, 1, 2]))
        head = f"{', '.join(own)}: {_formula(rng, arities, [*scope, *own, *own], depth - 1)}"
        counted = f"count({head}) {rng.choice(SIGNS)} {rng.randint(-1, 3)}"
        return rng.choice([f"(exists {head})", f"(forall {head})", counted, counted])
    if depth > 0:
        left, right = (_formula(rng, arities, scope, depth - rng.randint(1, 2)) for _ in range(2))
        return f"{rng.choice(['', '', 'not '])}({left} {rng.choice(['and', 'and', 'or', '->', '->', '<->'])} {right})"
    x, y = rng.choice(scope), rng.choice(scope)
    if rng.random() < 0.2:
        sign = rng.choice([*SIGNS, "==", "=="])
        return rng.choice(
            [f"{x} {sign} {y}", f"{x}.at {sign} {y}.at + 1", f'{x}.tag {sign} "b"', f"{x}.tag == {y}.tag"]
        )
    name = rng.choice(list(arities))
    return f"{rng.choice(['', '', 'not '])}{name}({', '.join(rng.choice(scope) for _ in range(arities[name]))})"


def random_record(rng, ontology, most_decisions):
    names = {arity: [c.name for c in ontology.concepts if len(c.parts) == arity] for arity in range(4)}
    items = [
        {"id": f"i{n}"} for n in range(min(rng.choice([0, 1, 2, 2, 3, 3, 3]), (most_decisions - 1) // len(names[0])))
    ]
    for item in items:
        item |= {k: v for k, v in {"at": rng.randint(0, 2), "tag": rng.choice("abc")}.items() if rng.random() < 0.85}
        item |= _scored(rng, names[0]) | ({"kind": rng.choice(names[0])} if rng.random() < 0.1 else {})
    options = [of for arity in (1, 2, 3) if names[arity] for of in product([i["id"] for i in items], repeat=arity)]
    rng.shuffle(options)
    tuples, room = [], most_decisions - len(items) * len(names[0])
    for of in options:
        if len(names[len(of)]) <= room and (len(set(of)) == len(of) or rng.random() < 0.2):
            room -= len(names[len(of)])
            tuples.append({"of": list(of)} | _scored(rng, names[len(of)]))
    return {"items": items, "tuples": tuples}


def _scored(rng, names):
    scores = {name: rng.choice([0, 0.5, 1]) if rng.random() < 0.08 else rng.random() for name in names}
    known = {name: rng.random() < 0.5 for name in names if rng.random() < 0.04}
    return {"scores": {name: p for name, p in scores.items() if rng.random() < 0.85}, "known": known}
