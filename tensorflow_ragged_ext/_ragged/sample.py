"""Random orders and draws, from a stateless seed."""

from collections.abc import Mapping

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import row_axis
from tensorflow_ragged_ext._core.dtypes import cast, require_dense, to_indices, to_int64
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import order_in_rows, search_rows
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import EqualRows, along, running_total
from tensorflow_ragged_ext._core.stock import Count, gather, require, result_size
from tensorflow_ragged_ext._ragged.items import Columns
from tensorflow_ragged_ext._ragged.rows import Along

for _name in ("RandomOrder", "SampleExcluding"):
    tf.no_gradient(f"RaggedExt>{_name}")


def shuffle(input: TensorLike, seed: TensorLike, name: str | None = None) -> AnyTensor:
    """A uniform permutation of each innermost row, which depends on neither threads nor device.

    Examples:
        >>> rx.sort(rx.shuffle([[1, 2, 3], [], [4]], seed=[7, 0])).to_list()
        [[1, 2, 3], [], [4]]

    Args:
        input: A tensor of any dtype, or a dict of columns, which all get the same order.
        seed: Two integers, as for `tf.random.stateless_uniform`. Give each batch another pair.
        name: A name for the op.

    Returns:
        A tensor of the same shape.

    Raises:
        ValueError: If `seed` is not a pair.
    """
    if isinstance(input, Mapping):
        columns = Columns("shuffle", "input", input)
        return columns.restore(shuffle(columns.numbers, seed, name))
    tensor = convert("shuffle", "input", input, None, -1)
    rows = Along("shuffle", "input", tensor, row_axis("shuffle", "input", tensor))
    order = ops.random_order(
        rows.values, rows.splits, _dense("shuffle", "seed", seed), rows.flat_axis
    )
    return rows.same_shape(
        ops.take(
            rows.values,
            rows.splits,
            order,
            rows.splits,
            [],
            rows.flat_axis,
            caller="shuffle",
            name=name,
        )
    )


def sample_excluding(
    excluded: TensorLike,
    count: TensorLike,
    maxval: TensorLike,
    seed: TensorLike,
    name: str | None = None,
) -> AnyTensor:
    """Draws ids for each row, uniformly and with replacement, from those that are not in the row.

    Examples:
        >>> rx.sample_excluding([[0, 2], [1, 0, 1]], 2, maxval=3, seed=[7, 0]).numpy().tolist()
        [[1, 1], [2, 2]]

    Args:
        excluded: Ids, in any order. Repeats, and ids outside `[0, maxval)`, change nothing.
        count: How many to draw for each row.
        maxval: The ids are drawn from `[0, maxval)`.
        seed: Two integers, as for `tf.random.stateless_uniform`. Give each batch another pair.
        name: A name for the op.

    Returns:
        Ids of shape `[rows, count]`: int32 if `excluded` is and `maxval` allows it, or else int64.

    Raises:
        ValueError: If `count` is negative, or `seed` is not a pair.
        tf.errors.InvalidArgumentError: If a row leaves no id to draw.
    """
    function = "sample_excluding"
    ids = to_indices(function, "excluded", convert(function, "excluded", excluded, None, -1))
    if type(maxval) is int and maxval > 2**31:
        ids = cast(ids, tf.int64)
    rows = Along(function, "excluded", ids, row_axis(function, "excluded", ids))
    ordered = ops.sort(rows.values, rows.splits, [], rows.flat_axis, caller=function)[0]
    numbers = [
        _dense(function, *given) for given in (("count", count), ("maxval", maxval), ("seed", seed))
    ]
    return rows.reduced(
        ops.sample_excluding(ordered, rows.splits, *numbers, rows.flat_axis, name=name)
    )


def _dense(function: str, name: str, value: TensorLike) -> tf.Tensor:
    return require_dense(function, name, to_int64(function, name, value))


def _random_words(seed: tf.Tensor, count: Count) -> tf.Tensor:
    """The stream of kernels/core/ragged/sample.h: SplitMix64."""

    def word(number: int) -> tf.Tensor:
        return tf.constant(number, tf.uint64)

    def mix(words: tf.Tensor) -> tf.Tensor:
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            words = tf.bitwise.bitwise_xor(
                words, tf.bitwise.right_shift(words, word(shift))
            ) * word(factor)
        return words

    step, (first, second) = word(0x9E3779B97F4A7C15), tf.unstack(tf.bitcast(seed, tf.uint64), 2)
    return mix(mix(mix(first + step) + second) + tf.cast(tf.range(count) + 1, tf.uint64) * step)


def _high_half_of_product(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    def halves(words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.bitwise.right_shift(words, 32), tf.bitwise.bitwise_and(words, 2**32 - 1)

    (high, low), (other_high, other_low) = halves(first), halves(second)
    carry, middle = halves(high * other_low + halves(low * other_low)[0])
    return high * other_high + carry + halves(low * other_high + middle)[0]


@lowering("random_order")
def _lower_random_order(
    values: tf.Tensor, splits: list[tf.Tensor], seed: tf.Tensor, axis: int
) -> tf.Tensor:
    rows = along(values, splits, axis)[1]
    order = order_in_rows(rows, tf.bitcast(_random_words(seed, rows.items), tf.int64))
    return rows.per_item(order - rows.spread_indices(rows.starts))


@lowering("sample_excluding")
def _lower_sample_excluding(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    count: tf.Tensor,
    maxval: tf.Tensor,
    seed: tf.Tensor,
    axis: int,
) -> tf.Tensor:
    ids, rows = along(tf.cast(values, tf.int64), splits, axis, "excluded")
    if ids.shape.rank > 1:
        raise ValueError(
            f"sample_excluding: the items of excluded must be ids, but have shape {ids.shape[1:]}"
        )
    fits = (maxval > 0) & (maxval - 1 <= values.dtype.max)
    maxval = require(fits, "maxval must be positive, and fit the dtype of excluded", maxval)
    is_new = tf.equal(rows.positions, 0) | tf.not_equal(ids, tf.pad(ids, [[1, 0]])[:-1])
    # The number of distinct excluded ids before each index.
    before = running_total(tf.cast(is_new & (ids >= 0) & (ids < maxval), tf.int64))
    at_start = gather(before, rows.starts)
    allowed = maxval - (gather(before, rows.limits) - at_start)
    allowed = require(allowed > 0, "a row leaves no id below maxval", allowed)
    allowed_below = tf.where(ids < maxval, ids - (before[1:] - 1 - rows.spread(at_start)), maxval)
    allowed_below = tf.where(ids < 0, tf.constant(-1, tf.int64), allowed_below)
    draws = EqualRows([rows.count], result_size(count, "count"))
    words = _random_words(seed, result_size(tf.cast(rows.count, tf.int64) * count, "count"))
    drawn = tf.cast(
        _high_half_of_product(words, tf.cast(draws.spread(allowed), tf.uint64)), tf.int64
    )
    skipped = gather(before, search_rows(rows, allowed_below, draws, drawn, True))
    return rows.per_row(draws.per_item(drawn + skipped - draws.spread(at_start)))
