"""Ranks and axes, as far as they are known when tracing."""

from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.internals import static_shape, unpack


def ragged_rank(tensor: AnyTensor) -> int:
    return len(unpack(tensor)[1])


def known_rank(function: str, name: str, tensor: AnyTensor) -> int:
    values, partitions = unpack(tensor)
    shape = static_shape(values)
    if shape is None:
        raise ValueError(f"{function}: the rank of {name} must be known when tracing")
    return len(shape) + len(partitions)


def static_axis(function: str, axis: Any) -> int:
    if type(axis) is int:
        return axis
    value = tf.get_static_value(axis) if tf.is_tensor(axis) else axis
    if value is None:
        raise ValueError(f"{function}: axis must be an integer that is known when tracing")
    if not hasattr(value, "__index__"):
        raise TypeError(f"{function}: axis must be an integer, not {axis!r}")
    return int(value.__index__())


def positive_axis(function: str, name: str, tensor: AnyTensor, axis: Any) -> int:
    axis = static_axis(function, axis)
    values, partitions = unpack(tensor)
    if 0 <= axis <= len(partitions) and partitions:
        return int(axis)
    if axis >= 0 and static_shape(values) is None:
        return int(axis)
    rank = known_rank(function, name, tensor)
    if not -rank <= axis < rank:
        raise ValueError(
            f"{function}: axis {axis} is out of range: {name} has shape {tensor.shape}"
        )
    return int(axis % rank)


def static_axes(function: str, axis: Any) -> list[int]:
    """One axis or several."""
    if type(axis) is int:
        return [axis]
    if type(axis) is list and all(type(one) is int for one in axis):
        return axis
    known = tf.get_static_value(axis) if tf.is_tensor(axis) else axis
    return [static_axis(function, one) for one in np.ravel(known)]


def distinct_axes(function: str, name: str, tensor: AnyTensor, axis: Any) -> list[int]:
    """The axes counted from the start, in order."""
    return sorted(
        {positive_axis(function, name, tensor, one) for one in static_axes(function, axis)}
    )


def row_axis(function: str, name: str, tensor: AnyTensor) -> int:
    """The innermost ragged axis, or the last one of a dense tensor."""
    return ragged_rank(tensor) or positive_axis(function, name, tensor, -1)
