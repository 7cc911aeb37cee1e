"""Ordering each row."""

from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import positive_axis, ragged_rank
from tensorflow_ragged_ext._core.dtypes import FLOATS, cast_indices, to_int64
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import order_in_rows, sort_keys
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, along
from tensorflow_ragged_ext._core.sizes import with_shape
from tensorflow_ragged_ext._core.stock import as_column, gather, require
from tensorflow_ragged_ext._ragged.align import align_by_row, innermost_rows
from tensorflow_ragged_ext._ragged.rows import Along, resized
from tensorflow_ragged_ext._ragged.spread import OpRows

for _name in ("Argsort", "TopK"):
    tf.no_gradient(f"RaggedExt>{_name}")


class ValuesAndIndices(NamedTuple):
    values: AnyTensor
    indices: AnyTensor


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> AnyTensor:
    """Sorts each row along `axis`, stably.

    NaN is the largest value, the two zeros are equal, and strings sort by bytes. With dense
    dimensions after the axis, each column is sorted on its own, as in `tf.sort`.

    Examples:
        >>> rx.sort([[3, 1, 2], [], [5, 4]]).to_list()
        [[1, 2, 3], [], [4, 5]]

    Args:
        values: Real numbers, bools or strings.
        axis: The innermost ragged axis, or a dense one after it.
        direction: "ASCENDING" or "DESCENDING".
        name: A name for the op.

    Returns:
        A tensor of the same shape.

    Raises:
        TypeError: If the dtype has no order.
        ValueError: If `axis` is an outer one.
    """
    tensor, axis, descending = _read_arguments("sort", values, axis, direction)
    flat, partitions = unpack(tensor)
    outer, flat_axis = [each.row_splits() for each in partitions], axis - len(partitions)
    splits = [outer.pop()] if outer and flat_axis == 0 else []
    return repack(ops.sort(flat, splits, outer, flat_axis, descending, name=name)[0], partitions)


def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = True,
    name: str | None = None,
) -> AnyTensor:
    """The indices that put each row in the order of `sort`.

    Examples:
        >>> rx.argsort([[3, 1, 2], [], [5, 4]]).to_list()
        [[1, 2, 0], [], [1, 0]]

    Args:
        values: Real numbers, bools or strings.
        axis: The innermost ragged axis, or a dense one after it.
        direction: "ASCENDING" or "DESCENDING".
        stable: Has no effect: the sort is always stable.
        name: A name for the op.

    Returns:
        int32 indices into each row, in the shape of `values`.

    Raises:
        TypeError: If the dtype has no order.
        ValueError: If `axis` is an outer one.
    """
    tensor, axis, descending = _read_arguments("argsort", values, axis, direction)
    rows = Along("argsort", "values", tensor, axis)
    return rows.same_shape(
        ops.argsort(rows.values, rows.splits, rows.flat_axis, descending, name=name)
    )


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: tf.DType = tf.int32,
    name: str | None = None,
) -> ValuesAndIndices:
    """The `k` largest values of each innermost row, in the order of `sort`, and their indices.

    Examples:
        >>> values, indices = rx.top_k([[3, 1, 2], [5]], 2)
        >>> values.to_list(), indices.to_list()
        ([[3, 2], [5]], [[0, 2], [0]])

    Args:
        input: Real numbers, bools or strings.
        k: How many to keep: a scalar, or one entry for each row. A shorter row gives all it has.
        sorted: Has no effect: the largest always comes first.
        index_type: `tf.int32` or `tf.int64`.
        name: A name for the op.

    Returns:
        The named tuple `(values, indices)`.

    Raises:
        TypeError: If the dtype has no order.
        ValueError: If `k` is negative.
    """
    tensor, k = ordered("top_k", "input", input, dense_axis=-1), to_int64("top_k", "k", k)
    values, partitions = innermost_rows("top_k", "input", tensor)
    if type(k) is not int and k.shape.rank:
        return _top_k_by_row(values, partitions, k, index_type, name)
    order, splits = ops.top_k(values, partitions[-1].row_splits(), k, name=name)
    order = cast_indices("top_k", order, index_type)
    result = picked("top_k", values, partitions, order, resized(splits, partitions[-1], min, k))
    if isinstance(tensor, tf.RaggedTensor):
        return result
    shape = tf.shape(tensor, tf.int64)
    shape = tf.concat([shape[:-1], [tf.minimum(shape[-1], k)]], 0)
    static = tensor.shape[:-1].concatenate(result.values.shape[-1:])
    return ValuesAndIndices(
        *(with_shape(tf.reshape(part.flat_values, shape), static) for part in result)
    )


