import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import rows
from tests.ragged.tensors import FLOATS, TOLERANCE, assert_equals, gradient_at, random_rows, randoms

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CALLS = {
    "rows": lambda x: rx.softmax(rows(x), 1),
    "single values": lambda x: rx.softmax(rows(x[:, 0])),
    "log": lambda x: rx.log_softmax(rows(x), 1),
    "logsumexp": lambda x: rx.reduce_logsumexp(rows(x), 1, empty=x[0, 0]),
    "log dense": lambda x: rx.log_softmax(rows(x), 2),
}


def test_known_values():
    assert_equals(rx.softmax([[1.0, 5.0], [1.0]], 0), [[0.5, 1], [0.5]])
    assert_equals(rx.softmax([[-np.inf, 1e30], [-1e30]]), [[0, 1], [1]])


@given(randoms)
def test_softmax(rng):
    tensor, axis, expect = random_rows(rng, FLOATS)
    tolerance = TOLERANCE.get(tensor.dtype, 1e-6)
    assert_equals(rx.log_softmax(tensor, axis), expect(reference.log_softmax), tolerance)
    expected = expect(lambda row: list(np.exp(reference.log_softmax(row))))
    assert_equals(rx.softmax(tensor, axis), expected, tolerance)


@pytest.mark.parametrize(("dtype", "low"), [(np.float32, -87), (np.float64, -707)])
def test_small_probabilities_keep_their_relative_accuracy(dtype, low):
    logits = np.linspace(low, 0, 20001).astype(dtype)
    result = rx.softmax(np.stack([logits, 0 * logits], 1)).numpy()[:, 0]
    exact = 1 / (1 + np.exp(-logits.astype(np.longdouble)))
    assert np.abs(result / exact - 1).max() < 4 * np.finfo(dtype).eps


@given(randoms)
def test_logsumexp(rng):
    tensor, axis, expect = random_rows(rng, FLOATS)
    expected = expect(lambda row: np.logaddexp.reduce(np.array(row, float)))
    assert_equals(rx.reduce_logsumexp(tensor, axis), expected, TOLERANCE.get(tensor.dtype, 1e-6))


def test_a_half_precision_gradient_of_a_long_row():
    assert_equals(gradient_at(rx.log_softmax, tf.zeros(70_000, tf.float16)), [0] * 70_000, 0.01)
