"""Looking up and pooling embeddings in one step."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, Argument, TensorLike
from tensorflow_ragged_ext._core.axis import known_rank, ragged_rank, row_axis
from tensorflow_ragged_ext._core.dtypes import cast, require_dense, to_indices, to_int64, widened
from tensorflow_ragged_ext._core.gradients import Gradients, leading, text_attribute, wants_last
from tensorflow_ragged_ext._core.internals import (
    LOCAL_CPU,
    attributes,
    in_forward_mode,
    is_recorded,
    register_read_only_resource_op,
    repack,
    static_shape,
    unpack,
    watched_handle,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import (
    is_lowering,
    lowering_for,
    no_lowering,
    refusal,
    under_xla,
)
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    product,
    reshape,
    sizes_of,
    uniform_splits,
    with_shape,
    zeros,
)
from tensorflow_ragged_ext._core.stock import as_column, clipped, require
from tensorflow_ragged_ext._core.tables import Table
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.rows import Along, checked
from tensorflow_ragged_ext._ragged.spread import OpRows, with_rank_of
from tensorflow_ragged_ext._ragged.tile import tile

tf.no_gradient("RaggedExt>DistinctIds")
register_read_only_resource_op("RaggedExt>VariableEmbeddingBag")
no_lowering(
    "embedding_bag",
    "variable_embedding_bag",
    "distinct_ids",
    reason="only the function embedding_bag, not this op of it, has a lowering",
)

_FUNCTION = "embedding_bag"


def embedding_bag(
    params: TensorLike,
    ids: TensorLike,
    weights: TensorLike = None,
    combiner: str = "mean",
    name: str | None = None,
    *,
    padding_id: TensorLike = None,
) -> AnyTensor:
    """Pools `params[id] * weight` over each innermost row of `ids`, without gathering them first.

    Examples:
        >>> rx.embedding_bag([[1.0, 2.0], [3.0, 6.0]], [[0, 1], []]).numpy().tolist()
        [[2.0, 4.0], [0.0, 0.0]]
        >>> rx.embedding_bag([[1.0, 2.0], [3.0, 6.0]], [[1, 0, 0]], padding_id=0).numpy().tolist()
        [[3.0, 6.0]]

    Args:
        params: A table of floats: a tensor, a variable or a Keras weight, or a list of those that
            are one table's consecutive shards. Only the rows used are read from a variable. Its
            gradient is an `IndexedSlices` with one slice for each of those rows.
        ids: Indices into the table.
        weights: A weight for each id.
        combiner: "sum", "max", "mean", which divides the sum by that of the weights, or "sqrtn",
            which divides it by the root of the sum of their squares.
        name: A name for the op.
        padding_id: Items with this id count as not there. It need not be in the table.

    Returns:
        One item of the table's shape for each row. An empty row, or a divisor of 0, gives zeros.

    Raises:
        TypeError: If `params` does not hold floats, or `weights` has another dtype.
        ValueError: If the shapes of `ids` and `weights` differ, or those of the shards' items.
        tf.errors.InvalidArgumentError: If an id is outside the table.
    """
    if combiner not in ("sum", "mean", "sqrtn", "max"):
        raise ValueError(f"{_FUNCTION}: combiner must be sum, mean, sqrtn or max, not {combiner!r}")
    table = Table(_FUNCTION, params)
    named = {"ids": to_indices(_FUNCTION, "ids", ids, dense_axis=-1)}
    if weights is not None:
        weights = Argument(_FUNCTION, "weights", weights).tensor_of(table.dtype, may_round=True)
        if weights.shape.rank == 0:
            raise ValueError(f"{_FUNCTION}: weights is a scalar, but needs the shape of ids")
        named["weights"] = weights
    if padding_id is not None:
        padding_id = tf.cast(to_int64(_FUNCTION, "padding_id", padding_id), tf.int64)
        if require_dense(_FUNCTION, "padding_id", padding_id).shape.rank:
            raise ValueError(
                f"{_FUNCTION}: padding_id has shape {padding_id.shape}, but must be a scalar"
            )
    return _pool(table, named, combiner, padding_id, name)


def _pool(
    table: Table, named: dict[str, AnyTensor], combiner: str, padding_id: Any, name: str | None
) -> AnyTensor:
    ids, *weights = named.values()
    rank = max(map(ragged_rank, named.values()))
    if rank > 0 and weights:
        (ids, *weights), partitions = align(_FUNCTION, named, rank, innermost=False)
        ids = repack(ids, partitions)
    if rank == 0 and padding_id is not None and not under_xla():
        return _pool_padded(table, named, combiner, padding_id, name)
    rows = Along(_FUNCTION, "ids", ids, row_axis(_FUNCTION, "ids", ids))
    if rows.splits and len(static_shape(rows.values) or ()) > 1:
        return rows.reduced(_pool_columns(table, rows, weights, combiner, padding_id, name))
    ids, splits, axis = rows.values, rows.splits, rows.flat_axis
    if padding_id is not None and not under_xla():
        keep, padding_id = tf.not_equal(cast(ids, tf.int64), padding_id), None
        weights = [ops.mask(each, *splits, keep, _FUNCTION)[0] for each in weights]
        ids, *splits = ops.mask(ids, *splits, keep, _FUNCTION)
    if is_lowering():
        with lowering_for(_FUNCTION, name):
            return rows.reduced(
                _pool_in_stock_ops(table, ids, splits, axis, weights, combiner, padding_id)
            )
    op, params = ops.embedding_bag, table.shards[0]
    options: dict[str, Any] = {"name": name}
    if len(table.shards) == 1 and _can_read_in_place(params, bool(weights) or combiner == "max"):
        op, params = ops.variable_embedding_bag, watched_handle(params)
    elif len(table.shards) > 1 or isinstance(params, tf.Variable):
        # A copy of the rows in use keeps them for the gradient, whatever happens to the variable.
        distinct, ids = ops.distinct_ids(ids, splits, table.shard_ends()[-1], axis)
        params, options["dense_gradient"] = table.gather(distinct), True
    elif in_forward_mode([params, *weights]):
        # TensorFlow cannot transpose a gradient that is an IndexedSlices.
        options["dense_gradient"] = True
    return rows.reduced(op(params, ids, splits, weights, table.dtype, combiner, axis, **options))


def _can_read_in_place(params: Any, gradient_needs_rows: bool) -> bool:
    """Never in a graph, which may be frozen, or loaded where its variables have no kernel."""
    return (
        isinstance(params, tf.Variable)
        and tf.executing_eagerly()
        and not isinstance(params, tf.distribute.DistributedValues)
        and params.device == LOCAL_CPU
        and not (is_recorded() and (gradient_needs_rows or in_forward_mode([params.handle])))
    )


def _pool_padded(
    table: Table, named: dict[str, AnyTensor], combiner: str, padding_id: Any, name: str | None
) -> tf.Tensor:
    """Dense ids become ragged rows, from which the padding can go."""
    ids = named["ids"]
    rank = known_rank(_FUNCTION, "ids", ids)
    row_axis(_FUNCTION, "ids", ids)
    flats, partitions = align(_FUNCTION, {key: each[None] for key, each in named.items()}, rank)
    rows = {key: repack(flat, partitions[-1:]) for key, flat in zip(named, flats, strict=True)}
    pooled = _pool(table, rows, combiner, padding_id, name)
    pooled = reshape(pooled, chain(sizes_of(ids)[:-1], sizes_of(pooled)[1:]))
    pooled.set_shape(ids.shape[:-1].concatenate(table.item_shape))
    return pooled


def _pool_columns(
    table: Table,
    given: Along,
    weighted: list[tf.Tensor],
    combiner: str,
    padding_id: Any,
    name: str | None,
) -> tf.Tensor:
    """Pools ids with dense dimensions, by giving each column of them its own copy of the rows."""
    rows, shape = given.partitions[-1], tf.shape(given.values, tf.int64)
    columns = tf.reduce_prod(shape[1:])
    one_copy = checked(_FUNCTION, "ids", repack(zeros(chain([shape[0], 0]), tf.bool), [rows]))
    copies = unpack(tile(one_copy, [columns, 1, 1]))[1]
    with lowering_for(_FUNCTION):
        weighted = [_shaped_like(given.values, weights) for weights in weighted]
    columns = {
        key: repack(flatten(tf.experimental.numpy.moveaxis(flat, 0, -1)), copies)
        for key, flat in zip(("ids", "weights"), (given.values, *weighted), strict=False)
    }
    pooled = _pool(table, columns, combiner, padding_id, name)
    row_count = tf.cast(rows.nrows(), tf.int64)
    item = tf.shape(pooled, tf.int64)[1:]
    pooled = tf.reshape(pooled, tf.concat([shape[1:], [row_count], item], 0))
    pooled = tf.experimental.numpy.moveaxis(pooled, given.values.shape.rank - 1, 0)
    static = tf.TensorShape([rows.static_nrows, *given.values.shape[1:]])
    return with_shape(pooled, static.concatenate(table.item_shape))


def _shaped_like(ids: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """Checks flat weights where no kernel does."""
    message = "the shapes of ids and weights differ"
    if not ids.shape.is_compatible_with(weights.shape):
        raise ValueError(f"{_FUNCTION}: {message}: {ids.shape} and {weights.shape} when flat")
    fits = tf.equal(tf.shape(weights), tf.shape(ids))
    return with_shape(require(fits, message, weights), ids.shape)


class _Bags(OpRows):
    """An op's ids and weights as flat rows, with its floats in at least float32."""

    def __init__(self, op: tf.Operation, first: int) -> None:
        super().__init__(op, first)
        self.combiner = text_attribute(op, "combiner")
        self.weights = widened(flatten(op.inputs[-1])) if op.get_attr("Tweights") else None
        if not self.splits:
            sizes = sizes_of(self.values)
            self.splits = [uniform_splits(product(sizes[:-1]), product(sizes[-1:]))]
        self.values, self.axis = flatten(self.values), 0

    def weigh(self, terms: tf.Tensor) -> tf.Tensor:
        return terms if self.weights is None else terms * with_rank_of(self.weights, terms)

    def by_row(self, gradient: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        """The gradient of the pooled rows, with one dimension for all rows."""
        return reshape(gradient, chain([length_of(self.splits[0]) - 1], sizes_of(embeddings)[1:]))

    def chosen_terms(self, gradient: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        """For "max", each item's share of its row's gradient."""
        products = self.weigh(embeddings)
        chosen = tf.equal(products, self.spread(self.sum(products, "reduce_max")))
        return self.share(self.by_row(gradient, embeddings), chosen)

    def weights_gradient(self, gradient: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        if self.combiner == "max":
            terms = self.chosen_terms(gradient, embeddings)
        else:
            terms = self.spread(self.by_row(gradient, embeddings))
        sizes = sizes_of(terms)
        products = reshape(terms * embeddings, chain([product(sizes[:1]), product(sizes[1:])]))
        change = ops.reduce(products, [], [], "reduce_sum", 1)
        if self.combiner in ("sum", "max"):
            return change
        # A weight also changes its row's divisor.
        is_mean = self.combiner == "mean"
        totals = self.sum(self.weights if is_mean else tf.square(self.weights))
        shared = self.spread(tf.math.divide_no_nan(self.sum(self.weigh(change)), totals))
        divisors = (
            totals if is_mean else tf.where(totals > 0, tf.sqrt(tf.where(totals > 0, totals, 1)), 0)
        )
        return tf.math.divide_no_nan(
            change - (shared if is_mean else self.weigh(shared)), self.spread(divisors)
        )


def _embeddings(op: tf.Operation, ids: tf.Tensor) -> tf.Tensor:
    params = op.inputs[0]
    if params.dtype != tf.resource:
        return widened(ops.take(params, [], ids, [], []))
    with tf.control_dependencies([_assert_unchanged(op)]):
        return widened(
            tf.raw_ops.ResourceGather(resource=params, indices=ids, dtype=op.outputs[0].dtype)
        )


def _assert_unchanged(op: tf.Operation) -> Any:
    """A stored graph that reads a variable in place keeps no rows of it for its gradient."""
    rows, pooled = OpRows(op, first=1), op.outputs[0]
    weights, options = (
        list(op.inputs)[2 + len(rows.splits) :],
        attributes(op, "T", "combiner", "axis"),
    )
    again = ops.variable_embedding_bag(op.inputs[0], rows.values, rows.splits, weights, **options)
    same = tf.reduce_all(tf.equal(again, pooled) | tf.math.is_nan(pooled))
    message = f"{_FUNCTION}: params changed between the call and its gradient; save the model again"
    return tf.debugging.Assert(same, [message])


@tf.RegisterGradient("RaggedExt>VariableEmbeddingBag")
@tf.RegisterGradient("RaggedExt>EmbeddingBag")
def _embedding_bag(op: tf.Operation, gradient: Any) -> Gradients:
    rows, combiner = OpRows(op, first=1), text_attribute(op, "combiner")
    params, dtype, gradient = (
        op.inputs[0],
        op.outputs[0].dtype,
        widened(tf.convert_to_tensor(gradient)),
    )
    weights = [widened(each) for each in list(op.inputs)[2 + len(rows.splits) :]]
    in_variable = params.dtype is tf.resource
    shape = (
        tf.raw_ops.VariableShape(input=params, out_type=tf.int64)
        if in_variable
        else sizes_of(params)
    )
    if in_variable and tf.executing_eagerly():
        shape = shape.numpy()
    distinct, numbers, count = None, rows.values, product(shape[:1])
    if in_variable or not op.get_attr("dense_gradient"):
        distinct, numbers = ops.distinct_ids(numbers, rows.splits, count, rows.axis)
        count = length_of(distinct)
    wants_weights = bool(weights) and wants_last(op)
    if combiner == "max" or wants_weights:
        bags = _Bags(op, first=1)
        embeddings = _embeddings(op, bags.values)
    if combiner == "max":
        terms = bags.weigh(bags.chosen_terms(gradient, embeddings))
        like = zeros(chain([count], shape[1:]), tf.bool)
        slices = ops.take_grad(like, [], flatten(numbers), [], terms)
    else:
        slices = ops.embedding_bag_grad(
            gradient, count, numbers, rows.splits, weights, combiner, rows.axis
        )
    gradients = leading(op, cast(slices, dtype))
    if distinct is not None:
        # The shape is int32, as tf.cond expects.
        shape = (
            tf.cast(shape, tf.int32)
            if isinstance(shape, tf.Tensor)
            else tf.constant(shape, tf.int32)
        )
        gradients[0] = tf.IndexedSlices(gradients[0], distinct, shape)
    if wants_weights:
        change = bags.weights_gradient(gradient, embeddings)
        gradients[-1] = cast(reshape(change, sizes_of(op.inputs[-1])), dtype)
    return gradients


@tf.RegisterGradient("RaggedExt>EmbeddingBagGrad")
def _embedding_bag_grad(op: tf.Operation, upstream: Any) -> Gradients:
    """The op is the adjoint of a bag, so its derivatives are those of a bag of `upstream`."""
    rows, table = OpRows(op, first=2), tf.convert_to_tensor(upstream)
    weights, options = list(op.inputs)[3 + len(rows.splits) :], attributes(op, "combiner", "axis")
    pooled = ops.embedding_bag(
        table, rows.values, rows.splits, weights, table.dtype, dense_gradient=True, **options
    )
    gradients = leading(op, pooled)
    if weights:
        bags = _Bags(op, first=2)
        change = bags.weights_gradient(op.inputs[0], ops.take(table, [], bags.values, [], []))
        gradients[-1] = reshape(change, sizes_of(weights[0]))
    return gradients


def _pool_in_stock_ops(
    table: Table,
    ids: tf.Tensor,
    splits: list[tf.Tensor],
    axis: int,
    weighted: list[tf.Tensor],
    combiner: str,
    padding_id: Any,
) -> tf.Tensor:
    """The lowering. It takes the table itself, so that only the rows in use are read."""
    if ids.shape.rank is None or table.item_shape.rank is None:
        raise refusal("the ranks of its arguments must be known when tracing")
    weights = widened(flatten(_shaped_like(ids, *weighted))) if weighted else None
    ids, rows = along(ids, splits, axis, "ids")
    keep = None if padding_id is None else tf.not_equal(cast(ids, tf.int64), padding_id)
    terms = widened(table.look_up(clipped(ids)))
    zero = tf.zeros([], terms.dtype)
    counts = rows.lengths if keep is None else rows.sum(tf.cast(keep, tf.int32))
    if keep is not None:
        terms = tf.where(as_column(keep, terms), terms, zero)
        weights = None if weights is None else tf.where(keep, weights, zero)
    if weights is not None:
        terms *= as_column(weights, terms)
    if combiner == "max":
        if keep is not None:
            terms = tf.where(as_column(keep, terms), terms, zero - float("inf"))
        pooled = tf.where(as_column(counts > 0, terms), rows.extreme(terms), zero)
    elif combiner == "sum":
        pooled = rows.sum(terms)
    else:
        pooled = rows.sum(terms)
        is_mean = combiner == "mean"
        totals = (
            tf.cast(counts, terms.dtype)
            if weights is None
            else rows.sum(weights if is_mean else weights * weights)
        )
        is_zero = tf.equal(totals, 0)
        totals = tf.where(is_zero, zero + 1, totals)
        pooled /= as_column(totals if is_mean else tf.sqrt(totals), pooled)
        if weights is not None:
            pooled = tf.where(as_column(is_zero, pooled), zero, pooled)
    return rows.per_row(cast(pooled, table.dtype))
