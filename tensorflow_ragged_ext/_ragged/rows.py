"""Checking row splits, and seeing a tensor as rows along one axis."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.internals import (
    Partition,
    new_partition,
    repack,
    row_limits,
    unpack,
    with_splits,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import checked_by
from tensorflow_ragged_ext._core.stock import count_of


def checked_values(
    function: str, name: str, values: tf.Tensor, partitions: list[Partition], innermost: bool = True
) -> tf.Tensor:
    """The flat values, once their row splits are checked. An op may see to the `innermost` ones."""
    if len(partitions) <= (not innermost):
        return values
    splits = [partition.row_splits() for partition in partitions]
    result = ops.check_rows(values, splits, name, innermost, function)
    # An eager check has already run, so a tape need not pass through it.
    return values if tf.executing_eagerly() else result


def checked(function: str, name: str, tensor: AnyTensor) -> AnyTensor:
    """The tensor with row splits that TensorFlow's own ops, which trust them, may read."""
    values, partitions = unpack(tensor)
    values = checked_values(function, name, values, partitions)
    if partitions and not tf.executing_eagerly():
        with tf.control_dependencies([values]):
            partitions = [with_splits(each, tf.identity(each.row_splits())) for each in partitions]
    return repack(values, partitions)


def rows_of(partitions: list[Partition]) -> AnyTensor:
    """A tensor with one value for each row of the innermost partition."""
    return repack(row_limits(partitions[-1]), partitions[:-1])


def is_scalar(value: Any) -> bool:
    return type(value) is int or value.shape.rank == 0


def resized(
    splits: tf.Tensor, before: Partition, length_of: Callable[..., int], *arguments: Any
) -> Partition:
    """The new partition: uniform if the old one was, and the arguments are known scalars."""
    length = before.static_uniform_row_length
    if length is not None and all(map(is_scalar, arguments)):
        known = [a if type(a) is int else tf.get_static_value(a) for a in arguments]
        if None not in known:
            return new_partition(splits, length_of(int(length), *map(int, known)))
    return new_partition(splits)


class Along:
    """Flat values with the row splits of the innermost ragged axis, or with a later, dense axis."""

    __slots__ = ("flat_axis", "partitions", "splits", "values")

    def __init__(self, function: str, name: str, tensor: AnyTensor, axis: int) -> None:
        values, self.partitions = unpack(tensor)
        self.flat_axis = axis - len(self.partitions)
        ragged = self.flat_axis == 0 and self.partitions
        self.splits = [self.partitions[-1].row_splits()] if ragged else []
        self.values = checked_values(function, name, values, self.partitions, not ragged)

    def same_shape(self, values: tf.Tensor) -> AnyTensor:
        """Wraps a result that has one value for each of `self.values`."""
        return repack(values, self.partitions)

    def reduced(self, values: tf.Tensor, keepdims: bool = False) -> AnyTensor:
        """Wraps a result that has one item for each row."""
        if keepdims:
            values = tf.expand_dims(values, 1 if self.splits else self.flat_axis)
        return repack(values, self.partitions[:-1] if self.splits else self.partitions)

    def on_axis(self, indices: tf.Tensor) -> tf.Tensor:
        """Turns one index into each row into an index along the tensor's own axis."""
        return indices


@tf.RegisterGradient("RaggedExt>CheckRows")
def _check_rows(op: tf.Operation, gradient: Any) -> Gradients:
    return leading(op, gradient)


@lowering("check_rows", any_rank=True)
def _lower_check_rows(
    values: tf.Tensor, splits: list[tf.Tensor], operand: str, innermost: bool
) -> tf.Tensor:
    counts = [*(count_of(each) - 1 for each in splits[1:]), count_of(values)]
    for each, items in zip(splits if innermost else splits[:-1], counts, strict=False):
        values = checked_by(each, items, operand, values)
    return values
