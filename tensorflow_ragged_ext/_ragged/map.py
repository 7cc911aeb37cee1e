"""Elementwise functions of several ragged tensors."""

import inspect
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import (
    PYTHON_SCALARS,
    TENSOR_TYPES,
    AnyTensor,
    Argument,
    Origin,
    TensorLike,
    as_list,
    convert,
)
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.internals import (
    Partition,
    repack,
    static_shape,
    with_callers_autograph,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.numbers import Literals
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.specs import trace_spec
from tensorflow_ragged_ext._core.stock import require
from tensorflow_ragged_ext._ragged.arithmetic import arithmetic
from tensorflow_ragged_ext._ragged.broadcast import flat_operands, is_scalar, surely_same_shape


def map_values(fn: Callable[..., Any], *operands: TensorLike, name: str | None = None) -> Any:
    """Applies the elementwise `fn` to the flat values of operands of the same ragged shape.

    Examples:
        >>> rx.map_values(tf.subtract, [[1, 2], [3]], [[1], [3]]).to_list()
        [[0, 1], [0]]

    Args:
        fn: Is called once, with flat values for each operand. It returns a tensor of their shape,
            or a tuple or dict of such tensors.
        *operands: Tensors of any dtypes. Scalars broadcast. So does a dense operand with one value
            a row, of shape `[nrows, 1]`, or one item a row, such as `[nrows, 1, width]`. Dense
            inner dimensions broadcast as in NumPy: `[B, None, D]` goes with `[B, None, 1]` and with
            `[D]`. A list's numbers take another operand's precision, but integers stay integers.
        name: A name for the op that aligns the operands.

    Returns:
        What `fn` returns, with the operands' ragged shape around each tensor.

    Raises:
        ValueError: If the operands' shapes differ, or `fn` changes the shape.
        tf.errors.InvalidArgumentError: If the operands' row lengths differ.
    """
    if not operands:
        raise ValueError("map_values: there are no operands")
    arguments = _convert(operands)
    if len(arguments) == 2 and (result := arithmetic(fn, *arguments)) is not None:
        return result
    named = {f"operands[{i}]": each for i, each in enumerate(arguments)}
    shaped = {key: each for key, each in named.items() if not is_scalar(each)}
    shaped = shaped or {"operands[0]": convert("map_values", "operands[0]", arguments[0])}
    values, partitions = flat_operands("map_values", shaped, name)
    named.update(zip(shaped, values, strict=True))
    for model in values:
        if static_shape(model) is not None:
            break
    else:  # Any of them may turn out to be a scalar.
        model = tf.zeros(reduce(tf.broadcast_dynamic_shape, map(tf.shape, values)), tf.bool)
    result = call("map_values", fn, [*named.values()])
    if isinstance(result, tf.Tensor):
        return _wrap(result, model, partitions)
    return tf.nest.map_structure(lambda part: _wrap(part, model, partitions), result)


def infer_map_spec(
    fn: Callable[..., Any], specs: Any, dimensions: Sequence[int] | None = None
) -> Any:
    """The spec of `map_values(fn, *operands)`, without data.

    Examples:
        >>> specs = [tf.RaggedTensorSpec([None, None]), tf.TensorSpec([4, 1])]
        >>> spec = rx.infer_map_spec(tf.less, specs)
        >>> spec.shape, spec.dtype
        (TensorShape([4, None]), tf.bool)

    Args:
        fn: As for `map_values`.
        specs: The spec of each operand.
        dimensions: If given, all of the operands' dimensions in order, as in XLA's Map.

    Returns:
        A spec, or a structure of specs if `fn` returns a structure.

    Raises:
        ValueError: If `map_values` would when traced, or `dimensions` is anything else.
    """
    specs = as_list(specs)
    result = trace_spec(lambda operands: map_values(fn, *operands), specs)
    if dimensions is None:
        return result
    given = [int(dimension) for dimension in dimensions]
    for spec in tf.nest.flatten(result):
        expected = list(range(len(given) if spec.shape.rank is None else spec.shape.rank))
        if given != expected:
            raise ValueError(
                f"map_values: dimensions is {given}, but must be {expected}, "
                f"all of shape {spec.shape} in order"
            )
    return result


def _convert(operands: tuple[TensorLike, ...]) -> list[Any]:
    """Python scalars stay as they are, so that they take whatever dtype `fn` needs."""
    converted, lists = list(operands), {}
    for i, operand in enumerate(operands):
        if not isinstance(operand, TENSOR_TYPES) and type(operand) not in PYTHON_SCALARS:
            argument = Argument("map_values", f"operands[{i}]", operand)
            converted[i] = argument.tensor()
            if argument.origin <= Origin.PYTHON:
                lists[i] = argument
    for i, argument in lists.items():
        others = [each for j, each in enumerate(converted) if j not in lists] or [
            converted[j] for j, each in lists.items() if each.origin is Origin.PYTHON
        ]
        dtypes = [each.dtype for each in others if isinstance(each, TENSOR_TYPES)]
        if (hint := _precision_for(argument, converted[i].dtype, dtypes)) is not None:
            converted[i] = argument.tensor(hint)
    for i, operand in enumerate(operands):
        if (
            type(operand) in (int, float)
            and not 0 <= operand <= 127
            and _would_change(operand, converted)
        ):
            converted[i] = convert("map_values", f"operands[{i}]", operand)
    return converted


def _would_change(number: int | float, operands: list[Any]) -> bool:
    """TensorFlow would wrap or round the number to fit an operand. As a tensor it cannot."""
    dtypes = {each.dtype for each in operands if isinstance(each, TENSOR_TYPES)}
    fitting = [dtype for dtype in dtypes if dtype.is_integer and type(number) is int]
    literals = Literals([number], [type(number)])
    return any(
        literals.first_changed(np.dtype(dtype.as_numpy_dtype)) is not None
        for dtype in fitting or [dtype for dtype in dtypes if dtype.is_floating]
    )


def _precision_for(numbers: Argument, own: tf.DType, others: list[tf.DType]) -> tf.DType | None:
    """A list's numbers take another operand's precision, but never its kind."""
    if own in others:
        return None
    if numbers.origin is Origin.NO_VALUES:
        return next(iter(others), None)
    if own.is_floating:
        return next((dtype for dtype in others if dtype.is_floating), None)
    return tf.int64 if own is tf.int32 and tf.int64 in others else None


def call(function: str, fn: Callable[..., Any], arguments: list[Any]) -> Any:
    """Calls a user's function, and says so if it takes another number of operands."""
    try:
        return (fn if tf.executing_eagerly() else with_callers_autograph(fn))(*arguments)
    except TypeError:
        _check_arity(function, fn, len(arguments))
        raise


def _check_arity(function: str, fn: Callable[..., Any], count: int) -> None:
    try:
        signature = inspect.signature(fn)
    except ValueError:
        return
    try:
        signature.bind(*range(count))
    except TypeError as error:
        raise ValueError(
            f"{function}: fn{signature} cannot take {count} operands: {error}"
        ) from None


def _wrap(result: Any, model: tf.Tensor, partitions: list[Partition]) -> AnyTensor:
    if not isinstance(result, tf.Tensor):
        if result is None or isinstance(result, tf.RaggedTensor | tf.SparseTensor):
            raise ValueError(
                "map_values: fn must give one value for each element, in a dense tensor, "
                f"but gave a {type(result).__name__}"
            )
        result = convert("map_values", "the result of fn", result)
    if not surely_same_shape(result, model):
        result = ops.check_elementwise(result, model)
    return repack(result, partitions)


@lowering("check_elementwise", any_rank=True)
def _lower_check(result: tf.Tensor, operand: tf.Tensor) -> tf.Tensor:
    fits = tf.equal(tf.shape(result), tf.shape(operand))
    return require(fits, "fn must give one value for each element", result)


@tf.RegisterGradient("RaggedExt>CheckElementwise")
def _check_elementwise(op: tf.Operation, gradient: Any) -> Gradients:
    return leading(op, gradient)
