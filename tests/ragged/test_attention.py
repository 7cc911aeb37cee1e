import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import grid, rows
from tests.ragged.products import Problem, as_array, assert_close
from tests.ragged.tensors import assert_equals, flat, pick, ragged, randoms
from tests.ragged.test_dot import with_heads

CALLS = {
    "keys as values": lambda x: rx.attention_pool(x[:4], rows(x)),
    "values": lambda x: rx.attention_pool(
        with_heads(x[:4]), rows(with_heads(x)), rows(tf.cos(x)), 0.5
    ),
    "learned scale": lambda x: rx.attention_pool(x[:2], grid(x), scale=x[0, 0]),
}


def attend(query, keys, values, scale):
    scores = (keys * query).sum(-1) * scale
    weights = np.exp(scores - scores.max(0, initial=-np.inf))
    return (values * (weights / weights.sum(0))[..., None]).sum(0)


def random_operands(rng):
    problem = Problem.random(rng)
    width = problem.width()
    values = pick(rng, [[], [problem.items(problem.width())]])
    return problem, [problem.queries(width), problem.items(width), *values]


@given(randoms)
def test_attention(rng):
    problem, operands = random_operands(rng)
    scale = pick(rng, [None, 0.25, -0.5])
    factor = scale or operands[0].shape[-1] ** -0.5
    by_row = as_array(operands[0]), problem.by_row(operands[1]), problem.by_row(operands[-1])
    expected = [attend(*each, factor) for each in zip(*by_row, strict=True)]
    assert_close(rx.attention_pool(*operands, scale=scale), expected)


@given(randoms)
def test_the_gradient_is_that_of_the_steps(rng):
    def in_steps(queries, keys, values=None):
        scores = rx.dot(keys, queries) * queries.shape[-1] ** -0.5
        weights = rx.softmax(scores, keys.ragged_rank)

        def multiply(weights, values):
            shared = [1] * (len(weights.shape) + 1 - len(values.shape))
            return weights[..., None] * tf.reshape(
                values, [len(values), *shared, *values.shape[1:]]
            )

        terms = rx.map_items(multiply, weights, keys if values is None else values)
        return rx.reduce_sum(terms, keys.ragged_rank)

    def gradients(function, operands):
        with tf.GradientTape() as tape:
            tape.watch(flats := [*map(flat, operands)])
            result = flat(function(*operands))
        upstream = np.random.default_rng(0).integers(-2, 3, result.shape)
        return tape.gradient(result, flats, tf.cast(upstream, result.dtype))

    _, operands = random_operands(rng)
    exact = gradients(in_steps, [tf.cast(each, tf.float64) for each in operands])
    for actual, expected in zip(gradients(rx.attention_pool, operands), exact, strict=True):
        assert_close(actual, [*expected.numpy()])


@pytest.mark.parametrize("length", [3, 100_000])
def test_extreme_scores(length):
    keys = np.full((4, length, 1), -np.inf, np.float32)
    keys[0], keys[1, -1], keys[2], keys[3, 0] = 1e30, -1e30, 0, np.nan
    values = np.broadcast_to(np.arange(length, dtype=np.float32)[:, None], keys.shape)
    middle = (length - 1) / 2
    expected = [[middle], [length - 1], [middle], [np.nan]]
    assert_equals(rx.attention_pool(tf.ones([4, 1]), keys, values), expected, 1e-5)


def test_a_long_row_stays_accurate():
    keys = tf.RaggedTensor.from_row_lengths(tf.fill([20_000_000, 1], 0.1), [0, 20_000_000])
    assert_equals(rx.attention_pool([[1.0], [1.0]], keys), [[0], [0.1]], 1e-6)


def test_half_precision_scores_do_not_overflow():
    keys = ragged([[[300.0, 1.0], [299.0, 2.0]]], tf.float16, 1)
    assert_equals(rx.attention_pool(tf.constant([[300, 0]], tf.float16), keys), [[300, 1]])


def test_a_batch_of_empty_rows():
    assert_equals(rx.attention_pool([[1.0, 2.0]], [[]]), [[0, 0]])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([[1.0]], [[[1.0, 2.0]]]), ValueError, r"\(1, 2\) for .* keys"),
        (([[1.0]], [[[1.0]]], None, [1.0, 2.0]), ValueError, "scale must be a scalar"),
        (
            ([[1.0], [1.0]], [[[1.0]], []], [[], [[1.0]]]),
            tf.errors.InvalidArgumentError,
            "values",
        ),
    ],
)
def test_errors(arguments, error, message):
    with pytest.raises(error, match=f"attention_pool: .*{message}"):
        rx.attention_pool(*arguments)


@pytest.mark.parametrize("number", [100.0, -100.0, 0.0])
def test_a_variable_scale_does_not_overflow_half_queries(number):
    keys = tf.RaggedTensor.from_row_lengths(np.float16([[1e-3, 1], [1e-3, 1.01]]), [2])
    found = []
    for dtype in (tf.float16, tf.float64):
        scale = tf.Variable(number)
        with tf.GradientTape() as tape:
            queries = tf.constant([[1000, 1]], dtype)
            pooled = rx.attention_pool(queries, tf.cast(keys, dtype), [[[0.0], [1.0]]], scale)
        found.append([pooled[0, 0], tape.gradient(pooled, scale)])
    half, exact = np.float64(found)
    np.testing.assert_allclose(half[0], exact[0], 1e-3)
    # The gradient starts from the rounded result, whose error this query multiplies by 1000.
    np.testing.assert_allclose(half[1], exact[1], 0.2)


def test_operands_of_the_wrong_kind():
    keys = tf.ragged.constant([[[1.0]], []], ragged_rank=1)
    with pytest.raises(ValueError, match="queries must have one vector for each row"):
        rx.attention_pool(keys, keys)
    with pytest.raises(TypeError, match="scale must be a real number, not string"):
        rx.attention_pool([[1.0], [1.0]], keys, scale="a")
