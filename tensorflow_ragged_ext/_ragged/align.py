"""Brings several tensors to one ragged shape, and refuses them if they have none."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.dtypes import by_parts
from tensorflow_ragged_ext._core.gradients import Gradients, leading, trailing
from tensorflow_ragged_ext._core.internals import Partition, attributes, unpack
from tensorflow_ragged_ext._core.layout import LAYOUT, Operands
from tensorflow_ragged_ext._core.library import ops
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
    """The partitions, if all tensors have the very same row splits and so need no comparison."""
    first = unpack(tensors[0])[1]
    for tensor in tensors[1:]:
        partitions = unpack(tensor)[1]
        if len(partitions) != len(first):
            return None
        for ours, theirs in zip(first, partitions, strict=True):
            if ours is not theirs and (
                ours.row_splits() is not theirs.row_splits()
                or ours.static_uniform_row_length != theirs.static_uniform_row_length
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
