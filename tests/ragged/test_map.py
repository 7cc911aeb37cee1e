import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import nested, rows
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

CALLS = {
    "same rows": lambda x: rx.map_values(tf.multiply, rows(x), rows(tf.sin(x))),
    "one operand": lambda x: rx.map_values(tf.square, nested(x)),
    "by row": lambda x: rx.map_values(tf.subtract, nested(x), x[:3, :1]),
    "by item": lambda x: rx.map_values(tf.subtract, rows(x), x[:4, None]),
    "dense": lambda x: rx.map_values(tf.add, tf.RaggedTensor.from_tensor(x), 2 * x),
}


def test_a_value_per_row():
    assert_equals(rx.map_values(tf.subtract, [[1, 2], [3]], [[1], [3]]), [[0, 1], [0]])
    assert_equals(rx.map_values(tf.subtract, [[1], [3]], [[1, 2], []]), [[0, -1], []])
    assert_equals(rx.map_values(tf.subtract, [[1, 2], [3, 4]], [[1], [3]]), [[0, 1], [0, 1]])


def test_an_item_per_row():
    points = ragged([[[1, 2], [3, 4]], [[5, 6]]], ragged_rank=1)
    assert_equals(
        rx.map_values(tf.subtract, points, [[[1, 2]], [[5, 5]]]), [[[0, 0], [2, 2]], [[0, 1]]]
    )


def test_scalars_and_lists_take_the_dtype_that_fits():
    tensor = ragged([[1.0, 2.0], [3.0]], tf.float64)
    assert_equals(rx.map_values(tf.add, tensor, 1), [[2, 3], [4]])
    assert_equals(rx.map_values(tf.add, tf.constant(1, tf.float64), tensor), [[2, 3], [4]])
    assert_equals(rx.map_values(tf.add, tensor, [[1.0], [2.0]]), [[2, 3], [5]])
    assert_equals(rx.map_values(tf.add, 1, 2), 3)


def test_structured_results_of_mixed_dtypes():
    def describe(word, count):
        return {"size": tf.strings.length(word) * count, "pair": (word, count > 1)}

    result = rx.map_values(describe, [["ab", "c"], []], [[2, 1], []])
    assert_equals(result["size"], [[4, 1], []])
    assert_equals(result["pair"][0], [[b"ab", b"c"], []])
    assert_equals(result["pair"][1], [[True, False], []])


@given(randoms)
def test_operands_arrive_element_for_element(rng):
    structure = random_structure(rng, inner=pick(rng, [1, 2]) if rng.random() < 0.3 else None)
    if structure.rank == 1:
        structure = structure.with_sizes(2)
    tensors = [structure.tensor(rng, pick(rng, MOVED)) for _ in range(rng.integers(1, 4))]
    ones = [1] * pick(rng, [1, structure.rank - 1])
    column = random_values(rng, [structure.levels[0], *ones], pick(rng, MOVED))
    *results, stretched = rx.map_values(lambda *parts: parts, *tensors, column)
    for result, tensor in zip(results, tensors, strict=True):
        assert_equals(result, tensor)
    expected = [
        reference.at_depth(structure.rank - 1, lambda _, value=value: value, row)
        for row, value in zip(to_list(tensors[0]), to_list(tf.reshape(column, [-1])), strict=True)
    ]
    assert_equals(stretched, expected)


def test_captured_variables_get_gradients():
    scale = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        result = rx.map_values(lambda a, b: scale * a + b, [[1.0, 2.0], [4.0]], [[1.0], [1.0]])
    assert tape.gradient(result.flat_values, scale) == 7


def test_a_result_of_the_wrong_size_is_caught_at_run_time():
    shorten = tf.function(
        lambda tensor: rx.map_values(lambda x: x[1:], tensor),
        input_signature=[tf.RaggedTensorSpec([None, None])],
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="one value for each element"):
        shorten(ragged([[1.0, 2.0], []]))


def test_a_type_error_inside_fn_is_left_alone():
    with pytest.raises(TypeError, match="unsupported operand"):
        rx.map_values(lambda _: None + 1, [[1], []])
