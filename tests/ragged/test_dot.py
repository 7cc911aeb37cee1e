import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import grid, nested, rows
from tests.ragged.products import Problem, as_array, assert_close
from tests.ragged.tensors import assert_equals, ragged, randoms


def with_heads(x):
    return tf.stack([x, tf.sin(x), -x], 1)


CALLS = {
    "rows": lambda x: rx.dot(rows(x), x[:4]),
    "shared by heads": lambda x: rx.dot(rows(x), with_heads(x[:4])),
    "dense": lambda x: rx.dot(grid(x), x[:2]),
    "weighted": lambda x: rx.weighted_sum(nested(x), nested(x[:, 0])),
    "weighted heads": lambda x: rx.weighted_sum(rows(with_heads(x)), rows(with_heads(x[:, 0]))),
}
ITEMS = [[], [[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0]]]


@given(randoms)
def test_dot(rng):
    problem = Problem.random(rng)
    width = problem.width()
    items, queries = problem.items(width), problem.queries(width)
    pairs = zip(problem.by_row(items), as_array(queries), strict=True)
    result = rx.dot(items, queries)
    assert result.dtype is problem.dtype and result.ragged_rank == items.ragged_rank
    assert_close(result, [(row * query).sum(-1) for row, query in pairs], np.concatenate)


@given(randoms)
def test_weighted_sum(rng):
    problem = Problem.random(rng)
    items, weights = problem.items(problem.width(), False), problem.weights()
    splits = items.nested_row_splits[-1].numpy()
    pairs = zip(problem.by_row(items), np.split(as_array(weights), splits[1:]), strict=False)
    result = rx.weighted_sum(items, weights)
    assert_close(result, [(row * weight[..., None]).sum(0) for row, weight in pairs])


@pytest.mark.parametrize("items", [ITEMS, ragged(ITEMS), ragged(ITEMS, ragged_rank=1)])
def test_operands_as_users_write_them(items):
    assert_equals(rx.dot(items, [[0, 0], [1, 1], [0, 2]]), [[], [3, 7], [12]])
    assert_equals(rx.dot(items, ragged([[0.0, 0], [1, 1], [0, 2]])), [[], [3, 7], [12]])
    assert_equals(rx.weighted_sum(items, [[], [1, 0.5], [2]]), [[0, 0], [2.5, 4], [10, 12]])


def test_heads_and_nested_rows_in_plain_lists():
    scores = rx.dot([[], [[[1], [2]], [[3], [4]]]], [[[0], [0]], [[1], [10]]])
    assert_equals(scores, [[], [[1, 20], [3, 40]]])
    assert_equals(
        rx.weighted_sum([[], [[[1], [1]], [[1], [2]]]], scores), [[[0], [0]], [[4], [100]]]
    )
    assert_equals(rx.dot([[], [[[1], [2]], []]], [[], [[3], [10]]]), [[], [[3, 6], []]])


def test_dense_operands():
    items = np.arange(24.0).reshape(2, 3, 2, 2)
    scores = rx.dot(items, items[:, 0])
    assert isinstance(scores, tf.Tensor)
    np.testing.assert_array_equal(scores, np.einsum("bthd,bhd->bth", items, items[:, 0]))
    np.testing.assert_array_equal(
        rx.weighted_sum(items, scores), np.einsum("bthd,bth->bhd", items, scores)
    )


def test_one_weight_for_an_item_of_any_shape():
    assert_equals(rx.weighted_sum([[1.0, 2.0], []], [[3, 4], []]), [11, 0])
    column = ragged([[], [[1], [0.5]], [[2]]], ragged_rank=1)
    assert_equals(rx.weighted_sum(ITEMS, column), [[0, 0], [2.5, 4], [10, 12]])
    grids = tf.RaggedTensor.from_row_lengths(tf.ones([2, 1, 2]), [2, 0])
    assert_equals(rx.weighted_sum(grids, [[3, 4], []]), [[[7, 7]], [[0, 0]]])


def test_floats_are_promoted():
    assert rx.dot(ragged(ITEMS, tf.float16), tf.ones([3, 2])).dtype is tf.float32


@pytest.mark.large
def test_long_sums_stay_accurate():
    tenths = tf.fill([20_000_000], 0.1)
    row = tf.RaggedTensor.from_row_lengths(tenths, [20_000_000])
    assert_equals(rx.weighted_sum(row, row), [200_000], 1e-5)
    assert_equals(rx.dot(tenths[None, None], tenths[None]), [[200_000]], 1e-5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rx.dot(ITEMS, np.ones((3, 3))), ValueError, r"dot: .*\(3, 2\).*queries"),
        (lambda: rx.dot(ITEMS, np.ones((2, 2))), ValueError, "dot: there are 3 rows"),
        (lambda: rx.dot(ITEMS, np.ones((3, 2), int)), TypeError, "queries must be floats"),
        (
            lambda: rx.dot([[[1.0, 2.0], [3.0]], [[4.0, 5.0, 6.0]]], np.ones((2, 2))),
            tf.errors.InvalidArgumentError,
            "dot: .*vectors of one width",
        ),
        (
            lambda: rx.weighted_sum(ITEMS, [[1], [1], [1]]),
            tf.errors.InvalidArgumentError,
            "weighted_sum: .*weights",
        ),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
