"""Ragged segments to the dense, padded inputs that sequence models take."""

from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, as_list
from tensorflow_ragged_ext._core.axis import ragged_rank
from tensorflow_ragged_ext._core.dtypes import convert_all, convert_as, require_dense, to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, add_up
from tensorflow_ragged_ext._core.internals import attributes, repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    numbers_below,
    reshape,
    sizes_of,
)
from tensorflow_ragged_ext._ragged.align import align_outer
from tensorflow_ragged_ext._ragged.spread import sum_to


class Packed(NamedTuple):
    values: AnyTensor
    mask: AnyTensor
    segment_ids: AnyTensor


def pack(
    segments: Any,
    length: TensorLike,
    *,
    start: TensorLike = None,
    separator: TensorLike = None,
    end: TensorLike = None,
    pad_value: TensorLike = None,
    padding_side: str = "right",
    truncation_side: str = "right",
    name: str | None = None,
) -> Packed:
    """Joins one or several ragged segments into rows of `length`, truncated or padded.

    The special values always survive. The room that they leave is dealt to the segments
    round-robin, first segment first.

    Examples:
        >>> questions, passages = [[5, 6], [7]], [[11, 12, 13, 14], [15]]
        >>> packed = rx.pack([questions, passages], 7, start=1, separator=2, end=3)
        >>> packed.values.numpy().tolist()
        [[1, 5, 6, 2, 11, 12, 3], [1, 7, 2, 15, 3, 0, 0]]
        >>> packed.segment_ids.numpy().tolist()
        [[0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0, 0]]

    Args:
        segments: A tensor, or a list of tensors with the same number of rows. A dense one is
            `[batch, items, ...]`. With ragged rank 2 or more, each innermost row is packed.
        length: The number of items in a packed row.
        start: One value or several, which go before the first segment.
        separator: Likewise, between segments.
        end: Likewise, after the last segment.
        pad_value: By default zero or the empty string.
        padding_side: "right" or "left".
        truncation_side: "right" or "left".
        name: A name for the op.

    Returns:
        The named tuple `(values, mask, segment_ids)`. The mask is false on padding. In the int32
            ids, a separator belongs to the segment before it, `end` to the last, and padding to 0.

    Raises:
        TypeError: If the segments' dtype cannot hold a special value.
        ValueError: If `length` is too short for the special values, or the shapes differ.
    """
    tensors = convert_all("pack", "segments", as_list(segments), dense_axis=1)
    named = {f"segments[{i}]": tensor for i, tensor in enumerate(tensors)}
    for key, tensor in named.items():
        if isinstance(tensor, tf.Tensor) and tensor.shape.rank in (0, 1):
            raise ValueError(
                f"pack: {key} has shape {tensor.shape}, but needs a batch of rows; a list is the "
                "list of segments, so one segment as nested lists goes inside another list"
            )
    dtype = tensors[0].dtype
    parts, outer = align_outer("pack", named, max(1, *map(ragged_rank, tensors)))
    specials = {"start": start, "separator": separator, "end": end, "pad_value": pad_value}
    values, mask, segment_ids = ops.pack(
        [values for values, _ in parts],
        [partition.row_splits() for _, partition in parts],
        to_int64("pack", "length", length),
        *[
            []
            if value is None
            else [require_dense("pack", key, convert_as("pack", key, value, dtype))]
            for key, value in specials.items()
        ],
        pad_left=_is_left("padding_side", padding_side),
        truncate_left=_is_left("truncation_side", truncation_side),
        name=name,
    )
    return Packed(repack(values, outer), repack(mask, outer), repack(segment_ids, outer))


def _is_left(name: str, side: str) -> bool:
    if side not in ("left", "right"):
        raise ValueError(f'pack: {name} must be "left" or "right", not {side!r}')
    return side == "left"


def _count_items(source: tf.Tensor, packed: tf.Tensor) -> Any:
    """A special value may be one item, with no dimension to count them."""
    if static_shape(source) is not None and static_shape(packed) is not None:
        return length_of(source) if len(source.shape) == len(packed.shape) - 1 else 1
    first = tf.pad(tf.shape(source, tf.int64), [[0, 1]])[0]
    return tf.where(tf.equal(tf.rank(source), tf.rank(packed) - 1), first, 1)


@tf.RegisterGradient("RaggedExt>Pack")
def _pack(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    """Packing the items' numbers shows where each item of the gradient belongs."""
    inputs = list(op.inputs)
    count, *present = attributes(op, "N", "has_start", "has_separator", "has_end").values()
    sources = inputs[:count] + inputs[2 * count + 1 :]
    gradient = tf.convert_to_tensor(gradient)
    # Number 0 is for default padding, which is all zeros.
    sizes = [1, *(_count_items(source, gradient) for source in sources)]
    lengths, total, item = chain(sizes), sum(sizes), sizes_of(gradient)[2:]

    def by_source(items: tf.Tensor) -> Any:
        return tf.raw_ops.SplitV(value=items, size_splits=lengths, axis=0, num_split=len(sizes))[1:]

    numbers = by_source(numbers_below(total))
    given = iter(numbers[count:])
    specials = [[next(given)] if is_present else [] for is_present in present]
    specials.append([tf.reshape(number, []) for number in given])
    options = attributes(op, "pad_left", "truncate_left")
    picked = ops.pack(
        numbers[:count], inputs[count : 2 * count], inputs[2 * count], *specials, **options
    )[0]
    picked = flatten(picked)
    flat = reshape(gradient, chain([length_of(picked)], item))
    like = tf.raw_ops.Fill(dims=chain([total], item), value=False)
    sums = add_up(lambda g: ops.take_grad(like, [], picked, [], g), flat)
    parts = list(map(sum_to, by_source(sums), sources))
    return [*parts[:count], *[None] * (count + 1), *parts[count:]]
