"""Loads saved models and compares their outputs with the recorded ones.

usage: python -m tests.golden.replay FOLDER...

This imports the libraries and nothing that built the models, as a user's program would.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401

import tensorflow_ragged_ext  # noqa: F401

# Outputs were recorded for these inputs, so they must not change.
WORDS = tf.ragged.constant([["Ｃafé ﬁn", "Straße"], [], ["A\u030a b"]])
IDS = tf.ragged.constant([[3, 1, 3, 0], [], [2, 4]])
SCORES = tf.ragged.constant([[0.5, -2.0, 1.25, 4.0], [], [3.0, -1.0]])


def as_arrays(model_name, outputs):
    arrays = {}
    for name, output in outputs.items():
        for index, part in enumerate(tf.nest.flatten(output, expand_composites=True)):
            array = np.asarray(part.numpy())
            arrays[f"{model_name}/{name}/{index}"] = (
                array.astype(bytes) if array.dtype == object else array
            )
    return arrays


def outputs_of(keras_file, exported, every_op):
    inputs = {"words": WORDS, "ids": IDS}
    return {
        **as_arrays("keras_file", keras_file(inputs)),
        **as_arrays("exported", exported(inputs)),
        **as_arrays("every_op", every_op(WORDS, IDS, SCORES)),
    }


def replay(folder):
    exported, every_op = (tf.saved_model.load(folder / name) for name in ("exported", "every_op"))
    model = keras.saving.load_model(folder / "every_layer.keras")
    outputs = outputs_of(model, exported.serve, every_op.call)
    with np.load(folder / "outputs.npz") as recorded:
        assert outputs.keys() == set(recorded)
        pairs = [*outputs.items()]
        if folder.name != "0.1.0":  # It had no portable export.
            portable = tf.saved_model.load(folder / "portable")
            pairs += as_arrays("exported", portable.serve({"words": WORDS, "ids": IDS})).items()
        for name, array in pairs:
            assert (array.dtype, array.shape) == (recorded[name].dtype, recorded[name].shape), name
            if array.dtype.kind == "f":
                np.testing.assert_allclose(array, recorded[name], 1e-5, 1e-6, err_msg=name)
            else:
                np.testing.assert_array_equal(array, recorded[name], err_msg=name)
    print(f"{folder}: {len(pairs)} tensors match")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        replay(Path(argument))
