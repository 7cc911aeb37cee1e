"""Operands for dot products and attention, and NumPy's results for them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import tensorflow as tf

from tests.ragged.tensors import FLOATS, Structure, flat, pick, random_structure

TOLERANCE = {tf.float16: 4e-3, tf.bfloat16: 3e-2, tf.float32: 1e-5, tf.float64: 1e-12}


@dataclass
class Problem:
    rng: np.random.Generator
    rows: Structure
    heads: list
    dtype: tf.DType

    @classmethod
    def random(cls, rng):
        longest = pick(rng, [3, 3, 20, 700])
        rows = random_structure(rng, 1 if longest > 100 else pick(rng, [1, 1, 2]), 0, longest)
        return cls(rng, rows, pick(rng, [[], [], [1], [3], [2, 2]]), pick(rng, FLOATS))

    def width(self):
        return pick(self.rng, [1, 2, 5, 8, 16, 19, 32, 64, 245])

    def _fill(self, structure):
        values = tf.cast(self.rng.normal(size=structure.flat_shape), self.dtype)
        return structure.holding(values, pick(self.rng, [tf.int32, tf.int64]))

    def items(self, width, may_share=True):
        """They have heads, or else all heads share them."""
        heads = pick(self.rng, [self.heads, []]) if may_share else self.heads
        return self._fill(self.rows.with_sizes(*heads, width))

    def weights(self):
        return self._fill(self.rows.with_sizes(*self.heads))

    def queries(self, width):
        return self._fill(self.rows.cut(self.rows.rank - 1).with_sizes(*self.heads, width))

    def by_row(self, items):
        """Each innermost row as a float64 array; shared items get dimensions for the heads."""
        array = as_array(items)
        if array.ndim == 2:
            array = array.reshape(len(array), *[1] * len(self.heads), array.shape[1])
        return [array[a:b] for a, b in pairwise(items.nested_row_splits[-1].numpy())]


def as_array(tensor):
    return flat(tensor).numpy().astype(np.float64)


def assert_close(tensor, rows, join=np.stack):
    actual = as_array(tensor)
    expected = join(rows) if rows else np.zeros(0)
    assert actual.size == expected.size
    if rows:
        bound = TOLERANCE[tensor.dtype] * max(1, np.abs(expected).max(initial=0))
        np.testing.assert_allclose(actual, expected, 0, bound)
