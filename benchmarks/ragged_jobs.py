"""Each ragged job, written the fastest way that we know in each library."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import awkward as ak
import numpy as np
import polars as pl
import tensorflow as tf
import tensorflow_text as text

import tensorflow_ragged_ext as rx
from benchmarks.ragged_inputs import Inputs, Shape, assert_same

Function = Callable[..., Any]


@dataclass
class Job:
    """Each function takes the operands, attributes of Inputs, in its library's form."""

    operands: tuple[str, ...]
    ours: Function
    stock: Function | None = None
    awkward: Function | None = None
    polars: Function | None = None
    others: dict[str, Function] = field(default_factory=dict)
    takes: Callable[[Shape], bool] = lambda shape: True
    check: Callable[[Any, Any], None] = assert_same
    #: Whether it is also timed in tf.function and tf.data.
    in_graphs: bool = True


def _numbers(shape: Shape) -> bool:
    return shape.dtype != "string"


def _floats(shape: Shape) -> bool:
    return shape.dtype == "float32"


def _scalar_items(shape: Shape) -> bool:
    return not shape.inner


def stock_pack(x: Any, length: int = 32) -> Any:
    edge = tf.ones([x.nrows(), 1], x.dtype)
    joined = tf.concat([edge, x[:, : length - 2], 2 * edge], 1)
    mask = tf.sequence_mask(joined.row_lengths(), length)
    return joined.to_tensor(shape=[None, length]), mask, tf.zeros_like(mask, tf.int32)


def _text_pack(x: Any, length: int = 32) -> Any:
    joined, ids = text.combine_segments(text.RoundRobinTrimmer(length - 2).trim([x]), 1, 2)
    return *text.pad_model_inputs(joined, length), text.pad_model_inputs(ids, length)[0]


@cache
def _table() -> tf.Variable:
    with tf.init_scope():
        return tf.Variable(np.random.default_rng(0).normal(size=(50_000, 32)), dtype=tf.float32)


def _table_gradient(pool: Function) -> Function:
    def gradient(ids: Any) -> Any:
        table = _table()
        with tf.GradientTape() as tape:
            pooled = pool(table, ids)
        return tape.gradient(pooled, table, pooled)

    return gradient


