import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import IDS, TABLE, VECTORS, WORDS, assert_same, input_like, ragged


def test_the_layer_is_trained_saved_and_cloned(tmp_path):
    keras.utils.set_random_seed(0)
    inner = keras.Sequential([keras.layers.Dense(4, activation="tanh"), keras.layers.Dense(1)])
    model = keras.Sequential([input_like(VECTORS), rx.layers.MapItems(inner), rx.layers.Pool()])
    assert len(model.trainable_weights) == 4
    model.compile("sgd", "mse")
    loss = model.fit(VECTORS, np.array([1, 0, -1.0]), epochs=3, verbose=0).history["loss"]
    assert loss[-1] < loss[0]
    wanted = tf.stack([tf.reduce_mean(inner(VECTORS[0]), 0), [0], inner(VECTORS[2])[0]])
    model.save(tmp_path / "model.keras")
    clone = keras.models.clone_model(model)
    assert not {*map(id, clone.weights)} & {*map(id, model.weights)}
    clone.set_weights(model.get_weights())
    for each in (model, keras.saving.load_model(tmp_path / "model.keras"), clone):
        assert_same(each(ragged(VECTORS.to_list())), wanted)


def test_a_shared_layer_stays_shared_in_a_file(tmp_path):
    dense, vectors, vector = keras.layers.Dense(3), input_like(VECTORS), keras.Input([2])
    model = keras.Model([vectors, vector], [rx.layers.MapItems(dense)(vectors), dense(vector)])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert len(loaded.weights) == 2
    assert_same(loaded([VECTORS, tf.ones([3, 2])])[0], model([VECTORS, tf.ones([3, 2])])[0])


def test_freezing_reaches_the_layer():
    frozen = rx.layers.MapItems(keras.layers.Dense(1), trainable=False)
    model = keras.Sequential([input_like(VECTORS), frozen])
    assert len(model.non_trainable_weights) == 2


def test_a_list_reaches_the_layer_as_a_list():
    context = tf.constant([[[7.0]], [[8.0]], [[9.0]]])
    inputs = [input_like(VECTORS), input_like(context)]
    model = keras.Model(inputs, rx.layers.MapItems(keras.layers.Concatenate())(inputs))
    assert model.output.shape == (None, None, 3)
    assert model([VECTORS, context]).to_list() == [[[1, 2, 7], [3, 8, 7]], [], [[5, 6, 9]]]


def test_the_layer_knows_whether_it_is_training():
    model = keras.Sequential([input_like(VECTORS), rx.layers.MapItems(keras.layers.Dropout(0.5))])
    assert_same(model(VECTORS), VECTORS)
    assert not np.any(model(VECTORS, training=True).values == VECTORS.values)


def test_padding_does_not_reach_the_layer():
    def moments(*inputs, **options):
        layer = rx.layers.MapItems(keras.layers.BatchNormalization(momentum=0))
        return layer(*inputs, training=True, **options), layer.layer.moving_mean.numpy().tolist()

    normalized, mean = moments(VECTORS)
    padded, padded_mean = moments(keras.layers.Masking()(VECTORS.to_tensor()))
    assert padded_mean == pytest.approx(mean)
    assert_same(padded, normalized.to_tensor())
    assert_same(rx.layers.Pool("max")(padded), rx.layers.Pool("max")(normalized))


@pytest.mark.parametrize("is_padded", [False, True])
def test_a_batch_without_items_leaves_batch_normalization_finite(is_padded):
    inner = keras.Sequential([keras.layers.Dense(1), keras.layers.BatchNormalization()])
    layers = [rx.layers.MapItems(inner), rx.layers.Pool()]
    data = VECTORS.to_tensor() if is_padded else VECTORS
    model = keras.Sequential([input_like(data), *[keras.layers.Masking()] * is_padded, *layers])
    model.compile("sgd", "mse")
    model.fit(data, np.ones(3), batch_size=1, verbose=0)
    assert all(np.isfinite(each).all() for each in model.get_weights())
    assert inner.layers[1].beta.numpy() > 0


def test_masks_inside_items_go_in_and_come_out():
    embed = keras.layers.Embedding(4, 2, mask_zero=True, embeddings_initializer=TABLE)
    sessions = tf.RaggedTensor.from_row_lengths([[1, 2, 0], [3, 0, 0]], [0, 2])
    averaged = rx.layers.MapItems(keras.layers.GlobalAveragePooling1D())
    assert averaged(rx.layers.MapItems(embed)(sessions)).to_list() == [[], [[2.5, 25], [5, -50]]]
    pooled = rx.layers.Pool()(rx.layers.MapItems(embed)(ragged([[1, 0], [0]])))
    assert pooled.numpy().tolist() == [[1, 10], [0, 0]]


def test_a_layer_may_give_ragged_items_under_a_mask():
    tokenize = rx.layers.MapItems(rx.layers.WordPieceTokenizer(["[UNK]", "a", "b"]))
    ids = tokenize(tf.constant([["a b", "a"], ["b", "b"]]), mask=[[True, False], [False, True]])
    assert ids.to_list() == [[[1, 2], []], [[], [2]]]


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (lambda: keras.layers.StringLookup(vocabulary=["Straße"]), WORDS),
        (lambda: keras.layers.IntegerLookup(vocabulary=[2**24 + 1]), IDS + 2**24),
    ],
)
def test_a_sequential_without_an_input_casts_nothing(make, inputs):
    model = keras.Sequential([rx.layers.MapItems(make())])
    assert_same(model(inputs), inputs.with_values(make()(inputs.values)))


def test_a_function_is_refused():
    with pytest.raises(TypeError, match=r"must be a Keras layer.*rx\.map_items"):
        rx.layers.MapItems(tf.tanh)
