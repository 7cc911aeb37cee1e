import operator

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows
from tests.ragged.tensors import (
    assert_equals,
    gradient_at,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
)

FUNCTIONS = [tf.add, tf.subtract, tf.multiply, tf.divide, tf.minimum, tf.maximum, tf.less]
FUNCTIONS += [tf.less_equal, tf.greater, tf.greater_equal, tf.equal, tf.not_equal]
FUNCTIONS += [operator.sub, operator.truediv, operator.ge, operator.ne]

CALLS = {
    "by row": lambda x: rx.map_values(tf.divide, nested(x), 20 + x[:3, :1]),
    "row first": lambda x: rx.map_values(tf.multiply, x[:4, :1], rows(x[:, 0])),
    "comparison": lambda x: rx.map_values(tf.less, rows(x), x[:4, :1]),
    "by item": lambda x: rx.map_values(tf.multiply, rows(x), rows(x[:, :1])),
}


@given(randoms)
def test_the_result_is_that_of_any_other_function(rng):
    structure = random_structure(rng, pick(rng, [1, 1, 2]), longest=pick(rng, [4, 40, 1500]))
    dtype = pick(rng, [tf.float32, tf.float64, tf.int32, tf.int64, tf.float16])
    shape = [structure.levels[0], *[1] * pick(rng, [1, structure.rank - 1])]
    operands = [structure.tensor(rng, dtype, special=True), random_values(rng, shape, dtype, True)]
    for fn in pick(rng, [FUNCTIONS[i::4] for i in range(4)]):
        operands.reverse()
        actual = rx.map_values(fn, *operands)
        expected = rx.map_values(lambda a, b, fn=fn: fn(a, b), *operands)
        assert actual.dtype is expected.dtype and actual.shape == expected.shape
        np.testing.assert_allclose(actual.flat_values, expected.flat_values, 2e-7)


def test_integers_wrap_around():
    assert_equals(rx.map_values(tf.add, [[2**31 - 1, 0], []], [[1], [1]]), [[-(2**31), 1], []])


@pytest.mark.parametrize("fn", FUNCTIONS[:6])
def test_gradients_in_a_graph(fn):
    def by_row(fn, x):
        return rx.map_values(fn, x[:4, :1], rows(x[:, 1]))

    x = tf.constant(np.random.default_rng(0).integers(1, 4, (6, 2)), tf.float32)
    traced = tf.function(lambda x: gradient_at(lambda x: by_row(fn, x), x), autograph=False)
    assert_equals(traced(x), gradient_at(lambda x: by_row(lambda a, b: fn(a, b), x), x), 1e-6)


def test_other_row_counts_are_caught_at_run_time():
    specs = [tf.RaggedTensorSpec([None, None]), tf.TensorSpec([None, 1])]
    traced = tf.function(lambda a, b: rx.map_values(tf.add, a, b), input_signature=specs)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"map_values: .*\(3, 1\).*\(2, 1\)"):
        traced(ragged([[1.0], []]), tf.ones([3, 1]))
