"""Between Keras's symbolic tensors and TensorFlow's specs and tensors."""

from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import repack, unpack
from tensorflow_ragged_ext._core.layout import align


def to_spec(symbolic: keras.KerasTensor) -> tf.TypeSpec:
    """The spec of what will be fed. `Input(ragged=True)` is ragged up to its last unknown size."""
    shape = symbolic.shape
    if not symbolic.ragged or len(shape) < 2:
        return tf.TensorSpec(shape, symbolic.dtype)
    last_unknown = max(axis for axis, size in enumerate(shape) if size is None or axis == 1)
    return tf.RaggedTensorSpec(
        shape,
        symbolic.dtype,
        ragged_rank=symbolic.ragged_rank or last_unknown,
        row_splits_dtype=symbolic.row_splits_dtype or tf.int64,
    )


def to_symbolic(tensor: Any) -> keras.KerasTensor:
    ragged = isinstance(tensor, tf.RaggedTensor)
    return keras.KerasTensor(
        tuple(tensor.shape),
        tensor.dtype.name,
        ragged=ragged,
        ragged_rank=tensor.ragged_rank if ragged else None,
        row_splits_dtype=tensor.row_splits.dtype.name if ragged else None,
    )


def item_shape_of(symbolic: keras.KerasTensor) -> list[int] | None:
    """The sizes after the innermost ragged axis, if there is one and they are known."""
    spec = to_spec(symbolic)
    if not isinstance(spec, tf.RaggedTensorSpec):
        return None
    item = spec.shape[spec.ragged_rank + 1 :]
    return list(item) if item.is_fully_defined() else None


def with_items(layer: str, inputs: Any, item_shape: list[int] | None) -> Any:
    """Makes the last dimensions of each tensor dense with `item_shape`, and all others ragged."""
    if item_shape is None or inputs is None:
        return inputs
    if isinstance(inputs, list | tuple):
        return [with_items(layer, each, item_shape) for each in inputs]
    values, partitions = unpack(inputs)
    if values.shape.rank is None:
        return inputs
    axis = len(partitions) + values.shape.rank - 1 - len(item_shape)
    if axis < 1 or len(partitions) == axis or (values.shape.rank == 2 and not partitions):
        return inputs
    if len(partitions) < axis:
        (values,), partitions = align(layer, {"the input": inputs}, axis)
        return repack(values, partitions)
    count = tf.size(partitions[axis].row_splits(), tf.int64) - 1
    expected = tf.zeros([count, *item_shape], tf.bool)
    named = {"the items": repack(values, partitions[axis:]), "the Input's items": expected}
    (values, _), _ = align(layer, named, len(partitions) - axis)
    return repack(tf.reshape(values, [count, *item_shape]), partitions[:axis])
