"""The program that a solver's own process runs: it answers pickled calls from standard input."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from pkgutil import resolve_name

from domiknows_lite.inference.solvers.answer import SolverUnavailable

_PR_SET_PDEATHSIG = 1
_LONGEST_WAIT = 1e6


def serve(target: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a solver prints must not be taken for a reply
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def reply(value: object) -> None:
        pickle.dump(value, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    try:
        backend = resolve_name(target)()
        reply(True)
        with suppress(EOFError):
            while True:
                method, arguments, end = pickle.load(sys.stdin.buffer)
                # If the caller dies, this still ends a solver that overruns, even one that holds the GIL.
                faulthandler.dump_traceback_later(min(max(end - time.monotonic(), 0) + 1, _LONGEST_WAIT), exit=True)
                result = getattr(backend, method)(*arguments)
                faulthandler.cancel_dump_traceback_later()
                reply(result)
    except Exception as error:
        reply(SolverUnavailable(f"{target.rpartition(':')[2]} failed ({type(error).__name__}: {error})"))


if __name__ == "__main__":
    serve(sys.argv[1])
