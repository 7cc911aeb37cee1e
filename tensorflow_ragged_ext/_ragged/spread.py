"""One item for each row, repeated along the row: what the gradients of reductions are made of."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.dtypes import by_parts, cast, widened
from tensorflow_ragged_ext._core.gradients import Gradients, leading, trailing, wants_last
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.sizes import chain, product, reshape, sizes_of
from tensorflow_ragged_ext._core.stock import as_column, count_of, dims, require, reshaped, same


class OpRows:
    """The rows that an op worked along. Its input `first` has the values, and the splits follow."""

    def __init__(self, op: tf.Operation, first: int = 0) -> None:
        self.values = op.inputs[first]
        self.splits = list(op.inputs)[first + 1 :][: len(op.get_attr("Tsplits"))]
        self.axis = op.get_attr("axis")

    def spread(self, row_values: tf.Tensor, mean: bool = False) -> tf.Tensor:
        return ops.spread(self.values, self.splits, row_values, self.axis, mean)

    def sum(self, values: tf.Tensor, function: str = "reduce_sum") -> tf.Tensor:
        return by_parts(lambda v: ops.reduce(v, self.splits, [], function, self.axis), values)

    def lengths(self, like: tf.Tensor) -> tf.Tensor:
        """The row lengths, in a shape that broadcasts against results like `like`."""
        if not self.splits:
            return tf.convert_to_tensor(sizes_of(self.values)[self.axis])
        return with_rank_of(self.splits[0][1:] - self.splits[0][:-1], like)

    def share(self, gradient: tf.Tensor, chosen: tf.Tensor) -> tf.Tensor:
        """Divides each row's gradient evenly among its chosen values."""
        wide = widened(gradient)
        flags = tf.cast(chosen, wide.dtype)
        shares = self.spread(tf.raw_ops.DivNoNan(x=wide, y=self.sum(flags)))
        return cast(tf.raw_ops.MulNoNan(x=shares, y=flags), gradient.dtype)


def with_empty_gradient(op: tf.Operation, for_values: tf.Tensor, gradient: tf.Tensor) -> Gradients:
    """A reduction's gradients: `empty`, if it was given, gets those of the empty rows."""
    gradients = leading(op, for_values)
    if op.get_attr("has_empty") and wants_last(op):
        of_empty = tf.where(OpRows(op).lengths(gradient) > 0, tf.zeros_like(gradient), gradient)
        gradients[-1] = sum_to(of_empty, op.inputs[-1])
    return gradients


def with_rank_of(tensor: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Adds dimensions of size 1 at the end."""
    if tensor.shape.rank is not None and tensor.shape.rank == like.shape.rank:
        return tensor
    ones = tf.ones([tf.rank(like) - tf.rank(tensor)], tf.int64)
    return tf.reshape(tensor, tf.concat([tf.shape(tensor, tf.int64), ones], 0))


def sum_to(terms: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Adds up the leading dimensions that `like` lacks. `tf.reduce_sum` would drift over many."""
    sizes = sizes_of(like)
    size = product(sizes)
    copies = product(sizes_of(terms)) // (
        max(size, 1) if type(size) is int else tf.maximum(size, 1)
    )
    if type(copies) is int and copies == 1:
        return reshape(terms, sizes)
    stacked = reshape(terms, chain([copies], sizes))
    return by_parts(lambda part: ops.reduce(part, [], [], "reduce_sum"), stacked)


@lowering("spread")
def _lower_spread(
    values: tf.Tensor, splits: list[tf.Tensor], row_values: tf.Tensor, axis: int, mean: bool
) -> tf.Tensor:
    _, rows = along(values, splits, axis)
    if splits:
        fits = same(count_of(row_values), rows.count)
        row_values = require(fits, "there must be one item for each row", row_values)
    else:
        row_values = reshaped(row_values, [rows.count, *dims(row_values)[axis:]])
    if mean:
        wide = widened(row_values)
        lengths = as_column(tf.cast(tf.maximum(rows.lengths, 1), wide.dtype), wide)
        row_values = cast(wide / lengths, row_values.dtype)
    return rows.per_item(rows.spread(row_values))


@tf.RegisterGradient("RaggedExt>Spread")
def _spread(op: tf.Operation, gradient: Any) -> Gradients:
    function = "reduce_mean" if op.get_attr("mean") else "reduce_sum"
    return trailing(op, OpRows(op).sum(tf.convert_to_tensor(gradient), function))
