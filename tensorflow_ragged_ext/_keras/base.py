"""What all layers share: their config, their way in, and their symbolic outputs."""

import dataclasses
import types
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._keras import sequential, specs
from tensorflow_ragged_ext._keras.dense_export import refuse_dense_export
from tensorflow_ragged_ext._keras.internals import accept_any_input, hide_from_autograph
from tensorflow_ragged_ext._keras.rows import TENSOR_TYPES, as_list

#: .keras files name each layer by this package and its class.
saveable = keras.saving.register_keras_serializable(package="RaggedExt")


def check_choice(layer: str, name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{layer}: {name} must be one of {', '.join(choices)}, not {value!r}")


class _Sealed:
    """Data that Keras must not look into: it would convert a list's rows one by one."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _seal(value: Any) -> Any:
    parts = as_list(value)
    if value is None or (parts and all(isinstance(part, TENSOR_TYPES) for part in parts)):
        return value
    return _Sealed(value)


def unseal(value: Any) -> Any:
    """Returns an argument of `call` as the user passed it."""
    return value.value if isinstance(value, _Sealed) else value


def _to_config(value: Any) -> Any:
    """Returns an option with its arrays and tensors as Python values, which a config can hold.

    float64 values stay arrays, since Python's floats would be rounded to the input's dtype.
    """

    def plain(item: Any) -> Any:
        if not hasattr(item, "dtype"):
            return item
        array = np.asarray(item)
        return array if array.dtype == np.float64 else array.tolist()

    return keras.tree.map_structure(plain, value)


def _serialized(item: Any) -> Any:
    """Keras would drop the dtype of a scalar array."""
    if not isinstance(item, np.ndarray):
        return item
    return {"class_name": "__numpy__", "config": {"value": item.tolist(), "dtype": item.dtype.name}}


def _from_config(value: Any) -> Any:
    """A .keras file holds bytes and tuples as dicts."""
    if isinstance(value, list):
        return [_from_config(item) for item in value]
    return keras.saving.deserialize_keras_object(value) if isinstance(value, dict) else value


@dataclasses.dataclass
class _BuiltOn:
    """What a layer knows of its input. It is in the config, as `clone_model` makes Inputs dense."""

    ragged: bool = False
    item_shape: list[int] | None = None
    is_restored: bool = False


class RaggedLayer(keras.layers.Layer):
    """A layer with fixed `options`, which are its config. Its `call` attaches the output's mask."""

    #: The arguments of `call` that hold data, the input first.
    data_arguments: tuple[str, ...] = ("inputs", "mask")

    def __init__(self, options: dict[str, Any], **kwargs: Any) -> None:
        # Autocasting would narrow float64 operands.
        super().__init__(**{"autocast": False, **kwargs})
        # Keras would wrap a dict, and the lists in it.
        self._options = types.SimpleNamespace(**_to_config(options))
        self._built_on = _BuiltOn()
        # XLA cannot compile these ops, and compile() picks it wherever there is a GPU.
        self.supports_jit = False
        self.supports_masking = True
        accept_any_input(self)
        self.built = True

    @property
    def compute_dtype(self) -> str:
        return sequential.ComputeDType(super().compute_dtype)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        operands = as_list(args[0] if args else kwargs.get(self.data_arguments[0]))
        if symbolic := [each for each in operands if isinstance(each, keras.KerasTensor)]:
            return super().__call__(*args, **self._prepare_symbolic_call(symbolic, kwargs))
        tensors = [each for each in operands if isinstance(each, TENSOR_TYPES)]
        if any(isinstance(tensor, tf.RaggedTensor) for tensor in tensors):
            self._built_on.ragged = True
        elif self._built_on.ragged and any(map(specs.has_unknown_length, tensors)):
            refuse_dense_export(self.name)
        named = {name: _seal(kwargs[name]) for name in self.data_arguments if name in kwargs}
        return super().__call__(*map(_seal, args), **kwargs | named)

    def _prepare_symbolic_call(
        self, operands: list[keras.KerasTensor], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        """Returns the keyword arguments that a functional model records for the call."""
        sequential.untype_made_up_input(operands[0])
        self._built_on.ragged |= specs.comes_from_ragged(operands)
        return kwargs

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> None:
        """Keeps Keras from passing the input's mask on, where `call` has attached none."""

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        if args and sequential.is_untyped(args[0]):
            return sequential.infer_from_untyped(
                lambda typed: self.compute_output_spec(typed, *args[1:], **kwargs), args[0]
            )
        # A Sequential passes this to every layer.
        kwargs.pop("training", None)
        # Tracing runs the ops' own shape functions, so a wrong model fails where it is built.
        given = keras.tree.map_structure(
            lambda item: specs.to_spec(item) if isinstance(item, keras.KerasTensor) else item,
            (args, kwargs),
        )
        traced = tf.function(lambda given: self.call(*given[0], **given[1]), autograph=False)
        outputs = traced.get_concrete_function(given).structured_outputs
        return tf.nest.map_structure(specs.to_symbolic, outputs)

    def get_config(self) -> dict[str, Any]:
        config = {
            **super().get_config(),
            **keras.tree.map_structure(_serialized, vars(self._options)),
        }
        if self._built_on.ragged:
            config["ragged_input"] = {"item_shape": self._built_on.item_shape}
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        config = dict(config)
        ragged_input = config.pop("ragged_input", None)
        layer = cls(**{name: _from_config(value) for name, value in config.items()})
        if ragged_input is not None:
            layer._built_on = _BuiltOn(True, ragged_input["item_shape"], is_restored=True)
        return layer


hide_from_autograph(RaggedLayer)


class RowLayer(RaggedLayer):
    """Works along the innermost ragged axis.

    In a model that is the symbolic input's, however the tensors that arrive are divided, so each
    call records the shape of the items along it, as `item_shape`.
    """

    def _prepare_symbolic_call(
        self, operands: list[keras.KerasTensor], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        kwargs, first = super()._prepare_symbolic_call(operands, kwargs), operands[0]
        # A loaded or cloned functional model passes what its first call recorded.
        if "item_shape" in kwargs and not first.ragged:
            return kwargs
        item_shape = specs.item_shape_of(first)
        if item_shape is not None:
            self._built_on.item_shape = item_shape
        elif self._built_on.is_restored and specs.has_unknown_length(first):
            # A cloned Sequential has neither its ragged Input nor its recorded calls.
            item_shape = self._built_on.item_shape
        return {**kwargs, "item_shape": item_shape}
