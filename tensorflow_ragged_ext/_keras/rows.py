"""Brings a layer's input into the rows that the layer works along."""

from typing import Any

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx

#: A RaggedTensor, Tensor, NumPy array, nested list or scalar.
type TensorLike = Any
#: A RaggedTensor or a Tensor.
type AnyTensor = Any

TENSOR_TYPES = (tf.Tensor, tf.RaggedTensor)


def as_tensor(value: TensorLike) -> AnyTensor:
    """Converts as every public function does. A list's rows stay rows, even of equal length."""
    if isinstance(value, TENSOR_TYPES):
        return value
    tensor = rx.map_values(tf.identity, value)
    if isinstance(tensor, tf.Tensor) and (axis := _row_axis(value)) > 1:
        return tf.RaggedTensor.from_tensor(tensor, ragged_rank=axis)
    return tensor


def is_container(value: Any) -> bool:
    """Whether the value is a list, a tuple or an object array, whose items may be anything."""
    if isinstance(value, np.ndarray):
        return bool(value.dtype == object and value.ndim > 0)
    return isinstance(value, list | tuple)


def _row_axis(value: Any) -> int:
    """The axis along which the innermost lists run, or the arrays inside them."""
    axis = -1
    while is_container(value):
        axis += 1
        value = value[0] if len(value) else None
    return axis + (len(getattr(value, "shape", ())) > 0)


def as_list(operands: Any) -> list[Any]:
    """The operands of an argument that may be one or several."""
    return list(operands) if isinstance(operands, list | tuple) else [operands]


def ragged_rank(tensor: AnyTensor) -> int:
    return int(tensor.ragged_rank) if isinstance(tensor, tf.RaggedTensor) else 0


def flat_values(tensor: AnyTensor) -> tf.Tensor:
    return tensor.flat_values if isinstance(tensor, tf.RaggedTensor) else tensor


def with_flat_values(tensor: AnyTensor, values: AnyTensor) -> AnyTensor:
    return tensor.with_flat_values(values) if isinstance(tensor, tf.RaggedTensor) else values


def with_items(layer: str, value: TensorLike, item_shape: list[int] | None) -> TensorLike:
    """Makes the last dimensions dense with `item_shape`, and all others ragged."""
    if item_shape is None or value is None:
        return value
    tensor = as_tensor(value)
    rank, partitions = tensor.shape.rank, ragged_rank(tensor)
    if rank is None or rank <= 2:
        return tensor
    axis = rank - 1 - len(item_shape)
    if axis < 1 or partitions == axis:
        return tensor
    if partitions > axis:
        return _with_dense_items(layer, tensor, axis, item_shape)
    splits_dtype = tensor.row_splits.dtype if partitions else tf.int64
    divided = tf.RaggedTensor.from_tensor(
        flat_values(tensor), ragged_rank=axis - partitions, row_splits_dtype=splits_dtype
    )
    return with_flat_values(tensor, divided)


def _with_dense_items(
    layer: str, tensor: tf.RaggedTensor, axis: int, item_shape: list[int]
) -> tf.RaggedTensor:
    if axis > 1:
        return tensor.with_values(_with_dense_items(layer, tensor.values, axis - 1, item_shape))
    items = tensor.values
    checks = [
        tf.debugging.assert_equal(
            lengths,
            tf.constant(size, lengths.dtype),
            f"{layer}: the model's Input has items of shape {item_shape}, but these differ",
        )
        for lengths, size in zip(items.nested_row_lengths(), item_shape, strict=False)
    ]
    with tf.control_dependencies(checks):
        return tensor.with_values(tf.reshape(items.flat_values, [items.nrows(), *item_shape]))
