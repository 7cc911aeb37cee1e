"""Writes a layer's options, or a function's arguments, into a config, and reads them exactly.

Keras's own format drops the dtype of a scalar, pads a ragged tensor, and holds neither tensors of
strings nor TensorFlow's functions.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._text.wordpiece import WordPieceTokenizer


@dataclasses.dataclass(frozen=True)
class Slot:
    """Stands among a function's arguments for one of the layer's inputs."""

    index: int


def to_config(value: Any) -> Any:
    """Layers and Python functions are left for Keras, which keeps a shared layer shared."""
    if isinstance(value, list | tuple):
        return [to_config(item) for item in value]
    if isinstance(value, dict):
        return _tagged("columns", items=list(value.items()))
    if isinstance(value, bytes):
        return _tagged("bytes", value=value.decode(errors="surrogateescape"))
    if isinstance(value, np.ndarray | np.generic):
        dtype = "object" if value.dtype.kind in "SUT" else value.dtype.name
        shape = {} if value.size else {"shape": value.shape}
        return _tagged("numpy", value=value.tolist(), dtype=dtype, **shape)
    if isinstance(value, tf.Tensor):
        return _tagged("constant", value=value.numpy())
    if isinstance(value, tf.RaggedTensor):
        parts = {"values": value.values, "row_splits": value.row_splits}
        return _tagged("ragged", **parts, length=value.shape[1])
    if isinstance(value, tf.DType):
        return _tagged("dtype", name=value.name)
    if isinstance(value, Slot):
        return _tagged("input", index=value.index)
    if isinstance(value, WordPieceTokenizer):
        return _tagged("tokenizer", **value.get_config())
    if callable(value):
        names = (name for name, function in _tensorflow_functions().items() if function is value)
        return next((_tagged("tensorflow", name=name) for name in names), value)
    return value


def from_config(value: Any) -> Any:
    """Undoes `to_config`, whether or not the config has been through a file."""
    if isinstance(value, list | tuple):
        return [from_config(item) for item in value]
    if isinstance(value, keras.Layer):
        # This is a clone, which needs weights of its own.
        return type(value).from_config(value.get_config())
    if not isinstance(value, dict):
        return value
    if (read := _READERS.get(value.get("class_name", ""))) is None:
        return keras.saving.deserialize_keras_object(value)
    return read(**{name: from_config(part) for name, part in value["config"].items()})


def _tagged(kind: str, **parts: Any) -> dict[str, Any]:
    config = {name: to_config(part) for name, part in parts.items()}
    return {"class_name": f"__{kind}__", "config": config}


@functools.cache
def _tensorflow_functions() -> dict[str, Any]:
    """Those that a file may name. Other modules have functions that write files or run code."""
    operators = ("add", "sub", "mul", "truediv", "lt", "le", "gt", "ge", "eq", "ne")
    named = {f"operator.{name}": getattr(operator, name) for name in operators}
    return (
        named
        | {"identity": tf.identity, "where": tf.where}
        | {
            f"{module}.{name}": member
            for module in ("math", "nn", "strings", "bitwise")
            for name, member in vars(getattr(tf, module)).items()
            if callable(member) and not name.startswith("_")
        }
    )


def _array(value: Any, dtype: str, shape: list[int] | None = None) -> Any:
    return np.array(value, dtype)[()] if shape is None else np.empty(shape, dtype)


def _ragged(values: Any, row_splits: tf.Tensor, length: int | None) -> tf.RaggedTensor:
    if length is None:
        return tf.RaggedTensor.from_row_splits(values, row_splits)
    uniform = tf.constant(length, row_splits.dtype)
    return tf.RaggedTensor.from_uniform_row_length(values, uniform, len(row_splits) - 1)


_READERS: dict[str, Callable[..., Any]] = {
    "__bytes__": lambda value: value.encode(errors="surrogateescape"),
    "__columns__": lambda items: dict(items),
    "__constant__": tf.constant,
    "__dtype__": lambda name: tf.as_dtype(name),
    "__input__": Slot,
    "__numpy__": _array,
    "__ragged__": _ragged,
    "__tensorflow__": lambda name: _tensorflow_functions()[name],
    "__tokenizer__": WordPieceTokenizer,
}
