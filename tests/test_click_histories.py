import re
import subprocess
import sys

import pytest
import tensorflow as tf

from examples import click_histories


def plain_recent_items(clicks):
    rows = {name: tensor.to_list() for name, tensor in clicks.items()}
    for user in range(len(rows["web_items"])):
        times = rows["web_times"][user] + rows["app_times"][user]
        items = rows["web_items"][user] + rows["app_items"][user]
        newest_first = sorted(zip(times, items, strict=True), key=lambda click: -click[0])
        yield list(dict.fromkeys(item for _, item in newest_first))[: click_histories.KEPT_ITEMS]


@pytest.mark.parametrize("pipeline", [click_histories.pipeline, click_histories.stock_pipeline])
def test_pipelines_match_plain_python(pipeline):
    users = click_histories.make_users(300)
    rows = [row for items, _ in pipeline(users, 128) for row in items.to_list()]
    assert rows == list(plain_recent_items(users[0]))


def test_the_example_learns_and_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--users=2048", f"--export={tmp_path}"])
    click_histories.main()
    assert int(re.search(r"Accuracy on new users: (\d+)%", capsys.readouterr().out)[1]) > 70
    items = tf.ragged.constant([[3, 13, 23], [7]], tf.int64)
    assert tf.argmax(tf.saved_model.load(tmp_path).serve(items), 1).numpy().tolist() == [3, 7]


def test_two_workers_train_the_same_weights():
    command = [sys.executable, "-m", "examples.multi_worker", "--steps=40"]
    printed = subprocess.check_output(command, text=True, timeout=600)
    weights = re.findall(r"weights (\w+)", printed)
    assert len(weights) == 2
    assert weights[0] == weights[1]
    losses = [float(loss) for loss in re.findall(r"worker 0: step .* loss (.*)", printed)]
    assert losses[-1] < losses[0] / 2
