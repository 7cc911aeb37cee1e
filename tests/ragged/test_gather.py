import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import IDS, grid, nested, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, Structure, assert_equals, pick, randoms, to_list

CALLS = {
    "items": lambda x: rx.gather(x, IDS),
    "rows": lambda x: rx.gather(rows(x), [[3, 0], [0, 1]]),
    "batch": lambda x: rx.gather(rows(x), [[[2], [0, 0]], [], [[0]], [[]]], batch_dims=1),
    "later axis": lambda x: rx.gather(nested(x), [1, 1, 0], axis=3),
    "dense": lambda x: rx.gather(grid(x), [[1], [0]], axis=2, batch_dims=1),
    "tuples": lambda x: rx.gather_nd(nested(x), [[0, 0, 2], [2, 1, 0]]),
    "batch of tuples": lambda x: rx.gather_nd(rows(x), [[[2, 1]], [], [], [[0, 0], [1, 1]]], 1),
}


def full_structure(rng):
    """No row is empty, and none is shorter than 2."""
    structure = Structure([2], 0)
    for _ in range(rng.integers(3)):
        structure = Structure(
            [*structure.levels, rng.integers(2, 4, structure.count(structure.rank))], structure.rank
        )
    return structure.with_sizes(*[2] * rng.integers(3))


def random_indices(rng, structure, batch_dims, *last):
    picks, ragged_dims = structure.cut(batch_dims), rng.integers(3)
    if batch_dims == 0:
        picks = Structure([int(rng.integers(3))], 0)
    for d in range(rng.integers(3)):
        picks = picks.grown(rng, d < ragged_dims)
    picks = picks.with_sizes(*last)
    return picks, picks.holding(
        tf.constant(rng.integers(0, 2, picks.flat_shape), pick(rng, [tf.int32, tf.int64]))
    )


@given(randoms)
def test_gather(rng):
    structure = full_structure(rng)
    params = structure.tensor(rng, pick(rng, MOVED))
    axis = int(rng.integers(structure.rank))
    batch_dims = int(rng.integers(axis + 1))
    picks, indices = random_indices(rng, structure, batch_dims)
    result = rx.gather(params, indices, axis, batch_dims)
    assert_equals(
        result,
        reference.gather(
            to_list(params), to_list(indices), axis, batch_dims, picks.rank - batch_dims
        ),
    )
    if not (structure.ragged_rank or picks.ragged_rank):
        assert isinstance(result, tf.Tensor)


@given(randoms)
def test_gather_nd(rng):
    structure = full_structure(rng)
    params = structure.tensor(rng, pick(rng, MOVED))
    batch_dims = int(rng.integers(structure.rank))
    picks, indices = random_indices(
        rng, structure, batch_dims, int(rng.integers(structure.rank - batch_dims + 1))
    )

    def follow(item, path):
        return follow(item[path[0]], path[1:]) if path else item

    def in_batch(item, paths):
        return at_depth(picks.rank - 1 - batch_dims, lambda path: follow(item, path), paths)

    expected = at_depth(batch_dims, in_batch, to_list(params), to_list(indices))
    assert_equals(rx.gather_nd(params, indices, batch_dims), expected)


def test_scalar_indices():
    assert_equals(rx.gather([[1, 2], [3]], 0), [1, 2])
    assert_equals(rx.gather([[1, 2], [3]], 0, axis=1), [1, 3])
    assert_equals(rx.gather_nd([[1, 2], [3]], [1, 0]), 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: rx.gather([[1, 2], [3]], [[0], [1]], batch_dims=1),
            "gather: index 1 is outside row 1",
        ),
        (lambda: rx.gather([[1, 2], [3]], [1], axis=1), "gather: index 1 is outside row 1"),
        (lambda: rx.gather([1, 2], [-1]), "gather: index -1 is outside"),
        (
            lambda: rx.gather_nd([[1], [2, 3]], [[1, 1], [0, 1]]),
            "index 1, at place 1 of tuple 1, is",
        ),
    ],
)
def test_an_index_outside_its_own_row(call, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        call()
