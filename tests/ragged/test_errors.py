import re

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import unchecked


def two():
    return tf.ragged.constant([[1.0, 2.0], [3.0]])


def three():
    return tf.ragged.constant([[1.0], [], [2.0]])


def items(width):
    return tf.RaggedTensor.from_row_lengths(tf.ones([3, width]), [2, 1])


KNOWN_WHEN_TRACING = [
    (
        lambda: rx.tile(two(), [1]),
        "multiples has 1 entries, but needs one for each dimension: input has shape (2, None)",
    ),
    (
        lambda: rx.tile(two(), [1, -2]),
        "tile: multiples must not be negative, but is -2 for dimension 1",
    ),
    (lambda: rx.tile(two(), 2), "tile: multiples must be a vector, but has shape ()"),
    (lambda: rx.concat([], 0), "concat: there are no operands"),
    (
        lambda: rx.concat([two()], 2),
        "concat: axis 2 is out of range: values[0] has shape (2, None)",
    ),
    (
        lambda: rx.concat([two(), items(2)], 0),
        "ranks differ: values[0] has shape (2, None) and values[1] has shape (2, None, 2)",
    ),
    (
        lambda: rx.concat([two(), three()], 1),
        "sizes differ in dimension 0, 2 against 3: values[0] has shape (2, None) and values[1]",
    ),
    (lambda: rx.concat([items(2), items(3)], 1), "sizes differ in dimension 2, 2 against 3"),
    (
        lambda: rx.concat(items(2), 1, append=[1, 2]),
        "append has shape (2,), but must be a scalar or have rank 2",
    ),
    (lambda: rx.concat(items(2), 1, append=[[1]]), "and append has shape (1, 1)"),
    (
        lambda: rx.concat(two(), 0, prepend=1),
        "prepend is a scalar, which cannot fill the ragged dimension 1",
    ),
    (lambda: rx.stack([two(), three()], 1), "stack: sizes differ in dimension 0"),
    (lambda: rx.stack([two()], -4), "stack: axis -4 is out of range"),
    (lambda: rx.map_values(tf.add), "map_values: there are no operands"),
    (
        lambda: rx.map_values(tf.add, two(), three()),
        "map_values: sizes differ in dimension 0, 2 against 3: operands[0]",
    ),
    (
        lambda: rx.map_values(tf.where, True, two(), [1.0, 2.0]),
        "ranks differ: operands[1] has shape (2, None) and operands[2] has shape (2,)",
    ),
    (lambda: rx.map_values(tf.add, items(2), items(3)), "sizes differ in dimension 2"),
    (lambda: rx.map_values(lambda x: x, two(), two()), "fn(x) cannot take 2 operands"),
    (
        lambda: rx.map_values(tf.reduce_sum, two()),
        "one value for each element, but gave shape () for flat values of shape (3,)",
    ),
    (lambda: rx.map_values(lambda x: None, two()), "but gave a NoneType"),
    (
        lambda: rx.infer_map_spec(tf.abs, tf.TensorSpec([1, 2]), [1, 0]),
        "dimensions is [1, 0], but must be [0, 1]",
    ),
    (
        lambda: rx.pack(two(), 1, start=1, end=2),
        "pack: length is 1, but the special values alone need 2",
    ),
    (lambda: rx.pack(two(), -5), "pack: length must not be negative"),
    (
        lambda: rx.pack([two(), three()], 4),
        "pack: shapes differ: (2,) for the rows and items of segments[0] and (3,)",
    ),
    (lambda: rx.pack(two(), 4, padding_side="top"), "padding_side must be"),
    (
        lambda: rx.slice_rows(two(), [1, 2, 3]),
        "slice_rows: start has shape (3,), but must be a scalar or have one entry for each row",
    ),
    (lambda: rx.take_along_axis(two(), [[0], [], [0]]), "(2,) for the rows of input and (3,)"),
    (lambda: rx.boolean_mask(two(), [True]), "boolean_mask: shapes differ"),
    (lambda: rx.top_k(two(), -1), "top_k: k must not be negative"),
    (lambda: rx.sort(two(), 0), "sort: axis must be the innermost ragged one, 1,"),
    (lambda: rx.sort(two(), direction="up"), "direction must be"),
    (
        lambda: rx.reduce_sum(two(), 2),
        "reduce_sum: axis 2 is out of range: input_tensor has shape (2, None)",
    ),
    (lambda: rx.embedding_bag([[1.0]], [[0]], combiner="min"), "combiner must be"),
    (lambda: rx.embedding_bag([[1.0]], [[0]], [[1, 2]]), "(1, 1) for ids and (1, 2) for weights"),
]

WRONG_DTYPE = [
    (
        lambda: rx.concat(two(), 1, prepend="a"),
        "concat: prepend has dtype string, but must have dtype float32",
    ),
    (
        lambda: rx.concat([[[1], []]], 1, append=0.5),
        "append has dtype float32, but must have dtype int32",
    ),
    (lambda: rx.concat(np.uint8([[1]]), 1, append=[300]), "append holds 300, which uint8 cannot"),
    (
        lambda: rx.concat([two(), tf.constant([[1]])], 0),
        "values[0] has float32 and values[1] has int32",
    ),
    (lambda: rx.concat([np.int64([1]), np.int32([1])], 0), "dtypes differ"),
    (lambda: rx.tile(two(), [1.5, 1]), "tile: multiples must hold integers"),
    (lambda: rx.boolean_mask(two(), two()), "mask must have dtype bool"),
    (lambda: rx.softmax(tf.constant([1])), "softmax: logits must be floats"),
    (lambda: rx.reduce_sum([["a"], []], 1), "reduce_sum: the dtype string"),
    (lambda: rx.sort([1j]), "have no order"),
]

