import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import assert_equals, flat

LENGTHS = [3, 0, 1, 2]
IDS = tf.RaggedTensor.from_row_lengths([0, 5, 0, 2, 3, 1], LENGTHS)


def rows(x):
    return tf.RaggedTensor.from_row_lengths(x, LENGTHS)


def nested(x):
    return tf.RaggedTensor.from_row_lengths(rows(x), [2, 0, 2])


def grid(x):
    return tf.reshape(x, [2, 3, 2])


def bag(combiner, weighted):
    return lambda x: rx.embedding_bag(x, IDS, rows(x[:, 0] + 3) if weighted else None, combiner)


# Each takes a tensor of shape [6, 2].
LINEAR = {
    "tile": lambda x: rx.tile(nested(x), [2, 3, 2, 2]),
    "tile once": lambda x: rx.tile(rows(x), [1, 1, 1]),
    "tile dense": lambda x: rx.tile(grid(x), [1, 2, 3]),
    "concat 0": lambda x: rx.concat([nested(x), nested(2 * x)], 0),
    "concat 1": lambda x: rx.concat([nested(x), nested(2 * x)], 1, append=rows(x)),
    "concat 2": lambda x: rx.concat([nested(x), nested(2 * x)], 2, prepend=x[0, 0], append=x[:2]),
    "concat 3": lambda x: rx.concat([nested(x), nested(x[:, :1])], 3, prepend=x[0]),
    "concat dense": lambda x: rx.concat([rows(x[:, 0]), x[:4]], 1),
    "stack": lambda x: rx.stack([rows(x), rows(3 * x)], 1),
    "map by row": lambda x: rx.map_values(tf.subtract, nested(x), x[:3, :1]),
    "map by item": lambda x: rx.map_values(tf.subtract, rows(x), x[:4, None]),
    "map dense": lambda x: rx.map_values(tf.add, tf.RaggedTensor.from_tensor(x), 2 * x),
    "slice": lambda x: rx.slice_rows(rows(x), [1, 0, 0, -1]),
    "take": lambda x: rx.take_along_axis(rows(x), [[2, 2, 0], [], [-1], []]),
    "take rows": lambda x: rx.take_along_axis(nested(x), [[0, 0], [], [1]]),
    "mask": lambda x: rx.boolean_mask(rows(x), IDS > 1),
    "repeat": lambda x: rx.repeat(rows(x), IDS, 1),
    "repeat dense": lambda x: rx.repeat(x, 2, 1),
    "pack": lambda x: rx.pack([rows(x), rows(x)], 7, start=x[0, 0], end=x[:2], pad_value=x[1])[0],
    "pack scalars": lambda x: rx.pack(rows(x[:, 0]), 2, truncation_side="left")[0],
    "sum": lambda x: rx.reduce_sum(nested(x), 2, empty=x[0, 0]),
    "cumsum": lambda x: rx.cumsum(rows(x), 1, exclusive=True),
    "cumsum dense": lambda x: rx.cumsum(grid(x), 1, reverse=True),
}
OTHERS = {
    "map": lambda x: rx.map_values(tf.multiply, rows(x), rows(tf.sin(x))),
    "sort": lambda x: rx.sort(rows(x), 1),
    "top_k": lambda x: rx.top_k(rows(x[:, 0]), 2).values,
    "unique": lambda x: rx.unique(rows(x)).values,
    **{
        f"{name} {axis}": lambda x, name=name, axis=axis: getattr(rx, name)(rows(x), axis)
        for name in [
            "reduce_mean",
            "reduce_max",
            "reduce_min",
            "reduce_variance",
            "softmax",
            "log_softmax",
        ]
        for axis in range(3)
    },
    **{
        f"bag {combiner} {weighted}": bag(combiner, weighted)
        for combiner in ["sum", "mean", "sqrtn", "max"]
        for weighted in (False, True)
    },
    "bag dense": lambda x: rx.embedding_bag(x, [[0, 1], [1, 1]], x[:2] + 3),
}
ALL = LINEAR | OTHERS


def gradient_of(function):
    """The gradient of a loss that is not linear in the result, so that it has one in turn."""

    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            result = tf.reshape(flat(function(x)), [-1])
            loss = tf.reduce_sum(tf.sin(result + tf.cast(tf.range(tf.size(result)), x.dtype)))
        return tf.convert_to_tensor(tape.gradient(loss, x))

    return gradient


