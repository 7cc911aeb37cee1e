"""Gradients of the reductions and scans, in terms of those same ops, so of any order."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._copy_gradients import Gradients, leading, trailing
from tensorflow_ragged_ext._core.dtypes import by_parts, cast
from tensorflow_ragged_ext._core.internals import attributes, register_read_only_resource_op

for _name in ("Argsort", "FindExtreme", "IntegerMean", "TopK", "Unique"):
    tf.no_gradient(f"RaggedExt>{_name}")
register_read_only_resource_op("RaggedExt>VariableEmbeddingBag")


class _Rows:
    """The rows that an op worked along. Its input `first` has the values, and the splits follow."""

    def __init__(self, op: tf.Operation, first: int = 0) -> None:
        self.values = op.inputs[first]
        self.splits = list(op.inputs)[first + 1 :][: len(op.get_attr("Tsplits"))]
        self.axis = op.get_attr("axis")

    def spread(self, row_values: tf.Tensor, mean: bool = False) -> tf.Tensor:
        return _native.spread(self.values, self.splits, row_values, self.axis, mean)

    def sum(self, values: tf.Tensor, function: str = "reduce_sum") -> tf.Tensor:
        return by_parts(lambda v: _native.reduce(v, self.splits, [], function, self.axis), values)

    def lengths(self, like: tf.Tensor) -> tf.Tensor:
        """The row lengths, in a shape that broadcasts against results like `like`."""
        if not self.splits:
            return tf.shape(self.values, tf.int64)[self.axis]
        return _with_rank_of(self.splits[0][1:] - self.splits[0][:-1], like)

    def share(self, gradient: tf.Tensor, chosen: tf.Tensor) -> tf.Tensor:
        """Divides each row's gradient evenly among its chosen values."""
        flags = tf.cast(chosen, gradient.dtype)
        shares = _divide(gradient, self.sum(_widened(flags)))
        return tf.raw_ops.MulNoNan(x=self.spread(shares), y=flags)


