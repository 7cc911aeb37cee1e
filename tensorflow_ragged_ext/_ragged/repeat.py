"""Repeating each item in its place."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank, positive_axis
from tensorflow_ragged_ext._core.dtypes import to_int64
from tensorflow_ragged_ext._core.gradients import register_resizing
from tensorflow_ragged_ext._core.internals import repack, static_shape, unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import EqualRows, Rows
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    product,
    reshape,
    sizes_of,
    uniform_splits,
)
from tensorflow_ragged_ext._core.stock import clipped, count_of, gather, require, result_size
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.items import Columns, Items
from tensorflow_ragged_ext._ragged.rows import checked_values, is_scalar, resized

register_resizing("Repeat", "per_position")


def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: str | None = None
) -> AnyTensor:
    """Repeats each item along `axis`, as `tf.repeat` does.

    Examples:
        >>> rx.repeat([[3, 1], [], [5]], 2, 1).to_list()
        [[3, 3, 1, 1], [], [5, 5]]
        >>> rx.repeat([[3, 1], [], [5]], [[0, 2], [], [1]], 1).to_list()
        [[1, 1], [], [5]]

    Args:
        input: A tensor of any dtype, or a dict of columns.
        repeats: A scalar; a vector with a count for each position along `axis`; or a count for
            each item, in the shape of `input` up to `axis`.
        axis: Any axis. By default the values are flattened first.
        name: A name for the op.

    Returns:
        A tensor that is ragged along `axis` if that was, or if each item has its own count.

    Raises:
        ValueError: If `repeats` has the wrong rank.
        tf.errors.InvalidArgumentError: If a count is negative, or the counts do not fit a row.
    """
    if isinstance(input, Mapping):
        columns = Columns("repeat", "input", input, axis)
        return columns.restore(repeat(columns.numbers, repeats, axis and columns.axis, name))
    tensor, repeats = convert("repeat", "input", input), to_int64("repeat", "repeats", repeats)
    values, partitions = unpack(tensor)
    if axis is None or static_shape(values) == ():
        values, partitions = flatten(checked_values("repeat", "input", values, partitions)), []
        tensor, axis = values, axis or 0
    axis = positive_axis("repeat", "input", tensor, axis)
    rank = 0 if type(repeats) is int else known_rank("repeat", "repeats", repeats)
    if rank not in (0, 1, axis + 1):
        raise ValueError(
            f"repeat: repeats has shape {repeats.shape}, but must be a scalar, a vector, or match "
            f"input, of shape {tensor.shape}, up to axis {axis}"
        )
    if axis > len(partitions) and rank < 2:
        values = checked_values("repeat", "input", values, partitions)
        return repack(_repeat_dense(values, repeats, axis - len(partitions), name), partitions)
    items = Items("repeat", "input", tensor, axis)
    copies = repeats if rank == 0 else None
    if axis == 0:
        return items.restore(_repeat_dense(items.tensor, repeats, 0, name), [], copies)
    if rank > 1:
        named = {"input": items.tensor, "repeats": repeats}
        (values, repeats), partitions = align("repeat", named, axis, innermost=False)
    else:
        values, partitions = unpack(items.tensor)
        values = checked_values("repeat", "input", values, partitions, innermost=False)
    values, splits = ops.repeat(values, partitions[-1].row_splits(), repeats, rank == 1, name=name)
    repeated = resized(splits, partitions[-1], lambda n, times: n * max(times, 0), repeats)
    return items.restore(values, [*partitions[:-1], repeated], copies)


def _repeat_dense(values: tf.Tensor, repeats: Any, axis: int, name: str | None) -> tf.Tensor:
    """Takes the dimensions up to `axis` as rows of one length."""
    sizes, per_position = sizes_of(values), not is_scalar(repeats)
    outer, length, item = sizes[:axis], product(sizes[axis : axis + 1]), sizes[axis + 1 :]
    count, static_length = product(outer) * length, values.shape[axis]
    if (
        per_position
        and static_length is not None
        and repeats.shape[0] not in (None, 1, static_length)
    ):
        raise ValueError(
            f"repeat: repeats has shape {repeats.shape}, but must be a scalar or have one entry "
            f"for each item: shape ({static_length},)"
        )
    splits = uniform_splits(product(outer), length) if per_position else uniform_splits(1, count)
    items = reshape(values, chain([count], item)) if axis else values
    result = ops.repeat(items, splits, repeats, per_position, name=name)[0]
    known = repeats if type(repeats) is int else tf.get_static_value(repeats)
    if known is not None and static_length is not None:
        counts = np.ravel(known)
        repeated = static_length = max(int(counts.sum()), 0) * (
            static_length if counts.size == 1 else 1
        )
    else:
        scale = tf.where(tf.equal(tf.size(repeats), 1), tf.cast(length, tf.int64), 1)
        repeated, static_length = tf.reduce_sum(tf.cast(repeats, tf.int64)) * scale, None
    if axis:
        result = reshape(result, chain(outer, [repeated], item))
    if values.shape.rank is not None:
        result.set_shape([*values.shape[:axis], static_length, *values.shape[axis + 1 :]])
    return result


@lowering("repeat")
def _lower_repeat(
    values: tf.Tensor, splits: tf.Tensor, repeats: tf.Tensor, per_position: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values))
    known = tf.get_static_value(repeats)
    if known is None or (known < 0).any():
        repeats = require(repeats >= 0, "repeats must not be negative", repeats)
    if repeats.shape.num_elements() == 1:
        each = result_size(tf.reshape(repeats, []) if known is None else known.item(), "repeats")
        copies: Any = EqualRows([rows.items], each)
        copies.items = result_size(tf.cast(rows.items, tf.int64) * tf.cast(each, tf.int64))
        return copies.spread(values), rows.splits * each
    size = count_of(repeats)
    fits = tf.equal(size, 1) | tf.equal(rows.lengths if per_position else rows.items, size)
    counts = require(fits, "repeats must have one entry for each item of a row", clipped(repeats))
    if per_position:
        counts = gather(counts, tf.range(rows.items) % tf.maximum(size, 1))
    counts = tf.broadcast_to(counts, [rows.items])
    total = result_size(tf.reduce_sum(tf.cast(counts, tf.int64)), "repeats")
    copies = Rows.of_lengths(counts, total)
    return copies.spread(values), gather(copies.splits, rows.splits)
