"""Each item's index in its row."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import row_axis
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import along
from tensorflow_ragged_ext._ragged.rows import Along

tf.no_gradient("RaggedExt>Positions")


def positions(input: TensorLike, name: str | None = None) -> AnyTensor:
    """Each item's index in its innermost row.

    Examples:
        >>> rx.positions([["a", "b"], [], ["c"]]).to_list()
        [[0, 1], [], [0]]

    Args:
        input: A tensor of any dtype.
        name: A name for the op.

    Returns:
        int32 indices, in the shape of `input` up to the innermost ragged axis.

    Raises:
        ValueError: If `input` is a scalar.
    """
    tensor = convert("positions", "input", input, None, -1)
    rows = Along("positions", "input", tensor, row_axis("positions", "input", tensor))
    return rows.same_shape(ops.positions(rows.values, rows.splits, rows.flat_axis, name=name))


@lowering("positions")
def _lower_positions(
    values: tf.Tensor, splits: list[tf.Tensor], axis: int, _dtype: tf.DType
) -> tf.Tensor:
    rows = along(values, splits, axis)[1]
    return rows.per_item(rows.positions)
