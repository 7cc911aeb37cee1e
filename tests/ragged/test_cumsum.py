import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import grid, ids_of, rows
from tests.ragged.tensors import FLOATS, TOLERANCE, assert_equals, random_rows, randoms

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CALLS = {
    "exclusive": lambda x: rx.cumsum(rows(x), 1, exclusive=True),
    "dense": lambda x: rx.cumsum(grid(x), 1, reverse=True),
    "integers": lambda x: rx.cumsum(ids_of(x), 1),
}


def test_known_values():
    assert_equals(rx.cumsum([[True, False, True], []], 1), [[1, 1, 2], []])
    assert_equals(rx.cumsum([[1e8], [1.0, 2.0, 3.0]], 1), [[1e8], [1, 3, 6]])
    assert_equals(rx.cumsum([[np.inf], [1.0, 2.0]], 1), [[np.inf], [1, 3]])
    assert_equals(rx.cumsum([[1, 2], [], [3]], 0), [[1, 2], [], [4]])


@given(randoms)
def test_cumsum(rng):
    tensor, axis, expect = random_rows(rng, [*FLOATS, tf.int16, tf.int64, tf.complex64])
    exclusive, reverse = rng.random(2) < 0.5
    expected = expect(lambda row: reference.cumsum(row, exclusive, reverse))
    assert_equals(
        rx.cumsum(tensor, axis, exclusive, reverse), expected, TOLERANCE.get(tensor.dtype, 0)
    )
