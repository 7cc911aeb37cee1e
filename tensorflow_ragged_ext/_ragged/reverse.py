"""Reversing rows."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import positive_axis, static_axes
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.stock import gather
from tensorflow_ragged_ext._ragged.items import Columns, Items
from tensorflow_ragged_ext._ragged.rows import Along
from tensorflow_ragged_ext._ragged.spread import OpRows


def reverse(tensor: TensorLike, axis: Any, name: str | None = None) -> AnyTensor:
    """Reverses each row along one or several axes, as `tf.reverse` does.

    Examples:
        >>> rx.reverse([[1, 2, 3], [], [4]], [1]).to_list()
        [[3, 2, 1], [], [4]]

    Args:
        tensor: A tensor of any dtype, or a dict of columns.
        axis: An axis, or a list of different ones.
        name: A name for the op.

    Returns:
        A tensor of the same rank and ragged rank.

    Raises:
        ValueError: If an axis is out of range, or is given twice.
    """
    if isinstance(tensor, Mapping):
        for one in static_axes("reverse", axis):
            columns = Columns("reverse", "tensor", tensor, one)
            tensor = columns.restore(reverse(columns.numbers, columns.axis, name))
        return tensor
    tensor = convert("reverse", "tensor", tensor)
    axes = [positive_axis("reverse", "tensor", tensor, one) for one in static_axes("reverse", axis)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"reverse: axis names a dimension twice: {axes}")
    for one in axes:
        items = Items("reverse", "tensor", tensor, one)
        rows = Along("reverse", "tensor", items.tensor, one)
        tensor = items.restore(
            ops.reverse(rows.values, rows.splits, rows.flat_axis, name=name), rows.partitions, 1
        )
    return tensor


@tf.RegisterGradient("RaggedExt>Reverse")
def _reverse(op: tf.Operation, gradient: Any) -> Gradients:
    rows = OpRows(op)
    return leading(op, ops.reverse(gradient, rows.splits, rows.axis))


@lowering("reverse")
def _lower_reverse(values: tf.Tensor, splits: list[tf.Tensor], axis: int) -> tf.Tensor:
    if not splits and values.shape.rank <= 8:  # The stock op takes no more.
        return tf.reverse(values, [axis])
    flat, rows = along(values, splits, axis)
    mirrored = rows.spread_indices(rows.starts + rows.limits - 1) - tf.range(rows.items)
    return rows.per_item(gather(flat, mirrored))
