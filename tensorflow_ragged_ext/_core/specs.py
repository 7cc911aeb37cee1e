"""The spec of a result from the specs of its operands, by tracing the function itself."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

#: A RaggedTensorSpec or a TensorSpec.
type Spec = Any


def trace_spec(function: Callable[..., Any], *arguments: Any) -> Any:
    """Traces `function` with a placeholder for each spec among its arguments."""
    flat = tf.nest.flatten(arguments)
    positions = [i for i, argument in enumerate(flat) if isinstance(argument, tf.TypeSpec)]
    results = []

    def traced(*tensors: Any) -> None:
        filled = dict(zip(positions, tensors, strict=True))
        given = [filled.get(i, argument) for i, argument in enumerate(flat)]
        result = function(*tf.nest.pack_sequence_as(arguments, given))
        results.append(tf.nest.map_structure(tf.type_spec_from_value, result))

    tf.function(traced, autograph=False).get_concrete_function(*(flat[i] for i in positions))
    return results[-1]
