"""Turns what users pass into tensors, ragged tensors and axes."""

from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._internals import new_partition, repack, unpack

#: A RaggedTensor, Tensor, NumPy array, nested list or scalar.
TensorLike: TypeAlias = Any
#: A RaggedTensor or a Tensor.
AnyTensor: TypeAlias = Any

TENSOR_TYPES = (tf.RaggedTensor, tf.Tensor)


def convert(value: TensorLike, dtype_hint: tf.DType | None = None) -> AnyTensor:
    """Returns a Tensor, or a RaggedTensor where rows differ in length.

    Python values take `dtype_hint` if it can hold them.
    """
    if isinstance(value, TENSOR_TYPES):
        return value
    if isinstance(value, tf.compat.v1.ragged.RaggedTensorValue):
        return repack(convert(value.values), [new_partition(convert(value.row_splits))])
    if has_dtype(value):
        return tf.convert_to_tensor(value)
    try:
        return tf.convert_to_tensor(value, dtype_hint=dtype_hint)
    except (ValueError, tf.errors.InvalidArgumentError):
        if not isinstance(value, list | tuple | np.ndarray):
            raise
    return _convert_ragged(value, dtype_hint)


def has_dtype(value: TensorLike) -> bool:
    """Whether the value brings its own dtype, as Python numbers and lists do not."""
    return hasattr(value, "dtype") and not (isinstance(value, np.ndarray) and value.dtype == object)


def _convert_ragged(rows: Any, dtype_hint: tf.DType | None) -> AnyTensor:
    if all(isinstance(row, TENSOR_TYPES) for row in rows):
        return tf.ragged.stack(list(rows))
    partitions = []
    while any(nested := [_is_row(row) for row in rows]):
        if not all(nested):
            raise ValueError("all values in a nested list must be at the same depth")
        splits = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        partitions.append(new_partition(tf.constant(splits)))
        rows = [item for row in rows for item in row]
    return repack(tf.convert_to_tensor(list(rows), dtype_hint=dtype_hint), partitions)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def with_flat_values(like: AnyTensor, values: tf.Tensor) -> AnyTensor:
    """Returns `values` under the row partitions of `like`, if it has any."""
    return repack(values, unpack(like)[1])
