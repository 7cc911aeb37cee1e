"""Seeded random ragged tensors, and comparison with nested lists."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from tests.ragged.reference import at_depth, by_column

randoms = st.integers(0, 2**32).map(np.random.default_rng)

MOVED = [tf.float32, tf.int64, tf.string, tf.bool, tf.int8, tf.float16, tf.complex128, tf.int32]
NUMBERS = [tf.float32, tf.float64, tf.int32, tf.int64, tf.uint8, tf.int16, tf.uint32, tf.uint64]
FLOATS = [tf.float32, tf.float64, tf.float16, tf.bfloat16]
ORDERED = [*NUMBERS, tf.float16, tf.bfloat16, tf.string, tf.string, tf.bool, tf.int8, tf.uint16]
TOLERANCE = {tf.float16: 2e-3, tf.bfloat16: 1e-2, tf.float64: 1e-12}

ragged = tf.ragged.constant


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_values(rng, shape, dtype, special=False):
    """Small whole numbers, so that there are ties and sums are exact."""
    numbers = rng.integers(0 if dtype.is_unsigned else -4, 6, shape)
    if dtype == tf.string:
        words = [b"", b"a", b"a\0", b"b", b"\xff", b"long prefix 1", b"long prefix 0", b"x" * 40]
        return tf.constant(np.array(words, object)[numbers % len(words)], dtype, shape)
    if dtype == tf.bool:
        return tf.constant(numbers > 0)
    if special and dtype.is_floating:
        odd = rng.choice([np.nan, np.inf, -np.inf, -0.0, -np.nan], shape)
        numbers = np.where(rng.random(shape) < 0.15, odd, numbers)
    if dtype.is_complex:
        numbers = numbers * (1 + 2j)
    return tf.constant(np.asarray(numbers).astype(dtype.as_numpy_dtype))


@dataclass
class Structure:
    """For each dimension, its size or, where it is ragged, the length of each row."""

    levels: list
    ragged_rank: int

    @property
    def rank(self):
        return len(self.levels)

    def count(self, depth):
        count = 1
        for level in self.levels[:depth]:
            count = count * level if isinstance(level, int) else int(level.sum())
        return count

    def grown(self, rng, ragged, longest=4):
        """With one more dimension."""
        level = int(rng.choice([0, 1, 2, 2, 3, 3]))
        if ragged and rng.random() < 0.75:
            level = rng.integers(0, longest + 1, self.count(self.rank))
        return Structure([*self.levels, level], self.rank if ragged else self.ragged_rank)

    def cut(self, depth):
        return Structure(self.levels[:depth], min(self.ragged_rank, max(depth - 1, 0)))

    def with_sizes(self, *sizes):
        return Structure([*self.levels, *sizes], self.ragged_rank)

    @property
    def flat_shape(self):
        return [self.count(self.ragged_rank + 1), *self.levels[self.ragged_rank + 1 :]]

    def holding(self, values, splits_dtype=tf.int64):
        for d in range(self.ragged_rank, 0, -1):
            level = self.levels[d]
            if isinstance(level, int):
                values = tf.RaggedTensor.from_uniform_row_length(
                    values, tf.constant(level, splits_dtype), self.count(d), validate=False
                )
            else:
                splits = tf.constant(np.append(0, np.cumsum(level)), splits_dtype)
                values = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        return values

    def tensor(self, rng, dtype=tf.float32, splits_dtype=None, special=False):
        values = random_values(rng, self.flat_shape, dtype, special)
        return self.holding(values, splits_dtype or pick(rng, [tf.int32, tf.int64]))


def random_structure(rng, ragged_rank=None, inner=None, longest=4):
    ragged_rank = pick(rng, [0, 1, 1, 1, 2, 2, 3]) if ragged_rank is None else ragged_rank
    structure = Structure([int(pick(rng, [0, 1, 2, 3, 3, 4, 5]))], 0)
    for d in range(ragged_rank):
        structure = structure.grown(rng, True, longest if d == ragged_rank - 1 else 3)
    for _ in range(pick(rng, [0, 0, 1, 1, 2]) if inner is None else inner):
        structure = structure.grown(rng, False)
    return structure


def lengths_on(structure, axis):
    return np.broadcast_to(structure.levels[axis], structure.count(axis))


def random_rows(rng, dtypes, longest=None):
    """A tensor, an axis from the innermost ragged one on, and a way to apply a reference there."""
    structure = random_structure(rng, longest=longest or pick(rng, [4, 4, 40, 300]))
    tensor = structure.tensor(rng, pick(rng, dtypes), special=rng.random() < 0.3)
    axis = int(rng.integers(structure.ragged_rank, structure.rank))

    def expect(function):
        return at_depth(axis, by_column(function, structure.levels[axis + 1 :]), to_list(tensor))

    return tensor, axis - pick(rng, [0, structure.rank]), expect


def random_innermost(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 40, 300]))
    tensor = structure.tensor(rng, pick(rng, ORDERED), special=True)
    axis = structure.ragged_rank or structure.rank - 1
    return tensor, axis, structure.levels[axis + 1 :]


def to_list(tensor):
    if isinstance(tensor, tf.RaggedTensor):
        splits, items = tensor.row_splits.numpy(), to_list(tensor.values)
        assert splits[0] == 0 and splits[-1] == len(items) and (np.diff(splits) >= 0).all()
        return [items[a:b] for a, b in pairwise(splits)]
    if tensor.dtype in (tf.bfloat16, tf.float16):
        tensor = tf.cast(tensor, tf.float32)
    return np.asarray(tensor.numpy(), object if tensor.dtype == tf.string else None).tolist()


def _outline(nested):
    return [_outline(item) for item in nested] if isinstance(nested, list) else None


def assert_equals(tensor, expected, tolerance=0.0):
    """Compares with nested lists, NaN equal to NaN."""
    actual = to_list(tensor)
    if isinstance(expected, tf.Tensor | tf.RaggedTensor):
        expected = to_list(expected)
    assert _outline(actual) == _outline(expected), (actual, expected)
    actual, expected = tf.nest.flatten(actual), tf.nest.flatten(expected)
    if tensor.dtype.is_floating:
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        assert actual == expected, (actual, expected)


def flat(tensor):
    return tensor.flat_values if isinstance(tensor, tf.RaggedTensor) else tensor


def gradient_at(function, x):
    """The gradient of the sum of the function's values."""
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = flat(function(x))
    return tf.convert_to_tensor(tape.gradient(result, x))


def unchecked(values, splits):
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
