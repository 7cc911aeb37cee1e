"""Calls every raw ragged op with damaged arguments: python -m tests.ragged.bad_calls [ROUNDS].

Good calls are recorded from the public functions and their gradients, and then changed at random.
"""

import faulthandler
import resource
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._core.library import ops
from tests.ragged.calls import DIFFERENTIABLE, everything, example
from tests.ragged.tensors import gradient_at, pick

RAGGED_OPS = "".join(path.read_text() for path in Path(__file__).parents[2].glob("ops/ragged/*.cc"))
RAW_OPS = {
    name: op for name, op in vars(ops).items() if f'>{name.title().replace("_", "")}"' in RAGGED_OPS
}
# Sizes between these would be valid, and merely slow.
NUMBERS = [0, 1, 2, 3, 5, -1, -2, 2**40, 2**62, 2**63 - 1, -(2**63)]
SHAPES = [[], [0], [1], [2], [7], [0, 0], [3, 0], [1, 1], [2, 3, 1], [2**40, 0], [0, 2**40, 2**22]]


def good_calls():
    calls = {name: [] for name in RAW_OPS}

    def record(name, /, *args, **kwargs):
        calls[name].append((args, kwargs))
        return RAW_OPS[name](*args, **kwargs)

    with mock.patch.multiple(ops, **{name: partial(record, name) for name in RAW_OPS}):
        everything(example())
        for function in DIFFERENTIABLE.values():
            gradient_at(function, example())
        rx.embedding_bag(TABLE, [[0], [1, 1]], [[1], [2, 3]])
        ops.check_elementwise(tf.ones(2), tf.ones(2))
        ops.check_itemwise(tf.ones(2), tf.ones(2))
    return calls


TABLE = tf.Variable(np.ones((2, 2), np.float32))


def damaged(rng, value):
    if isinstance(value, list | tuple):
        items = list(value)
        if not items or rng.random() < 0.2:
            return pick(rng, [items[1:], items + items[:1], items[::-1]])
        place = rng.integers(len(items))
        items[place] = damaged(rng, items[place])
        return items
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return pick(rng, NUMBERS)
    if not isinstance(value, tf.Tensor):
        return value
    if value.dtype == tf.resource:
        return pick(rng, [tf.Variable(1.0), tf.Variable([1])]).handle
    if value.dtype in (tf.int32, tf.int64) and value.shape.num_elements() and rng.random() < 0.6:
        array = np.array(value)
        number = pick(rng, NUMBERS)
        array.flat[rng.integers(array.size)] = (
            number if value.dtype == tf.int64 else np.clip(number, -(2**31), 9)
        )
        return tf.constant(array)
    shape = value.shape.as_list()
    if shape and max(shape) < 100 and rng.random() < 0.6:
        shape[rng.integers(len(shape))] = int(rng.integers(4))
    else:
        shape = pick(rng, SHAPES)
    return tf.zeros(shape, value.dtype)


def main(rounds):
    rng = np.random.default_rng(0)
    for name, calls in good_calls().items():
        assert calls, f"no call of {name} was recorded"
        refused = 0
        for turn in range(rounds):
            args, kwargs = pick(rng, calls)
            arguments = {**dict(enumerate(args)), **kwargs}
            for _ in range(pick(rng, [1, 1, 2, 3])):
                key = pick(rng, list(arguments))
                arguments[key] = damaged(rng, arguments[key])
            call = partial(
                RAW_OPS[name], *(arguments.pop(i) for i in range(len(args))), **arguments
            )
            faulthandler.dump_traceback_later(20, exit=True)
            try:
                if turn % 16 == 0:
                    tf.function(call, autograph=False).get_concrete_function()
                call()
            except (
                tf.errors.InvalidArgumentError,
                tf.errors.ResourceExhaustedError,
                ValueError,
                TypeError,
                IndexError,  # TensorFlow's wrapper, when all lists of one dtype are empty.
            ):
                refused += 1
        print(name, "refused", refused, "of", rounds, flush=True)
        assert refused > 0
    faulthandler.cancel_dump_traceback_later()
    print("peak MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)


if __name__ == "__main__":
    faulthandler.enable()
    with tf.device("CPU"):
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
