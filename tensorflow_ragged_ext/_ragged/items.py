"""Moving whole items, which may be ragged themselves or be a row of several columns."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import known_rank, positive_axis, ragged_rank, row_axis
from tensorflow_ragged_ext._core.dtypes import cast, convert_as, require_dense
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading
from tensorflow_ragged_ext._core.internals import (
    Partition,
    repack,
    static_shape,
    unpack,
    with_splits,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering, lowering_for, under_xla
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    numbers_below,
    reshape,
    sizes_of,
)
from tensorflow_ragged_ext._core.stock import (
    Count,
    clipped,
    count_of,
    gather,
    gather_checked,
    result_size,
)
from tensorflow_ragged_ext._ragged.align import align
from tensorflow_ragged_ext._ragged.rows import checked_values, rows_of

#: An index that is outside every row.
NOWHERE = 2**63 - 1


class Items:
    """A tensor cut off at `axis`: ragged items are replaced by their numbers until restored."""

    __slots__ = ("_function", "_inner", "_values", "tensor")

    def __init__(self, function: str, name: str, tensor: AnyTensor, axis: int) -> None:
        self._values, partitions = unpack(tensor)
        self._function, self._inner, self.tensor = function, partitions[axis:], tensor
        if self._inner:
            self._values = checked_values(function, name, self._values, partitions)
            self.tensor = repack(_numbers_of_rows(self._inner[0]), partitions[:axis])

    def restore(self, picked: tf.Tensor, outer: list[Partition], copies: Any = None) -> AnyTensor:
        """Puts the items in the place of the numbers that were picked.

        If every item was picked `copies` times, saying so gives XLA the result's size.
        """
        partitions = list(outer)
        for depth, partition in enumerate(self._inner, 1):
            is_last = depth == len(self._inner)
            items = self._values if is_last else _numbers_of_rows(self._inner[depth])
            splits = cast(partition.row_splits(), (outer or self._inner)[0].dtype)
            if copies is not None and under_xla():
                with lowering_for(self._function):
                    total = count_of(items) * result_size(copies)
                    picked, taken = _lower_take_rows(items, splits, picked, total)
                splits = cast(taken, splits.dtype)
            else:
                picked, splits = ops.take_rows(items, splits, picked, self._function)
            partitions.append(with_splits(partition, splits))
        return repack(picked, partitions)


def _numbers_of_rows(partition: Partition) -> tf.Tensor:
    return numbers_below(length_of(partition.row_splits()) - 1)


def take_items(
    function: str, items: AnyTensor, indices: AnyTensor, fallback: list[tf.Tensor]
) -> AnyTensor:
    """Puts an item of dimension 0 in the place of each index. A negative index is outside."""
    flat, partitions = unpack(indices)
    values, own = unpack(items)
    if len(own) == 1 and not partitions and len(static_shape(flat) or ()) == 1:
        values, splits = ops.take_rows(values, own[0].row_splits(), flat, function)
        return repack(values, [with_splits(own[0], splits)])
    source = Items(function, "params", items, 0)
    options = {"from_end": False, "caller": function}
    taken = ops.take(source.tensor, [], flatten(flat), [], fallback, **options)
    if not isinstance(items, tf.RaggedTensor):
        return repack(unflatten(taken, flat), partitions)
    rank = known_rank(function, "indices", indices)
    if rank == 0:
        return source.restore(taken, []).values
    if rank > len(partitions) + 1:
        partitions = align(function, {"indices": indices}, rank - 1)[1]
    return source.restore(taken, partitions)


def unflatten(items: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Gives items the shape of `like` in the place of their first dimension."""
    if len(static_shape(like) or ()) == 1:
        return items
    result = reshape(items, chain(sizes_of(like), sizes_of(items)[1:]))
    result.set_shape(like.shape.concatenate(items.shape[1:]))
    return result


def fill_for(
    function: str, name: str, value: TensorLike, dtype: tf.DType, key: Any = None
) -> list[tf.Tensor]:
    """A list of the special value for the column `key`, or of nothing if there is no such value."""
    if value is None:
        return []
    if key is not None and isinstance(value, Mapping):
        if key not in value:
            return [tf.zeros([], dtype)]
        name, value = f"{name}[{key!r}]", value[key]
    return [require_dense(function, name, convert_as(function, name, value, dtype))]


