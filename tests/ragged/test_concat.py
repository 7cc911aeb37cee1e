import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import nested, rows, words
from tests.ragged.tensors import (
    MOVED,
    Structure,
    assert_equals,
    gradient_at,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "axis 0": lambda x: rx.concat([nested(x), nested(2 * x)], 0),
    "axis 1": lambda x: rx.concat([nested(x), nested(2 * x)], 1, append=rows(x)),
    "axis 2": lambda x: rx.concat([nested(x), nested(2 * x)], 2, prepend=x[0, 0], append=x[:2]),
    "axis 3": lambda x: rx.concat([nested(x), nested(x[:, :1])], 3, prepend=x[0]),
    "dense": lambda x: rx.concat([rows(x[:, 0]), x[:4]], 1),
    "many": lambda x: rx.concat([rows(x * i) for i in range(10)], 1, append=2),
    "words": lambda x: rx.concat([words(x), words(x)], 1),
    "stack": lambda x: rx.stack([rows(x), rows(3 * x)], 1),
}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            lambda: rx.concat([[[7, 8], [], [9]]], 1, prepend=1, append=[2, 3]),
            [[1, 7, 8, 2, 3], [1, 2, 3], [1, 9, 2, 3]],
        ),
        (lambda: rx.concat([[10, 20], [30]], 0, prepend=[1, 2]), [1, 2, 10, 20, 30]),
        (lambda: rx.concat([[[1], []], [[], []], [[0.5], [2]]], -1), [[1, 0.5], [2]]),
        (lambda: rx.concat(ragged([[1], []]), 0, append=[[2, 3], []]), [[1], [], [2, 3], []]),
        (lambda: rx.concat(np.ones((1, 1, 2)), 1, prepend=np.int8(0)), [[[0, 0], [1, 1]]]),
        (lambda: rx.stack([1, 2]), [1, 2]),
    ],
)
def test_known_values(call, expected):
    assert_equals(call(), expected)


def joinable(rng, structure, axis):
    """A structure that differs from this one wherever concatenation on `axis` allows."""
    other = structure.cut(axis)
    for d in range(axis, structure.rank):
        if d == axis or d <= structure.ragged_rank:
            other = other.grown(rng, 1 <= d <= structure.ragged_rank)
        else:
            other = other.with_sizes(structure.levels[d])
    while other.ragged_rank and isinstance(other.levels[other.ragged_rank], int):
        if rng.random() < 0.3:
            break
        other.ragged_rank -= 1
    return other


def random_concat(rng, dtype):
    structure = random_structure(rng)
    axis = int(rng.integers(structure.rank))
    others = [joinable(rng, structure, axis) for _ in range(pick(rng, [0, 1, 1, 2, 4]))]
    tensors = [s.tensor(rng, dtype) for s in rng.permutation(np.array([structure, *others]))]
    return structure, axis, tensors


@given(randoms)
def test_concat(rng):
    _, axis, tensors = random_concat(rng, pick(rng, MOVED))
    result = rx.concat(tensors, axis - pick(rng, [0, tensors[0].shape.rank]))
    assert_equals(result, reference.concat(map(to_list, tensors), axis))
    dtypes = {t.row_splits.dtype for t in tensors if isinstance(t, tf.RaggedTensor)}
    assert isinstance(result, tf.RaggedTensor) == bool(dtypes)
    if dtypes:
        assert result.row_splits.dtype == (tf.int32 if dtypes == {tf.int32} else tf.int64)
    if len(dtypes) < 2 and all(tf.size(tensor) > 0 for tensor in tensors):
        assert_equals(result, tf.concat(tensors, axis))


