"""Ragged rows from padded ones. Sparse tensors are converted with all other arguments."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank
from tensorflow_ragged_ext._core.dtypes import convert_as, require_dense, to_int64
from tensorflow_ragged_ext._core.internals import repack, unpack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, along
from tensorflow_ragged_ext._core.stock import clipped, count_of, require, result_size
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.logic import reduce_any
from tensorflow_ragged_ext._ragged.slice import slice_along

for _name in ("LengthsToLast", "SparseSplits"):
    tf.no_gradient(f"RaggedExt>{_name}")


def from_padded(
    tensor: TensorLike,
    lengths: TensorLike = None,
    padding: TensorLike = None,
    name: str | None = None,
) -> AnyTensor:
    """Removes the padding from the end of each row, as `tf.RaggedTensor.from_tensor` does.

    Examples:
        >>> rx.from_padded([[5, 0, 7, 0], [0, 0, 0, 0]], padding=0).to_list()
        [[5, 0, 7], []]
        >>> rx.from_padded([[5, 0, 7, 0], [0, 0, 0, 0]], lengths=[1, 2]).to_list()
        [[5], [0, 0]]

    Args:
        tensor: A dense tensor of shape `[rows, items, ...]` and any dtype.
        lengths: Each row's length, of which a negative one counts as 0. A tuple of such vectors
            gives as many ragged dimensions.
        padding: In the place of `lengths`: a scalar or an item, which goes from each row's end.
        name: A name for the op.

    Returns:
        A ragged tensor. With neither `lengths` nor `padding`, its rows are whole.

    Raises:
        ValueError: If both are given, or `tensor` has fewer than two dimensions.
    """
    function = "from_padded"
    if lengths is not None and padding is not None:
        raise ValueError(f"{function}: give lengths or padding, not both")
    tensor = require_dense(function, "tensor", convert(function, "tensor", tensor))
    if isinstance(lengths, list | tuple) and lengths and all(map(_is_vector, lengths)):
        values, partitions = tensor, []
        for each in lengths:
            values, (partition,) = unpack(from_padded(values, each, name=name))
            partitions.append(partition)
        return repack(values, partitions)
    if tensor.shape.rank in (0, 1):
        raise ValueError(f"{function}: tensor has shape {tensor.shape}, but needs a batch of rows")
    if padding is not None:
        differs = tf.not_equal(
            tensor,
            require_dense(
                function, "padding", convert_as(function, "padding", padding, tensor.dtype)
            ),
        )
        if inner := [*range(2, known_rank(function, "tensor", tensor))]:
            differs = reduce_any(differs, inner)
        lengths = ops.lengths_to_last(differs, [], 1)
    elif lengths is None:
        (values,), partitions = align(function, {"tensor": tensor}, 1)
        return repack(values, partitions)
    else:
        lengths = tf.maximum(tf.cast(to_int64(function, "lengths", lengths), tf.int64), 0)
        if lengths.shape.rank not in (1, None):
            raise ValueError(f"{function}: lengths has shape {lengths.shape}, but must be a vector")
    return slice_along(function, tensor, {"start": 0, "lengths": lengths}, 1, name)


def _is_vector(value: TensorLike) -> bool:
    return isinstance(value, list | tuple) or len(getattr(value, "shape", ())) == 1


@lowering("lengths_to_last")
def _lower_lengths_to_last(values: tf.Tensor, splits: list[tf.Tensor], axis: int) -> tf.Tensor:
    flags, rows = along(values, splits, axis)
    return rows.per_row(tf.maximum(rows.peak(tf.where(flags, rows.positions + 1, 0)), 0))


@lowering("sparse_splits")
def _lower_sparse_splits(indices: tf.Tensor, dense_shape: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    is_inside = (indices >= 0) & (indices < dense_shape)
    indices = require(is_inside, "an entry of the sparse tensor is outside its shape", indices)
    ids = tf.zeros_like(indices[:, 0])
    for axis in range(dense_shape.shape[0] - 1):
        ids = ids * dense_shape[axis] + indices[:, axis]
    ids, row_count = clipped(ids), result_size(tf.reduce_prod(dense_shape[:-1]), "the sparse shape")
    rows = Rows.of_lengths(
        tf.math.unsorted_segment_sum(tf.ones_like(ids), ids, row_count), count_of(ids)
    )
    is_filled = tf.equal(rows.ids, ids) & tf.equal(rows.positions, clipped(indices[:, -1]))
    message = "the sparse tensor has a gap, is out of order, or has too many or too few values"
    return require(
        tf.reduce_all(is_filled) & tf.equal(clipped(count), rows.items), message, rows.splits
    )
