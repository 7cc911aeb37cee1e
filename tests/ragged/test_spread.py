import numpy as np
import pytest
import tensorflow as tf

from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._ragged.spread import sum_to
from tests.ragged.tensors import assert_equals

CALLS = {"shares": lambda x: ops.spread(x, [np.array([0, 4, 4, 6])], x[:3], mean=True)}


def test_each_item_gets_its_rows_value_or_share():
    rows = tf.zeros(3), [np.array([0, 2, 2, 3])]
    assert_equals(ops.spread(*rows, tf.constant(["a", "b", "c"])), [b"a", b"a", b"c"])
    assert_equals(ops.spread(*rows, tf.constant([1.0, 2.0, 3.0]), mean=True), [0.5, 0.5, 3])


@pytest.mark.parametrize(("like", "expected"), [([], 2048), ([2], [1024] * 2), ([0, 2], [])])
def test_sums_of_leading_dimensions(like, expected):
    terms = tf.ones([1024, *like] if like else [1024, 2], tf.bfloat16)
    assert_equals(sum_to(terms, tf.zeros(like)), expected)
