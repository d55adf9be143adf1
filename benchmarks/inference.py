"""What exact inference costs, as ratios within one run. Every comparison checks that the objectives are equal.

    DOMIKNOWS_DATA=... python benchmarks/inference.py [--run RUN_DIR] [PART ...]

RUN_DIR holds a run of programs/conll04.kb. If it is empty or not given, one is trained first.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson
import torch
from check_first import check_first
from plain_ilp import SOLVERS, gained, solve_plainly
from timing import cpu_fastest, fastest, note, show, timed_process

from domiknows_lite import parse_ontology
from domiknows_lite.api.records import make_ilp
from domiknows_lite.data.example import Example
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.tuples import permutations
from domiknows_lite.learning.loop import Position
from domiknows_lite.learning.metrics.evaluation import score
from domiknows_lite.learning.weights import read_tensors, restore
from domiknows_lite.runs.folder import RunFolder
from domiknows_lite.runs.programs import open_plan
from domiknows_lite.runs.run import Run
from domiknows_lite.util.errors import Source

ROOT = Path(__file__).parent.parent
CONLL04 = str(ROOT / "programs/conll04.kb")
CLUSTERS = """concept same has-a a: thing, b: thing
rule same(x, y) -> same(y, x)
rule same(x, y) and same(y, z) -> same(x, z)"""


def fold_of(program, **settings):
    plan = open_plan(program, settings)
    run = Run(plan, plan.make_ilp())
    if run.datasets.notice:
        sys.exit("The benchmark needs the real data: set DOMIKNOWS_DATA.")
    return run, run.fold(0)


def blank(schema, size, count):
    """A frame of examples with every pair as a candidate."""
    example = Example({"items": [{"id": n} for n in range(size)]}, Source("made up"))
    return Frame(schema, [example] * count, [{2: permutations(size, 2)}] * count)


def decoded(ilp, frames, gains):
    """CPU seconds and answers. It starts from the examples and their scores, so all of the grounding is timed."""

    def decode_all():
        answers = []
        for old, scores in zip(frames, gains, strict=True):
            frame = Frame(old.schema, old.examples, [{2: permutations(len(e.items), 2)} for e in old.examples])
            answers.append(ilp.decode(frame, Evidence(frame).impose(scores.copy())))
        return answers

    seconds, answers = cpu_fastest(decode_all, 5)
    assert not any(answer.status.any() for answer in answers), "an answer was not proven optimal"
    return seconds, answers


def compare(what, ilp, frames, gains, least):
    seconds, answers = decoded(ilp, frames, gains)
    plain, wins = 0.0, {}
    for frame, scores, answer in zip(frames, gains, answers, strict=True):
        spent, values, won = solve_plainly(ilp.constraints, frame, scores)
        np.testing.assert_allclose(gained(frame, scores, answer.labels), values, atol=1e-6, rtol=0)
        plain, wins = plain + spent, {name: wins.get(name, 0) + won.get(name, 0) for name in wins | won}
    count, calls = sum(len(frame.examples) for frame in frames), sum(answer.solver_calls for answer in answers)
    detail = (
        f"{count} examples: {1e3 * seconds / count:.3f} ms each against {1e3 * plain / count:.1f} ms; {calls} solver"
    )
    detail += f" calls; fastest plain solver: {wins}"
    show(what, f"{plain / seconds:,.0f} times faster", f"{least} times", plain / seconds >= least, detail)


def compare_with_check_first(what, ilp, frames, gains):
    times = []
    for _ in range(4):  # in turns, so that a busy spell cannot fall on one side alone
        seconds, answers = decoded(ilp, frames, gains)
        checking, solving, solved, values = check_first(ilp.constraints, frames, gains)
        times.append((seconds, checking, solving))
    seconds, checking, solving = np.min(times, axis=0)
    ours = np.concatenate(list(map(gained, frames, gains, (answer.labels for answer in answers))))
    np.testing.assert_allclose(ours, values, atol=1e-6, rtol=0)
    each = 1e3 / len(values)
    detail = (
        f"{len(values)} examples: {each * seconds:.3f} ms each against {each * (checking + solving):.3f} ms, "
        f"of which {each * checking:.3f} ms checks and the rest builds and solves {solved} ILPs"
    )
    note(what, f"checking first takes {(checking + solving) / seconds:.2f} times as long", detail)


def one_by_one(frames, gains):
    """The same examples and scores, each in a batch of its own."""
    parts = [
        (*frame.part([number]), scores)
        for frame, scores in zip(frames, gains, strict=True)
        for number in range(len(frame.examples))
    ]
    return [part for part, _, _ in parts], [scores[atoms] for _, atoms, scores in parts]


def scored(fold, size):
    examples = fold.sets["test"]
    batches = [score(fold.network, examples[start : start + size]) for start in range(0, len(examples), size)]
    return [batch.frame for batch in batches], [batch.gains for batch in batches]


def trained_conll04(folder):
    run, fold = fold_of(CONLL04)
    if not (folder / "model.safetensors").exists():
        run.execute(RunFolder(folder, resume=False, overwrite=False))
    restore(fold.network, read_tensors(folder / "model.safetensors")[0])
    return run, fold


def conll04(folder):
    run, fold = trained_conll04(folder)
    batches = scored(fold, 64)
    compare("CoNLL04, trained scores, batches of 64", run.ilp, *batches, 200)
    compare_with_check_first("The same, in batches of 64", run.ilp, *batches)
    compare_with_check_first("The same, one sentence at a time", run.ilp, *one_by_one(*batches))
    for what, inputs, most in (("One sentence", one_by_one(*batches), 0.5), ("A batch", batches, 1)):
        times = {True: np.inf, False: np.inf}
        for run.ilp._checks_quickly in [False, True] * 3:
            times[run.ilp._checks_quickly] = min(times[run.ilp._checks_quickly], decoded(run.ilp, *inputs)[0])
        ratio, detail = times[True] / times[False], "against starting from the is-a tree, without the check by matrices"
        show(what, f"{ratio:.2f} times", f"{most} times", ratio <= most, detail)


def epoch(_):
    """The two first epochs take turns, step by step, so that a busy machine slows both alike."""
    folds = {loss: fold_of(CONLL04, loss=loss) for loss in ("nll", "iml(0.6)")}
    updaters = {}
    for loss, (run, fold) in folds.items():
        stage = run.plan.stages[0]
        updaters[loss] = fold.trainer.updater(stage, fold.trainer.objective(stage), fold.training)
    batches, seconds = updaters["nll"].batches(0), dict.fromkeys(folds, 0.0)
    for step, batch in enumerate(batches):
        for loss in sorted(updaters, reverse=step % 2 == 0):
            started = time.perf_counter()
            updaters[loss].update(batch, Position(step, 0, (step + 0.5) / (5 * len(batches)), False))
            seconds[loss] += time.perf_counter() - started
    nll, iml = seconds.values()
    detail = f"the first epoch from untrained weights, {len(batches)} steps: {iml:.1f} s against {nll:.1f} s"
    show("An IML epoch against an NLL epoch", f"{iml / nll:.3f} times", "1.10 times", iml <= 1.1 * nll, detail)


def taxonomies(_):
    run, fold = fold_of(str(ROOT / "programs/cellcycle.kb"), loss="nll", epochs="20")
    fold.train()
    compare("The 499-node taxonomy, trained scores", run.ilp, *scored(fold, 256), 100)

    families = [[f"n{child}" for child in range(10 * n + 1, min(10 * n + 11, 10_000))] for n in range(1000)]
    told = [
        f"partition n{n}: {', '.join(children)}" if n % 2 else f"concept {', '.join(children)} is-a n{n}"
        for n, children in enumerate(families)
    ]
    ilp, rng = make_ilp(parse_ontology("\n".join(["concept n0", *told])), "auto", 600), np.random.default_rng(0)
    schema = ilp.constraints.schema
    frame = blank(schema, 1, 32)
    gains = rng.normal(-6, 2.5, frame.size)
    for row in frame.items.view(gains):
        row[schema.ancestors(f"n{rng.integers(1000, 10_000)}")] += 9
    compare("A made-up taxonomy of 10,000 nodes, noisy scores", ilp, [frame], [Evidence(frame).impose(gains)], 100)


def transitivity(_):
    ilp = make_ilp(parse_ontology(CLUSTERS), "auto", 600)
    for size in (30, 200):
        rng, frame = np.random.default_rng(0), blank(ilp.constraints.schema, size, 1)
        clusters, pairs = rng.integers(size // 10, size=size), frame.tables[2]
        together = clusters[pairs.members[:, 0]] == clusters[pairs.members[:, 1]]
        gains = Evidence(frame).impose(np.zeros(frame.size))
        pairs.view(gains)[:, 0] = rng.normal(np.where(together, 4, -4), 1.5)
        if size == 30:
            compare("Transitivity over 30 mentions, where the plain ILP still fits", ilp, [frame], [gains], 1)
            continue
        seconds, answer = fastest(lambda frame=frame, gains=gains: ilp.decode(frame, gains))
        assert answer.status[0] == 0 and (pairs.view(answer.labels)[:, 0] == together).all()
        wrong = ((pairs.view(gains)[:, 0] > 0) != together).sum()
        detail = f"20 clusters, logits ±4 with noise of 1.5; the {wrong} wrong pairs of {pairs.rows:,} are all mended"
        show("Transitivity over 200 mentions", f"{seconds:.2f} s", "1 s", seconds < 1, detail)


def random_scores(_):
    """Against `presolve = false`. Both sides ground their own rows and use the same solver, and take turns."""
    conll, clusters = open_plan(CONLL04).schema.ontology, parse_ontology(CLUSTERS)
    cases = [("CoNLL04", conll, 4, 60), ("CoNLL04", conll, 10, 20), ("transitivity", clusters, 7, 60)]
    for name, ontology, size, count in [*cases, ("transitivity", clusters, 12, 30)]:
        ratios = {}
        for solver in SOLVERS:
            ilp, rng, seconds = make_ilp(ontology, solver, 600), np.random.default_rng(0), {True: 0.0, False: 0.0}
            ilp.solver.require()
            frame = blank(ilp.constraints.schema, size, count // 5)
            for _ in range(5):
                gains, values = Evidence(frame).impose(rng.logistic(size=frame.size)), []
                for ilp.presolve in seconds:
                    started = time.perf_counter()
                    answer = ilp.decode(frame, gains)
                    seconds[ilp.presolve] += time.perf_counter() - started
                    values.append(gained(frame, gains, answer.labels))
                np.testing.assert_allclose(*values, atol=1e-6, rtol=0)
            ratios[solver] = seconds[True] / seconds[False]
        worst, detail = max(ratios.values()), ", ".join(f"{solver} {ratio:.2f}" for solver, ratio in ratios.items())
        what = f"Random scores, {name}, {count} examples of {size} items"
        show(what, f"{worst:.2f} times the plain ILP's time", "1.2 times", worst <= 1.2, detail)


ECHO = """import sys, {0}
for line in open(sys.argv[1], "rb"):
    text = {0}.dumps({0}.loads(line))
    sys.stdout.buffer.write((text if isinstance(text, bytes) else text.encode()) + b"\\n")"""


def streaming(folder):
    run, fold = trained_conll04(folder)
    names, lines = run.plan.schema.names, []
    for frame, gains in zip(*scored(fold, 1), strict=True):
        chances = torch.from_numpy(gains).sigmoid().numpy()
        rows = {a: zip(t.members.tolist(), t.view(chances).tolist(), strict=True) for a, t in frame.tables.items()}
        items = [
            {"id": n, "kind": "phrase", "scores": dict(zip(names[0][1:], p[1:], strict=True))} for (n,), p in rows[0]
        ]
        tuples = [{"of": of, "scores": dict(zip(names[2], p, strict=True))} for of, p in rows[2]]
        lines.append(orjson.dumps({"items": items, "tuples": tuples}) + b"\n")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.jsonl"), Path(scratch, "large.jsonl")
        small.write_bytes(b"".join(lines[:300]))
        large.write_bytes(b"".join(lines[:300]) * 10)
        (once, memory), (tenfold, more) = (
            timed_process("-m", "domiknows_lite", "infer", CONLL04, p) for p in (small, large)
        )
        for library in ("json", "orjson"):
            echo, _ = timed_process("-c", ECHO.format(library), large)
            detail = f"3,000 sentences, {large.stat().st_size / 2**20:.0f} MB: {tenfold:.1f} s against {echo:.1f} s"
            show(
                f"`infer` against {library} alone",
                f"{tenfold / echo:.2f} times",
                "5 times",
                tenfold <= 5 * echo,
                detail,
            )
    detail = f"{once:.1f} s and {memory:.0f} MB, then {tenfold:.1f} s and {more:.0f} MB"
    show(
        "`infer` on ten times the examples",
        f"{tenfold / once:.1f} times",
        "11 times",
        tenfold <= 11 * once and more < 1.2 * memory,
        detail,
    )


PARTS = {part.__name__: part for part in (conll04, epoch, taxonomies, transitivity, random_scores, streaming)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--run", type=Path)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.run or Path(scratch))
