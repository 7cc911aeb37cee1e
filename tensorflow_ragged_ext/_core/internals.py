"""Every use of TensorFlow's private API.

The public ways to take a RaggedTensor apart and to build one cost ten times as much as a small
kernel, so the fields are read and written directly. A build fits one TensorFlow minor version.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from tensorflow.python.autograph.impl import api as autograph
from tensorflow.python.eager import context, forwardprop_util, record, tape
from tensorflow.python.eager.context import eager_mode
from tensorflow.python.eager.polymorphic_function import function_context
from tensorflow.python.framework import constant_op, tensor_util
from tensorflow.python.framework.auto_control_deps_utils import register_read_only_resource_op
from tensorflow.python.framework.ops import EagerTensor
from tensorflow.python.ops import gen_array_ops

__all__ = ["eager_mode", "register_read_only_resource_op"]

Partition: TypeAlias = tf.experimental.RowPartition  # noqa: UP040 - its methods are called.
_Ragged = tf.RaggedTensor
LOCAL_CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
_new = object.__new__
# `isinstance` asks the class's ABCMeta, in Python, before it says no.
_is_ragged = partial(type.__instancecheck__, _Ragged)
#: Its `is_eager` is `tf.executing_eagerly()` at a fifth of the cost.
thread_state = context.context()._thread_local_data


def unpack(tensor: Any) -> tuple[tf.Tensor, list[Partition]]:
    """Returns the flat values and the row partitions, outermost first."""
    partitions = []
    while _is_ragged(tensor):
        partitions.append(tensor._row_partition)
        tensor = tensor._values
    return tensor, partitions


def repack(values: Any, partitions: list[Partition]) -> Any:
    """Undoes `unpack`, with no check."""
    for partition in reversed(partitions):
        ragged = _new(_Ragged)
        ragged._values = values
        ragged._row_partition = partition
        values = ragged
    return values


def new_partition(row_splits: tf.Tensor, uniform_length: int | None = None) -> Partition:
    """Wraps row splits that a kernel made, with no check."""
    partition = _new(Partition)
    partition._row_splits = row_splits
    partition._row_lengths = partition._value_rowids = partition._nrows = partition._nvals = None
    partition._uniform_row_length = (
        None if uniform_length is None else tf.constant(uniform_length, row_splits.dtype)
    )
    return partition


def with_splits(partition: Partition, row_splits: tf.Tensor) -> Partition:
    """The partition with other row splits that have the same uniform length, if it has one."""
    result = new_partition(row_splits)
    if (length := partition._uniform_row_length) is not None:
        result._uniform_row_length = tf.cast(length, row_splits.dtype)
    return result


def row_limits(partition: Partition) -> tf.Tensor:
    """As its method, without the cost of Python's slicing."""
    if thread_state.is_eager:
        return gen_array_ops._slice(partition._row_splits, np.array([1]), np.array([-1]))
    return partition.row_limits()


def static_shape(tensor: tf.Tensor) -> tuple[int | None, ...] | None:
    """As `tensor.shape`, without the cost of a TensorShape; None for an unknown rank."""
    shape: tuple[int | None, ...] | None = tensor._shape_tuple()
    return shape


def constant(value: Any, dtype: tf.DType | None = None) -> tf.Tensor:
    """As `tf.constant`, whose wrappers cost an eager call as much as a small kernel."""
    if thread_state.is_eager:
        return constant_op.convert_to_eager_tensor(value, context.context(), dtype)
    return tf.constant(value, dtype)


def are_short_and_equal(first: tf.Tensor, second: tf.Tensor) -> bool:
    """Compares eager row splits in the host's memory, where that is quicker than any op."""
    return (
        type(first) is type(second) is EagerTensor
        and thread_state.is_eager
        and first.dtype is second.dtype
        and first._num_elements() == second._num_elements() <= 2048
        and first.backing_device == second.backing_device == LOCAL_CPU
        and first._numpy().tobytes() == second._numpy().tobytes()
    )


def attributes(op: tf.Operation, *names: str) -> dict[str, Any]:
    """An op's attributes, to pass to another op. On a tape, `get_attr` costs more than a kernel."""
    recorded = getattr(op, "attrs", None)
    if recorded is None:
        return {name: op.get_attr(name) for name in names}
    return {name: recorded[2 * recorded[::2].index(name) + 1] for name in names}


def watched_handle(variable: tf.Variable) -> tf.Tensor:
    """Returns the variable's handle, telling gradient tapes that it is read."""
    if variable.trainable:
        tape.variable_accessed(variable)
    return variable.handle


def is_recorded() -> bool:
    """Whether a tape or a forward accumulator may differentiate what runs now."""
    return bool(record.could_possibly_record())


def in_forward_mode(tensors: list[tf.Tensor]) -> bool:
    """Whether a ForwardAccumulator has a tangent for any of the tensors."""
    return bool(forwardprop_util.pack_tangents(tensors)[1])


def in_xla_context() -> bool:
    return tf.__internal__.get_enclosing_xla_context() is not None


def by_runtime(on_cpu: Callable[[], Any], elsewhere: Callable[[], Any]) -> Any:
    """Writes two ways to one result. XLA and TFLite's converter keep only the second."""
    if tf.executing_eagerly():
        return on_cpu()
    return tf.__internal__.execute_fn_for_device({"CPU": on_cpu}, elsewhere)


def key_traces_by(mode: Callable[[], Hashable]) -> None:
    """Makes each `tf.function` keep separate traces for each value of `mode()`.

    TensorFlow has no hook for this, and would reuse a trace with kernels where none may be.
    """
    make_context = function_context.make_function_context

    def make_keyed_context(scope_type: Any = None) -> Any:
        made = make_context(scope_type)
        return type(made)((made.context, mode()), made.scope_type)

    function_context.make_function_context = make_keyed_context


def partial_constant(tensor: tf.Tensor) -> Any:
    """What a shape function can know of a few sizes: an array, a list with Nones, or None."""
    count = tensor.shape.num_elements()
    if tensor.dtype is not tf.int64 or not count or count > 256:
        return None
    if (known := tf.get_static_value(tensor)) is not None or tensor.shape.rank != 1:
        return known
    try:
        return tensor_util.constant_value_as_shape(tensor).as_list()
    except ValueError:  # Some are negative.
        return None


def hide_from_autograph(function: Callable[..., Any]) -> None:
    """AutoGraph would take a second to rewrite functions that never branch on a tensor.

    `do_not_convert` would do too, but its wrapper slows every eager call.
    """
    autograph.autograph_artifact(function)


def with_callers_autograph(function: Callable[..., Any]) -> Any:
    """A user's callback, converted if the code that passed it is."""
    status = tf.__internal__.autograph.control_status_ctx()
    return autograph.tf_convert(function, status, convert_by_default=False)
