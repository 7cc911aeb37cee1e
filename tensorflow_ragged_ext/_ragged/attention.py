"""Attention of a query over its row's items."""

import math
import numbers
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import cast, convert_floats, widened
from tensorflow_ragged_ext._core.gradients import Gradients, gradients_through
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._ragged.dot import as_vectors, flat_by_row, flat_items


def attention_pool(
    queries: TensorLike,
    keys: TensorLike,
    values: TensorLike = None,
    scale: TensorLike = None,
    name: str | None = None,
) -> AnyTensor:
    """`weighted_sum(values, softmax(scale * dot(keys, queries)))`, in one pass over each row.

    Examples:
        >>> keys = [[[1.0, 0.0], [1.0, 4.0]], []]
        >>> rx.attention_pool([[3.0, 0.0], [1.0, 1.0]], keys).numpy().tolist()
        [[1.0, 2.0], [0.0, 0.0]]

    Args:
        queries: Floats of shape `[B, D]`, or with heads `[B, H, D]`.
        keys: `[B, None, D]`, or with heads `[B, None, H, D]`. Keys without heads serve every head.
            There may be more dimensions before the innermost ragged one. A dense tensor's rows are
            on axis 1.
        values: Shaped as `keys` may be, with any width `E`. By default, the keys.
        scale: A scalar, which may be a variable. By default `1 / sqrt(D)`.
        name: A name for the op.

    Returns:
        `[B, E]`, or with heads `[B, H, E]`; zeros for an empty row. Floats of different types are
        promoted.

    Raises:
        TypeError: If an operand does not hold floats.
        ValueError: If the shapes do not fit.
        tf.errors.InvalidArgumentError: If the row lengths of `keys` and `values` differ.
    """
    function = "attention_pool"
    named = {"queries": queries, "keys": keys}
    if values is not None and values is not keys:
        named["values"] = values
    queries, *operands = convert_floats(function, named)
    queries = as_vectors(function, "queries", queries)
    vectors = {
        key: as_vectors(function, key, each, queries)
        for key, each in zip(("keys", "values"), operands, strict=False)
    }
    (keys, *flat_values), partitions = flat_items(function, vectors)
    queries = flat_by_row(function, "queries", queries, partitions)
    if scale is None:
        scales = []
    elif isinstance(scale, numbers.Real):
        scales = [tf.constant(scale, tf.float64)]
    else:
        scale = convert(function, "scale", scale, queries.dtype)
        if scale.shape.rank != 0:
            raise ValueError(f"{function}: scale must be a scalar, but has shape {scale.shape}")
        if not (scale.dtype.is_floating or scale.dtype.is_integer):
            raise TypeError(f"{function}: scale must be a real number, not {scale.dtype.name}")
        queries, size = _carrying(queries, scale)
        scales = [size]
    splits = partitions[-1].row_splits()
    pooled = ops.attention_pool(keys, splits, queries, flat_values, scales, name=name)[0]
    return repack(pooled, partitions[:-1])


def _carrying(queries: tf.Tensor, scale: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Queries that carry the scale, so that it gets a gradient, and the factor that is left."""
    wide = widened(queries)
    scale = cast(scale, wide.dtype)
    if wide is queries:
        return queries * scale, tf.constant(1, tf.float64)
    # Half types would round or overflow, so they carry only its sign.
    size = tf.stop_gradient(tf.where(tf.equal(scale, 0), 1.0, tf.abs(scale)))
    return cast(wide * (scale / size), queries.dtype), cast(size, tf.float64)


def _in_steps(
    keys: tf.Tensor,
    splits: tf.Tensor,
    queries: tf.Tensor,
    values: list[tf.Tensor],
    scale: list[tf.Tensor],
) -> tf.Tensor:
    dtype, keys, queries = keys.dtype, widened(keys), widened(queries)
    factor = tf.get_static_value(scale[0]) if scale else None
    if factor is None and scale:
        factor = cast(scale[0], keys.dtype)
    elif factor is None:
        width = queries.shape[-1]
        factor = (
            tf.math.rsqrt(tf.cast(tf.maximum(tf.shape(queries)[-1], 1), keys.dtype))
            if width is None
            else 1 / math.sqrt(max(width, 1))
        )
    weights = ops.softmax(ops.dot(keys, splits, queries * factor), [splits], "softmax")
    return cast(ops.weighted_sum(widened(values[0]) if values else keys, splits, weights), dtype)


@lowering("attention_pool")
def _lower(*arguments: Any) -> tuple[tf.Tensor, None]:
    return _in_steps(*arguments), None  # Only the kernel's own gradient reads `totals`.


def _operands(op: tf.Operation) -> tuple[Any, ...]:
    keys, splits, queries, *rest = op.inputs
    values, scales = op.get_attr("has_values"), op.get_attr("has_scale")
    return keys, splits, queries, rest[:values], rest[values : values + scales]


@tf.RegisterGradient("RaggedExt>AttentionPool")
def _attention_pool(op: tf.Operation, gradient: Any, _: Any) -> Gradients:
    operands = _operands(op)
    # Higher orders start again from the operands, and not from what the kernel kept.
    kept = [tf.stop_gradient(each) for each in op.outputs]
    of_keys, of_queries, of_values = ops.attention_pool_grad(*operands, *kept, gradient)
    return [of_keys, None, of_queries, *of_values, *[None] * len(operands[-1])]


@tf.RegisterGradient("RaggedExt>AttentionPoolGrad")
def _second_gradient(op: tf.Operation, *upstream: Any) -> Gradients:
    keys, splits, queries, values, scale = _operands(op)

    def pool(keys: tf.Tensor, queries: tf.Tensor, *values: tf.Tensor) -> tf.Tensor:
        return _in_steps(keys, splits, queries, [*values], scale)

    def first_order(gradient: tf.Tensor, *operands: tf.Tensor) -> Gradients:
        return gradients_through(pool, operands, gradient)

    operands = [op.inputs[-1], keys, queries, *values]
    of_gradient, of_keys, of_queries, *of_values = gradients_through(
        first_order, operands, [*upstream]
    )
    return [of_keys, None, of_queries, *of_values, *[None] * (len(scale) + 2), of_gradient]
