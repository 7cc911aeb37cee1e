"""A model with ragged inputs in fit, evaluate and predict."""

import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import VECTORS, assert_same

HISTORY = [[], [1, 2, 2], [3], [1, 1], [2, 3, 1, 3], [], [4], [4, 1], [2]]
LABELS = np.linspace(-1, 1, len(HISTORY), dtype="float32")
# The last batch has one row, which leaves a second replica none. Keras would halve its gradient.
WEIGHTS = np.array([1] * 8 + [0], "float32")


def build():
    keras.utils.set_random_seed(0)
    history = keras.Input([None], dtype="int32", ragged=True, name="history")
    candidate = keras.Input([], dtype="int32", name="candidate")
    kinds = keras.Input([None, 5], ragged=True, name="kinds")
    embed = keras.layers.Embedding(5, 4, embeddings_initializer="glorot_uniform")
    items = rx.layers.MapItems(keras.layers.Dense(4))(rx.reverse(kinds, 1))
    features = [
        rx.layers.AttentionPool(2, 2)(embed(candidate), items),
        rx.reduce_max(items, 1, empty=0),
        rx.layers.EmbeddingBag(5, 4)(history),
    ]
    output = keras.layers.Dense(1)(rx.layers.Concatenate()(features))
    return keras.Model({"history": history, "kinds": kinds, "candidate": candidate}, output)


def with_kinds(inputs):
    return inputs | {"kinds": tf.one_hot(inputs["history"], 5)}


def compiled(model):
    model.compile(keras.optimizers.SGD(0.05), "mse", metrics=["mae"])
    return model


def results(model, from_dataset):
    inputs = {"history": tf.ragged.constant(HISTORY), "candidate": tf.range(len(HISTORY)) % 5}
    if not isinstance(model, RaggedOnly):
        inputs = with_kinds(inputs)
    data = {"x": inputs, "y": LABELS, "sample_weight": WEIGHTS, "batch_size": 4, "verbose": 0}
    if from_dataset:
        rows = tf.data.Dataset.from_tensor_slices((inputs, LABELS, WEIGHTS))
        data = {"x": rows.ragged_batch(4), "verbose": 0}
    losses = model.fit(**data, epochs=3, shuffle=False).history["loss"]
    assert losses[-1] < losses[0]
    predicted = model.predict(**{name: data[name] for name in data.keys() - {"y", "sample_weight"}})
    return np.array([*losses, *model.evaluate(**data), *predicted[:, 0]], "float32")


@pytest.fixture(scope="module")
def from_tensors():
    return results(compiled(build()), from_dataset=False)


@pytest.mark.parametrize(
    ("policy", "tolerance"), [("mixed_float16", 0.01), ("mixed_bfloat16", 0.03)]
)
def test_a_dataset_and_mixed_precision(policy, tolerance, from_tensors):
    keras.config.set_dtype_policy(policy)
    try:
        model = compiled(build())
    finally:
        keras.config.set_dtype_policy("float32")
    assert {weight.dtype for weight in model.weights} == {"float32"}
    assert model.output.dtype == policy.removeprefix("mixed_")
    if policy == "mixed_float16":
        # Keras skips the steps that overflow at its own first loss scale.
        model.compile(
            keras.optimizers.LossScaleOptimizer(model.optimizer.inner_optimizer, 128.0),
            "mse",
            metrics=["mae"],
        )
    np.testing.assert_allclose(results(model, from_dataset=True), from_tensors, atol=tolerance)


def test_a_label_on_each_item():
    """The way that docs/keras.md gives. A metric is the mean over all items of all batches."""

    def error(labels, predicted):
        return keras.ops.abs(labels.values - predicted.values)

    rows, labels = keras.Input([None], ragged=True), tf.ragged.constant(HISTORY, tf.float32)
    model = keras.Model(rows, rx.cumsum(rows, 1))
    model.compile("sgd", error, metrics=[error])
    wanted = np.mean([sum(row[:index]) for row in HISTORY for index in range(len(row))])
    assert model.evaluate(labels, labels, verbose=0)[0] == pytest.approx(wanted)
    assert model.evaluate(labels, labels, batch_size=2, verbose=0)[1] == pytest.approx(wanted)


class RaggedOnly(keras.Model):
    """Has no Input, and cannot be built from a dense stand-in. Its batches hold no vectors."""

    def __init__(self):
        super().__init__()
        self.inner = build()

    def call(self, inputs):
        return self.inner(
            with_kinds(inputs) | {"history": inputs["history"].with_row_splits_dtype(tf.int32)}
        )


def mirrored():
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    for make, from_dataset in ((build, False), (RaggedOnly, True)):
        with strategy.scope():
            model = compiled(make())
        assert all(len(weight.value.values) == 2 for weight in model.weights)
        print(*results(model, from_dataset))

    inputs = keras.Input([None, 2], ragged=True), keras.Input([2], sparse=True)
    with strategy.scope():
        model = keras.Model(inputs, [rx.reverse(inputs[0], 1), keras.layers.Dense(1)(inputs[1])])
    batch = VECTORS, tf.sparse.eye(3, 2)
    rows = tf.data.Dataset.from_tensor_slices((batch, None))
    for pair in zip(model.predict(rows.batch(2), verbose=0), model(batch), strict=True):
        assert_same(*pair)


@pytest.mark.large
def test_two_mirrored_devices_train_as_one(from_tensors):
    program = """
import tensorflow as tf
halves = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
from tests.test_keras_training import mirrored
mirrored()
"""
    lines = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    np.testing.assert_allclose(np.loadtxt(lines), [from_tensors] * 2, atol=1e-5)
