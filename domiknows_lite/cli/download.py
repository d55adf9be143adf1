"""`download`."""

from __future__ import annotations

import logging
from argparse import Namespace

from domiknows_lite.cli.main import FINE
from domiknows_lite.data.downloads import DATA_SETS, downloads_folder, fetch
from domiknows_lite.util.errors import InputError, did_you_mean, listing

log = logging.getLogger(__name__)


def command(arguments: Namespace) -> int:
    if (data := DATA_SETS.get(arguments.name.lower())) is None:
        hint = did_you_mean(arguments.name, DATA_SETS, f"Choose from {listing(DATA_SETS, 20)}.")
        raise InputError(f"there is no data set `{arguments.name}`", hint=hint)
    folder = arguments.data or downloads_folder()
    log.info(f"{arguments.name}: {data.credit}")
    for file in data.files:
        if file.url:
            print(fetch(data, file, folder))
    if by_hand := [f"    {folder / file.path}" for file in data.files if not file.url]:
        hint = "\n".join([f"It is published at {data.published_at}. Save it, gzipped or not, as:", *by_hand])
        what = arguments.name if len(by_hand) == len(data.files) else f"the rest of {arguments.name}"
        raise InputError(f"{what} has no fixed file to download", hint=hint)
    return FINE
