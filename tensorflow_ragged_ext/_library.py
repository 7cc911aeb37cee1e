"""Loads the native library, which registers the ops and kernels."""

from pathlib import Path

import tensorflow as tf

ops = tf.load_op_library(str(Path(__file__).with_name("_ops.so")))