def _with_rank_of(tensor: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    if tensor.shape.rank is not None and tensor.shape.rank == like.shape.rank:
        return tensor
    ones = tf.ones([tf.rank(like) - tf.rank(tensor)], tf.int64)
    return tf.reshape(tensor, tf.concat([tf.shape(tensor, tf.int64), ones], 0))


def _wide(dtype: tf.DType) -> tf.DType:
    """Half types would overflow in sums, and cancel in differences."""
    return tf.float64 if dtype is tf.float64 else tf.float32


def _widened(tensor: tf.Tensor) -> tf.Tensor:
    return cast(tensor, _wide(tensor.dtype))


def _divide(tensor: tf.Tensor, divisor: tf.Tensor) -> tf.Tensor:
    wide = _wide(tensor.dtype)
    quotient = tf.raw_ops.DivNoNan(x=cast(tensor, wide), y=cast(divisor, wide))
    return cast(quotient, tensor.dtype)


def _wants_last(op: tf.Operation) -> bool:
    """Whether the last input may need a gradient. A tape lists those that do not."""
    return len(op.inputs) - 1 not in (getattr(op, "skip_input_indices", None) or ())


def _function(op: tf.Operation, attribute: str = "function") -> str:
    return str(tf.compat.as_str(op.get_attr(attribute)))


@tf.RegisterGradient("RaggedExt>Reduce")
def _reduce(op: tf.Operation, gradient: Any) -> Gradients:
    rows, function, gradient = _Rows(op), _function(op), tf.convert_to_tensor(gradient)
    values = rows.values
    if function == "reduce_sum":
        result = rows.spread(gradient)
    elif function in ("reduce_max", "reduce_min"):
        result = rows.share(gradient, tf.equal(values, rows.spread(op.outputs[0])))
    elif function == "reduce_mean":
        result = rows.spread(gradient, mean=True)
    else:
        wide = _widened(values)
        deviations = wide - rows.spread(rows.sum(wide, "reduce_mean"))
        result = cast(deviations * rows.spread(2 * _widened(gradient), mean=True), values.dtype)
    gradients = leading(op, result)
    if op.get_attr("has_empty") and _wants_last(op):
        gradients[-1] = tf.reduce_sum(
            tf.where(rows.lengths(gradient) > 0, tf.zeros_like(gradient), gradient)
        )
    return gradients


@tf.RegisterGradient("RaggedExt>Spread")
def _spread(op: tf.Operation, gradient: Any) -> Gradients:
    function = "reduce_mean" if op.get_attr("mean") else "reduce_sum"
    return trailing(op, _Rows(op).sum(tf.convert_to_tensor(gradient), function))


@tf.RegisterGradient("RaggedExt>Softmax")
def _softmax(op: tf.Operation, gradient: Any) -> Gradients:
    rows, result = _Rows(op), _widened(op.outputs[0])
    gradient = _widened(tf.convert_to_tensor(gradient))
    if _function(op) == "softmax":
        change = result * (gradient - rows.spread(rows.sum(gradient * result)))
    else:
        change = gradient - tf.exp(result) * rows.spread(rows.sum(gradient))
    return leading(op, cast(change, rows.values.dtype))


@tf.RegisterGradient("RaggedExt>Cumsum")
def _cumsum(op: tf.Operation, gradient: Any) -> Gradients:
    rows, exclusive, reverse = _Rows(op), op.get_attr("exclusive"), op.get_attr("reverse")
    return leading(op, _native.cumsum(gradient, rows.splits, rows.axis, exclusive, not reverse))


def _assert_unchanged(op: tf.Operation, rows: _Rows) -> Any:
    """The forward pass keeps no embeddings, so the variable must still hold the ones it read."""
    pooled, weights = op.outputs[0], list(op.inputs)[2 + len(rows.splits) :]
    options = attributes(op, "T", "combiner", "axis")
    again = _native.variable_embedding_bag(
        op.inputs[0], rows.values, rows.splits, weights, **options
    )
    same = tf.reduce_all(tf.equal(again, pooled) | tf.math.is_nan(pooled))
    message = (
        "embedding_bag: params changed between the call and its gradient, which needs the old "
        "values; pass tf.convert_to_tensor(params) to keep them"
    )
    return tf.debugging.Assert(same, [message])


@tf.RegisterGradient("RaggedExt>VariableEmbeddingBag")
@tf.RegisterGradient("RaggedExt>EmbeddingBag")
def _embedding_bag(op: tf.Operation, gradient: Any) -> Gradients:
    rows, combiner, pooled = _Rows(op, 1), _function(op, "combiner"), op.outputs[0]
    params, ids, gradient = op.inputs[0], rows.values, tf.convert_to_tensor(gradient)
    weights = op.inputs[-1] if op.get_attr("Tweights") else None
    in_variable = params.dtype == tf.resource

    def embeddings() -> tf.Tensor:
        if not in_variable:
            return tf.gather(params, ids)
        with tf.control_dependencies([_assert_unchanged(op, rows)]):
            return tf.raw_ops.ResourceGather(resource=params, indices=ids, dtype=pooled.dtype)

    def weigh(terms: tf.Tensor) -> tf.Tensor:
        return terms if weights is None else terms * _with_rank_of(weights, terms)

    plain_mean = combiner == "mean" and weights is None
    if combiner in ("mean", "sqrtn") and not plain_mean:
        wide = _wide(pooled.dtype)
        if weights is None:
            divisor = tf.cast(rows.lengths(gradient), wide)
        else:
            power = 1 if combiner == "mean" else 2
            divisor = _with_rank_of(rows.sum(tf.cast(weights, wide) ** power), gradient)
        if combiner == "sqrtn":
            divisor = tf.where(divisor > 0, tf.sqrt(tf.where(divisor > 0, divisor, 1)), 0)
        gradient = _divide(gradient, divisor)
    if combiner == "max":
        terms = rows.share(gradient, tf.equal(weigh(embeddings()), rows.spread(pooled)))
    else:
        terms = rows.spread(gradient, plain_mean)

    shape_of = tf.raw_ops.VariableShape if in_variable else tf.raw_ops.Shape
    shape = shape_of(input=params, out_type=tf.int32)  # As tf.cond expects.
    # A function cannot return a tensor of the forward graph as it is.
    slices, indices = weigh(terms), tf.identity(ids)
    if not rows.splits:
        slices = tf.reshape(slices, tf.concat([[tf.size(ids)], shape[1:]], 0))
        indices = tf.reshape(ids, [-1])
    gradients = leading(op, tf.IndexedSlices(slices, indices, shape))
    if weights is not None and _wants_last(op):
        change = embeddings()
        if combiner == "mean":
            change -= rows.spread(pooled)
        elif combiner == "sqrtn":
            change -= weigh(rows.spread(_divide(pooled, divisor)))
        gradients[-1] = tf.reduce_sum(terms * change, tf.range(tf.rank(ids), tf.rank(terms)))
    return gradients
