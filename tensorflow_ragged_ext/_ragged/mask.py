"""Keeping the items that a mask chooses."""

from collections.abc import Mapping

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank, positive_axis
from tensorflow_ragged_ext._core.gradients import register_resizing
from tensorflow_ragged_ext._core.internals import new_partition
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, true_places
from tensorflow_ragged_ext._core.sizes import length_of, uniform_splits
from tensorflow_ragged_ext._core.stock import count_of, gather, require, same
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.items import Columns, Items

register_resizing("Mask")


def boolean_mask(data: TensorLike, mask: TensorLike, name: str | None = None) -> AnyTensor:
    """Keeps the items where `mask` is true, and all outer rows, as `tf.ragged.boolean_mask` does.

    Examples:
        >>> rx.boolean_mask([[1, 2], [3]], [[False, True], [False]]).to_list()
        [[2], []]

    Args:
        data: A tensor of any dtype, or a dict of columns.
        mask: Bools, with the shape of the first dimensions of `data`.
        name: A name for the op.

    Returns:
        A tensor of the rank of `data`, which is ragged along the last axis of `mask`.

    Raises:
        TypeError: If `mask` does not hold bools.
        ValueError: If the shapes differ.
        tf.errors.InvalidArgumentError: If the row lengths differ.
    """
    function = "boolean_mask"
    mask = convert(function, "mask", mask, tf.bool)
    if mask.dtype is not tf.bool:
        raise TypeError(f"{function}: mask must have dtype bool, not {mask.dtype.name}")
    axis = known_rank(function, "mask", mask) - 1
    if axis < 0:
        raise ValueError(f"{function}: mask must not be a scalar")
    if isinstance(data, Mapping):
        columns = Columns(function, "data", data, axis)
        return columns.restore(boolean_mask(columns.numbers, mask, name))
    data = convert(function, "data", data)
    positive_axis(function, "data", data, axis)
    items = Items(function, "data", data, axis)
    if axis == 0:
        kept, _ = ops.mask(
            items.tensor, uniform_splits(1, length_of(items.tensor)), mask, name=name
        )
        return items.restore(kept, [])
    (values, mask), partitions = align(
        function, {"data": items.tensor, "mask": mask}, axis, innermost=False
    )
    kept, splits = ops.mask(values, partitions[-1].row_splits(), mask, name=name)
    return items.restore(kept, [*partitions[:-1], new_partition(splits)])


@lowering("mask")
def _lower_mask(
    values: tf.Tensor, splits: tf.Tensor, mask: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values), "data")
    mask = require(same(count_of(mask), rows.items), "the shapes of data and mask differ", mask)
    places, kept = true_places(mask, rows.splits)
    return gather(values, places), kept
