"""Gradients of the ops that only move values. Each is linear, so its adjoint's is the op again."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext import _native
from tensorflow_ragged_ext._core.dtypes import by_parts
from tensorflow_ragged_ext._core.internals import attributes, static_shape

Gradients = list[Any]

_LAYOUT = ("ragged_ranks", "row_lengths")
_CONCAT = (*_LAYOUT, "ragged_rank", "axis", "function", "prepend", "append")
_ALIGN = (*_LAYOUT, "ragged_rank", "broadcast", "function", "operand_names")


def leading(op: tf.Operation, *gradients: Any) -> Gradients:
    """The gradients for the first inputs, and None for the rest."""
    return [*gradients, *[None] * (len(op.inputs) - len(gradients))]


def trailing(op: tf.Operation, gradient: Any) -> Gradients:
    """The gradient for the last input, and None for the rest."""
    return [*[None] * (len(op.inputs) - 1), gradient]


def _add_up(adjoint: Callable[[tf.Tensor], tf.Tensor], gradient: Any) -> tf.Tensor:
    """Runs an adjoint that adds, for which there are only float32 and float64 kernels."""
    gradient = tf.convert_to_tensor(gradient)
    if gradient.dtype.size == 2:
        return tf.cast(adjoint(tf.cast(gradient, tf.float32)), gradient.dtype)
    return by_parts(adjoint, gradient)


@tf.RegisterGradient("RaggedExt>Tile")
def _tile(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    values, *splits, multiples = op.inputs
    layout = attributes(op, *_LAYOUT)
    return leading(
        op, _add_up(lambda g: _native.tile_grad(values, splits, multiples, g, **layout), gradient)
    )


@tf.RegisterGradient("RaggedExt>TileGrad")
def _tile_grad(op: tf.Operation, gradient: Any) -> Gradients:
    _, *splits, multiples, _ = op.inputs
    return trailing(op, _native.tile(gradient, splits, multiples, **attributes(op, *_LAYOUT))[0])


@tf.RegisterGradient("RaggedExt>Concat")
def _concat(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    count, inputs = op.get_attr("N"), list(op.inputs)

    def split(part: tf.Tensor) -> Any:
        return _native.concat_grad(inputs[:count], inputs[count:], part, **attributes(op, *_CONCAT))

    return leading(op, *by_parts(split, tf.convert_to_tensor(gradient)))


@tf.RegisterGradient("RaggedExt>ConcatGrad")
def _concat_grad(op: tf.Operation, *gradients: Any) -> Gradients:
    splits = list(op.inputs)[len(gradients) : -1]
    values = [tf.convert_to_tensor(gradient) for gradient in gradients]
    joined = _native.concat(values, splits, Toutput_splits=tf.int64, **attributes(op, *_CONCAT))
    return trailing(op, joined[0])


@tf.RegisterGradient("RaggedExt>Align")
def _align(op: tf.Operation, *gradients: Any) -> Gradients:
    options, inputs = attributes(op, *_ALIGN), list(op.inputs)
    count = len(options["ragged_ranks"])

    def undo(i: int) -> Any:
        if gradients[i] is None or not (inputs[i].dtype.is_floating or inputs[i].dtype.is_complex):
            return None
        if options["ragged_ranks"][i] == options["ragged_rank"] > 0:
            return gradients[i]
        return by_parts(
            lambda g: _native.align_grad(inputs[:count], inputs[count:], g, operand=i, **options),
            tf.convert_to_tensor(gradients[i]),
        )

    return leading(op, *map(undo, range(count)))


@tf.RegisterGradient("RaggedExt>AlignGrad")
def _align_grad(op: tf.Operation, gradient: Any) -> Gradients:
    options, inputs, i = attributes(op, *_ALIGN), list(op.inputs)[:-1], op.get_attr("operand")
    count = len(options["ragged_ranks"])
    inputs[i] = tf.convert_to_tensor(gradient)
    aligned = _native.align(inputs[:count], inputs[count:], Toutput_splits=tf.int64, **options)
    return trailing(op, aligned[0][i])


@tf.RegisterGradient("RaggedExt>CheckElementwise")
def _check_elementwise(op: tf.Operation, gradient: Any) -> Gradients:
    return leading(op, gradient)


def _take_arguments(op: tf.Operation) -> tuple[list[tf.Tensor], tf.Tensor, list[tf.Tensor]]:
    count, inputs = len(op.get_attr("Tsplits")), list(op.inputs)
    after = inputs[2 + count :][: len(op.get_attr("Tindex_splits"))]
    return inputs[1 : 1 + count], inputs[1 + count], after


@tf.RegisterGradient("RaggedExt>Take")
def _take(op: tf.Operation, gradient: Any) -> Gradients:
    arguments, axis = (op.inputs[0], *_take_arguments(op)), op.get_attr("axis")
    return leading(op, _add_up(lambda g: _native.take_grad(*arguments, g, axis), gradient))


@tf.RegisterGradient("RaggedExt>TakeGrad")
def _take_grad(op: tf.Operation, gradient: Any) -> Gradients:
    return trailing(op, _native.take(gradient, *_take_arguments(op), op.get_attr("axis")))


def _register_selection(name: str, select: str, undo: str) -> None:
    @tf.RegisterGradient(f"RaggedExt>{name}")
    def _select(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
        return leading(
            op,
            by_parts(
                lambda g: getattr(_native, undo)(*op.inputs, g), tf.convert_to_tensor(gradient)
            ),
        )

    @tf.RegisterGradient(f"RaggedExt>{name}Grad")
    def _undo(op: tf.Operation, gradient: Any) -> Gradients:
        return trailing(op, getattr(_native, select)(gradient, *list(op.inputs)[1:-1])[0])


_register_selection("Slice", "slice_rows", "slice_grad")
_register_selection("Mask", "mask", "mask_grad")
_register_selection("Repeat", "repeat", "repeat_grad")


def _dims(tensor: tf.Tensor) -> Any:
    """The shape, as an array where it is known, which saves an eager call several ops."""
    shape = static_shape(tensor)
    unknown = shape is None or None in shape
    return tf.shape(tensor, tf.int64) if unknown else np.array(shape, np.int64)


def _prefixed(first: Any, dims: Any) -> Any:
    if isinstance(first, tf.Tensor) or isinstance(dims, tf.Tensor):
        return tf.concat([tf.cast([first], tf.int64), dims], 0)
    return np.array([first, *dims], np.int64)


def _reshape(tensor: tf.Tensor, dims: Any) -> tf.Tensor:
    """As `tf.reshape`, whose Python side takes longer than the op."""
    if isinstance(dims, np.ndarray) and static_shape(tensor) == tuple(dims):
        return tensor
    return tf.raw_ops.Reshape(tensor=tensor, shape=dims)


def _count_items(source: tf.Tensor, packed: tf.Tensor) -> Any:
    """A special value may be one item, with no dimension to count them."""
    if static_shape(source) is not None and static_shape(packed) is not None:
        return _dims(source)[0] if len(source.shape) == len(packed.shape) - 1 else np.int64(1)
    first = tf.pad(tf.shape(source, tf.int64), [[0, 1]])[0]
    return tf.where(tf.rank(source) == tf.rank(packed) - 1, first, 1)


def _fit(sums: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    """A scalar stands for every element of its item."""
    if static_shape(source) == () and static_shape(sums) != (1,):
        return tf.reduce_sum(sums)
    if static_shape(source) is None:
        sums = tf.reduce_sum(sums, tf.range(tf.where(tf.rank(source) == 0, tf.rank(sums), 0)))
    return _reshape(sums, _dims(source))


@tf.RegisterGradient("RaggedExt>Pack")
def _pack(op: tf.Operation, gradient: Any, *_: Any) -> Gradients:
    """Packing the items' numbers shows where each item of the gradient belongs."""
    inputs = list(op.inputs)
    count, *present = attributes(op, "N", "has_start", "has_separator", "has_end").values()
    sources = inputs[:count] + inputs[2 * count + 1 :]
    gradient = tf.convert_to_tensor(gradient)
    # Number 0 is for default padding, which is all zeros.
    sizes = [np.int64(1), *(_count_items(source, gradient) for source in sources)]
    total, item = sum(sizes), _dims(gradient)[2:]
    known = not isinstance(total, tf.Tensor)
    limit, lengths = (tf.constant(total), np.array(sizes)) if known else (total, tf.stack(sizes))

    def by_source(items: tf.Tensor) -> Any:
        return tf.raw_ops.SplitV(value=items, size_splits=lengths, axis=0, num_split=len(sizes))[1:]

    zero, one = tf.constant(0, tf.int64), tf.constant(1, tf.int64)
    numbers = by_source(tf.raw_ops.Range(start=zero, limit=limit, delta=one))
    given = iter(numbers[count:])
    specials = [[next(given)] if is_present else [] for is_present in present]
    specials.append([tf.reshape(number, []) for number in given])
    options = attributes(op, "pad_left", "truncate_left")
    picked = _native.pack(
        numbers[:count], inputs[count : 2 * count], inputs[2 * count], *specials, **options
    )[0]
    picked = _reshape(picked, np.array([-1]))
    flat = _reshape(gradient, _prefixed(_dims(picked)[0], item))
    like = tf.raw_ops.Fill(dims=_prefixed(total, item), value=False)
    sums = _add_up(lambda g: _native.take_grad(like, [], picked, [], g), flat)
    parts = list(map(_fit, by_source(sums), sources))
    return [*parts[:count], *[None] * (count + 1), *parts[count:]]
