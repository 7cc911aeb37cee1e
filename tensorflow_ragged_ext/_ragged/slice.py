"""Keeping one stretch of each row."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import positive_axis, row_axis
from tensorflow_ragged_ext._core.dtypes import to_int64
from tensorflow_ragged_ext._core.gradients import register_resizing
from tensorflow_ragged_ext._core.internals import unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import is_lowering, lowering
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.stock import clipped, count_of, dims, gather
from tensorflow_ragged_ext._ragged.align import align, align_by_row
from tensorflow_ragged_ext._ragged.items import Columns, Items
from tensorflow_ragged_ext._ragged.rows import checked_values, is_scalar, resized

register_resizing("Slice")


def slice_rows(
    input: TensorLike,
    start: TensorLike = None,
    stop: TensorLike = None,
    name: str | None = None,
    *,
    axis: int | None = None,
) -> AnyTensor:
    """`row[start:stop]` for each row along `axis`, by Python's rules for slices.

    Examples:
        >>> rx.slice_rows([[1, 2, 3], [4]], -2).to_list()
        [[2, 3], [4]]
        >>> rx.slice_rows([[1, 2, 3], [4]], stop=[1, 0]).to_list()
        [[1], []]
        >>> rx.slice_rows([[[1], [2, 3]], [[4]]], -1, axis=1).to_list()
        [[[2, 3]], [[4]]]

    Args:
        input: A tensor of any dtype, or a dict of columns.
        start: A scalar, or one entry for each row. By default each row's start.
        stop: Likewise. By default each row's end.
        name: A name for the op.
        axis: Any axis. By default the innermost ragged one, or the last of a dense tensor.

    Returns:
        A tensor that is ragged along `axis`, unless that was dense and the bounds are scalars.

    Raises:
        ValueError: If a bound has the wrong shape.
    """
    function = "slice_rows"
    if isinstance(input, Mapping):
        columns = Columns(function, "input", input, axis)
        return columns.restore(slice_rows(columns.numbers, start, stop, name, axis=columns.axis))
    tensor = convert(function, "input", input, None, -1 if axis is None else None)
    axis = (
        row_axis(function, "input", tensor)
        if axis is None
        else positive_axis(function, "input", tensor, axis)
    )
    bounds = {
        "start": to_int64(function, "start", 0 if start is None else start),
        "stop": to_int64(function, "stop", 2**63 - 1 if stop is None else stop),
    }
    return slice_along(function, tensor, bounds, axis, name)


def slice_along(
    function: str, tensor: AnyTensor, bounds: dict[str, Any], axis: int, name: str | None
) -> AnyTensor:
    """As `slice_rows`, given the start and the stop by the names that errors should use."""
    if axis == 0:
        for key, bound in bounds.items():
            if type(bound) is not int and bound.shape.rank:
                raise ValueError(f"{function}: axis 0 is one row, so {key} must be a scalar")
    items = Items(function, "input", tensor, axis)
    values, partitions = unpack(items.tensor)
    if axis == 0 or (axis > len(partitions) and all(map(is_scalar, bounds.values()))):
        values = checked_values(function, "input", values, partitions)
        with tf.name_scope(name or function):
            ends = [tf.cast(bound, tf.int64) for bound in bounds.values()]
            if is_lowering() and values.shape.rank:  # TFLite fails on a bound beyond the row.
                size = dims(values)[axis - len(partitions)]
                ends = [_in_row(clipped(end), size) for end in ends]
            kept = slice(*ends)
            return items.restore(
                values[(*[slice(None)] * (axis - len(partitions)), kept)], partitions
            )
    if axis > 1 or not partitions:
        (values,), partitions = align(function, {"input": items.tensor}, axis, innermost=False)
    flats, outer, splits = align_by_row(function, bounds, partitions)
    values, splits = ops.slice(values, splits, *flats, function, name=name)
    kept = resized(splits, partitions[-1], lambda n, a, b: len(range(n)[a:b]), *bounds.values())
    return items.restore(values, [*outer, kept])


def _in_row(bound: tf.Tensor, length: Any) -> tf.Tensor:
    inside = tf.minimum(bound, length)
    return tf.where(bound < 0, tf.maximum(inside + length, 0), inside)


@lowering("slice")
def _lower_slice(
    values: tf.Tensor, splits: tf.Tensor, start: tf.Tensor, stop: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values))
    first, last = (
        _in_row(clipped(rows.one_each(*given)), rows.lengths)
        for given in (("start", start), ("stop", stop))
    )
    kept = Rows.of_lengths(tf.maximum(last - first, 0))
    return gather(values, kept.counting_from(rows.starts + first)), kept.splits
