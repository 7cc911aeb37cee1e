"""Elementwise functions of several ragged tensors."""

import inspect
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._arguments import AnyTensor, TensorLike, convert, has_dtype
from tensorflow_ragged_ext._internals import Partition, repack, static_shape, unpack
from tensorflow_ragged_ext._layout import Operands, shared_partitions

_PYTHON_SCALARS = (bool, int, float, complex, str, bytes)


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
    places = [i for i, argument in enumerate(arguments) if not _is_scalar(argument)]
    if not places:
        arguments[0] = convert(arguments[0])
    tensors = [arguments[i] for i in places or [0]]
    values, partitions = _align(tensors, places, name)
    for place, flat in zip(places, values, strict=False):
        arguments[place] = flat
    model = next((flat for flat in values if static_shape(flat) is not None), values[0])
    try:
        result = fn(*arguments)
    except TypeError:
        _check_arity(fn, len(arguments))
        raise
    if isinstance(result, tf.Tensor):
        return _wrap(result, model, partitions)
    return tf.nest.map_structure(lambda part: _wrap(part, model, partitions), result)


def _convert(operands: tuple[TensorLike, ...]) -> list[Any]:
    """Python scalars stay as they are, so that they take whatever dtype `fn` needs."""
    hint = None
    if any(isinstance(operand, list | tuple) for operand in operands):
        typed = (convert(operand).dtype for operand in operands if has_dtype(operand))
        hint = next((d for d in typed if d.is_floating or d is tf.int64), None)
    return [o if type(o) in _PYTHON_SCALARS else convert(o, hint) for o in operands]


def _is_scalar(argument: Any) -> bool:
    if isinstance(argument, tf.RaggedTensor):
        return False
    return type(argument) in _PYTHON_SCALARS or static_shape(argument) == ()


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
    return operands.run(_native.align, max(operands.ragged_ranks), operand_names=names, name=name)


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
    if result is None or isinstance(result, tf.RaggedTensor | tf.SparseTensor):
        raise ValueError(
            "map_values: fn must give one value for each element, in a dense tensor, "
            f"but gave a {type(result).__name__}"
        )
    result = convert(result)
    if not _surely_same_shape(result, model):
        result = _native.check_elementwise(result, model)
    return repack(result, partitions)
