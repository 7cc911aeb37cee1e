"""Keeps a `Sequential` that has no `Input` from casting the data.

It makes up an Input in its first layer's `compute_dtype`, and would cast all data to that. The
layer recognizes this Input and takes its dtype away.
"""

from collections.abc import Callable
from typing import Any

import keras

from tensorflow_ragged_ext._keras.internals import forget_dtype, producer

# An Input's name is saved and cloned with the model, which the class of its dtype is not.
_MADE_UP = "made_up_input"


class ComputeDType(str):
    """The name of a dtype, by which to tell an Input that was made from a `compute_dtype`."""


def untype_made_up_input(symbolic: keras.KerasTensor) -> None:
    source = producer(symbolic)[0]
    if symbolic.ragged or not isinstance(source, keras.layers.InputLayer):
        return
    if isinstance(source.dtype, ComputeDType):
        source.name = _MADE_UP
    if source.name == _MADE_UP:
        forget_dtype(symbolic)


def is_untyped(value: Any) -> bool:
    return isinstance(value, keras.KerasTensor) and value.dtype is None


def infer_from_untyped(
    infer: Callable[[keras.KerasTensor], Any], untyped: keras.KerasTensor
) -> Any:
    """Later layers need only shapes to be built, so any dtype that the layer takes will do."""
    errors = []
    for dtype in (keras.config.floatx(), "int64", "string", "bool"):
        try:
            return infer(keras.KerasTensor(untyped.shape, dtype))
        except TypeError as error:
            errors.append(error)
    raise errors[0]
