"""Converts the arguments of the text functions, and checks their dtypes."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TensorLike, convert
from tensorflow_ragged_ext._core.internals import Partition, unpack
from tensorflow_ragged_ext._ragged.rows import checked_values

STRING = (tf.string,)
MAP_DTYPES = (tf.string, tf.variant)
OFFSET_DTYPES = (tf.int64, tf.int32)


def unpack_as(
    dtypes: tuple[tf.DType, ...], value: TensorLike, function: str, argument: str
) -> tuple[tf.Tensor, list[Partition]]:
    """Returns flat values of one of `dtypes`, the first for Python values, and row partitions."""
    values, partitions = unpack(convert(function, argument, value, dtypes[0]))
    values = checked_values(function, argument, values, partitions)
    if values.dtype not in dtypes:
        if values.shape.num_elements() == 0 and values.dtype.is_floating:
            # Empty lists become floats in tf.constant, tf.ragged.constant and NumPy.
            return tf.zeros(values.shape, dtypes[0]), partitions
        wanted = " or ".join(dtype.name for dtype in dtypes)
        raise TypeError(f"{function}: {argument} must be {wanted}, but is {values.dtype.name}")
    return values, partitions
