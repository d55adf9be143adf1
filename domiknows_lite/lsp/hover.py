"""What a symbol is, as Markdown."""

from __future__ import annotations

import json
import re

from domiknows_lite.lsp.symbols import Category, Symbol, Symbols
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.ontology.model import THING, HasA, Ontology
from domiknows_lite.ontology.taxonomy import Taxonomy
from domiknows_lite.ontology.text import choice_text, quoted, term_text
from domiknows_lite.program.builtin import Builtin
from domiknows_lite.program.values import REQUIRED, Bare, Concepts, Kind, Plain, Role
from domiknows_lite.util.errors import listing
from domiknows_lite.util.graphs import reachable
from domiknows_lite.util.text import clipped, printable

_WIDTH = 600


def parameter_text(name: str, builtin: Builtin) -> str:
    default = builtin.parameters[name][1]
    if default is REQUIRED:
        return name
    kind = builtin.parameters[name][0]
    if isinstance(default, Bare) or default is None or (isinstance(kind, Plain) and default in kind.words):
        return f"{name} = {default.name if isinstance(default, Bare) else default or 'none'}"
    return f"{name} = {json.dumps(default).removesuffix('.0')}"


def signature(name: str, builtin: Builtin) -> str:
    arguments = ", ".join(parameter_text(key, builtin) for key in builtin.parameters)
    return f"{name}({arguments})" if builtin is not REGISTRY.train else f"{name} with {arguments}"


def kind_text(kind: Kind) -> str:
    if isinstance(kind, Concepts):
        return "a table with concepts" if kind.keys or kind.values else "a concept"
    return kind.value if isinstance(kind, Role) else kind.description


def hover(symbols: Symbols, symbol: Symbol) -> str | None:
    ontology, (category, name, scope) = symbols.ontology, symbol
    match category:
        case Category.CONCEPT:
            return _concept(ontology, name)
        case Category.CHOICE:
            return _markdown(choice_text(ontology.choice_named[name]))
        case Category.VALUE:
            return _markdown(f"value {quoted(name)} = {term_text(ontology.values[name].term)}")
        case Category.LET | Category.DATA:
            return _markdown((symbols.lets[name] if category is Category.LET else symbols.data[name]).text)
        case Category.BUILTIN if isinstance(scope, Builtin):
            takes = [f"- `{key}`: {kind_text(kind)}" for key, (kind, _) in scope.parameters.items()]
            role = f"This is {scope.role.value}." if scope is not REGISTRY.train else "This is one stage of training."
            return "\n\n".join([_markdown(signature(name, scope)), role, "\n".join(takes)]).strip()
        case Category.ARGUMENT if isinstance(scope, Builtin):
            return _markdown(parameter_text(name, scope), f"It takes {kind_text(scope.parameters[name][0])}.")
    return None


def _concept(ontology: Ontology, name: str) -> str:
    concept, stated = ontology.by_name[name], Taxonomy(ontology).parents
    parents, above = list(dict.fromkeys(stated.get(name, ()))), set(reachable([name], stated))
    line = f"concept {quoted(name)}" + f" is-a {', '.join(map(quoted, parents))}" * bool(parents)
    if concept.parts:
        has_a = [axiom for axiom in ontology.axioms if isinstance(axiom, HasA) and axiom.relation in above]
        kinds = {a.position: a.concepts for a in sorted(has_a, key=lambda axiom: axiom.relation == name)}
        parts = (f"{quoted(p)}: {' | '.join(map(quoted, kinds.get(n, [THING])))}" for n, p in enumerate(concept.parts))
        line += f" has-a {', '.join(parts)}"
    notes = []
    if further := [other for other in ontology.by_name if other in above and other not in (name, *parents)]:
        notes.append(f"It also implies {listing(map(ontology.shown, further))}.")
    if choice := ontology.choice_of.get(name):
        notes.append(f"It is a member of the choice {choice.name}.")
    annotations = {"Description": concept.description, "Label": concept.label, "IRI": concept.iri}
    notes += [f"{key}: {text}" for key, text in annotations.items() if text]
    return _markdown(line, *notes)


def _markdown(code: str, *notes: str) -> str:
    """Names and labels are the user's text, so none of it may be read as markup."""
    code = clipped(code, _WIDTH)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    plain = (re.sub(r"[\\`*_\[\]<>&~|$]", r"\\\g<0>", clipped(printable(note), _WIDTH)) for note in notes)
    return "\n\n".join([f"{fence}kb\n{code}\n{fence}", *plain])
