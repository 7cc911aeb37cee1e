"""Operands for the tables of calls, all made from one float tensor `x` of shape [6, 2]."""

import numpy as np
import tensorflow as tf

LENGTHS = [3, 0, 1, 2]
# In NumPy, so that it serves in any graph.
IDS = tf.compat.v1.ragged.constant_value([[0, 5, 0], [], [2], [3, 1]])


def _divided(values, lengths):
    splits = tf.constant(np.cumsum([0, *lengths]))
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def rows(x):
    return _divided(x, LENGTHS)


def nested(x):
    return _divided(rows(x), [2, 0, 2])


def grid(x):
    return tf.reshape(x, [2, 3, 2])


def ids_of(x):
    return rows(tf.cast(tf.abs(x[:, 0]) * 2, tf.int32) % 3).with_row_splits_dtype(tf.int32)


def words(x):
    return nested(tf.gather(["b", "a" * 30, "c"], ids_of(x).values))
