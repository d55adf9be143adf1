"""OWL axioms to ours: is-a, has-a, disjoint or cover wherever one of those says it, and else a rule."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations
from operator import attrgetter, itemgetter

from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Axiom, Cover, Disjoint, HasA, IsA, Rule, Skipped
from domiknows_lite.owl import class_formulas as c
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.class_formulas import Claim, Translator
from domiknows_lite.owl.property_rules import property_claim
from domiknows_lite.owl.swrl import swrl_claims
from domiknows_lite.owl.terms import OwlDocument, Term
from domiknows_lite.owl.vocabulary import OwlVocabulary
from domiknows_lite.owl.wording import in_words
from domiknows_lite.util.errors import Source
from domiknows_lite.util.graphs import reachable
from domiknows_lite.util.text import printable

MAX_PAIRS = 100_000
"""How many pairs one axiom may be split into."""


class Compiler:
    """Compiles documents one by one into `axioms`, and lists in `skipped` what cannot be expressed."""

    def __init__(self, vocabulary: OwlVocabulary, documents: list[OwlDocument]) -> None:
        self.vocabulary = vocabulary
        self.axioms: list[Axiom] = []
        self.skipped: list[Skipped] = []
        self._stated = {axiom for document in documents for axiom in document.axioms}
        self._tuple_classes = {vocabulary.classes[iri] for iri in vocabulary.tuple_parts}
        self._done: set[Term] = set()
        self._rule_names: set[str] = set()
        self._source = Source("")
        self._translator = Translator(vocabulary, False, ())

    def add(self, document: OwlDocument, all_bind: bool, named: Collection[str]) -> None:
        """Compile a document. Existential restrictions are enforced on the `named` properties, or with `all_bind` on
        all.
        """
        self._translator = Translator(self.vocabulary, all_bind, named)
        file, reasons = str(document.path), self._translator.reasons
        fresh = set(document.axioms) - self._done
        self._done |= fresh
        worded = [(in_words(axiom, self.vocabulary.spell), axiom) for axiom in fresh]
        plain = {iri: name for iri, name in self.vocabulary.classes.items() if name not in self._tuple_classes}
        for text, axiom in sorted(worded, key=itemgetter(0)):
            self._source = Source(file, 0, 0, text)
            if axiom[0] == "SubClassOf" and axiom[1] in plain and axiom[2] in plain:  # Most are, so a short cut pays.
                if axiom[2] not in (axiom[1], t.OWL_THING):
                    self.axioms.append(IsA(plain[axiom[1]], plain[axiom[2]], self._source))
                continue
            reasons.clear()
            compiled = list(self._compile(axiom))
            if document.axiom_labels:
                self._name_rule(compiled, printable(document.axiom_labels.get(axiom, "")))
            self.axioms += compiled
            if reasons:
                self.skipped.append(Skipped(text, ("in part: " if compiled else "") + reasons[0], file))
            self.axioms += self._domain_consequences(axiom)
        unread = {Skipped(in_words(term, self.vocabulary.spell), reason, file) for term, reason in document.skipped}
        self.skipped += sorted(unread, key=attrgetter("axiom", "reason"))

    def _name_rule(self, compiled: list[Axiom], name: str) -> None:
        for place, axiom in enumerate(compiled):
            if isinstance(axiom, Rule) and name and name not in self._rule_names:
                self._rule_names.add(name)
                compiled[place] = replace(axiom, name=name)

    def _compile(self, axiom: Term) -> Iterator[Axiom]:
        roles = self.vocabulary.positions
        match axiom:
            case ("SubClassOf", child, parent):
                yield from self._subclass(child, parent)
            case ("EquivalentClasses", *members):
                for one, other in self._paired_with_named(members):
                    yield from self._subclass(one, other)
                    yield from self._subclass(other, one)
            case ("DisjointClasses", *members):
                yield from self._disjoint_classes(members)
            case ("DisjointUnion", parent, *members):
                yield from self._compile(("EquivalentClasses", parent, t.term(t.OR, *members)))
                yield from self._disjoint_classes(members)
            case ("ObjectPropertyRange", role, filler) if role in roles:
                for owner in self.vocabulary.owners(role):
                    yield from self._subclass(owner, (t.ONLY, role, filler))
            case ("ObjectPropertyDomain", role, owner) if role in roles and owner in self.vocabulary.tuple_parts:
                pass  # This, and the next two, are what made it a role.
            case ("FunctionalObjectProperty", role) if role in roles:
                pass
            case ("SubObjectPropertyOf", role, wider) if role in roles and (wider in roles or wider == t.TOP_PROPERTY):
                pass
            case ("ObjectPropertyDomain", role, domain):
                yield from self._subclass((t.SOME, role, t.OWL_THING), domain)
            case ("ObjectPropertyRange", role, filler):
                yield from self._subclass((t.SOME, t.inverse(role), t.OWL_THING), filler)
            case ("DLSafeRule", (_, *body), (_, *head)):
                for claim in swrl_claims(body, head, self._translator):
                    yield from self._rule(claim)
            case _:
                yield from self._property_axiom(axiom)

    def _property_axiom(self, axiom: Term) -> Iterator[Axiom]:
        names = self.vocabulary.properties
        match axiom:
            case ("SubObjectPropertyOf", (t.INVERSE, narrow), wide) | ("SubObjectPropertyOf", (t.CHAIN, narrow), wide):
                flipped = axiom[1][0] == t.INVERSE
                yield from self._property_axiom((axiom[0], narrow, t.inverse(wide) if flipped else wide))
            case ("SubObjectPropertyOf", narrow, wide) if narrow in names and wide in names:
                yield from [IsA(names[narrow], names[wide], self._source)] if narrow != wide else []
            case ("EquivalentObjectProperties", *members):
                for one, other in self._paired_with_named(members):
                    yield from self._property_axiom(("SubObjectPropertyOf", one, other))
                    yield from self._property_axiom(("SubObjectPropertyOf", other, one))
            case ("InverseObjectProperties", one, other):
                yield from self._property_axiom(("EquivalentObjectProperties", one, t.inverse(other)))
            case ("DisjointObjectProperties", *members) if len({*members} & names.keys()) == len(members) > 1:
                yield Disjoint(tuple(sorted(names[member] for member in members)), self._source)
            case ("DisjointObjectProperties", *members) if len(members) != 2:
                for pair in self._pairs(members):
                    yield from self._property_axiom((axiom[0], *pair))
            case ("IrreflexiveObjectProperty", role) if ("TransitiveObjectProperty", role) in self._stated:
                # Transitivity is read over distinct items, so the ban on two-item cycles has to be said.
                yield from self._property_axiom(("AsymmetricObjectProperty", role))
            case _:
                claim = property_claim(axiom, self._translator.link)
                yield from self._rule(self._translator.left_out(_reason(axiom[0])) if claim is None else claim)

    @staticmethod
    def _paired_with_named(members: list[Term]) -> list[tuple[Term, Term]]:
        """Each of some equivalent things paired with one of them, a named one if there is any."""
        ordered = sorted(members, key=lambda member: not isinstance(member, str))
        return [(ordered[0], other) for other in ordered[1:]]

    def _pairs(self, members: list[Term]) -> list[tuple[Term, Term]]:
        if len(members) * (len(members) - 1) > 2 * MAX_PAIRS:
            self._translator.left_out(f"it would take over {MAX_PAIRS:,} rules")
            return []
        return list(combinations(members, 2))

    def _disjoint_classes(self, members: list[Term]) -> Iterator[Axiom]:
        classes = self.vocabulary.classes
        named = [member for member in members if member in classes]
        grouped = len({*named}) == len(named) > 1 and len({*map(self._translator.arity, named)}) == 1
        if grouped:
            yield Disjoint(tuple(sorted(classes[member] for member in named)), self._source)
        if not grouped or len(named) < len(members):
            for one, other in self._pairs(sorted(members, key=lambda member: member not in classes)):
                if not (grouped and other in classes):
                    yield from self._subclass(one, (t.NOT, other))

    def _subclass(self, child: Term, parent: Term) -> Iterator[Axiom]:
        narrow, wide = _alternatives(child), _requirements(parent)
        if len(narrow) * len(wide) > MAX_PAIRS:
            narrow, wide = [child], [parent]
        for one in narrow:
            for other in wide:
                if one != other and other != t.OWL_THING:
                    yield from self._inclusion(one, other)

    def _inclusion(self, child: Term, parent: Term) -> Iterator[Axiom]:
        translator = self._translator
        if child == t.OWL_THING and t.head_of(parent) == t.ONLY:
            yield from self._subclass((t.SOME, t.inverse(parent[1]), t.OWL_THING), parent[2])
            return
        arity = translator.arity(child) or translator.arity(parent)
        variables = tuple(f"x{number + 1}" for number in range(arity)) or ("x",)
        about = variables if arity else "x"
        if arity and not any(isinstance(one, str) and translator.arity(one) for one in _requirements(child)):
            translator.left_out(c.MIXED)
            return
        condition, consequence = translator.claim(child, about, False), translator.claim(parent, about, True)
        for part in consequence.operands if isinstance(consequence, f.And) else [consequence]:
            if structure := self._structure(condition, part, variables, arity):
                yield structure
            else:
                yield from self._rule(c.for_all(variables if arity > 1 else (), c.implication(condition, part)))

    def _structure(self, condition: Claim, consequence: Claim, about: tuple[str, ...], arity: int) -> Axiom | None:
        """The one axiom of the constraint graph that says the implication, if there is one."""
        source = self._source
        if condition is True and not arity:
            condition = f.Atom(THING, about)
        options = consequence.operands if isinstance(consequence, f.Or) else (consequence,)
        atoms = [option for option in options if isinstance(option, f.Atom)]
        names = tuple(sorted({atom.concept for atom in atoms}))
        subject = atoms[0].variables if len(atoms) == len(options) and len({a.variables for a in atoms}) == 1 else None
        parts_named = arity and names and self._tuple_classes.isdisjoint(names)
        match condition, consequence:
            case f.Atom(relation, variables), _ if variables == about and parts_named and subject and len(subject) == 1:
                return HasA(relation, about.index(subject[0]), names, source)
            case f.Atom(child, variables), _ if variables == subject == about:
                return IsA(child, names[0], source) if len(names) == 1 else Cover(child, names, source)
            case f.Exists((other,), f.Atom(relation, (first, second))), _ if subject == about and not arity:
                return HasA(relation, int(first == other), names, source) if first != second else None
            case (f.Atom() as one, f.Not(f.Atom() as two)) | (f.And((f.Atom() as one, f.Atom() as two)), False):
                if one.variables == two.variables == about and arity != 1:
                    if one == two:
                        return self._structure(one, False, about, arity)
                    return Disjoint(tuple(sorted((one.concept, two.concept))), source)
            case f.Atom(never, variables), False if variables == about and not arity and never != THING:
                return Disjoint((never, THING), source)
        return None

    def _rule(self, claim: Claim) -> Iterator[Axiom]:
        if claim is not True:
            yield Rule(f.Not(f.Atom(THING, ("x",))) if claim is False else claim, self._source)

    def _domain_consequences(self, axiom: Term) -> Iterator[Axiom]:
        """Whatever has some `p` is in the domain of `p`, whether or not the example shows what it has."""
        vocabulary = self.vocabulary
        match axiom:
            case ("SubClassOf", str(child), tuple(parent)) | ("EquivalentClasses", tuple(parent), str(child)):
                pass
            case _:
                return
        for requirement in _requirements(parent):
            match requirement:
                case (t.SOME | "ObjectHasValue" | "DataSomeValuesFrom" | "DataHasValue", role, _) | (t.SELF, role):
                    pass
                case (t.AT_LEAST | t.EXACTLY | "DataMinCardinality" | "DataExactCardinality", bound, role, _) if bound:
                    pass
                case _:
                    continue
            for domain in vocabulary.owners(role):
                plain = child in vocabulary.classes and not {child, domain} & vocabulary.tuple_parts.keys()
                if plain and domain not in reachable([child], vocabulary.parents):
                    vocabulary.parents[child].append(domain)
                    yield IsA(vocabulary.classes[child], vocabulary.classes[domain], self._with_domain(role, domain))
            for union in vocabulary.union_domains(role) if requirement[0].startswith("Data") else ():
                above = reachable([child], vocabulary.parents)
                if not {child, *union[1:]} & vocabulary.tuple_parts.keys() and set(union[1:]).isdisjoint(above):
                    members = tuple(sorted({vocabulary.classes[member] for member in union[1:]}))
                    yield Cover(vocabulary.classes[child], members, self._with_domain(role, union))

    def _with_domain(self, role: Term, domain: Term) -> Source:
        because = in_words(("ObjectPropertyDomain", role, domain), self.vocabulary.spell)
        return replace(self._source, text=f"{self._source.text}, with {because}")


def _alternatives(expression: Term) -> list[Term]:
    if t.head_of(expression) == t.OR:
        return [inner for operand in expression[1:] for inner in _alternatives(operand)]
    return [expression]


def _requirements(expression: Term) -> list[Term]:
    if t.head_of(expression) == t.AND:
        return [inner for operand in expression[1:] for inner in _requirements(operand)]
    if t.head_of(expression) == t.NOT:
        return [(t.NOT, option) for option in _alternatives(expression[1])]
    return [expression]


def _reason(head: str) -> str:
    if "Assertion" in head or "Individual" in head or head == "HasKey":
        return c.INDIVIDUALS
    if head == "DataPropertyDomain":
        return f"{c.DATA}, and binds only the classes that require one"
    return c.DATA if "Data" in head else c.MALFORMED
