import bisect

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import ids_of, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import ORDERED, assert_equals, pick, random_structure, randoms, to_list

CALLS = {
    "isin": lambda x: rx.isin(ids_of(x), [[0, 1], [1], [], [2]]),
    "isin words": lambda x: rx.isin(words(x), words(x[::-1])),
    "isin dense": lambda x: rx.isin(x, x[:, :1]),
    "searchsorted": lambda x: rx.searchsorted(rx.sort(rows(x[:, 0])), x[:4], "right"),
}


def random_pair(rng, item):
    outer, dtype = random_structure(rng, pick(rng, [0, 0, 1]), inner=0), pick(rng, ORDERED)
    return outer.rank, *(
        outer.grown(rng, True, pick(rng, [4, 150]))
        .with_sizes(*item)
        .tensor(rng, dtype, special=True)
        for _ in range(2)
    )


def keys(row):
    return [tuple(map(reference.order_key, tf.nest.flatten(item))) for item in row]


@given(randoms)
def test_isin(rng):
    axis, elements, tests = random_pair(rng, pick(rng, [[], [], [2]]))
    expected = at_depth(
        axis, lambda a, b: [key in keys(b) for key in keys(a)], to_list(elements), to_list(tests)
    )
    assert_equals(rx.isin(elements, tests), expected)


@given(randoms)
def test_searchsorted(rng):
    axis, sequence, values = random_pair(rng, [])
    sequence, side = rx.sort(sequence), pick(rng, ["left", "right"])
    search = getattr(bisect, f"bisect_{side}")
    expected = at_depth(
        axis,
        lambda a, b: [search(keys(a), key) for key in keys(b)],
        to_list(sequence),
        to_list(values),
    )
    assert_equals(rx.searchsorted(sequence, values, side), expected)


def test_dense_in_gives_dense_out():
    assert rx.isin([1, 2, 3], [3, 1]).numpy().tolist() == [True, False, True]
    assert rx.searchsorted([[1, 5], []], np.array([[5], [5]])).numpy().tolist() == [[1], [0]]
    with pytest.raises(ValueError, match=r"isin: the operands' rows must be along one axis"):
        rx.isin([[1], []], [1, 2])
