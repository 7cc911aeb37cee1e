import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    Structure,
    assert_equals,
    gradient_at,
    lengths_on,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "items": lambda x: rx.take_along_axis(rows(x), [[2, 2, 0], [], [-1], []]),
    "rows": lambda x: rx.take_along_axis(nested(x), [[0, 0], [], [1]], 1),
    "one a row": lambda x: rx.take_along_axis(rows(x), [2, 0, -1, 5], default=x[0, 1]),
    "default item": lambda x: rx.take_along_axis(rows(x), [[7], [0], [], [1]], default=x[0]),
    "words": lambda x: rx.take_along_axis(words(x), [tf.shape(x)[1], 0], 0),
}


@pytest.mark.parametrize(
    ("tensor", "indices", "options", "expected"),
    [
        ([[1, 2], [3]], [[], []], {}, [[], []]),
        ([[10, 11], [20, 21, 22]], [1, 0], {}, [11, 20]),
        ([[10, 11], [20, 21]], [1, 0], {}, [11, 20]),
        ([[10, 11], [20, 21, 22]], [1, 0], {"axis": 0}, [[20, 21, 22], [10, 11]]),
        ([[10, 11], [20, 21, 22]], -1, {"axis": 0}, [20, 21, 22]),
        ([10, 11], 1, {}, 11),
        ([[3, 9], [], [5]], [1, -1, 0], {"default": 0}, [9, 0, 5]),
        ([["a"], []], [[0, 1], [-1]], {"default": "z" * 40}, [[b"a", b"z" * 40], [b"z" * 40]]),
        (np.arange(4).reshape(1, 2, 2), [[[1, 9]]], {"axis": 1, "default": [7, 8]}, [[[2, 8]]]),
    ],
)
def test_known_values(tensor, indices, options, expected):
    assert_equals(rx.take_along_axis(tensor, indices, **options), expected)


@pytest.mark.parametrize(
    ("tensor", "indices", "message"),
    [
        ([[[1], [2, 3]], [[4]]], [1, 0], "pass axis=0 to take whole rows, or axis=1 for one"),
        (np.ones([2, 2, 2]), [[0, 1], [1, 0]], "pass axis=1 to take whole rows, or axis=2 for one"),
    ],
)
def test_a_call_with_two_meanings_is_refused(tensor, indices, message):
    with pytest.raises(ValueError, match=message):
        rx.take_along_axis(tensor, indices)


def test_the_last_axis_is_never_taken_for_another():
    pairs = ragged([[[1, 9], [3, 2]], [[5, 6], [8, 7]]], ragged_rank=1)
    assert_equals(rx.take_along_axis(pairs, rx.argmax(pairs, -1), 2), [[9, 3], [6, 8]])
    with pytest.raises(ValueError, match="or axis=2 for one index a row"):
        rx.take_along_axis(pairs, rx.argmax(pairs, -1), -1)
    with pytest.raises(ValueError, match="the rank of input must be known"):
        tf.function(lambda x: rx.take_along_axis(x, [1, 0])).get_concrete_function(
            tf.TensorSpec(None)
        )


@given(randoms)
def test_take_along_axis(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axis = int(rng.integers(structure.rank))
    lengths = lengths_on(structure, axis)
    counts = rng.integers(0, 4, len(lengths)) * (lengths > 0)
    if axis == 0 or (lengths.all() and rng.random() < 0.5):
        picks = structure.cut(axis).with_sizes(int(counts[0]) if len(counts) else 2)
    else:
        picks = Structure([*structure.levels[:axis], counts], axis)
    limits = np.repeat(lengths, lengths_on(picks, axis))
    indices = rng.integers(-limits, limits).reshape(picks.flat_shape)
    indices = picks.holding(tf.constant(indices, pick(rng, [tf.int32, tf.int64])))
    expected = at_depth(
        axis, lambda row, at: [row[i] for i in at], to_list(tensor), to_list(indices)
    )
    assert_equals(rx.take_along_axis(tensor, indices, axis), expected)


@given(randoms)
def test_one_index_a_row_with_a_default(rng):
    structure, dtype = random_structure(rng), pick(rng, MOVED)
    tensor = structure.tensor(rng, dtype)
    axis = int(rng.integers(structure.ragged_rank, structure.rank))
    indices = structure.cut(axis).tensor(rng, tf.int32) if axis else tf.constant(2)
    item = structure.levels[axis + 1 :]
    default = random_values(rng, pick(rng, [[], item]), dtype)
    missing = to_list(tf.broadcast_to(default, item))

    def take(row, index):
        return row[index] if -len(row) <= index < len(row) else missing

    expected = at_depth(axis, take, to_list(tensor), to_list(indices))
    assert_equals(rx.take_along_axis(tensor, indices, axis, default=default), expected)


@given(randoms)
def test_take_along_axis_by_column_is_numpys(rng):
    array = rng.normal(size=rng.integers(1, 4, 3))
    axis = int(rng.integers(3))
    indices = np.argsort(array, axis).take([0, -1, 0], axis)
    expected = np.take_along_axis(array, indices, axis).tolist()
    assert_equals(rx.take_along_axis(array, indices, axis), expected)
    if axis > 0:
        rows = tf.RaggedTensor.from_tensor(array)
        assert_equals(rx.take_along_axis(rows, indices, axis), expected)


@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16])
@pytest.mark.large
def test_the_gradient_of_an_item_that_is_taken_very_often(dtype):
    indices = tf.zeros([1, 2**24 + 2**22], tf.int32)
    gradient = gradient_at(lambda x: rx.take_along_axis(x, indices), tf.ones([1, 2], dtype))
    assert_equals(gradient, [[2**24 + 2**22, 0]])
