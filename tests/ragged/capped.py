"""Makes calls with 600 MB to spare: python -m tests.ragged.capped RLIMIT_AS | RLIMIT_DATA."""

import resource
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx


def cap(limit):
    # The threads, and the memory that each takes for itself, must exist before the cap is set.
    rx.sort(tf.zeros(10**6))
    pages = Path("/proc/self/statm").read_text().split()[0 if limit == "RLIMIT_AS" else 5]
    room = int(pages) * resource.getpagesize() + 600 * 10**6
    resource.setrlimit(getattr(resource, limit), (room, room))


def main(limit):
    cap(limit)
    short = tf.RaggedTensor.from_row_lengths(tf.ones(40_000), np.full(20_000, 2))
    for too_large in [
        lambda: rx.repeat(tf.constant(["x" * 10**6]), 10**6, 0),
        lambda: rx.repeat(tf.constant(["x" * 24]), 15 * 10**6, 0),
        lambda: rx.tile(short, [1, 10**4]),
        lambda: rx.take_along_axis([[1.0] * 10**5, []], np.zeros(10**4, int), 0),
        lambda: rx.take_along_axis(tf.ones([1, 10**5]), np.zeros(10**4, int), 0),
    ]:
        with pytest.raises(tf.errors.ResourceExhaustedError, match="this process can have only"):
            too_large()
    for wrong, message in [
        (lambda: rx.repeat(short, np.ones(20_000, int), 1), "repeats has 20000 entries, but row 0"),
        (lambda: rx.take_along_axis(tf.ones([1, 10**5]), np.ones(10**4, int), 0), "index 1 is"),
        (lambda: rx.embedding_bag(tf.ones([1, 10**5]), np.ones([10**4, 1], int)), "id 1 in row 0"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            wrong()
    skewed = tf.RaggedTensor.from_row_lengths(tf.ones(199_999), [100_000] + [1] * 99_999)
    assert rx.cumsum(skewed).values[-1] == 100_000
    assert rx.repeat(tf.ones(50 * 10**6, tf.uint8), 2, 0).shape == [10**8]


if __name__ == "__main__":
    with tf.device("CPU"):
        main(sys.argv[1])
