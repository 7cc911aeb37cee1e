import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import grid, nested, rows
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)


def join(*parts):
    return tf.concat(parts, 1)


CALLS = {
    "matrix": lambda x: rx.map_items(lambda v: tf.matmul(v, x, transpose_b=True), rows(x)),
    "spread": lambda x: rx.map_items(join, x[:3, None, None], nested(x)),
    "dense": lambda x: rx.map_items(join, grid(x), x[:2, None]),
}


@given(randoms)
def test_items_arrive_with_those_of_their_row(rng):
    outer = random_structure(rng, pick(rng, [1, 1, 2]), inner=0)
    shapes = [pick(rng, [[], [2], [0], [3, 1]]) for _ in range(3)]
    tensors = [outer.with_sizes(*shape).tensor(rng, pick(rng, MOVED)) for shape in shapes[:2]]
    ones = [1] * outer.ragged_rank
    by_row = random_values(rng, [outer.levels[0], *ones, *shapes[2]], pick(rng, MOVED))
    spread, *results = rx.map_items(lambda *parts: parts, by_row, *tensors)
    for result, tensor in zip(results, tensors, strict=True):
        assert_equals(result, tensor)
    items = to_list(tf.reshape(by_row, [outer.levels[0], *shapes[2]]))
    expected = [
        reference.at_depth(outer.ragged_rank, lambda _, item=item: item, row)
        for row, item in zip(to_list(tensors[0]), items, strict=True)
    ]
    assert_equals(spread, expected)


def test_dense_operands_give_a_dense_result():
    result = rx.map_items(join, [[[1]], [[2]]], np.arange(4, dtype=np.int32).reshape(2, 2, 1))
    assert isinstance(result, tf.Tensor)
    assert_equals(result, [[[1, 0], [1, 1]], [[2, 2], [2, 3]]])


def test_results_may_be_ragged_and_structured():
    texts = ragged([["a b", "c"], []], row_splits_dtype=tf.int32)
    result = rx.map_items(
        lambda v, n: {"words": tf.strings.split(v), "n": n + 0 * tf.strings.length(v)}, texts, 2
    )
    assert_equals(result["words"], [[[b"a", b"b"], [b"c"]], []])
    assert_equals(result["n"], [[2, 2], []])


@pytest.mark.parametrize(
    "first", [ragged([[[1], [2]], [[3], [4]]], ragged_rank=1), [[[1], [2]], [[3], [4]]]]
)
def test_a_row_length_that_is_known_only_at_run_time(first):
    is_ragged = isinstance(first, tf.RaggedTensor)
    dense = tf.TensorSpec([None, None, 1], tf.int32)
    specs = [tf.RaggedTensorSpec([None, None, 1], tf.int32, 1) if is_ragged else dense, dense]
    traced = tf.function(lambda a, b: rx.map_items(join, b, a), input_signature=specs)
    assert traced.get_concrete_function().structured_outputs.shape[-1] == 2
    assert_equals(traced(first, [[[5]], [[6]]]), [[[5, 1], [5, 2]], [[6, 3], [6, 4]]])
    assert_equals(traced(first, [[[5], [6]], [[7], [8]]]), [[[5, 1], [6, 2]], [[7, 3], [8, 4]]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((tf.abs,), "no operands"),
        ((tf.abs, [1, 2]), r"operands\[0\] has shape \(2,\), but needs 2 dimensions"),
        (
            (tf.add, [[1, 2], []], [[1], [2], [3]]),
            r"has 2 rows, but operands\[1\] has shape \(3, 1\)",
        ),
        ((tf.reduce_sum, [[1, 2], []]), r"one result for each item, but gave shape \(\)"),
        ((lambda v: v[1:], [[1, 2], []]), r"gave shape \(1,\) for items of shape \(2,\)"),
        ((lambda v: ragged([[1]]), [[1, 2], []]), "one result for each item"),
        ((lambda v: None, [[1, 2], []]), "gave None"),
        ((lambda: 0, [[1, 2], []]), "cannot take 1 operands"),
    ],
)
def test_errors(arguments, message):
    with pytest.raises(ValueError, match=f"map_items: .*{message}"):
        rx.map_items(*arguments)


def test_row_lengths_must_agree():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"map_items: .*operands\[1\]"):
        rx.map_items(tf.add, [[1, 2], []], [[], [1, 2]])
