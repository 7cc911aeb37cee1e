"""Picking items from each row by their indices."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import (
    known_rank,
    positive_axis,
    ragged_rank,
    row_axis,
    static_axis,
)
from tensorflow_ragged_ext._core.dtypes import to_indices, typed_like
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, trailing, wants_last
from tensorflow_ragged_ext._core.internals import Partition, repack, unpack, with_splits
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.sizes import with_shape
from tensorflow_ragged_ext._core.stock import (
    as_column,
    clipped,
    dims,
    gather_checked,
    gather_or,
    require,
    same,
)
from tensorflow_ragged_ext._ragged.align import align, align_outer
from tensorflow_ragged_ext._ragged.items import (
    NOWHERE,
    Columns,
    Items,
    fill_for,
    gradient_by_numbers,
)
from tensorflow_ragged_ext._ragged.spread import sum_to


def take_along_axis(
    input: TensorLike,
    indices: TensorLike,
    axis: int | None = None,
    name: str | None = None,
    *,
    default: TensorLike = None,
) -> AnyTensor:
    """Takes from each row along `axis` the items at that row's indices.

    Examples:
        >>> rows = tf.ragged.constant([[3, 9], [], [5]])
        >>> rx.take_along_axis(rows, [[-1, 0], [], [0]]).to_list()
        [[9, 3], [], [5]]
        >>> rx.take_along_axis(rows, rx.argmax(rows, 1), default=0).numpy().tolist()
        [9, 0, 5]
        >>> rx.take_along_axis(rows, [2, 0], axis=0).to_list()
        [[5], [3, 9]]

    Args:
        input: A tensor of any dtype, or a dict of columns.
        indices: Integers; negative ones count from the end of their row. With just the dimensions
            before `axis`, they are one index a row, and that axis goes. If they end at `axis`,
            they pick whole items. With the rank of `input`, they pick values, as in NumPy.
        axis: Any axis of `input`. The default is the innermost ragged one, or the last of a dense
            tensor, unless `indices` goes on past that: then it is the last axis of `indices`.
        name: A name for the op.
        default: The result for an index outside its row: a scalar, or a whole dense item. For
            columns it may be a dict.

    Returns:
        A tensor with the shape of `indices`, followed by that of the items picked.

    Raises:
        ValueError: If the shape of `indices` fits no form above, or could mean two things.
        tf.errors.InvalidArgumentError: If an index is outside its row, and there is no `default`.
    """
    function = "take_along_axis"
    if isinstance(input, Mapping):
        columns = Columns(function, "input", input, axis)
        nowhere = None if default is None else NOWHERE
        axis = None if axis is None else columns.axis
        return columns.restore(
            take_along_axis(columns.numbers, indices, axis, name, default=nowhere),
            "default",
            default,
        )
    tensor = convert(function, "input", input, None, -1 if axis is None else None)
    if default is not None:
        (tensor,) = typed_like(function, [tensor], [input], default)
    indices = to_indices(function, "indices", indices)
    axis = _choose_axis(tensor, indices, None if axis is None else static_axis(function, axis))
    if default is not None and ragged_rank(tensor) > axis:
        raise ValueError(
            f"{function}: default cannot stand for the ragged items of axis {axis}: "
            f"input has shape {tensor.shape}"
        )
    fallback = fill_for(function, "default", default, tensor.dtype)
    if indices.shape.rank != axis:
        return take(function, tensor, indices, axis, fallback, name)
    flat, partitions = unpack(indices)
    taken = take(
        function, tensor, repack(tf.expand_dims(flat, -1), partitions), axis, fallback, name
    )
    return drop_axis(taken, axis)


def _choose_axis(tensor: AnyTensor, indices: AnyTensor, axis: int | None) -> int:
    function = "take_along_axis"
    if axis is not None and axis != -1:
        axis, rank = positive_axis(function, "input", tensor, axis), indices.shape.rank
        if rank is not None and rank < axis:
            raise ValueError(
                f"{function}: indices has too few dimensions for axis {axis}: "
                f"{_shapes(tensor, indices)}"
            )
        return axis
    rank = known_rank(function, "indices", indices)
    chosen = (
        row_axis(function, "input", tensor)
        if axis is None
        else known_rank(function, "input", tensor) - 1
    )
    if rank > chosen:
        return positive_axis(function, "input", tensor, rank - 1)
    # Such indices could also pick whole items along the axis before, unless the rows are ragged.
    if rank == chosen and (chosen == ragged_rank(tensor) or rank < 2):
        return chosen
    ways = (
        f"axis={rank - 1} to take whole rows, or axis={rank} for one index a row"
        if rank
        else "axis=0 to take a whole row"
    )
    raise ValueError(f"{function}: pass {ways}: {_shapes(tensor, indices)}")


def _shapes(tensor: AnyTensor, indices: AnyTensor) -> str:
    return f"input has shape {tensor.shape} and indices has shape {indices.shape}"


def drop_axis(tensor: AnyTensor, axis: int) -> AnyTensor:
    """Removes a dimension whose rows all have one item."""
    values, partitions = unpack(tensor)
    if axis > len(partitions) or not partitions:
        return repack(tf.squeeze(values, axis - len(partitions)), partitions)
    del partitions[max(axis - 1, 0)]
    return repack(values, partitions)


def take(
    function: str,
    tensor: AnyTensor,
    indices: AnyTensor,
    axis: int,
    fallback: list[tf.Tensor],
    name: str | None,
    from_end: bool = True,
) -> AnyTensor:
    """As `take_along_axis`, for indices that have a dimension `axis`."""
    own, theirs = ragged_rank(tensor), ragged_rank(indices)
    if theirs > axis or (own > axis and known_rank(function, "indices", indices) > axis + 1):
        raise ValueError(
            f"{function}: indices must end at axis {axis}, since a later dimension is ragged: "
            f"{_shapes(tensor, indices)}"
        )
    options = {"from_end": from_end, "caller": function, "name": name}
    rank = max(own, theirs)
    if axis > rank:
        partitions: list[Partition] = []
        if rank > 0:
            (tensor, indices), partitions = align(
                function, {"input": tensor, "indices": indices}, rank
            )
        return repack(
            ops.take(tensor, [], indices, [], fallback, axis - rank, **options), partitions
        )
    items = Items(function, "input", tensor, axis)
    if axis == 0:
        return items.restore(ops.take(items.tensor, [], indices, [], fallback, **options), [])
    ((values, rows), (indices, picks)), outer = align_outer(
        function, {"input": items.tensor, "indices": indices}, axis
    )
    taken = ops.take(
        values, [rows.row_splits()], indices, [picks.row_splits()], fallback, **options
    )
    if picks.static_nrows is None and rows.static_nrows is not None:
        picks = with_splits(picks, with_shape(picks.row_splits(), rows.row_splits().shape))
    return items.restore(taken, [*outer, picks])


def _take_arguments(op: tf.Operation) -> tuple[list[tf.Tensor], tf.Tensor, list[tf.Tensor]]:
    count, inputs = len(op.get_attr("Tsplits")), list(op.inputs)
    after = inputs[2 + count :][: len(op.get_attr("Tindex_splits"))]
    return inputs[1 : 1 + count], inputs[1 + count], after


@tf.RegisterGradient("RaggedExt>Take")
def _take(op: tf.Operation, gradient: Any) -> Gradients:
    values, arguments, axis = op.inputs[0], _take_arguments(op), op.get_attr("axis")
    has_fallback, gradient = bool(op.get_attr("Tfallback")), tf.convert_to_tensor(gradient)
    gradients = leading(
        op, add_up(lambda g: ops.take_grad(values, *arguments, g, axis, has_fallback), gradient)
    )
    if has_fallback and wants_last(op):
        is_default = ops.take(tf.zeros_like(values, tf.bool), *arguments, [tf.constant(True)], axis)
        gradients[-1] = sum_to(
            tf.where(is_default, gradient, tf.zeros([], gradient.dtype)), op.inputs[-1]
        )
    return gradients


@tf.RegisterGradient("RaggedExt>TakeGrad")
def _take_grad(op: tf.Operation, gradient: Any) -> Gradients:
    zero = [tf.zeros([], gradient.dtype)] if op.get_attr("has_fallback") else []
    return trailing(op, ops.take(gradient, *_take_arguments(op), zero, op.get_attr("axis")))


@tf.RegisterGradient("RaggedExt>TakeRows")
def _take_rows(op: tf.Operation, gradient: Any, _: Any) -> Gradients:
    return gradient_by_numbers(op, ops.take_rows, gradient)


@lowering("take")
def _lower_take(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    indices: tf.Tensor,
    index_splits: list[tf.Tensor],
    fallback: list[tf.Tensor],
    axis: int,
    from_end: bool,
) -> tf.Tensor:
    flat, rows = along(values, splits, axis)
    index, picks = along(clipped(indices), index_splits, axis, "indices")
    ours, theirs = (
        [each.count, *dims(tensor)[:axis], *dims(tensor)[axis + 1 :]]
        for each, tensor in ((rows, values), (picks, indices))
    )
    for pair in zip(ours, theirs, strict=False):
        index = require(same(*pair), "the shapes of input and indices differ", index)
    starts, lengths = 0, rows.items
    if splits or axis:
        starts, lengths = (
            as_column(picks.spread_indices(each), index) for each in (rows.starts, rows.lengths)
        )
    if from_end:
        index = tf.where(index < 0, index + lengths, index)
    is_inside = (index >= 0) & (index < lengths)
    if fallback:
        return picks.per_item(gather_or(flat, starts + index, is_inside, fallback[0]))
    message = "an index is outside its row"
    return picks.per_item(gather_checked(flat, starts + index, is_inside, message))
