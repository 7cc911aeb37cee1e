"""AttentionPool gives what MultiHeadAttention gives on the padded rows."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.layer_cases import VECTORS, input_like

LENGTHS = [3, 1, 40, 7]
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return tf.constant(RANDOM.normal(size=shape), tf.float32)


VALUES, KEYS = (tf.RaggedTensor.from_row_lengths(normal(51, width), LENGTHS) for width in (6, 4))
QUERY, PRESENT = normal(4, 5), tf.sequence_mask(LENGTHS)
BIASED = {"num_heads": 2, "key_dim": 3}


def pair(key=None, output_dim=None, **options):
    """Our layer and Keras's, with the same random weights."""
    ours = rx.layers.AttentionPool(**options, output_dim=output_dim)
    theirs = keras.layers.MultiHeadAttention(**options, output_shape=output_dim)
    key_shape = None if key is None else (None, None, 4)
    ours.build((None, 5), (None, None, 6), key_shape)
    theirs.build((None, None, 5), (None, None, 6), key_shape)
    theirs.set_weights([normal(*each.shape) / 2 for each in theirs.weights])
    ours.set_weights(theirs.get_weights())
    return ours, theirs


def assert_close(got, wanted):
    np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("query", [QUERY, normal(4, 3, 5)], ids=["one query", "several"])
@pytest.mark.parametrize(
    "options",
    [
        BIASED,
        {"num_heads": 1, "key_dim": 8, "use_bias": False},
        {"num_heads": 3, "key_dim": 2, "value_dim": 7, "output_dim": 9, "key": KEYS},
    ],
)
def test_results_and_gradients_are_those_of_keras(options, query):
    (ours, theirs), key = pair(**options), options.get("key")
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([query, VALUES.values])
        got = ours(query, VALUES, key)
        padded = [each.to_tensor() for each in (VALUES, key) if each is not None]
        wanted = theirs(tf.reshape(query, [4, -1, 5]), *padded, attention_mask=PRESENT[:, None])
        wanted = tf.reshape(wanted, got.shape)
    assert got.shape[:-1] == query.shape[:-1]
    assert_close(got, wanted)
    weights = [each for each in theirs.weights if not each.path.endswith("key/bias")]
    upstream, inputs = normal(*got.shape), [query, VALUES.values]
    gradients = tape.gradient(got, inputs + ours.weights, upstream)
    for both in zip(gradients, tape.gradient(wanted, inputs + weights, upstream), strict=True):
        assert_close(*map(tf.convert_to_tensor, both))


def test_every_form_of_the_rows_gives_the_same():
    layer = pair(**BIASED)[0]
    wanted, padded = layer(QUERY, VALUES), VALUES.to_tensor()
    assert_close(layer(QUERY.numpy().tolist(), VALUES.to_list()), wanted)
    assert_close(layer(query=QUERY.numpy(), value=tf.ragged.constant(VALUES.to_list())), wanted)
    assert_close(layer(QUERY, VALUES.with_row_splits_dtype(tf.int32)), wanted)
    assert_close(layer(QUERY, padded, mask=PRESENT), wanted)
    assert_close(layer(QUERY, keras.layers.Masking()(padded)), wanted)
    specs = [tf.TensorSpec([None, None]), tf.RaggedTensorSpec([None] * 3)]
    traced = tf.function(lambda query, value: layer(query, value), input_signature=specs)
    assert_close(traced(QUERY, tf.ragged.constant(VALUES.to_list())), wanted)
    nested = [tf.RaggedTensor.from_row_lengths(each, [0, 3, 1]) for each in (QUERY, VALUES)]
    assert_close(layer(*nested).values, wanted)
    grid = tf.reshape(padded, [2, 2, 40, 6])
    in_grid = layer(tf.reshape(QUERY, [2, 2, 5]), grid, mask=tf.reshape(PRESENT, [2, 2, 40]))
    assert_close(in_grid, tf.reshape(wanted, [2, 2, 5]))


def test_an_empty_row_gives_the_bias_of_the_output():
    layer = pair(**BIASED)[0]
    rows = tf.RaggedTensor.from_row_lengths(VALUES.values, [0, 51, 0, 0])
    assert_close(tf.gather(layer(QUERY, rows), [0, 2, 3]), [layer.get_weights()[-1]] * 3)
    assert layer(QUERY[:0], rows[:0]).shape == (0, 5)


def test_kernels_start_apart_and_are_regularized():
    layer = rx.layers.AttentionPool(1, 2, kernel_regularizer=keras.regularizers.L1(1.0))
    layer(tf.ones([3, 2]), VECTORS)
    kernels = [each.numpy().ravel() for each in layer.weights if "kernel" in each.name]
    assert len({tuple(kernel) for kernel in kernels}) == 4
    assert float(sum(layer.losses)) == pytest.approx(np.abs(kernels).sum())


def test_what_does_not_fit_is_refused():
    layer = pair(**BIASED)[0]
    for heads in (0, 2.0, "2", None):
        with pytest.raises(ValueError, match=f"num_heads .* positive integer, not {heads!r}"):
            rx.layers.AttentionPool(heads, 4)
    with pytest.raises(ValueError, match=r"value has shape .* vectors of width 6"):
        layer(QUERY, KEYS)
    with pytest.raises(ValueError, match="one vector for each row"):
        layer(tf.RaggedTensor.from_row_lengths(QUERY, [1, 1, 2, 0]), VALUES)
    with pytest.raises(ValueError, match="last size of value must be known"):
        rx.layers.AttentionPool(1, 4)(input_like(QUERY), keras.Input([None, None], ragged=True))
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="attention_pool"):
        layer(QUERY[:3], VALUES)
