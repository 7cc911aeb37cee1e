"""What all layers share: their config, their way in, and their symbolic outputs."""

import dataclasses
import types
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._keras import sequential, specs
from tensorflow_ragged_ext._keras.config import from_config, to_config
from tensorflow_ragged_ext._keras.dense_export import refuse_dense_export
from tensorflow_ragged_ext._keras.internals import accept_any_input, hide_from_autograph
from tensorflow_ragged_ext._keras.rows import TENSOR_TYPES, as_list, with_items

#: .keras files name each layer by this package and its class.
saveable = keras.saving.register_keras_serializable(package="RaggedExt")


def check_choice(layer: str, name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{layer}: {name} must be one of {', '.join(choices)}, not {value!r}")


def tensor_of(weight: keras.Variable) -> Any:
    """The `tf.Variable`, which an op may read in place; under another back end, a copy."""
    value = weight.value
    return value if tf.is_tensor(value) else tf.constant(keras.ops.convert_to_numpy(value))


class _Sealed:
    """Data that Keras must not look into: it would convert a list's rows one by one."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _seal(value: Any) -> Any:
    if value is None or isinstance(value, TENSOR_TYPES):
        return value
    parts = as_list(value)
    return value if parts and all(isinstance(p, TENSOR_TYPES) for p in parts) else _Sealed(value)


def unseal(value: Any) -> Any:
    """Returns an argument of `call` as the user passed it."""
    return value.value if isinstance(value, _Sealed) else value


def _plain(value: Any) -> Any:
    """Returns an option with its arrays and tensors as Python values, which a config can hold.

    float64 values stay arrays, since Python's floats would be rounded to the input's dtype.
    """

    def plain(item: Any) -> Any:
        if not hasattr(item, "dtype"):
            return item
        array = np.asarray(item)
        return array if array.dtype == np.float64 else array.tolist()

    return keras.tree.map_structure(plain, value)


@dataclasses.dataclass
class _BuiltOn:
    """What a layer knows of its input. It is in the config, as `clone_model` makes Inputs dense."""

    ragged: bool = False
    item_shape: list[Any] | None = None
    is_restored: bool = False


class RaggedLayer(keras.layers.Layer):
    """A layer with fixed `options`, which are its config. Its `call` attaches the output's mask."""

    #: The arguments of `call` that hold data, the input first.
    data_arguments: tuple[str, ...] = ("inputs", "mask")
    #: False if Keras must tell layers inside this one whether they are training.
    is_self_contained = True

    def __init__(self, options: dict[str, Any], **kwargs: Any) -> None:
        # Autocasting would narrow float64 operands.
        super().__init__(**{"autocast": False, **kwargs})
        # Keras would wrap a dict, and the lists in it.
        self._options = types.SimpleNamespace(**_plain(options))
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
        named = [name for name in self.data_arguments if name in kwargs] if kwargs else ()
        operands = [each for value in (*args, *map(kwargs.get, named)) for each in as_list(value)]
        kinds = {*map(type, operands)}
        if keras.KerasTensor in kinds:
            return super().__call__(*args, **self._prepare_symbolic_call(operands, kwargs))
        if tf.RaggedTensor in kinds:
            self._built_on.ragged = True
        elif self._built_on.ragged and any(
            isinstance(each, tf.Tensor) and specs.has_unknown_length(each) for each in operands
        ):
            refuse_dense_export(self.name)
        if tf.executing_eagerly() and "training" not in kwargs and self._needs_only_call():
            return self.call(*args, **kwargs)
        for name in named:
            kwargs[name] = _seal(kwargs[name])
        return super().__call__(*map(_seal, args), **kwargs)

    def _needs_only_call(self) -> bool:
        """Whether Keras's `__call__`, which costs several small kernels, has nothing to do."""
        is_ours = type(self).__module__.startswith(__package__)
        is_asked = self.autocast or self.activity_regularizer or self.input_spec
        return is_ours and self.is_self_contained and not is_asked

    def _prepare_symbolic_call(self, operands: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Returns the keyword arguments that a functional model records for the call."""
        symbolic = _symbolic(operands)
        sequential.untype_made_up_input(symbolic[0])
        self._built_on.ragged |= specs.comes_from_ragged(symbolic)
        return kwargs

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> None:
        """Keeps Keras from passing the input's mask on, where `call` has attached none."""

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        if args and sequential.is_untyped(args[0]):
            return sequential.infer_from_untyped(
                lambda typed: self.compute_output_spec(typed, *args[1:], **kwargs), args[0]
            )
        # Tracing runs the ops' own shape functions, so a wrong model fails where it is built.
        outputs = self._trace(args, kwargs).structured_outputs
        return tf.nest.map_structure(specs.to_symbolic, outputs)

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Returns the concrete function of `call` on what the symbolic tensors stand for."""
        # A Sequential passes `training` to every layer.
        given = (args, {name: value for name, value in kwargs.items() if name != "training"})
        flat = tf.nest.flatten(given)

        def call(*tensors: Any) -> Any:
            fed = iter(tensors)
            filled = [next(fed) if isinstance(each, keras.KerasTensor) else each for each in flat]
            args, kwargs = tf.nest.pack_sequence_as(given, filled)
            return self.call(*args, **kwargs)

        # The weights of wrapped layers are then made outside the trace.
        with keras.StatelessScope(), keras.SymbolicScope():
            traced = tf.function(call, autograph=False)
            return traced.get_concrete_function(*map(specs.to_spec, _symbolic(flat)))

    def get_config(self) -> dict[str, Any]:
        options = {name: to_config(value) for name, value in vars(self._options).items()}
        if self._built_on.ragged:
            options["ragged_input"] = {"item_shape": self._built_on.item_shape}
        return {**super().get_config(), **options}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        config = dict(config)
        ragged_input = config.pop("ragged_input", None)
        layer = cls(**{name: from_config(value) for name, value in config.items()})
        if ragged_input is not None:
            layer._built_on = _BuiltOn(True, ragged_input["item_shape"], is_restored=True)
        return layer


hide_from_autograph(RaggedLayer)


class RowLayer(RaggedLayer):
    """Works along the innermost ragged axis.

    In a model that is the symbolic input's, however the tensors that arrive are divided, so each
    call records the shape of the items along it, as `item_shape`.
    """

    def _prepare_symbolic_call(self, operands: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        kwargs, symbolic = super()._prepare_symbolic_call(operands, kwargs), _symbolic(operands)
        # A loaded or cloned functional model passes what its first call recorded.
        if "item_shape" in kwargs and not all(each.ragged for each in symbolic):
            return kwargs
        item_shape = self._item_shape_of(operands)
        if item_shape is not None:
            self._built_on.item_shape = item_shape
        elif self._built_on.is_restored and specs.has_unknown_length(symbolic[0]):
            # A cloned Sequential has neither its ragged Input nor its recorded calls.
            item_shape = self._built_on.item_shape
        return {**kwargs, "item_shape": item_shape}

    def _item_shape_of(self, operands: list[Any]) -> list[Any] | None:
        return specs.item_shape_of(_symbolic(operands)[0])


class OperandsLayer(RowLayer):
    """Takes operands whose items differ, so its `item_shape` has an entry for each."""

    is_self_contained = False

    def _item_shape_of(self, operands: list[Any]) -> list[Any] | None:
        shapes = [
            specs.item_shape_of(each) if isinstance(each, keras.KerasTensor) else None
            for each in operands
        ]
        return None if all(shape is None for shape in shapes) else shapes

    def _as_declared(self, inputs: Any, item_shape: list[Any] | None) -> list[Any]:
        """The operands, each as ragged as its symbolic tensor was."""
        operands = as_list(unseal(inputs))
        for index, shape in enumerate((item_shape or [])[: len(operands)]):
            tensor = operands[index] = with_items(self.name, operands[index], shape)
            if shape == [] and isinstance(tensor, tf.Tensor) and tensor.shape.rank == 2:
                operands[index] = tf.RaggedTensor.from_tensor(tensor)
        return operands


def _symbolic(values: list[Any]) -> list[keras.KerasTensor]:
    return [value for value in values if isinstance(value, keras.KerasTensor)]
