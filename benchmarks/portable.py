"""The ragged jobs in stock ops, as `rx.portable()` writes them, beside TensorFlow's own."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks import row_jobs
from benchmarks.harness import OURS, Case
from benchmarks.harness import Job as Candidate
from benchmarks.ragged import STOCK, operands_of
from benchmarks.ragged_inputs import MEDIUM, SMALL, Inputs, Shape
from benchmarks.ragged_jobs import Function, Job, jobs

SHAPES = [SMALL, MEDIUM, Shape("50,000 x 20", 50_000, 20)]


def _any_batch(tensor: Any) -> tf.TypeSpec:
    if isinstance(tensor, tf.RaggedTensor):
        return tf.RaggedTensorSpec([None, None], tensor.dtype)
    # Only padded rows have a length that depends on the batch.
    sizes = [size if size <= 2 else None for size in tensor.shape[1:]]
    return tf.TensorSpec([None, *sizes], tensor.dtype)


@cache
def _served(function: Function, specs: tuple[tf.TypeSpec, ...]) -> Any:
    """A graph that takes plain tensors for any batch size, as an exported signature does."""

    def serve(*flat: tf.Tensor) -> Any:
        return function(*tf.nest.pack_sequence_as(specs, flat, expand_composites=True))

    flat_specs = tf.nest.flatten(specs, expand_composites=True)
    with rx.portable():
        return tf.function(serve, autograph=False).get_concrete_function(*flat_specs)


def _candidates(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    tensors = operands_of(job, inputs, "tf")
    specs, flat = tuple(map(_any_batch, tensors)), tf.nest.flatten(tensors, expand_composites=True)
    functions = {OURS: job.ours, STOCK: job.stock}
    return {name: partial(_served(each, specs), *flat) for name, each in functions.items()}


def cases(_: Path | None) -> Iterator[Case]:
    table = jobs(Inputs(SMALL)) | row_jobs.jobs()
    for shape in SHAPES:
        inputs = Inputs(shape)
        for name, job in table.items():
            if job.stock and job.takes(shape) and "gradient" not in name:
                candidates = partial(_candidates, job, inputs)
                yield Case("portable", name, shape.name, "tf.function", candidates, job.check)
