"""Picking items from each row: by slice, index, mask or count."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import require_dense, to_indices, to_int64
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, static_shape, unpack
from tensorflow_ragged_ext._core.layout import (
    Operands,
    align,
    align_outer,
    checked,
    known_rank,
    positive_axis,
    ragged_rank,
    rows_of,
)


def slice_rows(
    input: TensorLike, start: TensorLike = None, stop: TensorLike = None, name: str | None = None
) -> AnyTensor:
    """`row[start:stop]` for each innermost row. A bound is a scalar, or has one entry a row.

    >>> rx.slice_rows([[1, 2, 3], [4]], -2).to_list()
    [[2, 3], [4]]
    >>> rx.slice_rows([[1, 2, 3], [4]], stop=[1, 0]).to_list()
    [[1], []]
    """
    tensor = convert(input)
    bounds = {
        "start": to_int64("slice_rows", "start", 0 if start is None else start),
        "stop": to_int64("slice_rows", "stop", 2**63 - 1 if stop is None else stop),
    }
    values, partitions = unpack(tensor)
    if not partitions:
        axis = positive_axis("slice_rows", "input", tensor, -1)
        if axis == 0:
            for key, bound in bounds.items():
                if type(bound) is not int and bound.shape.rank:
                    raise ValueError(f"slice_rows: input is one row, so {key} must be a scalar")
        if axis == 0 or all(_is_scalar(bound) for bound in bounds.values()):
            return _slice_dense(tensor, bounds["start"], bounds["stop"], name)
        (values,), partitions = align("slice_rows", {"input": tensor}, axis)
    outer = partitions[:-1]
    for key, bound in bounds.items():
        if type(bound) is not int and outer and bound.shape.rank not in (None, 0, 1):
            named = {"the rows of input": rows_of(partitions), key: bound}
            (_, bounds[key]), outer = align("slice_rows", named, len(outer))
        else:
            require_dense("slice_rows", key, bound)
    splits = partitions[-1].row_splits()
    if outer and outer[0].dtype is not splits.dtype:
        outer, splits = [p.with_dtype(tf.int64) for p in outer], tf.cast(splits, tf.int64)
    values, splits = _native.slice_rows(values, splits, *bounds.values(), name=name)
    kept = resized(splits, partitions[-1], lambda n, a, b: len(range(n)[a:b]), *bounds.values())
    return repack(values, [*outer, kept])


def _slice_dense(tensor: tf.Tensor, start: Any, stop: Any, name: str | None) -> tf.Tensor:
    with tf.name_scope(name or "slice_rows"):
        return tensor[..., tf.cast(start, tf.int64) : tf.cast(stop, tf.int64)]


def _is_scalar(value: Any) -> bool:
    return type(value) is int or value.shape.rank == 0


def resized(
    splits: tf.Tensor, before: Partition, length_of: Callable[..., int], *arguments: Any
) -> Partition:
    """The new partition: uniform if the old one was, and the arguments are known scalars."""
    length = before.static_uniform_row_length
    if length is not None and all(map(_is_scalar, arguments)):
        known = [a if type(a) is int else tf.get_static_value(a) for a in arguments]
        if None not in known:
            return new_partition(splits, length_of(int(length), *map(int, known)))
    return new_partition(splits)


class _Items:
    """A tensor cut off at `axis`: ragged items are replaced by their numbers until restored."""

    def __init__(self, function: str, name: str, tensor: AnyTensor, axis: int) -> None:
        if ragged_rank(tensor) > axis:
            tensor = checked(function, name, tensor)
        self._values, partitions = unpack(tensor)
        self._inner = partitions[axis:]
        self.tensor = tensor
        if self._inner:
            self.tensor = repack(tf.range(self._inner[0].nrows()), partitions[:axis])

    def restore(self, picked: tf.Tensor, outer: list[Partition]) -> AnyTensor:
        if not self._inner:
            return repack(picked, outer)
        partitions, dtype = list(outer), (outer or self._inner)[0].dtype
        for partition in self._inner:
            splits = partition.row_splits()
            ranges = tf.ragged.range(
                tf.gather(splits, picked), tf.gather(splits, picked + 1), row_splits_dtype=dtype
            )
            if picked.shape[0] is not None:
                ranges.row_splits.set_shape([picked.shape[0] + 1])
            partitions.append(new_partition(ranges.row_splits, partition.static_uniform_row_length))
            picked = ranges.values
        return repack(_native.take(self._values, [], picked, []), partitions)


def _one_row(values: tf.Tensor) -> tf.Tensor:
    return tf.stack([tf.constant(0, tf.int64), tf.shape(values, tf.int64)[0]])


def take_along_axis(
    input: TensorLike, indices: TensorLike, axis: int = -1, name: str | None = None
) -> AnyTensor:
    """Takes from each row along `axis` the items at that row's indices.

    Negative indices count from the end of the row, and one outside its row is an error. `indices`
    may end at `axis`, and then picks whole items; a negative `axis` counts from its last dimension.

    >>> rx.take_along_axis([[1, 2], [3, 4, 5]], [[-1], [0, 0]]).to_list()
    [[2], [3, 3]]
    """
    function = "take_along_axis"
    tensor, indices = convert(input), to_indices(function, "indices", indices)
    axis = positive_axis(function, "indices", indices, axis)
    positive_axis(function, "input", tensor, axis)
    own, theirs = ragged_rank(tensor), ragged_rank(indices)
    if theirs > axis or (own > axis and known_rank(function, "indices", indices) > axis + 1):
        raise ValueError(
            f"{function}: indices must end at axis {axis}, since a later dimension is ragged: "
            f"input has shape {tensor.shape} and indices has shape {indices.shape}"
        )
    rank = max(own, theirs)
    if axis > rank:
        partitions: list[Partition] = []
        if rank > 0:
            (tensor, indices), partitions = align(
                function, {"input": tensor, "indices": indices}, rank
            )
        return repack(
            _native.take(tensor, [], indices, [], axis=axis - rank, name=name), partitions
        )
    items = _Items(function, "input", tensor, axis)
    if axis == 0:
        return items.restore(_native.take(items.tensor, [], indices, [], name=name), [])
    ((values, rows), (indices, picks)), outer = align_outer(
        function, {"input": items.tensor, "indices": indices}, axis
    )
    taken = _native.take(values, [rows.row_splits()], indices, [picks.row_splits()], name=name)
    if picks.static_nrows is None and rows.static_nrows is not None:
        splits = tf.ensure_shape(picks.row_splits(), rows.row_splits().shape)
        picks = new_partition(splits, picks.static_uniform_row_length)
    return items.restore(taken, [*outer, picks])


def boolean_mask(data: TensorLike, mask: TensorLike, name: str | None = None) -> AnyTensor:
    """Keeps the items where `mask` is true, and all outer rows, as `tf.ragged.boolean_mask` does.

    >>> rx.boolean_mask([[1, 2], [3]], [[False, True], [False]]).to_list()
    [[2], []]
    """
    mask = convert(mask, tf.bool)
    if mask.dtype is not tf.bool:
        raise TypeError(f"boolean_mask: mask must have dtype bool, not {mask.dtype.name}")
    axis = known_rank("boolean_mask", "mask", mask) - 1
    if axis < 0:
        raise ValueError("boolean_mask: mask must not be a scalar")
    data = convert(data)
    positive_axis("boolean_mask", "data", data, axis)
    items = _Items("boolean_mask", "data", data, axis)
    if axis == 0:
        kept, _ = _native.mask(items.tensor, _one_row(items.tensor), mask, name=name)
        return items.restore(kept, [])
    (values, mask), partitions = align("boolean_mask", {"data": items.tensor, "mask": mask}, axis)
    kept, splits = _native.mask(values, partitions[-1].row_splits(), mask, name=name)
    return items.restore(kept, [*partitions[:-1], new_partition(splits)])


def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: str | None = None
) -> AnyTensor:
    """Repeats each item along `axis`, as `tf.repeat` does.

    `repeats` is a scalar, a vector with a count for each place along `axis`, or has the shape of
    `input` up to `axis`, with a count for each item.

    >>> rx.repeat([[3, 1], [], [5]], 2, 1).to_list()
    [[3, 3, 1, 1], [], [5, 5]]
    """
    tensor, repeats = convert(input), to_int64("repeat", "repeats", repeats)
    if axis is None or static_shape(unpack(tensor)[0]) == ():
        tensor, axis = tf.reshape(unpack(tensor)[0], [-1]), axis or 0
    axis = positive_axis("repeat", "input", tensor, axis)
    rank = 0 if type(repeats) is int else known_rank("repeat", "repeats", repeats)
    if rank not in (0, 1, axis + 1):
        raise ValueError(
            f"repeat: repeats has shape {repeats.shape}, but must be a scalar, a vector, or match "
            f"input, of shape {tensor.shape}, up to axis {axis}"
        )
    values, partitions = unpack(tensor)
    if axis > len(partitions) and rank < 2:
        return repack(_repeat_dense(values, repeats, axis - len(partitions), name), partitions)
    items = _Items("repeat", "input", tensor, axis)
    if axis == 0:
        return items.restore(_repeat_dense(items.tensor, repeats, 0, name), [])
    values, partitions = unpack(items.tensor)
    if rank > 1:
        named = {"input": items.tensor, "repeats": repeats}
        (values, repeats), partitions = align("repeat", named, axis)
    elif rank == 1 and static_shape(repeats) != (1,):
        # As in map_values, the copies must fit each row, unless they turn out to be one count.
        places = repack(tf.zeros(tf.shape(values)[:1], tf.bool), partitions[-1:])
        copies = tf.repeat(repeats[None], partitions[-1].nrows(), 0)
        options = {"function": "repeat", "operand_names": ["input", "repeats"]}
        (_, repeats), _ = Operands([places, copies]).run(_native.align, 1, **options)
    values, splits = _native.repeat(values, partitions[-1].row_splits(), repeats, name=name)
    repeated = resized(splits, partitions[-1], lambda n, times: n * max(times, 0), repeats)
    return items.restore(values, [*partitions[:-1], repeated])


def _repeat_dense(values: tf.Tensor, repeats: Any, axis: int, name: str | None) -> tf.Tensor:
    """Repeats the places along the axis, and takes those."""
    places = tf.range(tf.shape(values, tf.int64)[axis])
    places, _ = _native.repeat(places, _one_row(places), repeats)
    known = repeats if type(repeats) is int else tf.get_static_value(repeats)
    size = values.shape[axis]
    if known is not None and size is not None:
        counts = np.asarray(known)
        places.set_shape([max(0, int(counts.sum()) * (size if counts.size == 1 else 1))])
    return tf.gather(values, places, axis=axis, name=name)
