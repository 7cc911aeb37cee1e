"""Lets `fit`, `evaluate` and `predict` take ragged batches under a `tf.distribute` strategy.

Two steps fail on them. To learn their shapes, Keras averages the replicas' first batches. And where
a short batch leaves a replica no rows, TensorFlow loses the shape of their items.
"""

from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._keras.internals import on_first_ragged_batch, on_mirrored_vectors


def accept_ragged_batches() -> None:
    if keras.backend.backend() == "tensorflow":
        on_first_ragged_batch(_build)
        on_mirrored_vectors(_distribute)


def _build(model: keras.Model, batch: Any) -> None:
    """Makes the variables that Keras would make from a dense stand-in, which a model may refuse."""
    if model.train_function or model.test_function:
        return

    def step(batch: Any) -> None:
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(batch)
        y_pred = model(x, training=False)
        model.compute_metrics(x, y, y_pred, sample_weight)
        if model.loss is not None:
            model.compute_loss(x, y, y_pred, sample_weight)

    with model.distribute_strategy.scope(), keras.StatelessScope(), keras.SymbolicScope():
        tf.function(step, autograph=False).get_concrete_function(batch)


def _distribute(strategy: tf.distribute.Strategy, dataset: tf.data.Dataset) -> Any:
    """Gives each replica a slice of each batch. A slice keeps its shape even if it is empty."""
    replicas = strategy.num_replicas_in_sync

    def shares(_: tf.Tensor, batch: Any) -> tf.data.Dataset:
        def share(replica: tf.Tensor) -> Any:
            return tf.nest.map_structure(lambda each: _share(each, replica, replicas), batch)

        return tf.data.Dataset.range(replicas).map(share)

    # With an index before it, a batch of any structure is one argument.
    by_replica = dataset.enumerate().flat_map(shares).prefetch(replicas)
    return strategy.distribute_datasets_from_function(lambda _: by_replica)


def _share(tensor: Any, replica: tf.Tensor, replicas: int) -> Any:
    if tensor is None:
        return None
    is_ragged = isinstance(tensor, tf.RaggedTensor)
    rows = tensor.nrows(tf.int64) if is_ragged else tf.shape(tensor, tf.int64)[0]
    start, stop = ((rows * each + replicas - 1) // replicas for each in (replica, replica + 1))
    if not isinstance(tensor, tf.SparseTensor):
        return tensor[start:stop]
    inner = tensor.dense_shape[1:]
    corner, size = tf.concat([[start], 0 * inner], 0), tf.concat([[stop - start], inner], 0)
    part = tf.sparse.slice(tensor, corner, size)
    part.set_shape([None, *tensor.shape[1:]])
    return part
