"""`map_values` with TensorFlow's own arithmetic, for which no broadcast operand is written out."""

import operator
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.gradients import Gradients, gradients_through, text_attribute
from tensorflow_ragged_ext._core.internals import (
    is_recorded,
    repack,
    static_shape,
    thread_state,
    unpack,
)
from tensorflow_ragged_ext._core.layout import Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._ragged.align import align, run_align

#: The kernel's operations, each with the functions that mean it.
_NUMERIC = {
    "add": (tf.add, operator.add),
    "subtract": (tf.subtract, operator.sub),
    "multiply": (tf.multiply, operator.mul),
    "divide": (tf.divide, tf.truediv, operator.truediv),
    "minimum": (tf.minimum,),
    "maximum": (tf.maximum,),
}
_COMPARISONS = {
    "less": (tf.less, operator.lt),
    "less_equal": (tf.less_equal, operator.le),
    "greater": (tf.greater, operator.gt),
    "greater_equal": (tf.greater_equal, operator.ge),
    "equal": (tf.equal, operator.eq),
    "not_equal": (tf.not_equal, operator.ne),
}
_FUNCTIONS = _NUMERIC | _COMPARISONS
# By id, since a user's function need not be hashable.
_OPERATIONS = {id(fn): name for name, functions in _FUNCTIONS.items() for fn in functions}
_DIVISIBLE = frozenset({tf.float32, tf.float64})
_WITH_KERNELS = _DIVISIBLE | {tf.int32, tf.int64}


def arithmetic(fn: Callable[..., Any], first: Any, second: Any) -> AnyTensor | None:
    """`map_values(fn, first, second)`, or None if there is no quicker way than the general one."""
    operation = _OPERATIONS.get(id(fn))
    if operation is None:
        return None
    row_first = isinstance(first, tf.Tensor)
    tensor, other = (second, first) if row_first else (first, second)
    if not isinstance(tensor, tf.RaggedTensor):
        return None
    if isinstance(other, tf.RaggedTensor):
        return _by_item(fn, tensor, other)
    # A tape would have to compute the result again, on the way to its gradient.
    if not isinstance(other, tf.Tensor) or (thread_state.is_eager and is_recorded()):
        return None
    values, partitions = unpack(tensor)
    shape, column = static_shape(values), static_shape(other)
    if shape is None or column is None or values.dtype is not other.dtype:
        return None
    splits = [partition.row_splits() for partition in partitions]
    bounds = (static_shape(splits[0]) or [None])[0]
    if (
        values.dtype not in (_DIVISIBLE if operation == "divide" else _WITH_KERNELS)
        or not 1 < len(column) <= len(shape) + len(splits)
        or column.count(1) - (column[0] == 1) != len(column) - 1
        or (column[0] is not None and column[0] + 1 != bounds)
    ):
        return None
    out_type = tf.bool if operation in _COMPARISONS else values.dtype
    return repack(ops.map_by_row(values, splits, other, operation, row_first, out_type), partitions)


def _by_item(fn: Callable[..., Any], first: AnyTensor, second: AnyTensor) -> AnyTensor | None:
    """Leaves the dense inner dimensions for `fn` to broadcast."""
    (a, own), (b, others) = unpack(first), unpack(second)
    ours, theirs = static_shape(a) or (), static_shape(b) or ()
    if len(own) != len(others) or len(ours) != len(theirs) or ours[1:] == theirs[1:]:
        return None
    if any(None in pair or len({*pair, 1}) > 2 for pair in zip(ours[1:], theirs[1:], strict=True)):
        return None
    flats, partitions = align("map_values", {"operands[0]": first, "operands[1]": second}, len(own))
    return repack(fn(*flats), partitions)


@lowering("map_by_row")
def _in_steps(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    row_values: tf.Tensor,
    operation: str,
    row_first: bool,
    *_: Any,
) -> tf.Tensor:
    tensor = tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False)
    operands = Operands([row_values, tensor] if row_first else [tensor, row_values])
    return _FUNCTIONS[operation][0](*run_align(operands, len(splits))[0])


@tf.RegisterGradient("RaggedExt>MapByRow")
def _map_by_row(op: tf.Operation, gradient: Any) -> Gradients:
    values, *splits, row_values = op.inputs
    options = text_attribute(op, "operation"), op.get_attr("row_first")
    if not values.dtype.is_floating or options[0] in _COMPARISONS:
        return [None] * len(op.inputs)
    of_values, of_rows = gradients_through(
        lambda a, b: _in_steps(a, splits, b, *options), [values, row_values], gradient
    )
    return [of_values, *[None] * len(splits), of_rows]
