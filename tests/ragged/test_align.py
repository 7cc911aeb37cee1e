import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import assert_equals, flat, ragged, unchecked


def test_ragged_ranks_may_differ():
    deep, shallow = ragged([[[1, 2]], []]), ragged([[[3, 4]], []], ragged_rank=1)
    assert_equals(rx.map_values(tf.add, shallow, deep), [[[4, 6]], []])
    assert_equals(rx.map_values(tf.add, ragged([[1, 2]]), np.int32([[3, 4]])), [[4, 6]])


def test_a_dense_operand_of_unknown_shape_is_told_apart_at_run_time():
    signature = [tf.RaggedTensorSpec([None, None]), tf.TensorSpec([None, None])]

    @tf.function(input_signature=signature)
    def add(tensor, other):
        with tf.GradientTape() as tape:
            tape.watch(other)
            result = rx.map_values(tf.add, tensor, other)
        return result, tape.gradient(flat(result), other)

    result, gradient = add(ragged([[1.0, 2.0], []]), [[1.0], [2.0]])
    assert_equals(result, [[2, 3], []])
    assert_equals(gradient, [[2], [0]])
    result, gradient = add(ragged([[1.0, 2.0]]), [[1.0, 2.0]])
    assert_equals(result, [[2, 4]])
    assert_equals(gradient, [[1, 1]])


def test_splits_are_compared_in_one_op():
    spec = tf.RaggedTensorSpec([None, None])
    add = tf.function(lambda *tensors: rx.map_values(lambda a, b, c: a + b + c, *tensors))
    types = [op.type for op in add.get_concrete_function(spec, spec, spec).graph.get_operations()]
    assert types.count("RaggedExt>Align") == 1
    assert not {"Assert", "Equal", "If"} & set(types)


@pytest.mark.parametrize("rows", [3, 3000])
def test_equal_splits_in_other_tensors_are_compared_in_full(rows):
    def ones(lengths):
        return tf.RaggedTensor.from_row_lengths(tf.ones(rows), lengths)

    even, uneven = [1] * rows, [*[1] * (rows - 2), 2, 0]
    assert_equals(rx.map_values(tf.add, ones(even), ones(even)), [[2.0]] * rows)
    too_long = unchecked(tf.ones(rows + 1), ones(even).row_splits + 0)
    for other in (ones(uneven), too_long):
        with pytest.raises(tf.errors.InvalidArgumentError, match="map_values: "):
            rx.map_values(tf.add, ones(even), other)
