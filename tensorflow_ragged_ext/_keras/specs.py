"""What Keras's symbolic tensors say about the tensors that will arrive."""

from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._keras.internals import producer


def to_spec(symbolic: keras.KerasTensor) -> tf.TypeSpec:
    """The spec of what will be fed. `Input(ragged=True)` is ragged up to its last unknown size."""
    shape, source = symbolic.shape, _ragged_source(symbolic)
    if symbolic.sparse:
        return tf.SparseTensorSpec(shape, symbolic.dtype)
    if source is None or len(shape) < 2:
        return tf.TensorSpec(shape, symbolic.dtype)
    last_unknown = max(axis for axis, size in enumerate(shape) if size is None or axis == 1)
    return tf.RaggedTensorSpec(
        shape,
        symbolic.dtype,
        ragged_rank=min(source.ragged_rank or last_unknown, len(shape) - 1),
        row_splits_dtype=source.row_splits_dtype or tf.int64,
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


def item_shape_of(symbolic: keras.KerasTensor) -> list[int] | None:
    """The sizes after the innermost ragged axis, if there is one and they are known."""
    spec = None if _ragged_source(symbolic) is None else to_spec(symbolic)
    if not isinstance(spec, tf.RaggedTensorSpec):
        return None
    item = spec.shape[spec.ragged_rank + 1 :]
    return list(item) if item.is_fully_defined() else None


def has_unknown_length(tensor: Any) -> bool:
    """Whether a real or symbolic tensor leaves open a size other than the batch's."""
    shape = tf.TensorShape(tensor.shape)
    return not shape[1:].is_fully_defined()


def comes_from_ragged(tensors: list[keras.KerasTensor]) -> bool:
    """Whether any of the symbolic tensors is computed from a ragged Input."""
    pending, seen = list(tensors), set()
    while pending:
        symbolic = pending.pop()
        sources = producer(symbolic)[1]
        if symbolic.ragged and not sources:
            return True
        if id(symbolic) not in seen:
            seen.add(id(symbolic))
            pending += sources
    return False


def _ragged_source(symbolic: keras.KerasTensor) -> keras.KerasTensor | None:
    """The nearest tensor that is marked ragged and has this one's rows.

    Many of Keras's own layers keep the rows of a ragged tensor, but drop the symbolic flag.
    """
    while not symbolic.ragged:
        operation, inputs = producer(symbolic)
        is_built_in = type(operation).__module__.startswith("keras.")
        if not is_built_in or isinstance(operation, keras.layers.Lambda | keras.Model):
            return None
        rows = _up_to_last_unknown(symbolic.shape)
        alike = [each for each in inputs if _up_to_last_unknown(each.shape) == rows]
        if len(rows) < 2 or not alike:
            return None
        symbolic = alike[0]
    return symbolic


def _up_to_last_unknown(shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
    return shape[: max((axis + 1 for axis, size in enumerate(shape) if size is None), default=0)]
