import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import nested, rows, words
from tests.ragged.reference import at_depth, by_column
from tests.ragged.tensors import (
    ORDERED,
    assert_equals,
    pick,
    random_innermost,
    random_rows,
    randoms,
    to_list,
)

CALLS = {
    "columns": lambda x: rx.sort(rows(x), 1),
    "nested": lambda x: rx.sort(nested(x[:, 0])),
    "argsort": lambda x: rx.argsort(rows(x[:, 1])),
    "words": lambda x: rx.sort(words(x), direction="DESCENDING"),
    "top_k": lambda x: rx.top_k(rows(x[:, 0]), tf.shape(x)[1]).values,
    "top_k by row": lambda x: rx.top_k(rows(x[:, 0]), [2, 1, 0, 5]).values,
    "top_k dense": lambda x: rx.top_k(x, 1).values,
}


@given(randoms)
def test_sort_and_argsort(rng):
    tensor, axis, expect = random_rows(rng, ORDERED)
    direction = pick(rng, ["ASCENDING", "DESCENDING"])

    def order(row):
        return reference.argsort(row, direction == "DESCENDING")

    assert_equals(rx.argsort(tensor, axis, direction), expect(order))
    assert_equals(rx.sort(tensor, axis, direction), expect(lambda r: [r[i] for i in order(r)]))


def test_top_k_with_a_count_for_each_row():
    assert_equals(rx.top_k([[1, 3, 2], [4, 5, 6]], [2, 0]).values, [[3, 2], []])
    assert_equals(rx.top_k([[[1, 3], [4]], []], [[1, 9], []]).indices, [[[1], [0]], []])
    with pytest.raises(ValueError, match="top_k: k must not be negative, but is -1"):
        rx.top_k([[1], []], [1, -1])


@given(randoms)
def test_top_k(rng):
    tensor, axis, inner = random_innermost(rng)
    k = pick(rng, [0, 1, 3, 50])
    values, indices = rx.top_k(tensor, k)

    def best(row):
        return reference.argsort(row, True)[:k]

    assert_equals(indices, at_depth(axis, by_column(best, inner), to_list(tensor)))
    picked = by_column(lambda row: [row[i] for i in best(row)], inner)
    assert_equals(values, at_depth(axis, picked, to_list(tensor)))
    assert type(values) is type(tensor)


@pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.int32, np.int64, np.uint64, np.float16]
)
def test_every_bit_pattern_and_row_length(dtype):
    rng = np.random.default_rng(0)
    lengths = [*range(140), 3000, 100_000]
    values = np.frombuffer(rng.bytes(sum(lengths) * np.dtype(dtype).itemsize), dtype)
    rows = tf.RaggedTensor.from_row_lengths(values, lengths)
    with np.errstate(invalid="ignore"):
        parts = np.split(values, np.cumsum(lengths)[:-1])
        expected = np.concatenate([np.argsort(part, kind="stable") for part in parts])
    np.testing.assert_array_equal(rx.argsort(rows).values, expected)
    descending = rx.argsort(rows, direction="DESCENDING")
    assert_equals(rx.top_k(rows, 70).indices, descending[:, :70])


@pytest.mark.parametrize("bits", [3, 15, 30, 50])
def test_values_that_are_close_beside_their_range(bits):
    rng = np.random.default_rng(0)
    lengths = [*range(5, 140, 3), 3000, 40_000]
    rows = [rng.integers(0, 2**bits, n) + 2**62 * (rng.random(n) < 0.1) for n in lengths]
    result = rx.argsort(tf.RaggedTensor.from_row_lengths(np.concatenate(rows), lengths))
    expected = [np.argsort(row, kind="stable") for row in rows]
    np.testing.assert_array_equal(result.values, np.concatenate(expected))
