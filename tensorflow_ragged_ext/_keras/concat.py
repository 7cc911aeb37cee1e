"""Layers that tile and join."""

import functools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RaggedLayer, saveable, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import mask_of, masks_of, spread
from tensorflow_ragged_ext._keras.rows import AnyTensor, TensorLike, as_list, as_tensor


@saveable
class Tile(RaggedLayer):
    """Repeats the rows of each dimension, as `rx.tile` does. A Keras mask is tiled with them.

    Examples:
        >>> rx.layers.Tile([1, 2])(tf.ragged.constant([[1, 2], [3]])).to_list()
        [[1, 2, 1, 2], [3, 3]]

    Args:
        multiples: How often to repeat along each dimension, the batch included.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on a ragged or dense tensor: one of the same rank and dtype.

    Raises:
        ValueError: If a multiple is negative, or their number is not the input's rank. In an eager
            call this is a `tf.errors.InvalidArgumentError`.
    """

    def __init__(self, multiples: Sequence[int], **kwargs: Any) -> None:
        super().__init__({"multiples": multiples}, **kwargs)

    def call(self, inputs: TensorLike, mask: TensorLike = None) -> AnyTensor:
        multiples, mask = self._options.multiples, mask_of(inputs, unseal(mask))
        tiled = rx.tile(unseal(inputs), multiples)
        if mask is None:
            return tiled
        return attach_mask(tiled, rx.tile(mask, multiples[: mask.shape.rank]))


@saveable
class Concatenate(RaggedLayer):
    """Joins ragged and dense tensors along an axis, as `rx.concat` does.

    Keras masks are joined too, so masked items stay masked. Where features are joined, an item is
    masked if it is in every input that has a mask.

    Examples:
        >>> rows = tf.ragged.constant([[7, 8], [9]])
        >>> rx.layers.Concatenate(axis=1, prepend=1)([rows, rows]).to_list()
        [[1, 7, 8, 7, 8], [1, 9, 9]]

    Args:
        axis: The axis to join along.
        prepend: A scalar, or a list of items, to put before every row along `axis`.
        append: The same, to put after every row.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on a list of inputs, or on one tensor: a tensor that is ragged if any of them is.

    Raises:
        ValueError: If the inputs differ in another dimension than `axis`. Where only their values
            tell, or in an eager call, this is a `tf.errors.InvalidArgumentError`.
        TypeError: If the inputs' dtypes differ, other than floats of different precision.
    """

    def __init__(
        self,
        axis: int = -1,
        *,
        prepend: TensorLike = None,
        append: TensorLike = None,
        **kwargs: Any,
    ) -> None:
        super().__init__({"axis": axis, "prepend": prepend, "append": append}, **kwargs)

    def call(self, inputs: Any, mask: Any = None) -> AnyTensor:
        operands = as_list(unseal(inputs))
        joined = rx.concat(operands, **vars(self._options))
        masks = masks_of("Concatenate", operands, unseal(mask))
        if all(each is None for each in masks):
            return joined
        return attach_mask(joined, self._join_masks(operands, masks, joined))

    def _join_masks(self, operands: list[Any], masks: list[Any], joined: AnyTensor) -> AnyTensor:
        options, given = self._options, [mask for mask in masks if mask is not None]
        axis, rank = options.axis % joined.shape.rank, max(mask.shape.rank for mask in given)
        if axis >= rank:
            return functools.reduce(tf.logical_or, [spread(mask, joined, rank) for mask in given])
        tensors = map(as_tensor, operands)
        parts = [spread(mask, each, rank) for mask, each in zip(masks, tensors, strict=True)]
        before, after = (_unmasked(each, rank - axis) for each in (options.prepend, options.append))
        return rx.concat(parts, axis, prepend=before, append=after)


def _unmasked(items: TensorLike, rank: int) -> TensorLike:
    """The mask of `prepend` or `append`."""
    if items is None:
        return None
    tensor = as_tensor(items)
    return True if tensor.shape.rank == 0 else spread(None, tensor, rank)
