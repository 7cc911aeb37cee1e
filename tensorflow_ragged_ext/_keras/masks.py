"""Keras masks. A mask covers the first dimensions of its tensor, and False marks padding."""

import functools
from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.internals import attached_mask
from tensorflow_ragged_ext._keras.rows import (
    AnyTensor,
    TensorLike,
    as_list,
    as_tensor,
    flat_values,
    ragged_rank,
    with_flat_values,
)


def mask_of(value: TensorLike, given: TensorLike = None) -> AnyTensor | None:
    """The mask that was passed, or else the one that came with the value."""
    # For a list of rows, Keras passes a list of their masks.
    has_mask = any(part is not None for part in tf.nest.flatten(given))
    mask = given if has_mask else attached_mask(value)
    return None if mask is None else tf.cast(as_tensor(mask), tf.bool)


def masks_of(layer: str, operands: list[Any], given: Any) -> list[AnyTensor | None]:
    """As `mask_of`, for a layer that takes a list."""
    masks = [None] * len(operands) if given is None else as_list(given)
    if len(masks) != len(operands):
        raise ValueError(f"{layer}: there are {len(operands)} inputs, but {len(masks)} masks")
    return [mask_of(operand, mask) for operand, mask in zip(operands, masks, strict=True)]


def without_masked(layer: str, tensor: AnyTensor, mask: AnyTensor, axis: int) -> AnyTensor:
    """Drops the masked items along `axis`."""
    if mask.shape.rank != axis + 1:
        raise ValueError(
            f"{layer}: the mask has shape {mask.shape}, but needs one entry for each item along "
            f"axis {axis} of the input, which has shape {tensor.shape}"
        )
    return rx.boolean_mask(tensor, mask)


def kept_by_all(masks: list[AnyTensor], tensor: AnyTensor, axis: int) -> AnyTensor:
    """One mask for the items along `axis`, which marks those that any of the masks marks."""
    rank = max(axis + 1, *(mask.shape.rank for mask in masks))
    return functools.reduce(tf.logical_and, [spread(mask, tensor, rank) for mask in masks])


def spread(mask: AnyTensor | None, tensor: AnyTensor, rank: int) -> AnyTensor:
    """The mask for the first `rank` dimensions of the tensor, divided into rows as they are."""
    if rank > ragged_rank(tensor):
        shape = tf.shape(flat_values(tensor))[: rank - ragged_rank(tensor)]
        full = tf.ensure_shape(
            tf.ones(shape, tf.bool), flat_values(tensor).shape[: rank - ragged_rank(tensor)]
        )
        full = with_flat_values(tensor, full)
    else:
        full = _items_at(tensor, rank - 1)
    if mask is None:
        return full
    while mask.shape.rank < rank:
        mask = tf.expand_dims(mask, -1)
    flat = flat_values(full)
    values = tf.reshape(flat_values(tf.logical_and(full, mask)), tf.shape(flat))
    return with_flat_values(full, tf.ensure_shape(values, flat.shape))


def _items_at(tensor: tf.RaggedTensor, axis: int) -> AnyTensor:
    """True for each item along an axis that has ragged axes after it."""
    if axis == 0:
        return tf.ones([tensor.nrows()], tf.bool)
    return tensor.with_values(_items_at(tensor.values, axis - 1))


def after_pooling(mask: AnyTensor | None, axis: int) -> AnyTensor | None:
    """The mask of a result that has lost `axis`: a row of nothing but padding is padding."""
    if mask is None or axis >= mask.shape.rank:
        return mask
    # A mask on the batch alone would take empty examples out of the loss.
    return rx.reduce_max(mask, axis) if mask.shape.rank > 2 else None
