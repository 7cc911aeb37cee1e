import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from tests.text import reference
from tests.text.reference import batches, to_list

spans = st.lists(st.tuples(st.integers(-2, 24), st.integers(-2, 24)), max_size=5)
as_users_write = st.sampled_from(
    [
        lambda rows: rows,
        lambda rows: [np.array(row, np.int32) for row in rows],
        lambda rows: tf.ragged.constant(rows, tf.int64, ragged_rank=1, row_splits_dtype=tf.int32),
    ]
)


@st.composite
def token_rows(draw):
    """Tokens in order, some sharing a character, among padding."""
    bounds = sorted(draw(st.lists(st.integers(0, 22), max_size=12)))
    choices = [[pair] * draw(st.integers(0, 2)) for pair in itertools.pairwise(bounds)]
    tokens = [pair for repeated in choices for pair in repeated]
    tokens.insert(draw(st.integers(0, len(tokens))), (0, 0))
    return tokens[draw(st.integers(0, 1)) :]


def bounds_of(rows, write):
    return [write([[span[side] for span in row] for row in rows]) for side in (0, 1)]


def overlapping(tokens, start, end):
    found = [i for i, (a, b) in enumerate(tokens) if max(a, start) < min(b, end)]
    return (found[0], found[-1] + 1) if found else (-1, -1)


@given(batches(st.tuples(token_rows(), spans)), as_users_write)
def test_find_token_spans_equals_python(rows, write):
    tokens, wanted = zip(*rows, strict=True)
    found = rx.find_token_spans(*bounds_of(tokens, write), *bounds_of(wanted, write))
    expected = [[overlapping(row, *span) for span in row_spans] for row, row_spans in rows]
    assert list(to_list(found)) == bounds_of(expected, list)


@given(batches(st.tuples(reference.byte_strings, spans)), as_users_write)
def test_substr_equals_python(rows, write):
    texts, wanted = zip(*rows, strict=True)
    expected = [[text[max(a, 0) : max(b, 0)] for a, b in row] for text, row in rows]
    assert to_list(rx.substr(texts, *bounds_of(wanted, write))) == expected


def test_one_span_a_row_or_one_row_for_all():
    starts, ends = [[], [0, 3]], [[], [2, 5]]
    found = rx.find_token_spans(starts, ends, tf.constant([0, 1]), [9, 4])
    assert (to_list(found), found.stop.dtype) == (([-1, 0], [-1, 2]), tf.int32)
    assert to_list(rx.find_token_spans([0, 3], [2, 5], 4, 5)) == (1, 2)
    assert to_list(rx.find_token_spans([0, 3], [2, 5], [[4], [2]], [[5], [3]]).first) == [[1], [-1]]
    assert to_list(rx.substr(["ab", "cd"], [0, 1], [1, 2**62])) == [b"a", b"d"]
    assert to_list(rx.substr("abc", [[0], [1]], [[1], [3]])) == [[b"a"], [b"bc"]]


def test_one_long_row_is_shared_among_threads():
    text = "ab " * 30_000
    _, starts, ends = rx.split_with_offsets(text)
    np.testing.assert_array_equal(
        rx.find_token_spans(starts, ends, starts, ends).first, starts // 3
    )
    assert to_list(rx.substr(text, starts, ends)) == [b"ab"] * 30_000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rx.substr(["a", "b"], [0], [1]), "substr: in dimension 0, input has size 2"),
        (lambda: rx.substr("a", [0], [[1]]), "substr: ends has rank 2, but starts has rank 1"),
        (lambda: rx.find_token_spans(0, 1, 0, 1), "token_starts must have rank 1 or more"),
        (lambda: rx.find_token_spans([0], [1, 2], 0, 1), "but token_ends has size 2"),
        (
            lambda: rx.find_token_spans([[0], [0]], [[1], [1]], [0], [1]),
            "find_token_spans: in dimension 0, the batch of token_starts has size 2",
        ),
    ],
)
def test_wrong_shapes_eagerly_and_when_tracing(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    with tf.Graph().as_default(), pytest.raises(ValueError, match=message):
        call()


def test_wrong_values():
    with pytest.raises(tf.errors.InvalidArgumentError, match="token 1 of row 1 is from 0 to 2"):
        rx.find_token_spans([[], [3, 0]], [[], [5, 2]], [0, 0], [1, 1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 0 of token_starts has length 0"):
        rx.find_token_spans([[], [3]], [[5], []], [0, 0], [1, 1])
    bad = tf.RaggedTensor.from_row_splits([0, 0], [0, 3, 2], validate=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match="row splits of token_starts"):
        rx.find_token_spans(bad, bad, [0, 0], [1, 1])
    with pytest.raises(TypeError, match="substr: starts must be int64 or int32"):
        rx.substr("a", 0.5, 1)


def test_a_result_beyond_memory_is_refused():
    with pytest.raises(tf.errors.ResourceExhaustedError, match="substr"):
        rx.substr("a" * 10**7, np.zeros(10**6, int), np.full(10**6, 10**7))
