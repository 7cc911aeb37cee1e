import json
import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import (
    CASES,
    FLOATS,
    IDS,
    NESTED,
    VECTORS,
    assert_same,
    check_in_tf_data,
    input_like,
)
from tests.test_docs import assert_examples_pass

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())


def model_of(case):
    inputs = tf.nest.map_structure(input_like, case.inputs)
    return keras.Model(inputs, case.call(case.make(), inputs))


def test_every_layer_has_a_case():
    assert {case.layer for case in CASES.values()} == set(rx.layers.__all__)


@pytest.mark.parametrize("name", rx.layers.__all__)
def test_docstring_example(name):
    text = getattr(rx.layers, name).__doc__
    assert all(part in text for part in (">>>", "Args:", "Returns:", "Raises:"))
    assert_examples_pass(text, name, {"rx": rx, "tf": tf, "keras": keras})


@each_case
def test_direct_call_and_config(case):
    layer = case.make()
    case.check(case.call(layer, case.inputs))
    stored = json.dumps(keras.saving.serialize_keras_object(layer))
    copy = keras.saving.deserialize_keras_object(json.loads(stored))
    case.check(case.call(copy, case.inputs))
    case.check(case.call(type(layer).from_config(layer.get_config()), case.inputs))


@each_case
def test_symbolic_output(case):
    outputs = model_of(case).outputs
    for symbolic, real in zip(outputs, tf.nest.flatten(case.expected), strict=True):
        assert symbolic.shape == (None, *real.shape[1:])
        assert symbolic.dtype == real.dtype.name
        assert symbolic.ragged == isinstance(real, tf.RaggedTensor)


@each_case
def test_predict_after_a_keras_file(case, tmp_path):
    model_of(case).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    case.check(model.predict(case.inputs, batch_size=2, verbose=0))


@each_case
def test_in_tf_data(case):
    check_in_tf_data(case)


def test_in_tf_data_under_jax():
    pytest.importorskip("jax")
    program = """
import keras
from tests.layer_cases import CASES, check_in_tf_data
assert keras.backend.backend() == "jax"
for case in CASES.values():
    check_in_tf_data(case)
"""
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.parametrize(
    "name", ["fold", "fold_dense", "concatenate_bytes", "pool_sqrtn", "bag", "bag_weighted"]
)
def test_on_single_rows_in_tf_data(name):
    case = CASES[name]
    layer = case.make()
    rows = tf.data.Dataset.from_tensor_slices({"x": case.inputs})
    for index, row in enumerate(rows.map(lambda row: case.call(layer, row["x"]))):
        assert_same(row, case.expected[index])


@each_case
def test_default_compile_avoids_xla_beside_a_gpu(case, monkeypatch):
    gpu = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [gpu])
    dense, ours = keras.Sequential([keras.layers.Dense(1)]), model_of(case)
    dense.compile()
    ours.compile()
    assert dense.jit_compile
    assert not ours.jit_compile


def test_fit_trains_every_weight_through_every_layer():
    keras.utils.set_random_seed(0)
    words = keras.Input([None], dtype="string", ragged=True)
    folded = rx.layers.CaseFold()(rx.layers.NormalizeText()(words))
    ids = keras.layers.StringLookup(vocabulary=["good", "bad"])(folded)
    vectors = rx.layers.Tile([1, 2, 1])(keras.layers.Embedding(3, 4)(ids))
    vectors = rx.layers.Concatenate(axis=1, prepend=0.0)([vectors, vectors])
    features = [
        rx.layers.Pool("max")(vectors),
        keras.layers.Flatten()(rx.layers.Pack(3)(keras.layers.Embedding(3, 4)(ids)).values),
        rx.layers.EmbeddingBag(3, 4)(ids),
    ]
    model = keras.Model(words, keras.layers.Dense(1)(rx.layers.Concatenate()(features)))
    model.compile(keras.optimizers.Adam(0.03), "mse")

    texts = tf.ragged.constant([["ＧOOD"], ["so", "Bad"], [], ["good", "good", "bad", "GOOD"]])
    before = model.get_weights()
    history = model.fit(texts, np.array([1, -1, 0, 0.5]), epochs=40, verbose=0).history
    assert history["loss"][-1] < history["loss"][0] / 10
    assert not any(map(np.array_equal, before, model.get_weights(), strict=True))


