"""Every function gives one result however it is run, and keeps what is known of its shape."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import assert_equals

ragged = tf.ragged.constant


def everything(x, words, dense, count):
    ids = tf.cast(x, tf.int32)
    return {
        "tile": rx.tile(words, [1, count, 2]),
        "concat": rx.concat([x, dense], -1, prepend=1, append=[2, 3]),
        "concat rows": rx.concat([words, words], 1),
        "stack": rx.stack([x, dense], 1),
        "map": rx.map_values(lambda a, b, c: (a * b, c), x, dense[:, :1], ids),
        "pack": rx.pack([ids, ids], count + 4, start=1, separator=2),
        "pack words": rx.pack(words, 2, pad_value="-"),
        "slice": rx.slice_rows(words, -count + 1),
        "take": rx.take_along_axis(x, rx.argsort(x)),
        "take rows": rx.take_along_axis(words, [count, 0]),
        "mask": rx.boolean_mask(x, x > 1),
        "mask rows": rx.boolean_mask(words, dense[:, 0] > 1),
        "repeat": rx.repeat(x, ids, 1),
        "repeat rows": rx.repeat(words, count, 0),
        "sort": rx.sort(words, direction="DESCENDING"),
        "top_k": (rx.top_k(x, count), rx.top_k(dense, 1)),
        "unique": (rx.unique(words), rx.unique(dense)),
        "reduce": tuple(f(x, a) for f in (rx.reduce_max, rx.reduce_variance) for a in (0, 1, None)),
        "argmax": rx.argmax(x, 1),
        "softmax": (rx.softmax(x), rx.log_softmax(dense, 0)),
        "cumsum": rx.cumsum(ids, 1),
        "bag": rx.embedding_bag(dense, ids % 3, x),
    }


def example_arguments():
    return (
        ragged([[3.0, 1.0, 2.0], [], [2.0]], row_splits_dtype=tf.int32),
        ragged([[["b", "a" * 30, "b"], []], [], [["c"]]]),
        tf.constant([[1.0, 2.0], [3.0, 4.0], [5.0, 5.0]]),
        tf.constant(2),
    )


def test_all_ways_to_run_agree(run):
    arguments = example_arguments()
    actual, expected = run(everything, *arguments), everything(*arguments)
    for ours, right in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
        assert type(ours) is type(right)
        assert_equals(ours, right, 1e-6)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: rx.slice_rows(x, -3), (5, 2, 3, 7)),
        (lambda x: rx.repeat(x, 2, 2), (5, 2, 8, 7)),
        (lambda x: rx.repeat(x, 3, 0), (15, 2, 4, 7)),
        (lambda x: rx.repeat(x, 2, -1), (5, 2, 4, 14)),
        (lambda x: rx.top_k(x, 3).values, (5, 2, 3, 7)),
        (lambda x: rx.unique(x).values, (5, 2, None, 7)),
        (lambda x: rx.boolean_mask(x, rx.reduce_max(x, -1) > 0), (5, 2, None, 7)),
        (lambda x: rx.take_along_axis(x, np.zeros((5, 2, 6), int)), (5, 2, 6, 7)),
        (lambda x: rx.take_along_axis(x, np.zeros((5, 3), int)), (5, 3, 4, 7)),
        (lambda x: rx.pack(x, 9).values, (5, 2, 9, 7)),
        (lambda x: rx.reduce_sum(x, 2, keepdims=True), (5, 2, 1, 7)),
        (lambda x: rx.argmin(x, 3), (5, 2, 4)),
        (lambda x: rx.sort(x, 2), (5, 2, 4, 7)),
        (lambda x: rx.stack([x, x, x], 2), (5, 2, 3, 4, 7)),
        (lambda x: rx.embedding_bag(np.eye(3), rx.argmin(x, 3)), (5, 2, 3)),
        (lambda x: rx.embedding_bag(np.eye(3), rx.argsort(x)), (5, 2, 7, 3)),
    ],
)
def test_static_shapes_are_kept(function, shape):
    spec = tf.RaggedTensorSpec([5, 2, 4, 7], ragged_rank=2)
    traced = tf.function(function, autograph=False).get_concrete_function(spec)
    assert tuple(traced.structured_outputs.shape) == shape
