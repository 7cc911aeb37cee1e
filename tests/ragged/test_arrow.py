import itertools
import tracemalloc

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import NUMBERS, assert_equals, pick, random_structure, randoms, to_list


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


@given(randoms)
def test_there_and_back(rng):
    dtype = pick(rng, [*NUMBERS, tf.bool, tf.string, tf.float16])
    tensor = random_structure(rng).tensor(rng, tf.int32 if dtype is tf.string else dtype)
    if dtype is tf.string:
        tensor = rx.gather(["", "é", "x" * 40], tensor % 3)
    array = rx.to_arrow(tensor)
    array.validate(full=True)
    assert tf.nest.map_structure(as_bytes, array.to_pylist()) == to_list(tensor)
    cuts = [0, *sorted(rng.integers(0, len(array) + 1, 2)), len(array)]
    chunks = pa.chunked_array([array[a:b] for a, b in itertools.pairwise(cuts)])
    for given_array, expected in [(chunks, to_list(tensor)), (array[1:], to_list(tensor)[1:])]:
        result = rx.from_arrow(given_array)
        assert result.dtype == dtype
        assert_equals(result, expected)


def test_polars_columns_and_frames():
    frame = pl.DataFrame({"words": [["a", "x" * 30], None, []], "clicks": [[{"id": 1}], [], None]})
    frame = frame.with_columns(kinds=pl.col("words").cast(pl.List(pl.Categorical)))
    columns = rx.from_arrow(frame)
    for words in (columns["words"], columns["kinds"], rx.from_arrow(frame["words"])):
        assert_equals(words, [[b"a", b"x" * 30], [], []])
    assert_equals(columns["clicks"]["id"], [[1], [], []])
    assert pl.Series(rx.to_arrow(columns["clicks"])).to_list() == [[{"id": 1}], [], []]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (
            pa.ListArray.from_arrays(
                [0, 1, 3, 4], [1, 2, 3, 4], mask=pa.array([False, True, False])
            ),
            [[1], [], [4]],
        ),
        (pa.array([[1], None, [2, 3]], pa.list_view(pa.int8())), [[1], [], [2, 3]]),
        (pa.array([[1, 2], None], pa.list_(pa.int8(), 2)), [[1, 2], []]),
        (pa.array([[5], []], pa.list_(pa.timestamp("ms"))), [[5], []]),
        (pa.array([[], []]), [[], []]),
        (pa.chunked_array([], pa.list_(pa.string())), []),
    ],
)
def test_other_layouts(array, expected):
    assert_equals(rx.from_arrow(array), expected)


def test_a_null_item_names_its_row():
    array = pa.chunked_array([[[[{"id": 1}]], []], [[[], [{"id": 2}, {"id": None}]]]])
    with pytest.raises(ValueError, match="from_arrow: row 2 of 'id' has a null item"):
        rx.from_arrow(array)


def test_numbers_are_copied_once_and_strings_make_no_objects():
    for values, most_bytes in [(np.arange(10**6), 8.1e6), (pa.array(["abc"] * 10**6), 30e6)]:
        array = pa.ListArray.from_arrays([0, 5, 10**6], values)
        tracemalloc.start()
        result = rx.from_arrow(pa.chunked_array([array[:1], array[1:]]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < most_bytes
        assert result.values.shape == [10**6]
