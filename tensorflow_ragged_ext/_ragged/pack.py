"""Ragged segments to the dense, padded inputs that sequence models take."""

from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.dtypes import convert_all, convert_as, require_dense, to_int64
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.layout import align_outer, ragged_rank
from tensorflow_ragged_ext._ragged.concat import as_list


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

    `start`, `separator` and `end` are one value or a list of them, and always survive; the room
    that they leave is dealt to the segments round-robin. `mask` is false on padding. In
    `segment_ids`, a separator belongs to the segment before it, `end` to the last, and padding to
    0. `pad_value` is zero or the empty string by default.

    >>> rx.pack([[[5, 6, 7, 8], [9]]], 4, start=1, end=2).values.numpy().tolist()
    [[1, 5, 6, 2], [1, 9, 2, 0]]
    """
    tensors = convert_all("pack", "segments", as_list(segments))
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
    values, mask, segment_ids = _native.pack(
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
