"""What the ops' gradient functions share."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.dtypes import by_parts
from tensorflow_ragged_ext._core.internals import attributes
from tensorflow_ragged_ext._core.library import ops

#: One for each input of an op, or None.
type Gradients = list[Any]


def leading(op: tf.Operation, *gradients: Any) -> Gradients:
    """The gradients for the first inputs, and None for the rest."""
    return [*gradients, *[None] * (len(op.inputs) - len(gradients))]


def trailing(op: tf.Operation, gradient: Any) -> Gradients:
    """The gradient for the last input, and None for the rest."""
    return [*[None] * (len(op.inputs) - 1), gradient]


def wants(op: tf.Operation, index: int) -> bool:
    """Whether an input may need a gradient. A tape lists those that do not."""
    return index not in (getattr(op, "skip_input_indices", None) or ())


def wants_last(op: tf.Operation) -> bool:
    return wants(op, len(op.inputs) - 1)


def text_attribute(op: tf.Operation, name: str) -> str:
    return str(tf.compat.as_str(op.get_attr(name)))


def add_up(adjoint: Callable[[tf.Tensor], tf.Tensor], gradient: Any) -> tf.Tensor:
    """Runs an adjoint that adds, for which there are only float32 and float64 kernels."""
    gradient = tf.convert_to_tensor(gradient)
    if gradient.dtype.size == 2:
        return tf.cast(adjoint(tf.cast(gradient, tf.float32)), gradient.dtype)
    return by_parts(adjoint, gradient)


def gradients_through(
    function: Callable[..., Any], operands: Sequence[tf.Tensor], upstream: Any
) -> Gradients:
    """The gradients of a fused op, from a `function` that computes the same in several steps."""
    # Copies, so that a tensor that is given twice gets a gradient for each place.
    copies = [tf.identity(operand) for operand in operands]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(copies)
        result = function(*copies)
    dense = tf.nest.map_structure(tf.convert_to_tensor, upstream)
    return list(tape.gradient(result, copies, dense, tf.UnconnectedGradients.ZERO))


def register_resizing(name: str, *options: str) -> None:
    """Makes an op that gives rows new lengths and its `Grad` twin each other's gradient.

    They are linear, so the adjoint's adjoint is the op again.
    """

    @tf.RegisterGradient(f"RaggedExt>{name}")
    def _forward(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
        undo, given = getattr(ops, f"{name.lower()}_grad"), attributes(op, *options)
        gradient = tf.convert_to_tensor(gradient)
        return leading(op, by_parts(lambda part: undo(*op.inputs, part, **given), gradient))

    @tf.RegisterGradient(f"RaggedExt>{name}Grad")
    def _backward(op: tf.Operation, gradient: Any) -> Gradients:
        resize, given = getattr(ops, name.lower()), attributes(op, *options)
        return trailing(op, resize(gradient, *list(op.inputs)[1:-1], **given)[0])
