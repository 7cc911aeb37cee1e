"""Brings several tensors to one ragged shape, and refuses them if they have none."""

import functools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.axis import positive_axis
from tensorflow_ragged_ext._core.dtypes import by_parts, require_dense
from tensorflow_ragged_ext._core.gradients import Gradients, leading, trailing
from tensorflow_ragged_ext._core.internals import Partition, are_short_and_equal, attributes, unpack
from tensorflow_ragged_ext._core.layout import LAYOUT, Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.nested import Nested, agreed, read_operands
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.sizes import chain, length_of, reshape, sizes_of, with_shape
from tensorflow_ragged_ext._core.stock import dims, gather, require, reshaped, times
from tensorflow_ragged_ext._ragged.rows import checked_values, rows_of

_OPTIONS = (*LAYOUT, "ragged_rank", "broadcast", "function", "operand_names")


def run_align(
    operands: Operands, rank: int, splits_dtype: tf.DType | None = None, **options: Any
) -> tuple[list[tf.Tensor], list[Partition]]:
    values, partitions = operands.run(ops.align, rank, splits_dtype, **options)
    if rank > 0 and tf.executing_eagerly():
        # The check has run, so a tape need not pass through it for values that it kept.
        for i, own in enumerate(operands.ragged_ranks):
            if own == rank:
                values[i] = operands.values[i]
    return values, partitions


def shared_partitions(tensors: Sequence[AnyTensor]) -> list[Partition] | None:
    """The partitions, if no op is needed to see that all tensors have the same row splits."""
    model, first = unpack(tensors[0])
    for tensor in tensors[1:]:
        values, partitions = unpack(tensor)
        if len(partitions) != len(first):
            return None
        for ours, theirs in zip(first, partitions, strict=True):
            if ours is theirs:
                continue
            splits = ours.row_splits(), theirs.row_splits()
            if ours.static_uniform_row_length != theirs.static_uniform_row_length or not (
                splits[0] is splits[1]
                or (are_short_and_equal(*splits) and length_of(values) == length_of(model))
            ):
                return None
    return first


def align(
    function: str,
    named: dict[str, AnyTensor],
    rank: int,
    splits_dtype: tf.DType | None = None,
    innermost: bool = True,
) -> tuple[list[tf.Tensor], list[Partition]]:
    """Checks that tensors agree in dimensions 0 to `rank`, and flattens those into one.

    Returns each one's flat values, and `rank` checked partitions. An op may see to the `innermost`.
    """
    tensors = list(named.values())
    partitions = shared_partitions(tensors)
    if partitions and len(partitions) == rank and splits_dtype in (None, partitions[0].dtype):
        values = [unpack(tensor)[0] for tensor in tensors]
        values[0] = checked_values(function, next(iter(named)), values[0], partitions, innermost)
        return values, partitions
    options = {"broadcast": False, "function": function, "operand_names": list(named)}
    return run_align(Operands(tensors), rank, splits_dtype, **options)


def align_outer(
    function: str, named: dict[str, AnyTensor], rank: int
) -> tuple[list[tuple[tf.Tensor, Partition]], list[Partition]]:
    """As `align`, but the tensors may differ in dimension `rank`, which is left for an op to check.

    Returns each one's flat values with its partition of that dimension, and the outer partitions.
    """
    parts = [unpack(tensor) for tensor in named.values()]
    dtypes = {partitions[0].dtype for _, partitions in parts if partitions}
    dtype = dtypes.pop() if len(dtypes) == 1 else tf.int64
    for i, (name, tensor) in enumerate(named.items()):
        if len(parts[i][1]) != rank or parts[i][1][0].dtype is not dtype:
            (values,), partitions = align(function, {name: tensor}, rank, dtype)
            parts[i] = values, partitions
    flats, outer = [values for values, _ in parts], parts[0][1][:-1]
    if outer:
        rows = [rows_of(partitions) for _, partitions in parts]
        if shared_partitions(rows) is None:
            outer = align(function, dict(zip(named, rows, strict=True)), rank - 1)[1]
        else:
            flats[0] = checked_values(function, next(iter(named)), *parts[0], innermost=False)
    return [(flat, part[1][-1]) for flat, part in zip(flats, parts, strict=True)], outer


def innermost_rows(
    function: str, name: str, tensor: AnyTensor
) -> tuple[tf.Tensor, list[Partition]]:
    """Flat values and partitions, with a dense tensor's last axis as its innermost ragged one.

    A vector is a batch of one row. The innermost splits are left for an op to check.
    """
    values, partitions = unpack(tensor)
    if partitions:
        return checked_values(function, name, values, partitions, innermost=False), partitions
    axis = positive_axis(function, name, tensor, -1)
    (values,), partitions = align(function, {name: tensor if axis else tensor[None]}, axis or 1)
    return values, partitions


