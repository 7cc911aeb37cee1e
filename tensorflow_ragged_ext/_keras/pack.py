"""The layer that makes dense, padded rows of ragged segments."""

from typing import Any

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RowLayer, check_choice, saveable, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import masks_of, without_masked
from tensorflow_ragged_ext._keras.rows import (
    TENSOR_TYPES,
    TensorLike,
    as_list,
    as_tensor,
    is_container,
    ragged_rank,
    with_items,
)


@saveable
class Pack(RowLayer):
    """Joins segments into rows of one length, truncated or padded, as `rx.pack` does.

    Items under a Keras mask are left out, and `values` then has `mask` as its Keras mask.

    Examples:
        >>> rx.layers.Pack(4, start=1, end=2)(tf.ragged.constant([[5, 6, 7], [9]])).values.numpy()
        array([[1, 5, 6, 2],
               [1, 9, 2, 0]], dtype=int32)

    Args:
        length: The length of each row of the result.
        start: A value, or a list of them, to put before the first segment.
        separator: The same, to put between segments.
        end: The same, to put after the last segment.
        pad_value: What fills the rest; by default zero, or the empty string.
        padding_side: "right" or "left".
        truncation_side: The side of a segment that is cut, "right" or "left".
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on a list of segments, or on one: the named tuple `(values, mask, segment_ids)`.

    Raises:
        ValueError: If a side is unknown, a Keras mask does not have one entry for each item, or
            the segments differ in their number of rows. Where only their values tell, or in an
            eager call, the last is a `tf.errors.InvalidArgumentError`.
        TypeError: If the segments and the special values have no dtype in common.
    """

    def __init__(
        self,
        length: int,
        *,
        start: TensorLike = None,
        separator: TensorLike = None,
        end: TensorLike = None,
        pad_value: TensorLike = None,
        padding_side: str = "right",
        truncation_side: str = "right",
        **kwargs: Any,
    ) -> None:
        specials = {"start": start, "separator": separator, "end": end, "pad_value": pad_value}
        sides = {"padding_side": padding_side, "truncation_side": truncation_side}
        for name, side in sides.items():
            check_choice("Pack", name, side, ["left", "right"])
        super().__init__({"length": length, **specials, **sides}, **kwargs)

    def call(self, inputs: Any, item_shape: list[int] | None = None, mask: Any = None) -> Any:
        given = _segments(unseal(inputs))
        segments = [with_items(self.name, segment, item_shape) for segment in given]
        masks = masks_of("Pack", given, unseal(mask))
        if all(each is None for each in masks):
            return rx.pack(segments, **vars(self._options))
        segments = [as_tensor(segment) for segment in segments]
        axis = max(1, *map(ragged_rank, segments))
        kept = [
            segment if each is None else without_masked("Pack", segment, each, axis)
            for segment, each in zip(segments, masks, strict=True)
        ]
        packed = rx.pack(kept, **vars(self._options))
        attach_mask(packed.values, packed.mask)
        return packed


def _segments(inputs: Any) -> list[Any]:
    """A list is the list of segments, unless it holds plain rows: a segment is a whole batch."""
    parts = as_list(inputs)
    if not isinstance(inputs, list | tuple) or any(isinstance(p, TENSOR_TYPES) for p in parts):
        return parts
    return [inputs] if all(map(_is_flat, parts)) else parts


def _is_flat(row: Any) -> bool:
    if not is_container(row):
        return _rank(row) < 2
    return len(row) == 0 or not (is_container(row[0]) or _rank(row[0]) > 0)


def _rank(value: Any) -> int:
    return len(getattr(value, "shape", ()))
