"""Passes whole ragged tensors to ops, and brings several of them to one ragged shape."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.internals import (
    Partition,
    new_partition,
    repack,
    static_shape,
    unpack,
)


class Operands:
    """Tensors in the form that ops/support/layout.h describes."""

    __slots__ = ("ragged_ranks", "row_lengths", "splits", "values")

    def __init__(self, tensors: Sequence[AnyTensor]) -> None:
        self.values: list[tf.Tensor] = []
        self.splits: list[tf.Tensor] = []
        self.ragged_ranks: list[int] = []
        self.row_lengths: list[int] = []
        for tensor in tensors:
            values, partitions = unpack(tensor)
            self.values.append(values)
            self.ragged_ranks.append(len(partitions))
            for partition in partitions:
                self.splits.append(partition.row_splits())
                length = partition.static_uniform_row_length
                self.row_lengths.append(-1 if length is None else int(length))

    def align(
        self, rank: int, splits_dtype: tf.DType | None = None, **options: Any
    ) -> tuple[list[tf.Tensor], list[Partition]]:
        """Runs the op that brings the operands to one ragged shape."""
        values, partitions = self.run(_native.align, rank, splits_dtype, **options)
        if rank > 0 and tf.executing_eagerly():
            # The check has run, so a tape need not pass through it for values that it kept.
            for i, own in enumerate(self.ragged_ranks):
                if own == rank:
                    values[i] = self.values[i]
        return values, partitions

    @property
    def splits_dtype(self) -> tf.DType:
        for splits in self.splits:
            if splits.dtype is not tf.int32:
                return tf.int64
        return tf.int32 if self.splits else tf.int64

    def run(
        self,
        op: Callable[..., Any],
        rank: int,
        splits_dtype: tf.DType | None = None,
        **options: Any,
    ) -> tuple[Any, list[Partition]]:
        """Calls an op whose result has `rank` partitions, and returns its values and those."""
        values, splits, lengths = op(
            self.values,
            self.splits,
            ragged_ranks=self.ragged_ranks,
            row_lengths=self.row_lengths,
            ragged_rank=rank,
            Toutput_splits=splits_dtype or self.splits_dtype,
            **options,
        )
        return values, result_partitions(splits, lengths)


def result_partitions(splits: list[tf.Tensor], uniform_lengths: tf.Tensor) -> list[Partition]:
    """The partitions that an op's last two outputs describe."""
    sizes, partitions = static_shape(uniform_lengths), []
    for dimension, row_splits in enumerate(splits, 1):
        size = sizes[dimension] if sizes else None
        partitions.append(new_partition(row_splits, size - 1 if size else None))
    return partitions


def ragged_rank(tensor: AnyTensor) -> int:
    return len(unpack(tensor)[1])


def known_rank(function: str, name: str, tensor: AnyTensor) -> int:
    values, partitions = unpack(tensor)
    shape = static_shape(values)
    if shape is None:
        raise ValueError(f"{function}: the rank of {name} must be known when tracing")
    return len(shape) + len(partitions)


def static_axis(function: str, axis: Any) -> int:
    if type(axis) is int:
        return axis
    value = tf.get_static_value(axis) if tf.is_tensor(axis) else axis
    if value is None:
        raise ValueError(f"{function}: axis must be an integer that is known when tracing")
    if not hasattr(value, "__index__"):
        raise TypeError(f"{function}: axis must be an integer, not {axis!r}")
    return int(value.__index__())


def positive_axis(function: str, name: str, tensor: AnyTensor, axis: Any) -> int:
    axis = static_axis(function, axis)
    values, partitions = unpack(tensor)
    if 0 <= axis <= len(partitions) and partitions:
        return int(axis)
    if axis >= 0 and static_shape(values) is None:
        return int(axis)
    rank = known_rank(function, name, tensor)
    if not -rank <= axis < rank:
        raise ValueError(
            f"{function}: axis {axis} is out of range: {name} has shape {tensor.shape}"
        )
    return int(axis % rank)


def shared_partitions(tensors: Sequence[AnyTensor]) -> list[Partition] | None:
    """The partitions, if all tensors have the very same row splits and so need no check."""
    first = unpack(tensors[0])[1]
    for tensor in tensors[1:]:
        partitions = unpack(tensor)[1]
        if len(partitions) != len(first):
            return None
        for ours, theirs in zip(first, partitions, strict=True):
            if ours is not theirs and (
                ours.row_splits() is not theirs.row_splits()
                or ours.static_uniform_row_length != theirs.static_uniform_row_length
            ):
                return None
    return first


def align(
    function: str,
    named: dict[str, AnyTensor],
    rank: int,
    splits_dtype: tf.DType | None = None,
) -> tuple[list[tf.Tensor], list[Partition]]:
    """Checks that tensors agree in dimensions 0 to `rank`, and flattens those into one.

    Returns each one's flat values, and `rank` partitions.
    """
    tensors = list(named.values())
    partitions = shared_partitions(tensors)
    if partitions and len(partitions) == rank and splits_dtype in (None, partitions[0].dtype):
        return [unpack(tensor)[0] for tensor in tensors], partitions
    options = {"broadcast": False, "function": function, "operand_names": list(named)}
    return Operands(tensors).align(rank, splits_dtype, **options)


def checked(function: str, name: str, tensor: AnyTensor) -> AnyTensor:
    """The tensor with its row splits checked, for TensorFlow's own ops, which trust them."""
    rank = ragged_rank(tensor)
    if rank == 0:
        return tensor
    options = {"broadcast": False, "function": function, "operand_names": [name]}
    (values,), partitions = Operands([tensor]).align(rank, **options)
    return repack(values, partitions)


def align_outer(
    function: str, named: dict[str, AnyTensor], rank: int
) -> tuple[list[tuple[tf.Tensor, Partition]], list[Partition]]:
    """As `align`, but the tensors may differ in dimension `rank`.

    Returns each one's flat values with its partition of that dimension, and the outer partitions.
    """
    parts = [unpack(tensor) for tensor in named.values()]
    dtypes = {partitions[0].dtype for _, partitions in parts if partitions}
    dtype = dtypes.pop() if len(dtypes) == 1 else tf.int64
    for i, (name, tensor) in enumerate(named.items()):
        if len(parts[i][1]) != rank or parts[i][1][0].dtype is not dtype:
            (values,), partitions = align(function, {name: tensor}, rank, dtype)
            parts[i] = values, partitions
    outer = parts[0][1][:-1]
    if outer and len(parts) > 1:
        rows = [rows_of(partitions) for _, partitions in parts]
        outer = align(function, dict(zip(named, rows, strict=True)), rank - 1)[1]
    return [(values, partitions[-1]) for values, partitions in parts], outer


def rows_of(partitions: list[Partition]) -> AnyTensor:
    """A tensor with one value for each row of the innermost partition."""
    return repack(partitions[-1].row_limits(), partitions[:-1])
