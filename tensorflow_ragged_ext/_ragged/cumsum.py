"""Running sums along any axis."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import positive_axis
from tensorflow_ragged_ext._core.dtypes import cast, check_number_dtype, in_kernel_dtype, widened
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import SHORT, Rows, along
from tensorflow_ragged_ext._ragged.group import rows_along
from tensorflow_ragged_ext._ragged.spread import OpRows


def cumsum(
    x: TensorLike,
    axis: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> AnyTensor:
    """The running sum of each row along `axis`, as `tf.cumsum` defines it.

    Examples:
        >>> rx.cumsum([[1e8], [1.0, 2.0, 3.0]], 1).to_list()
        [[100000000.0], [1.0, 3.0, 6.0]]

    Args:
        x: Numbers, complex ones too. Bools count, as int32.
        axis: Any one axis.
        exclusive: Whether each sum leaves out the value in its own place.
        reverse: Whether the sums run from the end of the row.
        name: A name for the op.

    Returns:
        The sums, in the shape and dtype of `x`.

    Raises:
        TypeError: If the dtype is not supported.
        ValueError: If `axis` is out of range.
    """
    tensor = convert("cumsum", "x", x)
    check_number_dtype("cumsum", tensor.dtype)
    if tensor.dtype is tf.bool:
        tensor = cast(tensor, tf.int32)
    rows = rows_along("cumsum", "x", tensor, [positive_axis("cumsum", "x", tensor, axis)], False)

    def scan(values: tf.Tensor) -> tf.Tensor:
        return ops.cumsum(
            values, rows.splits, rows.flat_axis, bool(exclusive), bool(reverse), name=name
        )

    return rows.same_shape(in_kernel_dtype(scan, rows.values))


@tf.RegisterGradient("RaggedExt>Cumsum")
def _cumsum(op: tf.Operation, gradient: Any) -> Gradients:
    rows, exclusive, reverse = OpRows(op), op.get_attr("exclusive"), op.get_attr("reverse")
    return leading(op, ops.cumsum(gradient, rows.splits, rows.axis, exclusive, not reverse))


@lowering("cumsum")
def _lower_cumsum(
    values: tf.Tensor, splits: list[tf.Tensor], axis: int, exclusive: bool, reverse: bool
) -> tf.Tensor:
    # XLA's scan takes only signed integers, which wrap in the same way.
    flat = cast(values, tf.int64) if values.dtype.is_unsigned else widened(values)
    if not splits and (values.dtype.is_integer or (values.shape[axis] or SHORT + 1) <= SHORT):
        return cast(tf.cumsum(flat, axis, exclusive, reverse), values.dtype)
    flat, given = along(flat, splits, axis)
    rows = Rows(given.items - given.splits[::-1], given.items) if reverse else given
    sums = rows.scan(flat[::-1] if reverse else flat, exclusive)
    return given.per_item(cast(sums[::-1] if reverse else sums, values.dtype))
