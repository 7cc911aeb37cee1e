"""The layer that applies another to each item."""

import functools
from typing import Any

import keras
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import OperandsLayer, saveable, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask, attached_mask, holds
from tensorflow_ragged_ext._keras.masks import masks_of, spread
from tensorflow_ragged_ext._keras.rows import TENSOR_TYPES, as_list, as_tensor, ragged_rank


@saveable
class MapItems(OperandsLayer):
    """Applies a layer to all items of all rows at once, as `rx.map_items` does.

    The layer sees the items as one dense batch, so it need not know of ragged tensors. It does not
    see those under a Keras mask: they give zeros, and stay masked. A training batch with no items
    gives a `BatchNormalization` one of zeros, which keeps its weights finite.

    Examples:
        >>> dense = keras.layers.Dense(1, kernel_initializer="ones")
        >>> vectors = tf.ragged.constant([[[1.0, 2.0], [3.0, 4.0]], []], ragged_rank=1)
        >>> rx.layers.MapItems(dense)(vectors).to_list()
        [[[3.0], [7.0]], []]

    Args:
        layer: A layer or a model. It is trained and saved with this one.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on a tensor, or on a list of tensors with the same rows: what `layer` returns for
        their items, in those rows. A dense `[B, 1, ...]` in the list is spread over its row.

    Raises:
        TypeError: If `layer` is not a Keras layer.
        ValueError: If the inputs' shapes do not fit, or `layer` changes the number of items.
        tf.errors.InvalidArgumentError: If the inputs' row lengths differ.
    """

    def __init__(self, layer: keras.layers.Layer, **kwargs: Any) -> None:
        if not isinstance(layer, keras.layers.Layer):
            raise TypeError(
                f"MapItems: layer must be a Keras layer, not {layer!r}. For a function, "
                "use rx.map_items"
            )
        super().__init__({}, **kwargs)
        self._options.layer = self.layer = layer
        if not self.trainable:
            layer.trainable = False

    def call(
        self,
        inputs: Any,
        item_shape: list[Any] | None = None,
        mask: Any = None,
        training: bool | None = None,
    ) -> Any:
        inputs, mask = unseal(inputs), unseal(mask)
        is_list = isinstance(inputs, list | tuple) and any(
            isinstance(each, TENSOR_TYPES) for each in inputs
        )
        given = as_list(inputs) if is_list else [inputs]
        given_masks = masks_of("MapItems", given, mask if is_list else [mask])
        operands = [*map(as_tensor, self._as_declared(given, item_shape))]
        rank = max(1, *map(ragged_rank, operands)) + 1
        masks = {
            index: spread(each, operands[index], max(rank, each.shape.rank))
            for index, each in enumerate(given_masks)
            if each is not None
        }

        def layer(items: list[tf.Tensor]) -> Any:
            return self.layer(items if is_list else items[0], training=training)

        # The statistics of no items are NaN, and would stay in the weights.
        needs_item = training and holds(self.layer, keras.layers.BatchNormalization)
        on_items = functools.partial(_on_at_least_one, layer) if needs_item else layer

        def apply(*flat: tf.Tensor) -> Any:
            flat_masks = dict(zip(masks, flat[len(operands) :], strict=True))
            outputs = _on_unmasked(on_items, [*flat[: len(operands)]], flat_masks)
            found = enumerate(map(attached_mask, tf.nest.flatten(outputs)))
            return outputs, {index: each for index, each in found if each is not None}

        outputs, output_masks = rx.map_items(apply, *operands, *masks.values())
        for index, output in enumerate(tf.nest.flatten(outputs)):
            attach_mask(output, output_masks.get(index))
        return outputs


def _on_unmasked(layer: Any, items: list[tf.Tensor], masks: dict[int, tf.Tensor]) -> Any:
    """Calls the layer on the items that no mask leaves out. Masks inside items are passed to it."""
    whole = [each for each in masks.values() if each.shape.rank == 1]
    inner = {index: each for index, each in masks.items() if each.shape.rank > 1}
    if not whole:
        # Flat values may be the caller's own tensor, which must not gain a mask.
        for index, each in inner.items():
            items[index] = attach_mask(tf.identity(items[index]), each)
        return layer(items)
    kept = functools.reduce(tf.logical_and, whole)
    indices = tf.where(kept)

    def take(tensor: tf.Tensor | None) -> tf.Tensor | None:
        return None if tensor is None else tf.gather(tensor, indices[:, 0])

    def put_back(tensor: Any) -> Any:
        if isinstance(tensor, tf.RaggedTensor):
            return tf.RaggedTensor.from_row_lengths(tensor.values, put_back(tensor.row_lengths()))
        shape = tf.concat([tf.shape(kept, tf.int64), tf.shape(tensor, tf.int64)[1:]], 0)
        return tf.ensure_shape(tf.scatter_nd(indices, tensor, shape), [None, *tensor.shape[1:]])

    def masked(output: Any) -> Any:
        own = attached_mask(output)
        return attach_mask(put_back(output), kept if own is None else put_back(own))

    taken = [attach_mask(take(each), take(inner.get(i))) for i, each in enumerate(items)]
    return tf.nest.map_structure(masked, layer(taken))


def _on_at_least_one(layer: Any, items: list[tf.Tensor]) -> Any:
    """Where there is no item, calls the layer on one of zeros, and drops its result."""
    count = tf.shape(items[0])[0]

    def padded(tensor: tf.Tensor) -> tf.Tensor:
        return tf.pad(tensor, [[0, tf.maximum(1 - count, 0)]] + [[0, 0]] * (tensor.shape.rank - 1))

    def with_mask(change: Any, tensor: Any) -> Any:
        mask = attached_mask(tensor)
        return attach_mask(change(tensor), None if mask is None else change(mask))

    outputs = layer([with_mask(padded, each) for each in items])
    return tf.nest.map_structure(functools.partial(with_mask, lambda each: each[:count]), outputs)
