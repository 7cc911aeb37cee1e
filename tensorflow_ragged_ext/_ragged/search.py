"""Looking up values in their own row of another tensor."""

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.axis import ragged_rank, row_axis
from tensorflow_ragged_ext._core.dtypes import cast_indices, convert_all
from tensorflow_ragged_ext._core.internals import Partition, repack
from tensorflow_ragged_ext._core.layout import Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.ordering import first_equals, search_rows, sort_keys
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.stock import count_of, gather, require, same
from tensorflow_ragged_ext._ragged.align import align_outer, like_dense
from tensorflow_ragged_ext._ragged.sort import ordered

for _name in ("IsIn", "SearchSorted"):
    tf.no_gradient(f"RaggedExt>{_name}")


def isin(elements: TensorLike, test_elements: TensorLike, name: str | None = None) -> AnyTensor:
    """Whether each element is in the same row of `test_elements`.

    Values are compared as in `unique`: all NaNs are equal, and dense items are compared whole.

    Examples:
        >>> rx.isin([[1, 2], [1]], [[2], []]).to_list()
        [[False, True], [False]]

    Args:
        elements: Real numbers, bools or strings.
        test_elements: The same number of rows, of any lengths and in any order.
        name: A name for the op.

    Returns:
        Bools, in the shape of `elements` up to its rows.

    Raises:
        TypeError: If no dtype holds both operands.
        ValueError: If the numbers of rows differ.
    """
    model, (among, rows), (queries, picks), outer = _pair_rows(
        "isin", {"test_elements": test_elements, "elements": elements}
    )
    both = Operands([repack(among, [rows]), repack(queries, [picks])])
    joined, (partition,) = both.run(ops.concat, 1, tf.int64, axis=1, caller="isin")
    found = ops.is_in(joined, partition.row_splits(), queries, picks.row_splits(), name=name)
    return like_dense(repack(found, [*outer, picks]), model)


def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: tf.DType = tf.int32,
    name: str | None = None,
) -> AnyTensor:
    """Where each value would go in its row of `sorted_sequence`, as `tf.searchsorted` gives.

    Examples:
        >>> rx.searchsorted([[10, 20, 20], []], [[20, 99], [5]]).to_list()
        [[1, 3], [0]]

    Args:
        sorted_sequence: Real numbers, bools or strings, each row in the order that `sort` gives.
        values: The same number of rows, of any lengths and in any order.
        side: "left" for the place before equal values, or "right" for the one after them.
        out_type: `tf.int32` or `tf.int64`.
        name: A name for the op.

    Returns:
        Indices, in the shape of `values`.

    Raises:
        TypeError: If no dtype holds both operands.
        ValueError: If the numbers of rows differ.
    """
    function = "searchsorted"
    if side not in ("left", "right"):
        raise ValueError(f'{function}: side must be "left" or "right", not {side!r}')
    model, (among, rows), (queries, picks), outer = _pair_rows(
        function, {"sorted_sequence": sorted_sequence, "values": values}
    )
    found = ops.search_sorted(
        among, rows.row_splits(), queries, picks.row_splits(), side == "right", name=name
    )
    return like_dense(repack(cast_indices(function, found, out_type), [*outer, picks]), model)


_Rows = tuple[tf.Tensor, Partition]


def _pair_rows(
    function: str, named: dict[str, TensorLike]
) -> tuple[AnyTensor, _Rows, _Rows, list[Partition]]:
    """The second operand as a tensor, each operand's innermost rows, and the outer partitions."""
    tensors = convert_all(function, f"({', '.join(named)})", [*named.values()], dense_axis=-1)
    named = {key: ordered(function, key, each) for key, each in zip(named, tensors, strict=True)}
    axis = min(row_axis(function, *operand) for operand in named.items())
    if len({each.shape.rank for each in tensors} - {None}) > 1 or any(
        ragged_rank(each) > axis for each in tensors
    ):
        shapes = " and ".join(f"{key} has shape {each.shape}" for key, each in named.items())
        raise ValueError(f"{function}: the operands' rows must be along one axis, but {shapes}")
    batches = named if axis else {key: each[None] for key, each in named.items()}
    (among, queries), outer = align_outer(function, batches, axis or 1)
    return tensors[1], among, queries, outer


def _paired_rows(
    values: tf.Tensor, splits: tf.Tensor, queries: tf.Tensor, query_splits: tf.Tensor
) -> tuple[Rows, Rows]:
    is_paired = same(count_of(splits), count_of(query_splits))
    query_splits = require(is_paired, "the operands' numbers of rows differ", query_splits)
    return Rows.checked(splits, count_of(values)), Rows.checked(query_splits, count_of(queries))


@lowering("is_in")
def _lower_is_in(
    values: tf.Tensor, splits: tf.Tensor, queries: tf.Tensor, query_splits: tf.Tensor
) -> tf.Tensor:
    joined, asked = _paired_rows(values, splits, queries, query_splits)
    ends = joined.limits - asked.lengths
    return gather(first_equals(joined, values), asked.counting_from(ends)) < asked.spread_indices(
        ends
    )


@lowering("search_sorted")
def _lower_search_sorted(
    values: tf.Tensor, splits: tf.Tensor, queries: tf.Tensor, query_splits: tf.Tensor, right: bool
) -> tf.Tensor:
    if values.shape.rank > 1 or queries.shape.rank > 1:
        raise ValueError("searchsorted: the items must be scalars")
    rows, asked = _paired_rows(values, splits, queries, query_splits)
    keys = sort_keys(tf.concat([values, queries], 0))
    found = search_rows(rows, keys[: rows.items], asked, keys[rows.items :], right)
    return found - asked.spread_indices(rows.starts)
