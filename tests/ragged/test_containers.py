import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import grid
from tests.ragged.tensors import Structure, assert_equals, pick, random_values, randoms


def sparse_of(x):
    indices = [[0, 0], [0, 1], [0, 2], [2, 0], [3, 0], [3, 1]]
    return tf.SparseTensor(indices, x[:, 0], [5, 3])


CALLS = {
    "lengths": lambda x: rx.from_padded(grid(x), [2, -1]),
    "padding": lambda x: rx.from_padded(tf.pad(x, [[0, 0], [1, 2]]), padding=0),
    "whole": lambda x: rx.from_padded(x),
    "sparse": lambda x: rx.reduce_sum(sparse_of(x), 1),
}


@given(randoms)
def test_from_padded_is_tensorflows(rng):
    dtype, item = (
        pick(rng, [tf.int32, tf.float32, tf.string, tf.bool]),
        pick(rng, [[], [], [1], [2]]),
    )
    tensor = random_values(rng, [*rng.integers(0, 5, 2), *item], dtype)
    options = pick(
        rng,
        [
            {},
            {"lengths": rng.integers(-1, 6, len(tensor))},
            {"padding": random_values(rng, item, dtype)},
        ],
    )
    assert_equals(rx.from_padded(tensor, **options), tf.RaggedTensor.from_tensor(tensor, **options))


def test_nested_lengths():
    assert_equals(
        rx.from_padded(np.arange(8).reshape(2, 2, 2), ([2, 1], [1, 0, 2])), [[[0], []], [[4, 5]]]
    )


@given(randoms)
def test_a_sparse_tensor_is_ragged_rows(rng):
    structure = Structure([*map(int, rng.integers(0, 4, rng.integers(1, 4)))], 0).grown(rng, True)
    tensor = structure.tensor(rng, pick(rng, [tf.float32, tf.string]), tf.int64)
    assert_equals(rx.reverse(tensor.to_sparse(), -1), rx.reverse(tensor, -1))


@pytest.mark.parametrize(
    ("indices", "message"),
    [
        ([[0, 0], [0, 2]], "has a gap, or is out of order, at entry 1 in row 0"),
        ([[0, 0], [1, 1]], "has a gap, or is out of order, at entry 1 in row 1"),
        ([[1, 0], [0, 0]], "out of order, at entry 1"),
        ([[0, 0], [2, 0]], "entry 1 of the sparse tensor is outside its shape"),
    ],
)
def test_a_sparse_tensor_with_gaps_is_refused(indices, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"sort: .*{message}"):
        rx.sort(tf.SparseTensor(indices, [1, 2], [2, 3]))
