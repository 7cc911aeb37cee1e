"""Seeded ragged inputs, in the form that each library takes, and a check of their results."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
import polars as pl
import tensorflow as tf


@dataclass(frozen=True)
class Shape:
    """Row lengths are uniform from 0 to twice the mean."""

    name: str
    rows: int
    mean: int
    filled: float = 1.0
    huge: int = 0
    group: int = 0
    inner: tuple[int, ...] = ()
    dtype: str = "float32"

    @property
    def plain(self) -> bool:
        return not self.group and not self.inner


SMALL = Shape("32 x 20", 32, 20)
MEDIUM = Shape("4,096 x 50", 4096, 50)
LARGE = Shape("200,000 x 20", 200_000, 20)
MILLIONS = [
    LARGE,
    Shape("1,000,000 x 2", 1_000_000, 2),
    Shape("200 x 10,000", 200, 10_000),
    Shape("mostly empty", 1_000_000, 25, filled=0.05),
    Shape("one huge row", 100_000, 2, huge=1_500_000),
    Shape("rank 3", 100_000, 12, group=10),
    Shape("items of 8", 10_000, 15, inner=(8,)),
    Shape("int64", 60_000, 20, dtype="int64"),
    Shape("strings", 55_000, 20, dtype="string"),
]


class Data:
    """Flat values under row splits, converted on demand."""

    def __init__(self, values: Any, splits: list[Any]) -> None:
        self.values, self.splits = values, splits

    @cached_property
    def tf(self) -> Any:
        return tf.RaggedTensor.from_nested_row_splits(self.values, self.splits, validate=False)

    @cached_property
    def ak(self) -> Any:
        text = self.values.dtype == object
        layout = ak.to_layout(self.values.tolist()) if text else ak.contents.NumpyArray(self.values)
        for splits in reversed(self.splits):
            layout = ak.contents.ListOffsetArray(ak.index.Index64(splits), layout)
        return ak.Array(layout)

    @cached_property
    def pl(self) -> Any:
        return pl.Series(ak.to_arrow(self.ak, extensionarray=False))

    def with_values(self, values: Any) -> Data:
        return Data(values, self.splits)


class Dense(Data):
    def __init__(self, values: Any) -> None:
        super().__init__(values, [])

    @cached_property
    def tf(self) -> Any:
        return tf.constant(self.values)

    @cached_property
    def ak(self) -> Any:
        return self.values

    @cached_property
    def pl(self) -> Any:
        return pl.Series(self.values)


class Inputs:
    """The operands of all jobs for one shape."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.rng = shape, np.random.default_rng(0)
        self.axis = 2 if shape.group else 1
        self.outer = []
        if shape.group:
            cuts = np.sort(self.rng.integers(0, shape.rows, shape.rows // shape.group))
            self.outer = [np.concatenate([[0], cuts, [shape.rows]])]
        self.x, self.y = self._draw(), self._draw()
        self.lengths = np.diff(self.x.splits[-1])
        self.count = len(self.x.values)

    def _draw(self) -> Data:
        shape, rng = self.shape, self.rng
        lengths = rng.integers(0, 2 * shape.mean + 1, shape.rows)
        lengths *= rng.random(shape.rows) < shape.filled
        lengths[shape.rows // 3] += shape.huge
        size = (lengths.sum(), *shape.inner)
        values: Any = rng.normal(size=size).astype(np.float32)
        if shape.dtype == "int64":
            values = rng.integers(0, 50_000, size)
        elif shape.dtype == "string":
            words = ["".join(rng.choice(list("etaoinshr"), n)) for n in rng.integers(1, 12, 5000)]
            values = rng.choice(np.array(words, object), size)
        return Data(values, [*self.outer, np.append(0, np.cumsum(lengths))])

    @cached_property
    def twin(self) -> Data:
        """The shape of x, in buffers of its own."""
        return Data(self.x.values[::-1].copy(), [splits.copy() for splits in self.x.splits])

    @cached_property
    def whole(self) -> Data:
        """Whole numbers, on which stock TensorFlow's cumsum is right."""
        return self.x.with_values(np.round(self.x.values))

    @cached_property
    def mask(self) -> Data:
        return self.x.with_values(self.rng.random(self.count) < 0.5)

    @cached_property
    def indices(self) -> Data:
        return self.x.with_values(self.rng.integers(0, np.repeat(self.lengths, self.lengths)))

    @cached_property
    def ids(self) -> Data:
        return self.x.with_values(self.rng.integers(0, 50_000, self.count))

    @cached_property
    def sorted_ids(self) -> Data:
        ids = np.random.default_rng(1).integers(0, 50_000, len(self.y.values))
        rows = np.repeat(np.arange(self.shape.rows), np.diff(self.y.splits[-1]))
        return self.y.with_values(np.sort(rows * 50_000 + ids) % 50_000)

    @cached_property
    def column_of_ids(self) -> Dense:
        return Dense(self.rng.random(50_000, np.float32))

    @cached_property
    def row_numbers(self) -> Dense:
        return Dense(self.rng.integers(0, self.shape.rows, self.shape.rows))

    @cached_property
    def pairs(self) -> Dense:
        rows = np.repeat(np.arange(self.shape.rows), self.lengths)
        return Dense(np.stack([rows, self.indices.values], 1))

    @cached_property
    def padded(self) -> Dense:
        return Dense(self.x.tf.to_tensor().numpy())

    @cached_property
    def column(self) -> Any:
        return self.x.values.ravel()[np.arange(len(self.x.splits[0]) - 1) % self.count]


def _flat(result: Any) -> tuple[Any, list[Any]]:
    """The values, with 0 for a missing one, and the row lengths."""
    if isinstance(result, tf.IndexedSlices):
        result = tf.convert_to_tensor(result)
    if isinstance(result, pl.Series):
        result = ak.from_arrow(result.to_arrow())
    if not isinstance(result, ak.Array):
        ragged = isinstance(result, tf.RaggedTensor)
        lengths = [result.row_lengths().numpy()] if ragged else []
        values = result.flat_values if ragged else result
        return (_text(values) if values.dtype == tf.string else np.ravel(values)), lengths
    lengths = [ak.to_numpy(ak.ravel(ak.num(result, 1)))] if result.ndim > 1 else []
    if "string" in str(result.type):
        words = pl.Series(ak.to_arrow(ak.flatten(result, None), extensionarray=False))
        return np.frombuffer(words.str.join(" ").item().encode(), np.uint8), lengths
    return ak.to_numpy(ak.flatten(ak.fill_none(result, 0, axis=-1), None)), lengths


def _text(words: tf.Tensor) -> Any:
    """One array of bytes, since a Python object for each word would take seconds."""
    return np.frombuffer(tf.strings.reduce_join(words, separator=" ").numpy(), np.uint8)


def assert_same(ours: Any, theirs: Any) -> None:
    several = isinstance(ours, tuple)
    for a, b in zip(ours, theirs, strict=True) if several else [(ours, theirs)]:
        (values, lengths), (their_values, their_lengths) = _flat(a), _flat(b)
        if lengths and their_lengths:
            assert np.array_equal(lengths[0], their_lengths[0]), "the row lengths differ"
        assert values.shape == their_values.shape, "the numbers of values differ"
        differ = values != their_values
        # For an empty row, peers give NaN, an infinity or the end of the range.
        values, their_values = (
            np.where(np.abs(each.astype(float)) < 1e18, each, 0)
            for each in (values[differ], their_values[differ])
        )
        tolerance = 2e-3 if values.dtype.kind == "f" else 0
        np.testing.assert_allclose(values, their_values, rtol=10 * tolerance, atol=tolerance)
