"""The jobs that search, sample, regroup and convert rows, in each library that can do them."""

from typing import Any

import awkward as ak
import numpy as np
import polars as pl
import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks.ragged_inputs import Shape
from benchmarks.ragged_jobs import Job

IDS = 50_000
_SEED = np.array([1, 2])


def _is_plain_floats(shape: Shape) -> bool:
    return shape.plain and shape.dtype == "float32" and not shape.huge and shape.filled == 1


def _rows(values: Any, splits: Any) -> Any:
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def _keys(ids: Any) -> Any:
    """Ids that differ between rows, so that flat ops can work on all rows at once."""
    return ids.value_rowids() * IDS + ids.values


def _stock_isin(elements: Any, tests: Any) -> Any:
    numbers = tf.unique(tf.concat([_keys(tests), _keys(elements)], 0)).idx
    count = tf.size(tests.values)
    return elements.with_values(numbers[count:] <= tf.reduce_max(numbers[:count]))


def _stock_searchsorted(ordered: Any, values: Any) -> Any:
    found = tf.searchsorted(_keys(ordered), _keys(values), out_type=tf.int64)
    return values.with_values(found - tf.repeat(ordered.row_starts(), values.row_lengths()))


def _stock_shuffle(x: Any) -> Any:
    keys = tf.cast(x.value_rowids(), tf.float64) + tf.random.stateless_uniform(
        tf.shape(x.values), _SEED, dtype=tf.float64
    )
    return x.with_values(tf.gather(x.values, tf.argsort(keys)))


def _awkward_shuffle(x: Any) -> Any:
    keys = ak.unflatten(np.random.default_rng(0).random(len(x.layout.content)), ak.num(x))
    return ak.to_packed(x[ak.argsort(keys)])


def _stock_negatives(ids: Any) -> Any:
    """Draws again wherever a draw is excluded."""
    keys, rows = tf.sort(_keys(ids)), tf.range(ids.nrows())[:, None] * IDS

    def is_excluded(drawn: Any) -> Any:
        flat = tf.reshape(drawn + rows, [-1])
        found = tf.gather(tf.pad(keys, [[0, 1]], constant_values=-1), tf.searchsorted(keys, flat))
        return tf.reshape(found == flat, tf.shape(drawn))

    def draw() -> Any:
        return tf.random.uniform([ids.nrows(), 8], 0, IDS, tf.int64)

    return tf.while_loop(
        lambda d: tf.reduce_any(is_excluded(d)),
        lambda d: [tf.where(is_excluded(d), draw(), d)],
        [draw()],
    )[0]


