"""Lets every public function take KerasTensors, by recording the call as a layer."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.portable import NotLowerableError
from tensorflow_ragged_ext._keras import xla
from tensorflow_ragged_ext._keras.base import OperandsLayer, saveable
from tensorflow_ragged_ext._keras.config import Slot
from tensorflow_ragged_ext._keras.internals import hide_from_autograph
from tensorflow_ragged_ext._keras.rows import as_tensor
from tensorflow_ragged_ext._text.wordpiece import WordPieceTokenizer

#: The functions that a stored model may name.
_FUNCTIONS: dict[str, Callable[..., Any]] = {}
_STORABLE = (type(None), int, float, str, bytes, np.generic, tf.DType, WordPieceTokenizer)


def returns_tensors(member: Any) -> bool:
    """Whether a public name is a function from tensors to tensors: those all take a `name`."""
    return inspect.isfunction(member) and "name" in inspect.signature(member).parameters


def with_keras_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the function as users get it. Keras can also save that by name, as for a Lambda."""
    name = function.__qualname__
    _FUNCTIONS[name] = function

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # A KerasTensor refuses to be converted, so calls on real data need not look for one.
        try:
            return function(*args, **kwargs)
        except NotLowerableError as error:
            if not xla.fall_back(error):
                raise
            return function(*args, **kwargs)
        except Exception:
            if not _holds_symbolic([*args, *kwargs.values()], depth=3):
                raise
        return _call_symbolically(name, args, kwargs)

    # Pickle finds a function by its module and name.
    call.__module__ = __name__.partition(".")[0]
    hide_from_autograph(call)
    keras.saving.register_keras_serializable("RaggedExt", name)(call)
    return call


def _holds_symbolic(value: Any, depth: int) -> bool:
    """The deepest place for a tensor is a dict in a list; a bad argument may have no bottom."""
    if depth and isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return any(_holds_symbolic(item, depth - 1) for item in items)
    return isinstance(value, keras.KerasTensor)


def _call_symbolically(function: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    bound = inspect.signature(_FUNCTIONS[function]).bind(*args, **kwargs)
    prefix = f"rx_{function.rpartition('.')[2]}"
    name = bound.arguments.pop("name", None) or f"{prefix}_{keras.backend.get_uid(prefix)}"
    inputs: list[keras.KerasTensor] = []

    def record(value: Any) -> Any:
        if not isinstance(value, keras.KerasTensor):
            return _constant(function, value)
        inputs.append(value)
        return Slot(len(inputs) - 1)

    args, kwargs = tf.nest.map_structure(record, (bound.args, bound.kwargs))
    return Function(function, args, kwargs, name=name)(inputs)


def _constant(function: str, value: Any) -> Any:
    """An argument in a form that a config holds, and that its owner cannot change."""
    if isinstance(value, keras.Variable | tf.Variable):
        raise TypeError(
            f"{function}: a model neither trains nor saves a variable that is passed beside "
            "KerasTensors. Use a layer that holds it, such as rx.layers.EmbeddingBag"
        )
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype == object and value.size else value.copy()
    return value if isinstance(value, _STORABLE) or callable(value) else as_tensor(value)


@saveable
class Function(OperandsLayer):
    """One call of a public function, with a `Slot` among its arguments for each input."""

    def __init__(self, function: str, args: Any, kwargs: dict[str, Any], **layer: Any) -> None:
        if function not in _FUNCTIONS:
            raise ValueError(f"The model calls rx.{function}, which this version does not have")
        super().__init__({}, **layer)
        vars(self._options).update(function=function, args=args, kwargs=kwargs)
        # As with keras.ops, masks end here.
        self.supports_masking = False
        self.callbacks = [
            each for each in tf.nest.flatten((args, kwargs)) if isinstance(each, keras.Layer)
        ]

    def call(self, inputs: list[Any], item_shape: list[Any] | None = None) -> Any:
        options, tensors = self._options, self._as_declared(inputs, item_shape)
        args, kwargs = tf.nest.map_structure(
            lambda each: tensors[each.index] if isinstance(each, Slot) else each,
            (options.args, options.kwargs),
        )
        return _FUNCTIONS[options.function](*args, **kwargs)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        outputs = super().compute_output_spec(*args, **kwargs)
        options = self._options
        if any(map(callable, tf.nest.flatten((options.args, options.kwargs)))):
            # Only now do the weights exist that the first trace asked for.
            own = {id(weight.value) for weight in self.variables}
            if any(id(each) not in own for each in self._trace(args, kwargs).variables):
                raise ValueError(
                    f"{options.function}: fn uses weights that the model would neither train nor "
                    "save. Pass the layer itself, or a keras.Sequential of several"
                )
        return outputs
