"""Reductions of bools."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import convert_as
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.stock import as_column
from tensorflow_ragged_ext._ragged.group import reduce_along
from tensorflow_ragged_ext._ragged.rows import Along

tf.no_gradient("RaggedExt>ReduceBools")


def reduce_any(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = False,
) -> AnyTensor:
    """Whether any value along `axis` is true.

    Examples:
        >>> rx.reduce_any([[False, True], []], 1).numpy().tolist()
        [True, False]

    Args:
        input_tensor: Bools.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        Bools.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return reduce_bools("reduce_any", input_tensor, axis, keepdims, name, empty)


def reduce_all(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = True,
) -> AnyTensor:
    """Whether all values along `axis` are true.

    Examples:
        >>> rx.reduce_all([[False, True], []], 1).numpy().tolist()
        [False, True]

    Args:
        input_tensor: Bools.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        Bools.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return reduce_bools("reduce_all", input_tensor, axis, keepdims, name, empty)


def reduce_bools(
    function: str, input_tensor: TensorLike, axis: Any, keepdims: bool, name: str | None, empty: Any
) -> AnyTensor:
    """Also counts them, for "reduce_sum"."""
    tensor = convert(function, "input_tensor", input_tensor, tf.bool)
    if tensor.dtype is not tf.bool:
        raise TypeError(f"{function}: input_tensor must have dtype bool, not {tensor.dtype.name}")
    dtype = tf.int32 if function == "reduce_sum" else tf.bool
    fill = [convert_as(function, "empty", empty, dtype)]

    def reduce_rows(rows: Along) -> tf.Tensor:
        return ops.reduce_bools(rows.values, rows.splits, fill, function, rows.flat_axis, name=name)

    return reduce_along(function, tensor, axis, keepdims, reduce_rows)


@lowering("reduce_bools")
def _lower(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    empty: list[tf.Tensor],
    function: str,
    axis: int,
    *_: Any,
) -> tf.Tensor:
    flat, rows = along(values, splits, axis)
    result = rows.sum(tf.cast(flat, tf.int32))
    if function != "reduce_sum":
        result = result >= (1 if function == "reduce_any" else as_column(rows.lengths, result))
    return rows.per_row(rows.or_empty(result, empty[0]))
