"""What a Keras mask marks as padding never counts as data, however many layers lie between."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import TABLE, assert_same, bag, ragged

pytestmark = pytest.mark.filterwarnings("error:.*does not support masking")

COMBINERS = ["sum", "mean", "sqrtn", "max", "min"]
PADDED = tf.constant([[1, 2, 0], [0, 0, 0], [0, 3, 0]])
UNPADDED = ragged([[1, 2], [], [3]])


def embed(ids, mask_zero=True):
    return keras.layers.Embedding(4, 2, embeddings_initializer=TABLE, mask_zero=mask_zero)(ids)


def masked(tensor, mask):
    tensor = tf.identity(tensor)
    tensor._keras_mask = mask
    return tensor


def mask_list(tensor):
    return tensor._keras_mask.numpy().tolist()


def test_the_mean_of_two_items_and_padding():
    assert rx.layers.Pool()(embed(tf.constant([[1, 2, 0]]))).numpy().tolist() == [[2.5, 25]]


def pool(vectors):
    return rx.layers.Pool()(vectors)


CHAINS = {
    **{name: lambda x, name=name: rx.layers.Pool(name)(x) for name in COMBINERS},
    "tile": lambda x: pool(rx.layers.Tile([1, 2, 2])(x)),
    "join_items": lambda x: pool(
        rx.layers.Concatenate(1, prepend=7.0, append=[[1.0, 2.0]])([x, x])
    ),
    "join_features": lambda x: pool(rx.layers.Concatenate(-1, append=1.0)([x, x])),
    "pool_features": lambda x: pool(rx.layers.Pool("sum", axis=-1)(x)),
    "pack": lambda x: rx.layers.Pack(6, separator=8.0, end=9.0)([x, x]).values,
}


@pytest.mark.parametrize("is_ragged", [False, True])
@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS.keys())
def test_padded_rows_give_what_unpadded_ones_give(chain, is_ragged, tmp_path):
    expected = chain(embed(UNPADDED, mask_zero=False))
    padded = ragged([[1, 0, 2], [0], [0, 3]]) if is_ragged else PADDED
    assert_same(chain(embed(padded)), expected)
    ids = keras.Input([None], dtype="int32", ragged=is_ragged)
    keras.Model(ids, chain(embed(ids))).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    assert_same(model.predict(padded, verbose=0), expected)


def test_masked_items_get_no_gradient():
    scores = tf.constant([[1.0, np.nan, 3.0]])
    with tf.GradientTape() as tape:
        tape.watch(scores)
        mean = rx.layers.Pool()(scores, mask=[[True, False, True]])
    assert tape.gradient(mean, scores).numpy().tolist() == [[0.5, 0, 0.5]]


@pytest.mark.parametrize("is_ragged", [False, True])
@pytest.mark.parametrize(
    ("combiner", "dtype"),
    [(name, "float16") for name in COMBINERS] + [("mean", "int32"), ("max", "int32")],
)
def test_pool_on_any_axis_under_a_mask_of_any_rank(combiner, dtype, is_ragged):
    random = np.random.default_rng(0)
    values = random.integers(-9, 9, [2, 3, 4, 2]).astype(dtype)
    tensor = ragged(values.tolist(), dtype, ragged_rank=2) if is_ragged else tf.constant(values)
    for rank in range(1, 5):
        mask = random.random(values.shape[:rank]) < 0.6
        hidden = np.broadcast_to(~mask.reshape(mask.shape + (1,) * (4 - rank)), values.shape)
        for axis in range(4):
            array = np.ma.array(values.astype(float), mask=hidden if axis < rank else False)
            if combiner == "sqrtn":
                expected = array.sum(axis) / np.sqrt(np.maximum(array.count(axis), 1))
            else:
                expected = getattr(array, combiner)(axis)
            layer = rx.layers.Pool(combiner, axis=axis)
            got, unmasked = layer(tensor, mask=mask), layer(tensor)
            assert (type(got), got.dtype) == (type(unmasked), unmasked.dtype)
            if isinstance(got, tf.RaggedTensor):
                got = got.to_tensor(shape=expected.shape)
            np.testing.assert_allclose(got, expected.filled(0), 2e-3)


def test_a_row_of_only_padding_is_padding_for_the_next_pool():
    sentences = tf.constant([[[1, 0], [0, 0], [2, 2]]])
    means = rx.layers.Pool(axis=2)(embed(sentences))
    assert mask_list(means) == [[True, False, True]]
    assert pool(means).numpy().tolist() == [[2.5, 25]]
    assert not hasattr(pool(means), "_keras_mask")


def test_an_input_without_a_mask_has_no_padding():
    joined = rx.layers.Concatenate(1)([embed(PADDED), embed(UNPADDED, mask_zero=False)])
    assert joined._keras_mask.to_list()[2] == [False, True, False, True]
    beside = rx.layers.Concatenate()([embed(PADDED), tf.ones([3, 3, 1])])
    assert mask_list(beside) == mask_list(embed(PADDED))


def test_an_item_with_any_unmasked_feature_is_kept():
    ids = tf.constant([[1, 0, 0]]), tf.constant([[0, 1, 0]])
    assert mask_list(rx.layers.Concatenate()([*map(embed, ids)])) == [[True, True, False]]


def test_pack_masks_its_padding_only_after_a_mask():
    assert mask_list(rx.layers.Pack(2)(embed(PADDED)).values) == [[1, 1], [0, 0], [1, 0]]
    assert not hasattr(rx.layers.Pack(2)(UNPADDED).values, "_keras_mask")


def test_keras_layers_see_the_mask():
    average, attention = keras.layers.GlobalAveragePooling1D(), keras.layers.Attention()

    def chain(ids):
        tiled = rx.layers.Tile([1, 2, 1])(embed(ids))
        return average(attention([tiled, tiled]))

    ids = keras.Input([None], dtype="int32")
    model = keras.Model(ids, chain(ids))
    assert_same(model(tf.constant([[1, 3, 0]])), chain(tf.constant([[1, 3]])))


@pytest.mark.parametrize("make", [rx.layers.CaseFold, rx.layers.NormalizeText])
def test_text_layers_pass_the_mask_on(make):
    words = masked(tf.constant([["a", ""]]), tf.constant([[True, False]]))
    assert mask_list(make()(words)) == [[True, False]]


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn", "max"])
@pytest.mark.parametrize("on", ["ids", "weights", "argument"])
def test_embedding_bag_leaves_out_masked_items(combiner, on):
    layer, mask = rx.layers.EmbeddingBag(**bag(combiner)), PADDED > 0
    ids, weights = tf.where(mask, PADDED, -1), tf.cast(PADDED + 1, tf.float32)
    got = layer(
        masked(ids, mask if on == "ids" else None),
        masked(weights, mask if on == "weights" else None),
        mask=mask if on == "argument" else None,
    )
    assert_same(got, layer(UNPADDED, tf.cast(UNPADDED + 1, tf.float32)))


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn", "max"])
def test_mask_zero(combiner, tmp_path):
    ids = keras.Input([None], dtype="int32")
    layer = rx.layers.EmbeddingBag(**bag(combiner), mask_zero=True)
    keras.Model(ids, layer(ids)).save(tmp_path / "model.keras")
    expected = rx.layers.EmbeddingBag(**bag(combiner))(UNPADDED)
    assert_same(keras.saving.load_model(tmp_path / "model.keras")(PADDED), expected)
    assert_same(layer([[], [0, 3]])[1], expected[2])


def test_mask_zero_masks_bags_of_only_padding():
    bags = rx.layers.EmbeddingBag(**bag("mean"), mask_zero=True)(PADDED[None])
    assert mask_list(bags) == [[True, False, True]]


def test_masks_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match=r"Pack: the mask has shape .* each item along axis 1"):
        rx.layers.Pack(2)(embed(PADDED[None]))
    with pytest.raises(ValueError, match="Concatenate: there are 2 inputs, but 1 masks"):
        rx.layers.Concatenate()([PADDED, PADDED], mask=PADDED > 0)
    with pytest.raises(tf.errors.InvalidArgumentError):
        rx.layers.Pool()(UNPADDED, mask=PADDED > 0)
