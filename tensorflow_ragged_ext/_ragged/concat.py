"""Joining tensors along an axis that they have, or a new one."""

from itertools import accumulate
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TENSOR_TYPES, AnyTensor, TensorLike, as_list
from tensorflow_ragged_ext._core.axis import known_rank, positive_axis, ragged_rank, static_axis
from tensorflow_ragged_ext._core.dtypes import (
    FLOATS,
    by_parts,
    cast,
    convert_all,
    convert_as,
    promote_floats,
    typed_like,
)
from tensorflow_ragged_ext._core.gradients import Gradients, leading, trailing
from tensorflow_ragged_ext._core.internals import attributes, repack, static_shape
from tensorflow_ragged_ext._core.layout import LAYOUT, Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.nested import Nested, agreed, read_operands
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import EqualRows, Rows, interleave, running_total
from tensorflow_ragged_ext._core.specs import Spec, trace_spec
from tensorflow_ragged_ext._core.stock import Count, dims, gather, reshaped, result_size

_OPTIONS = (*LAYOUT, "ragged_rank", "axis", "function", "prepend", "append")
_WITH_DTYPE = (*TENSOR_TYPES, tf.Variable)


def concat(
    values: Any,
    axis: int,
    name: str | None = None,
    *,
    prepend: TensorLike = None,
    append: TensorLike = None,
) -> AnyTensor:
    """Joins one or several ragged and dense tensors along `axis`, as `tf.concat` does.

    Examples:
        >>> rx.concat([[[7, 8], [], [9]]], 1, prepend=1, append=[2, 3]).to_list()
        [[1, 7, 8, 2, 3], [1, 2, 3], [1, 9, 2, 3]]

    Args:
        values: A tensor, or a list of tensors of one dtype. Floats of different types are promoted.
        axis: Any axis.
        name: A name for the op.
        prepend: What goes before every row along `axis`. A scalar stands for one item; `k` items
            are a tensor of shape `[k]` plus the dimensions after `axis`.
        append: What goes after every row, in the same form.

    Returns:
        A tensor with the highest ragged rank among the operands.

    Raises:
        TypeError: If no dtype holds all the values.
        ValueError: If the operands' ranks differ, or their sizes in a dimension other than `axis`.
        tf.errors.InvalidArgumentError: If their rows differ in a dimension before `axis`.
    """
    tensors = convert_all("concat", "values", as_list(values))
    axis = static_axis("concat", axis)
    rank = 0
    if prepend is not None or append is not None:
        tensors = typed_like("concat", tensors, as_list(values), prepend, append)
        tensors, rank = _surround(tensors, axis, prepend, append)
    operands = Operands(tensors)
    joined = operands.run(
        ops.concat,
        max(rank, *operands.ragged_ranks),
        axis=axis,
        prepend=prepend is not None,
        append=append is not None,
        name=name,
    )
    return repack(*joined)


def stack(values: Any, axis: int = 0, name: str | None = None) -> AnyTensor:
    """Joins tensors along a new axis, as `tf.ragged.stack` does.

    Examples:
        >>> rx.stack([[1, 2], [3]]).to_list()
        [[1, 2], [3]]

    Args:
        values: A list of tensors of one rank and dtype. Floats of different types are promoted.
        axis: Where the new axis goes in the result.
        name: A name for the op.

    Returns:
        A tensor with one more dimension.

    Raises:
        TypeError: If no dtype holds all the values.
        ValueError: If the operands' ranks differ, or their sizes in a dimension before `axis`.
    """
    tensors = convert_all("stack", "values", as_list(values))
    operands = Operands(tensors)
    own = max(operands.ragged_ranks)
    ranked = next((i for i, v in enumerate(operands.values) if static_shape(v) is not None), 0)
    rank = known_rank("stack", "values[0]", tensors[ranked])
    axis = static_axis("stack", axis)
    position = axis + rank + 1 if axis < 0 else axis
    # The result has the ragged rank that tf.ragged.stack gives it.
    keeps_own = rank == 0 or (position > own and position >= rank - 1)
    result_rank = own if keeps_own else min(max(own, position, 1) + 1, rank)
    return repack(*operands.run(ops.concat, result_rank, axis=axis, function="stack", name=name))


def infer_concat_spec(
    specs: Any, axis: int, *, prepend: TensorLike = None, append: TensorLike = None
) -> Spec:
    """The spec of `concat(values, axis)`, without data.

    Examples:
        >>> rx.infer_concat_spec([tf.RaggedTensorSpec([2, None]), tf.TensorSpec([3, 4])], 0).shape
        TensorShape([5, None])

    Args:
        specs: The spec of each operand.
        axis: As for `concat`.
        prepend: As for `concat`, or its spec.
        append: As for `concat`, or its spec.

    Returns:
        A `RaggedTensorSpec` or a `TensorSpec`.

    Raises:
        ValueError: If `concat` would when traced.
    """

    def join(values: list[Any], before: TensorLike, after: TensorLike) -> Any:
        return concat(values, axis, prepend=before, append=after)

    return trace_spec(join, as_list(specs), prepend, append)


