import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import IDS, nested, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, assert_equals, pick, random_structure, randoms, to_list

CALLS = {
    "items": lambda x: rx.boolean_mask(rows(x), rows(IDS.values > 1)),
    "rows": lambda x: rx.boolean_mask(nested(x), [True, True, False]),
    "words": lambda x: rx.boolean_mask(words(x), [[True, False], [], [True, True]]),
}


@given(randoms)
def test_boolean_mask(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 150]))
    data = structure.tensor(rng, pick(rng, MOVED))
    depth = int(rng.integers(structure.rank)) + 1
    mask = structure.cut(depth).tensor(rng, tf.bool)

    def keep(row, flags):
        return [item for item, flag in zip(row, flags, strict=True) if flag]

    assert_equals(
        rx.boolean_mask(data, mask), at_depth(depth - 1, keep, to_list(data), to_list(mask))
    )
