import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.reference import at_depth, by_column
from tests.ragged.tensors import (
    NUMBERS,
    Structure,
    assert_equals,
    pick,
    random_structure,
    randoms,
    to_list,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = [tf.float32, tf.float64, tf.float16, tf.bfloat16]
TOLERANCE = {tf.float16: 2e-3, tf.bfloat16: 1e-2, tf.float64: 1e-12}
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min, "variance": np.var}
inf = np.inf


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: rx.cumsum([[1e8], [1.0, 2.0, 3.0]], 1), [[1e8], [1, 3, 6]]),
        (lambda: rx.cumsum([[inf], [1.0, 2.0]], 1), [[inf], [1, 3]]),
        (lambda: rx.reduce_variance([[10001.0, 10002.0, 10003.0]], 1), [2 / 3]),
        (lambda: rx.reduce_variance([[10001.0, 1.0], [10002.0], [10003.0]], 0), [2 / 3, 0]),
        (lambda: rx.reduce_mean([[1.0, 3.0], []], 1), [2, 0]),
        (lambda: rx.reduce_mean([[1, 2], []], 1, empty=-1), [1.5, -1]),
        (lambda: rx.reduce_mean([[[1.0], [2.0]], [[]]], [1, 2]), [1.5, 0]),
        (lambda: rx.reduce_max([[[-1], []], []], (1, 2), True, empty=9), [[[-1]], [[9]]]),
        (lambda: rx.reduce_sum([[1, 2], [3]], None, True), [[6]]),
        (lambda: rx.reduce_sum([[1j, 2], []], 1, empty=3j), [2 + 1j, 3j]),
        (lambda: rx.reduce_max([[True, False], []], 1), [True, False]),
        (lambda: rx.reduce_max([[-inf], [-inf, 1.0]], 0), [-inf, 1]),
        (lambda: rx.reduce_min([[True], [False, True]], 0), [False, True]),
        (lambda: rx.argmax([[3, 1, 2], [], [5, 4]], 1), [0, -1, 0]),
        (lambda: rx.softmax([[1.0, 5.0], [1.0]], 0), [[0.5, 1], [0.5]]),
        (lambda: rx.softmax([[-inf, 1e30], [-1e30]]), [[0, 1], [1]]),
        (lambda: rx.cumsum([[1, 2], [], [3]], 0), [[1, 2], [], [4]]),
        (
            lambda: rx.embedding_bag(np.eye(3), [[1], [], [2], []]),
            [[0, 1, 0], [0] * 3, [0, 0, 1], [0] * 3],
        ),
    ],
)
def test_known_values(call, expected):
    assert_equals(call(), expected, 1e-6)


def random_rows(rng, dtypes, longest=None):
    """A tensor, an axis from the innermost ragged one on, and a way to apply a reference there."""
    structure = random_structure(rng, longest=longest or pick(rng, [4, 4, 40, 300]))
    tensor = structure.tensor(rng, pick(rng, dtypes), special=rng.random() < 0.3)
    axis = int(rng.integers(structure.ragged_rank, structure.rank))

    def expect(function):
        return at_depth(axis, by_column(function, structure.levels[axis + 1 :]), to_list(tensor))

    return tensor, axis - pick(rng, [0, structure.rank]), expect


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


@pytest.mark.parametrize("name", REDUCTIONS)
@given(randoms)
def test_outer_axes_are_tensorflows(name, rng):
    lengths = rng.integers(1, 4, 3)
    structure = Structure([3, lengths, rng.integers(1, 4, lengths.sum())], 2)
    tensor, axis = structure.tensor(rng, tf.float64), pick(rng, [0, 1, None, [0, 2], [1, 2]])
    expected = getattr(tf.math, f"reduce_{name}")(tensor, axis)
    assert_equals(getattr(rx, f"reduce_{name}")(tensor, axis), expected, 1e-9)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@given(randoms)
def test_places_of_extremes(name, rng):
    tensor, axis, expect = random_rows(rng, FLOATS + NUMBERS)
    expected = expect(lambda row: getattr(np, name)(row) if row else -1)
    assert_equals(getattr(rx, name)(tensor, axis), expected)


@given(randoms)
def test_softmax(rng):
    tensor, axis, expect = random_rows(rng, FLOATS)
    tolerance = TOLERANCE.get(tensor.dtype, 1e-6)
    assert_equals(rx.log_softmax(tensor, axis), expect(reference.log_softmax), tolerance)
    expected = expect(lambda row: list(np.exp(reference.log_softmax(row))))
    assert_equals(rx.softmax(tensor, axis), expected, tolerance)


