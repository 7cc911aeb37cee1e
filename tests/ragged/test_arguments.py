"""Lists, arrays and tensors of unknown shape keep their meaning."""

import array

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests import modes
from tests.ragged.tensors import assert_equals, ragged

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
        lambda: rx.concat([ragged([[1], [2]]), ragged([[2**32 + 5, 1], [1]], tf.int64).numpy()], 1),
        lambda: rx.concat(np.uint8([[1]]), 1, prepend=[np.int64(-1)]),
        lambda: rx.concat(np.float16([[1]]), 1, append=70000),
        lambda: rx.concat(np.float32([[1]]), 1, append=2**24 + 1),
        lambda: rx.pack(np.float32([[1]]), 2, pad_value=np.float64(1700000000.25)),
        lambda: rx.reduce_max(np.float16([[1]]), 1, empty=-1e9),
        lambda: rx.take_along_axis(np.uint8([[1]]), [1], default=-1),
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


def test_arrays_take_a_tensors_dtype_only_if_no_value_changes():
    assert rx.concat([tf.constant([[1]]), np.array([[2]])], 1).dtype == tf.int32
    times = [np.array([1700000000.25]), np.array([])]
    assert_equals(rx.concat([tf.ones((2, 1)), times], 1), [[1, 1700000000.25], [1]])


@both
@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        ([[], [3, 1]], tf.int32, [[], [1, 3]]),
        (([], (3.5, 1)), tf.float32, [[], [1, 3.5]]),
        ([[[]], [[], ["b", "a"]]], tf.string, [[[]], [[], [b"a", b"b"]]]),
        ([[], [[], [2**40, 1]]], tf.int64, [[], [[], [1, 2**40]]]),
        ([np.array([2**53 + 1, 2**53]), np.array([])], tf.int64, [[2**53, 2**53 + 1], []]),
        (np.array([np.array([]), np.uint8([2, 1])], object), tf.uint8, [[], [1, 2]]),
        ([np.array([], np.uint8), [200, 300]], tf.int32, [[], [200, 300]]),
        ([np.array([], np.int64), [2]], tf.int64, [[], [2]]),
        ([np.array([]), [1.5]], tf.float32, [[], [1.5]]),
        ([array.array("d", [1700000000.25]), array.array("d")], tf.float64, [[1700000000.25], []]),
        ([range(0), range(2, 0, -1)], tf.int32, [[], [1, 2]]),
        ([[], np.array(["b", "a"])], tf.string, [[], [b"a", b"b"]]),
    ],
)
def test_empty_rows_lose_no_value_and_choose_no_dtype(mode, value, dtype, expected):
    result = mode(lambda: rx.sort(value))
    assert result.dtype == dtype
    assert_equals(result, expected)


@pytest.mark.parametrize("value", [[[1], 2], [[], [[1]], [1]], [np.ones(2), 1.0]])
def test_values_at_different_depths_are_refused(value):
    with pytest.raises(ValueError, match="sort: values has values at different depths"):
        rx.sort(value)


def test_lists_without_values_take_the_dtype_of_special_values():
    assert rx.pack([[[], []]], 2, start=101).values.dtype is tf.int32
    assert_equals(rx.concat([[[], []]], 1, append="a"), [[b"a"], [b"a"]])
    assert_equals(rx.take_along_axis([[], []], [0, 0], default=""), [b"", b""])
    assert rx.pack(ragged([[], []]), 2, start=101).values.dtype is tf.float32


@pytest.mark.parametrize(
    ("dtype", "number"),
    [(tf.int32, 2**32 + 5), (tf.uint8, 261), (tf.uint8, -251), (tf.float16, 70000)],
)
def test_map_values_does_not_wrap_a_scalar(dtype, number):
    with pytest.raises((TypeError, tf.errors.InvalidArgumentError)):
        rx.map_values(tf.equal, ragged([[5], []], dtype), number)
    assert_equals(
        rx.map_values(lambda x, n: tf.cast(x, n.dtype) + n, ragged([[0], []], dtype), number),
        [[number], []],
    )


def test_a_lists_axis_does_not_depend_on_its_lengths():
    for lengths in ([2, 2], [2, 3]):
        assert rx.slice_rows([np.ones((n, 5)) for n in lengths], -1).flat_values.shape == [2, 5]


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
        (lambda x: rx.reduce_sum(x, [0, 2]), [np.ones([2, 3, 4, 1], np.int32)], [None]),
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