def like_dense(result: AnyTensor, model: AnyTensor) -> AnyTensor:
    """Makes a result with an item for each item of `model` dense, if that is."""
    if isinstance(model, tf.RaggedTensor):
        return result
    values, partitions = unpack(result)
    rank = min(len(partitions) + 1, len(model.shape))
    dense = reshape(values, chain(sizes_of(model)[:rank], sizes_of(values)[1:]))
    return with_shape(dense, model.shape[:rank].concatenate(values.shape[1:]))


def align_by_row(
    function: str, named: dict[str, Any], partitions: list[Partition]
) -> tuple[list[Any], list[Partition], tf.Tensor]:
    """Flattens arguments that are scalars, or have one entry for each innermost row.

    Returns them with the outer partitions, and the innermost splits in the same dtype.
    """
    outer, flats = partitions[:-1], []
    for key, value in named.items():
        if type(value) is not int and outer and value.shape.rank not in (None, 0, 1):
            (_, value), outer = align(
                function, {"the rows of input": rows_of(partitions), key: value}, len(outer)
            )
        flats.append(require_dense(function, key, value))
    splits = partitions[-1].row_splits()
    if outer and outer[0].dtype is not splits.dtype:
        outer, splits = [p.with_dtype(tf.int64) for p in outer], tf.cast(splits, tf.int64)
    return flats, outer, splits


@tf.RegisterGradient("RaggedExt>Align")
def _align(op: tf.Operation, *gradients: Any) -> Gradients:
    options, inputs = attributes(op, *_OPTIONS), list(op.inputs)
    count = len(options["ragged_ranks"])

    def undo(i: int) -> Any:
        if gradients[i] is None or not (inputs[i].dtype.is_floating or inputs[i].dtype.is_complex):
            return None
        if options["ragged_ranks"][i] == options["ragged_rank"] > 0:
            return gradients[i]
        return by_parts(
            lambda g: ops.align_grad(inputs[:count], inputs[count:], g, operand=i, **options),
            tf.convert_to_tensor(gradients[i]),
        )

    return leading(op, *map(undo, range(count)))


@tf.RegisterGradient("RaggedExt>AlignGrad")
def _align_grad(op: tf.Operation, gradient: Any) -> Gradients:
    options, inputs, i = attributes(op, *_OPTIONS), list(op.inputs)[:-1], op.get_attr("operand")
    count = len(options["ragged_ranks"])
    inputs[i] = tf.convert_to_tensor(gradient)
    aligned = ops.align(inputs[:count], inputs[count:], Toutput_splits=tf.int64, **options)
    return trailing(op, aligned[0][i])


@lowering("align")
def _lower_align(
    values: list[tf.Tensor],
    splits: list[tf.Tensor],
    ragged_ranks: list[int],
    row_lengths: list[int],
    ragged_rank: int,
    _splits_dtype: tf.DType,
    broadcast: bool,
    _function: str,
    operand_names: list[str],
) -> tuple[list[tf.Tensor], list[tf.Tensor], None]:
    names = [*operand_names, *(f"operands[{i}]" for i in range(len(operand_names), len(values)))]
    operands = read_operands(names, values, splits, ragged_ranks, row_lengths)
    if not broadcast:
        levels = agreed(operands, ragged_rank + 1)
        return (
            [each.flat(ragged_rank) for each in operands],
            [rows.splits for rows in levels[1:]],
            None,
        )
    shaped = [each for each in operands if each.levels]
    if not shaped:
        return values, [], None
    levels = agreed([each for each in shaped if each.ragged_rank] or shaped, ragged_rank + 1)
    rank = max(len(each.levels) for each in shaped)
    flats = {
        each: each.flat(ragged_rank) if each.ragged_rank else _stretched(each, levels, rank)
        for each in shaped
    }
    shape = functools.reduce(tf.broadcast_dynamic_shape, map(tf.shape, flats.values()))
    results = [
        tf.broadcast_to(flats[each], shape) if each.levels else each.values for each in operands
    ]
    return results, [rows.splits for rows in levels[1:]], None


def _stretched(operand: Nested, levels: list[Rows], rank: int) -> tf.Tensor:
    """A dense operand's flat values. It has these rows, or else one item for each outermost row."""
    sizes = [*dims(operand.values), *[1] * (rank - len(operand.levels))]
    outer, message = sizes[: len(levels)], f"the rows of {operand.name} and the others differ"
    flat = reshaped(operand.values, [times(outer), *sizes[len(levels) :]])
    if all(type(size) is int and size == 1 for size in outer[1:]):
        flat = require(operand.matches(levels[:1]), message, flat)
        for rows in levels[1:]:
            flat = rows.spread(flat)
        return flat
    owners = tf.range(levels[0].items)
    for rows in levels[1:]:
        owners = rows.spread_indices(owners)
    is_by_row = tf.reduce_all(tf.equal(outer[1:], 1))
    fits = (is_by_row & operand.matches(levels[:1])) | operand.matches(levels)
    return gather(
        flat, require(fits, message, tf.where(is_by_row, owners, tf.range(levels[-1].items)))
    )
