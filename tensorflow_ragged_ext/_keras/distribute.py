"""Lets `fit` and `evaluate` take ragged batches under a `tf.distribute` strategy.

To learn their shapes, Keras averages the replicas' first batches, which fails for ragged ones.
"""

from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._keras.internals import on_first_ragged_batch


def accept_ragged_batches() -> None:
    on_first_ragged_batch(_build)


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
