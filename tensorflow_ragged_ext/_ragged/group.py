"""Turns outer axes, or several axes at once, into rows, so that the same kernels serve them all."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.axis import distinct_axes, known_rank, positive_axis, ragged_rank
from tensorflow_ragged_ext._core.dtypes import cast, widened
from tensorflow_ragged_ext._core.gradients import Gradients, leading, text_attribute
from tensorflow_ragged_ext._core.internals import (
    Partition,
    new_partition,
    repack,
    unpack,
    with_splits,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import inverted, stable_order
from tensorflow_ragged_ext._core.portable import is_lowering, lowering, no_lowering, under_xla
from tensorflow_ragged_ext._core.segments import Rows, running_total
from tensorflow_ragged_ext._core.sizes import (
    Size,
    chain,
    flatten,
    length_of,
    numbers_below,
    product,
    reshape,
    sizes_of,
    uniform_splits,
    with_shape,
    zeros,
)
from tensorflow_ragged_ext._core.stock import gather, result_size
from tensorflow_ragged_ext._ragged.rows import Along, checked, checked_values

for _name in ("Group", "MergeRows"):
    tf.no_gradient(f"RaggedExt>{_name}")


def rows_along(
    function: str, name: str, tensor: AnyTensor, axes: list[int], reduces: bool = True
) -> Along:
    """The rows that distinct, rising `axes` make. Unless it `reduces`, some may be spare."""
    if len(axes) == 1 and axes[0] >= ragged_rank(tensor):
        return Along(function, name, tensor, axes[0])
    return Groups(function, name, tensor, axes, reduces)


def reduce_along(
    function: str,
    tensor: AnyTensor,
    axis: Any,
    keepdims: bool,
    reduce_rows: Callable[[Along], tf.Tensor],
) -> AnyTensor:
    """Reduces one axis, several, or with None all, given a way to reduce rows."""
    name = "input_tensor"
    if type(axis) is int:
        axes = [positive_axis(function, name, tensor, axis)]
    elif (
        axis is None
        or len(axes := distinct_axes(function, name, tensor, axis)) == tensor.shape.rank
    ):
        total = reduce_rows(
            Along(function, name, flatten(checked_values(function, name, *unpack(tensor))), 0)
        )
        return tf.reshape(total, [1] * known_rank(function, name, tensor)) if keepdims else total
    elif not axes:
        values, partitions = unpack(tensor)
        return reduce_along(
            function, repack(tf.expand_dims(values, -1), partitions), -1, False, reduce_rows
        )
    rows = rows_along(function, name, tensor, axes)
    return rows.reduced(reduce_rows(rows), keepdims)


def can_overlay(tensor: AnyTensor, axes: list[int]) -> bool:
    """Whether the axes are all before the innermost ragged one, and no result can be empty."""
    partitions = unpack(tensor)[1]
    return (
        0 <= max(axes, default=-1) < len(partitions)
        and partitions[-1].uniform_row_length() is None
        and not is_lowering()
    )


def overlay(function: str, tensor: AnyTensor, axes: list[int], name: str | None) -> AnyTensor:
    """A sum, mean or extreme over such axes. Whole rows are grouped, and not each value."""
    values, (*outer, inner) = unpack(tensor)
    splits, argument = inner.row_splits(), "input_tensor"
    if axes == [len(outer)]:
        values = checked_values(function, argument, values, [*outer, inner], innermost=False)
        kept, groups = outer[:-1], [each.row_splits() for each in outer[-1:]]
    else:
        values, (*outer, inner) = unpack(checked(function, argument, tensor))
        outline = zeros(chain([length_of(splits) - 1, 0]), tf.bool)
        rows = Groups(function, argument, repack(outline, outer), axes, reduces=True)
        kept, groups = rows.kept, rows.splits
        if rows.order is not None:
            values, splits = ops.take_rows(values, splits, rows.order, function)
    whole = groups[0] if groups else chain([0, length_of(splits) - 1])
    values, splits = ops.overlay(values, splits, whole, function, name=name)
    return repack(values, [*kept, new_partition(splits)]) if groups else values


def with_axes_kept(tensor: AnyTensor, axes: list[int]) -> AnyTensor:
    for axis in axes:
        tensor = tf.expand_dims(tensor, axis)
    return tensor


class Groups(Along):
    """Each row holds the values that go into one item of the reduced tensor, in their order."""

    __slots__ = ("_axes", "_function", "_reduces", "kept", "order")

    def __init__(
        self, function: str, name: str, tensor: AnyTensor, axes: list[int], reduces: bool
    ) -> None:
        self._reduces = reduces
        self.values, self.partitions = unpack(checked(function, name, tensor))
        self.splits, self.flat_axis = [], 0
        self._function, self._axes, self.order = function, axes, None
        #: The partitions of the reduced tensor.
        self.kept = self.partitions
        rank = len(self.partitions)
        ragged = [axis for axis in axes if axis <= rank] if rank else []
        if ragged and ragged[0] + len(ragged) == rank + 1:
            self._join_innermost(ragged[0])
        elif ragged:
            self._gather(ragged)
        if dense := [axis - rank for axis in axes if axis not in ragged]:
            self._join_dense([0, *dense] if ragged else dense)

    def same_shape(self, values: tf.Tensor) -> AnyTensor:
        inverse = (inverted if is_lowering() else tf.math.invert_permutation)(self.order)
        return repack(ops.take(values, [], inverse, [], [], caller=self._function), self.partitions)

    def reduced(self, values: tf.Tensor, keepdims: bool = False) -> AnyTensor:
        return with_axes_kept(repack(values, self.kept), self._axes if keepdims else [])

    def on_axis(self, indices: tf.Tensor) -> tf.Tensor:
        (axis,) = self._axes
        positions = numbers_below(self._count(axis))
        if axis > 0:
            positions -= self._inherit(cast(self.partitions[axis - 1].row_starts(), tf.int64), axis)
        for inner in range(axis + 1, len(self.partitions) + 1):
            positions = self._inherit(positions, inner)
        sizes = sizes_of(indices)
        columns = uniform_splits(length_of(indices), product(sizes[1:]))
        missing = [tf.constant(-1, tf.int64)]
        grouped = tf.gather(positions, self.order)
        found = ops.take(grouped, self.splits, flatten(indices), [columns], missing)
        return with_shape(reshape(found, sizes), indices.shape)

    def _count(self, axis: int) -> Size:
        """The number of items in a dimension, over all its rows."""
        if axis < len(self.partitions):
            return length_of(self.partitions[axis].row_splits()) - 1
        return length_of(self.values)

    def _inherit(self, of_rows: tf.Tensor, axis: int) -> tf.Tensor:
        """Gives each item of a dimension the number that its row has."""
        items = zeros(chain([self._count(axis), 0]), tf.bool)
        return ops.spread(
            items, [self.partitions[axis - 1].row_splits()], of_rows, caller=self._function
        )

    def _join_innermost(self, first: int) -> None:
        """Where the axes run to the innermost ragged one, the values are already in order."""
        self.kept = self.partitions[: max(first - 1, 0)]
        if first > 0:
            splits = self.partitions[first - 1].row_splits()
            for partition in self.partitions[first:]:
                splits = tf.gather(partition.row_splits(), splits)
            self.splits = [splits]

    def _gather(self, axes: list[int]) -> None:
        """Goes down the dimensions, finding the item of the result that each item goes into."""
        first = axes[0]
        if first == 0:
            count, targets = 1, zeros(chain([self._count(0)]), tf.int64)
        else:
            count = self._count(first - 1)
            targets = self._inherit(numbers_below(count), first)
        merged = []
        for axis in range(first + 1, len(self.partitions) + 1):
            if axis in axes:
                targets = self._inherit(targets, axis)
            else:
                targets, partition, count = self._merge(targets, count, axis)
                merged.append(partition)
        # Without dimension 0, the first one that is kept has a single row, and becomes outermost.
        self.kept = self.partitions[: first - 1] + merged if first > 0 else merged[1:]
        self.order, splits = ops.group(targets, count, self._function)
        self.values = ops.take(self.values, [], self.order, [], [], caller=self._function)
        self.splits = [splits]

    def _merge(
        self, targets: tf.Tensor, count: Size, axis: int
    ) -> tuple[tf.Tensor, Partition, Size]:
        partition = self.partitions[axis - 1]
        length: Any = partition.uniform_row_length()
        length = -1 if length is None else cast(length, tf.int64)
        targets, splits, items = ops.merge_rows(
            targets, partition.row_splits(), self._count(axis), count, length, self._function
        )
        if type(count) is int and (known := partition.static_uniform_row_length) is not None:
            items = count * int(known)
        elif type(length) is int and not self._reduces and under_xla():
            items = self._count(axis)  # A bound that follows from shapes.
        return targets, with_splits(partition, splits), items

    def _join_dense(self, axes: list[int]) -> None:
        """Makes one dimension of some of the flat values' dimensions, in the place of the first."""
        first = self.flat_axis = axes[0]
        values, rank = self.values, self.values.shape.rank
        order: Any = [
            *range(first),
            *axes,
            *(axis for axis in range(first, rank or axes[-1]) if axis not in axes),
        ]
        if order != sorted(order):
            rest = [] if rank else [tf.range(len(order), tf.rank(values))]
            values = tf.transpose(values, tf.concat([order, *rest], 0) if rest else order)
        sizes, end = sizes_of(values), first + len(axes)
        self.values = reshape(
            values, chain(sizes[:first], [product(sizes[first:end])], sizes[end:])
        )
        if rank and not tf.executing_eagerly():
            self.values.set_shape([*values.shape[:first], None, *values.shape[end:]])
        self.splits = [cast(splits, tf.int64) * product(sizes[1:end]) for splits in self.splits]


