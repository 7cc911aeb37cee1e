import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import IDS, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    FLOATS,
    TOLERANCE,
    assert_equals,
    gradient_at,
    pick,
    random_structure,
    randoms,
    to_list,
)


def bag(combiner, weighted):
    return lambda x: rx.embedding_bag(x, IDS, rows(x[:, 0] + 3) if weighted else None, combiner)


CALLS = {
    **{
        f"{combiner} {weighted}": bag(combiner, weighted)
        for combiner in ["sum", "mean", "sqrtn", "max"]
        for weighted in (False, True)
    },
    "dense": lambda x: rx.embedding_bag(x, [[0, 1], [1, 1]], x[:2] + 3),
    "padded": lambda x: rx.embedding_bag(x, [[0, 1], [2, 1]], x[:2] + 3, padding_id=0),
    "shards": lambda x: rx.embedding_bag([x[:2], x[2:]], IDS),
    "long table": lambda x: rx.embedding_bag(tf.tile(x, [9, 1]), rows(IDS.values * 7)),
}
eager_and_traced = pytest.mark.parametrize(
    "wrap", [lambda f: f, tf.function], ids=["eager", "traced"]
)


@given(randoms)
def test_embedding_bag(rng):
    structure = random_structure(rng, inner=pick(rng, [0, 0, 0, 1, 2]), longest=pick(rng, [4, 300]))
    dtype, combiner = pick(rng, FLOATS), pick(rng, ["sum", "mean", "sqrtn", "max"])
    table = rng.integers(-3, 4, (6, *pick(rng, [[], [1], [5], [40], [2, 3]]))).astype(float)
    hold = pick(rng, [tf.identity, tf.Variable])
    params = hold(tf.cast(table, dtype))
    if table.ndim > 1 and rng.random() < 0.3:
        params = [hold(shard) for shard in tf.split(params, [1, 0, 5])]
    ids = structure.holding(
        tf.constant(rng.integers(0, 6, structure.flat_shape), pick(rng, [tf.int32, tf.int64]))
    )
    weights = structure.tensor(rng, dtype) if rng.random() < 0.5 else None
    axis, padding_id = structure.ragged_rank or structure.rank - 1, pick(rng, [None, None, 0, -1])

    def pool(ids, weights, inner=tuple(structure.levels[axis + 1 :])):
        if not inner:
            kept = [i for i, one in enumerate(ids) if one != padding_id]
            return reference.embedding_bag(
                table, [ids[i] for i in kept], [weights[i] for i in kept], combiner
            )
        return [
            pool([i[c] for i in ids], [w[c] for w in weights], inner[1:]) for c in range(inner[0])
        ]

    each = (
        at_depth(structure.rank, lambda _: 1, to_list(ids)) if weights is None else to_list(weights)
    )
    result = rx.embedding_bag(params, ids, weights, combiner, padding_id=padding_id)
    assert_equals(result, at_depth(axis, pool, to_list(ids), each), TOLERANCE.get(dtype, 1e-6))


def test_a_list_of_arrays_is_shards_or_rows_by_their_rank():
    table, ids = np.arange(8.0).reshape(4, 2), [[0, 3], [1]]
    for params in (table, [table[:2], table[2:]], list(table), table.tolist()):
        assert_equals(rx.embedding_bag(params, ids), [[3, 4], [2, 3]])
    with pytest.raises(ValueError, match="could be a table's rows or its shards"):
        rx.embedding_bag(tf.unstack(table), ids)


def test_embedding_bag_sees_updates_to_its_variable_in_order():
    table = tf.Variable([[1.0], [2.0]])

    @tf.function
    def step():
        before = rx.embedding_bag(table, [[0], []])
        table.scatter_add(tf.IndexedSlices([[10.0]], [0]))
        return before, rx.embedding_bag(table, [[0], []])

    assert [float(part[0, 0]) for part in step()] == [1, 11]


@eager_and_traced
def test_a_variables_gradient_is_indexed_slices(wrap):
    table = tf.Variable(np.random.default_rng(0).normal(size=(6, 2)))
    weights = tf.Variable(np.arange(1.0, 7))
    pool = wrap(lambda: rx.embedding_bag(table, IDS, rows(weights), "sqrtn"))
    with tf.GradientTape(persistent=True) as tape:
        ours = pool()
        stock = tf.nn.safe_embedding_lookup_sparse(table, rows(IDS.values), rows(weights), "sqrtn")
    assert isinstance(tape.gradient(ours, table), tf.IndexedSlices)
    for source in (table, weights):
        a, b = (tf.convert_to_tensor(tape.gradient(y, source)) for y in (ours, stock))
        np.testing.assert_allclose(a, b, atol=1e-12)


def test_under_a_condition():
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


@eager_and_traced
def test_gradients_use_the_table_that_was_read(wrap):
    table, weights = tf.Variable([[1.0, 2.0], [3.0, 5.0]]), tf.Variable([[0.0, 1.0]])

    @wrap
    def step():
        with tf.GradientTape(persistent=True) as tape:
            summed = rx.embedding_bag(table, [[0, 1]], weights, "sum")
            largest = rx.embedding_bag(table, [[0, 1]], None, "max")
        table[0].assign([100.0, 100.0])
        return tape.gradient(summed, weights), tf.convert_to_tensor(tape.gradient(largest, table))

    of_weights, of_table = step()
    assert_equals(of_weights, [[3, 8]])
    assert_equals(of_table, [[0, 0], [1, 1]])


@pytest.mark.parametrize("combiner", ["mean", "sqrtn"])
def test_a_small_half_precision_weight(combiner):
    def pool(table):
        return 1024 * rx.embedding_bag(table, [[0]], [[0.01]], combiner)

    assert_equals(gradient_at(pool, tf.ones([1, 1], tf.float16)), [[1024]])


def test_the_gradient_of_a_row_that_is_used_very_often():
    table = tf.Variable(tf.ones([2, 1], tf.bfloat16))
    gradient = gradient_at(
        lambda t: rx.embedding_bag(t, tf.zeros([1024, 4], tf.int32), None, "sum"), table
    )
    assert_equals(gradient, [[4096], [0]])


def test_forward_mode_on_a_variable():
    table = tf.Variable([[1.0], [2.0]])
    with tf.autodiff.ForwardAccumulator(table, tf.constant([[10.0], [30.0]])) as accumulator:
        pooled = rx.embedding_bag(table, [[0, 1], [], [1]])
    assert_equals(accumulator.jvp(pooled), [[20], [0], [30]])


def test_a_keras_weight_is_not_read_whole():
    weight = keras.Variable(np.ones([6, 2], np.float32))
    graph = tf.function(lambda: rx.embedding_bag(weight, IDS)).get_concrete_function().graph
    assert "ReadVariableOp" not in {op.type for op in graph.get_operations()}


@pytest.mark.large
def test_a_variable_on_a_device_without_our_kernels():
    program = """
import tensorflow as tf, tensorflow_ragged_ext as rx
with tf.device("/device:XLA_CPU:0"):
    table = tf.Variable([[1.0], [3.0]])
for wrap in (lambda f: f, tf.function):
    assert wrap(lambda: rx.embedding_bag(table, [[0, 1], []]))().numpy().tolist() == [[2], [0]]
"""
    flags = {"TF_XLA_FLAGS": "--tf_xla_enable_xla_devices"}
    subprocess.run([sys.executable, "-c", program], env=os.environ | flags, check=True)
