import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    Structure,
    assert_equals,
    pick,
    random_structure,
    random_values,
    randoms,
    to_list,
)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: rx.repeat([[3, 1], [], [5]], 2, 1), [[3, 3, 1, 1], [], [5, 5]]),
        (lambda: rx.repeat([[3, 1], [5]], [2, 0, 1]), [3, 3, 5]),
        (lambda: rx.repeat(tf.ragged.constant([[3, 1], [5, 6]]), [0, 2], 1), [[1, 1], [6, 6]]),
        (lambda: rx.pack([[[1, 2], [3]]], 3, padding_side="left")[0], [[0, 1, 2], [0, 0, 3]]),
        (
            lambda: rx.pack([[[5, 6, 7, 8], [9]]], 4, start=1, end=2)[0],
            [[1, 5, 6, 2], [1, 9, 2, 0]],
        ),
        (lambda: rx.slice_rows([1, 2, 3], -2), [2, 3]),
        (lambda: rx.slice_rows([[1, 2], [3]], -(2**70), 2**70), [[1, 2], [3]]),
        (lambda: rx.take_along_axis([[1, 2], [3]], [[], []]), [[], []]),
    ],
)
def test_known_values(call, expected):
    assert_equals(call(), expected)


@given(randoms)
def test_slice_rows(rng):
    structure = random_structure(rng, inner=None, longest=pick(rng, [4, 70]))
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axis = structure.ragged_rank or structure.rank - 1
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
    assert_equals(rx.slice_rows(tensor, *bounds), expected)


def lengths_on(structure, axis):
    return np.broadcast_to(structure.levels[axis], structure.count(axis))


@given(randoms)
def test_take_along_axis(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axis = int(rng.integers(structure.rank))
    lengths = lengths_on(structure, axis)
    counts = rng.integers(0, 4, len(lengths)) * (lengths > 0)
    if axis == 0 or (lengths.all() and rng.random() < 0.5):
        picks = structure.cut(axis).with_sizes(int(counts[0]) if len(counts) else 2)
    else:
        picks = Structure([*structure.levels[:axis], counts], axis)
    limits = np.repeat(lengths, lengths_on(picks, axis))
    indices = rng.integers(-limits, limits).reshape(picks.flat_shape)
    indices = picks.holding(tf.constant(indices, pick(rng, [tf.int32, tf.int64])))
    expected = at_depth(
        axis, lambda row, at: [row[i] for i in at], to_list(tensor), to_list(indices)
    )
    assert_equals(rx.take_along_axis(tensor, indices, pick(rng, [axis, -1])), expected)


@given(randoms)
def test_take_along_axis_by_column_is_numpys(rng):
    array = rng.normal(size=rng.integers(1, 4, 3))
    axis = int(rng.integers(3))
    indices = np.argsort(array, axis).take([0, -1, 0], axis)
    expected = np.take_along_axis(array, indices, axis).tolist()
    assert_equals(rx.take_along_axis(array, indices, axis), expected)
    if axis > 0:
        rows = tf.RaggedTensor.from_tensor(array)
        assert_equals(rx.take_along_axis(rows, indices, axis), expected)


@given(randoms)
def test_boolean_mask(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 150]))
    data = structure.tensor(rng, pick(rng, MOVED))
    depth = int(rng.integers(structure.rank)) + 1
    mask = structure.cut(depth).tensor(rng, tf.bool)

    def keep(row, flags):
        return [item for item, flag in zip(row, flags, strict=True) if flag]

    assert_equals(
        rx.boolean_mask(data, mask), at_depth(depth - 1, keep, to_list(data), to_list(mask))
    )


@given(randoms)
def test_repeat(rng):
    structure = random_structure(rng)
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axis = int(rng.integers(structure.rank))
    repeats = pick(rng, [0, 1, 2, 3, 4, 20])
    each = at_depth(axis + 1, lambda _: repeats, to_list(tensor))
    if rng.random() < 0.5:
        repeats = structure.cut(axis + 1).tensor(rng, tf.uint8)
        each = to_list(repeats)

    def repeat(row, counts):
        return [item for item, count in zip(row, counts, strict=True) for _ in range(count)]

    assert_equals(rx.repeat(tensor, repeats, axis), at_depth(axis, repeat, to_list(tensor), each))


@given(randoms)
def test_pack(rng):
    dtype, item = pick(rng, MOVED), pick(rng, [[], [], [3], [2, 1]])
    outer = random_structure(rng, pick(rng, [0, 0, 1]), inner=0)
    segments = [
        outer.grown(rng, True, 9).with_sizes(*item).tensor(rng, dtype)
        for _ in range(rng.integers(1, 4))
    ]
    specials, lists = {}, []
    for name in ("start", "separator", "end", "pad_value"):
        shape = pick(rng, [None, [], item] + [[2, *item]] * (name != "pad_value"))
        specials[name] = None if shape is None else random_values(rng, shape, dtype)
        several = shape is not None and len(shape) > len(item)
        full = shape if several else [1, *item]
        lists.append([] if shape is None else to_list(tf.broadcast_to(specials[name], full)))
    start, separator, end, pad = lists
    pad = pad[0] if pad else to_list(tf.zeros(item, dtype))
    length = len(start + end + separator * (len(segments) - 1)) + int(rng.integers(16))
    sides = [pick(rng, ["left", "right"]) for _ in range(2)]
    result = rx.pack(segments, length, **specials, padding_side=sides[0], truncation_side=sides[1])
    options = (length, start, separator, end, pad, *(side == "left" for side in sides))
    cells = at_depth(outer.rank, lambda *r: reference.pack(r, *options), *map(to_list, segments))
    for i, part in enumerate(result):
        assert_equals(part, at_depth(outer.rank + 1, lambda cell, i=i: cell[i], cells))
    assert (result.mask.dtype, result.segment_ids.dtype) == (tf.bool, tf.int32)
