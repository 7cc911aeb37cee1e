"""Repeats the calls of property tests with ragged operands written as users write them."""

import functools
import itertools
import zlib
from unittest import mock

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import assert_equals, pick

LARGEST = 3000
#: A list passed to these is the list of their operands.
TAKE_SEVERAL = ("concat", "stack", "pack")
PYTHON_DTYPES = (tf.int32, tf.float32, tf.string, tf.bool)


def rewritten(tensor, rng):
    """The same rows in lists, tuples, arrays, object arrays or a mixture of them."""
    if not isinstance(tensor, tf.RaggedTensor) or tensor.dtype is tf.variant:
        return tensor
    items = tensor.flat_values.numpy()
    # Without values a list cannot show its depth, nor can it say that a dimension is uniform.
    if not 0 < items.size < LARGEST or any(
        n is not None for n in tensor.shape[1 : tensor.ragged_rank + 1]
    ):
        return tensor
    is_plain = items.ndim == 1 and tensor.dtype in PYTHON_DTYPES
    leaves = pick(
        rng,
        [[np.asarray], [np.asarray, tf.constant], [_plain], [_plain, np.asarray]][
            : 4 if is_plain else 2
        ],
    )
    containers = pick(rng, [[list], [tuple], [_object_array], [list, tuple, _object_array]])
    for splits in tensor.nested_row_splits[::-1]:
        wrap = leaves if isinstance(items, np.ndarray) else containers
        bounds = splits.numpy()
        items = [
            pick(rng, wrap)(items[a:b]) if a < b or rng.random() < 0.5 else []
            for a, b in itertools.pairwise(bounds)
        ]
    return pick(rng, containers)(items)


def _plain(row):
    return row.tolist()


def _object_array(items):
    array = np.empty(len(items), object)
    for i, item in enumerate(items):
        array[i] = item
    return array


def _in_both_forms(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        expected = function(*args, **kwargs)
        if not tf.executing_eagerly():
            return expected
        if function.__name__ in TAKE_SEVERAL and args and not isinstance(args[0], list | tuple):
            args = ([args[0]], *args[1:])
        given = tf.nest.flatten((args, kwargs))
        shapes = [each.flat_values.shape for each in given if isinstance(each, tf.RaggedTensor)]
        rng = np.random.default_rng(zlib.crc32(str(shapes).encode()))
        args, kwargs = tf.nest.map_structure(lambda each: rewritten(each, rng), (args, kwargs))
        actual = function(*args, **kwargs) if shapes else expected
        for ours, right in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
            if ours is not right and getattr(right, "dtype", tf.variant) is not tf.variant:
                assert ours.dtype == right.dtype
                assert_equals(ours, right)
        return expected

    return call


def checking_all_forms():
    functions = {
        name: getattr(rx, name) for name in rx.__all__ if name.islower() and "arrow" not in name
    }
    return mock.patch.multiple(
        rx, **{name: _in_both_forms(f) for name, f in functions.items() if callable(f)}
    )
