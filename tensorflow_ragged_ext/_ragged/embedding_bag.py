"""Looking up and pooling embeddings in one step."""

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import Along
from tensorflow_ragged_ext._core.dtypes import FLOATS, convert_as, to_indices
from tensorflow_ragged_ext._core.internals import repack, static_shape, unpack, watched_handle
from tensorflow_ragged_ext._core.layout import align, ragged_rank
from tensorflow_ragged_ext._ragged.concat import tile


def embedding_bag(
    params: TensorLike,
    ids: TensorLike,
    weights: TensorLike = None,
    combiner: str = "mean",
    name: str | None = None,
) -> AnyTensor:
    """Pools `params[id] * weight` over each innermost row of `ids`, without gathering them first.

    "mean" divides the sum by that of the weights, and "sqrtn" by the root of that of their
    squares; the others are "sum" and "max". An empty row, or a divisor of 0, gives zeros. The
    gradient for `params` is an IndexedSlices.

    >>> rx.embedding_bag([[1.0, 2.0], [3.0, 6.0]], [[0, 1], []]).numpy().tolist()
    [[2.0, 4.0], [0.0, 0.0]]
    """
    function = "embedding_bag"
    if combiner not in ("sum", "mean", "sqrtn", "max"):
        raise ValueError(f"{function}: combiner must be sum, mean, sqrtn or max, not {combiner!r}")
    if not isinstance(params, tf.Variable):
        params = convert(params, tf.float32)
    if params.dtype not in FLOATS or isinstance(params, tf.RaggedTensor):
        raise TypeError(f"{function}: params must be a dense tensor of floats, not {params!r}")
    ids = to_indices(function, "ids", ids)
    weighted = []
    if weights is not None:
        weights = convert_as(function, "weights", weights, params.dtype)
        if weights.shape.rank == 0:
            raise ValueError(f"{function}: weights is a scalar, but needs the shape of ids")
        rank = max(ragged_rank(ids), ragged_rank(weights))
        if rank > 0:
            (ids, weights), partitions = align(function, {"ids": ids, "weights": weights}, rank)
            ids = repack(ids, partitions)
        weighted = [weights]
    along = Along(function, "ids", ids, ragged_rank(ids) or -1)
    if along.splits and len(static_shape(along.values) or ()) > 1:
        return along.reduced(_pool_columns(params, along, weighted, combiner, name))
    op, table = _native.embedding_bag, params
    if _is_plain_variable(params):
        op, table = _native.variable_embedding_bag, watched_handle(params)
    pooled = op(
        table,
        along.values,
        along.splits,
        weighted,
        params.dtype,
        combiner,
        along.flat_axis,
        name=name,
    )
    return along.reduced(pooled)


def _is_plain_variable(params: TensorLike) -> bool:
    """Whether there is one handle to read: a replicated variable has that only inside a replica."""
    if not isinstance(params, tf.Variable):
        return False
    if isinstance(params, tf.distribute.DistributedValues):
        return bool(tf.distribute.has_strategy() and not tf.distribute.in_cross_replica_context())
    return hasattr(params, "handle")


def _pool_columns(
    params: TensorLike, along: Along, weighted: list[tf.Tensor], combiner: str, name: str | None
) -> tf.Tensor:
    """Pools ids with dense dimensions, by giving each column of them its own copy of the rows."""
    rows, shape = along.partitions[-1], tf.shape(along.values, tf.int64)
    columns = tf.reduce_prod(shape[1:])
    copies = unpack(tile(repack(tf.zeros([shape[0], 0]), [rows]), [columns, 1, 1]))[1]
    weighted = [tf.ensure_shape(weights, [None, *along.values.shape[1:]]) for weights in weighted]
    ids, *weights = (
        repack(tf.reshape(tf.experimental.numpy.moveaxis(flat, 0, -1), [-1]), copies)
        for flat in (along.values, *weighted)
    )
    pooled = embedding_bag(params, ids, weights[0] if weights else None, combiner, name)
    row_count = tf.cast(rows.nrows(), tf.int64)
    item = tf.shape(pooled, tf.int64)[1:]
    pooled = tf.reshape(pooled, tf.concat([shape[1:], [row_count], item], 0))
    pooled = tf.experimental.numpy.moveaxis(pooled, along.values.shape.rank - 1, 0)
    return tf.ensure_shape(pooled, [rows.static_nrows, *along.values.shape[1:], *params.shape[1:]])