def with_gradient(function: Function) -> Function:
    """The job and its gradient for the first operand."""

    def gradient(x: Any, *rest: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(x.flat_values)
            result = tf.nest.flatten(function(x, *rest), expand_composites=True)[0]
        return tf.convert_to_tensor(tape.gradient(result, x.flat_values, result))

    return gradient


def _awkward_softmax(x: Any, axis: int, log: bool) -> Any:
    shifted = x - ak.max(x, axis, keepdims=True, mask_identity=False)
    exponentials = np.exp(shifted)
    sums = ak.sum(exponentials, axis, keepdims=True)
    return shifted - np.log(sums) if log else exponentials / sums


def _awkward_tile(x: Any, axis: int) -> Any:
    return ak.to_packed(ak.concatenate([ak.concatenate([x] * 3, axis)] * 2))


def _stock_log_softmax(x: Any, axis: int) -> Any:
    shifted = x - tf.reduce_max(x, axis, keepdims=True)
    return shifted - tf.math.log(tf.reduce_sum(tf.exp(shifted), axis, keepdims=True))


def _stock_repeat(x: Any) -> Any:
    *outer, splits = x.nested_row_splits
    values = tf.repeat(x.flat_values, 2, 0)
    return tf.RaggedTensor.from_nested_row_splits(values, [*outer, 2 * splits], validate=False)


def _polars_mask(x: Any, mask: Any) -> Any:
    return x.list.gather(mask.list.eval(pl.element().arg_true()))


def jobs(inputs: Inputs) -> dict[str, Job]:
    axis, ones = inputs.axis, [1] * len(inputs.shape.inner)
    multiples = [2, *[1] * (axis - 1), 3, *ones]
    rows = (slice(None),) * axis
    last_ten = (*rows, slice(-10, None))
    table = {
        "tile": Job(
            ("x",),
            lambda x: rx.tile(x, multiples),
            lambda x: tf.tile(x, multiples),
            lambda x: _awkward_tile(x, axis),
            lambda x: pl.concat([x.list.concat([x, x])] * 2, rechunk=True),
        ),
        "concat": Job(
            ("x", "y"),
            lambda x, y: rx.concat([x, y], axis),
            lambda x, y: tf.concat([x, y], axis),
            lambda x, y: ak.to_packed(ak.concatenate([x, y], axis)),
            lambda x, y: x.list.concat(y),
        ),
        "concat rows": Job(
            ("x", "y"),
            lambda x, y: rx.concat([x, y], 0),
            lambda x, y: tf.concat([x, y], 0),
            lambda x, y: ak.to_packed(ak.concatenate([x, y])),
            lambda x, y: pl.concat([x, y], rechunk=True),
        ),
        "stack": Job(
            ("x", "y"),
            lambda x, y: rx.stack([x, y], 1),
            lambda x, y: tf.ragged.stack([x, y], 1),
            lambda x, y: ak.to_packed(ak.concatenate([x[:, None], y[:, None]], 1)),
        ),
        "map by row": Job(
            ("x", "column"),
            lambda x, column: rx.map_values(tf.subtract, x, column),
            lambda x, column: x - column,
            lambda x, column: x - (column[:, None, None] if ones else column),
            lambda x, column: x - column,
            takes=_numbers,
        ),
        "map": Job(
            ("x", "twin"),
            lambda x, y: rx.map_values(tf.add, x, y),
            lambda x, y: tf.ragged.map_flat_values(tf.add, x, y),
            lambda x, y: x + y,
            lambda x, y: x + y,
            takes=_numbers,
        ),
        "pack": Job(
            ("x",),
            lambda x: tuple(rx.pack(x, 32, start=1, end=2)),
            stock_pack,
            takes=lambda shape: shape.plain and _numbers(shape),
        ),
        "pack ids": Job(
            ("ids",),
            lambda x: tuple(rx.pack([x], 32, start=1, end=2)),
            stock_pack,
            others={"TF Text": _text_pack},
            takes=lambda shape: shape.plain and _floats(shape) and shape.rows <= 200_000,
        ),
        "slice_rows": Job(
            ("x",),
            lambda x: rx.slice_rows(x, -10),
            lambda x: x[last_ten],
            lambda x: ak.to_packed(x[last_ten]),
            lambda x: x.list.tail(10),
        ),
        "take_along_axis": Job(
            ("x", "indices"),
            lambda x, indices: rx.take_along_axis(x, indices),
            lambda x, indices: tf.gather(x, indices, batch_dims=axis),
            lambda x, indices: ak.to_packed(x[indices]),
            lambda x, indices: x.list.gather(indices),
        ),
        "boolean_mask": Job(
            ("x", "mask"),
            rx.boolean_mask,
            tf.ragged.boolean_mask,
            lambda x, mask: ak.to_packed(x[mask]),
            _polars_mask,
        ),
        "repeat": Job(("x",), lambda x: rx.repeat(x, 2, axis), _stock_repeat),
        "cumsum": Job(
            ("whole",),
            lambda x: rx.cumsum(x, axis),
            lambda x: tf.cumsum(x, axis),
            polars=lambda x: x.list.eval(pl.element().cum_sum()),
            takes=_numbers,
        ),
        "softmax": Job(
            ("x",),
            lambda x: rx.softmax(x, axis),
            lambda x: tf.nn.softmax(x, axis),
            lambda x: _awkward_softmax(x, axis, False),
            takes=lambda shape: _floats(shape) and _scalar_items(shape),
        ),
        "log_softmax": Job(
            ("x",),
            lambda x: rx.log_softmax(x, axis),
            lambda x: _stock_log_softmax(x, axis),
            lambda x: _awkward_softmax(x, axis, True),
            takes=_floats,
        ),
        "embedding_bag": Job(
            ("ids",),
            lambda ids: rx.embedding_bag(_table(), ids),
            lambda ids: tf.nn.safe_embedding_lookup_sparse(_table(), ids),
            takes=lambda shape: shape.plain and _floats(shape),
        ),
        "embedding_bag, gradient": Job(
            ("ids",),
            _table_gradient(rx.embedding_bag),
            _table_gradient(tf.nn.safe_embedding_lookup_sparse),
            takes=lambda shape: shape.plain and _floats(shape),
        ),
        "sort": Job(
            ("x",),
            lambda x: rx.sort(x, axis),
            awkward=lambda x: ak.sort(x, axis),
            polars=lambda x: x.list.sort(),
            takes=_scalar_items,
        ),
        "argsort": Job(
            ("x",),
            lambda x: rx.argsort(x, axis),
            awkward=lambda x: ak.argsort(x, axis),
            takes=_scalar_items,
        ),
        "top_k": Job(
            ("x",),
            lambda x: rx.top_k(x, 5).values,
            awkward=lambda x: ak.to_packed(ak.sort(x, axis, ascending=False)[(*rows, slice(5))]),
            polars=lambda x: x.list.sort(descending=True).list.head(5),
            takes=_scalar_items,
        ),
        "unique": Job(
            ("x",),
            lambda x: rx.unique(x).values,
            polars=lambda x: x.list.unique(maintain_order=True),
            takes=lambda shape: shape.plain,
        ),
    }
    for name, short in [
        ("sum",) * 2,
        ("mean",) * 2,
        ("max",) * 2,
        ("min",) * 2,
        ("variance", "var"),
    ]:
        table[f"reduce_{name}"] = _reduction(f"reduce_{name}", short, axis)
    for name in ("max", "min"):
        table[f"arg{name}"] = _place_of_extreme(name, axis)
    if inputs.shape.huge:
        # To broadcast, stock TensorFlow pads every row to the longest, which memory cannot hold.
        for name in ("map by row", "softmax", "log_softmax", "take_along_axis", "boolean_mask"):
            table[name].stock = None
    return table


def _reduction(name: str, short: str, axis: int) -> Job:
    ours, stock, awkward = getattr(rx, name), getattr(tf.math, name), getattr(ak, short)
    options = {"ddof": 0} if short == "var" else {}
    return Job(
        ("x",),
        lambda x: ours(x, axis),
        lambda x: stock(x, axis),
        lambda x: awkward(x, axis=axis),
        lambda x: getattr(x.list, short)(**options),
        takes=_numbers,
    )


def _place_of_extreme(name: str, axis: int) -> Job:
    ours, awkward = getattr(rx, f"arg{name}"), getattr(ak, f"arg{name}")
    return Job(
        ("x",),
        lambda x: ours(x, axis),
        awkward=lambda x: awkward(x, axis, mask_identity=False),
        polars=lambda x: getattr(x.list, f"arg_{name}")().cast(pl.Int64).fill_null(-1),
        takes=lambda shape: _numbers(shape) and _scalar_items(shape),
    )
