"""Results in the shape that `run` writes, with values that are easy to find again."""

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Concept, IsA, Ontology
from domiknows_lite.report.page import report_html
from domiknows_lite.runs.results import merged_metrics
from domiknows_lite.util.errors import Source

MARKUP = "</title></svg></code>\"'><img src=x><script>document.title='ran'</script>&amp;"


def made_up_run(names=("cat", "dog"), folds=1, stages=(3,), dev=True, text="plain"):
    """The metrics, examples and graph. `text` goes everywhere that a user's own words can."""
    fired = {"file": f"{text}.kb", "line": 7, "text": f"disjoint {text}"}
    quiet = {"file": "pets.owl", "line": None, "text": f"quiet {text}"}

    def by_concept(f1):
        return {name: {"precision": f1 + 0.1, "recall": f1 - 0.1, "f1": f1, "support": 1200 + number}
                for number, name in enumerate(names)}  # fmt: skip

    def history(fold):
        return [
            {"fold": fold, "stage": stage, "epoch": epoch, "loss": fold / epoch}
            | ({"dev_local_f1": 0.1 * epoch, "dev_f1": 0.11 * epoch} if dev else {})
            for stage, epochs in enumerate(stages, 1)
            for epoch in range(1, epochs + 1)
        ]

    def results(fold):
        return {
            "local": by_concept(0.5),
            "inferred": by_concept(0.625),
            "averages": {
                "local": {"all": {"macro_f1": 0.511, "micro_f1": 0.733}},
                "inferred": {"all": {"macro_f1": 0.622, "micro_f1": 0.711}},
            },
            "summary": {},
            "violations": {"local": 41, "inferred": 0},
            "changes": {"fixed": 23, "broke": 9},
            "missed": {names[0]: 4},
            "seconds": {"encode": 1.0, "train": 2.0, "infer": 3.0},
            "statuses": {
                "train": {"optimal": 300, "feasible": 0, "infeasible": 0, "unknown": 0},
                "test": {"optimal": 48, "feasible": 2, "infeasible": 0, "unknown": 0},
            },
            "constraints": [
                quiet | {"fired": 0, "fixed": 0, "broke": 0},
                fired | {"fired": 41, "fixed": 23, "broke": 9},
            ],
            "history": history(fold),
            "sizes": {"train": 100, "test": 50},
        }

    def example(outcome, gold):
        kept = {"concept": names[1], "of": [text], "score": None, "gold": True, "local": True, "inferred": True}
        changed = {"concept": names[0], "of": ["Rex"], "score": 0.81, "gold": gold, "local": True, "inferred": False}
        decisions = [changed | {"because": [fired]}, kept | {"because": []}]
        return {"id": text, "source": text, "text": f"Rex barks {text}", "outcome": outcome, "decisions": decisions}

    metrics = {"program": text, "settings": {text: text}, "seed": 17, "sample": True, "notice": f"notice {text}"}
    by_fold = [results(fold) for fold in range(1, folds + 1)]
    metrics |= {"evaluated_on": "test"} | merged_metrics(by_fold)
    metrics |= {"folds": by_fold, "history": [entry for fold in by_fold for entry in fold["history"]]}
    axioms = tuple(IsA(name, "pet", source=Source("pets.owl", 0)) for name in names)
    ontology = Ontology(tuple(map(Concept, ["pet", *names])), axioms)
    return metrics, [example("fixed", False), example("broke", True)], ConstraintGraph(ontology)


def made_up_page(**options):
    return report_html(*made_up_run(**options))
