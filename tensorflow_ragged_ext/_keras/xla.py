"""Lets a model train without XLA where that cannot compile one of its calls.

Keras does so by itself for layers that say `supports_jit = False`, as this package's do. It cannot
know what a Lambda, a custom layer or a subclassed model will call.
"""

import warnings

from tensorflow_ragged_ext._core.portable import is_requested
from tensorflow_ragged_ext._keras.internals import uncompile_current_step


def fall_back(reason: Exception) -> bool:
    """Turns XLA off for the model whose step is being traced. False if there is none."""
    model = None if is_requested.get() else uncompile_current_step()
    if model is None:
        return False
    if model.jit_compile:
        warnings.warn(f"{reason}. Proceeding with `jit_compile=False`.", stacklevel=3)
        model.jit_compile = False
        model.make_train_function(force=True)
        model.make_test_function(force=True)
        model.make_predict_function(force=True)
    return True