def _stock_windows(x: Any, size: int = 8, step: int = 4) -> Any:
    lengths = x.row_lengths()
    numbers = tf.ragged.range(
        tf.where(lengths > 0, 1 + (tf.maximum(lengths - size, 0) + step - 1) // step, 0)
    )
    rows = numbers.value_rowids()
    starts = tf.gather(x.row_starts(), rows) + step * numbers.values
    items = tf.ragged.range(starts, tf.minimum(starts + size, tf.gather(x.row_limits(), rows)))
    return numbers.with_values(items.with_values(tf.gather(x.values, items.values)))


def _stock_split(x: Any, starts: Any) -> Any:
    flags = tf.pad(starts.values, [[0, 1]])
    flags = tf.tensor_scatter_nd_update(
        flags, x.row_splits[:, None], tf.ones_like(x.row_splits, tf.bool)
    )
    inner = tf.where(flags)[:, 0]
    return _rows(_rows(x.values, inner), tf.searchsorted(inner, x.row_splits, out_type=tf.int64))


def _stock_logsumexp(x: Any) -> Any:
    rows, count = x.value_rowids(), x.nrows()
    peaks = tf.math.unsorted_segment_max(x.values, rows, count)
    return peaks + tf.math.log(
        tf.math.unsorted_segment_sum(tf.exp(x.values - tf.gather(peaks, rows)), rows, count)
    )


def _lengths_only(ours: Any, theirs: Any) -> None:
    """For random results."""
    assert (ours.shape[0] or 0) == (theirs.shape[0] if hasattr(theirs, "shape") else len(theirs))


def jobs() -> dict[str, Job]:
    table = {
        "gather": Job(
            ("column_of_ids", "ids"),
            lambda table, ids: rx.gather(table, ids),
            lambda table, ids: tf.gather(table, ids),
        ),
        "gather rows": Job(
            ("x", "row_numbers"),
            lambda x, i: rx.gather(x, i),
            lambda x, i: tf.gather(x, i),
            lambda x, i: ak.to_packed(x[i]),
            lambda x, i: x.gather(i),
        ),
        "gather_nd": Job(
            ("x", "pairs"),
            rx.gather_nd,
            lambda x, i: tf.gather_nd(x, i),
            lambda x, i: x[i[:, 0], i[:, 1]],
        ),
        "reverse": Job(
            ("x",),
            lambda x: rx.reverse(x, [1]),
            lambda x: tf.reverse(x, [1]),
            lambda x: ak.to_packed(x[:, ::-1]),
            lambda x: x.list.reverse(),
        ),
        "where": Job(
            ("mask", "x"),
            lambda c, x: rx.where(c, x, 0.0),
            lambda c, x: x.with_values(tf.where(c.values, x.values, 0.0)),
            lambda c, x: ak.where(c, x, np.float32(0)),
        ),
        "reduce_any": Job(
            ("mask",),
            lambda x: rx.reduce_any(x, 1),
            lambda x: tf.reduce_any(x, 1),
            lambda x: ak.any(x, 1),
            lambda x: x.list.eval(pl.element().any()).list.first(),
        ),
        "reduce_prod": Job(
            ("x",),
            lambda x: rx.reduce_prod(x, 1),
            lambda x: tf.reduce_prod(x, 1),
            lambda x: ak.prod(x, 1),
        ),
        "reduce_std": Job(
            ("x",),
            lambda x: rx.reduce_std(x, 1),
            None,
            lambda x: ak.std(x, axis=1),
            lambda x: x.list.std(ddof=0),
        ),
        "reduce_logsumexp": Job(("x",), lambda x: rx.reduce_logsumexp(x, 1), _stock_logsumexp),
        "positions": Job(
            ("x",),
            rx.positions,
            lambda x: tf.ragged.range(x.row_lengths()),
            lambda x: ak.local_index(x, 1),
            lambda x: pl.int_ranges(x.list.len(), eager=True),
        ),
        "isin": Job(("ids", "sorted_ids"), rx.isin, _stock_isin),
        "searchsorted": Job(("sorted_ids", "ids"), rx.searchsorted, _stock_searchsorted),
        "shuffle": Job(
            ("x",),
            lambda x: rx.shuffle(x, _SEED),
            _stock_shuffle,
            _awkward_shuffle,
            lambda x: x.list.sample(fraction=1.0, shuffle=True),
            check=_lengths_only,
        ),
        "sample_excluding": Job(
            ("ids",),
            lambda x: rx.sample_excluding(x, 8, IDS, _SEED),
            _stock_negatives,
            check=_lengths_only,
        ),
        "split_rows": Job(("x", "mask"), rx.split_rows, _stock_split),
        "windows": Job(("x",), lambda x: rx.windows(x, 8, 4), _stock_windows),
        "from_padded": Job(
            ("padded",),
            lambda x: rx.from_padded(x, padding=0),
            lambda x: tf.RaggedTensor.from_tensor(x, padding=0),
        ),
    }
    for name, job in table.items():
        job.takes, job.in_graphs = _is_plain_floats, False
        if name == "sample_excluding":
            job.takes = lambda shape: _is_plain_floats(shape) and shape.mean < 1000
    return table
