"""Writes this release's golden models, which every later release must load.

usage: python -m tests.golden.generate
"""

import re
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.golden.replay import IDS, SCORES, WORDS, outputs_of
from tests.ragged.calls import everything

GOLDEN = Path(__file__).parent
TOKENS = ["[UNK]", "a", "b", "stra", "##ße", "ﬁn"]


def every_layer():
    keras.utils.set_random_seed(0)
    words = keras.Input([None], dtype="string", ragged=True, name="words")
    ids = keras.Input([None], dtype="int32", ragged=True, name="ids")
    text = rx.layers.CaseFold()(rx.layers.NormalizeText("NFD", strip_accents=True)(words))
    doubled = rx.layers.Tile([1, 2])(ids)
    bag = rx.layers.EmbeddingBag(5, 3, "sqrtn")(ids)
    vectors = rx.layers.MapItems(keras.layers.Embedding(5, 4, "normal"))(ids)
    outputs = {
        "text": rx.layers.Concatenate(axis=1, prepend=b"<s>", append=["</s>"])(text),
        "packed": rx.layers.Pack(6, start=5, separator=6, padding_side="left")([ids, doubled])[0],
        "pieces": rx.layers.WordPieceTokenizer(TOKENS, lowercase=True)(words),
        "largest": rx.layers.Pool("max")(doubled),
        "bag": bag,
        "attended": rx.layers.AttentionPool(2, 3)(bag, vectors),
        **functions(words, ids),
    }
    return keras.Model({"words": words, "ids": ids}, outputs)


def functions(words, ids):
    """Calls on KerasTensors, with each kind of argument that a file holds."""
    order = rx.argsort(rx.map_values(tf.multiply, ids, np.int32(-1)))
    columns = rx.take_along_axis({"ids": ids, "order": order}, order)
    tokenizer = rx.WordPieceTokenizer(TOKENS)
    return {
        "columns": rx.pack([columns, columns], 5, end={"ids": [8, 9]}).values["ids"],
        "joined": rx.concat([ids, IDS], 1, append=tf.constant([7])),
        "largest_at": rx.argmax(ids, 1, tf.int32),
        "marked": rx.concat(rx.case_fold_utf8(words), 1, prepend=b"<s>"),
        "tokens": tokenizer.tokenize(words),
    }


def text_ops(words):
    folded, maps = rx.case_fold_utf8_with_offsets_map(words)
    tokens, starts, ends = rx.split_with_offsets(folded)
    source_starts, source_ends = rx.find_source_spans(maps, starts, ends)
    variants = rx.normalize_utf8_with_offsets_map(words, map_dtype=tf.variant).offsets_map
    characters = rx.byte_to_char_offsets(words, source_ends)
    tokenizer = rx.WordPieceTokenizer(TOKENS, lowercase=True)
    _, *pieces = tokenizer.tokenize_with_offsets(words)
    return {
        "lowered": rx.normalize_utf8(words, lowercase=True, locale="tr"),
        "detokenized": tokenizer.detokenize(tokenizer.tokenize(words)),
        "pieces": rx.substr(words, *pieces),
        "piece_stops": rx.find_token_spans(*pieces, source_starts, source_ends).stop,
        "normalized": rx.normalize_utf8(words, "NFKD"),
        "tokens": tokens,
        "source_starts": source_starts,
        "source_offsets": rx.find_source_offsets(variants, ends),
        "normalized_ends": rx.find_normalized_spans(maps, source_starts, source_ends)[1],
        "characters": characters,
        "bytes": rx.char_to_byte_offsets(words, characters),
    }


def differentiable_ops(table, ids, scores):
    order = rx.argsort(scores)
    return {
        "tile": rx.tile(scores, [2, 2]),
        "concat": rx.concat([scores, scores], 1, prepend=1.0),
        "stack": rx.stack([scores, scores]),
        "map": rx.map_values(tf.multiply, scores, rx.reduce_mean(scores, 1, keepdims=True)),
        "slice": rx.slice_rows(scores, -2),
        "mask": rx.boolean_mask(scores, ids > 1),
        "repeat": rx.repeat(scores, 2, 1),
        "take": rx.take_along_axis(scores, order),
        "pack": rx.pack([scores], 3, end=9.0).values,
        "variance": rx.reduce_variance(scores, 1),
        "softmax": rx.softmax(scores),
        "attention": rx.attention_pool(table[:3], rx.gather(table, ids)),
        "products": rx.dot(rx.gather(table, ids), table[:3]),
        "items": rx.map_items(tf.sin, scores),
        "cumsum": rx.cumsum(scores, 1),
        "outer_sum": rx.reduce_sum(scores, 0),
        "outer_variance": rx.reduce_variance(scores, 0),
        "take_rows": rx.take_along_axis(scores, [2, 0], 0),
        "take_one": rx.take_along_axis(scores, [1, 0, -1], default=0.0),
        "sort": rx.sort(scores),
        "top_k": rx.top_k(scores, 2)[0],
        "variable_bag": rx.embedding_bag(table, ids, scores, "sum"),
        "bag": rx.embedding_bag(table * 2, ids),
    }


def every_op():
    module = tf.Module()
    module.table = tf.Variable(tf.reshape(tf.range(10.0), [5, 2]))

    def call(words, ids, scores):
        with tf.GradientTape() as tape:
            tape.watch(scores.values)
            outputs = differentiable_ops(module.table, ids, scores)
            parts = tf.nest.flatten(outputs, expand_composites=True)
            loss = tf.add_n([tf.nn.l2_loss(part) for part in parts if part.dtype.is_floating])
        gradients = tape.gradient(loss, [scores.values, module.table])
        return {
            **outputs,
            **text_ops(words),
            "calls": [*everything(tf.stack([scores.values, -scores.values], 1)).values()],
            "argmax": rx.argmax(scores, 1),
            "integer_mean": rx.reduce_mean(ids, 1),
            "unique": rx.unique(ids)[0],
            "gradients": [tf.convert_to_tensor(gradient) for gradient in gradients],
        }

    specs = [tf.RaggedTensorSpec([None, None], each.dtype) for each in (WORDS, IDS, SCORES)]
    module.call = tf.function(call, input_signature=specs, autograph=False)
    return module


def generate(folder):
    folder.mkdir(exist_ok=True)
    model, module = every_layer(), every_op()
    model.save(folder / "every_layer.keras")
    rx.export_saved_model(model, folder / "exported")
    rx.export_saved_model(model, folder / "portable", portable=True)
    tf.saved_model.save(module, folder / "every_op", signatures={})
    np.savez_compressed(folder / "outputs.npz", **outputs_of(model, model, module.call))


if __name__ == "__main__":
    project = (GOLDEN.parents[1] / "pyproject.toml").read_text()
    release = GOLDEN / re.search(r'^version = "(.*)"', project, re.M)[1]
    if release.exists():
        raise SystemExit(f"{release} exists, and a release's models must never be written again.")
    generate(release)
    print(f"Wrote {release}")
