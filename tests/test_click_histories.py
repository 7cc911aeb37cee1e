import re
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from benchmarks import twins
from examples import click_histories
from examples.click_histories import COLUMNS, SESSION_LENGTH, SESSIONS


def plain_sessions(user):
    sessions, seen = [], set()
    for click in sorted(zip(*(user[name] for name in COLUMNS), strict=True), key=lambda c: c[1]):
        if click[0] in seen:
            continue
        seen.add(click[0])
        if not sessions or click[1] - sessions[-1][-1][1] > click_histories.SESSION_GAP_SECONDS:
            sessions.append([])
        sessions[-1].append(click)
    packed = np.zeros([SESSIONS, SESSION_LENGTH, len(COLUMNS)])
    for row, session in zip(packed, sessions[-SESSIONS:], strict=False):
        row[: len(session)] = session[-SESSION_LENGTH:]
    return packed


@pytest.mark.parametrize("step", [click_histories.prepare, twins.click_features])
def test_the_job_matches_plain_python(step, tmp_path):
    table = click_histories.make_users(300)
    pq.write_table(table, tmp_path / "clicks.parquet", row_group_size=70)
    users = click_histories.read_users(tmp_path / "clicks.parquet")
    rows = click_histories.pipeline(users, 128, step).unbatch().as_numpy_iterator()
    for row, user in zip(rows, table.to_pylist(), strict=True):
        np.testing.assert_array_equal(
            np.stack([row[name] for name in COLUMNS], 2), plain_sessions(user)
        )
        assert {*row["negatives"]} <= {*range(1, click_histories.ITEMS)} - {*user["item"]}


def test_times_may_be_timestamps(tmp_path):
    times = pa.array([[1500, 7000], None], pa.list_(pa.timestamp("ms", "UTC")))
    pq.write_table(
        pa.table({"item": [[1, 2], []], "time": times, "rating": [[1, 2], []]}), tmp_path / "a"
    )
    assert click_histories.read_users(tmp_path / "a")["time"].to_list() == [[1, 7], []]


def test_the_example_learns_and_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--users=2048", f"--export={tmp_path}"])
    click_histories.main()
    assert int(re.search(r"Accuracy on new users: (\d+)%", capsys.readouterr().out)[1]) > 70
    items = np.zeros([2, SESSIONS, SESSION_LENGTH], np.int64)
    items[:, 0, :3] = [[13, 23, 33], [17, 0, 0]]
    assert tf.argmax(tf.saved_model.load(tmp_path).serve(items), 1).numpy().tolist() == [3, 7]


def test_two_workers_train_the_same_weights():
    command = [sys.executable, "-m", "examples.multi_worker", "--steps=40"]
    printed = subprocess.check_output(command, text=True, timeout=600)
    weights = re.findall(r"weights (\w+)", printed)
    assert len(weights) == 2
    assert weights[0] == weights[1]
    losses = [float(loss) for loss in re.findall(r"worker 0: step .* loss (.*)", printed)]
    assert losses[-1] < losses[0] / 2
