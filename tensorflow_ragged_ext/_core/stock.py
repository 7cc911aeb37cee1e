"""What lowerings are made of: sizes, checks, gathers and loops.

One graph must suit TensorFlow's kernels and TFLite's builtin ones, so indices are int32 and nothing
needs float64. XLA also needs every size to follow from shapes.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.internals import is_recorded
from tensorflow_ragged_ext._core.portable import caller, refusal, under_xla

#: A Python int where it is known when tracing, or else an int32 scalar.
type Count = Any
MAX_COUNT = 2**31 - 1


def dims(tensor: tf.Tensor) -> list[Count]:
    static = tensor.shape.as_list()
    shape = tf.shape(tensor) if None in static else static
    return [shape[axis] if size is None else size for axis, size in enumerate(static)]


def count_of(tensor: tf.Tensor) -> Count:
    """The size of the first dimension."""
    return tf.shape(tensor)[0] if tensor.shape[0] is None else tensor.shape[0]


def times(counts: Sequence[Count]) -> Count:
    return functools.reduce(operator.mul, counts) if counts else 1


def reshaped(tensor: tf.Tensor, sizes: Sequence[Count]) -> tf.Tensor:
    return tf.reshape(tensor, [*sizes] or tf.zeros([0], tf.int32))


def as_column(vector: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Adds dimensions of size 1, so that a vector broadcasts over the items of `like`."""
    rank = like.shape.rank
    return tf.reshape(vector, [-1, *[1] * (rank - 1)]) if rank > 1 else vector


def require(holds: Any, message: str, tensor: tf.Tensor) -> tf.Tensor:
    """Returns `tensor`, which cannot be read unless all of `holds` is true. XLA cannot check."""
    if holds is True or under_xla():
        return tensor
    tensor, holds = tf.convert_to_tensor(tensor), tf.convert_to_tensor(holds)
    holds = tf.reduce_all(holds) if holds.shape.rank else holds
    check = tf.raw_ops.Assert(condition=holds, data=[f"{caller.get()}: {message}"])
    if tf.executing_eagerly():
        return tensor
    with tf.control_dependencies([check]):
        # TFLite drops assertions, but fails on an index that is out of range.
        zero = tf.gather([0], 1 - tf.cast(holds, tf.int32))
        if tensor.dtype in (tf.int32, tf.int64):
            return tensor + tf.cast(zero, tensor.dtype)
        # Grappler removes a vector's reshape, and with it the wait for `zero`.
        tensor = tf.identity(tensor)
    if tensor.shape.rank == 0:
        return tf.gather(tf.expand_dims(tensor, 0), zero)
    checked = tf.reshape(tensor, tf.shape(tensor) + zero)
    checked.set_shape(tensor.shape)
    return checked


def same(first: Count, second: Count) -> Any:
    """Whether two counts are equal, as a Python bool if that is known."""
    if first is second or (type(first) is int and type(second) is int):
        return first is second or first == second
    return tf.equal(first, second)


def result_size(size: Any, depends_on: str = "the rows' lengths") -> Count:
    """A computed size of a result, once it is known to fit int32 and to suit XLA."""
    known = size if type(size) is int else tf.get_static_value(size)
    if known is not None and 0 <= known <= MAX_COUNT:
        return int(known)
    size = tf.cast(size, tf.int64)
    if under_xla() and not _follows_from_shapes(size):
        raise refusal(f"the size of its result depends on {depends_on}, not only on shapes")
    message = f"a portable graph's result must have from 0 to {MAX_COUNT} items"
    return tf.cast(require((size >= 0) & (size <= MAX_COUNT), message, size), tf.int32)


def _follows_from_shapes(tensor: tf.Tensor) -> bool:
    """XLA also takes scalar arguments as constants, and compiles again for each value."""
    pending, seen = [tensor], set()
    while pending:
        tensor = pending.pop()
        op = tensor.op
        if op in seen or op.type in ("Const", "Shape", "Size", "Rank"):
            continue
        seen.add(op)
        if op.type == "Placeholder":
            outer = next((a for a, b in getattr(op.graph, "captures", ()) if b is tensor), None)
            if tf.is_symbolic_tensor(outer):
                pending.append(outer)
            elif tensor.dtype is tf.resource or (outer is None and tensor.shape.rank != 0):
                return False
        pending.extend(op.inputs)
    return True


