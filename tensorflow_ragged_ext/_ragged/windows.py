"""Dividing each row into groups, which adds a ragged dimension."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank, row_axis
from tensorflow_ragged_ext._core.dtypes import to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, true_places
from tensorflow_ragged_ext._core.stock import clipped, count_of, gather, require
from tensorflow_ragged_ext._ragged.align import align, align_by_row, innermost_rows
from tensorflow_ragged_ext._ragged.items import Columns, gradient_by_numbers


def split_rows(input: TensorLike, starts: TensorLike, name: str | None = None) -> AnyTensor:
    """Cuts each innermost row into groups, such as a history into sessions.

    Examples:
        >>> rx.split_rows([[1, 2, 3], []], [[False, False, True], []]).to_list()
        [[[1, 2], [3]], []]

    Args:
        input: A tensor of any dtype, or a dict of columns.
        starts: A bool for each item. A group begins wherever it is true, and at a row's first item.
        name: A name for the op.

    Returns:
        The same values, with one more ragged dimension.

    Raises:
        TypeError: If `starts` does not hold bools.
        tf.errors.InvalidArgumentError: If the rows of `starts` differ from those of `input`.
    """
    function = "split_rows"
    starts = convert(function, "starts", starts, tf.bool)
    if starts.dtype is not tf.bool:
        raise TypeError(f"{function}: starts must have dtype bool, not {starts.dtype.name}")
    if isinstance(input, Mapping):
        columns = Columns(function, "input", input)
        groups = unpack(split_rows(repack(columns.flat, columns.partitions), starts, name))[1]
        parts = {key: unpack(items) for key, items in columns.items.items()}
        return {
            key: repack(values, groups + [each.with_dtype(groups[0].dtype) for each in inner])
            for key, (values, inner) in parts.items()
        }
    tensor = convert(function, "input", input, None, -1)
    axis = row_axis(function, "input", tensor)
    if known_rank(function, "starts", starts) != axis + 1:
        raise ValueError(
            f"{function}: starts needs one entry for each item along axis {axis}: "
            f"input has shape {tensor.shape} and starts has shape {starts.shape}"
        )
    named = (
        {"input": tensor, "starts": starts}
        if axis
        else {"input": tensor[None], "starts": starts[None]}
    )
    (values, starts), partitions = align(function, named, axis or 1, innermost=False)
    return _grouped(
        axis,
        partitions[:-1],
        *ops.split_rows(values, partitions[-1].row_splits(), starts, name=name),
    )


def windows(
    input: TensorLike, size: TensorLike, step: TensorLike = None, name: str | None = None
) -> AnyTensor:
    """The windows `row[i * step : i * step + size]` of each innermost row.

    They end with the first that reaches the row's end. None is empty, so an empty row has none.

    Examples:
        >>> rx.windows([[1, 2, 3, 4, 5, 6], [], [7]], 3, 2).to_list()
        [[[1, 2, 3], [3, 4, 5], [5, 6]], [], [[7]]]

    Args:
        input: A tensor of any dtype, or a dict of columns.
        size: A scalar, or one entry for each row.
        step: Likewise. By default `size`, so that the windows do not overlap.
        name: A name for the op.

    Returns:
        A tensor with one more ragged dimension.

    Raises:
        ValueError: If `size` or `step` has the wrong shape.
        tf.errors.InvalidArgumentError: If one of them is not positive.
    """
    function = "windows"
    if isinstance(input, Mapping):
        columns = Columns(function, "input", input)
        return columns.restore(windows(columns.numbers, size, step, name))
    tensor = convert(function, "input", input, None, -1)
    values, partitions = innermost_rows(function, "input", tensor)
    size = to_int64(function, "size", size)
    named = {"size": size, "step": size if step is None else to_int64(function, "step", step)}
    flats, outer, splits = align_by_row(function, named, partitions)
    return _grouped(
        row_axis(function, "input", tensor), outer, *ops.windows(values, splits, *flats, name=name)
    )


def _grouped(
    axis: int, outer: list[Partition], values: tf.Tensor, groups: tf.Tensor, items: tf.Tensor
) -> AnyTensor:
    """A vector was a batch of one row, and that batch goes again."""
    rows = [new_partition(groups)] if axis else []
    return repack(values, [*outer, *rows, new_partition(items)])


@tf.RegisterGradient("RaggedExt>SplitRows")
def _split_rows(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    return leading(op, gradient)


@tf.RegisterGradient("RaggedExt>Windows")
def _windows(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    return gradient_by_numbers(op, ops.windows, gradient)


@lowering("split_rows")
def _lower_split_rows(
    values: tf.Tensor, splits: tf.Tensor, starts: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values))
    places, groups = true_places(starts | tf.equal(rows.positions, 0), rows.splits)
    return values, groups, tf.concat([places, [rows.items]], 0)


@lowering("windows")
def _lower_windows(
    values: tf.Tensor, splits: tf.Tensor, size: tf.Tensor, step: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values))
    size, step = (
        clipped(require(given > 0, f"{name} must be positive", rows.one_each(name, given)))
        + tf.zeros_like(rows.lengths)
        for name, given in (("size", size), ("step", step))
    )
    # A window follows if this one neither reaches the row's end nor steps past it.
    further = (rows.lengths - 1 - tf.minimum(size - tf.minimum(size, step), rows.lengths)) // step
    groups = Rows.of_lengths(tf.maximum(further + 1, tf.minimum(rows.lengths, 1)))
    firsts = groups.spread_indices(rows.starts) + groups.positions * groups.spread_indices(step)
    items = Rows.of_lengths(
        tf.minimum(groups.spread_indices(size), groups.spread_indices(rows.limits) - firsts)
    )
    return gather(values, items.counting_from(firsts)), groups.splits, items.splits
