"""The ragged ops, under short names and with one kind of error for a wrong shape."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.library import ops


class ShapeError(tf.errors.InvalidArgumentError, ValueError):
    """An eager call's version of the ValueError that tracing it would raise."""


def wrap_op(name: str) -> Callable[..., Any]:
    op = getattr(ops, f"ragged_ext_{name}")

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return op(*args, **kwargs)
        except tf.errors.InvalidArgumentError as error:
            if b"ragged_ext/shape" not in error.experimental_payloads:
                raise
            raise ShapeError(error.node_def, error.op, error.message) from None

    return call


align = wrap_op("align")
align_grad = wrap_op("align_grad")
argsort = wrap_op("argsort")
check_elementwise = wrap_op("check_elementwise")
concat = wrap_op("concat")
concat_grad = wrap_op("concat_grad")
cumsum = wrap_op("cumsum")
embedding_bag = wrap_op("embedding_bag")
find_extreme = wrap_op("find_extreme")
integer_mean = wrap_op("integer_mean")
mask = wrap_op("mask")
mask_grad = wrap_op("mask_grad")
pack = wrap_op("pack")
reduce = wrap_op("reduce")
repeat = wrap_op("repeat")
repeat_grad = wrap_op("repeat_grad")
slice_grad = wrap_op("slice_grad")
slice_rows = wrap_op("slice")
softmax = wrap_op("softmax")
spread = wrap_op("spread")
take = wrap_op("take")
take_grad = wrap_op("take_grad")
tile = wrap_op("tile")
tile_grad = wrap_op("tile_grad")
top_k = wrap_op("top_k")
unique = wrap_op("unique")
variable_embedding_bag = wrap_op("variable_embedding_bag")
