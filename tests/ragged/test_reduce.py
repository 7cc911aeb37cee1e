import math

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import ids_of, nested, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    FLOATS,
    NUMBERS,
    TOLERANCE,
    assert_equals,
    gradient_at,
    pick,
    random_rows,
    randoms,
    to_list,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REDUCTIONS = {
    "sum": np.sum,
    "mean": np.mean,
    "max": np.max,
    "min": np.min,
    "variance": np.var,
    "std": np.std,
}
inf = np.inf

CALLS = {
    "empty": lambda x: rx.reduce_sum(nested(x), 2, empty=x[0, 0]),
    "integers": lambda x: rx.reduce_mean(ids_of(x), 1, empty=0.5),
    "integer variance": lambda x: rx.reduce_variance(tf.cast(ids_of(x), tf.int64), 1),
    "argmax": lambda x: rx.argmax(rows(x), 1, keepdims=True),
    "std": lambda x: rx.reduce_std(rows(x), 1),
    "prod": lambda x: rx.reduce_prod(rows(x), 1),
    "min": lambda x: rx.reduce_min(rows(x), 1),
    **{
        f"{name} {axis}": lambda x, name=name, axis=axis: getattr(rx, f"reduce_{name}")(
            rows(x), axis
        )
        for name in ["mean", "max", "variance"]
        for axis in (1, 2, None)
    },
}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: rx.reduce_variance([[10001.0, 10002.0, 10003.0]], 1), [2 / 3]),
        (lambda: rx.reduce_variance([[10001.0, 1.0], [10002.0], [10003.0]], 0), [2 / 3, 0]),
        (lambda: rx.reduce_variance(tf.fill([1, 1000], 1.7e9), 1), [0]),
        (lambda: rx.reduce_variance(tf.fill([1000, 2], 1.7e9), 0), [0, 0]),
        (lambda: rx.reduce_variance([[2**62, 2**62 + 2], []], 1), [1, 0]),
        (lambda: rx.reduce_mean([[1.0, 3.0], []], 1), [2, 0]),
        (lambda: rx.reduce_mean([[1, 2], []], 1, empty=-1), [1.5, -1]),
        (lambda: rx.reduce_mean([[[1.0], [2.0]], [[]]], [1, 2]), [1.5, 0]),
        (lambda: rx.reduce_max([[[-1], []], []], (1, 2), True, empty=9), [[[-1]], [[9]]]),
        (lambda: rx.reduce_sum([[1, 2], [3]], None, True), [[6]]),
        (lambda: rx.reduce_sum([[1, 2], [3]], []), [[1, 2], [3]]),
        (lambda: rx.reduce_sum([[1j, 2], []], 1, empty=3j), [2 + 1j, 3j]),
        (lambda: rx.reduce_max([[True, False], []], 1), [True, False]),
        (lambda: rx.reduce_max([[-inf], [-inf, 1.0]], 0), [-inf, 1]),
        (lambda: rx.reduce_min([[True], [False, True]], 0), [False, True]),
        (lambda: rx.argmax([[3, 1, 2], [], [5, 4]], 1), [0, -1, 0]),
        (lambda: rx.argmax([[3, 1, 2], [], [5, 0]], 0, keepdims=True), [[2, 0, 0]]),
    ],
)
def test_known_values(call, expected):
    assert_equals(call(), expected, 1e-6)


@pytest.mark.parametrize("name", REDUCTIONS)
@given(randoms)
def test_reduce(name, rng):
    tensor, axis, expect = random_rows(rng, [*FLOATS, tf.int16, tf.int32, tf.int64, tf.uint64])
    result = getattr(rx, f"reduce_{name}")(tensor, axis, empty=7)
    expected = expect(lambda row: REDUCTIONS[name](row) if row else 7)
    assert_equals(result, expected, TOLERANCE.get(result.dtype, 1e-5))
    kept = getattr(rx, f"reduce_{name}")(tensor, axis, keepdims=True, empty=7)
    wrapped = at_depth(axis % tensor.shape.rank, lambda item: [item], to_list(result))
    assert_equals(kept, wrapped)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@given(randoms)
def test_indices_of_extremes(name, rng):
    tensor, axis, expect = random_rows(rng, FLOATS + NUMBERS)
    expected = expect(lambda row: getattr(np, name)(row) if row else -1)
    assert_equals(getattr(rx, name)(tensor, axis), expected)


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_half_types_round_as_tensorflow_does(dtype):
    every = tf.bitcast(np.arange(2**16, dtype=np.uint16), dtype)
    other = tf.gather(every, np.arange(2**16) ^ np.random.default_rng(0).integers(0, 2**12, 2**16))
    exact = tf.cast(every, tf.float32) + tf.cast(other, tf.float32)
    expected = to_list(tf.cast(exact, dtype))
    assert_equals(rx.reduce_sum(tf.stack([every, other], 1), 1), expected)
    assert_equals(rx.reduce_sum(tf.stack([every, other]), 0), expected)


