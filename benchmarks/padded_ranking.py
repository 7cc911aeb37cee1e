"""The ranking example's model on padded histories, with stock layers and ops."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from examples.click_histories import ITEMS
from examples.click_ranking import DAYS, HEADS, HISTORY, WIDTH


def pad(inputs: dict[str, Any]) -> dict[str, tf.Tensor]:
    """Items count from 1, so 0 marks padding."""
    histories = {name: inputs[name].to_tensor(shape=[None, HISTORY]) for name in ("items", "ages")}
    return inputs | histories


class _Folded(keras.layers.MultiHeadAttention):
    """Projects no item, as `AttentionPool` does not, so that this saving is not counted as ours."""

    def call(self, query: Any, value: Any, attention_mask: Any = None) -> Any:
        heads = self.query_dense(query) * self.key_dim**-0.5
        folded = tf.einsum("bchk,dhk->bchd", heads, self.key_dense.kernel)
        scores = tf.einsum("bchd,btd->bcht", folded, value)
        present = tf.cast(attention_mask[:, :, None], scores.dtype)
        pooled = tf.einsum("bcht,btd->bchd", tf.nn.softmax(scores + (present - 1) * 1e9), value)
        heads = tf.einsum("bchd,dhv->bchv", pooled, self.value_dense.kernel) + self.value_dense.bias
        return self.output_dense(heads * tf.reduce_max(present, -1, keepdims=True))


def padded_model(ragged: keras.Model, is_folded: bool = False) -> keras.Model:
    """Has the weights of the ragged model."""
    items, ages = (keras.Input([HISTORY], dtype="int64", name=name) for name in ("items", "ages"))
    candidates = keras.Input([None], dtype="int64", name="candidates")
    embed = keras.layers.Embedding(ITEMS + DAYS, WIDTH, name="embed")
    history, queries = embed(items) + embed(ages + ITEMS), embed(candidates)
    kind = _Folded if is_folded else keras.layers.MultiHeadAttention
    attention = kind(HEADS, WIDTH // HEADS, name="attention")
    attention.build(queries.shape, history.shape)
    interests = attention(queries, history, attention_mask=keras.ops.not_equal(items, 0)[:, None])
    inputs = {"items": items, "ages": ages, "candidates": candidates}
    model = keras.Model(inputs, keras.ops.sum(queries * interests, -1))

    for layer in (each for each in ragged.layers if each.weights):
        weights = layer.get_weights()
        if layer.name == "attention":
            weights.insert(3, np.zeros_like(weights[1]))  # The keys' bias, which has no effect.
        model.get_layer(layer.name).set_weights(weights)
    attention.key_dense.bias.trainable = False
    return model
