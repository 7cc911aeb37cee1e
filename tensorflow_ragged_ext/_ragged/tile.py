"""Repeating whole rows."""

from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import require_dense, to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, trailing
from tensorflow_ragged_ext._core.internals import attributes, repack
from tensorflow_ragged_ext._core.layout import LAYOUT, Operands, result_partitions
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.nested import Nested
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, interleave
from tensorflow_ragged_ext._core.specs import Spec, trace_spec
from tensorflow_ragged_ext._core.stock import (
    MAX_COUNT,
    clipped,
    count_of,
    gather,
    require,
    result_size,
)


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> AnyTensor:
    """Repeats each row of dimension `i` `multiples[i]` times, as `tf.tile` does.

    Examples:
        >>> rx.tile([[1, 2], [3]], [2, 2]).to_list()
        [[1, 2, 1, 2], [3, 3], [1, 2, 1, 2], [3, 3]]

    Args:
        input: A tensor of any dtype.
        multiples: A vector with a count for each dimension. A count may be 0.
        name: A name for the op.

    Returns:
        A tensor with the ragged rank of `input`.

    Raises:
        ValueError: If `multiples` has the wrong length, or a negative entry.
    """
    operands = Operands([convert("tile", "input", input)])
    if type(multiples) is list and all(type(m) is int and 0 <= m < 2**63 for m in multiples):
        multiples = np.array(multiples, np.int64)  # Ops convert an array much faster than a list.
    else:
        multiples = require_dense("tile", "multiples", to_int64("tile", "multiples", multiples))
        if not tf.executing_eagerly():
            _refuse_negative(multiples)
    values, splits, lengths = ops.tile(
        operands.values[0],
        operands.splits,
        multiples,
        ragged_ranks=operands.ragged_ranks,
        row_lengths=operands.row_lengths,
        name=name,
    )
    return repack(values, result_partitions(splits, lengths))


def infer_tile_spec(spec: Spec, multiples: TensorLike) -> Spec:
    """The spec of `tile(input, multiples)`, without data.

    Examples:
        >>> rx.infer_tile_spec(tf.RaggedTensorSpec([2, 2, None]), [1, 2, 1]).shape
        TensorShape([2, 4, None])

    Args:
        spec: The spec of `input`.
        multiples: As for `tile`, with None for an unknown entry; or a spec if all are unknown.

    Returns:
        A `RaggedTensorSpec` or a `TensorSpec`.

    Raises:
        ValueError: If `tile` would when traced.
    """
    if isinstance(multiples, list | tuple):
        multiples = [tf.TensorSpec([], tf.int64) if m is None else m for m in multiples]
    return trace_spec(tile, spec, multiples)


def _refuse_negative(multiples: Any) -> None:
    """TensorFlow would refuse these before the shape function sees them, without naming them."""
    known = tf.get_static_value(multiples) if tf.is_tensor(multiples) else None
    for dimension, multiple in enumerate([] if known is None else known.ravel()):
        if multiple < 0:
            raise ValueError(
                f"tile: multiples must not be negative, but is {multiple} for dimension {dimension}"
            )


@tf.RegisterGradient("RaggedExt>Tile")
def _tile(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    values, *splits, multiples = op.inputs
    layout = attributes(op, *LAYOUT)
    return leading(
        op, add_up(lambda g: ops.tile_grad(values, splits, multiples, g, **layout), gradient)
    )


@tf.RegisterGradient("RaggedExt>TileGrad")
def _tile_grad(op: tf.Operation, gradient: Any) -> Gradients:
    _, *splits, multiples, _ = op.inputs
    return trailing(op, ops.tile(gradient, splits, multiples, **attributes(op, *LAYOUT))[0])


@lowering("tile")
def _lower_tile(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    multiples: tf.Tensor,
    _ragged_ranks: list[int],
    row_lengths: list[int],
) -> tuple[tf.Tensor, list[tf.Tensor], None]:
    operand = Nested("input", values, splits, row_lengths)
    known = tf.get_static_value(multiples)
    if known is None:
        fits = tf.equal(count_of(multiples), len(operand.levels)) & tf.reduce_all(multiples >= 0)
        multiples = require(
            fits, "multiples must have a count, not negative, for each dimension", multiples
        )
    if not splits:
        return tf.tile(values, multiples), [], None
    counts = clipped(multiples) if known is None else known.clip(max=MAX_COUNT).tolist()
    # The source's item for each of the result's, in one dimension after another.
    sources, copies, result_splits = tf.zeros([1], tf.int32), tf.constant(1, tf.int64), []
    for depth, rows in enumerate(operand.levels[: len(splits) + 1]):
        copies = tf.minimum(copies * tf.cast(counts[depth], tf.int64), MAX_COUNT + 1)
        items = result_size(copies * tf.cast(rows.items, tf.int64), "multiples")
        starts, lengths = gather(rows.starts, sources), gather(rows.lengths, sources)
        tiled = Rows.of_lengths(lengths * (count := counts[depth]), items)
        # A piece for each copy is quicker, but empty rows have pieces too.
        if type(count) is int and 0 < count <= 8:
            sources = interleave([starts] * count, [lengths] * count, tiled.count, items)[0]
        else:
            sources = tiled.spread_indices(starts) + tiled.positions % tiled.spread_indices(lengths)
        result_splits.append(tiled.splits)
    result = gather(operand.values, sources)
    if values.shape.rank > 1:
        result = tf.tile(
            result, [1, *(counts[axis] for axis in range(len(splits) + 1, len(operand.levels)))]
        )
    return result, result_splits[1:], None
