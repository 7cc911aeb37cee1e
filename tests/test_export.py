import keras
import pytest
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tensorflow_ragged_ext as rx
from tests.layer_cases import CASES, FLOATS, IDS, NESTED, VECTORS, WORDS, assert_same
from tests.test_layers import model_of

WAY_OUT = r"built on ragged inputs.* tensorflow_ragged_ext\.export_saved_model"


@pytest.fixture
def export(tmp_path):
    def reloaded(model, input_signature=None):
        rx.export_saved_model(model, tmp_path, input_signature)
        return tf.saved_model.load(tmp_path)

    return reloaded


def call_plain(loaded, **tensors):
    outputs = loaded.signatures["serving_default"](**tensors)
    return {name: tensor.numpy().tolist() for name, tensor in outputs.items()}


def parts(name, ragged):
    return {f"{name}_values": ragged.values, f"{name}_row_splits": ragged.row_splits}


def pooling_model():
    scores = keras.Input([None], ragged=True, name="scores")
    return keras.Model(scores, rx.layers.Pool("mean")(scores))


def test_padding_does_not_change_a_mean(export):
    loaded = export(pooling_model())
    assert loaded.serve(FLOATS).numpy().tolist() == [4, 0, -3]
    assert call_plain(loaded, **parts("scores", FLOATS)) == {"output_0": [4, 0, -3]}


@pytest.mark.parametrize("splits", [[0, 4, 2, 5], [1, 5], [0, 9], []])
def test_a_client_with_bad_splits_gets_an_error(export, splits):
    ids = keras.Input([None], dtype="int32", ragged=True, name="ids")
    loaded = export(keras.Model(ids, keras.layers.Embedding(9, 2)(ids)))
    with pytest.raises(tf.errors.InvalidArgumentError):
        call_plain(loaded, ids_values=tf.range(5), ids_row_splits=tf.constant(splits, tf.int64))


def test_dicts_name_the_tensors(export):
    ids = keras.Input([None], dtype="int32", ragged=True, name="itemIds")
    extra = keras.Input([1], dtype="int32", name="extra")
    joined = rx.layers.Concatenate()([ids, extra])
    outputs = {"joined": joined, "packed": rx.layers.Pack(1)(ids)}
    loaded = export(keras.Model({"itemIds": ids, "extra": extra}, outputs))

    column = tf.constant([[7], [8], [9]])
    served = loaded.serve({"itemIds": IDS, "extra": column})
    assert served["joined"].to_list() == [[1, 2, 2, 7], [8], [3, 9]]
    assert served["packed"].mask.numpy().tolist() == [[True], [False], [True]]
    assert call_plain(loaded, **parts("itemIds", IDS), extra=column) == {
        "joined_values": [1, 2, 2, 7, 8, 3, 9],
        "joined_row_splits": [0, 4, 5, 7],
        "packed_values": [[1], [0], [3]],
        "packed_mask": [[True], [False], [True]],
        "packed_segment_ids": [[0], [0], [0]],
    }


def test_lists_inner_dimensions_and_two_ragged_axes(export):
    inputs = [
        keras.Input([None, None], ragged=True, name="nested"),
        keras.Input([None, 2], ragged=True, name="vectors"),
    ]
    model = keras.Model(inputs, [rx.layers.Pool("sum")(each) for each in inputs])
    loaded = export(model)
    for got, wanted in zip(loaded.serve([NESTED, VECTORS]), model([NESTED, VECTORS]), strict=True):
        assert_same(got, wanted)
    assert call_plain(
        loaded,
        nested_values=NESTED.flat_values,
        nested_row_splits_1=NESTED.row_splits,
        nested_row_splits_2=NESTED.values.row_splits,
        **parts("vectors", VECTORS),
    ) == {
        "output_0_values": [4, 0, 4],
        "output_0_row_splits": [0, 2, 2, 3],
        "output_1": [[4, 10], [0, 0], [5, 6]],
    }


def test_an_axis_of_known_size_needs_no_splits(export):
    pairs = keras.Input([2, None], ragged=True, name="pairs")
    loaded = export(keras.Model(pairs, rx.layers.Tile([1, 1, 2])(pairs)))
    rows = tf.ragged.constant([[1.0], [2.0, 3.0]])
    assert call_plain(loaded, **parts("pairs", rows)) == {
        "output_0_values": [1, 1, 2, 3, 2, 3],
        "output_0_row_splits": [0, 2, 6],
    }


