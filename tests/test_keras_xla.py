"""A model that calls the functions trains with XLA, or falls back as Keras does."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx

IDS = tf.ragged.constant([[1, 2, 2], [], [3], [1, 1], [2, 3, 1, 3]])
LABELS = np.array([1, 0, -1, 2, 0.5], "float32")


def distinct(ids):
    return rx.unique(ids).values


class Bag(keras.Model):
    def __init__(self, select):
        super().__init__()
        self.select = select
        self.table = self.add_weight(shape=(4, 1), initializer="ones")

    def call(self, ids):
        return rx.embedding_bag(self.table, self.select(ids), combiner="sum")


def trained(model, **options):
    model.compile(keras.optimizers.SGD(0.1, momentum=0.5), "mse", **options)
    data = {"x": IDS, "batch_size": 3, "verbose": 0}
    losses = model.fit(**data, y=LABELS, epochs=2, shuffle=False).history["loss"]
    return [*losses, model.evaluate(**data, y=LABELS), *model.predict(**data)[:, 0]]


@pytest.fixture(scope="module")
def without_xla():
    return trained(Bag(distinct), jit_compile=False)


@pytest.mark.parametrize("steps", [1, 2])
def test_a_call_that_xla_refuses_loses_no_batch(steps, without_xla):
    model = Bag(distinct)
    with pytest.warns(UserWarning, match="unique cannot be compiled by XLA.*jit_compile=False"):
        results = trained(model, jit_compile=True, steps_per_execution=steps)
    assert not model.jit_compile
    np.testing.assert_allclose(results, without_xla, rtol=1e-5)


def test_calls_that_xla_can_compile_are_compiled():
    model = Bag(rx.sort)
    results = trained(model, jit_compile=True)
    assert model.jit_compile
    np.testing.assert_allclose(results, trained(Bag(rx.sort), jit_compile=False), atol=1e-5)


def test_a_model_of_layers_and_functions_does_not_try():
    ids = keras.Input([None], dtype="int32", ragged=True)
    model = keras.Model(ids, rx.reduce_sum(keras.layers.Embedding(4, 1)(ids), 1))
    with pytest.warns(UserWarning, match="doesn't support `jit_compile=True`"):
        losses = trained(model, jit_compile=True)
    assert losses[1] < losses[0]


def test_a_lambda_falls_back_in_predict_beside_a_gpu(monkeypatch):
    gpu = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [gpu])
    fold = keras.layers.Lambda(rx.case_fold_utf8, output_shape=())
    text = keras.Input([], dtype="string")
    model = keras.Model(text, fold(text))
    assert model.jit_compile
    with pytest.warns(UserWarning, match="case_fold_utf8"):
        folded = model.predict(tf.constant(["É", "ß", "A"]), batch_size=2, verbose=0)
    assert folded.tolist() == ["é".encode(), b"ss", b"a"]


def test_a_function_that_the_user_compiles_is_still_refused():
    with pytest.raises(NotImplementedError, match="unique cannot be compiled"):
        trained(Bag(tf.function(distinct, jit_compile=True)), jit_compile=True)
