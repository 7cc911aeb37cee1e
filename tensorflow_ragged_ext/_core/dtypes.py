"""Which dtype operands share, and how Python values take it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import (
    TENSOR_TYPES,
    TF_TYPES,
    AnyTensor,
    TensorLike,
    convert,
    has_dtype,
)
from tensorflow_ragged_ext._core.internals import repack, unpack

# Sets, because comparing two different dtypes is slow.
FLOATS = frozenset({tf.float32, tf.float64, tf.float16, tf.bfloat16})
_HOLD_SMALL_INTEGERS = FLOATS | {tf.int32, tf.int64}


def cast(tensor: AnyTensor, dtype: tf.DType) -> AnyTensor:
    if tensor.dtype is dtype:
        return tensor
    values, partitions = unpack(tensor)
    return repack(tf.cast(values, dtype), partitions)


def convert_as(function: str, name: str, value: TensorLike, dtype: tf.DType) -> AnyTensor:
    """Converts a Python or NumPy value to `dtype`, unless that would change what it means."""
    if type(value) is int and -128 <= value <= 127 and dtype in _HOLD_SMALL_INTEGERS:
        return tf.constant(value, dtype)
    adapts = not _holds_tensors(value)
    if adapts and dtype.is_integer:
        _check_range(function, name, value, dtype)
    tensor = convert(value, dtype)
    if (
        adapts
        and tensor.dtype is not dtype
        and (_is_empty(tensor) or _kind(tensor.dtype) <= _kind(dtype) < _OTHER)
    ):
        values, partitions = unpack(tensor)
        tensor = repack(
            tf.zeros(values.shape, dtype) if _is_empty(tensor) else tf.cast(values, dtype),
            partitions,
        )
    if tensor.dtype is not dtype:
        raise TypeError(
            f"{function}: {name} has dtype {tensor.dtype.name}, but must have dtype {dtype.name}"
        )
    return tensor


def _holds_tensors(value: TensorLike) -> bool:
    leaves = tf.nest.flatten(value) if isinstance(value, list | tuple) else [value]
    return any(issubclass(kind, TF_TYPES) for kind in set(map(type, leaves)))


def _is_empty(tensor: AnyTensor) -> bool:
    return bool(unpack(tensor)[0].shape.num_elements() == 0)


_OTHER = 3


def _kind(dtype: tf.DType) -> int:
    """Integers, floats and complex numbers, each of which can stand for the ones before."""
    return [dtype.is_integer, dtype.is_floating, dtype.is_complex, True].index(True)


def _check_range(function: str, name: str, value: Any, dtype: tf.DType) -> None:
    # TensorFlow would wrap these around.
    for leaf in tf.nest.flatten(value):
        numbers = [leaf] if type(leaf) is int else []
        if isinstance(leaf, np.ndarray | np.generic) and leaf.dtype.kind in "iu" and leaf.size:
            numbers = [int(np.min(leaf)), int(np.max(leaf))]
        for number in numbers:
            if not dtype.min <= number <= dtype.max:
                raise TypeError(f"{function}: {name} holds {number}, which {dtype.name} cannot")


def convert_all(function: str, name: str, operands: Sequence[TensorLike]) -> list[AnyTensor]:
    """Converts operands to one dtype: that of the tensors, or else the arrays, floats promoted."""
    if not operands:
        raise ValueError(f"{function}: there are no operands")
    for operand in operands:
        if not isinstance(operand, TENSOR_TYPES) or operand.dtype is not operands[0].dtype:
            break
    else:
        return list(operands)
    decides = _holds_tensors if any(map(_holds_tensors, operands)) else has_dtype
    typed = {i: convert(operand) for i, operand in enumerate(operands) if decides(operand)}
    if not typed:
        # An empty list converts to float32, which says nothing about the others.
        dtypes = [t.dtype for t in map(convert, operands) if not _is_empty(t)]
        dtype = max(dtypes, key=lambda d: (_kind(d), d.size), default=tf.float32)
    else:
        first = next(iter(typed))
        dtype = typed[first].dtype
        for i, tensor in typed.items():
            if tensor.dtype is dtype:
                continue
            if dtype not in FLOATS or tensor.dtype not in FLOATS:
                raise TypeError(
                    f"{function}: dtypes differ: {name}[{first}] has {typed[first].dtype.name} "
                    f"and {name}[{i}] has {tensor.dtype.name}"
                )
            dtype = promote(dtype, tensor.dtype)
    return [
        cast(typed[i], dtype) if i in typed else convert_as(function, f"{name}[{i}]", value, dtype)
        for i, value in enumerate(operands)
    ]


def promote(a: tf.DType, b: tf.DType) -> tf.DType:
    """The narrowest float type that holds two different ones."""
    return tf.float64 if tf.float64 in (a, b) else tf.float32


def to_indices(function: str, name: str, value: TensorLike) -> AnyTensor:
    """Converts integers of any dtype to int32 or int64."""
    tensor = convert(value, tf.int64)
    if tensor.dtype is tf.int64 or tensor.dtype is tf.int32:
        return tensor
    if not tensor.dtype.is_integer:
        raise TypeError(f"{function}: {name} must hold integers, not {tensor.dtype.name}")
    if tensor.dtype is tf.uint64:
        tensor = tf.minimum(tensor, tf.int64.max)
    return cast(tensor, tf.int64)


def to_int64(function: str, name: str, value: TensorLike) -> Any:
    """As `to_indices`, for an op's int64 input. Ops convert a Python int fastest themselves."""
    if type(value) is int:
        return max(-(2**63) + 1, min(value, 2**63 - 1))
    return cast(to_indices(function, name, value), tf.int64)


def as_places(function: str, places: tf.Tensor, dtype: Any) -> tf.Tensor:
    if places.dtype is not dtype and tf.as_dtype(dtype) not in (tf.int32, tf.int64):
        raise TypeError(f"{function}: places must be int32 or int64, not {dtype!r}")
    return cast(places, dtype)


def require_dense(function: str, name: str, value: Any) -> Any:
    if isinstance(value, tf.RaggedTensor):
        raise ValueError(
            f"{function}: {name} must be dense, but is ragged with shape {value.shape}"
        )
    return value


def by_parts(linear: Callable[..., Any], *tensors: tf.Tensor) -> Any:
    """Applies a linear function of real tensors to tensors that may be complex."""
    if not tensors[0].dtype.is_complex:
        return linear(*tensors)
    real, imaginary = (linear(*map(part, tensors)) for part in (tf.math.real, tf.math.imag))
    return tf.nest.map_structure(tf.complex, real, imaginary)