def assert_derivative_matches(function, rng):
    """Compares the gradient with a central difference along a random direction."""
    x, direction = tf.constant(rng.normal(size=(6, 2))), rng.normal(size=(6, 2))
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = flat(function(x))
    weights = tf.constant(rng.normal(size=result.shape))
    exact = np.sum(tf.convert_to_tensor(tape.gradient(result, x, weights)) * direction)
    change = flat(function(x + 1e-6 * direction)) - flat(function(x - 1e-6 * direction))
    assert exact == pytest.approx(np.sum(change * weights) / 2e-6, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", ALL)
def test_first_and_second_order(name):
    rng = np.random.default_rng(1)
    assert_derivative_matches(ALL[name], rng)
    assert_derivative_matches(gradient_of(ALL[name]), rng)


@pytest.mark.parametrize("name", ALL)
def test_traced_with_unknown_sizes(name):
    x = tf.constant(np.random.default_rng(2).normal(size=(6, 2)))
    gradient = gradient_of(ALL[name])
    signature = [tf.TensorSpec([None, None], tf.float64)]
    traced = tf.function(gradient, input_signature=signature, autograph=False)
    np.testing.assert_allclose(traced(x), gradient(x), atol=1e-12)


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16, tf.float32, tf.complex64])
def test_other_dtypes(dtype):
    def ones_back(function, dtype):
        x = tf.cast(tf.reshape(tf.range(12), [6, 2]), dtype)
        with tf.GradientTape() as tape:
            tape.watch(x)
            result = flat(function(x))
        return tf.cast(tf.math.real(tf.convert_to_tensor(tape.gradient(result, x))), tf.float64)

    for name, function in (LINEAR if dtype.is_complex else ALL).items():
        np.testing.assert_allclose(
            ones_back(function, dtype),
            ones_back(function, tf.float64),
            rtol=0.05,
            atol=0.2,
            err_msg=name,
        )


def test_concat_of_slices():
    values = tf.ones(3)
    with tf.GradientTape() as tape:
        tape.watch(values)
        r = tf.RaggedTensor.from_nested_row_lengths(values, [[2], [1, 2]])
        joined = rx.concat([r[:, :1], r[:, 1:]], 1)
    assert_equals(tf.convert_to_tensor(tape.gradient(joined.flat_values, values)), [1, 1, 1])


def test_tiling_zero_times_gives_zeros():
    assert_equals(gradient_of(lambda x: rx.tile(rows(x), [1, 0, 1]))(tf.ones([6, 2])), [[0, 0]] * 6)


def test_ties_share_the_gradient_and_empty_rows_give_no_nan():
    x = tf.constant([2.0, 2.0, 1.0, 5.0, 7.0, 7.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = rx.reduce_max(rows(x), 1) + 0 * rx.reduce_variance(rows(x), 1)
    assert_equals(tape.gradient(result, x), [0.5, 0.5, 0, 1, 0.5, 0.5])


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_a_variables_gradient_is_indexed_slices(wrap):
    table = tf.Variable(np.random.default_rng(0).normal(size=(6, 2)))
    weights = tf.Variable(np.arange(1.0, 7))
    pool = wrap(lambda: rx.embedding_bag(table, IDS, rows(weights), "sqrtn"))
    with tf.GradientTape(persistent=True) as tape:
        ours = pool()
        stock = tf.nn.safe_embedding_lookup_sparse(table, IDS, rows(weights), "sqrtn")

    @wrap
    def step():
        with tf.GradientTape() as inner:
            pooled = rx.embedding_bag(table, IDS)
        return inner.gradient(pooled, table)

    assert isinstance(step(), tf.IndexedSlices)
    for source in (table, weights):
        a, b = (tf.convert_to_tensor(tape.gradient(y, source)) for y in (ours, stock))
        np.testing.assert_allclose(a, b, atol=1e-12)


@pytest.mark.parametrize(
    ("function", "values", "dtype", "expected"),
    [
        (rx.reduce_variance, [256, 258], tf.bfloat16, [-1, 1]),
        (rx.reduce_variance, [2048, 2050], tf.float16, [-1, 1]),
        (rx.log_softmax, [0] * 70_000, tf.float16, [0] * 70_000),
    ],
    ids=["bfloat16", "float16", "long row"],
)
def test_half_gradients_are_computed_in_float32(function, values, dtype, expected):
    x = tf.constant(values, dtype)
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = function(x, 0)
    assert_equals(tape.gradient(result, x), expected, 0.01)


def test_embedding_bag_under_a_condition():
    table = tf.Variable(tf.ones([6, 1]))

    @tf.function
    def step(active):
        with tf.GradientTape() as tape:
            loss = tf.cond(
                active,
                lambda: tf.reduce_sum(rx.embedding_bag(table, IDS, None, "max")),
                lambda: 0.0,
            )
        return tf.reduce_sum(tf.convert_to_tensor(tape.gradient(loss, table)))

    assert [step(tf.constant(active)) for active in (True, False)] == [3, 0]


def test_a_gradient_that_needs_the_old_table_says_so():
    table = tf.Variable(tf.eye(6))
    with tf.GradientTape(persistent=True) as tape:
        largest, mean = (rx.embedding_bag(table, IDS, None, how) for how in ("max", "mean"))
    table.assign_add(tf.ones([6, 6]))
    assert tape.gradient(mean, table) is not None
    with pytest.raises(tf.errors.InvalidArgumentError, match="params changed"):
        tape.gradient(largest, table)


def test_pack_with_values_of_unknown_rank():
    gradient, x = gradient_of(LINEAR["pack"]), tf.ones([6, 2], tf.float64)
    traced = tf.function(gradient, input_signature=[tf.TensorSpec(None, tf.float64)])
    np.testing.assert_allclose(traced(x), gradient(x))
