import collections

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import ids_of, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, pick, random_structure, randoms, to_list

CALLS = {
    "shuffle": lambda x: rx.shuffle(rows(x), [1, 2]),
    "shuffle dense": lambda x: rx.shuffle(x, tf.shape(x)),
    "negatives": lambda x: rx.sample_excluding(ids_of(x), 3, 5, [1, 2]),
}


def assert_uniform(counts, outcomes):
    """Pearson's statistic is within five standard deviations of its mean."""
    counts = np.array([*counts.values()])
    statistic = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    assert len(counts) == outcomes
    assert statistic < outcomes - 1 + 5 * (2 * (outcomes - 1)) ** 0.5


@given(randoms)
def test_shuffle_keeps_each_rows_items(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 150]))
    tensor, axis = (
        structure.tensor(rng, pick(rng, MOVED)),
        structure.ragged_rank or structure.rank - 1,
    )
    shuffled = rx.shuffle(tensor, rng.integers(-9, 9, 2))
    ours, right = (
        at_depth(axis, lambda row: sorted(map(repr, row)), to_list(each))
        for each in (shuffled, tensor)
    )
    assert ours == right


def test_shuffle_is_uniform_over_rows_and_over_seeds():
    by_row = rx.shuffle(np.tile(np.arange(4), [12_000, 1]), [3, 4]).numpy()
    assert_uniform(collections.Counter(map(tuple, by_row)), 24)
    by_seed = [rx.shuffle(np.arange(3), [0, seed]).numpy() for seed in range(900)]
    assert_uniform(collections.Counter(map(tuple, by_seed)), 6)


def test_a_seed_gives_the_same_order_on_every_back_end():
    """The order is that of SplitMix64's words, which this works out again."""
    step, mask = 0x9E3779B97F4A7C15, 2**64 - 1

    def mix(word):
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
            word = ((word & mask) ^ (word & mask) >> shift) * factor
        return word

    start = mix(mix(5 + step) + 6)
    words = np.array([mix(start + i * step) for i in range(1, 40_001)], np.uint64)
    np.testing.assert_array_equal(
        rx.shuffle(np.arange(40_000), [5, 6]), words.view(np.int64).argsort()
    )


@given(randoms)
def test_samples_are_exactly_the_other_ids(rng):
    structure = random_structure(rng, inner=0, longest=pick(rng, [4, 40]))
    excluded = structure.tensor(rng, pick(rng, [tf.int32, tf.int64]))
    drawn = rx.sample_excluding(excluded, 300, 8, [1, 2])
    assert drawn.dtype is excluded.dtype
    axis = structure.rank - 1
    assert at_depth(axis, set, to_list(drawn)) == at_depth(
        axis, {*range(8)}.difference, to_list(excluded)
    )


def test_samples_are_uniform():
    drawn = rx.sample_excluding([[9, 0, 4, 4, 5, -1, 77]] * 100, 200, 10, [3, 4])
    assert_uniform(collections.Counter(drawn.numpy().ravel()), 6)
    assert rx.sample_excluding([[]], 100, 2**62, [3, 4]).numpy().max() > 2**61


def test_a_row_that_leaves_no_id():
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 1 leaves no id below maxval, 2"):
        rx.sample_excluding([[0, 0], [1, 0, 1]], 1, 2, [0, 0])
