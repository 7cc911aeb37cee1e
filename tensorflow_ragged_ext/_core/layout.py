"""Passes whole ragged tensors to ops, and reads their results."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.internals import Partition, new_partition, static_shape, unpack

#: The attributes by which an op knows its operands' row partitions.
LAYOUT = ("ragged_ranks", "row_lengths")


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