@given(randoms)
def test_prepend_and_append(rng):
    dtype = pick(rng, MOVED)
    structure, axis, tensors = random_concat(rng, dtype)
    after = structure.levels[axis + 1 :]
    extras, items = [], []
    for _ in range(2):
        if axis >= structure.ragged_rank and rng.random() < 0.4:
            extras.append(random_values(rng, [], dtype))
            items.append(to_list(tf.broadcast_to(extras[-1], [1, *after])))
            continue
        extra = Structure([int(rng.integers(3))], 0)
        for d, size in enumerate(after, axis + 1):
            extra = extra.grown(rng, True) if d <= structure.ragged_rank else extra.with_sizes(size)
        extras.append(extra.tensor(rng, dtype))
        items.append(to_list(extras[-1]))
    result = rx.concat(tensors, axis, prepend=extras[0], append=extras[1])
    assert_equals(result, reference.concat(map(to_list, tensors), axis, *items))


@given(randoms)
def test_stack(rng):
    structure, dtype = random_structure(rng), pick(rng, MOVED)
    axis = int(rng.integers(structure.rank + 1))
    other = joinable(rng, structure, axis) if axis <= structure.ragged_rank else structure
    if structure.rank == 1 and axis == 1:
        other = structure
    tensors = [s.tensor(rng, dtype, tf.int64) for s in (structure, other, structure)]
    result = rx.stack(tensors, axis - pick(rng, [0, structure.rank + 1]))
    assert_equals(result, reference.stack(map(to_list, tensors), axis))
    if all(tf.size(tensor) > 0 for tensor in tensors):
        stock = tf.ragged.stack(tensors, axis)
        assert getattr(result, "ragged_rank", 0) == getattr(stock, "ragged_rank", 0)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (tf.float16, tf.float32, tf.float32),
        (tf.float16, tf.bfloat16, tf.float32),
        (tf.float64, tf.bfloat16, tf.float64),
        (tf.float16, tf.float16, tf.float16),
    ],
)
def test_floats_are_promoted(first, second, expected):
    a, b = tf.cast(ragged([[1.0], []]), first), tf.cast([[0.5], [2]], second)
    assert rx.concat([a, b], 1).dtype == expected
    assert_equals(rx.concat([a, b], 1), [[1, 0.5], [2]])
    assert rx.concat(a, 1, append=b[0]).dtype == expected


@pytest.mark.parametrize("dtype", [tf.qint8, tf.qint32, tf.uint64, tf.bfloat16, tf.complex64])
def test_rare_dtypes(dtype):
    data = np.arange(3 * dtype.size, dtype=np.uint8).reshape(3, -1)
    values = tf.bitcast(data[:, 0] if dtype.size == 1 else data, dtype)
    tensor = tf.RaggedTensor.from_row_splits(values, [0, 2, 3])
    for result in (rx.concat([tensor, tensor], 1), rx.tile(tensor, [1, 2])):
        assert result.values.numpy().tobytes() == data[[0, 1, 0, 1, 2, 2]].tobytes()


def test_each_is_one_node():
    def both(tensor):
        return rx.concat([rx.tile(tensor, [2, 3]), rx.tile(tensor, [2, 1])], 1, prepend=1)

    graph = tf.function(both).get_concrete_function(tf.RaggedTensorSpec([None, None])).graph
    types = [op.type for op in graph.get_operations()]
    computing = [t for t in types if t not in ("Placeholder", "Const", "Identity")]
    assert computing == ["RaggedExt>Tile", "RaggedExt>Tile", "RaggedExt>Concat"]


def test_name_is_the_ops():
    with tf.Graph().as_default():
        assert rx.tile([[1], []], [1, 2], name="twice").values.op.name == "twice"
        assert rx.concat([[1], [2]], 0, "both").op.name == "both"


def test_the_gradient_of_joined_slices():
    def rejoined(values):
        tensor = tf.RaggedTensor.from_nested_row_lengths(values, [[2], [1, 2]])
        return rx.concat([tensor[:, :1], tensor[:, 1:]], 1)

    assert_equals(gradient_at(rejoined, tf.ones(3)), [1, 1, 1])