def clipped(numbers: tf.Tensor) -> tf.Tensor:
    """Indices or bounds as int32. No row is long enough to tell those beyond its range apart."""
    if numbers.dtype is tf.int32:
        return numbers
    return tf.cast(tf.maximum(tf.minimum(numbers, MAX_COUNT), -MAX_COUNT - 1), tf.int32)


def gather(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """Takes items by a vector of indices, or by an index for each element of the result.

    Unlike that of `tf.gather`, the gradient is dense, and is summed in at least float32.
    """
    if values.dtype in (tf.float16, tf.bfloat16):
        return tf.cast(gather(tf.cast(values, tf.float32), indices), values.dtype)
    if indices.shape.rank > 1 and values.shape.rank > 1:
        item = dims(values)[1:]
        columns = reshaped(tf.range(times(item)), item)
        return gather(tf.reshape(values, [-1]), indices * times(item) + columns)
    if under_xla() and not values.shape[0]:
        # XLA refuses to gather from nothing, even if no index is used.
        values = tf.concat([values, tf.zeros([1, *dims(values)[1:]], values.dtype)], 0)
    if values.shape.rank == 1 and not (is_recorded() or under_xla()):
        # This is quicker for scalars, but its gradient is slower.
        return tf.gather_nd(values, tf.expand_dims(indices, -1))
    if values.dtype.is_floating or values.dtype.is_complex:
        # This comes last: the sparse gradient of a concat has a size that can crash XLA.
        values = reshaped(values, dims(values))
    return tf.gather(values, indices)


def gather_or(
    values: tf.Tensor, indices: tf.Tensor, is_valid: tf.Tensor, fill: tf.Tensor
) -> tf.Tensor:
    """Gives `fill`, a scalar or an item, for the indices that are not valid."""
    extended = tf.concat([values, as_items(fill, values)], 0)
    return gather(extended, tf.where(is_valid, indices, count_of(values)))


def gather_checked(
    values: tf.Tensor, indices: tf.Tensor, is_valid: tf.Tensor, message: str
) -> tf.Tensor:
    """Fails unless all indices are valid. XLA cannot, and gives NaN or else 0 for those."""
    if under_xla():
        return gather_or(values, indices, is_valid, missing(values.dtype))
    return gather(values, require(is_valid, message, indices))


def missing(dtype: tf.DType) -> tf.Tensor:
    return tf.constant(float("nan"), dtype) if dtype.is_floating else tf.zeros([], dtype)


def as_items(fill: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """A scalar, an item or several items, as items like those of `like`."""
    if fill.shape.rank == like.shape.rank:
        return fill
    if fill.shape.rank == like.shape.rank - 1:
        return tf.expand_dims(fill, 0)
    return tf.broadcast_to(fill, [1, *dims(like)[1:]])


def in_doubling_steps(
    step: Callable[[Any, Any], Any], state: Any, limit: Any, bound: Count = None
) -> Any:
    """Does `state = step(distance, state)` for the distances 1, 2, 4... below `limit`.

    XLA's gradients need a fixed number of steps: give a `bound`, up to which they then go on.
    """
    if bound is not None and under_xla():
        for power in range((max(bound - 1, 0) if type(bound) is int else MAX_COUNT).bit_length()):
            state = step(2**power, state)
        return state

    def advance(distance: tf.Tensor, before: Any) -> tuple[tf.Tensor, Any]:
        after = step(distance, before)
        tf.nest.map_structure(lambda new, old: new.set_shape(old.shape), after, before)
        return distance + tf.minimum(distance, MAX_COUNT - distance), after

    return tf.while_loop(lambda distance, _: distance < limit, advance, (tf.constant(1), state))[1]
