"""Many examples in each row of one length."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.axis import ragged_rank
from tensorflow_ragged_ext._core.dtypes import require_dense, to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, wants_last
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import stable_order
from tensorflow_ragged_ext._core.portable import lowering, refusal, under_xla
from tensorflow_ragged_ext._core.segments import EqualRows, Rows, running_total
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    numbers_below,
    reshape,
    sizes_of,
)
from tensorflow_ragged_ext._core.stock import (
    MAX_COUNT,
    Count,
    count_of,
    gather,
    gather_or,
    in_doubling_steps,
    require,
)
from tensorflow_ragged_ext._ragged.items import Columns, fill_for, refuse_unknown_keys
from tensorflow_ragged_ext._ragged.spread import sum_to

tf.no_gradient("RaggedExt>PlanExamples")


class PackedExamples(NamedTuple):
    values: AnyTensor
    segment_ids: tf.Tensor
    positions: tf.Tensor


def pack_examples(
    examples: TensorLike,
    length: TensorLike,
    *,
    strategy: str = "best_fit",
    pad_value: TensorLike = None,
    name: str | None = None,
) -> PackedExamples:
    """Puts as many examples as fit into each row of `length`, so that little of it is padding.

    An example that is longer than a row is cut into pieces, each with positions from 0. No item is
    dropped, and no shorter example is cut.

    Examples:
        >>> packed = rx.pack_examples([[1, 2], [3, 4, 5], [6]], 4, strategy="in_order")
        >>> packed.values.numpy().tolist()
        [[1, 2, 0, 0], [3, 4, 5, 6]]
        >>> packed.segment_ids.numpy().tolist(), packed.positions.numpy().tolist()
        ([[1, 1, 0, 0], [1, 1, 1, 2]], [[0, 1, 0, 0], [0, 1, 2, 0]])

    Args:
        examples: A tensor of shape `[examples, items, ...]` and any dtype, or a dict of columns.
        length: The number of items in a packed row.
        strategy: "best_fit" places the longest first, each in the fullest row that has room.
            "in_order" keeps the order, and begins a new row whenever an example does not fit.
        pad_value: By default zero or the empty string. For columns it may be a dict.
        name: A name for the op.

    Returns:
        The named tuple `(values, segment_ids, positions)`, each `[rows, length, ...]`. The ids
            count from 1 in each row. They and the positions are int32, and 0 on padding.

    Raises:
        ValueError: If `length` is not positive, or the items are ragged.
    """
    function = "pack_examples"
    if strategy not in ("best_fit", "in_order"):
        raise ValueError(f'{function}: strategy must be "best_fit" or "in_order", not {strategy!r}')
    has_columns = isinstance(examples, Mapping)
    columns = Columns(function, "examples", examples if has_columns else {None: examples}, 1)
    if any(map(ragged_rank, columns.items.values())):
        raise ValueError(
            f"{function}: an example's items must be dense; merge its ragged dimensions first"
        )
    refuse_unknown_keys(function, "pad_value", pad_value, columns.items)
    length = require_dense(function, "length", to_int64(function, "length", length))
    plan = ops.plan_examples(
        columns.flat, columns.partitions[0].row_splits(), length, strategy == "best_fit"
    )
    packed = {
        key: ops.pack_examples(
            items,
            *plan,
            length,
            fill_for(function, "pad_value", pad_value, items.dtype, key),
            i == 0,
            name=name,
        )
        for i, (key, items) in enumerate(columns.items.items())
    }
    values, *labels = next(iter(packed.values()))
    return PackedExamples(
        {key: each[0] for key, each in packed.items()} if has_columns else values, *labels
    )


@tf.RegisterGradient("RaggedExt>PackExamples")
def _pack_examples(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    """Packing the items' numbers shows where each item of the gradient belongs."""
    values, *plan = list(op.inputs)[:5]
    count, item = length_of(values), sizes_of(values)[1:]
    padding = [tf.convert_to_tensor(count, tf.int64)]
    moved = flatten(ops.pack_examples(numbers_below(count), *plan, padding, False)[0])
    flat = reshape(tf.convert_to_tensor(gradient), chain([length_of(moved)], item))
    like = tf.zeros(chain([count + 1], item), tf.bool)
    sums = add_up(lambda g: ops.take_grad(like, [], moved, [], g), flat)
    gradients = leading(op, sums[:-1])
    if op.get_attr("has_pad_value") and wants_last(op):
        gradients[-1] = sum_to(sums[-1], op.inputs[-1])
    return gradients


