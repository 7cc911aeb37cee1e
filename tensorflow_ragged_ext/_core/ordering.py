"""Sorting, searching and comparing within rows, in stock ops and in the kernels' order."""

import tensorflow as tf

from tensorflow_ragged_ext._core.internals import by_runtime
from tensorflow_ragged_ext._core.segments import EqualRows, Rows
from tensorflow_ragged_ext._core.stock import (
    count_of,
    dims,
    gather,
    gather_or,
    in_doubling_steps,
    reshaped,
    times,
)


def sort_keys(values: tf.Tensor) -> tf.Tensor:
    """int32 or int64 keys in the values' order. NaNs are equal and last, and the zeros equal."""
    dtype = values.dtype
    if dtype is tf.string:
        return tf.reshape(_string_ranks(tf.reshape(values, [-1])), tf.shape(values))
    keys = tf.int64 if dtype.size == 8 else tf.int32
    if dtype in (tf.uint32, tf.uint64):
        return tf.bitwise.bitwise_xor(tf.bitcast(values, keys), tf.constant(keys.min, keys))
    if not dtype.is_floating:
        return tf.cast(values, keys)
    bits = tf.bitcast(
        tf.cast(tf.stop_gradient(values), tf.float64 if dtype.size == 8 else tf.float32), keys
    )
    signed = tf.where(bits < 0, keys.min - bits, bits)
    return tf.where(tf.not_equal(values, values), tf.constant(keys.max, keys), signed)


def stable_order(keys: tf.Tensor) -> tf.Tensor:
    """The indices that sort signed integers along the last axis."""
    return tf.math.top_k(-1 - keys, dims(keys)[-1]).indices


def inverted(order: tf.Tensor) -> tf.Tensor:
    """As `tf.math.invert_permutation`, which TFLite lacks."""
    count = count_of(order)
    return tf.math.unsorted_segment_sum(tf.range(count), tf.cast(order, tf.int32), count)


def order_in_rows(rows: Rows, keys: tf.Tensor) -> tf.Tensor:
    """The flat indices that sort each row, and each column of its items, stably."""
    item = dims(keys)[1:]
    columns = tf.transpose(reshaped(keys, [rows.items, times(item)]))
    if isinstance(rows, EqualRows):
        order = stable_order(reshaped(columns, [times(item), rows.count, rows.length]))
        order = tf.reshape(order + tf.expand_dims(rows.starts, 1), tf.shape(columns))
    elif keys.dtype is tf.int32:
        order = stable_order(_paired(rows.ids, columns))
    else:
        order = _wide_order(rows.ids, columns)
    return reshaped(tf.transpose(order), [rows.items, *item])


def _wide_order(ids: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """Orders by row ids, and then by int64 keys, which leave no room for them."""

    def in_two_sorts() -> tf.Tensor:
        order = stable_order(columns)
        return tf.gather(order, stable_order(gather(ids, order)), batch_dims=1)

    def by_half_of_each_key() -> tf.Tensor:
        low, high = (tf.cast(each, tf.int32) for each in (columns, columns // 2**32))
        is_narrow = tf.reduce_all(tf.equal(tf.cast(low, tf.int64), columns))
        order = stable_order(_paired(ids, tf.where(is_narrow, low, high)))
        keys = tf.gather(columns, order, batch_dims=1)
        is_sorted = tf.reduce_all((keys[:, 1:] >= keys[:, :-1]) | (ids[1:] > ids[:-1]))
        return tf.cond(is_sorted, lambda: order, in_two_sorts)

    return by_runtime(by_half_of_each_key, in_two_sorts)


def search_rows(
    rows: Rows, keys: tf.Tensor, asked: Rows, queries: tf.Tensor, right: bool
) -> tf.Tensor:
    """The flat index at which each query would go into its own row of the sorted keys."""
    keys = tf.pad(keys, [[0, 1]])

    def halve(_: tf.Tensor, bounds: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        low, high = bounds
        middle = low + (high - low) // 2
        key = tf.gather(keys, middle)
        is_after = key <= queries if right else key < queries
        return tf.where(is_after, tf.minimum(middle + 1, high), low), tf.where(
            is_after, high, middle
        )

    bounds = asked.spread_indices(rows.starts), asked.spread_indices(rows.limits)
    return in_doubling_steps(halve, bounds, rows.longest + 1)[0]


def first_equals(rows: Rows, values: tf.Tensor) -> tf.Tensor:
    """For each item, the flat index of the first in its row that equals it as a whole."""
    codes = tf.reshape(values if values.dtype is tf.string else sort_keys(values), [-1])
    if codes.dtype is not tf.int32:
        codes = tf.unique(codes).idx
    if values.shape.rank > 1:
        # The first column serves where the items have no elements.
        table = tf.pad(reshaped(codes, [rows.items, times(dims(values)[1:])]), [[0, 0], [1, 0]])
        codes = tf.raw_ops.UniqueV2(x=table, axis=[0]).idx
    groups = tf.unique(_paired(rows.ids, codes)).idx
    return gather(tf.math.unsorted_segment_min(tf.range(rows.items), groups, rows.items), groups)


def _paired(major: tf.Tensor, minor: tf.Tensor) -> tf.Tensor:
    return tf.cast(major, tf.int64) * 2**32 + tf.cast(minor, tf.int64)


def _string_ranks(strings: tf.Tensor) -> tf.Tensor:
    """No stock op orders strings. Ranking pairs of bytes, then pairs of those and so on, does."""

    def halve(symbols: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        words, halves = Rows.of_lengths(lengths), Rows.of_lengths((lengths + 1) // 2)
        left = halves.counting_from(words.starts) + halves.positions
        right = gather_or(
            symbols, left + 1, left + 1 < halves.spread_indices(words.limits), tf.constant(0)
        )
        pairs, index = tf.unique(_paired(gather(symbols, left), right))
        return gather(tf.math.invert_permutation(stable_order(pairs)), index) + 1, halves.lengths

    distinct, index = tf.unique(strings)
    symbols = tf.cast(tf.io.decode_raw(tf.strings.reduce_join(distinct, 0), tf.uint8), tf.int32) + 1
    symbols, lengths = tf.while_loop(
        lambda _, lengths: tf.reduce_any(lengths > 1),
        halve,
        (symbols, tf.strings.length(distinct)),
        (tf.TensorShape([None]), tf.TensorShape([None])),
    )
    return gather(gather_or(symbols, tf.cumsum(lengths) - 1, lengths > 0, tf.constant(0)), index)
