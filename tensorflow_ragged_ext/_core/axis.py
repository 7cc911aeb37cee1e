"""A tensor as the ops along one axis take it."""

from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor
from tensorflow_ragged_ext._core.internals import repack, unpack
from tensorflow_ragged_ext._core.layout import positive_axis


class Along:
    """Flat values with the row splits of the innermost ragged axis, or with a dense axis."""

    __slots__ = ("axis", "flat_axis", "partitions", "splits", "values")

    def __init__(self, function: str, name: str, tensor: AnyTensor, axis: Any) -> None:
        self.values, self.partitions = unpack(tensor)
        self.axis = positive_axis(function, name, tensor, axis)
        #: Negative for an outer axis, along which rows are not contiguous.
        self.flat_axis = self.axis - len(self.partitions)
        ragged = self.flat_axis == 0 and self.partitions
        self.splits = [self.partitions[-1].row_splits()] if ragged else []

    def require_inner(self, function: str) -> None:
        if self.flat_axis < 0:
            raise ValueError(
                f"{function}: axis must be the innermost ragged one, {len(self.partitions)}, "
                f"or a later one, but is {self.axis}"
            )

    def same_shape(self, values: tf.Tensor) -> AnyTensor:
        return repack(values, self.partitions)

    def reduced(self, values: tf.Tensor, keepdims: bool = False) -> AnyTensor:
        if keepdims:
            values = tf.expand_dims(values, 1 if self.splits else self.flat_axis)
        return repack(values, self.partitions[:-1] if self.splits else self.partitions)
