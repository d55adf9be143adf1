"""What the benchmarks of the programs without labels share."""

import logging
import os
import tempfile
from pathlib import Path

import domiknows_lite as dk

DATA, PROGRAMS = Path(os.environ["DOMIKNOWS_DATA"]), Path(__file__).parent.parent / "programs"
_RUNS = tempfile.TemporaryDirectory()
logging.basicConfig(level=logging.WARNING)


def answers(program, records, dev=None, **settings):
    """A run of the program on these records, which it sees without their labels, and its results for them."""
    gold = ("labels", "unknown", "tuples")
    records = [
        {key: value for key, value in record.items() if key not in gold}
        | {"items": [{key: value for key, value in item.items() if key not in gold} for item in record["items"]]}
        for record in records
    ]
    data = {"test": records} | ({"dev": dev} if dev else {})
    model = dk.run(PROGRAMS / program, data=data, settings=settings, out=tempfile.mkdtemp(dir=_RUNS.name))
    assert model.metrics["violations"]["inferred"] == 0
    return model, list(model.predict(records))


def f1(found, wanted):
    return 200 * len(found & wanted) / max(len(found) + len(wanted), 1)
