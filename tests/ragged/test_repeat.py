import numpy as np
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests import modes
from tests.ragged.operands import IDS, grid, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    gradient_at,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "each": lambda x: rx.repeat(rows(x), IDS, 1),
    "dense": lambda x: rx.repeat(x, 2, 1),
    "by position": lambda x: rx.repeat(grid(x), [2, 0, 1], 1),
    "words": lambda x: rx.repeat(words(x), tf.shape(x)[1], 0),
}


def test_known_values():
    assert_equals(rx.repeat([[3, 1], [], [5]], 2, 1), [[3, 3, 1, 1], [], [5, 5]])
    assert_equals(rx.repeat([[3, 1], [5]], [2, 0, 1]), [3, 3, 5])
    assert_equals(rx.repeat(ragged([[3, 1], [5, 6]]), [0, 2], 1), [[1, 1], [6, 6]])


@given(randoms)
def test_repeat(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axis = int(rng.integers(structure.rank))
    repeats = pick(rng, [0, 1, 2, 3, 4, 20])
    each = at_depth(axis + 1, lambda _: repeats, to_list(tensor))
    if rng.random() < 0.5:
        repeats = structure.cut(axis + 1).tensor(rng, tf.uint8)
        each = to_list(repeats)

    def repeat(row, counts):
        return [item for item, count in zip(row, counts, strict=True) for _ in range(count)]

    assert_equals(rx.repeat(tensor, repeats, axis), at_depth(axis, repeat, to_list(tensor), each))


@given(randoms)
def test_dense_is_numpys(rng):
    array = random_values(rng, rng.integers(0, 4, 3), pick(rng, [tf.uint8, tf.int16, tf.int64]))
    axis = int(rng.integers(3))
    repeats = tf.constant(rng.integers(0, 5, pick(rng, [[], [1], [array.shape[axis]]])))
    expected = np.repeat(array, repeats, axis)
    result = pick(rng, [modes.eager, modes.unknown_sizes])(
        lambda *a: rx.repeat(*a, axis), array, repeats
    )
    np.testing.assert_array_equal(result, expected, strict=True)


def test_a_dense_gradient_in_half_precision():
    assert_equals(gradient_at(lambda x: rx.repeat(x, 1000, 0), tf.ones(1, tf.bfloat16)), [1000])
