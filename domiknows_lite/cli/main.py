"""The command line."""

from __future__ import annotations

import argparse
import gc
import logging
import math
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from domiknows_lite.inference.asked import MOST_ALTERNATIVES
from domiknows_lite.util.errors import InputError

FINE, UNMET, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_SOLVERS = ("auto", "gurobi", "cbc", "highs", "cpsat")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


def _seconds(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("expected a number of seconds above 0")
    return value


def _seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected whole numbers such as 0,1,2, not {text!r}") from None


def _count_up_to(most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {most}")
        return int(text)

    return count


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="domiknows-lite", description="Learning with domain knowledge.")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")

    def verb(name: str, summary: str) -> argparse.ArgumentParser:
        return verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    run = verb("run", "train and evaluate a program")
    run.add_argument("program", metavar="PROGRAM")
    run.add_argument("--out", type=Path, metavar="DIR", help="the run folder (default: a new one under runs/)")
    run.add_argument("--seed", type=int, default=0, metavar="N", help="for weights, dropout and the order of examples")
    existing = run.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="go on from the folder's last checkpoint")
    existing.add_argument("--overwrite", action="store_true", help="replace the run that is in the folder")

    infer = verb("infer", "make any model's probabilities obey an ontology")
    infer.add_argument("ontology", metavar="ONTOLOGY")
    infer.add_argument("scores", metavar="SCORES.jsonl", help="- is standard input")
    infer.add_argument("--trust", type=float, metavar="P", help="repair `labels` that have no scores: each scores P")
    infer.add_argument("--write-lp", type=Path, metavar="DIR", help="also write each example's whole ILP here")
    infer.add_argument("--keep-going", action="store_true", help="answer a bad record with an error record, and go on")
    infer.add_argument("--no-presolve", action="store_true", help="hand the whole ILP to the solver")

    predict = verb("predict", "label new data with a trained run")
    predict.add_argument("folder", type=Path, metavar="RUN_DIR")
    predict.add_argument("input", metavar="INPUT", help="a file, - for standard input, or one sentence")
    predict.add_argument("--sentence", action="store_true", help="INPUT is a sentence, whatever it looks like")
    form = predict.add_mutually_exclusive_group()
    form.add_argument("--brief", action="store_true", help="print only what is true, as text")
    form.add_argument("--conll", action="store_true", help="print chains of mentions in the columns of CoNLL-2012")
    form.add_argument(
        "--to", metavar="FORMAT", type=str.lower, help="write a corpus, such as brat or conll; `same` is INPUT's format"
    )
    predict.add_argument("-o", dest="out", type=Path, metavar="OUT", help="default: standard output")

    check = verb("check", "compile a file, and report what is wrong or skipped")
    check.add_argument("file", metavar="FILE")
    check.add_argument("--json", action="store_true", help="print the facts as told")
    check.add_argument("--labels", metavar="DATA", help="list the gold labels that break constraints")

    export = verb("export", "convert or draw an ontology, or draft one from a data file")
    export.add_argument("file", metavar="FILE")
    export.add_argument("--to", required=True, choices=("kb", "owl", "svg", "json-schema"), type=str.lower)
    export.add_argument("-o", dest="out", type=Path, metavar="OUT", help="default: standard output")
    export.add_argument("--results", metavar="RESULTS.jsonl", help="with --to owl: add these results as individuals")

    sweep = verb("sweep", "run a program over a grid of values and seeds, and plot the results")
    sweep.add_argument("program", metavar="PROGRAM")
    sweep.add_argument(
        "--vary", type=_setting, action="append", default=[], metavar="NAME=A,B,C", help="a let, and its values"
    )
    sweep.add_argument("--seeds", type=_seeds, default=[0], metavar="A,B,C", help="default: 0")
    sweep.add_argument("--metric", action="append", metavar="NAME", help="what to show (default: the program's metric)")
    sweep.add_argument(
        "--out", type=Path, metavar="DIR", help="default: runs/PROGRAM-sweep; finished runs there are kept"
    )

    sweep.add_argument("--overwrite", action="store_true", help="run the grid again, as after a change to the program")

    download = verb("download", "get a public data set")
    download.add_argument("name", metavar="NAME")
    download.add_argument("--data", type=Path, metavar="DIR", help="where to put it (default: the download cache)")

    lsp = verb("lsp", "serve an editor over standard input and output")
    lsp.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")

    for command in (run, sweep):
        command.add_argument(
            "--data", type=Path, metavar="DIR", help="where to look for data (default: $DOMIKNOWS_DATA)"
        )
    for command in (run, sweep, predict):
        command.add_argument(
            "--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: a GPU if there is one"
        )
    for command in (sweep, infer):
        command.add_argument(
            "--jobs", type=_count_up_to(1024), default=1, metavar="N", help="worker processes on this machine"
        )
        command.add_argument("--ray", metavar="ADDRESS", help="use a running Ray cluster; `auto` finds the one here")
    for command in (run, sweep, check):
        command.add_argument(
            "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="replace a let"
        )
    for command in (run, sweep, infer, predict):
        command.add_argument("--solver", choices=_SOLVERS, type=str.lower, help="default: the program's, or auto")
    for command in (infer, predict):
        command.add_argument(
            "--marginals", action="store_true", help="add each decision's probability under the ontology"
        )
        command.add_argument(
            "--top", type=_count_up_to(MOST_ALTERNATIVES), metavar="K", help="add the K most probable labellings"
        )
        command.add_argument("--explain", action="store_true", help="say why each changed label was changed")
        command.add_argument("--time-limit", type=_seconds, metavar="SECONDS", help="for each example (default: 60)")
    for command in (predict, check, export):
        command.add_argument(
            "--reader", metavar="R", help="the data's format, such as conll or csv (default: detected)"
        )
    for command in (check, infer, export):
        command.add_argument("--reasoner", action="store_true", help="classify OWL files with HermiT, which needs Java")
        command.add_argument("--reasoner-time-limit", type=_seconds, metavar="SECONDS", help="default: 300")
    return parser


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # tqdm first clears any progress bar from the line. A command that draws none does not wait for its import.
        write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
        write(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # By default torch's threads spin for so long that one other busy process makes training thirty times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    # Records are many small objects without cycles, and the collector would scan them again and again.
    gc.set_threshold(100_000)
    log = logging.getLogger("domiknows_lite")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        status = import_module(f"{__package__}.{arguments.verb}").command(arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        print(error if error.source else f"error: {error}", file=sys.stderr)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FINE
    except OSError as error:
        print(f"{error.filename or 'error'}: {error.strerror or error}", file=sys.stderr)
    except MemoryError:
        print("error: out of memory. Try a smaller `batch`, or fewer `candidates`.", file=sys.stderr)
    except KeyboardInterrupt:
        print("\ninterrupted" + ("; add --resume to go on" if arguments.verb == "run" else ""), file=sys.stderr)
        return INTERRUPTED
    return BAD_INPUT
