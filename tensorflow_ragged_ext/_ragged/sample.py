"""Random orders and draws, from a stateless seed."""

from collections.abc import Mapping

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import row_axis
from tensorflow_ragged_ext._core.dtypes import cast, require_dense, to_indices, to_int64
from tensorflow_ragged_ext._core.library import ops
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
