"""Brings the operands of an elementwise function to flat values of one shape."""

from functools import reduce
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import PYTHON_SCALARS, AnyTensor
from tensorflow_ragged_ext._core.internals import Partition, repack, static_shape, unpack
from tensorflow_ragged_ext._core.layout import Operands
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.sizes import Size, chain, reshape, sizes_of
from tensorflow_ragged_ext._ragged.align import run_align, shared_partitions
from tensorflow_ragged_ext._ragged.rows import checked_values


def is_scalar(argument: Any) -> bool:
    if isinstance(argument, tf.RaggedTensor):
        return False
    return type(argument) in PYTHON_SCALARS or static_shape(argument) == ()


def surely_same_shape(a: tf.Tensor, b: tf.Tensor) -> bool:
    shape = static_shape(a)
    return shape is not None and None not in shape and shape == static_shape(b)


def flat_operands(
    function: str, named: dict[str, AnyTensor], name: str | None = None
) -> tuple[list[tf.Tensor], list[Partition]]:
    """Each operand's flat values, all of one shape, and their checked partitions."""
    tensors = [*named.values()]
    partitions = shared_partitions(tensors)
    if partitions is not None:
        values = [unpack(tensor)[0] for tensor in tensors]
        if all(surely_same_shape(flat, values[0]) for flat in values[1:]):
            values[0] = checked_values(function, next(iter(named)), values[0], partitions)
            return values, partitions
    operands = Operands(tensors)
    if any(len(static_shape(values) or ()) > 1 for values in _shaping(operands)):
        operands = Operands(_with_common_items(function, named))
    options = {"function": function, "operand_names": [*named], "name": name}
    return run_align(operands, max(operands.ragged_ranks), **options)


def _shaping(operands: Operands) -> list[tf.Tensor]:
    """The flat values of the operands that have the most ragged dimensions."""
    rank = max(operands.ragged_ranks)
    pairs = zip(operands.values, operands.ragged_ranks, strict=True)
    return [values for values, own in pairs if own == rank]


def _with_common_items(function: str, named: dict[str, AnyTensor]) -> list[AnyTensor]:
    """Broadcasts the dense inner dimensions. The op Align then refuses sizes that still differ."""
    tensors = [*named.values()]
    if any(tensor.shape.rank is None for tensor in tensors):
        return tensors
    model = max(named, key=lambda key: (len(unpack(named[key])[1]), len(named[key].shape)))
    rank = len(named[model].shape)
    inner = rank - 1 - len(unpack(named[model])[1])
    for i, (key, tensor) in enumerate(named.items()):
        if _is_one_item(tensor, inner):
            _check_item(function, key, tensor, model, named[model])
            tensors[i] = _for_each_row(tensor, named[model])
    parts = {i: unpack(each) for i, each in enumerate(tensors) if len(each.shape) == rank}
    for i, (values, partitions) in parts.items():
        shape = values.shape.as_list()
        # Align itself spreads what has one item for each row.
        first = 1 if partitions else next((d for d in range(1, rank) if shape[d] != 1), rank)
        others = [flat for j, (flat, _) in parts.items() if j != i]
        sizes = {
            axis: _broadcast_size([values, *others], axis)
            for axis in range(-min(inner, len(shape) - first), 0)
            if shape[axis] in (1, None) and any(flat.shape[axis] != 1 for flat in others)
        }
        if sizes:
            own = sizes_of(values)
            wanted = [sizes[d] if d in sizes else own[d] for d in range(-len(shape), 0)]
            tensors[i] = repack(tf.broadcast_to(values, chain(wanted)), partitions)
    return tensors


def _broadcast_size(tensors: list[tf.Tensor], axis: int) -> Size:
    """The first size along `axis` that is not 1."""
    sizes = [
        sizes_of(each)[axis] if each.shape[axis] is None else each.shape[axis] for each in tensors
    ]

    def first(a: Size, b: Size) -> Size:
        if type(a) is int:
            return b if a == 1 else a
        return tf.where(tf.equal(a, 1), tf.cast(b, tf.int64), a)

    return reduce(first, sizes)


def _is_one_item(tensor: AnyTensor, inner: int) -> bool:
    """A column, such as `[nrows, 1]`, is not one: it has a value for each row."""
    if isinstance(tensor, tf.RaggedTensor) or len(tensor.shape) > inner:
        return False
    return len(tensor.shape) == 1 or any(size not in (1, None) for size in tensor.shape[1:])


def _check_item(function: str, name: str, item: tf.Tensor, other: str, model: AnyTensor) -> None:
    for axis in range(-len(item.shape), 0):
        if len({item.shape[axis], model.shape[axis]} - {1, None}) > 1:
            raise ValueError(
                f"{function}: sizes differ in dimension {len(model.shape) + axis}: "
                f"{other} has shape {model.shape} and {name} has shape {item.shape}"
            )


def _for_each_row(item: tf.Tensor, model: AnyTensor) -> tf.Tensor:
    """Unlike `tf.broadcast_to`, this has a gradient that stays accurate over many rows."""
    values, partitions = unpack(model)
    ones = [1] * (len(model.shape) - 1 - len(item.shape))
    rows = partitions[0].row_limits() if partitions else values
    return ops.spread(rows, [], reshape(item, chain(ones, sizes_of(item))))
