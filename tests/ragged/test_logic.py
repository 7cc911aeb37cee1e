import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows
from tests.ragged.tensors import assert_equals, random_rows, randoms

CALLS = {
    "any": lambda x: rx.reduce_any(rows(x > 0), 1),
    "all": lambda x: rx.reduce_all(nested(x > 0), [0, 2], empty=False),
    "count": lambda x: rx.reduce_sum(rows(x[:, 0] > 0), 1),
}


@pytest.mark.parametrize("function", [any, all, sum])
@given(randoms)
def test_rows_of_bools(function, rng):
    tensor, axis, expect = random_rows(rng, [tf.bool])
    result = getattr(rx, f"reduce_{function.__name__}")(tensor, axis)
    assert result.dtype is (tf.int32 if function is sum else tf.bool)
    assert_equals(result, expect(function))


def test_one_value_decides_a_long_row():
    flags = np.arange(300_000) == 299_000
    tensor = tf.RaggedTensor.from_row_lengths(np.append(flags, ~flags), [300_000, 0, 300_000])
    assert_equals(rx.reduce_any(tensor, 1, empty=True), [True] * 3)
    assert_equals(rx.reduce_all(tensor, 1), [False, True, False])
    assert_equals(rx.reduce_sum(tensor, 1, empty=-1), [1, -1, 299_999])
