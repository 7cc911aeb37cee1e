"""Softmax along any axis, its logarithm, and the logarithm of a sum of exponentials."""

import math
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import positive_axis
from tensorflow_ragged_ext._core.dtypes import FLOATS, cast, convert_as, widened
from tensorflow_ragged_ext._core.gradients import Gradients, leading, text_attribute
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._ragged.group import reduce_along, rows_along
from tensorflow_ragged_ext._ragged.rows import Along
from tensorflow_ragged_ext._ragged.spread import OpRows, with_empty_gradient


def softmax(logits: TensorLike, axis: int | None = -1, name: str | None = None) -> AnyTensor:
    """The softmax of each row along `axis`.

    Examples:
        >>> rx.softmax([[7.0, 7.0], [], [1.0]]).to_list()
        [[0.5, 0.5], [], [1.0]]

    Args:
        logits: Floats.
        axis: Any one axis.
        name: A name for the op.

    Returns:
        Probabilities, in the shape and dtype of `logits`.

    Raises:
        TypeError: If `logits` does not hold floats.
        ValueError: If `axis` is out of range.
    """
    return _softmax("softmax", logits, axis, name)


def log_softmax(logits: TensorLike, axis: int | None = -1, name: str | None = None) -> AnyTensor:
    """The logarithm of the softmax of each row along `axis`.

    Examples:
        >>> rx.log_softmax([[0.0, -200.0], [1.0]]).to_list()
        [[0.0, -200.0], [0.0]]

    Args:
        logits: Floats.
        axis: Any one axis.
        name: A name for the op.

    Returns:
        Logarithms of probabilities, in the shape and dtype of `logits`.

    Raises:
        TypeError: If `logits` does not hold floats.
        ValueError: If `axis` is out of range.
    """
    return _softmax("log_softmax", logits, axis, name)


def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = -math.inf,
) -> AnyTensor:
    """`log(sum(exp(x)))` along `axis`, without overflow.

    Examples:
        >>> rx.reduce_logsumexp([[1000.0], []], 1).numpy().tolist()
        [1000.0, -inf]

    Args:
        input_tensor: Floats.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        Floats of the same dtype.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    function = "reduce_logsumexp"
    tensor = _floats(function, "input_tensor", input_tensor)
    is_default = type(empty) is float and empty == -math.inf
    fill = [] if is_default else [convert_as(function, "empty", empty, tensor.dtype)]

    def reduce_rows(rows: Along) -> tf.Tensor:
        return ops.log_sum_exp(rows.values, rows.splits, fill, rows.flat_axis, name=name)

    return reduce_along(function, tensor, axis, keepdims, reduce_rows)


def _floats(function: str, name: str, value: TensorLike) -> AnyTensor:
    tensor = convert(function, name, value, tf.float32)
    if tensor.dtype not in FLOATS:
        raise TypeError(f"{function}: {name} must be floats, not {tensor.dtype.name}")
    return tensor


def _softmax(function: str, logits: TensorLike, axis: int | None, name: str | None) -> AnyTensor:
    tensor = _floats(function, "logits", logits)
    axis = positive_axis(function, "logits", tensor, -1 if axis is None else axis)
    rows = rows_along(function, "logits", tensor, [axis], reduces=False)
    return rows.same_shape(
        ops.softmax(rows.values, rows.splits, function, rows.flat_axis, name=name)
    )


@tf.RegisterGradient("RaggedExt>LogSumExp")
def _log_sum_exp(op: tf.Operation, gradient: Any) -> Gradients:
    rows, gradient = OpRows(op), tf.convert_to_tensor(gradient)
    shares = ops.softmax(widened(rows.values), rows.splits, "softmax", rows.axis)
    return with_empty_gradient(
        op, cast(shares * rows.spread(widened(gradient)), gradient.dtype), gradient
    )


@tf.RegisterGradient("RaggedExt>Softmax")
def _softmax_gradient(op: tf.Operation, gradient: Any) -> Gradients:
    rows, function = OpRows(op), text_attribute(op, "function")
    return leading(op, ops.softmax_grad(op.outputs[0], rows.splits, gradient, function, rows.axis))


@tf.RegisterGradient("RaggedExt>SoftmaxGrad")
def _second_gradient(op: tf.Operation, upstream: Any) -> Gradients:
    rows, upstream = OpRows(op), widened(tf.convert_to_tensor(upstream))
    result, gradient = widened(rows.values), widened(op.inputs[-1])

    def row_sums(terms: tf.Tensor) -> tf.Tensor:
        return rows.spread(rows.sum(terms))

    if text_attribute(op, "function") == "softmax":
        mean = row_sums(upstream * result)
        for_result = upstream * (gradient - row_sums(gradient * result)) - gradient * mean
        for_gradient = result * (upstream - mean)
    else:
        weighted = upstream * tf.exp(result)
        for_result, for_gradient = -weighted * row_sums(gradient), upstream - row_sums(weighted)
    dtype = rows.values.dtype
    return [cast(for_result, dtype), *[None] * len(rows.splits), cast(for_gradient, dtype)]


@lowering("softmax")
def _lower_softmax(
    values: tf.Tensor, splits: list[tf.Tensor], function: str, axis: int
) -> tf.Tensor:
    flat, rows = along(widened(values), splits, axis)
    below = flat - rows.spread(rows.peak(flat))
    terms = tf.exp(below)
    # An empty row's total would be 0, which gives higher derivatives NaNs.
    totals = rows.or_empty(rows.sum(terms), tf.ones([], terms.dtype))
    result = (
        terms / rows.spread(totals)
        if function == "softmax"
        else below - rows.spread(tf.math.log(totals))
    )
    return rows.per_item(cast(result, values.dtype))


@lowering("log_sum_exp")
def _lower_log_sum_exp(
    values: tf.Tensor, splits: list[tf.Tensor], empty: list[tf.Tensor], axis: int
) -> tf.Tensor:
    flat, rows = along(widened(values), splits, axis)
    peaks = rows.peak(flat)
    peaks = tf.where(tf.abs(peaks) < math.inf, peaks, tf.zeros_like(peaks))
    totals = rows.or_empty(rows.sum(tf.exp(flat - rows.spread(peaks))), tf.ones([], flat.dtype))
    fill = empty[0] if empty else tf.constant(-math.inf, values.dtype)
    return rows.per_row(rows.or_empty(cast(peaks + tf.math.log(totals), values.dtype), fill))
