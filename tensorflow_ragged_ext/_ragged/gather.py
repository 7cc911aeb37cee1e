"""TensorFlow's `gather` and `gather_nd`, with every index checked against its own row."""

from collections.abc import Mapping

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank, positive_axis, static_axis
from tensorflow_ragged_ext._core.dtypes import to_indices
from tensorflow_ragged_ext._core.internals import (
    Partition,
    new_partition,
    repack,
    row_limits,
    unpack,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering, under_xla
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    product,
    reshape,
    sizes_of,
    zeros,
)
from tensorflow_ragged_ext._core.stock import clipped, gather_or, require
from tensorflow_ragged_ext._core.stock import gather as gather_flat
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.items import Columns, Items, take_items
from tensorflow_ragged_ext._ragged.rows import checked
from tensorflow_ragged_ext._ragged.take import drop_axis, take

tf.no_gradient("RaggedExt>Locate")


def gather(
    params: TensorLike,
    indices: TensorLike,
    axis: int | None = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> AnyTensor:
    """Picks items along `axis`, as `tf.gather` does.

    Examples:
        >>> rx.gather(["a", "b", "c"], [[2, 0], [], [1]]).to_list()
        [[b'c', b'a'], [], [b'b']]
        >>> rx.gather([[1, 2], [3]], [[[1], [0, 1]], [[0]]], batch_dims=1).to_list()
        [[[2], [1, 2]], [[3]]]

    Args:
        params: A tensor of any dtype, or a dict of columns.
        indices: Integers, in any ragged or dense shape.
        axis: The axis that they index. By default `batch_dims`.
        batch_dims: How many leading dimensions `params` and `indices` share.
        name: A name for the op.

    Returns:
        `params`, with the dimensions of `indices` after the batch in the place of `axis`.

    Raises:
        ValueError: If `batch_dims` is beyond `axis` or the rank of `indices`.
        tf.errors.InvalidArgumentError: If an index is negative or outside its own row.
    """
    function = "gather"
    indices = to_indices(function, "indices", indices)
    batch_dims = static_axis(function, batch_dims)
    if batch_dims < 0:
        batch_dims += known_rank(function, "indices", indices)
    if isinstance(params, Mapping):
        columns = Columns(function, "params", params, batch_dims if axis is None else axis)
        return columns.restore(gather(columns.numbers, indices, columns.axis, batch_dims, name))
    tensor = convert(function, "params", params)
    axis = positive_axis(function, "params", tensor, batch_dims if axis is None else axis)
    if not 0 <= batch_dims <= min(axis, known_rank(function, "indices", indices) if axis else 0):
        raise ValueError(
            f"{function}: batch_dims is {batch_dims}, but must not be beyond axis {axis} or the "
            f"rank of indices, which has shape {indices.shape}"
        )
    with tf.name_scope(name or function):
        if axis == 0:
            return take_items(function, tensor, checked(function, "indices", indices), [])
        result = _gather_in_rows(tensor, indices, axis, batch_dims)
        if isinstance(tensor, tf.RaggedTensor) or isinstance(indices, tf.RaggedTensor):
            return result
        sizes, shape = sizes_of(tensor), tensor.shape
        result = reshape(
            unpack(result)[0],
            chain(sizes[:axis], sizes_of(indices)[batch_dims:], sizes[axis + 1 :]),
        )
        result.set_shape(shape[:axis] + indices.shape[batch_dims:] + shape[axis + 1 :])
        return result


def _gather_in_rows(tensor: AnyTensor, indices: AnyTensor, axis: int, batch_dims: int) -> AnyTensor:
    """Flattens each row's indices, takes them, and puts their dimensions back."""
    function = "gather"
    if indices.shape.rank == batch_dims:
        flat, partitions = unpack(indices)
        one_each = repack(tf.expand_dims(flat, -1), partitions)
        return drop_axis(_gather_in_rows(tensor, one_each, axis, batch_dims), axis)
    if batch_dims < axis:
        indices = _copy_for_each_row(tensor, indices, axis, batch_dims)
    if indices.shape.rank == axis + 1:
        return take(function, tensor, indices, axis, [], None, from_end=False)
    (flat,), partitions = align(function, {"indices": indices}, indices.shape.rank - 1)
    splits = partitions[axis - 1].row_splits()
    for partition in partitions[axis:]:
        splits = ops.take(partition.row_splits(), [], splits, [], [])
    picks = repack(flat, [*partitions[: axis - 1], new_partition(splits)])
    values, taken = unpack(take(function, tensor, picks, axis, [], None, from_end=False))
    inner = [partition.with_dtype(taken[0].dtype) for partition in partitions[axis - 1 :]]
    return repack(values, [*taken[: axis - 1], *inner, *taken[axis:]])


def _copy_for_each_row(
    tensor: AnyTensor, indices: AnyTensor, axis: int, batch_dims: int
) -> AnyTensor:
    """Gives the indices the dimensions of `params` between the batch and `axis`."""
    function = "gather"
    outline = Items(function, "params", tensor, axis).tensor
    partitions = align(function, {"params": outline}, axis)[1]
    if batch_dims == 0:
        batches, owners = (
            _with_batch(indices),
            zeros(chain([length_of(partitions[0].row_splits()) - 1]), tf.int64),
        )
    else:
        columns = Columns(
            function, "the batch", {"params": tensor, "indices": indices}, batch_dims - 1
        )
        batches, owners = columns.items["indices"], unpack(columns.numbers)[0]
        owners = flatten(owners)
    owners = _inherit(
        owners, partitions[max(batch_dims, 1) - 1 : axis - 1], partitions[axis - 1].row_limits()
    )
    values, inner = unpack(take_items(function, batches, owners, []))
    return repack(values, [each.with_dtype(tf.int64) for each in partitions[: axis - 1] + inner])


def _with_batch(tensor: AnyTensor) -> AnyTensor:
    return tf.expand_dims(checked("gather", "indices", tensor), 0)


def _inherit(numbers: tf.Tensor, partitions: list[Partition], innermost: tf.Tensor) -> tf.Tensor:
    """Hands each row's number down through the partitions. The last divides `innermost`."""
    below = [*(partition.row_limits() for partition in partitions[1:]), innermost]
    for partition, items in zip(partitions, below, strict=False):
        numbers = ops.spread(items, [partition.row_splits()], numbers)
    return numbers


def gather_nd(
    params: TensorLike, indices: TensorLike, batch_dims: int = 0, name: str | None = None
) -> AnyTensor:
    """Picks items by tuples of indices, as `tf.gather_nd` does.

    Examples:
        >>> rx.gather_nd([[1, 2], [], [3]], [[2, 0], [0, 1]]).numpy().tolist()
        [3, 2]

    Args:
        params: A tensor of any dtype.
        indices: Integers. The last dimension holds the tuples, and must be uniform.
        batch_dims: How many leading dimensions `params` and `indices` share.
        name: A name for the op.

    Returns:
        The shape of `indices` with an item of `params` in the place of each tuple.

    Raises:
        ValueError: If the tuples' length is not known when tracing, or is beyond the rank.
        tf.errors.InvalidArgumentError: If an index is negative or outside its own row.
    """
    function = "gather_nd"
    tensor, indices = convert(function, "params", params), _tuples(indices)
    rank, size = known_rank(function, "indices", indices), indices.shape[-1]
    batch_dims = static_axis(function, batch_dims)
    if not 0 <= batch_dims < rank or batch_dims + size > known_rank(function, "params", tensor):
        raise ValueError(
            f"{function}: indices of shape {indices.shape}, with {batch_dims} batch dimensions, "
            f"do not fit params of shape {tensor.shape}"
        )
    with tf.name_scope(name or function):
        flat, outer = unpack(checked(function, "indices", indices))
        tuples = reshape(flat, chain([product(sizes_of(flat)[:-1]), size]))
        numbers = []
        if batch_dims > 0:
            batch = Columns(
                function, "the batch", {"params": tensor, "indices": indices}, batch_dims - 1
            )
            partitions = align(function, {"indices": indices}, rank - 2)[1]
            numbers = [
                _inherit(flatten(unpack(batch.numbers)[0]), partitions[batch_dims - 1 :], tuples)
            ]
        elif size == 0:
            tensor, batch_dims = tf.expand_dims(tensor, 0), 1
            numbers = [zeros(sizes_of(tuples)[:1], tf.int64)]
        levels = Columns(function, "the tensor", {"params": tensor}, batch_dims + size - 1)
        items = [*map(row_limits, levels.partitions), levels.flat]
        for column, axis in enumerate(range(batch_dims, batch_dims + size)):
            splits = [levels.partitions[axis - 1].row_splits()] if axis else []
            numbers = [ops.locate(items[axis], splits, numbers, tuples, column)]
        found = reshape(numbers[0], sizes_of(flat)[:-1])
        found.set_shape(flat.shape[:-1])
        return take_items(function, levels.items["params"], repack(found, outer), [])


def _tuples(value: TensorLike) -> AnyTensor:
    """Makes the last dimension dense, which in a nested list it is only by its lengths."""
    indices = to_indices("gather_nd", "indices", value)
    flat, partitions = unpack(indices)
    if partitions and flat.shape.rank == 1:
        size = partitions[-1].static_uniform_row_length
        splits = tf.get_static_value(partitions[-1].row_splits())
        if (
            size is None
            and splits is not None
            and len(lengths := {*(splits[1:] - splits[:-1])}) == 1
        ):
            size = lengths.pop()
        if size is not None:
            rows = length_of(partitions[-1].row_splits()) - 1
            indices = repack(reshape(flat, chain([rows, int(size)])), partitions[:-1])
    if not indices.shape.rank or indices.shape[-1] is None:
        raise ValueError(
            "gather_nd: the last dimension of indices must be uniform and known when tracing, "
            f"but indices has shape {indices.shape}"
        )
    return indices


@lowering("locate")
def _lower_locate(
    values: tf.Tensor,
    splits: list[tf.Tensor],
    row_numbers: list[tf.Tensor],
    tuples: tf.Tensor,
    column: int,
    axis: int,
) -> tf.Tensor:
    rows, index = along(values, splits, axis, "params")[1], clipped(tuples[:, column])
    start, length = 0, rows.items
    if row_numbers:
        row = tf.cast(row_numbers[0], tf.int32)
        # Only XLA gets here after an index that was outside, for which -1 stands.
        start, length = (
            gather_or(each, row, row >= 0, tf.constant(0))
            if under_xla()
            else gather_flat(each, row)
            for each in (rows.starts, rows.lengths)
        )
    is_inside = (index >= 0) & (index < length)
    found = tf.where(is_inside, start + index, -1) if under_xla() else start + index
    return require(is_inside, "an index is outside its row", found)
