"""Data reaches a layer unchanged: as plain lists, and through a Sequential that has no Input."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import CASES, FLOATS, IDS, NESTED, assert_same, ragged

BIG = 2**24 + 1


def arrays(rows):
    return [np.array(row) for row in rows]


def object_array(rows):
    array = np.empty(len(rows), object)
    array[:] = rows
    return array


FORMS = {
    "lists": lambda rows: rows,
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "arrays": arrays,
    "mixed": lambda rows: [rows[0], *arrays(rows[1:])],
    "object_array_of_lists": object_array,
    "object_array_of_arrays": lambda rows: object_array(arrays(rows)),
}
NUMBERS, TEXTS = [[3, 1, 2], [1], []], [["É", "ﬁ", "b"], ["A"], []]
BAG = CASES["bag"].make
CALLS = {
    "NormalizeText": (TEXTS, lambda x: rx.layers.NormalizeText()(x)),
    "CaseFold": (TEXTS, lambda x: rx.layers.CaseFold()(inputs=x)),
    "WordPieceTokenizer": (TEXTS, lambda x: rx.layers.WordPieceTokenizer(["[UNK]", "b"])(x)),
    "Tile": (NUMBERS, lambda x: rx.layers.Tile([1, 2])(x)),
    "Concatenate": (NUMBERS, lambda x: rx.layers.Concatenate(1, append=9)([x, x])),
    "Pack": (NUMBERS, lambda x: rx.layers.Pack(3, end=9)(x)),
    "Pack of two": (TEXTS, lambda x: rx.layers.Pack(3)([x, x])),
    "Pool": (NUMBERS, lambda x: rx.layers.Pool("sum")(x)),
    "EmbeddingBag": (NUMBERS, lambda x: BAG()(x)),
    "weights": (NUMBERS, lambda x: BAG()(x, weights=x)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("empty_row", ["first", "middle", "last"])
@pytest.mark.parametrize("name", CALLS)
def test_plain_data_gives_what_the_ragged_tensor_gives(name, empty_row, form):
    rows, call = CALLS[name]
    shift = {"first": 2, "middle": 1, "last": 0}[empty_row]
    rows = rows[shift:] + rows[:shift]
    is_numpy = form in ("arrays", "mixed", "object_array_of_arrays")
    dtype = tf.string if CALLS[name][0] is TEXTS else tf.int64 if is_numpy else tf.int32
    results = map(tf.nest.flatten, (call(FORMS[form](rows)), call(ragged(rows, dtype))))
    for got, wanted in zip(*results, strict=True):
        assert_same(got, wanted)


def test_a_list_beside_a_tensor_takes_its_dtype():
    joined = rx.layers.Concatenate(1)([ragged([[BIG], []], tf.int64), [[1], [2, 3]]])
    assert_same(joined, ragged([[BIG, 1], [2, 3]], tf.int64))


def test_the_axis_of_a_list_does_not_hang_on_its_lengths():
    pool = rx.layers.Pool("sum")
    assert pool([[[1, 2], [3]]]).to_list() == [[3, 3]]
    assert pool([[[1, 2], [3, 4]]]).to_list() == [[3, 7]]
    assert pool([np.array([[1, 2], [3, 4]])]).numpy().tolist() == [[4, 6]]


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: rx.layers.Pack(2),
        lambda: rx.layers.Tile([1, 2]),
        lambda: rx.layers.Concatenate(1, append=BIG),
        lambda: rx.layers.Pool("max"),
    ],
)
def test_a_sequential_without_an_input_keeps_integers(make, dense, tmp_path):
    ids = tf.constant([[BIG], [2**53 + 1]], tf.int64) if dense else ragged([[BIG], []], tf.int64)
    model, expected = keras.Sequential([make()]), tf.nest.flatten(make()(ids))[0]
    assert_same(tf.nest.flatten(model(ids))[0], expected)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    for each in (model, loaded, keras.models.clone_model(model)):
        assert_same(tf.nest.flatten(each(ids))[0], expected)
    assert_same(tf.nest.flatten(loaded.predict(ids, verbose=0))[0], expected)


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (rx.layers.CaseFold, tf.constant(["É"])),
        (lambda: rx.layers.Pack(2, pad_value="-"), ragged([["a"], []])),
        (lambda: rx.layers.Pack(2), NESTED),
        (rx.layers.Pool, tf.cast(FLOATS, tf.int16)),
        (BAG, IDS),
    ],
)
def test_a_sequential_without_an_input_takes_what_its_layer_takes(make, inputs):
    results = map(tf.nest.flatten, (keras.Sequential([make()])(inputs), make()(inputs)))
    for got, wanted in zip(*results, strict=True):
        assert_same(got, wanted)


def test_a_sequential_without_an_input_is_trained_and_saved(tmp_path):
    model = keras.Sequential([rx.layers.EmbeddingBag(4, 2), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    loss = model.fit(IDS, tf.ones([3]), epochs=3, verbose=0).history["loss"]
    assert loss[-1] < loss[0]
    model.save(tmp_path / "model.keras")
    assert_same(keras.saving.load_model(tmp_path / "model.keras")(IDS), model(IDS))


def test_a_sequential_without_an_input_is_built_inside_a_model():
    ids = keras.Input([None], dtype="int64", ragged=True)
    bag = keras.Sequential([rx.layers.EmbeddingBag(4, 2), keras.layers.Dense(1)])
    model = keras.Model(ids, [bag(ids), keras.Sequential([rx.layers.Pool("max")])(ids + BIG - 3)])
    assert len(model.weights) == 3
    assert model(IDS)[1].numpy().tolist() == [BIG - 1, 0, BIG]


def test_a_sequential_keeps_doubles_that_its_input_declares():
    doubles = ragged([[1700000000.25]], tf.float64)
    first = keras.Input([None], dtype="float64", ragged=True)
    assert keras.Sequential([first, rx.layers.Pool()])(doubles) == 1700000000.25


def test_a_list_of_tensors_is_rows():
    rows = [tf.constant([1, 2]), tf.constant([3])]
    assert rx.layers.Pool("max")(rows).numpy().tolist() == [2, 3]
    assert rx.layers.Tile([1, 2])(rows).to_list() == [[1, 2, 1, 2], [3, 3]]


def test_a_float64_option_is_not_rounded():
    layer = rx.layers.Pack(2, pad_value=np.float64(1700000000.25))
    stored = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    for each in (layer, stored):
        assert each(tf.ragged.constant([[1.0], []], tf.float64))[0][0, 1] == 1700000000.25
        with pytest.raises(TypeError, match="which float32 cannot"):
            each(tf.ragged.constant([[1.0], []]))
