"""The layer that reduces each row."""

import math
from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RowLayer, check_choice, saveable, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import after_pooling, mask_of, spread
from tensorflow_ragged_ext._keras.rows import (
    AnyTensor,
    TensorLike,
    as_tensor,
    flat_values,
    ragged_rank,
    with_flat_values,
    with_items,
)


@saveable
class Pool(RowLayer):
    """Reduces each row to one item. Items under a Keras mask are left out.

    Examples:
        >>> rx.layers.Pool("mean")(tf.ragged.constant([[1.0, 3.0], []])).numpy().tolist()
        [2.0, 0.0]

    Args:
        combiner: "sum", "mean", "max", "min", or "sqrtn": the sum over the root of the count.
        axis: The axis to reduce. By default the innermost ragged one; for a dense input 1, or 0
            for a vector.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on numbers: a tensor without `axis`, with zeros for an empty row. It has the input's
        dtype, except that the mean of integers is a float.

    Raises:
        ValueError: If the combiner is unknown, or `axis` is out of range.
        TypeError: If the input does not hold numbers, or for "sqrtn" floats.
    """

    def __init__(self, combiner: str = "mean", *, axis: int | None = None, **kwargs: Any) -> None:
        check_choice("Pool", "combiner", combiner, ["sum", "mean", "sqrtn", "max", "min"])
        super().__init__({"combiner": combiner, "axis": axis}, **kwargs)

    def call(
        self, inputs: TensorLike, item_shape: list[int] | None = None, mask: TensorLike = None
    ) -> AnyTensor:
        combiner, axis = self._options.combiner, self._options.axis
        mask = mask_of(inputs, unseal(mask))
        tensor = as_tensor(with_items(self.name, unseal(inputs), item_shape))
        if combiner == "sqrtn" and not tensor.dtype.is_floating:
            raise TypeError(f"Pool: sqrtn needs floats, not {tensor.dtype.name}")
        if axis is None:
            axis = ragged_rank(tensor) or (0 if tensor.shape.rank == 1 else 1)
        if mask is None:
            return _pool(tensor, combiner, axis)
        if -tensor.shape.rank <= axis < 0:
            axis += tensor.shape.rank
        return attach_mask(_pool_masked(tensor, mask, combiner, axis), after_pooling(mask, axis))


def _pool(tensor: AnyTensor, combiner: str, axis: int) -> AnyTensor:
    if combiner != "sqrtn":
        return getattr(rx, f"reduce_{combiner}")(tensor, axis)
    return _scaled_sum(tensor, tf.ones_like(tensor, tf.int32), combiner, axis, tensor.dtype)


def _scaled_sum(
    tensor: AnyTensor, present: AnyTensor, combiner: str, axis: int, dtype: tf.DType
) -> AnyTensor:
    """Divides the sum by the count of what is `present`, or by its root."""
    # In half precision, the sum overflows long before the result does.
    wide = dtype if dtype.size >= 4 else tf.float32
    total = rx.reduce_sum(tf.cast(tensor, wide), axis)
    count = tf.maximum(flat_values(rx.reduce_sum(present, axis)), 1)
    count = tf.cast(count, wide.real_dtype)
    divisor = tf.cast(tf.sqrt(count) if combiner == "sqrtn" else count, wide)
    return with_flat_values(total, tf.cast(flat_values(total) / divisor, dtype))


def _pool_masked(tensor: AnyTensor, mask: AnyTensor, combiner: str, axis: int) -> AnyTensor:
    if axis >= mask.shape.rank:
        return _pool(tensor, combiner, axis)
    if axis == mask.shape.rank - 1 and axis <= ragged_rank(tensor) + 1:
        return _pool(rx.boolean_mask(tensor, mask), combiner, axis)

    # Dropping items would shift the columns or make a dense result ragged, so they are replaced.
    present = spread(mask, tensor, tensor.shape.rank)
    zero = tf.zeros([], tensor.dtype)
    if combiner in ("max", "min"):
        pooled = _pool(_where(present, tensor, _neutral(combiner, tensor.dtype)), combiner, axis)
        return _where(rx.reduce_max(present, axis), pooled, zero)
    zeroed = _where(present, tensor, zero)
    if combiner == "sum":
        return _pool(zeroed, combiner, axis)
    dtype = tensor.dtype
    if dtype.is_integer:
        dtype = tf.float32 if dtype.size <= 2 else tf.float64
    return _scaled_sum(zeroed, tf.cast(present, tf.int32), combiner, axis, dtype)


def _neutral(combiner: str, dtype: tf.DType) -> tf.Tensor:
    """The value that changes no maximum, or no minimum."""
    if dtype.is_integer:
        lowest, highest = dtype.min, dtype.max
    else:
        lowest, highest = (False, True) if dtype.is_bool else (-math.inf, math.inf)
    return tf.constant(lowest if combiner == "max" else highest, dtype)


def _where(condition: AnyTensor, tensor: AnyTensor, other: tf.Tensor) -> AnyTensor:
    return with_flat_values(tensor, tf.where(flat_values(condition), flat_values(tensor), other))
