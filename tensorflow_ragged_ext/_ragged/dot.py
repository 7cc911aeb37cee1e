"""Dot products of items with their row's query, and weighted sums of items."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.axis import known_rank, ragged_rank
from tensorflow_ragged_ext._core.dtypes import cast, convert_floats, widened
from tensorflow_ragged_ext._core.gradients import Gradients
from tensorflow_ragged_ext._core.internals import Partition, repack, static_shape, unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.sizes import chain, length_of, product, reshape, sizes_of
from tensorflow_ragged_ext._ragged.align import align, like_dense
from tensorflow_ragged_ext._ragged.rows import rows_of


def dot(items: TensorLike, queries: TensorLike, name: str | None = None) -> AnyTensor:
    """The dot product of each item with its row's query.

    Examples:
        >>> items = [[[1.0, 2.0], [3.0, 4.0]], [], [[5.0, 6.0]]]
        >>> rx.dot(items, [[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]]).to_list()
        [[1.0, 3.0], [], [12.0]]

    Args:
        items: Floats of shape `[B, None, D]`, or with heads `[B, None, H, D]`. There may be more
            dimensions before the innermost ragged one. A dense tensor's rows are on axis 1.
        queries: `[B, D]`, or with heads `[B, H, D]`. Items without heads serve every head.
        name: A name for the op.

    Returns:
        `[B, None]`, or with heads `[B, None, H]`. Floats of different types are promoted.

    Raises:
        TypeError: If an operand does not hold floats.
        ValueError: If the shapes do not fit.
    """
    items, queries = convert_floats("dot", {"items": items, "queries": queries})
    queries = as_vectors("dot", "queries", queries)
    items = as_vectors("dot", "items", items, queries)
    (flat,), partitions = flat_items("dot", {"items": items})
    queries = flat_by_row("dot", "queries", queries, partitions)
    scores = ops.dot(flat, partitions[-1].row_splits(), queries, name=name)
    return like_dense(repack(scores, partitions), items)


def weighted_sum(items: TensorLike, weights: TensorLike, name: str | None = None) -> AnyTensor:
    """The sum of each row's items, each multiplied by its weight.

    Examples:
        >>> items = [[[1.0, 2.0], [3.0, 4.0]], [], [[5.0, 6.0]]]
        >>> rx.weighted_sum(items, [[1.0, 0.5], [], [2.0]]).numpy().tolist()
        [[2.5, 4.0], [0.0, 0.0], [10.0, 12.0]]

    Args:
        items: Floats of shape `[B, None, D]`, or with heads `[B, None, H, D]`. There may be more
            dimensions before the innermost ragged one. A dense tensor's rows are on axis 1.
        weights: `[B, None]`, or with heads `[B, None, H]`: the first dimensions of `items`. One
            more dimension of size 1 may follow, as from a `Dense(1)` layer.
        name: A name for the op.

    Returns:
        `[B, D]`, or with heads `[B, H, D]`; zeros for an empty row. Floats of different types are
        promoted.

    Raises:
        TypeError: If an operand does not hold floats.
        ValueError: If the shapes do not fit.
        tf.errors.InvalidArgumentError: If the row lengths differ.
    """
    function = "weighted_sum"
    items, weights = convert_floats(function, {"items": items, "weights": weights})
    known_rank(function, "items", items)
    known_rank(function, "weights", weights)
    items = _with_dense_items(function, "items", items, ragged_rank(weights) or 1)
    (items, weights), partitions = flat_items(function, {"items": items, "weights": weights})
    if len(items.shape) == len(weights.shape) > 1 and weights.shape[-1] == 1:
        weights = tf.squeeze(weights, -1)
    splits, heads = partitions[-1].row_splits(), len(weights.shape)
    if len(items.shape) == heads + 1:
        return repack(ops.weighted_sum(items, splits, weights, name=name), partitions[:-1])
    sizes = sizes_of(items)
    if not items.shape[1:heads].is_compatible_with(weights.shape[1:]):
        raise ValueError(
            f"{function}: an item has shape {items.shape[1:]}, "
            f"so its weight cannot have shape {weights.shape[1:]}"
        )
    vectors = reshape(items, chain(sizes[:heads], [product(sizes[heads:])]))
    sums = ops.weighted_sum(vectors, splits, weights, name=name)
    sums = reshape(sums, chain([length_of(sums)], sizes[1:]))
    sums.set_shape([None, *items.shape[1:]])
    return repack(sums, partitions[:-1])


def as_vectors(function: str, name: str, tensor: AnyTensor, queries: AnyTensor = None) -> AnyTensor:
    """Makes the last dimension dense, which lists and `tf.ragged.constant` leave ragged.

    Those of the heads of `queries` then become dense too.
    """
    if queries is None:
        return _with_dense_items(function, name, tensor, max(ragged_rank(tensor) - 1, 0))
    vectors, partitions = unpack(queries)
    if isinstance(tensor, tf.Tensor) and (static_shape(tensor) or ())[1:] == (0,):
        # A list of empty rows cannot show that its items would be vectors.
        return reshape(tensor, chain(sizes_of(tensor), sizes_of(vectors)[-1:]))
    return _with_dense_items(function, name, tensor, len(partitions) + 1, vectors)


def _with_dense_items(
    function: str, name: str, tensor: AnyTensor, rank: int, like: tf.Tensor | None = None
) -> AnyTensor:
    """Lowers the ragged rank of a fully ragged tensor. Without items, `like` has the sizes."""
    values, partitions = unpack(tensor)
    if len(partitions) <= rank or len(static_shape(values) or ()) != 1:
        return tensor
    for partition in reversed(partitions[rank:]):
        count, width = length_of(partition.row_splits()) - 1, partition.static_uniform_row_length
        if width is None:
            is_told = like is not None and len(like.shape) > len(values.shape)
            if_none = sizes_of(like)[-len(values.shape)] if is_told else 0
            width = _divided(length_of(values), count, if_none)
        sizes = chain([count, width], sizes_of(values)[1:])
        named = {
            name: repack(values, [partition]),
            "vectors of one width": reshape(values[: count * width], sizes),
        }
        values = reshape(align(function, named, 1)[0][1], sizes)
    return repack(values, partitions[:rank])


def _divided(size: Any, count: Any, if_none: Any) -> Any:
    if type(count) is int:
        return size // count if count else if_none
    return tf.where(count > 0, size // tf.maximum(count, 1), tf.cast(if_none, tf.int64))


def flat_items(
    function: str, named: dict[str, AnyTensor]
) -> tuple[list[tf.Tensor], list[Partition]]:
    """Flat values under partitions of which an op must check the innermost."""
    rank = max(len(unpack(tensor)[1]) for tensor in named.values())
    return align(function, named, rank or 1, innermost=False)


def flat_by_row(
    function: str, name: str, tensor: AnyTensor, partitions: list[Partition]
) -> tf.Tensor:
    """Flattens the dimensions that count the innermost rows."""
    if len(partitions) == 1 and isinstance(tensor, tf.Tensor):
        return tensor
    if len(partitions) == 1:
        raise ValueError(
            f"{function}: {name} must have one vector for each row, "
            f"but is ragged with shape {tensor.shape}"
        )
    named = {"the rows of the items": rows_of(partitions), name: tensor}
    return align(function, named, len(partitions) - 1)[0][1]


def _with_heads(items: tf.Tensor, rank: int) -> tf.Tensor:
    """Gives shared items dimensions of size 1 for the heads."""
    for _ in range(rank - len(items.shape)):
        items = tf.expand_dims(items, 1)
    return items


@lowering("dot")
def _lower_dot(items: tf.Tensor, splits: tf.Tensor, queries: tf.Tensor) -> tf.Tensor:
    spread = ops.spread(items, [splits], widened(queries))
    products = _with_heads(widened(items), len(queries.shape)) * spread
    return cast(tf.reduce_sum(products, -1), items.dtype)


@lowering("weighted_sum")
def _lower_weighted_sum(items: tf.Tensor, splits: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    terms = _with_heads(widened(items), len(weights.shape) + 1) * tf.expand_dims(
        widened(weights), -1
    )
    return cast(ops.reduce(terms, [splits], [], "reduce_sum"), items.dtype)


@lowering("outer_product")
def _lower_outer_product(
    weights: tf.Tensor, splits: tf.Tensor, vectors: tf.Tensor, shared: bool
) -> tf.Tensor:
    terms = tf.expand_dims(widened(weights), -1) * ops.spread(weights, [splits], widened(vectors))
    heads = [*range(1, len(weights.shape))] if shared else []
    return cast(tf.reduce_sum(terms, heads), weights.dtype)


def _is_shared(items: tf.Tensor) -> bool:
    return len(items.shape) == 2


@tf.RegisterGradient("RaggedExt>Dot")
def _dot(op: tf.Operation, gradient: Any) -> Gradients:
    items, splits, queries = op.inputs
    of_items = ops.outer_product(gradient, splits, queries, _is_shared(items))
    return [of_items, None, ops.weighted_sum(items, splits, gradient)]


@tf.RegisterGradient("RaggedExt>WeightedSum")
def _weighted_sum(op: tf.Operation, gradient: Any) -> Gradients:
    items, splits, weights = op.inputs
    of_items = ops.outer_product(weights, splits, gradient, _is_shared(items))
    return [of_items, None, ops.dot(items, splits, gradient)]


@tf.RegisterGradient("RaggedExt>OuterProduct")
def _outer_product(op: tf.Operation, gradient: Any) -> Gradients:
    weights, splits, vectors = op.inputs
    return [ops.dot(gradient, splits, vectors), None, ops.weighted_sum(gradient, splits, weights)]
