"""A portable SavedModel runs without this package, and converts to TFLite's builtin ops."""

import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import flat

# It stands in for TensorFlow Serving, and takes the same request body.
SERVER = """
import json, sys
sys.modules["tensorflow_ragged_ext"] = None
import tensorflow as tf
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
specs, inputs = serve.structured_input_signature[1], json.load(sys.stdin)["inputs"]
outputs = serve(**{name: tf.constant(value, specs[name].dtype) for name, value in inputs.items()})
print(json.dumps({name: value.numpy().tolist() for name, value in outputs.items()}))
"""


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    ids = keras.Input([None], dtype="int32", ragged=True, name="ids")
    items = keras.Input([None, 4], ragged=True, name="items")
    bag, recent = rx.layers.EmbeddingBag(10, 4, mask_zero=True)(ids), rx.slice_rows(items, -2)
    scores = rx.reduce_sum(items, -1)
    outputs = {
        "bag": bag,
        "mean": rx.layers.Pool("mean")(recent),
        "largest": rx.layers.Pool("max")(items),
        "softmax": rx.softmax(scores),
        "attended": rx.attention_pool(bag, items),
        "weighted": rx.weighted_sum(items, rx.dot(items, bag)),
        "centred": rx.map_values(tf.subtract, scores, rx.reduce_mean(scores, 1, keepdims=True)),
        "positive": rx.where(rx.map_values(tf.greater, scores, 0.0), scores, 0.0),
        "dense": rx.map_items(keras.layers.Dense(2), items),
        "running": rx.cumsum(scores, 1),
        "sorted": rx.sort(scores),
        "joined": rx.concat([recent, items], 1, append=1.0),
        "packed": rx.pack([ids, rx.reverse(ids, 1)], 6, start=1, separator=2).values,
    }
    return keras.Model({"ids": ids, "items": items}, outputs)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("portable")
    model(batch([1, 2])[0])
    rx.export_saved_model(model, path, portable=True)
    return path


@pytest.fixture(scope="module")
def lite(folder):
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    return converter.convert()


def batch(lengths):
    """The model's inputs, and the same as plain arrays."""
    rng, splits = np.random.default_rng(0), np.cumsum([0, *lengths])
    values = {
        "ids": rng.integers(0, 10, splits[-1], np.int32),
        "items": rng.normal(size=(splits[-1], 4)).astype(np.float32),
    }
    plain = {f"{name}_values": each for name, each in values.items()}
    plain |= {f"{name}_row_splits": splits for name in values}
    return {name: tf.RaggedTensor.from_row_splits(v, splits) for name, v in values.items()}, plain


def assert_same_outputs(actual, expected):
    for name, right in expected.items():
        if isinstance(right, tf.RaggedTensor):
            np.testing.assert_array_equal(actual[f"{name}_row_splits"], right.row_splits)
            name = f"{name}_values"
        np.testing.assert_allclose(actual[name], flat(right), 1e-4, 1e-4, err_msg=name)


def test_it_holds_no_op_of_the_library(folder):
    assert b"RaggedExt>" not in (folder / "saved_model.pb").read_bytes()


def test_a_process_without_the_package_serves_it(model, folder):
    inputs, plain = batch([3, 0, 1, 5])
    request = json.dumps({"inputs": {name: each.tolist() for name, each in plain.items()}})
    reply = subprocess.check_output(
        [sys.executable, "-c", SERVER, folder], input=request, text=True
    )
    assert_same_outputs(json.loads(reply), model(inputs))


def test_a_loaded_model_has_the_same_gradients(model, folder):
    inputs, gradients = batch([3, 0, 1, 5, 0])[0], []
    loaded = tf.saved_model.load(folder)
    for call in (loaded.serve, model):
        with tf.GradientTape() as tape:
            tape.watch(inputs["items"].values)
            outputs = call(inputs)
            losses = [tf.sin(flat(outputs[name])) for name in ("mean", "softmax", "joined")]
        gradients.append(tf.convert_to_tensor(tape.gradient(losses, inputs["items"].values)))
    np.testing.assert_allclose(*gradients, 1e-4, 1e-5)


def test_tflite_takes_batches_of_any_size(model, lite):
    run = tf.lite.Interpreter(model_content=lite).get_signature_runner("serving_default")
    for lengths in ([2], [0, 3, 0, 1, 5, 0], [2000, 1], [4, 4]):
        inputs, plain = batch(lengths)
        assert_same_outputs(run(**plain), model(inputs))


def in_tflite(function, rows, folder):
    scores = keras.Input([None], ragged=True, name="x")
    rx.export_saved_model(keras.Model(scores, function(scores)), folder, portable=True)
    lite = tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert()
    run = tf.lite.Interpreter(model_content=lite).get_signature_runner("serving_default")
    splits = np.cumsum([0, *map(len, rows)])
    return run(x_values=np.float32([x for row in rows for x in row]), x_row_splits=splits)


def test_tflite_finds_extremes_that_are_not_finite(tmp_path):
    def extremes(x):
        return {"max": rx.reduce_max(x, 1), "min": rx.reduce_min(x, 1), "at": rx.argmax(x, 1)}

    found = in_tflite(extremes, [[-np.inf], [np.inf], [1, np.nan], [-np.inf, 2]], tmp_path)
    np.testing.assert_array_equal(found["max"], [-np.inf, np.inf, np.nan, 2])
    np.testing.assert_array_equal(found["min"], [-np.inf, np.inf, np.nan, -np.inf])
    assert found["at"].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "damage",
    [
        {"ids_values": np.int32([1, 10, 1])},
        {"ids_values": np.int32([1, -1, 1])},
        {"ids_row_splits": np.int64([0, 1, 2])},
        {"items_row_splits": np.int64([1, 1, 3])},
    ],
)
def test_tflite_fails_on_bad_input(lite, damage):
    run = tf.lite.Interpreter(model_content=lite).get_signature_runner("serving_default")
    with pytest.raises(RuntimeError, match="out of bounds"):
        run(**batch([1, 2])[1] | damage)


def test_a_function_that_was_traced_with_kernels_is_refused(tmp_path):
    spec = tf.RaggedTensorSpec([None, None])
    traced = tf.function(lambda x: rx.softmax(x), autograph=False).get_concrete_function(spec)
    scores = keras.Input([None], ragged=True)
    model = keras.Model(scores, keras.layers.Lambda(lambda x: traced(x), (None,))(scores))
    with pytest.raises(NotImplementedError, match="already traced with RaggedExt>Softmax"):
        rx.export_saved_model(model, tmp_path, portable=True)
    assert not any(tmp_path.iterdir())
