"""Converts the arguments of the text functions, and checks their dtypes."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TensorLike, convert
from tensorflow_ragged_ext._core.internals import Partition, unpack
from tensorflow_ragged_ext._ragged.rows import checked_values

STRING = (tf.string,)
MAP_DTYPES = (tf.string, tf.variant)
OFFSET_DTYPES = (tf.int64, tf.int32)

#: Flat values, and their row partitions.
type Unpacked = tuple[tf.Tensor, list[Partition]]


def unpack_as(
    dtypes: tuple[tf.DType, ...], value: TensorLike, function: str, argument: str
) -> Unpacked:
    """Returns flat values of one of `dtypes`, the first for Python values, and row partitions.

    It leaves the row splits unchecked: an op that gets them, through `op_inputs`, checks them.
    """
    values, partitions = unpack(convert(function, argument, value, dtypes[0]))
    if values.dtype not in dtypes:
        if values.shape.num_elements() == 0 and values.dtype.is_floating:
            # Empty lists become floats in tf.constant, tf.ragged.constant and NumPy.
            return tf.zeros(values.shape, dtypes[0]), partitions
        wanted = " or ".join(dtype.name for dtype in dtypes)
        raise TypeError(f"{function}: {argument} must be {wanted}, but is {values.dtype.name}")
    return values, partitions


def unpack_strings(function: str, input: TensorLike) -> Unpacked:
    """For an op that gets only the flat strings, so their row splits are checked here."""
    values, partitions = unpack_as(STRING, input, function, "input")
    return checked_values(function, "input", values, partitions), partitions


def op_inputs(*operands: Unpacked) -> list[tf.Tensor | list[tf.Tensor]]:
    """Each operand as the two inputs that an op has for it: its values, and all its row splits."""
    inputs = []
    for values, partitions in operands:
        inputs += [values, [partition.row_splits() for partition in partitions]]
    return inputs
