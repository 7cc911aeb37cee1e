"""The first occurrences in each row."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TensorLike
from tensorflow_ragged_ext._core.dtypes import cast_indices
from tensorflow_ragged_ext._core.internals import new_partition
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import first_equals
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows, true_places
from tensorflow_ragged_ext._core.stock import count_of, gather
from tensorflow_ragged_ext._ragged.align import innermost_rows
from tensorflow_ragged_ext._ragged.sort import ValuesAndIndices, ordered, picked

tf.no_gradient("RaggedExt>Unique")


def unique(
    input: TensorLike, out_idx: tf.DType = tf.int32, name: str | None = None
) -> ValuesAndIndices:
    """The first occurrences in each innermost row, in order, and their indices.

    Items with dense dimensions are compared whole. All NaNs are equal, and so are the two zeros.

    Examples:
        >>> values, indices = rx.unique([[3, 1, 3, 2], [5, 5]])
        >>> values.to_list(), indices.to_list()
        ([[3, 1, 2], [5]], [[0, 1, 3], [0]])

    Args:
        input: Real numbers, bools or strings.
        out_idx: `tf.int32` or `tf.int64`.
        name: A name for the op.

    Returns:
        The named tuple `(values, indices)`. Both are ragged, unless `input` is a vector.

    Raises:
        TypeError: If the dtype is not supported.
    """
    tensor = ordered("unique", "input", input, dense_axis=-1)
    values, partitions = innermost_rows("unique", "input", tensor)
    indices, splits = ops.unique(values, partitions[-1].row_splits(), name=name)
    indices = cast_indices("unique", indices, out_idx)
    result = picked("unique", values, partitions, indices, new_partition(splits))
    if not isinstance(tensor, tf.RaggedTensor) and tensor.shape.rank == 1:
        return ValuesAndIndices(result.values.values, result.indices.values)
    return result


@lowering("unique")
def _lower_unique(values: tf.Tensor, splits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    rows = Rows.checked(splits, count_of(values))
    is_first = tf.equal(first_equals(rows, values), tf.range(rows.items))
    places, kept = true_places(is_first, rows.splits)
    return gather(rows.positions, places), kept
