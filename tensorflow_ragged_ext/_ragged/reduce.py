"""Reductions along any axes, and the indices of extremes."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import distinct_axes, positive_axis, ragged_rank
from tensorflow_ragged_ext._core.dtypes import (
    FLOATS,
    INDEX_DTYPES,
    cast,
    cast_indices,
    check_number_dtype,
    convert_as,
    in_kernel_dtype,
    to_kernel_dtype,
    widened,
)
from tensorflow_ragged_ext._core.gradients import Gradients, text_attribute
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, along
from tensorflow_ragged_ext._core.stock import MAX_COUNT, as_column, gather
from tensorflow_ragged_ext._ragged.group import (
    can_overlay,
    overlay,
    reduce_along,
    rows_along,
    with_axes_kept,
)
from tensorflow_ragged_ext._ragged.logic import reduce_bools
from tensorflow_ragged_ext._ragged.rows import Along
from tensorflow_ragged_ext._ragged.spread import OpRows, with_empty_gradient

_KEEP_DTYPE = ("reduce_sum", "reduce_max", "reduce_min")
#: What the op Overlay does without gathering, by dtype.
_OVERLAID = dict.fromkeys(INDEX_DTYPES, _KEEP_DTYPE) | dict.fromkeys(
    (tf.float32, tf.float64), (*_KEEP_DTYPE, "reduce_mean")
)
_GIVE_FLOATS = ("reduce_mean", "reduce_variance", "reduce_std")

for _name in ("FindExtreme", "IntegerMean"):
    tf.no_gradient(f"RaggedExt>{_name}")


def reduce_sum(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The sum along `axis`.

    Examples:
        >>> rx.reduce_sum([[1, 3], []], 1).numpy().tolist()
        [4, 0]

    Args:
        input_tensor: Numbers, complex ones too. Bools count, as int32.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The sums, in the input's dtype.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_sum", input_tensor, axis, keepdims, name, empty)


def reduce_mean(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The mean along `axis`.

    Examples:
        >>> rx.reduce_mean([[1.0, 3.0], []], 1).numpy().tolist()
        [2.0, 0.0]

    Args:
        input_tensor: Numbers, complex ones too.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The means. Those of integers are float64, or float32 for 8 and 16 bits.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_mean", input_tensor, axis, keepdims, name, empty)


def reduce_max(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The largest value along `axis`, or NaN if there is one.

    Examples:
        >>> rx.reduce_max([[1, 3], []], 1, empty=-1).numpy().tolist()
        [3, -1]

    Args:
        input_tensor: Real numbers or bools.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The largest values. Equal ones share the gradient.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_max", input_tensor, axis, keepdims, name, empty)


def reduce_min(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The smallest value along `axis`, or NaN if there is one.

    Examples:
        >>> rx.reduce_min([[1, 3], []], 1).numpy().tolist()
        [1, 0]

    Args:
        input_tensor: Real numbers or bools.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The smallest values. Equal ones share the gradient.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_min", input_tensor, axis, keepdims, name, empty)


def reduce_variance(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The population variance along `axis`. Its accuracy does not depend on the mean.

    Examples:
        >>> rx.reduce_variance([[10001.0, 10003.0], []], 1).numpy().tolist()
        [1.0, 0.0]

    Args:
        input_tensor: Real numbers.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The variances. Those of integers are floats, as for `reduce_mean`.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_variance", input_tensor, axis, keepdims, name, empty)


def reduce_std(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 0,
) -> AnyTensor:
    """The population standard deviation along `axis`.

    Examples:
        >>> rx.reduce_std([[1.0, 5.0], []], 1).numpy().tolist()
        [2.0, 0.0]

    Args:
        input_tensor: Real numbers.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The roots of what `reduce_variance` gives. Where that is 0, so is the gradient.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_std", input_tensor, axis, keepdims, name, empty)


def reduce_prod(
    input_tensor: TensorLike,
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    empty: TensorLike = 1,
) -> AnyTensor:
    """The product along `axis`.

    Examples:
        >>> rx.reduce_prod([[2, 3], []], 1).numpy().tolist()
        [6, 1]

    Args:
        input_tensor: Real numbers.
        axis: Any axis, a list of them, or None for all.
        keepdims: Whether each reduced axis stays, with length 1.
        name: A name for the op.
        empty: The result for an empty row.

    Returns:
        The products, in the input's dtype.

    Raises:
        TypeError: If the dtype is not supported, or cannot hold `empty`.
        ValueError: If `axis` is out of range.
    """
    return _reduce("reduce_prod", input_tensor, axis, keepdims, name, empty)


