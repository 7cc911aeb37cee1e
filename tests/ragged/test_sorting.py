import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.reference import at_depth, by_column
from tests.ragged.tensors import NUMBERS, assert_equals, pick, random_structure, randoms, to_list
from tests.ragged.test_reductions import random_rows

ORDERED = [*NUMBERS, tf.float16, tf.bfloat16, tf.string, tf.string, tf.bool, tf.int8, tf.uint16]


@given(randoms)
def test_sort_and_argsort(rng):
    tensor, axis, expect = random_rows(rng, ORDERED)
    direction = pick(rng, ["ASCENDING", "DESCENDING"])

    def order(row):
        return reference.argsort(row, direction == "DESCENDING")

    assert_equals(rx.argsort(tensor, axis, direction), expect(order))
    assert_equals(rx.sort(tensor, axis, direction), expect(lambda r: [r[i] for i in order(r)]))


def random_innermost(rng):
    structure = random_structure(rng, longest=pick(rng, [4, 40, 300]))
    tensor = structure.tensor(rng, pick(rng, ORDERED), special=True)
    axis = structure.ragged_rank or structure.rank - 1
    return tensor, axis, structure.levels[axis + 1 :]


@given(randoms)
def test_top_k(rng):
    tensor, axis, inner = random_innermost(rng)
    k = pick(rng, [0, 1, 3, 50])
    values, indices = rx.top_k(tensor, k)

    def best(row):
        return reference.argsort(row, True)[:k]

    assert_equals(indices, at_depth(axis, by_column(best, inner), to_list(tensor)))
    picked = by_column(lambda row: [row[i] for i in best(row)], inner)
    assert_equals(values, at_depth(axis, picked, to_list(tensor)))
    assert type(values) is type(tensor)


@given(randoms)
def test_unique(rng):
    tensor, axis, _ = random_innermost(rng)
    values, indices = rx.unique(tensor)
    assert_equals(indices, at_depth(axis, reference.first_places, to_list(tensor)))
    firsts = at_depth(axis, lambda r: [r[i] for i in reference.first_places(r)], to_list(tensor))
    assert_equals(values, firsts)


@pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.int32, np.int64, np.uint64, np.float16]
)
def test_every_bit_pattern_and_row_length(dtype):
    rng = np.random.default_rng(0)
    lengths = [*range(140), 3000, 100_000]
    values = np.frombuffer(rng.bytes(sum(lengths) * np.dtype(dtype).itemsize), dtype)
    rows = tf.RaggedTensor.from_row_lengths(values, lengths)
    with np.errstate(invalid="ignore"):
        parts = np.split(values, np.cumsum(lengths)[:-1])
        expected = np.concatenate([np.argsort(part, kind="stable") for part in parts])
    np.testing.assert_array_equal(rx.argsort(rows).values, expected)
    descending = rx.argsort(rows, direction="DESCENDING")
    assert_equals(rx.top_k(rows, 70).indices, descending[:, :70])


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
def test_unique_in_a_row_that_threads_share(different, lengths):
    rows = [np.random.default_rng(n).integers(different, size=n) for n in lengths]
    result = rx.unique(tf.RaggedTensor.from_row_lengths(np.concatenate(rows), lengths))
    firsts = [np.sort(np.unique(row, return_index=True)[1]) for row in rows]
    np.testing.assert_array_equal(result[1].row_lengths(), list(map(len, firsts)))
    np.testing.assert_array_equal(result[1].values, np.concatenate(firsts))
