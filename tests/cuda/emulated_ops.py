"""Counts the launches and host waits of each op. scripts/check_cuda runs it in the emulator."""

import collections
import ctypes
from functools import partial
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._core import library
from tests.ragged.bad_calls import RAW_OPS, good_calls

EMULATOR = ctypes.CDLL(str(library._find()))
#: Each tier of the sort and of the reductions gets a row.
LENGTHS = [3, 0, 200, 5000, 17_000]


def cost(call):
    counters = [
        ctypes.c_int64.in_dll(EMULATOR, f"emulated_{name}") for name in ("launches", "waits")
    ]
    before = [counter.value for counter in counters]
    call()
    return [counter.value - start for counter, start in zip(counters, before, strict=True)]


def long_rows(splits_dtype=tf.int64):
    values = np.random.default_rng(0).random(sum(LENGTHS), np.float32)
    return tf.RaggedTensor.from_row_lengths(values, tf.constant(LENGTHS, splits_dtype))


def test_no_op_waits_twice(capsys):
    most = collections.defaultdict(lambda: [0, 0])

    def measure(name, /, *args, **kwargs):
        results = []
        own = cost(lambda: results.append(RAW_OPS[name](*args, **kwargs)))
        most[name] = [*map(max, most[name], own, strict=False)]
        return results[0]

    for name, calls in good_calls().items():
        for args, kwargs in calls:
            measure(name, *args, **kwargs)
    with mock.patch.multiple(library.ops, **{name: partial(measure, name) for name in RAW_OPS}):
        for function in (rx.argsort, rx.top_k, rx.unique, rx.softmax, partial(rx.cumsum, axis=1)):
            function(long_rows(tf.int32))
    with capsys.disabled():
        print(
            "\nAt most, as launches/waits:",
            *(f"{name} {a}/{b}" for name, (a, b) in most.items()),
            sep="\n  ",
        )
    assert most.keys() == RAW_OPS.keys()
    assert most["softmax"][0] > 0
    assert {name for name, (_, waits) in most.items() if waits > 1} == set()


def test_a_whole_sort_waits_once():
    nested = tf.RaggedTensor.from_row_lengths(long_rows(), [2, 3])
    assert cost(lambda: rx.sort(nested))[1] == 1


@pytest.mark.parametrize("count", [1, 30_000])
def test_deterministic_gradients_are_sorted_and_not_atomic(count):
    """The emulator orders its threads anew in each launch, as a GPU may."""
    tf.config.experimental.enable_op_determinism()
    rng = np.random.default_rng(0)
    terms = rng.normal(size=count) * 10.0 ** rng.integers(-9, 9, count)
    indices = rng.integers(0, 3, count)
    sums = {
        library.ops.take_grad(tf.zeros(3), [], indices, [], terms).numpy().tobytes()
        for _ in range(4)
    }
    assert len(sums) == 1
    np.testing.assert_allclose(np.frombuffer(sums.pop()), np.bincount(indices, terms, 3), 1e-9)
