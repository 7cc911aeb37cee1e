"""Tiling and joining ragged tensors."""

from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import TF_TYPES, AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import (
    FLOATS,
    cast,
    convert_all,
    convert_as,
    promote,
    require_dense,
    to_int64,
)
from tensorflow_ragged_ext._core.internals import repack, static_shape
from tensorflow_ragged_ext._core.layout import (
    Operands,
    known_rank,
    positive_axis,
    ragged_rank,
    result_partitions,
    static_axis,
)


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> AnyTensor:
    """Repeats each row of dimension `i` `multiples[i]` times, as `tf.tile` does.

    >>> rx.tile([[1, 2], [3]], [2, 2]).to_list()
    [[1, 2, 1, 2], [3, 3], [1, 2, 1, 2], [3, 3]]
    """
    operands = Operands([convert(input)])
    if type(multiples) is list and all(type(m) is int and 0 <= m < 2**63 for m in multiples):
        multiples = np.array(multiples, np.int64)  # Ops convert an array much faster than a list.
    else:
        multiples = require_dense("tile", "multiples", to_int64("tile", "multiples", multiples))
        if not tf.executing_eagerly():
            _refuse_negative(multiples)
    values, splits, lengths = _native.tile(
        operands.values[0],
        operands.splits,
        multiples,
        ragged_ranks=operands.ragged_ranks,
        row_lengths=operands.row_lengths,
        name=name,
    )
    return repack(values, result_partitions(splits, lengths))


def concat(
    values: Any,
    axis: int,
    name: str | None = None,
    *,
    prepend: TensorLike = None,
    append: TensorLike = None,
) -> AnyTensor:
    """Joins one or several ragged and dense tensors along `axis`, as `tf.concat` does.

    `prepend` and `append` go around every row along `axis`. Each is a scalar, or `k` items: a
    tensor of shape `[k]` plus the dimensions after `axis`. Floats of different types are promoted.

    >>> rx.concat([[[7, 8], [], [9]]], 1, prepend=1, append=[2, 3]).to_list()
    [[1, 7, 8, 2, 3], [1, 2, 3], [1, 9, 2, 3]]
    """
    tensors = convert_all("concat", "values", as_list(values))
    axis = static_axis("concat", axis)
    rank = 0
    if prepend is not None or append is not None:
        tensors, rank = _surround(tensors, axis, prepend, append)
    operands = Operands(tensors)
    joined = operands.run(
        _native.concat,
        max(rank, *operands.ragged_ranks),
        axis=axis,
        prepend=prepend is not None,
        append=append is not None,
        name=name,
    )
    return repack(*joined)


def stack(values: Any, axis: int = 0, name: str | None = None) -> AnyTensor:
    """Joins tensors along a new axis, as `tf.ragged.stack` does.

    >>> rx.stack([[1, 2], [3]]).to_list()
    [[1, 2], [3]]
    """
    tensors = convert_all("stack", "values", as_list(values))
    operands = Operands(tensors)
    own = max(operands.ragged_ranks)
    ranked = next((i for i, v in enumerate(operands.values) if static_shape(v) is not None), 0)
    rank = known_rank("stack", "values[0]", tensors[ranked])
    axis = static_axis("stack", axis)
    place = axis + rank + 1 if axis < 0 else axis
    # The result has the ragged rank that tf.ragged.stack gives it.
    keeps_own = rank == 0 or (place > own and place >= rank - 1)
    result_rank = own if keeps_own else min(max(own, place, 1) + 1, rank)
    return repack(
        *operands.run(_native.concat, result_rank, axis=axis, function="stack", name=name)
    )


def _refuse_negative(multiples: Any) -> None:
    """TensorFlow would refuse these before the shape function sees them, without naming them."""
    known = tf.get_static_value(multiples) if tf.is_tensor(multiples) else None
    for dimension, multiple in enumerate([] if known is None else known.ravel()):
        if multiple < 0:
            raise ValueError(
                f"tile: multiples must not be negative, but is {multiple} for dimension {dimension}"
            )


def as_list(operands: Any) -> list[Any]:
    return list(operands) if isinstance(operands, list | tuple) else [operands]


def _surround(
    tensors: list[AnyTensor], axis: int, prepend: TensorLike, append: TensorLike
) -> tuple[list[AnyTensor], int]:
    """Adds `prepend` and `append` to the operands, and returns the ragged rank that they need."""
    dtype = tensors[0].dtype
    for extra in (prepend, append):
        if (
            isinstance(extra, TF_TYPES)
            and extra.dtype is not dtype
            and {dtype, extra.dtype} <= FLOATS
        ):
            dtype = promote(dtype, extra.dtype)
    first, rank = tensors[0], 0
    tensors = [cast(tensor, dtype) for tensor in tensors]
    for name, extra in (("prepend", prepend), ("append", append)):
        if extra is None:
            continue
        if isinstance(extra, TF_TYPES) and dtype in FLOATS and extra.dtype in FLOATS:
            extra = cast(extra, dtype)
        extra = convert_as("concat", name, extra, dtype)
        tensors.insert(0 if name == "prepend" else len(tensors), extra)
        if isinstance(extra, tf.RaggedTensor):
            rank = max(rank, positive_axis("concat", "values[0]", first, axis) + ragged_rank(extra))
    return tensors, rank
