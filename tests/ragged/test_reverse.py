from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, assert_equals, pick, random_structure, randoms, to_list

CALLS = {
    "rows": lambda x: rx.reverse(rows(x[:, 0]), 1),
    "all": lambda x: rx.reverse(nested(x), [0, 1, 2, 3]),
    "words": lambda x: rx.reverse(words(x), [-1]),
}


@given(randoms)
def test_reverse(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 70]))
    tensor = structure.tensor(rng, pick(rng, MOVED))
    axes, expected = [d for d in range(structure.rank) if rng.random() < 0.5], to_list(tensor)
    for axis in axes:
        expected = at_depth(axis, lambda row: row[::-1], expected)
    assert_equals(rx.reverse(tensor, axes), expected)