def argmax(
    input: TensorLike,
    axis: int | None = None,
    output_type: tf.DType = tf.int64,
    name: str | None = None,
    *,
    keepdims: bool = False,
) -> AnyTensor:
    """The index along `axis` of the first largest value or, as in NumPy, of the first NaN.

    Examples:
        >>> rx.argmax([[3, 1, 2], [], [4, 5]], 1).numpy().tolist()
        [0, -1, 1]

    Args:
        input: Real numbers or bools.
        axis: Any one axis; 0 by default, as in TensorFlow.
        output_type: `tf.int32` or `tf.int64`.
        name: A name for the op.
        keepdims: Whether `axis` stays, with length 1.

    Returns:
        The indices, with -1 for an empty row.

    Raises:
        TypeError: If the dtype is not supported.
        ValueError: If `axis` is out of range.
    """
    return _find_extreme("argmax", input, axis, output_type, name, keepdims)


def argmin(
    input: TensorLike,
    axis: int | None = None,
    output_type: tf.DType = tf.int64,
    name: str | None = None,
    *,
    keepdims: bool = False,
) -> AnyTensor:
    """The index along `axis` of the first smallest value or, as in NumPy, of the first NaN.

    Examples:
        >>> rx.argmin([[3, 1, 2], [], [4, 5]], 1).numpy().tolist()
        [1, -1, 0]

    Args:
        input: Real numbers or bools.
        axis: Any one axis; 0 by default, as in TensorFlow.
        output_type: `tf.int32` or `tf.int64`.
        name: A name for the op.
        keepdims: Whether `axis` stays, with length 1.

    Returns:
        The indices, with -1 for an empty row.

    Raises:
        TypeError: If the dtype is not supported.
        ValueError: If `axis` is out of range.
    """
    return _find_extreme("argmin", input, axis, output_type, name, keepdims)


def _reduce(
    function: str, input_tensor: TensorLike, axis: Any, keepdims: bool, name: str | None, empty: Any
) -> AnyTensor:
    tensor = convert(function, "input_tensor", input_tensor)
    check_number_dtype(function, tensor.dtype)
    is_default = type(empty) is int and empty == 0
    if tensor.dtype is tf.bool and function == "reduce_sum":
        return reduce_bools(function, tensor, axis, keepdims, name, empty)
    dtype = tensor.dtype
    if dtype not in FLOATS and dtype.is_integer and function in _GIVE_FLOATS:
        # This is the type that dividing them gives in TensorFlow.
        dtype = tf.float32 if dtype.size <= 2 else tf.float64
    fill = [] if is_default else [convert_as(function, "empty", empty, dtype)]
    rank = ragged_rank(tensor)
    is_outer = rank and axis is not None and not (type(axis) is int and axis in (-1, rank))
    if is_outer and is_default and function in _OVERLAID.get(tensor.dtype, ()):
        axes = distinct_axes(function, "input_tensor", tensor, axis)
        if (result := _reduce_outer(function, tensor, axes, name)) is not None:
            return with_axes_kept(result, axes if keepdims else [])

    def reduce_rows(rows: Along) -> tf.Tensor:
        values, splits, axis = rows.values, rows.splits, rows.flat_axis
        if dtype is not values.dtype:
            if function == "reduce_mean" and values.dtype in INDEX_DTYPES:
                return ops.integer_mean(values, splits, fill, axis, name=name)
            if function != "reduce_mean" and values.dtype.size == 8:
                values = _above_least(function, rows)
            values = tf.cast(values, dtype)
        return in_kernel_dtype(
            lambda x, *given: ops.reduce(x, splits, [*given], function, axis, name=name),
            values,
            *fill,
        )

    return reduce_along(function, tensor, axis, keepdims, reduce_rows)


def _reduce_outer(
    function: str, tensor: AnyTensor, axes: list[int], name: str | None
) -> AnyTensor | None:
    """The result, if there is a way that spares gathering the values of each into a row."""
    if can_overlay(tensor, axes):
        return overlay(function, tensor, axes, name)
    rank = ragged_rank(tensor)
    outer = [axis for axis in axes if axis < rank]
    is_in_order = rank in axes and outer == [*range(rank - len(outer), rank)]
    if function != "reduce_sum" or not outer or outer == axes or is_in_order:
        return None
    # A sum may take its axes in any order.
    first = [rank] if rank in axes else outer
    rest = [axis - sum(each < axis for each in first) for axis in axes if axis not in first]
    return _reduce(function, _reduce(function, tensor, first, False, None, 0), rest, False, name, 0)


def _above_least(function: str, rows: Along) -> tf.Tensor:
    """Each value less the least of its row. float64 would round large values, but not these."""
    options = {"axis": rows.flat_axis, "caller": function}
    least = ops.reduce(rows.values, rows.splits, [], "reduce_min", **options)
    least = ops.spread(rows.values, rows.splits, least, **options)
    return tf.bitcast(rows.values, tf.uint64) - tf.bitcast(least, tf.uint64)


def _find_extreme(
    function: str,
    input: TensorLike,
    axis: int | None,
    output_type: tf.DType,
    name: str | None,
    keepdims: bool,
) -> AnyTensor:
    tensor = convert(function, "input", input)
    check_number_dtype(function, tensor.dtype)
    axis = positive_axis(function, "input", tensor, 0 if axis is None else axis)
    rows = rows_along(function, "input", tensor, [axis])
    indices = ops.find_extreme(
        to_kernel_dtype(rows.values), rows.splits, function, rows.flat_axis, name=name
    )
    return rows.reduced(cast_indices(function, rows.on_axis(indices), output_type), keepdims)


