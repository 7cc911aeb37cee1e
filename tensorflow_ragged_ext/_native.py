"""The ragged ops, under short names and with one kind of error for a wrong shape."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._library import ops


class ShapeError(tf.errors.InvalidArgumentError, ValueError):
    """An eager call's version of the ValueError that tracing it would raise."""


def _op(name: str) -> Callable[..., Any]:
    op = getattr(ops, f"ragged_ext_{name}")

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return op(*args, **kwargs)
        except tf.errors.InvalidArgumentError as error:
            if b"ragged_ext/shape" not in error.experimental_payloads:
                raise
            raise ShapeError(error.node_def, error.op, error.message) from None

    return call


align = _op("align")
align_grad = _op("align_grad")
argsort = _op("argsort")
check_elementwise = _op("check_elementwise")
concat = _op("concat")
concat_grad = _op("concat_grad")
cumsum = _op("cumsum")
embedding_bag = _op("embedding_bag")
find_extreme = _op("find_extreme")
mask = _op("mask")
mask_grad = _op("mask_grad")
pack = _op("pack")
reduce = _op("reduce")
repeat = _op("repeat")
repeat_grad = _op("repeat_grad")
slice_grad = _op("slice_grad")
slice_rows = _op("slice")
softmax = _op("softmax")
spread = _op("spread")
take = _op("take")
take_grad = _op("take_grad")
tile = _op("tile")
tile_grad = _op("tile_grad")
top_k = _op("top_k")
unique = _op("unique")
variable_embedding_bag = _op("variable_embedding_bag")