def test_a_trained_sequential_model_with_a_vocabulary(export, tmp_path):
    model = keras.Sequential(
        [
            keras.Input([None], dtype="string", ragged=True, name="words"),
            rx.layers.CaseFold(),
            keras.layers.StringLookup(vocabulary=["a", "b"]),
            rx.layers.EmbeddingBag(3, 4),
            keras.layers.BatchNormalization(),
            keras.layers.Dropout(0.5),
            keras.layers.Dense(1),
        ]
    )
    words = tf.ragged.constant([["A", "b"], ["?"], []])
    model.compile("adam", "mse")
    model.fit(words, tf.ones([3]), verbose=0)
    loaded = export(model)
    assert_same(loaded.serve(words), model(words))
    assert_same(
        loaded.signatures["serving_default"](**parts("words", words))["output_0"], model(words)
    )
    assert len(loaded.weights) == len(model.weights)


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.bag = rx.layers.EmbeddingBag(4, 2)

    def call(self, ids):
        return self.bag(ids)


@pytest.mark.parametrize("wrap", [lambda spec: spec, lambda spec: [spec]])
def test_a_subclassed_model_with_int32_splits(export, wrap):
    model, ids = Subclassed(), IDS.with_row_splits_dtype(tf.int32)
    loaded = export(model, wrap(tf.RaggedTensorSpec([None, None], tf.int32, 1, tf.int32)))
    assert_same(loaded.serve(ids), model(ids))
    assert call_plain(loaded, **parts("input_0", ids)) == {"output_0": model(ids).numpy().tolist()}


def test_what_cannot_be_exported_is_named(export):
    with pytest.raises(ValueError, match="has no Input, so pass input_signature"):
        export(Subclassed())
    with pytest.raises(TypeError, match="only TensorSpecs and RaggedTensorSpecs"):
        export(pooling_model(), [tf.SparseTensorSpec([None, None])])
    with pytest.raises(ValueError, match="has 1 inputs, but input_signature has 2"):
        export(pooling_model(), [tf.TensorSpec([None])] * 2)
    inputs = [keras.Input([None], ragged=True, name="a"), keras.Input([1], name="a_values")]
    with pytest.raises(ValueError, match="two tensors would be named 'a_values'"):
        export(keras.Model(inputs, rx.layers.Concatenate()(inputs)))


def test_the_input_that_a_sequential_made_up_is_not_trusted(export):
    model = keras.Sequential([rx.layers.CaseFold()])
    model(WORDS)
    with pytest.raises(ValueError, match="what Keras makes of ragged data"):
        export(model)
    model = keras.Sequential([rx.layers.Pool("mean")])
    model(FLOATS)
    with pytest.raises(ValueError, match="has no Input, so pass input_signature"):
        export(model)
    assert export(model, tf.RaggedTensorSpec([None, None])).serve(FLOATS)[0] == 4


@pytest.mark.parametrize(
    ("key", "name"), [("user-id", "user_id"), ("1st", "input_1st"), ("from", "input_from")]
)
def test_names_that_are_not_identifiers(export, key, name):
    scores = keras.Input([None], ragged=True, name=key)
    loaded = export(keras.Model({key: scores}, {key: rx.layers.Pool()(scores)}))
    assert loaded.serve({key: FLOATS})[key].numpy().tolist() == [4, 0, -3]
    assert call_plain(loaded, **parts(name, FLOATS)) == {key: [4, 0, -3]}


def test_a_list_of_one_input_stays_a_list(export):
    scores = keras.Input([None], ragged=True)
    loaded = export(keras.Model([scores], rx.layers.Pool()(scores)))
    assert loaded.serve([FLOATS]).numpy().tolist() == [4, 0, -3]


def sequential_model():
    return keras.Sequential([keras.Input([None], ragged=True, name="scores"), rx.layers.Pool()])


def lookup_model():
    words = keras.Input([None], dtype="string", ragged=True)
    ids = keras.layers.StringLookup(vocabulary=["a"])(words)
    return keras.Model(words, rx.layers.EmbeddingBag(2, 2)(ids))


def nested_model():
    scores = keras.Input([None], ragged=True)
    return keras.Model(scores, pooling_model()(scores))


