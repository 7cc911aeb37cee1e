"""The jobs along other axes than the innermost ragged one, and along several at once."""

from collections.abc import Callable
from typing import Any

import awkward as ak
import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks.ragged_inputs import Shape
from benchmarks.ragged_jobs import Job


def _floats(shape: Shape) -> bool:
    return shape.dtype == "float32"


def _plain(shape: Shape) -> bool:
    return _floats(shape) and shape.plain


def _nested(shape: Shape) -> bool:
    return shape.group > 0


def _wide(shape: Shape) -> bool:
    return bool(shape.inner)


def _rank_3(shape: Shape) -> bool:
    return not shape.plain


def _reduction(name: str, axis: Any, takes: Callable[[Shape], bool]) -> Job:
    ours, stock = getattr(rx, f"reduce_{name}"), getattr(tf, f"reduce_{name}")

    def awkward(x: Any) -> Any:
        for one in reversed(axis) if isinstance(axis, list) else [axis]:
            x = getattr(ak, name)(x, axis=one)
        return x

    return Job(("x",), lambda x: ours(x, axis), lambda x: stock(x, axis), awkward, takes=takes)


def jobs(given: Shape) -> dict[str, Job]:
    table = {
        "reduce_sum on axis 0": _reduction("sum", 0, _floats),
        "reduce_max on axis 0": _reduction("max", 0, _plain),
        "reduce_sum on axis 1": _reduction("sum", 1, _nested),
        "reduce_mean on axis 1": _reduction("mean", 1, _nested),
        "reduce_sum on the dense axis": _reduction("sum", 2, _wide),
        "reduce_sum on axes 1 and 2": _reduction("sum", [1, 2], _rank_3),
        "reduce_max on axes 1 and 2": _reduction("max", [1, 2], _rank_3),
        "reduce_sum on axes 0 and 2": _reduction("sum", [0, 2], _rank_3),
        "argmax on axis 0": Job(
            ("x",),
            lambda x: rx.argmax(x, 0),
            awkward=lambda x: ak.argmax(x, 0, mask_identity=False),
            takes=lambda shape: _plain(shape) and shape.mean == 20,
        ),
        "concat on axis 1": Job(
            ("x", "twin"),
            lambda x, y: rx.concat([x, y], 1),
            lambda x, y: tf.concat([x, y], 1),
            lambda x, y: ak.to_packed(ak.concatenate([x, y], 1)),
            takes=_nested,
        ),
        "slice_rows on axis 1": Job(
            ("x",),
            lambda x: rx.slice_rows(x, -5, axis=1),
            lambda x: x[:, -5:],
            lambda x: ak.to_packed(x[:, -5:]),
            takes=_nested,
        ),
        "reverse on axis 1": Job(
            ("x",),
            lambda x: rx.reverse(x, [1]),
            lambda x: tf.reverse(x, [1]),
            lambda x: ak.to_packed(x[:, ::-1]),
            takes=_nested,
        ),
    }
    for job in table.values():
        job.in_graphs = False
        if given.huge:
            job.awkward = None  # On axis 0 it takes time by the rows times the longest.
    return table
