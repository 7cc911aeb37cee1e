"""Elementwise functions of several ragged tensors."""

import inspect
from collections.abc import Callable
from functools import reduce
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import (
    PYTHON_SCALARS,
    AnyTensor,
    TensorLike,
    convert,
    has_dtype,
)
from tensorflow_ragged_ext._core.internals import (
    Partition,
    repack,
    static_shape,
    unpack,
    with_callers_autograph,
)
from tensorflow_ragged_ext._core.layout import Operands, shared_partitions


def map_values(fn: Callable[..., Any], *operands: TensorLike, name: str | None = None) -> Any:
    """Applies the elementwise `fn` to the flat values of operands of the same ragged shape.

    Scalars broadcast, and so does a dense operand with one value a row, of shape `[nrows, 1]`.
    `fn` may return a tuple or dict of tensors, and the result then has that structure.

    >>> rx.map_values(tf.subtract, [[1, 2], [3]], [[1], [3]]).to_list()
    [[0, 1], [0]]
    """
    if not operands:
        raise ValueError("map_values: there are no operands")
    arguments = _convert(operands)
    places, tensors = [], []
    for place, argument in enumerate(arguments):
        if not _is_scalar(argument):
            places.append(place)
            tensors.append(argument)
    if not places:
        arguments[0] = convert(arguments[0])
    values, partitions = _align(tensors or arguments[:1], places, name)
    for i, place in enumerate(places):
        arguments[place] = values[i]
    for model in values:
        if static_shape(model) is not None:
            break
    else:  # Any of them may turn out to be a scalar.
        model = tf.zeros(reduce(tf.broadcast_dynamic_shape, map(tf.shape, values)), tf.bool)
    try:
        result = (fn if tf.executing_eagerly() else with_callers_autograph(fn))(*arguments)
    except TypeError:
        _check_arity(fn, len(arguments))
        raise
    if isinstance(result, tf.Tensor):
        return _wrap(result, model, partitions)
    return tf.nest.map_structure(lambda part: _wrap(part, model, partitions), result)


def _convert(operands: tuple[TensorLike, ...]) -> list[Any]:
    """Python scalars stay as they are, so that they take whatever dtype `fn` needs."""
    arguments = [o if type(o) in PYTHON_SCALARS else convert(o) for o in operands]
    for i, operand in enumerate(operands):
        if isinstance(operand, list | tuple) and not has_dtype(operand):
            dtypes = [arguments[j].dtype for j, other in enumerate(operands) if has_dtype(other)]
            # A list's numbers take another operand's precision, but never its kind.
            if arguments[i].dtype.is_floating:
                arguments[i] = convert(operand, next((d for d in dtypes if d.is_floating), None))
            elif arguments[i].dtype is tf.int32 and tf.int64 in dtypes and tf.int32 not in dtypes:
                arguments[i] = convert(operand, tf.int64)
    return arguments


def _is_scalar(argument: Any) -> bool:
    if isinstance(argument, tf.RaggedTensor):
        return False
    return type(argument) in PYTHON_SCALARS or static_shape(argument) == ()


def _align(
    tensors: list[AnyTensor], places: list[int], name: str | None
) -> tuple[list[tf.Tensor], list[Partition]]:
    partitions = shared_partitions(tensors)
    if partitions is not None:
        values = [unpack(tensor)[0] for tensor in tensors]
        if all(_surely_same_shape(flat, values[0]) for flat in values[1:]):
            return values, partitions
    operands = Operands(tensors)
    names = [] if places[-1] < len(places) else [f"operands[{i}]" for i in places]
    return operands.align(max(operands.ragged_ranks), operand_names=names, name=name)


def _surely_same_shape(a: tf.Tensor, b: tf.Tensor) -> bool:
    shape = static_shape(a)
    return shape is not None and None not in shape and shape == static_shape(b)


def _check_arity(fn: Callable[..., Any], count: int) -> None:
    try:
        signature = inspect.signature(fn)
    except ValueError:
        return
    try:
        signature.bind(*range(count))
    except TypeError as error:
        raise ValueError(
            f"map_values: fn{signature} cannot take {count} operands: {error}"
        ) from None


def _wrap(result: Any, model: tf.Tensor, partitions: list[Partition]) -> AnyTensor:
    if not isinstance(result, tf.Tensor):
        if result is None or isinstance(result, tf.RaggedTensor | tf.SparseTensor):
            raise ValueError(
                "map_values: fn must give one value for each element, in a dense tensor, "
                f"but gave a {type(result).__name__}"
            )
        result = convert(result)
    if not _surely_same_shape(result, model):
        result = _native.check_elementwise(result, model)
    return repack(result, partitions)