def test_pack_feeds_a_model_compiled_by_xla():
    pack = rx.layers.Pack(4)
    dataset = tf.data.Dataset.from_tensors((IDS, tf.constant([1.0, 0.0, -1.0])))
    model = keras.Sequential(
        [keras.layers.Embedding(4, 2), keras.layers.Flatten(), keras.layers.Dense(1)]
    )
    model.compile("sgd", "mse", jit_compile=True)
    packed = dataset.map(lambda ids, y: (pack(ids).values, y))
    loss = model.fit(packed, epochs=3, verbose=0, shuffle=False).history["loss"]
    assert model.jit_compile
    assert loss[-1] < loss[0]


@pytest.mark.parametrize(
    ("combiner", "expected"),
    [("sum", [16, 0, -3]), ("mean", [4, 0, -3]), ("max", [7, 0, -3]), ("min", [1, 0, -3])],
)
def test_pool_combiners(combiner, expected):
    assert rx.layers.Pool(combiner)(FLOATS).numpy().tolist() == expected


def test_pool_takes_dense_sequences_and_an_axis():
    dense = VECTORS.to_tensor()
    assert_same(rx.layers.Pool("sum")(dense), tf.reduce_sum(dense, 1))
    assert rx.layers.Pool("sum", axis=-1)(VECTORS).to_list() == [[3, 11], [], [11]]


def test_embedding_bag_has_a_sparse_gradient_and_a_regularizer():
    layer = rx.layers.EmbeddingBag(
        9, 2, "sum", embeddings_initializer="ones", embeddings_regularizer="l2"
    )
    with tf.GradientTape() as tape:
        pooled = layer(IDS)
    gradient = tape.gradient(pooled, layer.embeddings)
    assert isinstance(gradient, tf.IndexedSlices)
    assert tf.convert_to_tensor(gradient)[:, 0].numpy().tolist() == [0, 1, 2, 1, 0, 0, 0, 0, 0]
    assert float(sum(layer.losses)) == pytest.approx(0.18)


def test_embedding_bag_with_mixed_precision():
    layer = rx.layers.EmbeddingBag(4, 2, dtype="mixed_bfloat16")
    assert layer.embeddings.dtype == "float32"
    assert layer(IDS, tf.ones_like(IDS, tf.bfloat16)).dtype == tf.bfloat16
    assert layer(input_like(IDS)).dtype == "bfloat16"


def test_known_sizes_reach_the_symbolic_output():
    grid = keras.Input([2, None, 3], batch_size=5, ragged=True)
    tiled = rx.layers.Tile([2, 2, 2, 2])(grid)
    assert (tiled.shape, tiled.ragged_rank) == ((10, 4, None, 6), 2)
    assert rx.layers.Pool()(tiled).shape == (10, 4, 6)


def test_a_wrong_model_fails_where_it_is_built():
    wide, narrow = (keras.Input([None, size], ragged=True) for size in (3, 2))
    with pytest.raises(ValueError, match="concat"):
        rx.layers.Concatenate(axis=1)([wide, narrow])
    with pytest.raises(TypeError, match="ids"):
        rx.layers.EmbeddingBag(4, 2)(keras.Input([None], ragged=True))
    with pytest.raises(ValueError, match=r"Pool: combiner must be one of .* not 'median'"):
        rx.layers.Pool("median")
    with pytest.raises(ValueError, match="EmbeddingBag: combiner"):
        rx.layers.EmbeddingBag(4, 2, "min")


@pytest.mark.parametrize(
    ("make", "dtype"),
    [
        (lambda: rx.layers.Pool("sum"), "float32"),
        (lambda: rx.layers.Pack(3), "float32"),
        (lambda: rx.layers.EmbeddingBag(9, 2), "int32"),
    ],
)
@pytest.mark.parametrize("shape", [[None, 2], [None, None]])
def test_the_input_decides_which_axis_is_the_rows(make, dtype, shape, tmp_path):
    symbolic, layer = keras.Input(shape, dtype=dtype, ragged=True), make()
    model = keras.Model(symbolic, layer(symbolic))
    model.save(tmp_path / "model.keras")
    dense = tf.cast(tf.reshape(tf.range(12) % 9, [2, 3, 2]), dtype)
    forms = [dense, *(tf.RaggedTensor.from_tensor(dense, ragged_rank=rank) for rank in (1, 2))]
    forms.append(tf.ragged.constant(dense.numpy().tolist(), dtype))

    def lists(outputs):
        return [part.numpy().tolist() for part in tf.nest.flatten(outputs)]

    expected = lists(layer(forms[shape.count(None)]))
    for each in (model, tf.function(model), keras.saving.load_model(tmp_path / "model.keras")):
        for form in forms:
            assert lists(each(form)) == expected


