"""Turns what users pass into tensors, ragged tensors and axes."""

from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import new_partition, repack, unpack

#: A RaggedTensor, Tensor, NumPy array, nested list or scalar.
TensorLike: TypeAlias = Any
#: A RaggedTensor or a Tensor.
AnyTensor: TypeAlias = Any

TENSOR_TYPES = (tf.RaggedTensor, tf.Tensor)
TF_TYPES = (*TENSOR_TYPES, tf.Variable)
PYTHON_SCALARS = frozenset({bool, int, float, complex, str, bytes})


def convert(value: TensorLike, dtype_hint: tf.DType | None = None) -> AnyTensor:
    """Returns a Tensor, or a RaggedTensor where rows differ in length.

    Python values take `dtype_hint` if it can hold them. Arrays and tensors keep their dtype, also
    inside a list.
    """
    if isinstance(value, TENSOR_TYPES):
        return value
    if isinstance(value, tf.compat.v1.ragged.RaggedTensorValue):
        return repack(convert(value.values), [new_partition(convert(value.row_splits))])
    if _is_array(value):
        return tf.convert_to_tensor(value)
    if not has_dtype(value):
        try:
            return tf.convert_to_tensor(value, dtype_hint=dtype_hint)
        except (ValueError, tf.errors.InvalidArgumentError):
            if not _is_row(value):
                raise
    return _convert_rows(list(value), dtype_hint)


def has_dtype(value: TensorLike) -> bool:
    """Whether the value brings its own dtype, as Python numbers and lists of them do not."""
    if isinstance(value, list | tuple):
        leaves = tf.nest.flatten(value)
        return not {*map(type, leaves)} <= PYTHON_SCALARS and any(map(_is_array, leaves))
    return _is_array(value)


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and not (isinstance(value, np.ndarray) and value.dtype == object)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _convert_rows(rows: list[Any], dtype_hint: tf.DType | None) -> AnyTensor:
    if tensors := [row for row in rows if isinstance(row, TF_TYPES)]:
        return _stack_tensors([convert(row, tensors[0].dtype) for row in rows])
    if rows and all(map(_is_array, rows)):
        shapes = {row.shape for row in rows}
        if len(shapes) == 1:
            return tf.convert_to_tensor(np.stack(rows))
        if () not in shapes and len({shape[1:] for shape in shapes}) == 1:
            return _divide(tf.convert_to_tensor(np.concatenate(rows)), rows)
    if not any(nested := [_is_row(row) for row in rows]):
        scalars = np.array(rows) if has_dtype(rows) else rows
        return tf.convert_to_tensor(scalars, dtype_hint=None if has_dtype(rows) else dtype_hint)
    if not all(nested):
        raise ValueError("all values in a nested list must be at the same depth")
    items = _convert_rows([item for row in rows for item in row], dtype_hint)
    if isinstance(items, tf.Tensor) and len(set(map(len, rows))) == 1 and has_dtype(rows):
        return tf.reshape(items, [len(rows), len(rows[0]), *tf.unstack(tf.shape(items))[1:]])
    return _divide(items, rows)


def _divide(items: AnyTensor, rows: list[Any]) -> tf.RaggedTensor:
    values, inner = unpack(items)
    splits = tf.constant(np.cumsum([0, *map(len, rows)]), inner[0].dtype if inner else tf.int64)
    return repack(values, [new_partition(splits), *inner])


def _stack_tensors(rows: list[AnyTensor]) -> AnyTensor:
    if len({row.dtype for row in rows}) > 1:
        raise TypeError(f"the rows of a list differ in dtype: {[row.dtype.name for row in rows]}")
    if all(isinstance(row, tf.Tensor) for row in rows):
        shape = rows[0].shape
        if shape.is_fully_defined() and all(row.shape == shape for row in rows):
            return tf.stack(rows)
        if shape[1:].is_fully_defined() and all(row.shape[1:] == shape[1:] for row in rows):
            lengths = tf.stack([tf.shape(row, tf.int64)[0] for row in rows])
            return tf.RaggedTensor.from_row_lengths(tf.concat(rows, 0), lengths, validate=False)
    return tf.ragged.stack(rows)


def with_flat_values(like: AnyTensor, values: tf.Tensor) -> AnyTensor:
    """Returns `values` under the row partitions of `like`, if it has any."""
    return repack(values, unpack(like)[1])
