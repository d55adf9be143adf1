"""`lsp`."""

from __future__ import annotations

import logging
import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from importlib.util import find_spec

from domiknows_lite.cli.main import FINE
from domiknows_lite.util.errors import InputError


def command(_: Namespace) -> int:
    if not find_spec("pygls"):
        hint = 'Install it with `pip install "pygls>=2"`, which is the extra `lsp`.'
        raise InputError("the language server needs pygls", hint=hint)
    from domiknows_lite.lsp.server import server

    # pygls logs a traceback for a refused rename, which is an ordinary answer.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_unexpected)
    # The protocol gets its own handle, since pygls closes it, and a library that prints must not corrupt it.
    with open(os.dup(sys.stdout.fileno()), "wb") as protocol, redirect_stdout(sys.stderr):
        server.start_io(stdout=protocol)
    return FINE


def _is_unexpected(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not (error and isinstance(error.__context__, InputError))
