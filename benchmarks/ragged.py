"""The ragged jobs on each shape and through each interface."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import tensorflow as tf

from benchmarks import row_jobs
from benchmarks.harness import FLOOR, OURS, Case
from benchmarks.harness import Job as Candidate
from benchmarks.ragged_inputs import LARGE, MEDIUM, MILLIONS, SMALL, Data, Inputs
from benchmarks.ragged_jobs import Function, Job, jobs, with_gradient

STOCK = "TensorFlow"
_WITH_GRADIENT = (
    *("tile", "concat", "stack", "map by row", "pack", "slice_rows", "take_along_axis"),
    *("boolean_mask", "repeat", "cumsum", "softmax", "log_softmax"),
    *("reduce_sum", "reduce_mean", "reduce_max", "reduce_variance"),
)


def _operands(job: Job, inputs: Inputs, library: str) -> list[Any]:
    def convert(operand: Any) -> Any:
        if isinstance(operand, Data):
            return getattr(operand, library)
        if library == "tf":
            return tf.reshape(operand, [-1] + [1] * (inputs.x.tf.shape.rank - 1))
        return pl.Series(operand) if library == "pl" else operand

    return [convert(getattr(inputs, name)) for name in job.operands]


def _traced(function: Function) -> Any:
    return tf.function(lambda *tensors: function(*tensors), autograph=False)


def _eager(job: Job, inputs: Inputs, floor: bool = False) -> dict[str, Candidate]:
    tensors = _operands(job, inputs, "tf")
    candidates: dict[str, Candidate] = {OURS: partial(job.ours, *tensors)}
    for name, function in {STOCK: job.stock, **job.others}.items():
        if function:
            candidates[f"{name}/eager"] = partial(function, *tensors)
            candidates[f"{name}/function"] = partial(_traced(function), *tensors)
    if job.awkward:
        candidates["Awkward"] = partial(job.awkward, *_operands(job, inputs, "ak"))
    if job.polars and inputs.shape.plain:
        candidates["Polars"] = partial(job.polars, *_operands(job, inputs, "pl"))
    if floor:
        parts = tf.nest.flatten(job.ours(*tensors), expand_composites=True)
        candidates[FLOOR] = lambda: [tf.raw_ops.DeepCopy(x=part) for part in parts]
    return candidates


def _in_function(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    assert job.stock
    tensors = _operands(job, inputs, "tf")
    return {
        name: partial(_traced(f), *tensors) for name, f in [(OURS, job.ours), (STOCK, job.stock)]
    }


def _in_dataset(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    """Elements are flat tensors, since packing a ragged one would cost more than the job."""
    tensors = _operands(job, inputs, "tf")
    parts = tuple(tf.nest.flatten(tensors, expand_composites=True))

    def pipeline(function: Any) -> Candidate:
        def step(*flat: tf.Tensor) -> Any:
            result = function(*tf.nest.pack_sequence_as(tensors, flat, expand_composites=True))
            return tuple(tf.nest.flatten(result, expand_composites=True))

        steps = 200 if inputs.shape is SMALL else 10
        last = tf.data.Dataset.from_tensors(parts).repeat(steps).map(step).skip(steps - 1)
        return lambda: next(iter(last))

    return {OURS: pipeline(job.ours), STOCK: pipeline(job.stock)}


def cases(data_dir: Path | None) -> Iterator[Case]:
    for shape in [SMALL, MEDIUM, *MILLIONS]:
        inputs = Inputs(shape)
        tags = {"millions"} if shape in MILLIONS else set()
        for name, job in (jobs(inputs) | row_jobs.jobs()).items():
            if not job.takes(shape):
                continue
            case = partial(Case, "ragged", input=shape.name, check=job.check)
            eager = partial(_eager, job, inputs, name == "concat rows")
            yield case(job=name, interface="eager", candidates=eager, tags=tags)
            if job.stock and job.in_graphs and shape in (SMALL, MEDIUM):
                traced = partial(_in_function, job, inputs)
                yield case(job=name, interface="tf.function", candidates=traced)
                if "gradient" not in name:
                    piped = partial(_in_dataset, job, inputs)
                    yield case(job=name, interface="tf.data", candidates=piped)
            if job.stock and name in _WITH_GRADIENT and shape in (SMALL, LARGE):
                backward = Job(job.operands, with_gradient(job.ours), with_gradient(job.stock))
                eager = partial(_eager, backward, inputs)
                yield case(job=f"{name}, gradient", interface="eager", candidates=eager, tags=tags)
