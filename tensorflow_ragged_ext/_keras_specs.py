"""Between Keras's symbolic tensors and TensorFlow's specs."""

from typing import Any

import keras
import tensorflow as tf


def to_spec(symbolic: keras.KerasTensor) -> tf.TypeSpec:
    """The spec of what will be fed. `Input(ragged=True)` is ragged up to its last unknown size."""
    shape = symbolic.shape
    if not symbolic.ragged or len(shape) < 2:
        return tf.TensorSpec(shape, symbolic.dtype)
    last_unknown = max(axis for axis, size in enumerate(shape) if size is None or axis == 1)
    return tf.RaggedTensorSpec(
        shape,
        symbolic.dtype,
        ragged_rank=symbolic.ragged_rank or last_unknown,
        row_splits_dtype=symbolic.row_splits_dtype or tf.int64,
    )


def to_symbolic(tensor: Any) -> keras.KerasTensor:
    ragged = isinstance(tensor, tf.RaggedTensor)
    return keras.KerasTensor(
        tuple(tensor.shape),
        tensor.dtype.name,
        ragged=ragged,
        ragged_rank=tensor.ragged_rank if ragged else None,
        row_splits_dtype=tensor.row_splits.dtype.name if ragged else None,
    )
