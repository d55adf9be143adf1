"""`predict RUN -` as a server would use it: one line in, one answer out, with the pipe still open."""

import json
import select
import subprocess
import sys

import pytest

import domiknows_lite as dk

PROGRAM = "partition thing: low, high\nlearn * with mlp(embedding(8))\ntrain with nll, optimizer = adam(lr = 0.05)"


@pytest.mark.slow
@pytest.mark.parametrize("line_of", [str, lambda text: json.dumps({"items": [{"id": 0, "text": text}]})])
def test_each_line_is_answered_before_the_next_is_sent(tmp_path, line_of):
    rows = [{"text": "a tiny one", "label": "low"}, {"text": "a huge one", "label": "high"}] * 8
    model = dk.run(text=PROGRAM, data={"train": rows}, out=tmp_path / "run")
    command = [sys.executable, "-m", "domiknows_lite", "predict", model.folder, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for row in rows[:3]:
            process.stdin.write(f"{line_of(row['text'])}\n".encode())
            assert select.select([process.stdout], [], [], 120)[0], "no answer came"
            assert json.loads(process.stdout.readline())["items"][0]["labels"] == [row["label"]]
    assert process.returncode == 0
