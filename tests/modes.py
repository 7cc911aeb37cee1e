"""The ways to run a function of tensors. Each returns eager results."""

import tempfile

import numpy as np
import tensorflow as tf


def hidden_spec(tensor):
    """The tensor's spec with every size unknown."""
    shape = [None] * tensor.shape.rank
    if isinstance(tensor, tf.RaggedTensor):
        return tf.RaggedTensorSpec(shape, tensor.dtype, tensor.ragged_rank, tensor.row_splits.dtype)
    return tf.TensorSpec(shape, tensor.dtype)


def _traced_blind(fn, args):
    specs = [hidden_spec(arg) for arg in args]
    return tf.function(lambda *a: fn(*a), input_signature=specs, autograph=False)


def eager(fn, *args):
    return fn(*args)


def traced(fn, *args):
    return tf.function(lambda *a: fn(*a), autograph=False)(*args)


def unknown_sizes(fn, *args):
    return _traced_blind(fn, args)(*args)


def session(fn, *args):
    arrays = [part.numpy() for part in tf.nest.flatten(args, expand_composites=True)]
    with tf.Graph().as_default(), tf.compat.v1.Session() as graph_session:
        parts = [
            tf.compat.v1.placeholder(tf.as_dtype(a.dtype), a.shape) for a in map(_array, arrays)
        ]
        result = fn(*tf.nest.pack_sequence_as(args, parts, expand_composites=True))
        flat = tf.nest.flatten(result, expand_composites=True)
        fetched = graph_session.run(flat, dict(zip(parts, arrays, strict=True)))
    tensors = [tf.constant(value, part.dtype) for value, part in zip(fetched, flat, strict=True)]
    return tf.nest.pack_sequence_as(result, tensors, expand_composites=True)


def _array(value):
    return np.asarray(value, object if isinstance(value, bytes) else None)


def dataset(fn, *args):
    return tf.data.Dataset.from_tensors(args).map(lambda *a: fn(*a)).get_single_element()


def saved_model(fn, *args):
    module = tf.Module()
    module.call = _traced_blind(fn, args)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        return tf.saved_model.load(folder).call(*args)


ALL = [eager, traced, unknown_sizes, session, dataset, saved_model]
