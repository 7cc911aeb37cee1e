"""Rows in stock ops: row ids, positions, and reductions that keep each row to itself."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.internals import by_runtime, is_recorded
from tensorflow_ragged_ext._core.portable import under_xla
from tensorflow_ragged_ext._core.stock import (
    Count,
    as_column,
    count_of,
    dims,
    gather,
    in_doubling_steps,
    require,
    reshaped,
    result_size,
    same,
    times,
)

#: This many float32 terms can be added one after another with little drift.
SHORT = 1024


class Rows:
    """`items` items in `count` rows. All its tensors are int32, and are made when first used.

    The methods take flat values, `[items, ...]`, or one item for each row, `[count, ...]`.
    """

    def __init__(self, splits: tf.Tensor, items: Count) -> None:
        """Trusts the splits. Those of users go through `checked`."""
        self.splits, self.items = tf.cast(splits, tf.int32), items
        self.count: Count = count_of(splits) - 1

    @staticmethod
    def checked(splits: tf.Tensor, items: Count, name: str = "input") -> Rows:
        return Rows(checked_by(splits, items, name, splits), items)

    @staticmethod
    def of_lengths(lengths: tf.Tensor, items: Count = None) -> Rows:
        """Pass `items` if it follows from shapes, since XLA can compile nothing else."""
        if items is None:
            items = result_size(tf.reduce_sum(tf.cast(lengths, tf.int64)))
        lengths = tf.cast(lengths, tf.int32)
        rows = Rows(running_total(lengths), items)
        rows.lengths = lengths
        return rows

    @cached_property
    def starts(self) -> tf.Tensor:
        return self.splits[:-1]

    @cached_property
    def limits(self) -> tf.Tensor:
        return self.splits[1:]

    @cached_property
    def lengths(self) -> tf.Tensor:
        return self.limits - self.starts

    @cached_property
    def longest(self) -> tf.Tensor:
        return tf.maximum(tf.reduce_max(self.lengths), 0)

    @cached_property
    def ids(self) -> tf.Tensor:
        """Each item's row."""
        return self.counting_from(self.starts + tf.range(self.count)) - tf.range(self.items)

    @cached_property
    def positions(self) -> tf.Tensor:
        """Each item's index in its row."""
        return self.counting_from(0)

    def counting_from(self, firsts: Any) -> tf.Tensor:
        """Numbers each row's items from its entry of `firsts`: the plan of an interval copy."""
        return self._ranges(tf.convert_to_tensor(firsts, tf.int32))

    def spread_indices(self, of_rows: tf.Tensor) -> tf.Tensor:
        """As `spread` for an int32 vector, without row ids."""
        firsts = tf.cast(of_rows, tf.int64) + tf.cast(self.starts, tf.int64)
        return self._ranges(firsts) - tf.range(self.items)

    def spread(self, of_rows: tf.Tensor) -> tf.Tensor:
        """Gives each item what its row has."""
        if self._needs_blocks(of_rows) and (under_xla() or is_recorded()):
            # The gradient then adds up in blocks, as `sum` does.
            ids, blocks = self._blocks
            return gather(gather(of_rows, blocks.ids), ids)
        return gather(of_rows, self.ids)

    def sum(self, values: tf.Tensor) -> tf.Tensor:
        """Widen half types first."""
        if not self._needs_blocks(values):
            return _sorted_sum(values, self.ids, self.count)
        ids, blocks = self._blocks
        return _sorted_sum(_sorted_sum(values, ids, blocks.items), blocks.ids, self.count)

    def mean(self, values: tf.Tensor) -> tf.Tensor:
        """An empty row gives 0."""
        divisors = tf.cast(tf.maximum(self.lengths, 1), values.dtype)
        return self.sum(values) / as_column(divisors, values)

    def peak(self, values: tf.Tensor) -> tf.Tensor:
        """A quick maximum to subtract before `exp`, with no gradient. It may pass over NaNs."""
        return tf.math.unsorted_segment_max(tf.stop_gradient(values), self.ids, self.count)

    def extreme(self, values: tf.Tensor, largest: bool = True) -> tf.Tensor:
        """Each row's largest or smallest value, or NaN if it has one. See `or_empty`."""
        reduce = tf.math.unsorted_segment_max if largest else tf.math.unsorted_segment_min
        found = reduce(values, self.ids, self.count)
        if not values.dtype.is_floating:
            return found
        # The stock op may pass over NaNs, and starts from a finite number.
        is_reached = values >= values.dtype.min if largest else values <= values.dtype.max
        kinds = tf.cast(is_reached, tf.int32) + 2 * tf.cast(tf.not_equal(values, values), tf.int32)
        kind = tf.math.unsorted_segment_max(kinds, self.ids, self.count)
        # -inf for kind 0 and NaN for 2. TFLite's converter would make an infinite constant finite.
        odd = tf.math.log(-tf.cast(kind, values.dtype))
        return tf.where(tf.equal(kind, 1), found, odd if largest else -odd)

    def scan(self, values: tf.Tensor, exclusive: bool = False) -> tf.Tensor:
        """Running sums. Only for integers is it exact to subtract what earlier rows have added."""
        if values.dtype.is_integer:
            before = tf.cumsum(values, exclusive=True)
            within = before - gather(before, self.spread_indices(self.starts))
            return within if exclusive else within + values
        positions = as_column(self.positions, values)

        def earlier(distance: Any, sums: tf.Tensor) -> tf.Tensor:
            shifted = tf.concat([sums[:distance], sums[:-distance]], 0)
            return tf.where(positions >= distance, shifted, tf.zeros([], sums.dtype))

        first = earlier(1, values) if exclusive else values
        return in_doubling_steps(
            lambda distance, sums: sums + earlier(distance, sums), first, self.longest, self.items
        )

    def or_empty(self, of_rows: tf.Tensor, empty: tf.Tensor) -> tf.Tensor:
        """Puts a scalar in the place of the empty rows' results."""
        return tf.where(as_column(self.lengths > 0, of_rows), of_rows, empty)

    def one_each(self, name: str, given: tf.Tensor) -> tf.Tensor:
        """Checks that an argument is a scalar, or has one entry for each row."""
        fits = given.shape.rank == 0 or same(count_of(given), self.count)
        return require(fits, f"{name} must be a scalar or have one entry for each row", given)

    def per_item(self, flat: tf.Tensor) -> tf.Tensor:
        """Undoes `along` for a result with something for each item."""
        return flat

    def per_row(self, flat: tf.Tensor) -> tf.Tensor:
        """Undoes `along` for a result with something for each row."""
        return flat

    def _ranges(self, firsts: tf.Tensor) -> tf.Tensor:
        """As `counting_from`. With int64 `firsts`, the numbers may wrap around."""
        starts, lengths, items = self.starts, self.lengths, self.items

        def row_by_row() -> tf.Tensor:
            limits = firsts + tf.cast(lengths, firsts.dtype)
            return tf.cast(
                tf.raw_ops.RaggedRange(starts=firsts, limits=limits, deltas=1)[1], tf.int32
            )

        def as_running_sum() -> tf.Tensor:
            offsets = tf.cast(firsts, tf.int32) - starts
            steps = offsets - tf.pad(offsets, [[1, 0]])[:-1]
            at_starts = tf.math.unsorted_segment_sum(steps, starts, items + 1)
            return tf.range(items) + tf.cumsum(at_starts)[:-1]

        # On a CPU, TensorFlow's cumsum takes several times as long as its ranges.
        numbers = by_runtime(row_by_row, as_running_sum)
        numbers.set_shape([items if type(items) is int else None])
        return numbers

    def _needs_blocks(self, values: tf.Tensor) -> bool:
        is_short = type(self.items) is int and self.items <= SHORT
        return bool(values.dtype.is_floating) and not is_short

    @cached_property
    def _blocks(self) -> tuple[tf.Tensor, Rows]:
        """Each item's block, and the rows of blocks. Cuts at even distances keep all sums short."""
        if type(self.items) is int:
            size = int(self.items**0.5) + 64
        else:
            size = tf.cast(tf.sqrt(tf.cast(self.items, tf.float32)), tf.int32) + 64
        splits = tf.range(self.count + 1) + self.splits // size
        blocks = Rows(splits, self.count + self.items // size)
        return self.ids + tf.range(self.items) // size, blocks


class EqualRows(Rows):
    """The rows of a dense axis of size `length`, after dimensions of the sizes `outer`."""

    def __init__(self, outer: Sequence[Count], length: Count) -> None:
        self.outer, self.length = [*outer], length
        self.count = times(outer)
        self.items = self.count * length
        self._is_short = type(length) is int and 0 < length <= SHORT

    @cached_property
    def splits(self) -> tf.Tensor:
        return tf.range(self.count + 1) * self.length

    @cached_property
    def positions(self) -> tf.Tensor:
        return tf.tile(tf.range(self.length), [self.count])

    def spread(self, of_rows: tf.Tensor) -> tf.Tensor:
        if not self._is_short or of_rows.dtype in (tf.float16, tf.bfloat16):
            return super().spread(of_rows)
        item = dims(of_rows)[1:]
        copies = tf.tile(tf.expand_dims(of_rows, 1), [1, self.length, *[1] * len(item)])
        return reshaped(copies, [self.items, *item])

    def sum(self, values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self._stacked(values), 1) if self._is_short else super().sum(values)

    def peak(self, values: tf.Tensor) -> tf.Tensor:
        if type(self.length) is int and self.length == 0:
            return super().peak(values)
        return tf.reduce_max(self._stacked(tf.stop_gradient(values)), 1)

    def per_item(self, flat: tf.Tensor) -> tf.Tensor:
        return reshaped(flat, [*self.outer, self.length, *dims(flat)[1:]])

    def per_row(self, flat: tf.Tensor) -> tf.Tensor:
        return reshaped(flat, [*self.outer, *dims(flat)[1:]])

    def _stacked(self, values: tf.Tensor) -> tf.Tensor:
        return reshaped(values, [self.count, self.length, *dims(values)[1:]])


def _sorted_sum(values: tf.Tensor, ids: tf.Tensor, count: Count) -> tf.Tensor:
    """The sums of `count` segments, whose ids do not fall."""

    def in_any_order() -> tf.Tensor:
        return tf.math.unsorted_segment_sum(values, ids, count)

    def in_order() -> tf.Tensor:
        sums = tf.math.segment_sum(values, ids)
        return tf.pad(sums, [[0, count - count_of(sums)], *[[0, 0]] * (values.shape.rank - 1)])

    # A choice would make the gradient's graph much larger.
    if is_recorded() or not values.dtype.is_floating:
        return in_any_order()
    sums = by_runtime(in_order, in_any_order)
    sums.set_shape([count if type(count) is int else None, *values.shape[1:]])
    return sums


def along(
    values: tf.Tensor, splits: Sequence[tf.Tensor], axis: int = 0, name: str = "input"
) -> tuple[tf.Tensor, Rows]:
    """The flat values and checked rows that an op's `values`, `splits` and `axis` describe."""
    if splits:
        return values, Rows.checked(splits[0], count_of(values), name)
    sizes = dims(values)
    rows = EqualRows(sizes[:axis], sizes[axis])
    return reshaped(values, [rows.items, *sizes[axis + 1 :]]) if axis else values, rows


def checked_by(splits: tf.Tensor, items: Count, name: str, tensor: tf.Tensor) -> tf.Tensor:
    """Returns `tensor`, once `splits` are known to divide `items` items."""
    if under_xla():
        return tensor
    ends = tf.equal(splits[0], 0) & tf.equal(splits[-1], tf.cast(items, splits.dtype))
    message = f"the row splits of {name} must rise from 0 to the number of values"
    return require(ends & tf.reduce_all(splits[1:] >= splits[:-1]), message, tensor)


def true_places(flags: tf.Tensor, splits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The indices of the true flags, and the number of those before each split."""

    def counted() -> tf.Tensor:
        return running_total(tf.cast(flags, tf.int32))

    if under_xla():
        count = result_size(tf.reduce_sum(tf.cast(flags, tf.int32)), "the values")
        return Rows(counted(), count).ids, gather(counted(), splits)
    places = tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)
    return places, by_runtime(
        lambda: tf.searchsorted(places, splits), lambda: gather(counted(), splits)
    )


def running_total(counts: tf.Tensor) -> tf.Tensor:
    """The splits of rows of these lengths."""
    return tf.cumsum(tf.pad(counts, [[1, 0]]))


def interleave(
    firsts: Sequence[Any], lengths: Sequence[Any], count: Count, items: Count
) -> tuple[tf.Tensor, Rows]:
    """Plans `count` rows that each hold a stretch of the source for every piece in turn.

    A piece's first index and its length are scalars, or one a row. Returns the source's index for
    each of the `items`, and rows that are the pieces.
    """

    def by_row(columns: Sequence[Any]) -> tf.Tensor:
        zeros = tf.zeros([count], tf.int32)
        return tf.reshape(tf.stack([zeros + column for column in columns], 1), [-1])

    pieces = Rows.of_lengths(by_row(lengths), items)
    return pieces.counting_from(by_row(firsts)), pieces
