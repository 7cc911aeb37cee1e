import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import rows
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "a scalar": lambda x: rx.where(rows(x[:, :1] > 0), rows(x), x[0, 0]),
    "by row": lambda x: rx.where(rows(x > 0), rows(x), x[:4, :1]),
    "an item": lambda x: rx.where(rows(x > 0), x[0], rows(x)),
}


@given(randoms)
def test_where(rng):
    structure, dtype = random_structure(rng), pick(rng, MOVED)
    condition, x = structure.tensor(rng, tf.bool), structure.tensor(rng, dtype)
    y = structure.tensor(rng, dtype) if rng.random() < 0.5 else random_values(rng, [], dtype)
    others = (
        to_list(y)
        if y.shape.rank
        else reference.at_depth(structure.rank, lambda _: to_list(y), to_list(x))
    )
    expected = reference.at_depth(
        structure.rank, lambda c, a, b: a if c else b, to_list(condition), to_list(x), others
    )
    assert_equals(rx.where(condition, x, y), expected)


def test_scalars_in_any_place():
    assert_equals(rx.where([[True], [], [False, True]], 1, 2), [[1], [], [2, 1]])
    assert_equals(rx.where(False, [[1], []], 2), [[2], []])
    assert_equals(rx.where([True, False], 1, [[2], [3]]), [[1, 2], [1, 3]])


def test_whole_items_are_chosen():
    points = ragged([[[1, 2], [3, 4]], []], ragged_rank=1)
    keep = ragged([[[True], [False]], []], ragged_rank=1)
    assert_equals(rx.where(keep, points, [8, 9]), [[[1, 2], [8, 9]], []])


@pytest.mark.parametrize("number", [0.0, -0.0, 0.1, 3, 1e38, -np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_python_number_keeps_its_bits(number, dtype):
    rows = tf.RaggedTensor.from_row_lengths(np.ones(1, dtype), [0, 1])
    assert rx.where([[], [False]], rows, number).values.numpy().tobytes() == dtype(number).tobytes()
