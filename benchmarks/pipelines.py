"""The main example's pipeline in tf.data, and each Keras layer, against stock ops and TF Text."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as text

import tensorflow_ragged_ext as rx
from benchmarks import text_inputs
from benchmarks.harness import OURS, Case, Job, assert_close
from benchmarks.ragged_inputs import LARGE, MEDIUM, SMALL, Inputs, Shape, assert_same
from benchmarks.ragged_jobs import stock_pack
from examples import prepare_text

STOCK, TF_TEXT = "TensorFlow", "TF Text"
Pipeline = Callable[[Any, int], tf.data.Dataset]


def _passes(
    pipelines: dict[str, Pipeline], source: Callable[[], Any], batch_size: int
) -> dict[str, Job]:
    """Each job makes a whole pass, and brings only the last batch back to Python."""
    datasets = {name: pipeline(source(), batch_size) for name, pipeline in pipelines.items()}
    passes = [list(dataset) for dataset in datasets.values()]
    assert_close(*passes)
    lasts = {name: dataset.skip(len(passes[0]) - 1) for name, dataset in datasets.items()}
    return {name: partial(list, last) for name, last in lasts.items()}


def _layer_calls(layers: Callable[[], dict[str, Any]], inputs: Callable[[], Any]) -> dict[str, Job]:
    return {name: partial(layer, inputs()) for name, layer in layers().items()}


class _Stock(keras.layers.Layer):
    """A stock function as a layer, as its users would have to write it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function = function

    def call(self, inputs: Any) -> Any:
        return self.function(inputs)


def _embedding_bags() -> dict[str, Any]:
    ours = rx.layers.EmbeddingBag(50_000, 32)
    embedding = keras.layers.Embedding(50_000, 32, weights=ours.get_weights())
    table = ours.embeddings.value
    return {
        OURS: ours,
        f"{STOCK}/Embedding": _Stock(lambda ids: tf.reduce_mean(embedding(ids), 1)),
        f"{STOCK}/lookup": _Stock(lambda ids: tf.nn.safe_embedding_lookup_sparse(table, ids)),
    }


def _ragged_layer_cases(shape: Shape) -> Iterator[Case]:
    inputs = cache(partial(Inputs, shape))
    jobs: dict[str, tuple[Callable[[], dict[str, Any]], Callable[[], Any]]] = {
        "Tile": (
            lambda: {OURS: rx.layers.Tile([1, 2]), STOCK: _Stock(lambda x: tf.tile(x, [1, 2]))},
            lambda: inputs().x.tf,
        ),
        "Concatenate": (
            lambda: {OURS: rx.layers.Concatenate(1), STOCK: _Stock(lambda x: tf.concat(x, 1))},
            lambda: [inputs().x.tf, inputs().y.tf],
        ),
        "Pack": (
            lambda: {OURS: rx.layers.Pack(32, start=1, end=2), STOCK: _Stock(stock_pack)},
            lambda: inputs().ids.tf,
        ),
        "Pool": (
            lambda: {OURS: rx.layers.Pool("mean"), STOCK: _Stock(lambda x: tf.reduce_mean(x, 1))},
            lambda: inputs().x.tf,
        ),
        "EmbeddingBag": (_embedding_bags, lambda: inputs().ids.tf),
    }
    for name, job in jobs.items():
        candidates = partial(_layer_calls, *job)
        yield Case("layers", name, shape.name, "Keras", candidates, assert_same)


def _text_layer_cases(lines: Callable[[int], tf.Tensor], count: int) -> Iterator[Case]:
    jobs: dict[str, Callable[[], dict[str, Any]]] = {
        "NormalizeText": lambda: {
            OURS: rx.layers.NormalizeText(),
            TF_TEXT: _Stock(text.normalize_utf8),
        },
        "CaseFold": lambda: {OURS: rx.layers.CaseFold(), TF_TEXT: _Stock(text.case_fold_utf8)},
    }
    for name, layers in jobs.items():
        candidates = partial(_layer_calls, layers, partial(lines, count))
        yield Case("layers", name, f"{count:,} paragraphs", "Keras", candidates)


def cases(data_dir: Path | None) -> Iterator[Case]:
    @cache
    def lines(count: int) -> tf.Tensor:
        """Paragraphs of each language in turn."""
        languages = (text_inputs.read_corpus(data_dir) or text_inputs.made_up()).values()
        turns = itertools.chain.from_iterable(zip(*map(itertools.cycle, languages), strict=True))
        return tf.constant(list(itertools.islice(turns, count)))

    @cache
    def text_example() -> tuple[tf.Tensor, dict[str, prepare_text.Step]]:
        """Leaves out the few lines that TF Text cleans in another way."""
        batch = lines(8192)
        tokenizer = prepare_text.make_tokenizer([line.decode() for line in batch.numpy()])
        ours, theirs = (
            prepare_text.bert_inputs(tokenizer),
            prepare_text.stock_bert_inputs(tokenizer),
        )
        equal = tf.nest.flatten(tf.nest.map_structure(tf.equal, ours(batch), theirs(batch)))
        return batch[tf.reduce_all(equal, [0, 2])], {OURS: ours, TF_TEXT: theirs}

    def text_pipeline(library: str, batch: tf.Tensor, size: int) -> tf.data.Dataset:
        return prepare_text.pipeline(batch, size, text_example()[1][library])

    texts: dict[str, Pipeline] = {name: partial(text_pipeline, name) for name in (OURS, TF_TEXT)}
    for size in (32, 1024):
        candidates = partial(_passes, texts, lambda: text_example()[0], size)
        yield Case("pipelines", "text example", f"batches of {size:,}", "tf.data", candidates)
    for count in (32, 4096):
        yield from _text_layer_cases(lines, count)
    for shape in (SMALL, MEDIUM, LARGE):
        yield from _ragged_layer_cases(shape)
