"""Reductions across rows, on TensorFlow's own ops, with the same meaning as those within rows."""

import math

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, with_flat_values
from tensorflow_ragged_ext._core.dtypes import cast
from tensorflow_ragged_ext._core.internals import unpack
from tensorflow_ragged_ext._core.layout import checked


def _flat(tensor: AnyTensor) -> tf.Tensor:
    return unpack(tensor)[0]


def _widened(tensor: AnyTensor) -> AnyTensor:
    if tensor.dtype is tf.bool:
        return cast(tensor, tf.int32)
    return cast(tensor, tf.float32) if tensor.dtype in (tf.float16, tf.bfloat16) else tensor


def _spread(results: tf.Tensor, tensor: AnyTensor, axes: list[int]) -> tf.Tensor:
    """For each flat value, the result of the group that it is reduced into: a sum's gradient."""
    zeros = tf.zeros_like(_flat(tensor))
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(zeros)
        sums = _flat(tf.reduce_sum(with_flat_values(tensor, zeros), axes))
    return tf.convert_to_tensor(tape.gradient(sums, zeros, tf.reshape(results, tf.shape(sums))))


def _reduce_flat(function: str, tensor: AnyTensor, values: tf.Tensor, axes: list[int]) -> tf.Tensor:
    return _flat(getattr(tf, function)(with_flat_values(tensor, values), axes))


def reduce(
    function: str,
    tensor: AnyTensor,
    axes: list[int],
    keepdims: bool,
    name: str | None,
    fill: list[tf.Tensor],
) -> AnyTensor:
    with tf.name_scope(name or function):
        tensor = checked(function, "input_tensor", tensor)
        values = _flat(_widened(tensor))
        ones = with_flat_values(tensor, tf.ones_like(values, tf.int64))
        counts = tf.reduce_sum(ones, axes, keepdims)
        if function in ("reduce_mean", "reduce_variance"):
            divisor = tf.cast(tf.maximum(_flat(counts), 1), values.dtype)

            def mean(terms: tf.Tensor) -> tf.Tensor:
                sums = _reduce_flat("reduce_sum", tensor, terms, axes)
                return tf.reshape(sums, tf.shape(divisor)) / divisor

            if function == "reduce_variance":
                values = tf.square(values - _spread(mean(values), tensor, axes))
            result = mean(values)
        else:
            result = _flat(getattr(tf, function)(with_flat_values(tensor, values), axes, keepdims))
        if function in ("reduce_max", "reduce_min") and values.dtype.is_floating:
            # TensorFlow starts from the last finite number, so it never gives the infinity beyond.
            start = tf.constant(-math.inf if function == "reduce_max" else math.inf, values.dtype)
            others = _reduce_flat(
                "reduce_sum", tensor, tf.cast(tf.not_equal(values, start), tf.int64), axes
            )
            result = tf.where(tf.reshape(others, tf.shape(result)) > 0, result, start)
        empty = fill[0] if fill else tf.zeros([], tensor.dtype)
        filled = tf.where(_flat(counts) > 0, tf.cast(result, tensor.dtype), empty)
        return with_flat_values(counts, filled)


def softmax(function: str, tensor: AnyTensor, axis: int, name: str | None) -> AnyTensor:
    with tf.name_scope(name or function):
        tensor = checked(function, "logits", tensor)
        values = _flat(_widened(tensor))
        peaks = tf.stop_gradient(_reduce_flat("reduce_max", tensor, values, [axis]))
        shifted = values - _spread(peaks, tensor, [axis])
        sums = _spread(_reduce_flat("reduce_sum", tensor, tf.exp(shifted), [axis]), tensor, [axis])
        result = tf.exp(shifted) / sums if function == "softmax" else shifted - tf.math.log(sums)
        return with_flat_values(tensor, tf.cast(result, tensor.dtype))


def cumsum(
    tensor: AnyTensor, axis: int, exclusive: bool, reverse: bool, name: str | None
) -> AnyTensor:
    tensor = checked("cumsum", "x", tensor)
    if _flat(tensor).shape.num_elements() == 0:
        return tensor
    sums = _flat(tf.cumsum(_widened(tensor), axis, exclusive, reverse, name))
    return with_flat_values(tensor, tf.cast(sums, tensor.dtype))
