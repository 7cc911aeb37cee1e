"""Splits text at white space."""

import math
from typing import NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import STRING, unpack_as


class Tokens(NamedTuple):
    """Tokens, and the byte offsets at which each starts and ends in its string."""

    tokens: AnyTensor
    starts: AnyTensor
    ends: AnyTensor


def split_with_offsets(input: TensorLike, name: str | None = None) -> Tokens:
    """Splits each string at runs of Unicode white space.

    >>> tokens, starts, ends = rx.split_with_offsets(["to  be", ""])
    >>> tokens.to_list(), starts.to_list(), ends.to_list()
    ([[b'to', b'be'], []], [[0, 4], []], [[2, 6], []])

    Args:
        input: UTF-8 strings, ragged or dense, of any known rank.
        name: A name for the op.

    Returns:
        The named tuple `(tokens, starts, ends)`, with one more, ragged, dimension than the input;
        for a scalar they are dense vectors. Offsets are int64.
    """
    values, partitions = unpack_as(STRING, input, "split_with_offsets", "input")
    shape = static_shape(values)
    if shape is None:
        raise ValueError("split_with_offsets: the rank of input must be known")
    splits_dtype = partitions[0].dtype if partitions else tf.int64
    tokens, starts, ends, splits = ops.split_whitespace(values, splits_dtype, name)
    if len(shape) > 1:
        partitions += _uniform_partitions(values, shape, splits_dtype)
    if shape:
        partitions.append(new_partition(splits))
    return Tokens(repack(tokens, partitions), repack(starts, partitions), repack(ends, partitions))


def _uniform_partitions(
    values: tf.Tensor, shape: tuple[int | None, ...], dtype: tf.DType
) -> list[Partition]:
    """Returns the inner dimensions of `values` as row partitions."""
    sizes = [tf.shape(values, dtype)[i] if size is None else size for i, size in enumerate(shape)]
    return [
        Partition.from_uniform_row_length(
            sizes[i], nrows=math.prod(sizes[:i]), validate=False, dtype=dtype
        )
        for i in range(1, len(sizes))
    ]
