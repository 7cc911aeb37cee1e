"""Functions of whole items, such as a dense layer."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import (
    PYTHON_SCALARS,
    TENSOR_TYPES,
    AnyTensor,
    Argument,
    TensorLike,
    convert,
)
from tensorflow_ragged_ext._core.axis import known_rank, ragged_rank
from tensorflow_ragged_ext._core.gradients import Gradients, leading
from tensorflow_ragged_ext._core.internals import (
    Partition,
    repack,
    static_shape,
    unpack,
    with_splits,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.sizes import (
    chain,
    numbers_below,
    product,
    reshape,
    sizes_of,
    zeros,
)
from tensorflow_ragged_ext._core.stock import count_of, require, same
from tensorflow_ragged_ext._ragged.align import align, like_dense
from tensorflow_ragged_ext._ragged.broadcast import flat_operands, is_scalar
from tensorflow_ragged_ext._ragged.map import call

_FUNCTION = "map_items"


def map_items(fn: Callable[..., Any], *operands: TensorLike, name: str | None = None) -> Any:
    """Applies `fn` to all items at once. It may change their shape, as a `Dense` layer does.

    Examples:
        >>> history = tf.ragged.constant([[[1, 2], [3, 4]], [], [[5, 6]]], ragged_rank=1)
        >>> context = [[[7]], [[8]], [[9]]]
        >>> rx.map_items(lambda a, b: tf.concat([a, b], 1), history, context).to_list()
        [[[1, 2, 7], [3, 4, 7]], [], [[5, 6, 9]]]

    Args:
        fn: Is called once, with the flat items `[n, ...]` of each operand. It returns a tensor with
            `n` items, which may be ragged, or a tuple or dict of such tensors.
        *operands: Tensors with the same rows, and items of any shapes and dtypes. The items are
            along the innermost ragged axis, or along axis 1 if all operands are dense. A dense
            operand `[B, 1, ...]` is spread over its row; it has a 1 for each ragged dimension.
            Scalars reach `fn` as they are.
        name: A name for the ops that align the operands.

    Returns:
        What `fn` returns, with the operands' rows around each tensor.

    Raises:
        ValueError: If the operands' shapes do not fit, or `fn` changes the number of items.
        tf.errors.InvalidArgumentError: If the operands' row lengths differ.
    """
    keys = [f"operands[{i}]" for i in range(len(operands))]
    named = {key: _convert(key, each) for key, each in zip(keys, operands, strict=True)}
    shaped = {key: each for key, each in named.items() if not is_scalar(each)}
    if not shaped:
        raise ValueError(f"{_FUNCTION}: there are no operands with items")
    if name is None:
        flats, partitions = _flat_items(shaped)
    else:
        with tf.name_scope(name):
            flats, partitions = _flat_items(shaped)
    items = next(iter(flats.values()))
    is_dense = not any(isinstance(each, tf.RaggedTensor) for each in shaped.values())

    def wrap(result: Any) -> AnyTensor:
        wrapped = repack(_checked(result, items, partitions[0].dtype), partitions)
        if not is_dense or ragged_rank(wrapped) > 1:
            return wrapped
        return like_dense(wrapped, _grid([*shaped.values()]))

    result = call(_FUNCTION, fn, [*(named | flats).values()])
    return wrap(result) if isinstance(result, tf.Tensor) else tf.nest.map_structure(wrap, result)


def _convert(name: str, operand: TensorLike) -> Any:
    if isinstance(operand, TENSOR_TYPES) or type(operand) in PYTHON_SCALARS:
        return operand
    argument = Argument(_FUNCTION, name, operand)
    return argument.tensor(None, argument.items_axis)


def _flat_items(named: dict[str, AnyTensor]) -> tuple[dict[str, tf.Tensor], list[Partition]]:
    rank = max(map(ragged_rank, named.values()))
    dense = {key: each for key, each in named.items() if isinstance(each, tf.Tensor)}
    for key, tensor in dense.items():
        if known_rank(_FUNCTION, key, tensor) <= (rank or 1):
            raise ValueError(
                f"{_FUNCTION}: {key} has shape {tensor.shape}, but needs {(rank or 1) + 1} "
                "dimensions before those of an item"
            )
    by_row = {
        key: each
        for key, each in dense.items()
        if len(named) > 1 and all(size in (1, None) for size in each.shape[1 : (rank or 1) + 1])
    }
    whole = {key: each for key, each in named.items() if key not in by_row}
    whole = whole or {"the rows": _grid([*by_row.values()])}
    values, partitions = align(_FUNCTION, whole, rank or 1)
    flats = dict(zip(whole, values, strict=True))
    model = next(iter(whole)), values[0], partitions
    flats |= {key: _spread(key, each, *model) for key, each in by_row.items()}
    return {key: flats[key] for key in named}, partitions


def _grid(dense: list[tf.Tensor]) -> tf.Tensor:
    """A tensor with the rows of dense operands, some of which may have one item a row."""
    for tensor in dense:
        if len(dense) == 1 or tensor.shape[1] not in (1, None):
            return tensor
    length = sizes_of(dense[0])[1]
    for tensor in dense[1:]:
        if tensor.shape[1] is None:
            length = tf.where(
                tf.equal(length, tf.constant(1, tf.int64)), sizes_of(tensor)[1], length
            )
    return zeros(chain([sizes_of(dense[0])[0], length, 0]), tf.bool)


def _spread(
    name: str, tensor: tf.Tensor, other: str, items: tf.Tensor, partitions: list[Partition]
) -> tf.Tensor:
    """The flat items of a dense operand that has, or may turn out to have, one item a row."""
    depth, sizes = len(partitions) + 1, sizes_of(tensor)
    count = product(sizes[:depth])
    flat = reshape(tensor, chain([count], sizes[depth:]))
    flat.set_shape([None, *tensor.shape[depth:]])
    if None in tensor.shape[1:depth]:
        model = repack(zeros(sizes_of(items)[:1], tf.bool), partitions)
        numbers = reshape(numbers_below(count), sizes[:depth])
        numbers.set_shape(tensor.shape[:depth])
        (_, numbers), _ = flat_operands(_FUNCTION, {other: model, name: numbers})
        return ops.take(flat, [], numbers, [], [])
    rows = partitions[0].static_nrows
    if None not in (rows, tensor.shape[0]) and rows != tensor.shape[0]:
        raise ValueError(
            f"{_FUNCTION}: {other} has {rows} rows, but {name} has shape {tensor.shape}"
        )
    levels = [*(each.row_limits() for each in partitions[1:]), items]
    for partition, level in zip(partitions, levels, strict=True):
        flat = ops.spread(level, [partition.row_splits()], flat, caller=_FUNCTION)
    return flat


def _checked(result: Any, items: tf.Tensor, splits_dtype: tf.DType) -> AnyTensor:
    if result is None:
        raise ValueError(f"{_FUNCTION}: fn must give one result for each item, but gave None")
    result = convert(_FUNCTION, "the result of fn", result)
    if isinstance(result, tf.RaggedTensor):
        values, (first, *rest) = unpack(result.with_row_splits_dtype(splits_dtype))
        limits = ops.check_itemwise(first.row_limits(), items)
        splits = tf.concat([first.row_splits()[:1], limits], 0)
        return repack(values, [with_splits(first, splits), *rest])
    count = (static_shape(result) or [None])[0]
    if count is not None and count == (static_shape(items) or [None])[0]:
        return result
    return ops.check_itemwise(result, items)


@lowering("check_itemwise")
def _lower_check(result: tf.Tensor, operand: tf.Tensor) -> tf.Tensor:
    fits = same(count_of(result), count_of(operand))
    return require(fits, "fn must give one result for each item", result)


@tf.RegisterGradient("RaggedExt>CheckItemwise")
def _check_itemwise(op: tf.Operation, gradient: Any) -> Gradients:
    return leading(op, gradient)
