import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests import modes
from tests.ragged.operands import IDS, ids_of, rows
from tests.ragged.tensors import assert_equals, ragged

CALLS = {"columns": lambda x: rx.shuffle({"a": rows(x), "b": ids_of(x)}, [1, 2])["a"]}

#: Each works along axis 1.
MOVES = {
    "take_along_axis": lambda x: rx.take_along_axis(x, [[2, 0], [], [-1], []], 1),
    "one a row": lambda x: rx.take_along_axis(rx.slice_rows(x, 2, axis=0), [0, 1], 1),
    "gather": lambda x: rx.gather(x, [[3, 0], [0]]),
    "gather in rows": lambda x: rx.gather(x, [[[2], [0, 0]], [], [], [[1]]], batch_dims=1),
    "boolean_mask": lambda x: rx.boolean_mask(x, rows(IDS.values > 1)),
    "slice_rows": lambda x: rx.slice_rows(x, -2, axis=1),
    "reverse": lambda x: rx.reverse(x, [0, 1]),
    "repeat": lambda x: rx.repeat(x, IDS, 1),
}
#: These have no axis, so a column's own rows must be the innermost.
ROW_MOVES = {
    "default": lambda x: rx.take_along_axis(x, [2, 0, 5, 0], default=7),
    "shuffle": lambda x: rx.shuffle(x, [1, 2]),
    "windows": lambda x: rx.windows(x, 2, 1),
    "split_rows": lambda x: rx.split_rows(x, rows(IDS.values > 2)),
    "pack": lambda x: rx.pack(x, 3, start=7).values,
    "pack_examples": lambda x: rx.pack_examples(x, 4).values,
}


@pytest.mark.parametrize("mode", [modes.eager, modes.unknown_sizes])
@pytest.mark.parametrize("name", MOVES | ROW_MOVES)
def test_each_column_moves_as_it_would_alone(name, mode):
    move = (MOVES | ROW_MOVES)[name]
    x = tf.reshape(tf.range(12.0), [6, 2])
    columns = {"ids": ids_of(x), "vectors": rows(x)}
    if name in MOVES:
        columns["words"] = rows(ragged([["a"], [], ["b", "c"], [], ["d"], ["e"]]))
    moved = mode(lambda *tensors: move(dict(zip(columns, tensors, strict=True))), *columns.values())
    assert moved.keys() == columns.keys()
    for key, column in columns.items():
        assert_equals(moved[key], move(column))


def test_dense_columns_stay_dense():
    moved = rx.slice_rows({"a": np.ones([2, 3]), "b": np.ones([2, 3, 4])}, -1)
    assert [moved[key].shape for key in "ab"] == [[2, 1], [2, 1, 4]]
    assert all(isinstance(column, tf.Tensor) for column in moved.values())


def test_columns_must_have_the_same_rows():
    message = r"shuffle: row lengths differ .* 2 in input\['a'\] and 1 in input\['b'\]"
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        rx.shuffle({"a": [[1, 2], [3]], "b": [[1], [2, 3]]}, [0, 0])