@pytest.mark.parametrize(("dtype", "low"), [(np.float32, -87), (np.float64, -707)])
def test_small_probabilities_keep_their_relative_accuracy(dtype, low):
    logits = np.linspace(low, 0, 20001).astype(dtype)
    result = rx.softmax(np.stack([logits, 0 * logits], 1)).numpy()[:, 0]
    exact = 1 / (1 + np.exp(-logits.astype(np.longdouble)))
    assert np.abs(result / exact - 1).max() < 4 * np.finfo(dtype).eps


@given(randoms)
def test_cumsum(rng):
    tensor, axis, expect = random_rows(rng, [*FLOATS, tf.int16, tf.int64, tf.complex64])
    exclusive, reverse = rng.random(2) < 0.5
    expected = expect(lambda row: reference.cumsum(row, exclusive, reverse))
    assert_equals(
        rx.cumsum(tensor, axis, exclusive, reverse), expected, TOLERANCE.get(tensor.dtype, 0)
    )


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_half_types_round_as_tensorflow_does(dtype):
    every = tf.bitcast(np.arange(2**16, dtype=np.uint16), dtype)
    other = tf.gather(every, np.arange(2**16) ^ np.random.default_rng(0).integers(0, 2**12, 2**16))
    exact = tf.cast(every, tf.float32) + tf.cast(other, tf.float32)
    expected = to_list(tf.cast(exact, dtype))
    assert_equals(rx.reduce_sum(tf.stack([every, other], 1), 1), expected)
    assert_equals(rx.reduce_sum(tf.stack([every, other]), 0), expected)


@pytest.mark.parametrize("inner", [[], [3]])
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


@pytest.mark.parametrize("planted", [9.0, -9.0, np.nan])
@pytest.mark.parametrize("places", [[], [0], [1023, 1024], [2048, 5000], [4100, 6143], [6200]])
def test_places_of_extremes_in_long_rows(planted, places):
    row = np.random.default_rng(0).integers(-5, 6, 6201).astype(np.float32)
    row[places] = planted
    rows = [row[:7], row, row[::-1], row[:2048]]
    tensor = tf.RaggedTensor.from_row_lengths(np.concatenate(rows), list(map(len, rows)))
    for ours, theirs in [(rx.argmax, np.argmax), (rx.argmin, np.argmin)]:
        assert ours(tensor, 1).numpy().tolist() == list(map(theirs, rows))


@given(randoms)
def test_embedding_bag(rng):
    structure = random_structure(rng, inner=pick(rng, [0, 0, 0, 1, 2]), longest=pick(rng, [4, 300]))
    dtype, combiner = pick(rng, FLOATS), pick(rng, ["sum", "mean", "sqrtn", "max"])
    table = rng.integers(-3, 4, (6, *pick(rng, [[], [1], [5], [40], [2, 3]]))).astype(float)
    params = pick(rng, [tf.identity, tf.Variable])(tf.cast(table, dtype))
    ids = structure.holding(
        tf.constant(rng.integers(0, 6, structure.flat_shape), pick(rng, [tf.int32, tf.int64]))
    )
    weights = structure.tensor(rng, dtype) if rng.random() < 0.5 else None
    axis = structure.ragged_rank or structure.rank - 1

    def pool(ids, weights, inner=tuple(structure.levels[axis + 1 :])):
        if not inner:
            return reference.embedding_bag(table, ids, weights, combiner)
        return [
            pool([i[c] for i in ids], [w[c] for w in weights], inner[1:]) for c in range(inner[0])
        ]

    each = (
        at_depth(structure.rank, lambda _: 1, to_list(ids)) if weights is None else to_list(weights)
    )
    result = rx.embedding_bag(params, ids, weights, combiner)
    assert_equals(result, at_depth(axis, pool, to_list(ids), each), TOLERANCE.get(dtype, 1e-6))


def test_embedding_bag_sees_updates_to_its_variable_in_order():
    table = tf.Variable([[1.0], [2.0]])

    @tf.function
    def step():
        before = rx.embedding_bag(table, [[0], []])
        table.scatter_add(tf.IndexedSlices([[10.0]], [0]))
        return before, rx.embedding_bag(table, [[0], []])

    assert [float(part[0, 0]) for part in step()] == [1, 11]
