"""The ragged jobs on each shape and through each interface."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import polars as pl
import tensorflow as tf

from benchmarks import axis_jobs, row_jobs
from benchmarks.harness import ALLOCATION, FLOOR, ONE_OP, ONE_READ, OURS, Case
from benchmarks.harness import Job as Candidate
from benchmarks.ragged_inputs import LARGE, MEDIUM, MILLIONS, SMALL, Data, Inputs
from benchmarks.ragged_jobs import Function, Job, jobs, with_gradient

STOCK = "TensorFlow"
_WITH_GRADIENT = (
    *("tile", "concat", "stack", "map by row", "pack", "slice_rows", "take_along_axis"),
    *("boolean_mask", "repeat", "cumsum", "softmax", "log_softmax"),
    *("reduce_sum", "reduce_mean", "reduce_max", "reduce_variance"),
)
_FROM_LISTS = ("concat", "pack ids", "take_along_axis", "boolean_mask", "sort", "reduce_sum")
_READ_ONCE = ("reduce_max", "reduce_min", "argmax", "argmin", "unique", "take_along_axis")


def operands_of(job: Job, inputs: Inputs, library: str) -> list[Any]:
    def convert(operand: Any) -> Any:
        if isinstance(operand, Data):
            return getattr(operand, library)
        if library == "tf":
            return tf.reshape(operand, [-1] + [1] * (inputs.x.tf.shape.rank - 1))
        return pl.Series(operand) if library == "pl" else operand

    return [convert(getattr(inputs, name)) for name in job.operands]


def _traced(function: Function) -> Any:
    return tf.function(lambda *tensors: function(*tensors), autograph=False)


def _floors(name: str, job: Job, inputs: Inputs) -> dict[str, Candidate]:
    tensors = operands_of(job, inputs, "tf")
    floors: dict[str, Candidate] = {}
    if inputs.shape is SMALL:
        floors[ONE_OP] = partial(tf.add, inputs.x.tf.flat_values, inputs.x.tf.flat_values)
    if inputs.shape.dtype == "string":
        shape = job.ours(*tensors).flat_values.shape
        floors[ALLOCATION] = lambda: tf.raw_ops.Empty(shape=shape, dtype=tf.string)
    elif name in _READ_ONCE:
        given = [tensor.flat_values for tensor in tensors]
        floors[ONE_READ] = lambda: [tf.raw_ops.Sum(input=each, axis=0) for each in given]
    if name == "concat rows":
        parts = tf.nest.flatten(job.ours(*tensors), expand_composites=True)
        floors[FLOOR] = lambda: [tf.raw_ops.DeepCopy(x=part) for part in parts]
    return floors


def _eager(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    tensors = operands_of(job, inputs, "tf")
    candidates: dict[str, Candidate] = {OURS: partial(job.ours, *tensors)}
    for name, function in {STOCK: job.stock, **job.others}.items():
        if function:
            candidates[f"{name}/eager"] = partial(function, *tensors)
            candidates[f"{name}/function"] = partial(_traced(function), *tensors)
    if job.awkward:
        candidates["Awkward"] = partial(job.awkward, *operands_of(job, inputs, "ak"))
    if job.polars and inputs.shape.plain:
        candidates["Polars"] = partial(job.polars, *operands_of(job, inputs, "pl"))
    return candidates


def _with_floors(name: str, job: Job, inputs: Inputs) -> dict[str, Candidate]:
    return _eager(job, inputs) | _floors(name, job, inputs)


def _from_lists(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    """Each library's time includes its conversion of the nested lists."""
    lists = [operand.to_list() for operand in operands_of(job, inputs, "ak")]

    def converting(function: Function, convert: Function) -> Candidate:
        return lambda: function(*map(convert, lists))

    peers = [
        (STOCK, job.stock, tf.ragged.constant),
        ("Awkward", job.awkward, ak.Array),
        ("Polars", job.polars, lambda rows: pl.Series(rows, dtype=_list_type(rows))),
    ]
    return {OURS: partial(job.ours, *lists)} | {
        name: converting(function, convert) for name, function, convert in peers if function
    }


def _list_type(rows: list[list[Any]]) -> pl.List:
    return pl.List(type(next(item for row in rows for item in row)))


def _in_function(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    assert job.stock
    tensors = operands_of(job, inputs, "tf")
    return {
        name: partial(_traced(f), *tensors) for name, f in [(OURS, job.ours), (STOCK, job.stock)]
    }


def _in_dataset(job: Job, inputs: Inputs) -> dict[str, Candidate]:
    """Elements are flat tensors, since packing a ragged one would cost more than the job."""
    tensors = operands_of(job, inputs, "tf")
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
        for name, job in (jobs(inputs) | row_jobs.jobs() | axis_jobs.jobs(shape)).items():
            if not job.takes(shape):
                continue
            case = partial(Case, "ragged", input=shape.name, check=job.check)
            eager = partial(_with_floors, name, job, inputs)
            yield case(job=name, interface="eager", candidates=eager, tags=tags)
            if name in _FROM_LISTS and shape in (SMALL, MEDIUM):
                listed = partial(_from_lists, job, inputs)
                yield case(job=name, interface="lists", candidates=listed)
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
