"""Reductions and scans of each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext import _native, _outer_axes
from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import Along
from tensorflow_ragged_ext._core.dtypes import FLOATS, as_places, by_parts, cast, convert_as
from tensorflow_ragged_ext._core.internals import unpack
from tensorflow_ragged_ext._core.layout import known_rank, positive_axis

_NATIVE = FLOATS | {tf.int32, tf.int64, tf.uint32, tf.uint64}
_AVERAGED_AS_THEY_ARE = frozenset({tf.int32, tf.int64})
_TAKE_COMPLEX = ("reduce_sum", "reduce_mean", "cumsum")
_TAKE_BOOL = ("reduce_max", "reduce_min", "argmax", "argmin")


def reduce_sum(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The sum along `axis`. An empty row gives `empty`.

    >>> rx.reduce_sum([[1, 3], []], 1).numpy().tolist()
    [4, 0]
    """
    return _reduce("reduce_sum", convert(input_tensor), axis, keepdims, name, empty)


def reduce_mean(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The mean along `axis`, as a float. An empty row gives `empty`.

    >>> rx.reduce_mean([[1.0, 3.0], []], 1).numpy().tolist()
    [2.0, 0.0]
    """
    tensor = convert(input_tensor)
    if tensor.dtype not in _AVERAGED_AS_THEY_ARE:
        tensor = _as_float(tensor)
    return _reduce("reduce_mean", tensor, axis, keepdims, name, empty)


def reduce_max(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The largest value along `axis`, or NaN if there is one. An empty row gives `empty`.

    >>> rx.reduce_max([[1, 3], []], 1, empty=-1).numpy().tolist()
    [3, -1]
    """
    return _reduce("reduce_max", convert(input_tensor), axis, keepdims, name, empty)


def reduce_min(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The smallest value along `axis`, or NaN if there is one. An empty row gives `empty`.

    >>> rx.reduce_min([[1, 3], []], 1).numpy().tolist()
    [1, 0]
    """
    return _reduce("reduce_min", convert(input_tensor), axis, keepdims, name, empty)


def reduce_variance(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The population variance along `axis`, as a float. An empty row gives `empty`.

    >>> rx.reduce_variance([[10001.0, 10003.0], []], 1).numpy().tolist()
    [1.0, 0.0]
    """
    return _reduce("reduce_variance", _as_float(convert(input_tensor)), axis, keepdims, name, empty)


def argmax(
    input: TensorLike,
    axis: int | None = None,
    output_type: tf.DType = tf.int64,
    name: str | None = None,
) -> AnyTensor:
    """The place of each row's first largest value or NaN; -1 for an empty row.

    >>> rx.argmax([[3, 1, 2], [], [4, 5]], 1).numpy().tolist()
    [0, -1, 1]
    """
    return _find_extreme("argmax", input, axis, output_type, name)


def argmin(
    input: TensorLike,
    axis: int | None = None,
    output_type: tf.DType = tf.int64,
    name: str | None = None,
) -> AnyTensor:
    """The place of each row's first smallest value or NaN; -1 for an empty row.

    >>> rx.argmin([[3, 1, 2], [], [4, 5]], 1).numpy().tolist()
    [1, -1, 0]
    """
    return _find_extreme("argmin", input, axis, output_type, name)


def softmax(logits: TensorLike, axis: int | None = -1, name: str | None = None) -> AnyTensor:
    """The softmax of each row along `axis`.

    >>> rx.softmax([[7.0, 7.0], [], [1.0]]).to_list()
    [[0.5, 0.5], [], [1.0]]
    """
    return _softmax("softmax", logits, axis, name)


def log_softmax(logits: TensorLike, axis: int | None = -1, name: str | None = None) -> AnyTensor:
    """The logarithm of the softmax of each row along `axis`.

    >>> rx.log_softmax([[0.0, -200.0], [1.0]]).to_list()
    [[0.0, -200.0], [0.0]]
    """
    return _softmax("log_softmax", logits, axis, name)


def cumsum(
    x: TensorLike,
    axis: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> AnyTensor:
    """The running sum of each row along `axis`, as `tf.cumsum` defines it.

    >>> rx.cumsum([[1e8], [1.0, 2.0, 3.0]], 1).to_list()
    [[100000000.0], [1.0, 3.0, 6.0]]
    """
    tensor = convert(x)
    _check_dtype("cumsum", tensor.dtype)
    along = Along("cumsum", "x", tensor, axis)
    if along.flat_axis < 0:
        return _outer_axes.cumsum(tensor, along.axis, exclusive, reverse, name)

    def scan(values: tf.Tensor) -> tf.Tensor:
        return _native.cumsum(
            values, along.splits, along.flat_axis, bool(exclusive), bool(reverse), name=name
        )

    return along.same_shape(_compute(scan, along.values))


def _as_float(tensor: AnyTensor) -> AnyTensor:
    """Integers take the float type that dividing them gives in TensorFlow."""
    if tensor.dtype in FLOATS or not tensor.dtype.is_integer:
        return tensor
    return cast(tensor, tf.float32 if tensor.dtype.size <= 2 else tf.float64)


def _check_dtype(function: str, dtype: tf.DType) -> None:
    if dtype in _NATIVE or dtype.is_integer:
        return
    if not (
        (dtype.is_complex and function in _TAKE_COMPLEX)
        or (dtype is tf.bool and function in _TAKE_BOOL)
    ):
        raise TypeError(f"{function}: the dtype {dtype.name} is not supported")


def _widened(values: tf.Tensor) -> tf.Tensor:
    """Real values in a dtype for which there are kernels."""
    return values if values.dtype in _NATIVE else tf.cast(values, tf.int32)


def _compute(op: Callable[..., tf.Tensor], *tensors: tf.Tensor) -> tf.Tensor:
    dtype = tensors[0].dtype
    if dtype in _NATIVE:
        return op(*tensors)
    if dtype.is_complex:
        return by_parts(op, *tensors)
    return tf.cast(op(*map(_widened, tensors)), dtype)


def _reduce(
    function: str, tensor: AnyTensor, axis: Any, keepdims: bool, name: str | None, empty: Any
) -> AnyTensor:
    dtype = tensor.dtype
    _check_dtype(function, dtype)
    if integer_mean := function == "reduce_mean" and dtype.is_integer:
        dtype = tf.float64
    is_default = type(empty) is int and empty == 0
    fill = [] if is_default else [convert_as(function, "empty", empty, dtype)]
    if type(axis) is not int:
        axes = _axes(function, tensor, axis)
        if axes is None:
            flat = tf.reshape(unpack(tensor)[0], [-1])
            total = _reduce(function, flat, 0, False, name, empty)
            rank = known_rank(function, "input_tensor", tensor) if keepdims else 0
            return tf.reshape(total, [1] * rank)
        if len(axes) != 1:
            return _outer_axes.reduce(function, cast(tensor, dtype), axes, keepdims, name, fill)
        axis = axes[0]
    along = Along(function, "input_tensor", tensor, axis)
    if along.flat_axis < 0:
        return _outer_axes.reduce(function, cast(tensor, dtype), [along.axis], keepdims, name, fill)
    if integer_mean:
        means = _native.integer_mean(along.values, along.splits, fill, along.flat_axis, name=name)
        return along.reduced(means, keepdims)

    def reduce_rows(values: tf.Tensor, *given: tf.Tensor) -> tf.Tensor:
        return _native.reduce(
            values, along.splits, list(given), function, along.flat_axis, name=name
        )

    return along.reduced(_compute(reduce_rows, along.values, *fill), keepdims)


def _axes(function: str, tensor: AnyTensor, axis: Any) -> list[int] | None:
    """The distinct axes in order, or None for all of them."""
    if axis is None:
        return None
    known = tf.get_static_value(axis) if tf.is_tensor(axis) else axis
    axes = {positive_axis(function, "input_tensor", tensor, one) for one in np.ravel(known)}
    return None if len(axes) == tensor.shape.rank else sorted(axes)


def _find_extreme(
    function: str, input: TensorLike, axis: int | None, output_type: tf.DType, name: str | None
) -> AnyTensor:
    along = Along(function, "input", convert(input), 0 if axis is None else axis)
    along.require_inner(function)
    _check_dtype(function, along.values.dtype)
    values = _widened(along.values)
    places = _native.find_extreme(values, along.splits, function, along.flat_axis, name=name)
    return along.reduced(as_places(function, places, output_type))


def _softmax(function: str, logits: TensorLike, axis: int | None, name: str | None) -> AnyTensor:
    tensor = convert(logits, tf.float32)
    if tensor.dtype not in FLOATS:
        raise TypeError(f"{function}: logits must be floats, not {tensor.dtype.name}")
    along = Along(function, "logits", tensor, -1 if axis is None else axis)
    if along.flat_axis < 0:
        return _outer_axes.softmax(function, tensor, along.axis, name)
    return along.same_shape(
        _native.softmax(along.values, along.splits, function, along.flat_axis, name=name)
    )
