import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import grid, nested, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import Structure, assert_equals, pick, random_structure, randoms, to_list

CALLS = {
    "sum": lambda x: rx.reduce_sum(nested(x), 0),
    "max": lambda x: rx.reduce_max(nested(x), 1, keepdims=True),
    "mean of rows": lambda x: rx.reduce_mean(rows(x), 0),
    "sum in steps": lambda x: rx.reduce_sum(nested(x), [1, 3]),
    "mean": lambda x: rx.reduce_mean(nested(x), [0, 2]),
    "variance": lambda x: rx.reduce_variance(nested(x), [1, 2]),
    "with dense": lambda x: rx.reduce_variance(rows(x), [1, 2]),
    "dense": lambda x: rx.reduce_sum(grid(x), [0, 2]),
    "argmin": lambda x: rx.argmin(nested(x), 1),
    "softmax": lambda x: rx.softmax(rows(x), 0),
    "cumsum": lambda x: rx.cumsum(nested(x), 1),
}


def by_index(nested, prefix=()):
    if not isinstance(nested, list):
        return {prefix: nested}
    return {k: v for i, item in enumerate(nested) for k, v in by_index(item, (*prefix, i)).items()}


def grouped(tensor, axes):
    """For each index of the reduced tensor, the values that go into it, by their own indices."""
    groups = {}
    for index, value in by_index(to_list(tensor)).items():
        key = tuple(i for d, i in enumerate(index) if d not in axes)
        groups.setdefault(key, {})[index] = value
    return groups


def assert_by_index(tensor, expected, missing=None):
    actual = by_index(to_list(tensor))
    assert expected.keys() <= actual.keys()
    assert actual == pytest.approx({index: expected.get(index, missing) for index in actual})


@given(randoms)
def test_any_axes(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, [tf.float64, tf.int32, tf.int64]))
    axes = [axis for axis in range(structure.rank) if rng.random() < 0.5] or [0]
    name, function = pick(
        rng, [("sum", sum), ("mean", np.mean), ("max", max), ("variance", np.var)]
    )
    reduce = getattr(rx, f"reduce_{name}")
    expected = {key: function([*group.values()]) for key, group in grouped(tensor, axes).items()}
    result = reduce(tensor, axes, empty=77)
    assert_by_index(result, expected, 77)
    assert_by_index(reduce(tensor, axes), expected, 0)
    assert reduce(tensor, axes).shape.as_list() == result.shape.as_list()
    kept = to_list(result)
    for axis in axes:
        kept = at_depth(axis, lambda item: [item], kept)
    assert_equals(reduce(tensor, axes, True, empty=77), kept)


@given(randoms)
def test_scans_and_indices_on_any_axis(rng):
    structure = random_structure(rng)
    tensor, axis = structure.tensor(rng, tf.float64), int(rng.integers(structure.rank))
    groups = grouped(tensor, [axis])
    largest = {key: max(group, key=group.get)[axis] for key, group in groups.items()}
    assert_by_index(rx.argmax(tensor, axis), largest, -1)
    for function, expect in [(rx.cumsum, np.cumsum), (rx.log_softmax, reference.log_softmax)]:
        expected = {}
        for group in groups.values():
            expected.update(zip(group, expect([*group.values()]), strict=True))
        assert_by_index(function(tensor, axis), expected)


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min", "variance"])
@given(randoms)
def test_outer_axes_are_tensorflows(name, rng):
    lengths = rng.integers(1, 4, 3)
    structure = Structure([3, lengths, rng.integers(1, 4, lengths.sum())], 2)
    tensor, axis = structure.tensor(rng, tf.float64), pick(rng, [0, 1, None, [0, 2], [1, 2]])
    expected = getattr(tf.math, f"reduce_{name}")(tensor, axis)
    assert_equals(getattr(rx, f"reduce_{name}")(tensor, axis), expected, 1e-9)


def test_a_uniform_dimension_keeps_its_length(run):
    def total(values, length):
        pairs = tf.RaggedTensor.from_uniform_row_length(values, length)
        return rx.reduce_sum(tf.RaggedTensor.from_row_lengths(pairs, [2, 0]), 1)

    assert_equals(run(total, tf.range(4), tf.constant(2, tf.int64)), [[2, 4], [0, 0]])


@pytest.mark.large
def test_twenty_million_rows_keep_their_accuracy():
    ones = tf.RaggedTensor.from_uniform_row_length(tf.ones(20_000_000), 1)
    assert_equals(rx.reduce_mean(ones, 0), [1])
    tenths = tf.RaggedTensor.from_row_splits(ones.values / 10, ones.row_splits, validate=False)
    assert_equals(rx.reduce_mean(tenths, 0), [0.1], 1e-6)
    assert rx.softmax(ones, 0).values.numpy().sum(dtype=float) == pytest.approx(1, 1e-6)
