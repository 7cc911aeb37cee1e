"""Every function gives one result however it is run, and keeps what is known of its shape."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.calls import everything, example
from tests.ragged.tensors import assert_equals


def test_all_ways_to_run_agree(run):
    actual, expected = run(everything, example()), everything(example())
    for name, right in expected.items():
        assert type(actual[name]) is type(right), name
        assert_equals(actual[name], right, 1e-6)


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
        (lambda x: rx.take_along_axis(x, np.zeros((5, 3), int), 1), (5, 3, 4, 7)),
        (lambda x: rx.take_along_axis(x, np.zeros((5, 2), int)), (5, 2, 7)),
        (lambda x: rx.slice_rows(x, 1, axis=1), (5, 1, 4, 7)),
        (lambda x: rx.reduce_sum(x, 0), (2, 4, 7)),
        (lambda x: rx.reduce_sum(x, [1, 3], keepdims=True), (5, 1, 4, 1)),
        (lambda x: rx.reduce_sum(x, [1, 2]), (5, 7)),
        (lambda x: rx.argmax(x, 1), (5, 4, 7)),
        (lambda x: rx.cumsum(x, 0), (5, 2, 4, 7)),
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
