"""`check`."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from domiknows_lite.cli.common import reasoner_seconds, write_out
from domiknows_lite.cli.main import FINE, UNMET
from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.inference.explain.wording import statement_record, statement_records, statement_text
from domiknows_lite.inference.satisfiability import Satisfiability
from domiknows_lite.inference.solvers.choice import Solver
from domiknows_lite.ontology.model import THING, Acyclic, Cover, Disjoint, HasA, IsA, Ontology, Rule
from domiknows_lite.ontology.text import rule_text, term_text
from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.label_survey import violations_in
from domiknows_lite.runs.programs import open_plan
from domiknows_lite.util.errors import InputError, InputWarning, Source, counted
from domiknows_lite.util.files import display_name
from domiknows_lite.util.progress import announced

_MOST_EXPLAINED = 25


def command(arguments: Namespace) -> int:
    with announced(f"reading {arguments.file}"):
        plan = open_plan(arguments.file, dict(arguments.set), reasoner=reasoner_seconds(arguments))
    with announced(f"compiling {counted(len(plan.schema.ontology.concepts), 'concept')}"):
        constraints, ontology = Constraints(plan.schema), plan.schema.ontology
    satisfiability = Satisfiability(constraints, Solver(plan.exact["solver"]))
    never = satisfiability.unsatisfiable()
    # A concept below one that can never hold is only a consequence, so the roots are explained first.
    roots = sorted(never, key=lambda name: len(plan.schema.ancestors(name)))[:_MOST_EXPLAINED]
    with announced(f"explaining {counted(len(roots), 'concept')} that can never hold"):
        causes = {name: satisfiability.causes(name) for name in roots}
    violations = []
    if arguments.labels:
        examples = _requiring_labels(Inputs(plan).file(arguments.labels, arguments.reader), arguments.labels)
        violations = list(violations_in(constraints, examples))
    if arguments.json:
        report = _facts(ontology) | {
            "unsatisfiable": never,
            "causes": {n: statement_records(c) for n, c in causes.items()},
            "warnings": [_warning_record(warning) for warning in plan.warnings],
        }
        if arguments.labels:
            report["broken_labels"] = [
                {"line": b.example.source.line, "id": b.example.record.get("id"), "where": b.detail}
                | {"constraint": statement_record(b.statement)}
                for b in violations
            ]
        write_out(json.dumps(report, ensure_ascii=False) + "\n")
    else:
        lines = [f"{plan.file.path}: {_summary(ontology)}"]
        lines += [f"skipped: {skip.axiom} ({skip.reason})" for skip in ontology.skipped]
        for name in [THING] if THING in never else never:  # with no item, nothing else can hold
            lines += _never_holds(ontology, name, causes.get(name, []))
        lines += [f"{b.example.source}: {statement_text(b.statement)} is broken by {b.detail}" for b in violations]
        if arguments.labels:
            broken = len({violation.example for violation in violations})
            lines.append(
                f"the labels of {counted(broken, 'example')} break a constraint"
                if broken
                else "no label breaks a constraint"
            )
        write_out("\n".join(lines) + "\n")
    return UNMET if never or violations else FINE


def _warning_record(warning: InputWarning) -> dict[str, Any]:
    place = {key: getattr(warning.source, key) for key in ("file", "line", "column", "end_line", "end_column")}
    return {"code": warning.code, "message": warning.message, "hint": warning.hint} | place


def _requiring_labels(examples: Iterable[Example], path: str) -> Iterator[Example]:
    labelled = False
    for example in examples:
        labelled = labelled or example.has_labels()
        yield example
    if not labelled:
        raise InputError("nothing in it has `labels`, so there is nothing to check", Source(display_name(path)))


def _facts(ontology: Ontology) -> dict[str, Any]:
    axioms = list(dict.fromkeys(ontology.axioms))
    return {
        "concepts": [{"name": c.name, "iri": c.iri, "label": c.label, "parts": c.parts} for c in ontology.concepts],
        "is_a": [[a.child, a.parent] for a in axioms if isinstance(a, IsA)],
        "disjoint": [a.concepts for a in axioms if isinstance(a, Disjoint)],
        "has_a": [
            [a.relation, ontology.by_name[a.relation].parts[a.position], a.concepts]
            for a in axioms
            if isinstance(a, HasA)
        ],
        "covers": [[a.parent, a.members] for a in axioms if isinstance(a, Cover)],
        "rules": [rule_text(a) for a in ontology.axioms if isinstance(a, Rule)],
        "choices": [
            {"name": c.name, "of": c.parent, "members": c.members, "numbers": c.numbers} for c in ontology.choices
        ],
        "values": {name: term_text(value.term) for name, value in ontology.values.items()},
        "acyclic": [a.relation for a in axioms if isinstance(a, Acyclic)],
        "skipped": [{"axiom": skip.axiom, "reason": skip.reason, "file": skip.file} for skip in ontology.skipped],
    }


def _summary(ontology: Ontology) -> str:
    stated, relations = _facts(ontology), sum(bool(concept.parts) for concept in ontology.concepts)
    facts = [
        f"{len(stated[key]):,} {word}" for key, word in (("is_a", "is-a"), ("has_a", "has-a"), ("disjoint", "disjoint"))
    ]
    sizes = [counted(len(ontology.concepts) - relations, "concept"), counted(relations, "relation")]
    facts += [counted(len(stated["covers"]), "cover"), counted(len(stated["rules"]), "rule")]
    optional = (("choices", "choice", ""), ("values", "value", ""), ("acyclic", "acyclic", "acyclic"))
    facts += [counted(len(stated[key]), noun, plural) for key, noun, plural in optional if stated[key]]
    return f"{', '.join(sizes)}; {', '.join(facts)}"


def _never_holds(ontology: Ontology, name: str, causes: list[Source]) -> list[str]:
    place = ontology.by_name[name].source
    lines = [
        f"{place}: " * bool(place.file) + f"`{ontology.shown(name)}` can never hold" + ", because of" * bool(causes)
    ]
    lines += [f"    {statement_text(source)}" for source in causes]
    parts = [
        (axiom.relation, axiom.position)
        for axiom in ontology.axioms
        if isinstance(axiom, HasA) and axiom.source in causes
    ]
    if len(set(parts)) < len(parts):
        lines.append(
            "    Several domains or ranges must all hold. For a choice, write `A or B` in OWL, or `a | b` in .kb."
        )
    return lines
