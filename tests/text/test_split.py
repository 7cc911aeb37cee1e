import random
import re

import pytest
import tensorflow as tf
import tensorflow_text
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests import modes
from tests.text import reference
from tests.text.reference import batches, to_list


@given(batches(reference.byte_strings))
def test_equals_python(strings):
    rows = zip(*to_list(rx.split_with_offsets(strings)), strict=True)
    assert [list(zip(*row, strict=True)) for row in rows] == list(map(reference.split, strings))


def test_long_strings_among_short_ones():
    pieces = [*map(str.encode, reference.WHITE_SPACE), b"\xe2\x80", b"\x80", b"a", b"b" * 300]
    rng = random.Random(0)
    strings = [b"".join(rng.choices(pieces, k=size)) for size in (3, 7000, 0, 6000, 5)]
    strings += [b"a" * 70_000, b" " * 70_000]
    rows = zip(*to_list(rx.split_with_offsets(strings)), strict=True)
    assert [list(zip(*row, strict=True)) for row in rows] == list(map(reference.split, strings))


def test_splits_at_white_space_only():
    others = "\x1c\x1f\u180e\u200b\u2060\ufeff"
    text = "".join(f"{others}{space}" for space in reference.WHITE_SPACE)
    assert to_list(rx.split_with_offsets(text).tokens) == [others.encode()] * 25


def test_equals_tf_text_on_real_text(data_dir):
    # TF Text leaves part of a space that is not ASCII in the token before it.
    lines = [re.sub(r"[^\S ]", "\t", line) for line in reference.paragraphs(data_dir)]
    strings = tf.constant([*lines, "\n".join(lines[:500])])
    expected = tensorflow_text.WhitespaceTokenizer().tokenize_with_offsets(strings)
    for ours, theirs in zip(rx.split_with_offsets(strings), expected, strict=True):
        tf.debugging.assert_equal(ours.row_splits, theirs.row_splits)
        tf.debugging.assert_equal(ours.values, tf.cast(theirs.values, ours.dtype))


@pytest.mark.parametrize("run", [modes.eager, modes.traced, modes.unknown_sizes])
@pytest.mark.parametrize(
    ("strings", "tokens", "shape"),
    [
        (tf.constant("a b"), [b"a", b"b"], [2]),
        (tf.zeros([0], tf.string), [], [0, None]),
        (tf.zeros([2, 0], tf.string), [[], []], [2, 0, None]),
        (tf.constant([["a b", ""]]), [[[b"a", b"b"], []]], [1, 2, None]),
        (tf.constant([[["a"], ["b"]]]), [[[[b"a"]], [[b"b"]]]], [1, 2, 1, None]),
        (
            tf.ragged.constant([[["a", " "]], []], ragged_rank=1, row_splits_dtype=tf.int32),
            [[[[b"a"], []]], []],
            [2, None, 2, None],
        ),
    ],
)
def test_shapes(run, strings, tokens, shape):
    result = run(rx.split_with_offsets, strings)
    assert to_list(result.tokens) == tokens
    assert result.starts.dtype == result.ends.dtype == tf.int64
    if run is not modes.unknown_sizes:
        assert [part.shape.as_list() for part in result] == [shape] * 3
    if isinstance(strings, tf.RaggedTensor):
        assert {splits.dtype for splits in result.tokens.nested_row_splits} == {tf.int32}


def test_tracing_keeps_the_row_count():
    traced = tf.function(rx.split_with_offsets, autograph=False)
    outputs = traced.get_concrete_function(tf.TensorSpec([3, 2], tf.string)).structured_outputs
    assert outputs.tokens.shape.as_list() == [3, 2, None]
    with pytest.raises(ValueError, match="rank of input must be known"):
        traced.get_concrete_function(tf.TensorSpec(None, tf.string))
