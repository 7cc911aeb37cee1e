"""Picking items from each row by their indices."""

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
from tensorflow_ragged_ext._core.dtypes import cast, convert_as, require_dense, to_indices
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, trailing, wants_last
from tensorflow_ragged_ext._core.internals import Partition, repack, unpack, with_splits
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.sizes import (
    length_of,
    numbers_below,
)
from tensorflow_ragged_ext._ragged.align import align, align_outer
from tensorflow_ragged_ext._ragged.rows import checked_values
from tensorflow_ragged_ext._ragged.spread import sum_to


def take_along_axis(
    input: TensorLike,
    indices: TensorLike,
    axis: int = -1,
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
        input: A tensor of any dtype.
        indices: Integers; negative ones count from the end of their row. With just the dimensions
            before `axis`, they are one index a row, and that axis goes. If they end at `axis`,
            they pick whole items. With the rank of `input`, they pick values, as in NumPy.
        axis: Any axis of `input`. The default is the innermost ragged one, or the last of a dense
            tensor, unless `indices` goes on past that: then it is the last axis of `indices`.
        name: A name for the op.
        default: The result for an index outside its row: a scalar, or a whole dense item.

    Returns:
        A tensor with the shape of `indices`, followed by that of the items picked.

    Raises:
        ValueError: If the shape of `indices` fits no form above, or could mean two things.
        tf.errors.InvalidArgumentError: If an index is outside its row, and there is no `default`.
    """
    function = "take_along_axis"
    tensor = convert(
        function, "input", input, None, -1 if type(axis) is int and axis == -1 else None
    )
    indices = to_indices(function, "indices", indices)
    axis = _choose_axis(tensor, indices, static_axis(function, axis))
    fallback = []
    if default is not None:
        if ragged_rank(tensor) > axis:
            raise ValueError(
                f"{function}: default cannot stand for the ragged items of axis {axis}: "
                f"input has shape {tensor.shape}"
            )
        given = convert_as(function, "default", default, tensor.dtype)
        fallback = [require_dense(function, "default", given)]
    if indices.shape.rank != axis:
        return take(function, tensor, indices, axis, fallback, name)
    flat, partitions = unpack(indices)
    taken = take(
        function, tensor, repack(tf.expand_dims(flat, -1), partitions), axis, fallback, name
    )
    return _drop_axis(taken, axis)


def _choose_axis(tensor: AnyTensor, indices: AnyTensor, axis: int) -> int:
    function = "take_along_axis"
    if axis != -1:
        axis, rank = positive_axis(function, "input", tensor, axis), indices.shape.rank
        if rank is not None and rank < axis:
            raise ValueError(
                f"{function}: indices has too few dimensions for axis {axis}: "
                f"{_shapes(tensor, indices)}"
            )
        return axis
    rank, is_ragged = known_rank(function, "indices", indices), isinstance(tensor, tf.RaggedTensor)
    if not is_ragged and tensor.shape.rank is None:
        return positive_axis(function, "indices", indices, -1)
    axis = row_axis(function, "input", tensor)
    if rank > axis:
        return positive_axis(function, "input", tensor, rank - 1)
    if rank == axis and (is_ragged or rank < 2):
        return axis
    ways = [f"axis={rank - 1} to take whole rows", f"axis={rank} for one index a row"][rank == 0 :]
    raise ValueError(f"{function}: pass {', or '.join(ways)}: {_shapes(tensor, indices)}")


def _shapes(tensor: AnyTensor, indices: AnyTensor) -> str:
    return f"input has shape {tensor.shape} and indices has shape {indices.shape}"


def _drop_axis(tensor: AnyTensor, axis: int) -> AnyTensor:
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
) -> AnyTensor:
    """As `take_along_axis`, for indices that have a dimension `axis`."""
    own, theirs = ragged_rank(tensor), ragged_rank(indices)
    if theirs > axis or (own > axis and known_rank(function, "indices", indices) > axis + 1):
        raise ValueError(
            f"{function}: indices must end at axis {axis}, since a later dimension is ragged: "
            f"{_shapes(tensor, indices)}"
        )
    options = {"caller": function, "name": name}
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
        picks = with_splits(picks, tf.ensure_shape(picks.row_splits(), rows.row_splits().shape))
    return items.restore(taken, [*outer, picks])


class Items:
    """A tensor cut off at `axis`: ragged items are replaced by their numbers until restored."""

    __slots__ = ("_function", "_inner", "_values", "tensor")

    def __init__(self, function: str, name: str, tensor: AnyTensor, axis: int) -> None:
        self._values, partitions = unpack(tensor)
        self._function, self._inner, self.tensor = function, partitions[axis:], tensor
        if self._inner:
            self._values = checked_values(function, name, self._values, partitions)
            self.tensor = repack(_numbers_of_rows(self._inner[0]), partitions[:axis])

    def restore(self, picked: tf.Tensor, outer: list[Partition]) -> AnyTensor:
        """Puts the items in the place of the numbers that were picked."""
        partitions = list(outer)
        for depth, partition in enumerate(self._inner, 1):
            is_last = depth == len(self._inner)
            items = self._values if is_last else _numbers_of_rows(self._inner[depth])
            splits = cast(partition.row_splits(), (outer or self._inner)[0].dtype)
            picked, splits = ops.take_rows(items, splits, picked, self._function)
            partitions.append(with_splits(partition, splits))
        return repack(picked, partitions)


def _numbers_of_rows(partition: Partition) -> tf.Tensor:
    return numbers_below(length_of(partition.row_splits()) - 1)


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
    """Taking the items' numbers shows where each item of the gradient belongs."""
    values, splits, indices = op.inputs
    taken = ops.take_rows(numbers_below(length_of(values)), splits, indices)[0]
    return leading(op, add_up(lambda g: ops.take_grad(values, [], taken, [], g), gradient))
