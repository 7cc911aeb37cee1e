"""Lists, arrays and tensors of unknown shape keep their meaning."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests import modes
from tests.ragged.tensors import assert_equals, unchecked

ragged = tf.ragged.constant
both = pytest.mark.parametrize("mode", [modes.eager, modes.traced])


@both
@pytest.mark.parametrize("dtype", [np.int64, np.float64, np.uint8, np.uint64])
@pytest.mark.parametrize("wrap", [np.array, tf.constant])
def test_rows_in_a_list_keep_their_dtype(mode, dtype, wrap):
    top = dtype(1_700_000_000.5) if dtype == np.float64 else np.iinfo(dtype).max
    for lengths in ([2, 0], [2, 2], [0, 0]):
        rows = [np.full(n, top, dtype) for n in lengths]
        result = mode(lambda rows=rows: rx.sort([wrap(row) for row in rows]))
        assert result.dtype == dtype
        assert_equals(result, [row.tolist() for row in rows])


@pytest.mark.parametrize("wrap", [np.array, tf.constant])
def test_rows_of_vectors_have_dense_items(wrap):
    assert_equals(
        rx.reduce_sum([wrap(np.ones((2, 3))), wrap(np.ones((0, 3)))], 1), [[2] * 3, [0] * 3]
    )
    assert_equals(rx.reduce_sum([[wrap([1, 2]), wrap([3])], []], -1), [[3, 3], []])
    assert_equals(rx.reduce_sum([wrap([1, 2]), [3], []], 1), [3, 3, 0])


@pytest.mark.parametrize(
    "call",
    [
        lambda: rx.concat([ragged([[1], []]), [np.array([2**40]), np.array([1, 2])]], 1),
        lambda: rx.concat(np.uint8([[1]]), 1, prepend=[np.int64(-1)]),
        lambda: rx.concat([ragged([[1], []]), [tf.constant([1.5]), tf.constant([2.5])]], 1),
        lambda: rx.concat([ragged([[1], []]), np.ones((2, 1))], 1),
        lambda: rx.pack(ragged([[1], []]), 3, start=[tf.constant(2.7)]),
        lambda: rx.tile([[1], []], [tf.constant(1.9), tf.constant(2.5)]),
        lambda: rx.embedding_bag([[1.0]], [np.array([0.2]), np.array([])]),
        lambda: rx.reduce_variance([[1j], []], 0),
        lambda: rx.reduce_sum([["a"], []], 0),
        lambda: rx.argmax([1], 0, tf.float32),
    ],
)
def test_nothing_is_wrapped_or_truncated(call):
    with pytest.raises(TypeError):
        call()


def test_arrays_follow_tensors_as_in_tf_concat():
    assert rx.concat([tf.constant([[1]]), np.array([[2]])], 1).dtype == tf.int32
    assert rx.concat([np.ones((1, 1)), tf.ones((1, 1))], 1).dtype == tf.float32


def test_lists_keep_their_kind_in_map_values():
    rows = ragged([[1.0, 2.0], []])
    assert_equals(rx.map_values(tf.where, [[True, False], []], rows, 0.0), [[1, 0], []])
    assert_equals(rx.map_values(lambda _, i: i, rows, [[2**24 + 1, 1], []]), [[2**24 + 1, 1], []])


def test_tensorflows_positional_arguments():
    assert rx.argmax([1, 3], None, tf.int32).dtype == tf.int32
    assert rx.top_k([[1, 3], []], 1, True, tf.int64).indices.dtype == tf.int64
    assert rx.unique([1, 1], tf.int64).indices.dtype == tf.int64
    assert_equals(rx.repeat(3, 2, 0), [3, 3])


@pytest.mark.parametrize(
    ("function", "arguments", "shapes"),
    [
        (lambda k: rx.repeat([[1, 2], [3]], k, 1), [[2]], [[None]]),
        (lambda start: rx.slice_rows([[[1, 2]], []], start), [1], [None]),
        (lambda a, b: rx.map_values(tf.multiply, a, b), [2, [1, 2]], [None, None]),
    ],
)
def test_unknown_shapes(function, arguments, shapes):
    signature = [tf.TensorSpec(shape, tf.int32) for shape in shapes]
    assert_equals(
        tf.function(function, input_signature=signature)(*arguments), function(*arguments)
    )


@pytest.mark.parametrize(
    "function",
    [rx.reduce_sum, rx.softmax, rx.cumsum, lambda x, axis: rx.repeat(x, 2, axis)],
)
def test_splits_are_checked_on_outer_axes(function):
    with pytest.raises(tf.errors.InvalidArgumentError, match="must end with the number of values"):
        function(unchecked([1.0, 2.0, 3.0], [0, 1, 2]), 0)
