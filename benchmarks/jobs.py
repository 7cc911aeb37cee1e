"""The three example jobs, whole, beside their twins; and how much of each is in our own ops."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks import text_inputs, twins
from benchmarks.harness import OURS, Case, Job, assert_close
from examples import click_histories, language_model, prepare_text, question_answering

ALL_OPS = "all ops"
EXAMPLES = 4096


@dataclass
class WholeJob:
    #: Each column has a row for each example.
    columns: dict[str, Any]
    ours: Callable[[Any], Any]
    twin: Callable[[Any], Any]


@cache
def _texts(data_dir: Path | None) -> tuple[list[str], rx.WordPieceTokenizer]:
    """Paragraphs of each language in turn, without the few that TF Text cleans in another way."""
    languages = (text_inputs.read_corpus(data_dir) or text_inputs.made_up()).values()
    turns = itertools.chain.from_iterable(zip(*map(itertools.cycle, languages), strict=True))
    lines = [tf.compat.as_str(line) for line in itertools.islice(turns, 2 * EXAMPLES)]
    tokenizer = prepare_text.make_tokenizer(lines)
    ours, theirs = (
        zip(
            *(part.to_list() for part in each.tokenize_with_offsets(tf.constant(lines))),
            strict=True,
        )
        for each in (tokenizer, prepare_text.stock_tokenizer(tokenizer))
    )
    return [line for line, a, b in zip(lines, ours, theirs, strict=True) if a == b][
        :EXAMPLES
    ], tokenizer


def _questions(data_dir: Path | None) -> WholeJob:
    lines, tokenizer = _texts(data_dir)
    starts = np.random.default_rng(0).integers([len(line) for line in lines])
    columns = {
        "question": [" ".join(line.split()[:10]) for line in reversed(lines)],
        "context": lines,
        "start": starts,
        "end": np.minimum(starts + 20, [len(line) for line in lines]),
    }
    return WholeJob(
        columns, question_answering.features(tokenizer), twins.question_features(tokenizer)
    )


def _documents(data_dir: Path | None) -> WholeJob:
    lines, tokenizer = _texts(data_dir)
    ours, twin = language_model.packed_rows(tokenizer), twins.packed_rows(tokenizer)
    return WholeJob({"text": lines}, partial(_on_text, ours), partial(_on_text, twin))


def _on_text(step: language_model.Step, batch: dict[str, tf.Tensor]) -> Any:
    return step(batch["text"])


def _clicks(_: Path | None) -> WholeJob:
    columns = rx.from_arrow(click_histories.make_users(2 * EXAMPLES).drop_columns("wanted"))
    ours, twin = (
        lambda batch, step=step: step(batch, tf.constant([1, 2], tf.int64))
        for step in (click_histories.prepare, twins.click_features)
    )
    return WholeJob(columns, ours, twin)


def _batches(job: WholeJob, size: int) -> tuple[tf.data.Dataset, Any, Any]:
    """Batches that are ready in memory, as flat tensors: tf.data would copy a ragged one."""
    columns = rx.slice_rows(job.columns, axis=0)
    firsts = tf.data.Dataset.range(0, next(iter(columns.values())).shape[0], size)
    batches = firsts.map(lambda first: rx.slice_rows(columns, first, first + size, axis=0))
    specs = batches.element_spec

    def on_parts(step: Callable[[Any], Any]) -> Any:
        def run(*parts: tf.Tensor) -> Any:
            return step(tf.nest.pack_sequence_as(specs, parts, expand_composites=True))

        return run

    flat = batches.map(lambda batch: tuple(tf.nest.flatten(batch, expand_composites=True)))
    return flat.cache(), on_parts(job.ours), on_parts(job.twin)


def _passes(make: Callable[[], WholeJob], size: int, peer: str) -> dict[str, Job]:
    """Each candidate makes a whole pass, and brings no batch back to Python."""
    batches, *steps = _batches(make(), size)
    datasets = dict(zip((OURS, peer), map(batches.map, steps), strict=True))
    for ours, theirs in list(zip(*datasets.values(), strict=True))[:8]:
        # The negatives are random.
        assert_close(
            *({k: v for k, v in each.items() if k != "negatives"} for each in (ours, theirs))
        )
    return {name: partial(list, each.filter(lambda _: False)) for name, each in datasets.items()}


def _time_in_ops(make: Callable[[], WholeJob], size: int) -> dict[str, Job]:
    """Adds up the times that TensorFlow's tracer gives the nodes of one step, the best of nine."""
    batches, step, _ = _batches(make(), size)
    parts = [part.numpy() for part in next(iter(batches))]
    v1, best = tf.compat.v1, dict[str, float]()
    with (
        tf.Graph().as_default(),
        v1.Session(config=v1.ConfigProto(inter_op_parallelism_threads=-1)) as session,
    ):
        inputs = [v1.placeholder(tf.as_dtype(part.dtype), [None]) for part in parts]
        result = step(*inputs)
        for _ in range(9):
            trace = v1.RunMetadata()
            session.run(
                result,
                dict(zip(inputs, parts, strict=True)),
                v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE),
                trace,
            )
            for node in trace.step_stats.dev_stats[0].node_stats:
                label = node.timeline_label.partition("(")[0]
                seconds = (node.op_end_rel_nanos - node.op_start_rel_nanos) / 1e9
                best[label] = min(seconds, best.get(label, seconds))
    ours = sum(seconds for label, seconds in best.items() if "= RaggedExt>" in label)
    return {OURS: lambda: ours, ALL_OPS: lambda: sum(best.values())}


def cases(data_dir: Path | None) -> Iterator[Case]:
    for name, make, peer in [
        ("question answering", _questions, "TF Text"),
        ("language model", _documents, "TF Text"),
        ("click histories", _clicks, "TensorFlow"),
    ]:
        job = cache(partial(make, data_dir))
        for size in (32, 1024):
            label = f"batches of {size:,}"
            yield Case("jobs", name, label, "tf.data", partial(_passes, job, size, peer))
            yield Case(
                "jobs",
                name,
                label,
                "ops",
                partial(_time_in_ops, job, size),
                meter=lambda measured: measured(),
            )
