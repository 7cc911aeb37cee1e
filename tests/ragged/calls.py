"""Every family's table of calls, joined.

A family's test file has `CALLS`, whose functions take a float tensor of shape [6, 2] and give one
tensor. The tests of modes, gradients, bad calls and back ends all run them.
"""

import importlib
from pathlib import Path

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx

FAMILIES = sorted(path.stem for path in Path(rx.__file__).parent.glob("_ragged/[a-z]*.py"))
MODULES = {
    family: importlib.import_module(f"tests.ragged.test_{family}")
    for family in FAMILIES
    if Path(__file__).with_name(f"test_{family}.py").exists()
}
CALLS = {
    f"{family} {name}": call
    for family, module in MODULES.items()
    for name, call in getattr(module, "CALLS", {}).items()
}


def example(dtype=tf.float32):
    return tf.cast(np.random.default_rng(1).normal(size=(6, 2)), dtype)


def everything(x):
    return {name: call(x) for name, call in CALLS.items()}


DIFFERENTIABLE = {name: call for name, call in CALLS.items() if call(example()).dtype is tf.float32}
