"""Which dtype operands share, and the dtypes of indices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import (
    TENSOR_TYPES,
    AnyTensor,
    Argument,
    Origin,
    TensorLike,
)
from tensorflow_ragged_ext._core.internals import constant, repack, static_shape, unpack

# Sets, because comparing two different dtypes is slow.
FLOATS = frozenset({tf.float32, tf.float64, tf.float16, tf.bfloat16})
INDEX_DTYPES = frozenset({tf.int32, tf.int64})
_HOLD_SMALL_INTEGERS = FLOATS | INDEX_DTYPES
_WIDE_FLOATS = frozenset({tf.float32, tf.float64})
_WITH_KERNELS = FLOATS | INDEX_DTYPES | {tf.uint32, tf.uint64}
_TAKE_COMPLEX = ("reduce_sum", "reduce_mean", "cumsum")
_TAKE_BOOL = ("reduce_sum", "cumsum", "reduce_max", "reduce_min", "argmax", "argmin")


def cast(tensor: AnyTensor, dtype: tf.DType) -> AnyTensor:
    if tensor.dtype is dtype:
        return tensor
    values, partitions = unpack(tensor)
    return repack(tf.cast(values, dtype), partitions)


def widened(tensor: AnyTensor) -> AnyTensor:
    """Half types as float32: they would overflow in sums, and cancel in differences."""
    return cast(tensor, tf.float32) if tensor.dtype.size == 2 else tensor


def convert_as(function: str, name: str, value: TensorLike, dtype: tf.DType) -> AnyTensor:
    """Converts to `dtype`, or raises a TypeError if that would change a value."""
    if _plainly_fits(value, dtype):
        return constant(value, dtype)
    return Argument(function, name, value).tensor_of(dtype)


def _plainly_fits(value: TensorLike, dtype: tf.DType) -> bool:
    """Whether this is one of the usual Python numbers, which need none of `Argument`'s checks."""
    if type(value) is int:
        return -128 <= value <= 127 and dtype in _HOLD_SMALL_INTEGERS
    if type(value) is bool:
        return dtype is tf.bool
    # TensorFlow caches scalars by equality, and would give 0.0 for -0.0.
    return (
        type(value) is float
        and abs(value) < 1e38
        and dtype in _WIDE_FLOATS
        and str(value) != "-0.0"
    )


def convert_all(
    function: str, name: str, operands: Sequence[TensorLike], dense_axis: int | None = None
) -> list[AnyTensor]:
    """Converts operands to one dtype: that of the tensors, or else the arrays, floats promoted."""
    if not operands:
        raise ValueError(f"{function}: there are no operands")
    for operand in operands:
        if not isinstance(operand, TENSOR_TYPES) or operand.dtype is not operands[0].dtype:
            break
    else:
        return list(operands)
    tensors = [each for each in operands if isinstance(each, TENSOR_TYPES)]
    # An empty tensor's dtype may yet give way to a number's.
    if len(tensors) == 1 and 0 not in (static_shape(unpack(tensors[0])[0]) or ()):
        tensor, dtype = tensors[0], tensors[0].dtype
        if all(each is tensor or _plainly_fits(each, dtype) for each in operands):
            return [each if each is tensor else constant(each, dtype) for each in operands]
    arguments = [Argument(function, f"{name}[{i}]", each) for i, each in enumerate(operands)]
    if len(arguments) == 1:
        return [arguments[0].tensor(None, dense_axis)]
    dtype = _shared_dtype(function, name, arguments)
    return [
        cast(argument.tensor(None, dense_axis), dtype)
        if argument.origin is Origin.TENSORFLOW
        else argument.tensor_of(dtype, dense_axis)
        for argument in arguments
    ]


def convert_floats(function: str, named: dict[str, TensorLike]) -> list[AnyTensor]:
    """As `convert_all`, for operands that must be floats. Python's integers become floats."""
    given = [*named.values()]
    dtypes = {each.dtype if isinstance(each, TENSOR_TYPES) else None for each in given}
    if len(dtypes) == 1 and dtypes <= FLOATS:
        return given
    arguments = {name: Argument(function, name, value) for name, value in named.items()}
    typed = {name: each.dtype for name, each in arguments.items() if each.origin >= Origin.NUMPY}
    for name, own in typed.items():
        if own not in FLOATS:
            raise TypeError(f"{function}: {name} must be floats, not {own.name}")
    dtype = promote_floats(next(iter(typed.values()), tf.float32), [*typed.values()])
    return [
        cast(each.tensor(None, each.items_axis), dtype) if name in typed else each.tensor_of(dtype)
        for name, each in arguments.items()
    ]


def typed_like(
    function: str, tensors: list[AnyTensor], given: Any, *extras: TensorLike
) -> list[AnyTensor]:
    """Lists with no value at all have no dtype, so they take that of the first extra value."""
    if tensors[0].dtype is not tf.float32 or any(hasattr(each, "dtype") for each in given):
        return tensors
    parts = [*map(unpack, tensors)]
    extra = next((each for each in extras if each is not None), None)
    if extra is None or any(values.shape.num_elements() != 0 for values, _ in parts):
        return tensors
    dtype = Argument(function, "a special value", extra).dtype
    return [repack(tf.zeros(values.shape, dtype), partitions) for values, partitions in parts]