@pytest.mark.parametrize("inner", [[], [3]])
@pytest.mark.large
def test_long_rows_keep_their_accuracy(inner):
    count = 3_000_000 if not inner else 500_000
    rows = tf.RaggedTensor.from_row_lengths(tf.fill([count + 3, *inner], 0.1), [1, count, 2])
    np.testing.assert_allclose(rx.reduce_mean(rows, 1), 0.1, rtol=1e-5)
    np.testing.assert_allclose(rx.cumsum(rows, 1).values[count], 0.1 * count, rtol=1e-5)
    halves = tf.cast(rows, tf.float16)
    assert (rx.reduce_mean(halves, 1).numpy() == np.float16(0.1)).all()


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
def test_a_mean_of_integers_whose_sum_overflows(dtype):
    rows = tf.ragged.constant([[dtype.max] * 3000, [], [dtype.min] * 3, [1, 2]], dtype)
    means = rx.reduce_mean(rows, 1, empty=0.25)
    np.testing.assert_allclose(means, [float(dtype.max), 0.25, float(dtype.min), 1.5], rtol=1e-14)


@given(randoms)
def test_moments_that_fit_though_their_sums_do_not(rng):
    dtype = pick(rng, [tf.float32, tf.float64, tf.bfloat16])
    large, count = float(dtype.max) / 2, pick(rng, [2, 20, 700])

    def check(function, row, expected):
        tensor = tf.constant(np.array(row * count, dtype.as_numpy_dtype))
        across = tf.RaggedTensor.from_row_splits(tensor, np.arange(2 * count + 1))
        results = [function(tensor, 0), function(across, 0)[0]]
        np.testing.assert_allclose(tf.cast(results, tf.float64), expected, 0.02)

    check(rx.reduce_mean, [large, large], large)
    check(rx.reduce_std, [1.5 * large, -1.5 * large], 1.5 * large)
    check(rx.reduce_variance, [large**0.5, -(large**0.5)], large)


@pytest.mark.parametrize("planted", [9.0, -9.0, np.nan])
@pytest.mark.parametrize("places", [[], [0], [1023, 1024], [2048, 5000], [4100, 6143], [6200]])
def test_indices_of_extremes_in_long_rows(planted, places):
    row = np.random.default_rng(0).integers(-5, 6, 6201).astype(np.float32)
    row[places] = planted
    rows = [row[:7], row, row[::-1], row[:2048]]
    tensor = tf.RaggedTensor.from_row_lengths(np.concatenate(rows), list(map(len, rows)))
    for ours, theirs in [(rx.argmax, np.argmax), (rx.argmin, np.argmin)]:
        assert ours(tensor, 1).numpy().tolist() == list(map(theirs, rows))


@given(randoms)
def test_prod(rng):
    tensor, axis, expect = random_rows(rng, [*FLOATS, tf.int32, tf.int64], longest=4)
    assert_equals(
        rx.reduce_prod(tensor, axis), expect(math.prod), TOLERANCE.get(tensor.dtype, 1e-6)
    )


def test_the_gradient_of_a_product_with_zeros():
    def gradient(x):
        return gradient_at(lambda x: rx.reduce_prod(rows(x), 1), x)

    x = tf.constant([2.0, 0, 3, 0, 0, 0])
    assert_equals(gradient(x), [0, 6, 0, 1, 0, 0])
    assert_equals(gradient_at(gradient, x), [3, 5, 2, 0, 1, 1])


def test_a_deviation_whose_square_overflows_half_precision():
    assert_equals(rx.reduce_std(np.float16([[-1000, 1000]]), 1), [1000])


def test_ties_share_the_gradient_and_empty_rows_give_no_nan():
    def both(x):
        return rx.reduce_max(rows(x), 1) + 0 * rx.reduce_variance(rows(x), 1)

    assert_equals(gradient_at(both, tf.constant([2.0, 2, 1, 5, 7, 7])), [0.5, 0.5, 0, 1, 0.5, 0.5])


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([256, 258], tf.bfloat16), ([2048, 2050], tf.float16), ([2**24, 2**24 + 2], tf.float32)],
)
def test_the_variances_gradient_does_not_depend_on_the_mean(values, dtype):
    assert_equals(gradient_at(lambda x: rx.reduce_variance(x, 0), tf.cast(values, dtype)), [-1, 1])
