"""Every call with a float result has right derivatives, however they are asked for."""

import numpy as np
import pytest
import tensorflow as tf

from tests.ragged.calls import DIFFERENTIABLE, example
from tests.ragged.tensors import flat, gradient_at

every_call = pytest.mark.parametrize("function", DIFFERENTIABLE.values(), ids=DIFFERENTIABLE)


def gradient_of(function):
    """The gradient of a loss that is not linear in the result, so that it has one in turn."""

    def loss(x):
        result = tf.reshape(flat(function(x)), [-1])
        return tf.sin(result + tf.cast(tf.range(tf.size(result)), x.dtype))

    return lambda x: gradient_at(loss, x)


def difference(function, x, direction):
    return (flat(function(x + 1e-6 * direction)) - flat(function(x - 1e-6 * direction))) / 2e-6


@every_call
def test_first_and_second_order(function):
    rng = np.random.default_rng(1)
    for each in (function, gradient_of(function)):
        x, direction = tf.constant(rng.normal(size=(6, 2))), rng.normal(size=(6, 2))
        change = difference(each, x, direction)
        weights = rng.normal(size=change.shape)
        exact = gradient_at(lambda x, each=each, weights=weights: flat(each(x)) * weights, x)
        assert np.sum(exact * direction) == pytest.approx(np.sum(change * weights), 1e-5, 1e-6)


@every_call
def test_forward_mode(function):
    x, direction = example(tf.float64), tf.constant(np.random.default_rng(2).normal(size=(6, 2)))
    with tf.autodiff.ForwardAccumulator(x, direction) as accumulator:
        result = flat(function(x))
    np.testing.assert_allclose(
        accumulator.jvp(result), difference(function, x, direction), 1e-5, 1e-6
    )


@every_call
def test_recomputed(function):
    recomputed, x = tf.recompute_grad(lambda x: flat(function(x))), example(tf.float64)
    np.testing.assert_allclose(gradient_of(recomputed)(x), gradient_of(function)(x), atol=1e-12)


@every_call
def test_traced_with_unknown_sizes(function):
    gradient, x = gradient_of(function), example(tf.float64)
    signature = [tf.TensorSpec([None, None], tf.float64)]
    traced = tf.function(gradient, input_signature=signature, autograph=False)
    np.testing.assert_allclose(traced(x), gradient(x), atol=1e-12)


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16, tf.float32, tf.complex64])
def test_other_dtypes(dtype):
    def ones_back(function, dtype):
        x = tf.cast(tf.reshape(tf.range(12), [6, 2]), dtype)
        return tf.cast(tf.math.real(gradient_at(function, x)), tf.float64)

    compared = 0
    for name, function in DIFFERENTIABLE.items():
        try:
            actual = ones_back(function, dtype)
        except (TypeError, tf.errors.InvalidArgumentError) as error:
            # Functions that need an order refuse complex numbers.
            assert dtype.is_complex and ("complex64" in str(error) or "floats" in str(error))
            continue
        compared += 1
        np.testing.assert_allclose(actual, ones_back(function, tf.float64), 0.05, 0.2, err_msg=name)
    assert compared > len(DIFFERENTIABLE) / 2
