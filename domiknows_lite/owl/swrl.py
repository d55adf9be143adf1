"""SWRL rules as formulas."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from domiknows_lite.ontology import formulas as f
from domiknows_lite.owl import class_formulas as c
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.class_formulas import Claim, Translator
from domiknows_lite.owl.names import split_iri
from domiknows_lite.owl.terms import Term

_DIFFERENT, _SAME, _LINK = "DifferentIndividualsAtom", "SameIndividualAtom", "ObjectPropertyAtom"


def swrl_claims(body: list[Term], head: list[Term], translator: Translator) -> Iterator[Claim]:
    """One claim for each atom of the head. SWRL's variables may be equal, so only those stated to differ stay free."""
    names = _variable_names([*body, *head])
    different_atoms = [atom for atom in body if atom[0] == _DIFFERENT and len({*atom[1:]} & names.keys()) == 2]
    condition = c.conjunction(_claim(atom, names, translator, False) for atom in body if atom not in different_atoms)
    linked = [{*atom[2:]} for atom in body if atom[0] == _LINK]
    for atom in head or [None]:
        apart = {frozenset(names[v] for v in different[1:]) for different in different_atoms}
        if atom and atom[0] == _LINK and {*atom[2:]} not in linked and len({*atom[2:]} & names.keys()) == 2:
            apart.add(frozenset(names[v] for v in atom[2:]))  # No rule is made to relate an item to itself.
        consequence = _claim(atom, names, translator, True) if atom else False
        plain = c.implication(condition, consequence)
        free: list[str] = []
        for name in () if isinstance(plain, bool) else f.free_variables(plain):
            if any(name in pair for pair in apart) and all({name, other} in apart for other in free):
                free.append(name)
        unequal = [
            f.Comparison(f.Item(one), "!=", f.Item(other))
            for one, other in combinations(names.values(), 2)
            if {one, other} in apart and not {one, other} <= {*free}
        ]
        whole = c.implication(c.conjunction([condition, *unequal]), consequence)
        used = () if isinstance(whole, bool) else f.free_variables(whole)
        yield c.for_all(tuple(name for name in used if name not in (free or used[:1])), whole)


def _variable_names(atoms: list[Term]) -> dict[Term, str]:
    """The variables keep their own names, apart from those that class expressions bind."""
    names: dict[Term, str] = {}
    nested = any(atom[0] == "ClassAtom" and not isinstance(atom[1], str) for atom in atoms)
    for variable in (argument for atom in atoms for argument in atom[1:] if t.head_of(argument) == "Variable"):
        if variable not in names:
            name = split_iri(variable[1])[1]
            while name in names.values() or (nested and name.rstrip("0123456789") in ("y", "z", "w")):
                name += "_"
            names[variable] = name
    return names


def _claim(atom: Term, names: dict[Term, str], translator: Translator, positive: bool) -> Claim:
    kind = atom[0]
    if kind not in ("ClassAtom", _LINK, _SAME, _DIFFERENT):
        return translator.left_out(c.MALFORMED if kind == t.UNREADABLE else c.DATA, positive)
    arguments = atom[1:] if kind in (_SAME, _DIFFERENT) else atom[2:]
    if not all(argument in names for argument in arguments):
        return translator.left_out(c.INDIVIDUALS, positive)
    first, last = names[arguments[0]], names[arguments[-1]]
    if kind == "ClassAtom":
        return translator.claim(atom[1], first, positive)
    if kind == _LINK:
        return translator.link(atom[1], first, last, positive)
    return f.Comparison(f.Item(first), "==" if kind == _SAME else "!=", f.Item(last))
