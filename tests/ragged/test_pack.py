import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged import reference
from tests.ragged.operands import ids_of, rows, words
from tests.ragged.reference import at_depth
from tests.ragged.tensors import (
    MOVED,
    assert_equals,
    gradient_at,
    pick,
    ragged,
    random_structure,
    random_values,
    randoms,
    to_list,
)

CALLS = {
    "items": lambda x: rx.pack([rows(x), rows(x)], 7, start=x[0, 0], end=x[:2], pad_value=x[1])[0],
    "scalars": lambda x: rx.pack(rows(x[:, 0]), 2, truncation_side="left")[0],
    "labels": lambda x: (
        rx.pack([ids_of(x), [[1], [], [2, 3], []]], tf.shape(x)[0], separator=2).segment_ids
    ),
    "longest": lambda x: rx.pack([rows(x), rows(2 * x)], end=x[0, 0], truncation="waterfall")[0],
    "single": lambda x: rx.pack([x[:, 0], x[:2, 1]], 5, separator=1)[0],
    "columns": lambda x: rx.pack(
        [{"a": rows(x), "b": ids_of(x)}, {"a": rows(x)}], 5, end={"b": [1, 2]}
    )[0]["a"],
    "words": lambda x: rx.pack(words(x), 2, pad_value="-").values,
}


def test_columns_stay_together():
    question, context = {"ids": [[5, 6], [7]]}, {"ids": [[8], [9, 9, 9]], "at": [[0.5], [1, 2, 3]]}
    packed = rx.pack([question, context], 6, start={"ids": [1, 1]}, pad_value={"at": -1})
    assert_equals(packed.values["ids"], [[1, 1, 5, 6, 8, 0], [1, 1, 7, 9, 9, 9]])
    assert_equals(packed.values["at"], [[0, 0, 0, 0, 0.5, -1], [0, 0, 0, 1, 2, 3]])
    assert_equals(packed.segment_ids, [[0, 0, 0, 0, 1, 0], [0, 0, 0, 1, 1, 1]])
    with pytest.raises(ValueError, match="start must have the same number of items"):
        rx.pack(context, 6, start={"ids": [1, 1], "at": 0})
    with pytest.raises(ValueError, match="end has the key 'id'"):
        rx.pack(context, 6, end={"id": 1})


def test_a_single_example():
    assert_equals(rx.pack([1, 2, 3], 5, start=9).values, [9, 1, 2, 3, 0])
    assert_equals(rx.pack([tf.range(3), tf.range(2)], 4).segment_ids, [0, 0, 1, 1])
    assert_equals(rx.pack({"a": [1, 2], "b": ["x", "y"]}, 3).values["b"], [b"x", b"y", b""])


def test_known_values():
    waterfall = rx.pack([ragged([[1, 2, 3]]), ragged([[4, 5, 6]])], 4, truncation="waterfall")
    assert_equals(waterfall.values, [[1, 2, 3, 4]])
    assert_equals(rx.pack([[[1, 2], [3]]], 3, padding_side="left")[0], [[0, 1, 2], [0, 0, 3]])
    assert_equals(
        rx.pack([[[5, 6, 7, 8], [9]]], 4, start=1, end=2)[0], [[1, 5, 6, 2], [1, 9, 2, 0]]
    )


@given(randoms)
def test_pack(rng):
    dtype, item = pick(rng, MOVED), pick(rng, [[], [], [3], [2, 1]])
    outer = random_structure(rng, pick(rng, [0, 0, 1]), inner=0)
    segments = [
        outer.grown(rng, True, 9).with_sizes(*item).tensor(rng, dtype)
        for _ in range(rng.integers(1, 4))
    ]
    specials, lists = {}, []
    for name in ("start", "separator", "end", "pad_value"):
        shape = pick(rng, [None, [], item] + [[2, *item]] * (name != "pad_value"))
        specials[name] = None if shape is None else random_values(rng, shape, dtype)
        several = shape is not None and len(shape) > len(item)
        full = shape if several else [1, *item]
        lists.append([] if shape is None else to_list(tf.broadcast_to(specials[name], full)))
    start, separator, end, pad = lists
    pad = pad[0] if pad else to_list(tf.zeros(item, dtype))
    length = len(start + end + separator * (len(segments) - 1)) + int(rng.integers(16))
    sides = [pick(rng, ["left", "right"]) for _ in range(2)]
    truncation = pick(rng, ["round_robin", "waterfall"])
    choices = {"padding_side": sides[0], "truncation_side": sides[1], "truncation": truncation}
    if rng.random() < 0.3:
        sizes = at_depth(outer.rank, lambda *r: sum(map(len, r)), *map(to_list, segments))
        length = len(start + end + separator * (len(segments) - 1)) + max(
            tf.nest.flatten(sizes), default=0
        )
        result = rx.pack(segments, **specials, **choices)
    else:
        result = rx.pack(segments, length, **specials, **choices)
    options = (
        length,
        start,
        separator,
        end,
        pad,
        *(side == "left" for side in sides),
        truncation == "waterfall",
    )
    cells = at_depth(outer.rank, lambda *r: reference.pack(r, *options), *map(to_list, segments))
    for i, part in enumerate(result):
        assert_equals(part, at_depth(outer.rank + 1, lambda cell, i=i: cell[i], cells))
    assert (result.mask.dtype, result.segment_ids.dtype) == (tf.bool, tf.int32)


@given(randoms)
def test_each_item_gets_the_gradient_of_its_place(rng):
    outer = random_structure(rng, 0, inner=0)
    segments = [outer.grown(rng, True, 9).tensor(rng) for _ in range(rng.integers(1, 4))]
    sizes = [len(each.values) for each in segments]
    options = {
        "length": pick(rng, [None, 7, 12]),
        "padding_side": pick(rng, ["left", "right"]),
        "truncation_side": pick(rng, ["left", "right"]),
        "truncation": pick(rng, ["round_robin", "waterfall"]),
        **{name: pick(rng, [None, 0.0, [0.0, 0.0]]) for name in ("start", "separator")},
    }

    def packed(x):
        parts = zip(segments, tf.split(x, sizes), strict=True)
        return rx.pack([each.with_values(part) for each, part in parts], **options).values

    numbers = np.arange(1, sum(sizes) + 1, dtype=np.float32)
    kept = numbers * np.isin(numbers, packed(numbers))
    assert_equals(gradient_at(lambda x: packed(x) ** 2 / 2, tf.constant(numbers)), kept.tolist())


@pytest.mark.large
def test_the_gradient_of_much_padding():
    single = tf.RaggedTensor.from_uniform_row_length(tf.ones(40_000), 1)
    assert (
        gradient_at(lambda pad: rx.pack(single, 512, pad_value=pad)[0], tf.zeros([])) == 20_440_000
    )


def test_the_gradient_of_values_of_unknown_rank():
    x = tf.ones([6, 2])
    traced = tf.function(lambda x: gradient_at(CALLS["items"], x), [tf.TensorSpec(None)])
    assert_equals(traced(x), gradient_at(CALLS["items"], x))
