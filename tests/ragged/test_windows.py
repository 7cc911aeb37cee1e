import itertools

import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import IDS, nested, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, assert_equals, pick, random_structure, randoms, to_list

CALLS = {
    "overlapping": lambda x: rx.windows(rows(x), 2, 1),
    "by row": lambda x: rx.windows(nested(x), [[2, 1], [], [1, 3]]),
    "vector": lambda x: rx.windows(x[:, 0], 4),
    "split": lambda x: rx.split_rows(rows(x), rows(IDS.values > 2)),
    "split words": lambda x: rx.split_rows(words(x), nested(x[:, 0] > 0)),
}


def random_rows_of(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 90]))
    return (
        structure,
        structure.tensor(rng, pick(rng, MOVED)),
        structure.ragged_rank or structure.rank - 1,
    )


@given(randoms)
def test_windows(rng):
    structure, tensor, axis = random_rows_of(rng)
    arguments, lists = [], []
    for _ in range(2):
        value = pick(rng, [1, 2, 3, 7, 2**63 - 1])
        each = at_depth(axis, lambda _, value=value: value, to_list(tensor))
        if axis and rng.random() < 0.5:
            outer = structure.cut(axis)
            value = outer.holding(tf.constant(rng.integers(1, 6, outer.flat_shape)))
            each = to_list(value)
        arguments.append(value)
        lists.append(each)
    assert_equals(
        rx.windows(tensor, *arguments), at_depth(axis, reference.windows, to_list(tensor), *lists)
    )


@given(randoms)
def test_split_rows(rng):
    structure, tensor, axis = random_rows_of(rng)
    starts = structure.cut(axis + 1).tensor(rng, tf.bool)

    def split(row, flags):
        cuts = [i for i, flag in enumerate(flags) if flag or i == 0]
        return [row[a:b] for a, b in itertools.pairwise([*cuts, len(row)])]

    assert_equals(
        rx.split_rows(tensor, starts), at_depth(axis, split, to_list(tensor), to_list(starts))
    )


def test_a_step_must_be_positive():
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="step must be positive, but is 0 in row 1"
    ):
        rx.windows([[1], []], 2, [1, 0])
