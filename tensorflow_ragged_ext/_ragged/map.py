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
from tensorflow_ragged_ext._core.dtypes import convert_all
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.internals import (
    Partition,
    repack,
    static_shape,
    unpack,
    with_callers_autograph,
)
from tensorflow_ragged_ext._core.layout import Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.numbers import Literals
from tensorflow_ragged_ext._core.specs import trace_spec
from tensorflow_ragged_ext._ragged.align import align, run_align, shared_partitions
from tensorflow_ragged_ext._ragged.rows import checked_values


def map_values(fn: Callable[..., Any], *operands: TensorLike, name: str | None = None) -> Any:
    """Applies the elementwise `fn` to the flat values of operands of the same ragged shape.

    Examples:
        >>> rx.map_values(tf.subtract, [[1, 2], [3]], [[1], [3]]).to_list()
        [[0, 1], [0]]

    Args:
        fn: Is called once, with flat values for each operand. It returns a tensor of their shape,
            or a tuple or dict of such tensors.
        *operands: Tensors of any dtypes. Scalars broadcast. So does a dense operand with one value
            a row, of shape `[nrows, 1]`, or one item a row, such as `[nrows, 1, width]`. A list's
            numbers take another operand's precision, but integers stay integers.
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
    positions, tensors = [], []
    for position, argument in enumerate(arguments):
        if not _is_scalar(argument):
            positions.append(position)
            tensors.append(argument)
    if not positions:
        arguments[0] = convert("map_values", "operands[0]", arguments[0])
    values, partitions = _align(tensors or arguments[:1], positions, name)
    for i, position in enumerate(positions):
        arguments[position] = values[i]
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


def where(
    condition: TensorLike, x: TensorLike, y: TensorLike, name: str | None = None
) -> AnyTensor:
    """Each value of `x` where `condition` is true, and of `y` elsewhere, as `tf.where` gives.

    Examples:
        >>> rx.where([[True, False], [False]], [[1, 2], [3]], 0).to_list()
        [[1, 0], [0]]

    Args:
        condition: Bools.
        x: A tensor of any dtype. Each operand may be a scalar or have one value a row, as for
            `map_values`. Where all are dense or scalars, or all ragged or scalars, their dense
            dimensions broadcast as in NumPy.
        y: Likewise. Floats of different types are promoted.
        name: A name for the op.

    Returns:
        A tensor in the operands' shape.

    Raises:
        TypeError: If `condition` does not hold bools, or no dtype holds `x` and `y`.
        ValueError: If the shapes differ.
        tf.errors.InvalidArgumentError: If the row lengths differ.
    """
    condition = convert("where", "condition", condition, tf.bool)
    if condition.dtype is not tf.bool:
        raise TypeError(f"where: condition must have dtype bool, not {condition.dtype.name}")
    operands = dict(
        zip(
            ("condition", "x", "y"),
            (condition, *convert_all("where", "(x, y)", [x, y])),
            strict=True,
        )
    )
    shaped = {key: each for key, each in operands.items() if not _is_scalar(each)}
    given = Operands([*shaped.values()])
    rank = max(given.ragged_ranks, default=0)
    partitions: list[Partition] = []
    if rank > 0:
        if min(given.ragged_ranks) > 0 and len({each.shape.rank for each in shaped.values()}) == 1:
            flats, partitions = align("where", shaped, rank)
        else:
            flats, partitions = run_align(given, rank, function="where", operand_names=[*shaped])
        operands.update(zip(shaped, flats, strict=True))
    return repack(tf.where(*operands.values(), name=name), partitions)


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


def _is_scalar(argument: Any) -> bool:
    if isinstance(argument, tf.RaggedTensor):
        return False
    return type(argument) in PYTHON_SCALARS or static_shape(argument) == ()


def _align(
    tensors: list[AnyTensor], positions: list[int], name: str | None
) -> tuple[list[tf.Tensor], list[Partition]]:
    partitions = shared_partitions(tensors)
    if partitions is not None:
        values = [unpack(tensor)[0] for tensor in tensors]
        if all(_surely_same_shape(flat, values[0]) for flat in values[1:]):
            first = f"operands[{positions[0] if positions else 0}]"
            values[0] = checked_values("map_values", first, values[0], partitions)
            return values, partitions
    operands = Operands(tensors)
    names = [] if positions[-1] < len(positions) else [f"operands[{i}]" for i in positions]
    return run_align(operands, max(operands.ragged_ranks), operand_names=names, name=name)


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
        result = convert("map_values", "the result of fn", result)
    if not _surely_same_shape(result, model):
        result = ops.check_elementwise(result, model)
    return repack(result, partitions)


@tf.RegisterGradient("RaggedExt>CheckElementwise")
def _check_elementwise(op: tf.Operation, gradient: Any) -> Gradients:
    return leading(op, gradient)
