"""Ordering each row. Ops find the places, and taking those gives the values and gradients."""

from typing import NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import Along
from tensorflow_ragged_ext._core.dtypes import FLOATS, as_places, to_int64
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, unpack
from tensorflow_ragged_ext._core.layout import align, positive_axis
from tensorflow_ragged_ext._ragged.take import resized


class ValuesAndIndices(NamedTuple):
    values: AnyTensor
    indices: AnyTensor


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> AnyTensor:
    """Sorts each row along `axis`, stably. NaN is the largest, and strings sort by bytes.

    >>> rx.sort([[3, 1, 2], [], [5, 4]]).to_list()
    [[1, 2, 3], [], [4, 5]]
    """
    along, order = _order("sort", values, axis, direction, None)
    splits = along.splits
    return along.same_shape(
        _native.take(along.values, splits, order, splits, along.flat_axis, name=name)
    )


def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = True,
    name: str | None = None,
) -> AnyTensor:
    """The int32 places that sort each row. It is stable whatever `stable` says.

    >>> rx.argsort([[3, 1, 2], [], [5, 4]]).to_list()
    [[1, 2, 0], [], [1, 0]]
    """
    along, order = _order("argsort", values, axis, direction, name)
    return along.same_shape(order)


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: tf.DType = tf.int32,
    name: str | None = None,
) -> ValuesAndIndices:
    """The `k` largest values of each innermost row, always largest first, and their places.

    >>> values, indices = rx.top_k([[3, 1, 2], [5]], 2)
    >>> values.to_list(), indices.to_list()
    ([[3, 2], [5]], [[0, 2], [0]])
    """
    tensor, k = _sortable("top_k", input), to_int64("top_k", "k", k)
    values, partitions = unpack(_with_rows("top_k", tensor))
    order, splits = _native.top_k(values, partitions[-1].row_splits(), k, name=name)
    order = as_places("top_k", order, index_type)
    result = _picked(values, partitions, order, resized(splits, partitions[-1], min, k))
    if isinstance(tensor, tf.RaggedTensor):
        return result
    shape = tf.shape(tensor, tf.int64)
    shape = tf.concat([shape[:-1], [tf.minimum(shape[-1], k)]], 0)
    static = tensor.shape[:-1].concatenate(result.values.shape[-1:])
    return ValuesAndIndices(
        *(tf.ensure_shape(tf.reshape(part.flat_values, shape), static) for part in result)
    )


def unique(
    input: TensorLike, out_idx: tf.DType = tf.int32, name: str | None = None
) -> ValuesAndIndices:
    """The first occurrences in each innermost row, in order, and their places.

    Items with dense dimensions are compared whole. All NaNs are equal.

    >>> values, indices = rx.unique([[3, 1, 3, 2], [5, 5]])
    >>> values.to_list(), indices.to_list()
    ([[3, 1, 2], [5]], [[0, 1, 3], [0]])
    """
    tensor = _sortable("unique", input)
    values, partitions = unpack(_with_rows("unique", tensor))
    places, splits = _native.unique(values, partitions[-1].row_splits(), name=name)
    result = _picked(
        values, partitions, as_places("unique", places, out_idx), new_partition(splits)
    )
    if not isinstance(tensor, tf.RaggedTensor) and tensor.shape.rank == 1:
        return ValuesAndIndices(result.values.values, result.indices.values)
    return result


def _sortable(function: str, value: TensorLike) -> AnyTensor:
    tensor = convert(value)
    dtype = tensor.dtype
    if not (dtype in FLOATS or dtype is tf.string or dtype.is_integer or dtype is tf.bool):
        raise TypeError(f"{function}: values of dtype {dtype.name} have no order")
    return tensor


def _order(
    function: str, values: TensorLike, axis: int, direction: str, name: str | None
) -> tuple[Along, tf.Tensor]:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(
            f'{function}: direction must be "ASCENDING" or "DESCENDING", not {direction!r}'
        )
    along = Along(function, "values", _sortable(function, values), axis)
    along.require_inner(function)
    descending = direction == "DESCENDING"
    return along, _native.argsort(
        along.values, along.splits, along.flat_axis, descending, name=name
    )


def _with_rows(function: str, tensor: AnyTensor) -> tf.RaggedTensor:
    """Makes the last axis of a dense tensor its innermost ragged one."""
    if isinstance(tensor, tf.RaggedTensor):
        return tensor
    axis = positive_axis(function, "input", tensor, -1)
    (values,), partitions = align(function, {"input": tensor if axis else tensor[None]}, axis or 1)
    return repack(values, partitions)


def _picked(
    values: tf.Tensor, partitions: list[Partition], places: tf.Tensor, picks: Partition
) -> ValuesAndIndices:
    taken = _native.take(values, [partitions[-1].row_splits()], places, [picks.row_splits()])
    partitions = [*partitions[:-1], picks]
    return ValuesAndIndices(repack(taken, partitions), repack(places, partitions))
