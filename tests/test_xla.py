"""Under XLA, a function compiles if its result's size follows from shapes, or says why not."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import assert_equals, flat, ragged

IDS = ragged([[0, 5, 0], [], [2], [3, 1]])


def dense(x):
    return tf.reshape(x.values, [2, 3])


def vectors(x):
    return x.with_values(tf.stack([x.values, tf.cos(x.values)], 1))


def queries(x):
    return tf.stack([x.values[:4], x.values[2:]], 1)


#: Each takes ragged floats, and ids with the same rows.
COMPILE = {
    "reduce": lambda x, ids: [
        rx.reduce_mean(x, 1),
        rx.reduce_max(x, 1),
        rx.reduce_std(x, 1),
        rx.reduce_prod(x, 1),
        rx.reduce_logsumexp(x, 1, empty=0.0),
        rx.reduce_variance(dense(x), 0),
        rx.reduce_any(ids > 2, 1),
        rx.argmin(x, 1),
    ],
    "scan": lambda x, ids: [
        rx.softmax(x),
        rx.log_softmax(x, 0),
        rx.cumsum(x, 1, True, True),
        rx.cumsum(ids, 0),
    ],
    "move": lambda x, ids: [
        rx.concat([x, x], 1, prepend=1.0),
        rx.stack([x, x], 1),
        rx.tile(x, [2, 3]),
        rx.repeat(x, 2, 0),
        rx.reverse(x, [0, 1]),
        rx.pack([x, x], 5, separator=9.0),
        rx.slice_rows(dense(x), 1),
    ],
    "pick": lambda x, ids: [
        rx.take_along_axis(x, ids, default=0.5),
        rx.gather(x.values, ids),
        rx.gather_nd(x, [[3, 1], [0, 2]]),
        rx.embedding_bag(x.values[:, None], ids, x, "sqrtn"),
        rx.embedding_bag(x.values[:, None], ids, combiner="max", padding_id=0),
        rx.embedding_bag(x.values[:, None], dense(ids), padding_id=0),
    ],
    "map": lambda x, ids: [
        rx.map_values(tf.multiply, x, rx.reduce_sum(x, 1, keepdims=True)),
        rx.map_values(tf.atan2, vectors(x), x[..., None]),
        rx.map_values(tf.add, vectors(x), x.values[:2]),
        rx.map_items(lambda a, b: tf.concat([a, b], 1), vectors(x), queries(x)[:, None]),
        rx.where(ids > 1, x, 0.0),
        rx.where(ids > 1, x, rx.reduce_max(x, 1, keepdims=True)),
    ],
    "attend": lambda x, ids: [
        rx.dot(vectors(x), queries(x)),
        rx.weighted_sum(vectors(x), x),
        rx.weighted_sum(dense(x)[..., None], dense(x)),
        rx.attention_pool(queries(x), vectors(x)),
        rx.attention_pool(tf.stack([queries(x)] * 3, 1), vectors(x), vectors(-x), x.values[0]),
    ],
    "order": lambda x, ids: [
        rx.sort(x, direction="DESCENDING"),
        rx.argsort(ids),
        rx.top_k(dense(x), 2),
        rx.searchsorted(rx.sort(ids), ids),
        rx.isin(ids, ids * 2),
        rx.shuffle(x, [1, 2]),
        rx.sample_excluding(ids, 3, 7, [1, 2]),
        rx.positions(x),
    ],
}
DEPEND_ON_VALUES = {
    "slice_rows": lambda x: rx.slice_rows(x, 1),
    "boolean_mask": lambda x: rx.boolean_mask(x, x > 0),
    "repeat": lambda x: rx.repeat(x, x, 1),
    "top_k": rx.top_k,
    "unique": rx.unique,
    "windows": lambda x: rx.windows(x, 2),
    "split_rows": lambda x: rx.split_rows(x, x > 0),
    "pack": rx.pack,
    "pack_examples": lambda x: rx.pack_examples(x, 4),
    "from_padded": lambda x: rx.from_padded(dense(x), padding=0),
    "reduce_sum": lambda x: rx.reduce_sum(x, 0),
    "gather": lambda x: rx.gather(x, [0, 0]),
}


def compiled(function):
    return tf.function(function, jit_compile=True, autograph=False)


@pytest.mark.parametrize("calls", COMPILE.values(), ids=COMPILE)
def test_results_and_gradients(calls):
    def step(x, ids):
        with tf.GradientTape() as tape:
            tape.watch(x.values)
            results = tf.nest.flatten(calls(x, ids))
            losses = [tf.sin(flat(each)) for each in results if each.dtype.is_floating]
        return *results, tf.convert_to_tensor(tape.gradient(losses, x.values))

    fast, rng = compiled(step), np.random.default_rng(0)
    for lengths in ([3, 0, 1, 2], [4, 0, 0, 2]):
        ids = tf.RaggedTensor.from_row_lengths(IDS.values, lengths)
        x = ids.with_values(tf.constant(rng.normal(size=6), tf.float32))
        for actual, expected in zip(fast(x, ids), step(x, ids), strict=True):
            assert_equals(actual, expected, 1e-4)
    # The size of this op's result is known only at run time, which can crash the compiler.
    assert "Where" not in {op.type for op in fast.get_concrete_function(x, ids).graph.operations}


@pytest.mark.parametrize("name", DEPEND_ON_VALUES)
def test_the_others_say_why_not(name):
    with pytest.raises(
        NotImplementedError, match=f"{name} cannot be compiled by XLA: .* depends on"
    ):
        compiled(DEPEND_ON_VALUES[name])(IDS)


def test_strings_are_refused():
    with pytest.raises(
        NotImplementedError, match="sort cannot be compiled by XLA: XLA has no strings"
    ):
        compiled(lambda: rx.sort([["b", "a"], []]))()


def test_a_bad_index_gives_nan_and_not_another_item():
    rows, indices = ragged([[1.0, 2.0], [3.0]]), ragged([[2, 0], [0]])
    assert_equals(compiled(rx.take_along_axis)(rows, indices), [[np.nan, 1], [3]])
    assert_equals(compiled(rx.embedding_bag)(tf.ones([2, 1]), indices), [[np.nan], [1]])
