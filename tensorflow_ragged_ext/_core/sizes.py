"""Arithmetic on shapes. It stays in NumPy where sizes are known, which saves an eager call ops."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import constant, static_shape
from tensorflow_ragged_ext._core.portable import is_lowering

#: An int64 vector, as an array or a tensor.
type Sizes = Any
#: An int64 scalar, as a number or a tensor.
type Size = Any


def sizes_of(tensor: tf.Tensor) -> Sizes:
    shape = static_shape(tensor)
    unknown = shape is None or None in shape
    return tf.shape(tensor, tf.int64) if unknown else np.array(shape, np.int64)


def length_of(tensor: tf.Tensor) -> Size:
    """The size of the first dimension."""
    shape = static_shape(tensor)
    return shape[0] if shape and shape[0] is not None else tf.shape(tensor, tf.int64)[0]


def zeros(sizes: Sizes, dtype: tf.DType) -> tf.Tensor:
    # TFLite's converter fails on the int32 shape of a tensor that was filled to int64 sizes.
    return tf.zeros(tf.cast(sizes, tf.int32) if is_lowering() else sizes, dtype)


def with_shape(tensor: tf.Tensor, shape: Any) -> tf.Tensor:
    """States a shape that the tensor is known to have. TFLite lacks `tf.ensure_shape`."""
    if not is_lowering():
        return tensor if tf.executing_eagerly() else tf.ensure_shape(tensor, shape)
    tensor = tf.identity(tensor)
    tensor.set_shape(shape)
    return tensor


def product(sizes: Sizes) -> Size:
    return tf.reduce_prod(sizes) if isinstance(sizes, tf.Tensor) else math.prod(sizes.tolist())


def chain(*parts: Any) -> Sizes:
    """Joins shapes, and lists of sizes."""
    if any(isinstance(part, tf.Tensor) for part in tf.nest.flatten(parts)):
        return tf.concat([tf.convert_to_tensor(part, tf.int64) for part in parts], 0)
    return np.array([size for part in parts for size in part], np.int64)


def reshape(tensor: tf.Tensor, sizes: Sizes) -> tf.Tensor:
    """As `tf.reshape`, whose Python side takes longer than the op."""
    if isinstance(sizes, np.ndarray) and static_shape(tensor) == tuple(sizes):
        return tensor
    return tf.raw_ops.Reshape(tensor=tensor, shape=sizes)


def flatten(tensor: tf.Tensor) -> tf.Tensor:
    return tensor if len(static_shape(tensor) or ()) == 1 else reshape(tensor, np.array([-1]))


def numbers_below(limit: Size) -> tf.Tensor:
    """As `tf.range`, in int64."""
    zero, one = constant(0, tf.int64), constant(1, tf.int64)
    return tf.raw_ops.Range(start=zero, limit=tf.convert_to_tensor(limit, tf.int64), delta=one)


def uniform_splits(rows: Size, length: Size) -> tf.Tensor:
    if type(rows) is int and rows == 1:
        return tf.convert_to_tensor(chain([0, length]))
    return numbers_below(rows + 1) * length
