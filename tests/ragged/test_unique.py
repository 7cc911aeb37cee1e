import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import ids_of, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import assert_equals, random_innermost, randoms, to_list

CALLS = {
    "items": lambda x: rx.unique(rows(x)).values,
    "words": lambda x: rx.unique(words(x)).values,
    "dense": lambda x: rx.unique(ids_of(x).values).indices,
}


@given(randoms)
def test_unique(rng):
    tensor, axis, _ = random_innermost(rng)
    values, indices = rx.unique(tensor)
    assert_equals(indices, at_depth(axis, reference.first_indices, to_list(tensor)))
    firsts = at_depth(axis, lambda r: [r[i] for i in reference.first_indices(r)], to_list(tensor))
    assert_equals(values, firsts)


@pytest.mark.parametrize("kind", ["int32", "int64", "pairs", "strings"])
def test_unique_at_every_row_length(kind):
    rng = np.random.default_rng(0)
    lengths = [*range(140), 3000, 100_000]
    ids = np.concatenate([rng.integers(0, length + 1, length) for length in lengths])
    values = {
        "int32": lambda: -ids.astype(np.int32),
        "int64": lambda: ids << 40,
        "pairs": lambda: np.stack([ids % 7, ids // 7], 1),
        "strings": lambda: ["\0" * (i % 29) + str(i // 29) + "\0" * (i % 2) for i in ids],
    }[kind]()
    parts = np.split(ids, np.cumsum(lengths)[:-1])
    expected = [sorted(np.unique(part, return_index=True)[1]) for part in parts]
    assert (
        rx.unique(tf.RaggedTensor.from_row_lengths(values, lengths)).indices.to_list() == expected
    )


@pytest.mark.parametrize("different", [1, 1000, 10**6])
@pytest.mark.parametrize("lengths", [[300_000], [5, 0, 400_000, 0, 140_000, 3]])
@pytest.mark.large
def test_unique_in_a_row_that_threads_share(different, lengths):
    rows = [np.random.default_rng(n).integers(different, size=n) for n in lengths]
    result = rx.unique(tf.RaggedTensor.from_row_lengths(np.concatenate(rows), lengths))
    firsts = [np.sort(np.unique(row, return_index=True)[1]) for row in rows]
    np.testing.assert_array_equal(result[1].row_lengths(), list(map(len, firsts)))
    np.testing.assert_array_equal(result[1].values, np.concatenate(firsts))