class SubclassedPool(keras.Model):
    def __init__(self):
        super().__init__()
        self.pool = rx.layers.Pool()

    def call(self, scores):
        return self.pool(scores)


@pytest.mark.parametrize("name", ["fold", "tile_float64", "concatenate", "pack", "bag_weighted"])
def test_keras_does_not_export_a_ragged_model_as_dense(name, tmp_path):
    with pytest.raises(ValueError, match=WAY_OUT):
        model_of(CASES[name]).export(tmp_path, verbose=False)
    assert not (tmp_path / "saved_model.pb").exists()


@pytest.mark.parametrize("make", [pooling_model, sequential_model, lookup_model, nested_model])
def test_nor_a_copy_of_one(make, export, tmp_path):
    make().save(tmp_path / "model.keras")
    clone = keras.models.clone_model(make())
    for copy in (clone, keras.saving.load_model(tmp_path / "model.keras")):
        with pytest.raises(ValueError, match=WAY_OUT):
            copy.export(tmp_path, verbose=False)
    with pytest.raises(ValueError, match=r"clone_model.* input_tensors, or pass input_signature"):
        export(clone)


@pytest.mark.parametrize("make", [SubclassedPool, lambda: keras.Sequential([rx.layers.Pool()])])
def test_nor_one_without_an_input(make, tmp_path):
    model = make()
    model(FLOATS)
    with pytest.raises(ValueError, match=WAY_OUT):
        model.export(tmp_path, verbose=False)


@pytest.mark.parametrize("make", [pooling_model, sequential_model])
def test_the_ways_to_export_a_clone(make, export):
    clone = keras.models.clone_model(make(), input_tensors=keras.Input([None], ragged=True))
    assert export(clone).serve(FLOATS).numpy().tolist() == [4, 0, -3]
    loaded = export(keras.models.clone_model(make()), tf.RaggedTensorSpec([None, None]))
    assert loaded.serve(FLOATS).numpy().tolist() == [4, 0, -3]


def test_a_dense_signature_can_be_asked_for(export):
    loaded = export(pooling_model(), tf.TensorSpec([None, None]))
    assert loaded.serve(tf.constant([[1.0, 3.0]])).numpy().tolist() == [2]


def test_keras_exports_a_padded_model_with_its_mask(tmp_path):
    embedding = keras.layers.Embedding(3, 1, mask_zero=True, embeddings_initializer="ones")
    model = keras.Sequential([keras.Input([None], dtype="int32"), embedding, rx.layers.Pool("sum")])
    model.export(tmp_path, verbose=False)
    assert tf.saved_model.load(tmp_path).serve([[1, 2, 0]]).numpy().tolist() == [[2]]


def test_keras_exports_a_model_that_is_ragged_only_inside(tmp_path):
    text = keras.Input([], dtype="string")
    ids = keras.layers.TextVectorization(vocabulary=["a"], ragged=True)(text)
    keras.Model(text, rx.layers.Pool("sum")(ids)).export(tmp_path, verbose=False)
    assert tf.saved_model.load(tmp_path).serve(["a a", "a"]).numpy().tolist() == [4, 2]


def test_a_module_that_holds_the_model_is_saved_with_its_ragged_function(tmp_path):
    module = tf.Module()
    module.model = model = pooling_model()
    module.serve = tf.function(lambda x: model(x), [tf.RaggedTensorSpec([None, None])])
    tf.saved_model.save(module, tmp_path)
    assert tf.saved_model.load(tmp_path).serve(FLOATS).numpy().tolist() == [4, 0, -3]


def test_the_dense_signature_that_keras_adds_does_not_answer(tmp_path):
    tf.saved_model.save(pooling_model(), tmp_path)
    signature = tf.saved_model.load(tmp_path).signatures["serving_default"]
    with pytest.raises(tf.errors.InvalidArgumentError, match=WAY_OUT):
        signature(FLOATS.to_tensor())


def test_an_exported_embedding_bag_can_be_frozen(export):
    case = CASES["bag"]
    ids = keras.Input([None], dtype="int32", ragged=True, name="ids")
    loaded = export(keras.Model(ids, case.make()(ids)))
    frozen = convert_variables_to_constants_v2(loaded.signatures["serving_default"])
    assert not frozen.variables
    case.check(frozen(**parts("ids", IDS)))