def _slots_in_order(pieces: Rows, length: Count) -> tf.Tensor:
    """Finds the pieces that begin a row by following jumps from the first, doubling their reach."""
    ends = pieces.splits + tf.minimum(length, pieces.items - pieces.splits)
    jumps = tf.searchsorted(pieces.splits, ends, side="right") - 1

    def follow(_: tf.Tensor, state: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        begins, jumps = state
        reached = tf.math.unsorted_segment_max(begins, jumps, pieces.count + 1)
        return tf.maximum(begins, reached), gather(jumps, jumps)

    first = tf.pad([1], [[0, pieces.count]])
    begins = in_doubling_steps(follow, (first, jumps), pieces.count)[0][:-1]
    row = tf.cumsum(begins) - 1
    return row * length + pieces.starts - gather(tf.boolean_mask(pieces.starts, begins > 0), row)


def _slots_by_best_fit(pieces: Rows, length: Count) -> tf.Tensor:
    """Places all pieces of a size at once: the fullest row with room takes all that it can."""
    order = stable_order(-pieces.lengths)
    sizes, _, counts = tf.unique_with_counts(gather(pieces.lengths, order))

    def place(i: tf.Tensor, rooms: tf.Tensor, slots: Any) -> tuple[tf.Tensor, tf.Tensor, Any]:
        size, count = sizes[i], counts[i]
        rooms = tf.concat([rooms, tf.fill([(count - 1) // (length // size) + 1], length)], 0)
        fullest = stable_order(rooms)
        taken = Rows(
            tf.minimum(
                running_total(tf.cast(gather(rooms, fullest) // size, tf.int64)),
                tf.cast(count, tf.int64),
            ),
            count,
        )
        row = taken.spread_indices(fullest)
        slots = slots.write(i, (row + 1) * length - gather(rooms, row) + taken.positions * size)
        rooms -= size * tf.math.unsorted_segment_sum(taken.lengths, fullest, count_of(rooms))
        return i + 1, tf.boolean_mask(rooms, rooms < length), slots

    none = tf.zeros([0], tf.int32)
    # The last entry is empty, and is there since an array with no entries cannot be joined.
    slots = tf.TensorArray(tf.int32, count_of(sizes) + 1, infer_shape=False, element_shape=[None])
    slots = tf.while_loop(
        lambda i, *_: i < count_of(sizes),
        place,
        (0, none, slots.write(count_of(sizes), none)),
        (tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape(None)),
    )[2]
    return gather(slots.concat(), tf.math.invert_permutation(order))


def _checked_length(length: tf.Tensor, items: Count) -> Count:
    """No two rows have so few items that one could hold them, which bounds the result."""
    fits = (length > 0) & (length <= MAX_COUNT - 2 * tf.cast(items, tf.int64))
    return tf.cast(
        require(fits, "length must be positive, and the result must fit int32 indices", length),
        tf.int32,
    )


@lowering("plan_examples")
def _lower_plan_examples(
    values: tf.Tensor, splits: tf.Tensor, length: Any, best_fit: bool
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    if under_xla():
        raise refusal("the number of packed rows depends on the examples' lengths")
    examples = Rows.checked(splits, count_of(values), "examples")
    length = _checked_length(length, examples.items)
    cuts = Rows.of_lengths((examples.lengths - 1) // length + 1)
    starts = cuts.spread_indices(examples.starts) + cuts.positions * length
    pieces = Rows(tf.concat([starts, [examples.items]], 0), examples.items)
    slots = (_slots_by_best_fit if best_fit else _slots_in_order)(pieces, length)
    order = stable_order(slots)
    slots = gather(slots, order)
    rows = Rows.of_lengths(tf.unique_with_counts(slots // length).count, pieces.count)
    table = tf.stack(
        [gather(pieces.starts, order), gather(pieces.lengths, order), rows.positions + 1], 1
    )
    return tf.concat([slots, [rows.count * length]], 0), table, rows.count


@lowering("pack_examples")
def _lower_pack_examples(
    values: tf.Tensor,
    slots: tf.Tensor,
    pieces: tf.Tensor,
    rows: tf.Tensor,
    length: tf.Tensor,
    pad_value: list[tf.Tensor],
    with_labels: bool,
) -> tuple[Any, Any, Any]:
    packed = EqualRows([tf.cast(rows, tf.int32)], tf.cast(length, tf.int32))
    places = Rows(slots, packed.items)
    starts, sizes, ids = map(places.spread_indices, tf.unstack(tf.cast(pieces, tf.int32), 3, 1))
    is_item = places.positions < sizes
    pad = pad_value[0] if pad_value else tf.zeros([], values.dtype)
    result = packed.per_item(gather_or(values, starts + places.positions, is_item, pad))
    if not with_labels:
        return result, None, None
    return (
        result,
        packed.per_item(tf.where(is_item, ids, 0)),
        packed.per_item(tf.where(is_item, places.positions, 0)),
    )