@tf.RegisterGradient("RaggedExt>Overlay")
def _overlay(op: tf.Operation, gradient: Any, _: Any) -> Gradients:
    (values, splits, groups), function = op.inputs, text_attribute(op, "function")
    count, gradient = length_of(groups) - 1, tf.convert_to_tensor(gradient)
    owners = ops.spread(splits[1:], [groups], numbers_below(count))
    targets = ops.merge_rows(owners, splits, length_of(values), count, -1)[0]

    def spread(results: tf.Tensor) -> tf.Tensor:
        return ops.take(results, [], targets, [], [])

    if function == "reduce_sum":
        return leading(op, spread(gradient))
    wide = widened(gradient)
    if function == "reduce_mean":
        flags = tf.ones_like(values, wide.dtype)
    else:
        flags = tf.cast(tf.equal(values, spread(op.outputs[0])), wide.dtype)
    shares = tf.math.divide_no_nan(wide, ops.overlay(flags, splits, groups, "reduce_sum")[0])
    return leading(op, cast(tf.math.multiply_no_nan(spread(shares), flags), gradient.dtype))


no_lowering("overlay", reason="the reductions group each value when they are lowered")


@lowering("merge_rows")
def _lower_merge_rows(
    targets: tf.Tensor,
    splits: tf.Tensor,
    items: tf.Tensor,
    target_count: tf.Tensor,
    uniform_length: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    rows, targets = Rows.checked(splits, result_size(items)), tf.cast(targets, tf.int32)
    longest = tf.math.unsorted_segment_max(rows.lengths, targets, result_size(target_count))
    merged = running_total(tf.maximum(longest, tf.maximum(tf.cast(uniform_length, tf.int32), 0)))
    is_ragged = tf.get_static_value(uniform_length) in (None, -1)
    total = merged[-1] if is_ragged else target_count * uniform_length
    return rows.counting_from(gather(merged, targets)), merged, total


@lowering("group")
def _lower_group(targets: tf.Tensor, target_count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    targets = tf.cast(targets, tf.int32)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(targets), targets, result_size(target_count))
    return stable_order(targets), running_total(counts)
