import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    pick,
    ragged,
    random_structure,
    randoms,
    to_list,
)

CALLS = {
    "by row": lambda x: rx.slice_rows(rows(x), [1, 0, 0, -1]),
    "outer": lambda x: rx.slice_rows(nested(x), -1, axis=1),
    "axis 0": lambda x: rx.slice_rows(nested(x), 1, axis=0),
    "words": lambda x: rx.slice_rows(words(x), 1 - tf.shape(x)[1]),
}


def test_known_values():
    assert_equals(rx.slice_rows([1, 2, 3], -2), [2, 3])
    assert_equals(rx.slice_rows([[1, 2], [3]], -(2**70), 2**70), [[1, 2], [3]])
    deep = ragged([[[1, 2], [3, 4, 5]], [], [[6]]])
    assert_equals(rx.slice_rows(deep, -1, axis=1), deep[:, -1:])


@given(randoms)
def test_slice_rows(rng):
    structure = random_structure(rng, inner=None, longest=pick(rng, [4, 70]))
    tensor = structure.tensor(rng, pick(rng, MOVED))
    given_axis = pick(rng, [None, int(rng.integers(structure.rank))])
    axis = (structure.ragged_rank or structure.rank - 1) if given_axis is None else given_axis
    outer = structure.cut(axis)
    bounds, lists = [], []
    for _ in range(2):
        bound = pick(rng, [None, int(rng.integers(-5, 6))])
        each = at_depth(axis, lambda _, bound=bound: bound, to_list(tensor))
        if axis and rng.random() < 0.5:
            bound = outer.tensor(rng, pick(rng, [tf.int32, tf.int64, tf.int8]))
            each = to_list(bound)
        bounds.append(bound)
        lists.append(each)
    expected = at_depth(axis, lambda row, a, b: row[a:b], to_list(tensor), *lists)
    assert_equals(rx.slice_rows(tensor, *bounds, axis=given_axis), expected)
