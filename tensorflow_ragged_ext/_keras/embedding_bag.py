"""The layer that looks up and pools embeddings."""

from typing import Any

import keras
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RowLayer, check_choice, saveable, tensor_of, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import (
    after_pooling,
    kept_by_all,
    mask_of,
    spread,
    without_masked,
)
from tensorflow_ragged_ext._keras.rows import (
    AnyTensor,
    TensorLike,
    as_tensor,
    ragged_rank,
    with_items,
)
from tensorflow_ragged_ext._keras.sequential import is_untyped


@saveable
class EmbeddingBag(RowLayer):
    """Pools the embeddings of each row of ids, as `rx.embedding_bag` does, from a trainable table.

    Call it with integer `ids` and, optionally, `weights` of the same shape. Items under a Keras
    mask of either are left out.

    Examples:
        >>> layer = rx.layers.EmbeddingBag(10, 2, "sum", embeddings_initializer="ones")
        >>> layer(tf.ragged.constant([[4, 7], []])).numpy().tolist()
        [[2.0, 2.0], [0.0, 0.0]]

    Args:
        input_dim: The number of ids.
        output_dim: The size of an embedding.
        combiner: "sum", "mean", "sqrtn" or "max".
        embeddings_initializer: The initializer of the table, which is the weight `embeddings`.
        embeddings_regularizer: The regularizer of the table.
        mask_zero: Whether the id 0 is padding, which is left out.
        **kwargs: The arguments of every Keras layer, such as `name` and `dtype`.

    Returns:
        Called on ids: a vector of `output_dim` floats in place of each innermost row, zeros for an
        empty one, in the layer's compute dtype.

    Raises:
        ValueError: If the combiner is unknown.
        TypeError: If the ids are not integers.
        tf.errors.InvalidArgumentError: If an id is outside the table, or the weights have other
            rows than the ids.
    """

    data_arguments = ("ids", "weights", "mask")

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        combiner: str = "mean",
        *,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        mask_zero: bool = False,
        **kwargs: Any,
    ) -> None:
        check_choice("EmbeddingBag", "combiner", combiner, ["sum", "mean", "sqrtn", "max"])
        super().__init__({"combiner": combiner}, **kwargs)
        self.input_dim, self.output_dim = int(input_dim), int(output_dim)
        self.mask_zero = bool(mask_zero)
        self.embeddings_initializer = keras.initializers.get(embeddings_initializer)
        self.embeddings_regularizer = keras.regularizers.get(embeddings_regularizer)
        # With mixed precision, the result is cast, which costs less than casting the table.
        self.embeddings = self.add_weight(
            shape=(self.input_dim, self.output_dim),
            initializer=self.embeddings_initializer,
            regularizer=self.embeddings_regularizer,
            autocast=False,
            name="embeddings",
        )

    def compute_output_spec(self, ids: Any, *args: Any, **kwargs: Any) -> Any:
        is_typed = isinstance(ids, keras.KerasTensor) and not is_untyped(ids)
        if is_typed and keras.backend.is_float_dtype(ids.dtype):
            raise TypeError(
                f"EmbeddingBag: ids must hold integers, not {ids.dtype}; start the model with "
                'keras.Input([None], dtype="int64", ragged=True)'
            )
        return super().compute_output_spec(ids, *args, **kwargs)

    def call(
        self,
        ids: TensorLike,
        weights: TensorLike = None,
        item_shape: list[int] | None = None,
        mask: TensorLike = None,
    ) -> AnyTensor:
        masks = [
            each for each in (mask_of(ids, unseal(mask)), mask_of(weights)) if each is not None
        ]
        ids, weights = (with_items(self.name, unseal(each), item_shape) for each in (ids, weights))
        table = tensor_of(self.embeddings)
        if weights is not None and not isinstance(weights, list | tuple):
            weights = tf.cast(as_tensor(weights), table.dtype)

        output_mask = None
        if masks or self.mask_zero:
            ids, weights, output_mask = self._apply_masks(ids, weights, masks)
        padding: dict[str, Any] = {"padding_id": 0} if self.mask_zero else {}
        pooled = rx.embedding_bag(table, ids, weights, self._options.combiner, **padding)
        if pooled.dtype != self.compute_dtype:
            pooled = tf.cast(pooled, self.compute_dtype)
        return attach_mask(pooled, output_mask)

    def _apply_masks(
        self, ids: TensorLike, weights: TensorLike, masks: list[AnyTensor]
    ) -> tuple[TensorLike, TensorLike, AnyTensor | None]:
        """Returns the ids and weights that the masks leave, and the mask of the result."""
        tensor = as_tensor(ids)
        rank = tensor.shape.rank
        if rank is None or (rank <= 2 and not masks):
            return ids, weights, None
        axis = ragged_rank(tensor) or rank - 1
        present = tf.not_equal(tensor, 0) if self.mask_zero else None
        if masks:
            kept = kept_by_all(masks, tensor, axis)
            ids = without_masked("EmbeddingBag", tensor, kept, axis)
            weights = None if weights is None else rx.boolean_mask(weights, kept)
            present = (
                kept if present is None else tf.logical_and(present, spread(kept, tensor, rank))
            )
        return ids, weights, after_pooling(present, axis)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "embeddings_initializer": keras.initializers.serialize(self.embeddings_initializer),
            "embeddings_regularizer": keras.regularizers.serialize(self.embeddings_regularizer),
            "mask_zero": self.mask_zero,
        }