def refuse_unknown_keys(function: str, name: str, value: Any, columns: Mapping[Any, Any]) -> None:
    for key in value if isinstance(value, Mapping) else ():
        if key not in columns:
            raise ValueError(
                f"{function}: {name} has the key {key!r}, but the columns are {[*columns]}"
            )


class Columns:
    """Tensors that have the same rows up to `axis`, by default the outermost of their row axes.

    A function moves the items' `numbers` once, and `restore` then moves each column likewise.
    """

    def __init__(
        self, function: str, name: str, columns: Mapping[Any, TensorLike], axis: int | None = None
    ) -> None:
        if not columns:
            raise ValueError(f"{function}: {name} has no columns")
        self._function, names = (
            function,
            [name if key is None else f"{name}[{key!r}]" for key in columns],
        )
        tensors = [
            convert(function, label, column, None, -1 if axis is None else None)
            for label, column in zip(names, columns.values(), strict=True)
        ]
        named = dict(zip(names, tensors, strict=True))
        if axis is None:
            axes = {min(row_axis(function, *column) for column in named.items())}
        else:
            axes = {positive_axis(function, *column, axis) for column in named.items()}
        if len(axes) > 1:
            raise ValueError(
                f"{function}: the columns differ in rank, so axis must not be negative"
            )
        self.axis = axis = axes.pop()
        outlines = {
            label: rows_of(unpack(tensor)[1][: axis + 1]) if ragged_rank(tensor) > axis else tensor
            for label, tensor in named.items()
        }
        flats, self.partitions = align(function, outlines, axis)
        #: Each column with the items of `axis` as its first dimension.
        self.items = {}
        for key, tensor, flat in zip(columns, tensors, flats, strict=True):
            values, inner = unpack(tensor)
            self.items[key] = repack(values, inner[axis:]) if len(inner) > axis else flat
        self.flat = flats[0]
        self._dense = None if any(map(ragged_rank, outlines.values())) else outlines[names[0]]

    @property
    def numbers(self) -> AnyTensor:
        numbers = ops.positions(self.flat, [], 0, tf.int64)
        if self._dense is None:
            return repack(numbers, self.partitions)
        numbers = reshape(numbers, sizes_of(self._dense)[: self.axis + 1])
        numbers.set_shape(self._dense.shape[: self.axis + 1])
        return numbers

    def restore(
        self, numbers: AnyTensor, name: str = "default", fill: TensorLike = None
    ) -> dict[Any, AnyTensor]:
        """Each column in the shape of `numbers`, with `fill` for those that are NOWHERE."""
        function, result = self._function, {}
        refuse_unknown_keys(function, name, fill, self.items)
        for key, items in self.items.items():
            if fill is not None and ragged_rank(items) > 0:
                raise ValueError(f"{function}: {name} cannot stand for the ragged items of {key!r}")
            result[key] = take_items(
                function, items, numbers, fill_for(function, name, fill, items.dtype, key)
            )
        return result


def gradient_by_numbers(op: tf.Operation, move: Any, gradient: Any) -> Gradients:
    """Moving the items' numbers as the op moved them shows where their gradients belong."""
    values, *others = op.inputs
    moved = move(numbers_below(length_of(values)), *others)[0]
    return leading(op, add_up(lambda g: ops.take_grad(values, [], moved, [], g), gradient))


@lowering("take_rows")
def _lower_take_rows(
    values: tf.Tensor, splits: tf.Tensor, indices: tf.Tensor, items: Count = None
) -> tuple[tf.Tensor, tf.Tensor]:
    rows, indices = Rows.checked(splits, count_of(values)), clipped(indices)
    is_inside = (indices >= 0) & (indices < rows.count)
    starts, lengths = (
        gather_checked(each, indices, is_inside, "an index is outside the rows")
        for each in (rows.starts, rows.lengths)
    )
    taken = Rows.of_lengths(lengths, items)
    return gather(values, taken.counting_from(starts)), taken.splits
