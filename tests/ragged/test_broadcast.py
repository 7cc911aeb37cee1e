import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    gradient_at,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
)

CALLS = {
    "a value an item": lambda x: rx.map_values(lambda a, b: a * b, rows(x), rows(x[:, :1])),
    "one item": lambda x: rx.map_values(tf.multiply, x[0], nested(x)),
    "both ways": lambda x: rx.map_values(tf.multiply, rows(x[:, 1:]), x[:4, None]),
}


@given(randoms)
def test_inner_dimensions_broadcast_as_in_numpy(rng):
    outer = random_structure(rng, pick(rng, [0, 1, 1, 2]), inner=0)
    inner = [pick(rng, [0, 2, 3]) for _ in range(pick(rng, [1, 2]))]
    shapes = [[pick(rng, [1, size]) for size in inner] for _ in range(3)]
    tensors = [outer.with_sizes(*shape).tensor(rng, pick(rng, MOVED)) for shape in shapes[:2]]
    item = random_values(rng, pick(rng, [inner, shapes[2][-1:]]), pick(rng, MOVED))
    flats = [getattr(each, "flat_values", each).numpy() for each in (*tensors, item)]
    results = rx.map_values(lambda *parts: parts, *tensors, item)
    for result, expected in zip(results, np.broadcast_arrays(*flats), strict=True):
        assert_equals(result, outer.holding(tf.constant(expected, result.dtype, expected.shape)))


@pytest.mark.parametrize("fn", [tf.multiply, lambda a, b: tf.math.accumulate_n([a * b, 0 * b])])
@pytest.mark.parametrize("known", [False, True])
def test_sizes_that_are_known_only_at_run_time(fn, known):
    wide, narrow = (
        ragged(rows, tf.float32, 1) for rows in ([[], [[1, 2], [3, 4]]], [[], [[2], [10]]])
    )
    specs = [tf.RaggedTensorSpec([None, None, n if known else None], ragged_rank=1) for n in (2, 1)]
    traced = tf.function(lambda a, b: rx.map_values(fn, a, b), input_signature=specs)
    assert_equals(traced(wide, narrow), [[], [[2, 4], [30, 40]]])
    if not known:
        assert_equals(traced(narrow, wide), [[], [[2, 4], [30, 40]]])
        with pytest.raises(tf.errors.InvalidArgumentError, match="map_values: sizes differ"):
            traced(wide, rx.tile(narrow, [1, 1, 3]))


def test_a_column_has_a_value_for_each_row():
    grids = tf.RaggedTensor.from_row_lengths(tf.zeros([2, 2, 1]), [1, 1])
    assert_equals(rx.map_values(tf.add, grids, [[1.0], [2.0]]), [[[[1], [1]]], [[[2], [2]]]])


def test_an_item_of_another_width_is_refused():
    with pytest.raises(ValueError, match=r"dimension 2: .* operands\[1\] has shape \(3,\)"):
        rx.map_values(tf.add, ragged([[[1, 2]], []], ragged_rank=1), [1, 2, 3])


def test_the_gradient_of_one_item_stays_accurate():
    items = tf.RaggedTensor.from_row_splits(tf.fill([3_000_000, 2], 0.1), tf.range(3_000_001))
    gradient = gradient_at(lambda x: rx.map_values(tf.multiply, items, x), tf.ones(2))
    assert_equals(gradient, [300_000] * 2, 1e-5)
