"""The main example's pipeline, each Keras layer and a training step, against stock TensorFlow."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as text

import tensorflow_ragged_ext as rx
from benchmarks import padded_ranking, text_inputs
from benchmarks.harness import OURS, Case, Job, assert_close
from benchmarks.ragged_inputs import LARGE, MEDIUM, SMALL, Inputs, Shape, assert_same
from benchmarks.ragged_jobs import stock_pack
from examples import click_ranking, prepare_text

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


def _training_steps(batch_size: int) -> dict[str, Job]:
    """The ranking example, and the same model on batches that were padded beforehand."""
    batches = click_ranking.training_batches(9 * batch_size, batch_size).take(8)
    padded = batches.map(lambda inputs, labels: (padded_ranking.pad(inputs), labels))

    def step(model: keras.Model, data: tf.data.Dataset, jit_compile: bool) -> Job:
        click_ranking.compile_model(model, jit_compile=jit_compile)
        model.make_train_function()
        iterator = iter(data.cache().repeat())
        return lambda: model.train_function(iterator)["loss"]

    ours = click_ranking.build_model()
    jobs = {OURS: step(ours, batches, False)}
    for is_folded, jit_compile in itertools.product([False, True], repeat=2):
        model = padded_ranking.padded_model(ours, is_folded)
        jobs[f"{STOCK}/{is_folded=}, {jit_compile=}"] = step(model, padded, jit_compile)
    return jobs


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
    for size in (256, 1024):
        candidates = partial(_training_steps, size)
        yield Case("training", "ranking example", f"batches of {size:,}", "Keras", candidates)
