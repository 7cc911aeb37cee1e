"""Whole ragged tensors in stock ops: the operands that layout.py passes, read back as rows."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.portable import under_xla
from tensorflow_ragged_ext._core.segments import EqualRows, Rows
from tensorflow_ragged_ext._core.stock import count_of, dims, require, reshaped, same


class Nested:
    """Flat values, and for each dimension the rows that its items make. Dimension 0 is one row."""

    def __init__(
        self,
        name: str,
        values: tf.Tensor,
        splits: Sequence[tf.Tensor] = (),
        lengths: Sequence[int] = (),
    ) -> None:
        self.name, self.values, self.ragged_rank = name, values, len(splits)
        sizes = dims(values)
        counts = [*(count_of(each) - 1 for each in splits), *sizes[:1]]
        self.levels: list[Any] = [EqualRows([], count) for count in counts[:1]]
        for each, length, items in zip(splits, lengths, counts[1:], strict=True):
            rows = Rows.checked(each, items, name)
            if length >= 0:
                given, rows = rows, EqualRows([rows.count], length)
                message = f"{name} has a row that lacks its uniform length, {length}"
                self.values = require(_are_same(given, rows), message, self.values)
            elif not tf.executing_eagerly():
                with tf.control_dependencies([rows.splits]):
                    self.values = tf.identity(self.values)
            self.levels.append(rows)
        for size in sizes[1:]:
            self.levels.append(EqualRows([self.levels[-1].items], size))

    def flat(self, depth: int) -> tf.Tensor:
        """The values with the items of dimension `depth` first. The later ones must be uniform."""
        item = [level.length for level in self.levels[depth + 1 :]]
        return reshaped(self.values, [self.levels[depth].items, *item])

    def matches(self, levels: Sequence[Rows]) -> Any:
        """Whether the first dimensions have these rows."""
        verdicts = [_are_same(*pair) for pair in zip(self.levels, levels, strict=False)]
        unknown = [verdict for verdict in verdicts if verdict is not True]
        return tf.reduce_all(unknown) if unknown else True


def read_operands(
    names: Sequence[str],
    values: Sequence[tf.Tensor],
    splits: Sequence[tf.Tensor],
    ragged_ranks: Sequence[int],
    row_lengths: Sequence[int],
) -> list[Nested]:
    operands, first = [], 0
    for name, flat, rank in zip(names, values, ragged_ranks, strict=True):
        own = slice(first, first := first + rank)
        operands.append(Nested(name, flat, splits[own], row_lengths[own]))
    return operands


def agreed(operands: Sequence[Nested], depth: int) -> list[Rows]:
    """The rows of the first `depth` dimensions. Reading operands with other rows fails."""
    first = operands[0]
    for other in operands[1:]:
        message = f"the sizes or row lengths of {first.name} and {other.name} differ"
        holds = other.matches(first.levels[:depth])
        other.values = require(holds, message, other.values)
        first.values = require(holds, message, first.values)
    return first.levels[:depth]


def _are_same(first: Rows, second: Rows) -> Any:
    if under_xla():
        return True
    if isinstance(first, EqualRows) and isinstance(second, EqualRows):
        return same(first.length, second.length)
    shared = tf.minimum(first.count, second.count) + 1
    equal = tf.reduce_all(tf.equal(first.splits[:shared], second.splits[:shared]))
    return equal & same(first.count, second.count)
