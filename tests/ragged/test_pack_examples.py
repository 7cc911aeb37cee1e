import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import ids_of, rows
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    Structure,
    assert_equals,
    pick,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "best fit": lambda x: rx.pack_examples(rows(x), 4, pad_value=x[0]).values,
    "cut": lambda x: rx.pack_examples(rows(x[:, 0]), 2, strategy="in_order").values,
    "positions": lambda x: rx.pack_examples({"a": rows(x), "b": ids_of(x)}, 4).positions,
}


@given(randoms)
def test_pack_examples(rng):
    dtype, item = pick(rng, MOVED), pick(rng, [[], [], [2]])
    examples = (
        Structure([int(rng.integers(12))], 0)
        .grown(rng, True, 14)
        .with_sizes(*item)
        .tensor(rng, dtype)
    )
    length, strategy = int(rng.integers(1, 12)), pick(rng, ["best_fit", "in_order"])
    pad = pick(rng, [None, random_values(rng, pick(rng, [[], item]), dtype)])
    padding = to_list(tf.zeros(item, dtype) if pad is None else tf.broadcast_to(pad, item))
    cells = [
        [(value, number, i) for number, piece in enumerate(row, 1) for i, value in enumerate(piece)]
        for row in reference.pack_examples(to_list(examples), length, strategy == "best_fit")
    ]
    cells = [row + [(padding, 0, 0)] * (length - len(row)) for row in cells]
    for i, part in enumerate(rx.pack_examples(examples, length, strategy=strategy, pad_value=pad)):
        assert_equals(part, at_depth(2, lambda cell, i=i: cell[i], cells))


@pytest.mark.parametrize("draw", ["geometric", "uniform"])
def test_best_fit_fills_its_rows(draw):
    rng = np.random.default_rng(0)
    lengths = rng.geometric(1 / 150, 4000) if draw == "geometric" else rng.integers(1, 300, 4000)
    documents = tf.RaggedTensor.from_row_lengths(np.ones(lengths.sum(), np.int32), lengths)
    packed = rx.pack_examples(documents, 512).values.numpy()
    assert packed.sum() == lengths.sum() >= 0.99 * packed.size