FOUND_BY_KERNELS = [
    (
        lambda: rx.map_values(tf.add, [[1, 2], [3]], [[1], [2, 3]]),
        "row 0 has length 2 in operands[0] and 1 in operands[1]",
    ),
    (
        lambda: rx.map_values(tf.add, two(), tf.ones([2, 2])),
        "row 1 has length 1 in operands[0] and 2",
    ),
    (
        lambda: rx.concat([items(1), tf.ones([2, 2, 1])], 2),
        "concat: row lengths differ in dimension 1: row 1",
    ),
    (
        lambda: rx.boolean_mask(two(), [[True], [True, True]]),
        "row 0 has length 2 in data and 1 in mask",
    ),
    (
        lambda: rx.take_along_axis([[1, 2], [3, 4, 5]], [[2], [0]]),
        "index 2 is outside row 0, which has length 2",
    ),
    (lambda: rx.take_along_axis(three(), [[-1], [-1], [0]]), "index -1 is outside row 1"),
    (
        lambda: rx.take_along_axis([[[1], []], [[2]]], [[[0]], [[], [0]]]),
        "row 0 has length 2 in input and 1 in indices",
    ),
    (
        lambda: rx.repeat(two(), [[1, 1], [-1]], 1),
        "repeats must not be negative, but one is -1 in row 1",
    ),
    (
        lambda: rx.embedding_bag([[1.0]], [[0], [], [0, 1]]),
        "id 1 in row 2 is outside params, which has 1 rows",
    ),
    (lambda: rx.embedding_bag([[1.0]], [[-1]]), "id -1 in row 0"),
]


def traced(call):
    return tf.function(call, autograph=False).get_concrete_function()


@pytest.mark.parametrize(
    ("call", "message", "kind"),
    [(*case, ValueError) for case in KNOWN_WHEN_TRACING]
    + [(*case, TypeError) for case in WRONG_DTYPE],
)
def test_eager_and_traced_calls_say_the_same(call, message, kind):
    for attempt in (call, lambda: traced(call)):
        with pytest.raises(kind, match=re.escape(message)):
            attempt()


@pytest.mark.parametrize(("call", "message"), FOUND_BY_KERNELS)
def test_kernel_errors(call, message):
    for attempt in (call, traced(call)):
        with pytest.raises(tf.errors.InvalidArgumentError, match=re.escape(message)):
            attempt()


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([0, 2, 1, 3], "must not decrease, but row 1 runs from 2 to 1"),
        ([0, -1, 1, 3], "must not decrease, but row 0 runs from 0 to -1"),
        ([1, 2, 2, 3], "must start with 0, not 1"),
        ([0, 1, 1, 2], "must end with the number of values, 3, not 2"),
        ([0, 1, 1, 4], "must end with the number of values, 3, not 4"),
        ([0, 2**63 - 1, -(2**63), 3], "must not decrease"),
    ],
)
def test_malformed_splits(splits, message):
    bad = unchecked([1.0, 2.0, 3.0], splits)
    for call in [
        lambda: rx.tile(bad, [1, 2]),
        lambda: rx.concat([three(), bad], 0),
        lambda: rx.map_values(tf.add, bad, tf.ones([3, 1])),
        lambda: rx.map_values(tf.add, bad, unchecked([4.0, 5.0, 6.0], splits)),
        lambda: rx.pack(bad, 2),
        lambda: rx.slice_rows(bad, 1),
        lambda: rx.take_along_axis(three(), tf.cast(bad, tf.int32)),
        lambda: rx.softmax(bad),
        lambda: rx.unique(bad),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=re.escape(message)):
            call()


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
@pytest.mark.parametrize(
    ("splits", "message"),
    [([1, 1, 3], "must start with 0"), ([0, 1, 4], "must end with"), ([0, 2, 3], "row 0 has")],
)
def test_splits_that_differ_from_another_operands_in_one_place(splits, message, dtype):
    good = unchecked([1.0, 2.0, 3.0], [0, 1, 3])
    other = unchecked([1.0, 2.0, 3.0], splits).with_row_splits_dtype(dtype)
    for operands in ([good, other], [other, good], [good] * 20 + [other]):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            rx.map_values(lambda *values: sum(values), *operands)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rx.tile(two(), [2**40, 2**40]), "overflows int64"),
        (lambda: rx.tile(two(), [1, 2**50]), "tile: the result needs"),
        (lambda: rx.tile(two().with_row_splits_dtype(tf.int32), [1, 2**30]), "too many for int32"),
        (lambda: rx.tile([["x" * 10**7], []], [10**6, 1]), "tile: the result needs"),
        (lambda: rx.repeat(two(), 2**62, 1), "overflows int64"),
        (lambda: rx.pack(two(), 2**50), "pack: the result needs"),
    ],
)
@pytest.mark.large
def test_sizes_that_cannot_be(call, message):
    with tf.device("CPU"), pytest.raises(tf.errors.OpError, match=message):
        call()