def _top_k_by_row(
    values: tf.Tensor,
    partitions: list[Partition],
    k: AnyTensor,
    index_type: tf.DType,
    name: str | None,
) -> ValuesAndIndices:
    """Finds as many as any row wants, and cuts the other rows short."""
    (k,), outer, splits = align_by_row("top_k", {"k": k}, partitions)
    least, most = (ops.reduce(k, [], [], function) for function in ("reduce_min", "reduce_max"))
    # The op refuses a negative count.
    order, kept = ops.top_k(values, splits, tf.where(least < 0, least, most), name=name)
    order, kept = ops.slice(order, kept, 0, k, "top_k")
    order = cast_indices("top_k", order, index_type)
    return picked("top_k", values, [*outer, partitions[-1]], order, new_partition(kept))


def ordered(
    function: str, name: str, value: TensorLike, dense_axis: int | None = None
) -> AnyTensor:
    tensor = convert(function, name, value, None, dense_axis)
    dtype = tensor.dtype
    if not (dtype in FLOATS or dtype is tf.string or dtype.is_integer or dtype is tf.bool):
        raise TypeError(f"{function}: values of dtype {dtype.name} have no order")
    return tensor


def picked(
    function: str,
    values: tf.Tensor,
    partitions: list[Partition],
    indices: tf.Tensor,
    picks: Partition,
) -> ValuesAndIndices:
    """Taking the values at their indices gives them a gradient."""
    taken = ops.take(
        values, [partitions[-1].row_splits()], indices, [picks.row_splits()], [], caller=function
    )
    partitions = [*partitions[:-1], picks]
    return ValuesAndIndices(repack(taken, partitions), repack(indices, partitions))


def _read_arguments(
    function: str, values: TensorLike, axis: int, direction: str
) -> tuple[AnyTensor, int, bool]:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(
            f'{function}: direction must be "ASCENDING" or "DESCENDING", not {direction!r}'
        )
    tensor = ordered(function, "values", values)
    axis = positive_axis(function, "values", tensor, axis)
    if axis < ragged_rank(tensor):
        raise ValueError(
            f"{function}: axis must be the innermost ragged one, {ragged_rank(tensor)}, "
            f"or a later one, but is {axis}"
        )
    return tensor, axis, direction == "DESCENDING"


@tf.RegisterGradient("RaggedExt>Sort")
def _sort(op: tf.Operation, gradient: Any, _: Any) -> Gradients:
    rows = OpRows(op)
    taken = (rows.values, rows.splits, op.outputs[1], rows.splits)
    return leading(
        op, add_up(lambda g: ops.take_grad(*taken, g, rows.axis, distinct=True), gradient)
    )


def _flat_order(values: tf.Tensor, rows: Rows, descending: bool) -> tf.Tensor:
    keys = sort_keys(values)
    return order_in_rows(rows, -1 - keys if descending else keys)


def _in_rows(order: tf.Tensor, rows: Rows) -> tf.Tensor:
    return rows.per_item(order - as_column(rows.spread_indices(rows.starts), order))


@lowering("sort")
def _lower_sort(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    outer_splits: list[tf.Tensor],
    axis: int,
    descending: bool,
) -> tuple[tf.Tensor, tf.Tensor]:
    if outer_splits:
        values = ops.check_rows(values, outer_splits + splits, "values", not splits, "sort")
    flat, rows = along(values, splits, axis, "values")
    order = _flat_order(flat, rows, descending)
    return rows.per_item(gather(flat, order)), _in_rows(order, rows)


@lowering("argsort")
def _lower_argsort(
    values: tf.Tensor, splits: list[tf.Tensor], axis: int, descending: bool
) -> tf.Tensor:
    flat, rows = along(values, splits, axis, "values")
    return _in_rows(_flat_order(flat, rows, descending), rows)


@lowering("top_k")
def _lower_top_k(values: tf.Tensor, splits: tf.Tensor, k: tf.Tensor) -> Any:
    k = require(k >= 0, "k must not be negative", k)
    return ops.slice(_lower_argsort(values, [splits], 0, True), splits, 0, k, "top_k")
