from pathlib import Path

import pytest
from toy_task import metrics_in


@pytest.mark.slow
def test_a_test_file_takes_the_categories_of_the_training_file(cli):
    Path("train.csv").write_text("colour,label\n" + "green,apple\npurple,plum\nred,apple\n" * 10)
    Path("test.csv").write_text("colour,label\npurple,plum\nRed,apple\nblue,\n")
    Path("fruit.kb").write_text(
        'partition thing: apple, plum\ndata test = csv("test.csv")\ndata train = csv("train.csv")\n'
        "learn apple, plum with mlp(features)\ntrain with nll, epochs = 20, optimizer = adam(0.05)\n"
    )
    done = cli("run", "fruit.kb", "--out", "out")
    assert 'test.csv:4: the training data has no "blue"' in done.err
    assert metrics_in(Path("out"))["summary"]["item_accuracy"] == 1
