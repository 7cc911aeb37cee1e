import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import grid, nested, rows, words
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    flat,
    gradient_at,
    pick,
    ragged,
    random_structure,
    randoms,
    to_list,
)

CALLS = {
    "nested": lambda x: rx.tile(nested(x), [2, 3, 2, 2]),
    "once": lambda x: rx.tile(rows(x), [1, 1, 1]),
    "dense": lambda x: rx.tile(grid(x), [1, 2, 3]),
    "words": lambda x: rx.tile(words(x), [1, tf.shape(x)[1], 2]),
}


@pytest.mark.parametrize(
    ("tensor", "multiples", "expected"),
    [
        ([[1, 2], [3]], [3, 2], [[1, 2, 1, 2], [3, 3]] * 3),
        ([[[1], [2, 3]], [[4]]], [1, 2, 2], [[[1, 1], [2, 3, 2, 3]] * 2, [[4, 4], [4, 4]]]),
        ([[1, 2], [3]], [2, 0], [[]] * 4),
        (7, [], 7),
    ],
)
def test_known_values(tensor, multiples, expected):
    assert_equals(rx.tile(tensor, multiples), expected)


@given(randoms)
def test_tile(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, MOVED))
    multiples = [int(pick(rng, [0, 1, 1, 1, 2, 2, 3])) for _ in range(structure.rank)]
    multiples[rng.integers(structure.rank)] = pick(rng, [1, 2, 19])
    result = rx.tile(tensor, multiples)
    assert_equals(result, reference.tile(to_list(tensor), multiples))
    assert_equals(result, tf.tile(tensor, multiples))
    assert type(result) is type(tensor)
    if structure.ragged_rank:
        assert result.ragged_rank == tensor.ragged_rank
        assert result.row_splits.dtype == tensor.row_splits.dtype


def test_long_strings_outlive_their_source():
    result = rx.tile(ragged([["x" * 100, "y"], []]), [2, 2])
    tf.constant(["z" * 100] * 8)
    assert_equals(result, [[b"x" * 100, b"y"] * 2, []] * 2)


def test_tiling_zero_times_gives_a_gradient_of_zeros():
    assert_equals(gradient_at(lambda x: rx.tile(rows(x), [1, 0]), tf.ones(6)), [0] * 6)


@pytest.mark.parametrize("multiples", [[1, 65], [64, 1], [4097, 3], [1, 5_000_001]])
@pytest.mark.large
def test_the_gradient_adds_up_every_copy(multiples):
    x = tf.range(1.0, 7)
    gradient = gradient_at(lambda x: flat(rx.tile(rows(x), multiples)) ** 2, x)
    np.testing.assert_allclose(gradient, 2 * x * np.prod(multiples), rtol=1e-6)