def _shared_dtype(function: str, name: str, arguments: list[Argument]) -> tf.DType:
    highest = max(argument.origin for argument in arguments)
    dtypes = {i: each.dtype for i, each in enumerate(arguments) if each.origin is highest}
    if highest <= Origin.PYTHON:
        return max(dtypes.values(), key=lambda d: (d.is_complex, d.is_floating, d.size))
    first = min(dtypes)
    dtype = dtypes[first]
    for i, own in dtypes.items():
        if own is not dtype and not {own, dtype} <= FLOATS:
            raise TypeError(
                f"{function}: dtypes differ: {name}[{first}] has {dtypes[first].name} "
                f"and {name}[{i}] has {own.name}"
            )
    return promote_floats(dtype, [each.dtype for each in arguments if each.origin >= Origin.NUMPY])


def promote_floats(dtype: tf.DType, others: Sequence[tf.DType]) -> tf.DType:
    """If `dtype` is a float type, the narrowest that also holds the float types among `others`."""
    floats = {dtype, *others} & FLOATS
    if dtype not in FLOATS or len(floats) == 1:
        return dtype
    return tf.float64 if tf.float64 in floats else tf.float32


def to_indices(
    function: str, name: str, value: TensorLike, dense_axis: int | None = None
) -> AnyTensor:
    """Converts integers of any dtype to int32 or int64."""
    if isinstance(value, TENSOR_TYPES) and value.dtype in INDEX_DTYPES:
        return value
    if type(value) is np.ndarray and value.dtype == np.int64:
        return constant(value)
    argument = Argument(function, name, value)
    if argument.origin is Origin.NO_VALUES:
        return argument.tensor_of(tf.int64, dense_axis)
    tensor = argument.tensor(tf.int64, dense_axis)
    if tensor.dtype in INDEX_DTYPES:
        return tensor
    if not tensor.dtype.is_integer:
        raise TypeError(f"{function}: {name} must hold integers, not {tensor.dtype.name}")
    if tensor.dtype is tf.uint64:
        # No row is this long, so a larger index means the same.
        tensor = tf.minimum(tensor, tf.int64.max)
    return cast(tensor, tf.int64)


def to_int64(function: str, name: str, value: TensorLike) -> Any:
    """As `to_indices`, for an op's int64 input. Ops convert a Python int fastest themselves."""
    if type(value) is int:
        return max(-(2**63) + 1, min(value, 2**63 - 1))
    return cast(to_indices(function, name, value), tf.int64)


def cast_indices(function: str, indices: tf.Tensor, dtype: Any) -> tf.Tensor:
    """Gives a result's indices the dtype that the caller asked for."""
    if indices.dtype is not dtype and tf.as_dtype(dtype) not in INDEX_DTYPES:
        raise TypeError(f"{function}: indices must be int32 or int64, not {dtype!r}")
    return cast(indices, dtype)


def require_dense(function: str, name: str, value: Any) -> Any:
    if isinstance(value, tf.RaggedTensor):
        raise ValueError(
            f"{function}: {name} must be dense, but is ragged with shape {value.shape}"
        )
    return value


def check_number_dtype(function: str, dtype: tf.DType) -> None:
    """Refuses a dtype that a reduction or scan has no meaning for."""
    if dtype in _WITH_KERNELS or dtype.is_integer:
        return
    if not (
        (dtype.is_complex and function in _TAKE_COMPLEX)
        or (dtype is tf.bool and function in _TAKE_BOOL)
    ):
        raise TypeError(f"{function}: the dtype {dtype.name} is not supported")


def to_kernel_dtype(values: tf.Tensor) -> tf.Tensor:
    """Real values in a dtype for which reductions and scans have kernels."""
    return values if values.dtype in _WITH_KERNELS else tf.cast(values, tf.int32)


def in_kernel_dtype(op: Callable[..., tf.Tensor], *tensors: tf.Tensor) -> tf.Tensor:
    """Runs a reduction or scan on tensors of any dtype, and gives its result that dtype."""
    dtype = tensors[0].dtype
    if dtype in _WITH_KERNELS:
        return op(*tensors)
    if dtype.is_complex:
        return by_parts(op, *tensors)
    return tf.cast(op(*map(to_kernel_dtype, tensors)), dtype)


def by_parts(linear: Callable[..., Any], *tensors: tf.Tensor) -> Any:
    """Applies a linear function of real tensors to tensors that may be complex."""
    if not tensors[0].dtype.is_complex:
        return linear(*tensors)
    real, imaginary = (linear(*map(part, tensors)) for part in (tf.math.real, tf.math.imag))
    return tf.nest.map_structure(tf.complex, real, imaginary)
