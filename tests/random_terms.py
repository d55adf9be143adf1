"""Seeded ontologies with choices, terms, values, loops and `acyclic`, nested in the older formulas."""

from random_problems import SIGNS, random_record

NUMBERS = {
    "small": lambda rng: rng.randint(-2, 4),
    "decimal": lambda rng: round(rng.choice([0.1, 0.2, 0.3, 0.7, -0.1, 19.99]) * rng.randint(1, 3), 2),
    "large": lambda rng: rng.choice([10**6, 10**11, 2**44, -(2**43)]) + rng.randint(-1, 1),
}


class RandomLanguage:
    """`numbers` names the sort of number that the attribute `n` and the field `limit` hold."""

    def __init__(self, rng, numbers):
        self.rng, self.number = rng, NUMBERS[numbers]
        self.arities, self.choices, self.values = {"a": 1}, {}, []
        self.lines = ["concept a"]
        if rng.random() < 0.45:
            self.arities["r"] = 2
            self.lines += [f"concept r has-a p: {rng.choice(['thing', 'thing', 'a'])}, q: thing"]
            self.lines += ["acyclic r"] * (rng.random() < 0.6)
            self.lines += [rng.choice(["rule count(x: r(x, y)) <= 1", "rule a(x) -> count(y: r(x, y)) == 1"])] * (
                rng.random() < 0.3
            )
        if rng.random() < 0.8:
            parent = rng.choice(["thing", "thing", *self.arities])
            members = rng.choice(["0..1", "1, 3", "-1..1", "0, 2", "u, v"])
            self.lines.append(f"choice k of {parent}: {members}")
            self.choices["k"] = self.arities.get(parent, 1), members != "u, v"
            first = "u" if members == "u, v" else f"`k={members.replace('.', ',').split(',')[0]}`"
            self.arities[first] = self.choices["k"][0]
        if rng.random() < 0.4:
            self.lines.append(f"value total = {self.term([], 2)}")
            self.values.append("total")
        for _ in range(rng.randint(1, 2)):
            loop = "for c in [a, thing]: " if rng.random() < 0.1 else ""
            self.arities |= {"c": 1} if loop else {}
            formula = self.formula(list("xy"[: rng.randint(0, 2)]), rng.randint(0, 2))
            self.lines.append(
                f"rule {loop}{formula}" + (f" weight {rng.uniform(0, 3):.2f}" if rng.random() < 0.35 else "")
            )
            self.arities.pop("c", None)
        self.text = "\n".join(self.lines)

    def applied(self, name, arity, scope):
        return f"{name}({', '.join(self.rng.choice(scope) for _ in range(arity))})"

    def formula(self, scope, depth):
        rng = self.rng
        if depth > 0 and (not scope or rng.random() < 0.3):
            head = f"{(new := rng.choice('xz'))}: {self.formula([*scope, new, new], depth - 1)}"
            return rng.choice(
                [f"(exists {head})", f"(forall {head})", f"count({head}) {rng.choice(SIGNS)} {rng.randint(0, 2)}"]
            )
        if depth > 0:
            left, right = self.formula(scope, depth - 1), self.formula(scope, depth - 1)
            return f"{rng.choice(['', 'not '])}({left} {rng.choice(['and', 'or', '->', '->', '<->'])} {right})"
        if scope and rng.random() < 0.35:
            return self.atom(scope)
        if scope and self.choices and rng.random() < 0.25:
            one, other = (self.applied("k", self.choices["k"][0], scope) for _ in range(2))
            return f"{one} {rng.choice(['==', '!='])} {other}"
        left, sign = self.term(scope, rng.randint(0, 2)), rng.choice([*SIGNS, "<=", ">="])
        return f"{left} {sign} {self.term(scope, rng.randint(0, 1))}"

    def atom(self, scope):
        name = self.rng.choice(list(self.arities))
        return self.rng.choice(["", "", "not "]) + self.applied(name, self.arities[name], scope)

    def term(self, scope, depth):
        rng = self.rng
        if depth > 0 and rng.random() < 0.6:
            new = rng.sample("xzw", 2 if "r" in self.arities and rng.random() < 0.4 else 1)
            inside, head = [*scope, *new, *new], ", ".join(new)
            condition = self.formula(inside, 0) if rng.random() < 0.2 and depth > 1 else self.atom(inside)
            inner = self.term(inside, depth - 1)
            return rng.choice(
                [f"count({head}: {condition})", f"sum({head}: {inner} if {condition})", f"sum({head}: {inner})"]
            )
        if depth > 0:
            left, right = self.term(scope, depth - 1), self.term(scope, depth - 1)
            factor = rng.choice(["2", "-1", "count(z: z.at > 0)", *(f"{name}.at" for name in scope)])
            return rng.choice(
                [f"({left} + {right})", f"({left} - {right})", f"{factor} * {left}", f"{left} * {factor}", f"-{left}"]
            )
        options = [str(rng.randint(-1, 3)), "example.limit", *self.values]
        options += [f"{rng.choice(scope)}.n"] * 3 if scope else []
        if scope and self.choices and self.choices["k"][1]:
            chosen = self.applied("k", self.choices["k"][0], scope)
            options += [chosen, chosen, f"{rng.choice(scope)}.n * {chosen}"]
        return rng.choice(options)

    def record(self, ontology, most_decisions):
        rng, record = self.rng, random_record(self.rng, ontology, most_decisions)
        for item in record["items"]:
            item |= {"n": self.number(rng)} if rng.random() < 0.9 else {}
        numbers = [item["n"] for item in record["items"] if "n" in item]
        # A sum of some of the numbers is where an inexact comparison would show.
        near = round(sum(rng.sample(numbers, rng.randint(0, len(numbers)))) + rng.choice([0, 0, 0, 1, -1]), 2)
        record |= {"limit": near} if rng.random() < 0.9 else {}
        return record | (
            {"known": {"total": rng.choice([near, 0, 1, 2])}} if self.values and rng.random() < 0.4 else {}
        )
