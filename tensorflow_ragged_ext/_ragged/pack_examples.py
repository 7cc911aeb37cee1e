"""Many examples in each row of one length."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.axis import ragged_rank
from tensorflow_ragged_ext._core.dtypes import require_dense, to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, wants_last
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    numbers_below,
    reshape,
    sizes_of,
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
