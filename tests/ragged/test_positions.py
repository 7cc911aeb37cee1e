import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.operands import nested
from tests.ragged.reference import at_depth
from tests.ragged.tensors import MOVED, assert_equals, pick, random_structure, randoms, to_list

CALLS = {"rows": lambda x: rx.positions(nested(x)), "dense": lambda x: rx.positions(x)}


@given(randoms)
def test_positions(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 70]))
    tensor, axis = (
        structure.tensor(rng, pick(rng, MOVED)),
        structure.ragged_rank or structure.rank - 1,
    )
    result = rx.positions(tensor)
    assert result.dtype is tf.int32
    assert_equals(result, at_depth(axis, lambda row: [*range(len(row))], to_list(tensor)))
