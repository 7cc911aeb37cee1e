"""Choosing between two operands, value by value."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import FLOATS, INDEX_DTYPES, convert_all
from tensorflow_ragged_ext._core.gradients import Gradients
from tensorflow_ragged_ext._core.internals import repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._ragged.broadcast import flat_operands, is_scalar
from tensorflow_ragged_ext._ragged.spread import sum_to

_WITH_KERNELS = {*FLOATS, *INDEX_DTYPES, tf.bool, tf.int8, tf.int16}
_WITH_KERNELS |= {tf.uint8, tf.uint16, tf.uint32, tf.uint64}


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
            `map_values`, and dense inner dimensions broadcast as in NumPy.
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
    if not any(isinstance(each, tf.RaggedTensor) for each in operands.values()):
        return tf.where(*operands.values(), name=name)
    shaped = {key: each for key, each in operands.items() if not is_scalar(each)}
    flats, partitions = flat_operands("where", shaped)
    operands.update(zip(shaped, flats, strict=True))
    # The kernel does not broadcast the condition, and a tensor of unknown rank may be a scalar.
    fits = "condition" in shaped and static_shape(flats[0]) is not None
    select = ops.select if fits and operands["x"].dtype in _WITH_KERNELS else tf.where
    return repack(select(*operands.values(), name=name), partitions)


lowering("select", any_rank=True)(tf.where)


@tf.RegisterGradient("RaggedExt>Select")
def _select(op: tf.Operation, gradient: Any) -> Gradients:
    condition, *operands = op.inputs
    gradient, zero = tf.convert_to_tensor(gradient), tf.zeros([], gradient.dtype)
    parts = ops.select(condition, gradient, zero), ops.select(condition, zero, gradient)
    return [
        None,
        *(
            part if static_shape(operand) else sum_to(part, operand)
            for part, operand in zip(parts, operands, strict=True)
        ),
    ]
