"""Each layer with an input and the output that it must give. It loads under any Keras back end."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx

ragged = tf.ragged.constant
IDS = ragged([[1, 2, 2], [], [3]])
FLOATS = ragged([[1.0, 2.0, 6.0, 7.0], [], [-3.0]])
VECTORS = ragged([[[1.0, 2.0], [3.0, 8.0]], [], [[5.0, 6.0]]], ragged_rank=1)
NESTED = ragged([[[1.0, 3.0], []], [], [[4.0]]])
WORDS = ragged([["Ｃafé", "ﬁn"], [], ["Straße"]])
SPELLING = {"unknown_token": "?", "suffix_indicator": "~"}
TABLE = keras.initializers.Constant([[0.0, 0.0], [1.0, 10.0], [4.0, 40.0], [5.0, -50.0]])


@dataclass
class LayerCase:
    layer: str
    options: dict
    inputs: Any
    expected: Any

    def make(self):
        return getattr(rx.layers, self.layer)(**self.options)

    def call(self, layer, inputs):
        if self.layer in ("AttentionPool", "EmbeddingBag") and isinstance(inputs, tuple | list):
            return layer(*inputs)
        return layer(inputs)

    def check(self, outputs):
        """Compares values, dtypes and raggedness. A row may come as a NumPy array."""
        for got, wanted in zip(*map(tf.nest.flatten, (outputs, self.expected)), strict=True):
            assert_same(got, wanted)


def assert_same(got, wanted):
    assert isinstance(got, tf.RaggedTensor) == isinstance(wanted, tf.RaggedTensor)
    parts = [tf.nest.flatten(tensor, expand_composites=True) for tensor in (got, wanted)]
    for a, b in zip(*parts, strict=True):
        a, b = np.asarray(a), np.asarray(b)
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        if a.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-7)
        else:
            np.testing.assert_array_equal(a, b)


def input_like(tensor):
    if isinstance(tensor, tf.SparseTensor):
        return keras.Input([None], dtype=tensor.dtype.name, sparse=True)
    ragged = isinstance(tensor, tf.RaggedTensor)
    return keras.Input(tensor.shape[1:], dtype=tensor.dtype.name, ragged=ragged)


def bag(combiner):
    return {"input_dim": 4, "output_dim": 2, "combiner": combiner, "embeddings_initializer": TABLE}


def packed(values, mask, segment_ids):
    return tf.constant(values), tf.cast(mask, tf.bool), tf.constant(segment_ids)


CASES = {
    "normalize": LayerCase(
        "NormalizeText",
        {"normalization_form": "NFKD", "strip_accents": True},
        WORDS,
        ragged([["Cafe", "fin"], [], ["Straße"]]),
    ),
    "lowercase": LayerCase(
        "NormalizeText",
        {"lowercase": True, "locale": "tr"},
        tf.constant(["IŞIK", "ß"]),
        tf.constant(["ışık", "ß"]),
    ),
    "fold": LayerCase("CaseFold", {}, WORDS, ragged([["café", "fin"], [], ["strasse"]])),
    "fold_dense": LayerCase("CaseFold", {}, tf.constant(["É", ""]), tf.constant(["é", ""])),
    "wordpiece": LayerCase(
        "WordPieceTokenizer",
        {"vocabulary": ["?", "stra", "~ße"], "lowercase": True, **SPELLING},
        WORDS,
        ragged([[[0], [0]], [], [[1, 2]]]),
    ),
    "wordpiece_offsets": LayerCase(
        "WordPieceTokenizer",
        {"vocabulary": np.array(["?", "é", "~a"]), "with_offsets": True, **SPELLING},
        tf.constant(["", " éa"]),
        (ragged([[], [1, 2]]), ragged([[], [1, 3]], tf.int64), ragged([[], [3, 4]], tf.int64)),
    ),
    "tile_float64": LayerCase(
        "Tile",
        {"multiples": np.array([1, 2])},
        ragged([[0.1], [], [0.2, 0.3]], tf.float64),
        ragged([[0.1, 0.1], [], [0.2, 0.3, 0.2, 0.3]], tf.float64),
    ),
    "concatenate": LayerCase(
        "Concatenate",
        {"axis": 1, "prepend": 0, "append": (8, 9)},
        (IDS, tf.constant([[5], [6], [7]])),
        ragged([[0, 1, 2, 2, 5, 8, 9], [0, 6, 8, 9], [0, 3, 7, 8, 9]]),
    ),
    "concatenate_bytes": LayerCase(
        "Concatenate",
        {"prepend": b"<s>", "append": tf.constant(["</s>"])},
        ragged([["a"], []]),
        ragged([["<s>", "a", "</s>"], ["<s>", "</s>"]]),
    ),
    "pack": LayerCase(
        "Pack",
        {"length": 4, "separator": 9, "pad_value": -1, "padding_side": "left"},
        (IDS, IDS),
        packed(
            [[1, 2, 9, 1], [-1, -1, -1, 9], [-1, 3, 9, 3]],
            [[1, 1, 1, 1], [0, 0, 0, 1], [0, 1, 1, 1]],
            [[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 1]],
        ),
    ),
    "pool_sqrtn": LayerCase("Pool", {"combiner": "sqrtn"}, FLOATS, tf.constant([8.0, 0, -3])),
    "pool_vectors": LayerCase("Pool", {}, VECTORS, tf.constant([[2.0, 5], [0, 0], [5, 6]])),
    "pool_nested": LayerCase("Pool", {"combiner": "max"}, NESTED, ragged([[3.0, 0], [], [4]])),
    "bag": LayerCase("EmbeddingBag", bag("mean"), IDS, tf.constant([[3.0, 30], [0, 0], [5, -50]])),
    "bag_weighted": LayerCase(
        "EmbeddingBag",
        bag("sum"),
        (IDS, ragged([[2.0, 1.0, 0.0], [], [-1.0]])),
        tf.constant([[6.0, 60], [0, 0], [-5, 50]]),
    ),
    "map_items": LayerCase(
        "MapItems",
        {"layer": rx.layers.Tile([1, 2])},
        VECTORS,
        ragged([[[1.0, 2, 1, 2], [3, 8, 3, 8]], [], [[5, 6, 5, 6]]], ragged_rank=1),
    ),
    "attention": LayerCase(
        "AttentionPool",
        {"num_heads": 2, "key_dim": 1, "kernel_initializer": "ones"},
        (tf.constant([[0.0], [1], [1]]), VECTORS),
        tf.constant([[14.0], [0], [22]]),
    ),
}


def check_in_tf_data(case):
    layer = case.make()
    dataset = tf.data.Dataset.from_tensors({"x": case.inputs})
    case.check(dataset.map(lambda batch: case.call(layer, batch["x"])).get_single_element())