def _surround(
    tensors: list[AnyTensor], axis: int, prepend: TensorLike, append: TensorLike
) -> tuple[list[AnyTensor], int]:
    """Adds `prepend` and `append` to the operands, and returns the ragged rank that they need."""
    given = [extra.dtype for extra in (prepend, append) if isinstance(extra, _WITH_DTYPE)]
    dtype = promote_floats(tensors[0].dtype, given)
    first, rank = tensors[0], 0
    tensors = [cast(tensor, dtype) for tensor in tensors]
    for name, extra in (("prepend", prepend), ("append", append)):
        if extra is None:
            continue
        if isinstance(extra, _WITH_DTYPE) and dtype in FLOATS and extra.dtype in FLOATS:
            extra = cast(extra, dtype)
        extra = convert_as("concat", name, extra, dtype)
        tensors.insert(0 if name == "prepend" else len(tensors), extra)
        if isinstance(extra, tf.RaggedTensor):
            rank = max(rank, positive_axis("concat", "values[0]", first, axis) + ragged_rank(extra))
    return tensors, rank


@tf.RegisterGradient("RaggedExt>Concat")
def _concat(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    count, inputs = op.get_attr("N"), list(op.inputs)

    def split(part: tf.Tensor) -> Any:
        return ops.concat_grad(inputs[:count], inputs[count:], part, **attributes(op, *_OPTIONS))

    return leading(op, *by_parts(split, tf.convert_to_tensor(gradient)))


@tf.RegisterGradient("RaggedExt>ConcatGrad")
def _concat_grad(op: tf.Operation, *gradients: Any) -> Gradients:
    splits = list(op.inputs)[len(gradients) : -1]
    values = [tf.convert_to_tensor(gradient) for gradient in gradients]
    joined = ops.concat(values, splits, Toutput_splits=tf.int64, **attributes(op, *_OPTIONS))
    return trailing(op, joined[0])


@lowering("concat")
def _lower_concat(
    values: list[tf.Tensor],
    splits: list[tf.Tensor],
    ragged_ranks: list[int],
    row_lengths: list[int],
    ragged_rank: int,
    _splits_dtype: tf.DType,
    axis: int,
    function: str,
    prepend: bool,
    append: bool,
) -> tuple[tf.Tensor, list[tf.Tensor], None]:
    names = [f"values[{i}]" for i in range(len(values) - prepend - append)]
    operands = read_operands(
        ["prepend"] * prepend + names + ["append"] * append,
        values,
        splits,
        ragged_ranks,
        row_lengths,
    )
    own = operands[prepend : len(operands) - append]
    axis %= len(own[0].levels) + (function == "stack")
    outer = agreed(own, axis)
    count = outer[-1].items if outer else 1
    for i, each in enumerate(operands):
        if function == "stack":
            each.levels.insert(axis, EqualRows([count], 1))
        elif each not in own:
            if not each.levels:
                item = [level.length for level in own[0].levels[axis + 1 :]]
                operands[i] = each = Nested(each.name, tf.broadcast_to(each.values, [1, *item]))
            each.levels[:0] = [None] * axis
    result_splits = [rows.splits for rows in outer[1 : ragged_rank + 1]]
    if axis > ragged_rank:
        before = dims(own[0].flat(ragged_rank))[: axis - ragged_rank]
        flats = [
            each.flat(ragged_rank)
            if each in own
            else tf.broadcast_to(each.flat(axis), [*before, *dims(each.flat(axis))])
            for each in operands
        ]
        return tf.concat(flats, axis - ragged_rank), result_splits, None
    # Each operand's part of each joined row, in the items of one dimension after another.
    parts = [each.levels[axis] for each in operands]
    is_shared = [each not in own for each in operands]
    if axis > 0:
        lengths = [
            part.items if shared else part.lengths
            for part, shared in zip(parts, is_shared, strict=True)
        ]
        result_splits.append(running_total(sum(lengths)))
    for depth in range(axis + 1, ragged_rank + 1):
        levels = [each.levels[depth] for each in operands]
        result_splits.append(_joined_splits(levels, parts, is_shared, count))
        parts = [
            rows if _has_one_each(part) else Rows(gather(rows.splits, part.splits), rows.items)
            for rows, part in zip(levels, parts, strict=True)
        ]
    return (
        _joined([each.flat(ragged_rank) for each in operands], parts, is_shared, count),
        result_splits,
        None,
    )


def _joined_splits(
    levels: list[Rows], parts: list[Rows], is_shared: list[bool], count: Count
) -> tf.Tensor:
    if type(count) is not int or count != 1:
        return running_total(_joined([rows.lengths for rows in levels], parts, is_shared, count))
    ends = accumulate(rows.items for rows in levels)
    later = [rows.limits + end for rows, end in zip(levels[1:], ends, strict=False)]
    return tf.concat([levels[0].splits, *later], 0)


def _joined(
    sources: list[tf.Tensor], parts: list[Rows], is_shared: list[bool], count: Count
) -> tf.Tensor:
    """Each of `count` rows has its part of every source in turn, and all of a shared one."""
    if not any(is_shared) and all(_has_one_each(part) for part in parts):
        return reshaped(tf.stack(sources, 1), [count * len(sources), *dims(sources[0])[1:]])
    source = tf.concat(sources, 0)
    if type(count) is int and count == 1:
        return source
    firsts, lengths, offset, total = [], [], 0, tf.constant(0, tf.int64)
    for part, shared in zip(parts, is_shared, strict=True):
        firsts.append(offset if shared else offset + part.starts)
        lengths.append(part.items if shared else part.lengths)
        offset += part.items
        total += tf.cast(part.items, tf.int64) * tf.cast(count if shared else 1, tf.int64)
    return gather(source, interleave(firsts, lengths, count, result_size(total))[0])


def _has_one_each(rows: Rows) -> bool:
    return isinstance(rows, EqualRows) and type(rows.length) is int and rows.length == 1