@tf.RegisterGradient("RaggedExt>Reduce")
def _reduce_gradient(op: tf.Operation, gradient: Any) -> Gradients:
    rows, function = OpRows(op), text_attribute(op, "function")
    values, gradient = rows.values, tf.convert_to_tensor(gradient)
    if function == "reduce_sum":
        result = rows.spread(gradient)
    elif function in ("reduce_max", "reduce_min"):
        result = rows.share(gradient, tf.equal(values, rows.spread(op.outputs[0])))
    elif function == "reduce_mean":
        result = rows.spread(gradient, mean=True)
    elif function == "reduce_prod":
        result = cast(_products_of_others(rows) * rows.spread(widened(gradient)), values.dtype)
    else:
        deviations, scale = widened(values), widened(gradient)
        # The second round removes what rounding a large mean has left.
        for _ in range(2):
            deviations -= rows.spread(rows.sum(deviations, "reduce_mean"))
        if function == "reduce_std":
            scale = tf.math.divide_no_nan(scale, 2 * widened(op.outputs[0]))
        result = cast(deviations * rows.spread(2 * scale, mean=True), values.dtype)
    return with_empty_gradient(op, result, gradient)


def _products_of_others(rows: OpRows) -> tf.Tensor:
    """Zeros cannot be divided out, so they are counted. Their sum keeps their own derivative."""
    values = widened(rows.values)
    is_zero = tf.cast(tf.equal(values, 0), values.dtype)
    zeros, factors = values * is_zero, values * (1 - is_zero) + is_zero
    other_zeros = rows.spread(rows.sum(is_zero)) - is_zero
    of_zeros = tf.where(
        tf.equal(other_zeros, 1),
        rows.spread(rows.sum(zeros)) - zeros,
        tf.cast(other_zeros < 1, values.dtype),
    )
    return of_zeros * rows.spread(rows.sum(factors, "reduce_prod")) / factors


@lowering("reduce")
def _lower_reduce(
    values: tf.Tensor, splits: list[tf.Tensor], empty: list[tf.Tensor], function: str, axis: int
) -> tf.Tensor:
    flat, rows = along(widened(values), splits, axis)
    if function == "reduce_sum":
        result = rows.sum(flat)
    elif function in ("reduce_max", "reduce_min"):
        result = rows.extreme(flat, function == "reduce_max")
    elif function == "reduce_prod":
        result = tf.math.unsorted_segment_prod(flat, rows.ids, rows.count)
    else:
        result = _lower_moment(function, flat, rows)
    result = cast(result, values.dtype)
    if empty or function in ("reduce_max", "reduce_min", "reduce_prod"):
        result = rows.or_empty(result, empty[0] if empty else tf.zeros([], values.dtype))
    return rows.per_row(result)


def _lower_moment(function: str, flat: tf.Tensor, rows: Rows) -> tf.Tensor:
    """Rows of large values are scaled by a power of two, so that no sum overflows."""
    large, small = (2.0**480, 2.0**-544) if flat.dtype is tf.float64 else (2.0**48, 2.0**-80)
    scale = tf.where(rows.peak(tf.abs(flat)) > large, tf.constant(small, flat.dtype), 1)
    flat *= rows.spread(scale)
    if function == "reduce_mean":
        return rows.mean(flat) / scale
    shifted = flat - gather(tf.stop_gradient(flat), rows.spread_indices(rows.starts))
    variance = rows.mean(tf.square(shifted - rows.spread(rows.mean(shifted))))
    if function == "reduce_variance":
        return variance / scale / scale
    is_zero = tf.cast(tf.equal(variance, 0), variance.dtype)
    return tf.sqrt(variance + is_zero) * (1 - is_zero) / scale


@lowering("integer_mean")
def _lower_integer_mean(
    values: tf.Tensor, splits: list[tf.Tensor], empty: list[tf.Tensor], axis: int
) -> tf.Tensor:
    return _lower_reduce(tf.cast(values, tf.float64), splits, empty, "reduce_mean", axis)


@lowering("find_extreme")
def _lower_find_extreme(
    values: tf.Tensor, splits: list[tf.Tensor], function: str, axis: int
) -> tf.Tensor:
    flat, rows = along(widened(tf.stop_gradient(values)), splits, axis)
    is_extreme = tf.equal(flat, rows.spread(rows.extreme(flat, function == "argmax")))
    if flat.dtype.is_floating:
        is_extreme |= tf.not_equal(flat, flat)
    candidates = tf.where(is_extreme, as_column(rows.positions, flat), MAX_COUNT)
    return rows.per_row(rows.or_empty(rows.extreme(candidates, largest=False), -1))
