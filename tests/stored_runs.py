"""Opens archives of run folders that an earlier release wrote, and compares with what that release printed.

An archive has a folder for each case. It holds the run folder `run` and, for each input, `INPUT.predicted`: what
`predict` printed. Where the run was stopped, that is the output after it was resumed, and the case also has the
program, its data, and `resumed.json`: the arguments of `run`, where it went on from, and the metrics that it came to.

The package is reached only through its command line, so these tests hold however its modules are arranged.
"""

import json
import tarfile
from itertools import dropwhile, takewhile
from pathlib import Path, PurePosixPath

import pytest
from brute_force import true_atoms
from support import read_jsonl


def unpack(archive, case):
    """Into the current folder. A case's files lie together, so the rest of the archive is not read."""

    def is_own(member):
        return PurePosixPath(member.name).parts[0] == case

    with tarfile.open(archive) as tar:
        for member in takewhile(is_own, dropwhile(lambda member: not is_own(member), tar)):
            path = Path(member.name).relative_to(case)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(tar.extractfile(member).read())


def assert_predicts_as_it_did(cli):
    stored = sorted(Path().glob("*.predicted"))
    assert stored
    for path in stored:
        done = cli("predict", "run", path.stem)
        assert done.status == 0, done.err
        now, then = read_jsonl(done.out), read_jsonl(path.read_text())
        assert any(map(true_atoms, now))
        assert list(map(true_atoms, now)) == list(map(true_atoms, then))
        for one, other in zip(now, then, strict=True):
            assert one["status"] == other["status"]
            assert _scores(one) == _about(_scores(other))
            assert one["objective"] == _about(other["objective"])


def resume(cli):
    """The metrics that the stopped run comes to now, and those that it came to then."""
    then = json.loads(Path("resumed.json").read_text())
    done = cli("run", *then["arguments"], "--out", "run", "--resume")
    assert done.status == 0, done.err
    assert then["says"] in done.err
    return json.loads(Path("run/metrics.json").read_text()), then


def assert_resumes_as_it_did(cli):
    now, then = resume(cli)
    assert now["history"] == list(map(_about, then["history"]))
    # Over folds `predict` has only the first one's model, and these scores show the others'.
    assert now["inferred"] == _about(then["inferred"])
    assert_predicts_as_it_did(cli)


def _scores(result):
    entries = [([item["id"]], item) for item in result["items"]] + [(t["of"], t) for t in result.get("tuples", [])]
    return {(name, *of): score for of, entry in entries for name, score in entry.get("scores", {}).items()}


def _about(expected):
    """Another CPU rounds differently."""
    if isinstance(expected, dict):
        return {key: _about(value) for key, value in expected.items()}
    return pytest.approx(expected, rel=1e-3, abs=1e-3) if isinstance(expected, float) else expected
