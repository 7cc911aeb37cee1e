"""The layer that attends from a query to its row's items."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RaggedLayer, saveable, tensor_of, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import kept_by_all, mask_of, without_masked
from tensorflow_ragged_ext._keras.rows import (
    AnyTensor,
    TensorLike,
    flat_values,
    ragged_rank,
    with_flat_values,
    with_items,
)
from tensorflow_ragged_ext._ragged.dot import as_vectors

_NAME = "AttentionPool"


@saveable
class AttentionPool(RaggedLayer):
    """Attends from a query to its row's items, as `keras.layers.MultiHeadAttention` does.

    Call it with `query`, `value` and, if that is not also the key, `key`. Items under a Keras mask
    are left out. `set_weights` takes the weights of a `MultiHeadAttention`.

    No item is projected. The keys' projection is applied to the query, and the values' to their
    weighted sum, which gives the same result at a fraction of the cost.

    Examples:
        >>> history = tf.ragged.constant([[[1.0, 2.0], [3.0, 4.0]], []], ragged_rank=1)
        >>> rx.layers.AttentionPool(num_heads=2, key_dim=4)(tf.ones([2, 3]), history).shape
        TensorShape([2, 3])

    Args:
        num_heads: The number of heads.
        key_dim: The width of each head's query and keys.
        value_dim: The width of each head's values. By default, `key_dim`.
        output_dim: The width of the result. By default, the query's.
        use_bias: Whether the projections have biases.
        kernel_initializer: The initializer of each projection.
        kernel_regularizer: The regularizer of each projection.
        **kwargs: The arguments of every Keras layer, such as `name` and `dtype`.

    Returns:
        Called on queries `[B, Q]` and items `[B, None, D]`: `[B, output_dim]`, in the layer's
        compute dtype. `C` queries a row, `[B, C, Q]`, give `[B, C, output_dim]`. An empty row gives
        the output's bias.

    Raises:
        ValueError: If a size is not positive, or the shapes do not fit.
        tf.errors.InvalidArgumentError: If the row lengths of `value` and `key` differ.
    """

    data_arguments = ("query", "value", "key", "mask")

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        *,
        output_dim: int | None = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        kernel_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        sizes: dict[str, Any] = {"num_heads": num_heads, "key_dim": key_dim}
        sizes |= {"value_dim": value_dim, "output_dim": output_dim}
        for name, size in sizes.items():
            is_optional = size is None and name in ("value_dim", "output_dim")
            if not is_optional and not (isinstance(size, int | np.integer) and size > 0):
                raise ValueError(f"{_NAME}: {name} must be a positive integer, not {size!r}")
        kernels = {
            "kernel_initializer": keras.initializers.get(kernel_initializer),
            "kernel_regularizer": keras.regularizers.get(kernel_regularizer),
        }
        super().__init__({**sizes, "use_bias": use_bias, **kernels}, **kwargs)
        self.built = False

    def __call__(
        self, query: TensorLike, value: TensorLike, key: TensorLike = None, **kwargs: Any
    ) -> Any:
        named = {"query": query, "value": value} | ({} if key is None else {"key": key})
        tensors = [_as_vectors(*each) for each in named.items()]
        if not self.built:
            # Keras would find no shape for a list, nor for a tensor under another back end.
            shapes = (tf.TensorShape(tensor.shape) for tensor in tensors)
            self.build(*(tuple(shape) if shape else () for shape in shapes))
        return super().__call__(*tensors, **kwargs)

    def build(self, query_shape: Any, value_shape: Any, key_shape: Any = None) -> None:
        shapes = {"query": query_shape, "value": value_shape, "key": key_shape or value_shape}
        for name, shape in shapes.items():
            if not shape or shape[-1] is None:
                raise ValueError(
                    f"{_NAME}: the last size of {name} must be known, but its shape is {shape}"
                )
        options = self._options
        query, value, key = (shape[-1] for shape in shapes.values())
        keys = [options.num_heads, options.key_dim]
        values = [options.num_heads, options.value_dim or options.key_dim]
        output = [options.output_dim or query]
        self.query_kernel = self._add_kernel("query", [query], keys)
        self.query_bias = self._add_bias("query", keys)
        # A bias of the keys would add the same to each score of a row, which a softmax ignores.
        self.key_kernel = self._add_kernel("key", [key], keys)
        self.value_kernel = self._add_kernel("value", [value], values)
        self.value_bias = self._add_bias("value", values)
        self.output_kernel = self._add_kernel("output", values, output)
        self.output_bias = self._add_bias("output", output)

    def _add_kernel(self, name: str, inputs: list[int], outputs: list[int]) -> keras.Variable:
        given = self._options.kernel_initializer
        # One instance would give every kernel the same numbers.
        initializer = given.clone() if isinstance(given, keras.Initializer) else given

        def as_matrix(shape: Sequence[int], dtype: Any = None) -> Any:
            matrix = initializer((math.prod(inputs), math.prod(outputs)), dtype=dtype)
            return keras.ops.reshape(matrix, shape)

        return self.add_weight(
            shape=(*inputs, *outputs),
            initializer=as_matrix,
            regularizer=self._options.kernel_regularizer,
            name=f"{name}_kernel",
        )

    def _add_bias(self, name: str, shape: list[int]) -> keras.Variable | None:
        if not self._options.use_bias:
            return None
        return self.add_weight(shape=shape, initializer="zeros", name=f"{name}_bias")

    def set_weights(self, weights: Sequence[Any]) -> None:
        if len(weights) == 8 == len(self.weights) + 1:
            weights = [*weights[:3], *weights[4:]]
        super().set_weights(weights)

    def call(
        self, query: AnyTensor, value: AnyTensor, key: AnyTensor = None, mask: TensorLike = None
    ) -> AnyTensor:
        query_mask, options = mask_of(query), self._options
        masks = [each for each in (mask_of(value, unseal(mask)), mask_of(key)) if each is not None]
        values = self._items("value", value, self.value_kernel, masks)
        keys = (
            values
            if key is None or key is value
            else self._items("key", key, self.key_kernel, masks)
        )
        query = self._vectors("query", query, self.query_kernel)
        rank = values.shape.rank
        if query.shape.rank not in (rank - 1, rank) or ragged_rank(query) > rank - 3:
            raise ValueError(
                f"{_NAME}: query must have one vector for each row of value, or the same number of "
                f"them in a dense dimension, but their shapes are {query.shape} and {values.shape}"
            )

        flat = flat_values(query)
        leading = tf.shape(flat)[:-1]

        def in_place_of_queries(tensor: tf.Tensor, *sizes: int) -> AnyTensor:
            tensor = tf.reshape(tensor, tf.concat([leading, sizes], 0))
            tensor.set_shape([*flat.shape[:-1], *sizes])
            return with_flat_values(query, tensor)

        heads = self._project(flat, self.query_kernel, self.query_bias)
        folded = self._project_heads(heads, self.key_kernel, transpose=True)
        folded = in_place_of_queries(folded, options.num_heads, self.key_kernel.shape[0])
        pooled = flat_values(rx.attention_pool(folded, keys, values, options.key_dim**-0.5))
        heads = self._project_heads(pooled, self.value_kernel)
        if self.value_bias is not None:
            # The bias counts as much as the row's weights add up to: 1, or 0 if it is empty.
            totals = tf.cast(_row_lengths(values) > 0, heads.dtype)[:, None]
            if query.shape.rank == rank:
                totals = tf.reshape(tf.tile(totals, [1, leading[-1]]), [-1, 1])
            heads += totals @ tf.reshape(self._cast(self.value_bias), [1, -1])
        output = self._project(heads, self.output_kernel, self.output_bias)
        return attach_mask(in_place_of_queries(output, output.shape[1]), query_mask)

    def _cast(self, weight: keras.Variable) -> tf.Tensor:
        return tf.cast(tensor_of(weight), self.compute_dtype)

    def _project(self, tensor: tf.Tensor, kernel: Any, bias: Any) -> tf.Tensor:
        """Returns a matrix, with a row for each of the tensor's vectors."""
        width = tensor.shape[-1]
        product = tf.reshape(tensor, [-1, width]) @ tf.reshape(self._cast(kernel), [width, -1])
        if bias is None:
            return product
        return tf.nn.bias_add(product, tf.reshape(self._cast(bias), [-1]))

    def _project_heads(self, tensor: tf.Tensor, kernel: Any, transpose: bool = False) -> tf.Tensor:
        """As `_project`, with a kernel for each head. On a CPU, an einsum takes twice as long."""
        kernels = tf.unstack(self._cast(kernel), axis=1)
        matrix = tf.reshape(tensor, [-1, len(kernels) * kernel.shape[2 if transpose else 0]])
        pairs = zip(tf.split(matrix, len(kernels), 1), kernels, strict=True)
        return tf.concat([tf.matmul(*pair, transpose_b=transpose) for pair in pairs], 1)

    def _vectors(self, name: str, tensor: AnyTensor, kernel: keras.Variable) -> AnyTensor:
        width = kernel.shape[0]
        if tensor.shape.rank is None or tensor.shape[-1] not in (None, width):
            raise ValueError(
                f"{_NAME}: {name} has shape {tensor.shape}, but the layer was built for vectors "
                f"of width {width}"
            )
        flat = flat_values(tensor)
        flat = tf.ensure_shape(flat, [*flat.shape[:-1], width]) if flat.shape[-1] is None else flat
        return with_flat_values(tensor, tf.cast(flat, self.compute_dtype))

    def _items(
        self, name: str, tensor: AnyTensor, kernel: Any, masks: list[AnyTensor]
    ) -> AnyTensor:
        """Ragged rows of the vectors that no mask leaves out."""
        tensor = self._vectors(name, tensor, kernel)
        axis = tensor.shape.rank - 2
        if axis < 1:
            raise ValueError(
                f"{_NAME}: {name} must hold rows of vectors, but has shape {tensor.shape}"
            )
        if masks:
            tensor = without_masked(_NAME, tensor, kept_by_all(masks, tensor, axis), axis)
        return with_items(self.name, tensor, [kernel.shape[0]])


def _as_vectors(name: str, value: TensorLike) -> Any:
    if isinstance(value, keras.KerasTensor | tf.Tensor):
        return value
    if not isinstance(value, tf.RaggedTensor):
        value = rx.map_values(tf.identity, value)
    return attach_mask(as_vectors(_NAME, name, value), mask_of(value))


def _row_lengths(tensor: tf.RaggedTensor) -> tf.Tensor:
    splits = tensor.nested_row_splits[-1]
    return splits[1:] - splits[:-1]