def test_items_that_do_not_fit_the_input_are_refused():
    vectors = keras.Input([None, 2], ragged=True)
    model = keras.Model(vectors, rx.layers.Pool()(vectors))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Input has items of shape \[2\]"):
        model(tf.ragged.constant([[[1.0], [2.0, 3.0, 4.0]]]))


@pytest.mark.parametrize("shape", [[None, 2], [None, None]])
@pytest.mark.parametrize("make", [lambda: rx.layers.Pack(3), lambda: rx.layers.EmbeddingBag(3, 4)])
def test_rows_stay_ragged_through_a_layer_that_drops_the_flag(make, shape):
    words = keras.Input(shape, dtype="string", ragged=True)
    model = keras.Model(words, make()(keras.layers.StringLookup(vocabulary=["a", "b"])(words)))
    real = tf.nest.flatten(model(tf.ragged.constant([[["a", "b"]] * 5, []])))[0]
    assert model.outputs[0].shape == (None, *real.shape[1:])
    assert model.outputs[0].ragged == isinstance(real, tf.RaggedTensor)


def test_a_lambda_may_make_rows_dense():
    grid = keras.Input([None, None], ragged=True)
    padded = keras.layers.Lambda(lambda x: x.to_tensor(), output_shape=(None, None))(grid)
    model = keras.Model(grid, rx.layers.Pool("sum")(padded))
    assert model(NESTED).numpy().tolist() == [[1, 3], [0, 0], [4, 0]]


@pytest.mark.parametrize("is_sequential", [False, True])
def test_a_clone_keeps_the_axis_of_the_rows(is_sequential):
    vectors, pool = keras.Input([None, 2], ragged=True), rx.layers.Pool("sum")
    model = (
        keras.Sequential([vectors, pool]) if is_sequential else keras.Model(vectors, pool(vectors))
    )
    clone = keras.models.clone_model(model)
    assert_same(clone(tf.ragged.constant(VECTORS.to_list())), model(VECTORS))


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_sqrtn_does_not_overflow_in_half_precision(dtype):
    rows = tf.RaggedTensor.from_row_lengths(tf.fill([2000], tf.constant(40, dtype)), [2000, 0])
    assert_same(rx.layers.Pool("sqrtn")(rows), tf.constant([1789, 0], dtype))


def test_embedding_bag_passes_its_variable_uncopied(monkeypatch):
    layer, tables = rx.layers.EmbeddingBag(4, 2, dtype="mixed_float16"), []
    original = rx.embedding_bag
    monkeypatch.setattr(rx, "embedding_bag", lambda t, *a: tables.append(t) or original(t, *a))
    layer(IDS)
    tf.function(keras.Sequential([input_like(IDS), layer]))(IDS)
    assert len(tables) > 1
    assert all(isinstance(t, tf.Variable) and t is layer.embeddings.value for t in tables)


def test_options_are_checked_at_construction():
    with pytest.raises(tf.errors.InvalidArgumentError, match="unknown normalization form"):
        rx.layers.NormalizeText("x")
    with pytest.raises(ValueError, match="padding_side must be one of"):
        rx.layers.Pack(3, padding_side="x")


def test_an_eager_call_follows_the_options_of_every_layer():
    regularized = rx.layers.Pool("sum", activity_regularizer=keras.regularizers.L1(1.0))
    for _ in range(2):
        regularized(tf.ragged.constant([[1.0, 2.0]]))
    assert [float(loss) for loss in regularized.losses] == [3]
    assert rx.layers.Pool(autocast=True, dtype="float16")(FLOATS).dtype == tf.float16

    class Subclass(rx.layers.Pool):
        def call(self, inputs, mask=None):
            return mask

    assert Subclass()(keras.layers.Masking()(tf.zeros([1, 1, 1]))).numpy().tolist() == [[False]]
