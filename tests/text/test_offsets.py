import bisect
import itertools

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from hypothesis import given
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from tests.text import reference
from tests.text.reference import FORMS, STANDARD_FORMS, batches, decoded, every_offset, to_list

ragged = tf.ragged.constant


def maps(strings, form="NFKC", **options):
    return rx.normalize_utf8_with_offsets_map(strings, form, **options).offsets_map


@pytest.mark.parametrize("map_dtype", [tf.string, tf.variant])
@pytest.mark.parametrize(
    ("strings", "form", "offsets", "expected"),
    [
        ("aﬁb", "NFKC", [0, 1, 2, 3, 4], [0, 1, 4, 4, 5]),
        ("a\u0307\u0323b", "NFC", list(range(7)), [0, 5, 5, 5, 5, 5, 6]),
        (["ａ b", "", "c"], "NFKC", [[0, 2], [], [0]], [[0, 4], [], [0]]),
        ([], "NFKC", [], []),
        ([], "NFKC", tf.zeros([0, 3], tf.int64), []),
        ([], "NFKC", ragged([], tf.int64, ragged_rank=1), []),
        ("ａb", "NFKC", [2**32 + 1, -(2**32) + 1, 2**63 - 1, -(2**63)], [4, 0, 4, 0]),
        ("ab", "NFKC", [2**32 + 1, -1], [2, 0]),
        ("\ufeffa\u00adb\u00ad", "NFKC_CF", [-1, 0, 1, 2], [0, 3, 6, 9]),
    ],
)
def test_source_offsets(strings, form, offsets, expected, map_dtype):
    found = rx.find_source_offsets(maps(strings, form, map_dtype=map_dtype), offsets)
    assert (found.dtype, to_list(found)) == (tf.int64, expected)


def test_a_token_inside_an_expansion_covers_its_character():
    assert to_list(rx.find_source_spans(maps("aﬁb"), 2, 3)) == (1, 4)


def test_spans_after_folding():
    offsets_map = rx.case_fold_utf8_with_offsets_map("É ab").offsets_map
    span = rx.find_source_spans(offsets_map, 3, 5)
    assert to_list(span) == (3, 5)
    assert to_list(rx.byte_to_char_offsets("É ab", tf.stack(span))) == [2, 4]


@pytest.mark.parametrize("form", FORMS)
def test_a_span_covers_its_stripped_accents(form):
    offsets_map = maps("ne\u0301e\u0301 x", form, strip_accents=True)
    assert to_list(rx.find_source_spans(offsets_map, [0, 2, 4], [3, 3, 5])) == (
        [0, 4, 8],
        [7, 7, 9],
    )


def test_offsets_keep_their_dtypes():
    offsets = ragged([[1, 2]], tf.int32, row_splits_dtype=tf.int32)
    found = rx.find_source_offsets(maps(["ａb"]), offsets)
    assert (found.dtype, found.row_splits.dtype, to_list(found)) == (tf.int32, tf.int32, [[3, 4]])
    starts, ends = rx.find_source_spans(maps(["ａb"]), offsets, [[2, 2]])
    assert (starts.dtype, ends.dtype, to_list(ends)) == (tf.int32, tf.int64, [[4, 4]])


def assert_equals_tf_text(strings, form):
    output, ours = rx.normalize_utf8_with_offsets_map(strings, form)
    expected, theirs = tensorflow_text.normalize_utf8_with_offsets_map(strings, form)
    assert bool(tf.reduce_all(output == expected))
    offsets = every_offset(output)
    np.testing.assert_array_equal(
        rx.find_source_offsets(ours, offsets).values,
        tensorflow_text.find_source_offsets(theirs, offsets).values,
    )


@pytest.mark.parametrize("form", STANDARD_FORMS)
@given(strings=batches(reference.byte_strings))
def test_equals_tf_text_on_ill_formed_text(form, strings):
    assert_equals_tf_text(strings, form)


@pytest.mark.parametrize("form", STANDARD_FORMS)
def test_equals_tf_text_on_real_text(form, data_dir):
    lines = reference.paragraphs(data_dir)
    assert_equals_tf_text(lines, form)
    assert_equals_tf_text(["\n".join(lines[::10])], form)


def test_offsets_may_come_in_any_order():
    output, offsets_map = rx.normalize_utf8_with_offsets_map("한국어 text ﬁ" * 5000, "NFKD")
    offsets = np.arange(len(output.numpy()) + 1)
    order = np.random.default_rng(0).permutation(offsets)
    in_order = rx.find_source_offsets(offsets_map, offsets).numpy()
    np.testing.assert_array_equal(rx.find_source_offsets(offsets_map, order), in_order[order])


@pytest.mark.parametrize("form", FORMS)
@given(text=reference.texts, strip_accents=st.booleans())
def test_span_properties(form, text, strip_accents):
    output, offsets_map = rx.normalize_utf8_with_offsets_map(
        text, form, strip_accents=strip_accents
    )
    normalized = reference.boundaries(output.numpy().decode())
    source = reference.boundaries(text)
    starts, ends = to_list(rx.find_source_spans(offsets_map, normalized[:-1], normalized[1:]))
    assert starts == sorted(starts) and ends == sorted(ends)
    assert {*starts, *ends} <= set(source)
    assert all(start < end for start, end in zip(starts, ends, strict=True))

    # Going forward again covers the token, and gives just what its source span normalizes to.
    firsts, lasts = to_list(rx.find_normalized_spans(offsets_map, starts, ends))
    pieces = [text.encode()[start:end] for start, end in zip(starts, ends, strict=True)]
    pieces = to_list(rx.normalize_utf8(pieces, form, strip_accents=strip_accents))
    for piece, first, last, token in zip(
        pieces, firsts, lasts, itertools.pairwise(normalized), strict=True
    ):
        assert first <= token[0] < token[1] <= last
        assert output.numpy()[first:last] == piece

    starts, ends = to_list(rx.find_normalized_spans(offsets_map, source[:-1], source[1:]))
    assert starts == sorted(starts) and ends == sorted(ends)
    assert {*starts, *ends} <= set(normalized)


@given(batches(reference.texts))
def test_bytes_and_characters(texts):
    offsets = every_offset(texts)
    characters = to_list(rx.byte_to_char_offsets(texts, offsets))
    places = to_list(rx.char_to_byte_offsets(texts, offsets))
    for i, (text, row) in enumerate(zip(texts, to_list(offsets), strict=True)):
        edges = reference.boundaries(text)
        assert characters[i] == [min(bisect.bisect_left(edges, x), len(text)) for x in row]
        assert places[i] == [edges[np.clip(x, 0, len(text))] for x in row]


@given(reference.byte_strings)
def test_ill_formed_bytes_count_as_their_replacements(string):
    characters = string.decode(errors="replace")
    edges = to_list(rx.char_to_byte_offsets(string, list(range(len(characters) + 1))))
    pieces = [string[a:b].decode(errors="replace") for a, b in itertools.pairwise(edges)]
    assert pieces == list(characters)
    assert to_list(rx.byte_to_char_offsets(string, edges)) == list(range(len(edges)))


def test_a_large_batch_with_one_long_row():
    texts = ["ａ" * (50_000 if index == 7000 else index % 3) for index in range(20_000)]
    output, offsets_map = rx.normalize_utf8_with_offsets_map(texts)
    assert decoded(output) == ["a" * len(text) for text in texts]
    offsets = tf.ragged.range(tf.strings.length(output))
    np.testing.assert_array_equal(
        rx.find_source_offsets(offsets_map, offsets).values, 3 * offsets.values
    )


# In these, offset 1 of "a", "á" and "ａ" is offset 1, 2 and 3 of the source.
A, B, C = "a", "ª", "ａ"


@pytest.mark.parametrize(
    ("strings", "offsets", "expected"),
    [
        (C, 1, 3),
        ([C], 1, 3),
        ([C], [1, 0], [3, 0]),
        ([[C]], [[1], [0], [1]], [[3], [0], [3]]),
        (C, ragged([[[1], []], []]), [[[3], []], []]),
        ([A, B, C], [1, 1, 1], [1, 2, 3]),
        ([A, C], [[[1], [0, 1]], [[], [1]]], [[[1], [0, 1]], [[], [3]]]),
        ([A, C], ragged([[[1, 0]], [[0, 1], [1, 1]]], ragged_rank=1), [[[1, 0]], [[0, 3], [3, 3]]]),
        ([[A, B], [C, A]], ragged([[[1], [1]], [[1], []]]), [[[1], [2]], [[3], []]]),
        (ragged([[A], [B], [C]]), [[[1]], [[1]], [[1]]], [[[1]], [[2]], [[3]]]),
        (ragged([[A, B], [], [C]]), ragged([[1, 1], [], [1]]), [[1, 2], [], [3]]),
        (ragged([[B], [], [C]]), ragged([[[1]], [[]], [[0, 1]]]), [[[2]], [[]], [[0, 3]]]),
        (ragged([[], [[B], []]]), ragged([[[[]]], [[[1]], [[]]]]), [[[[]]], [[[2]], [[]]]]),
        (ragged([[], []], tf.string), ragged([[[]], []], tf.int64), [[[]], []]),
    ],
)
def test_pairing(strings, offsets, expected):
    assert to_list(rx.find_source_offsets(maps(strings), offsets)) == expected
    assert to_list(rx.find_source_spans(maps(strings), offsets, offsets).ends) == expected
    assert to_list(rx.char_to_byte_offsets(strings, offsets)) == expected


def test_dense_offsets_with_no_columns():
    assert rx.find_source_offsets(maps([A, B]), tf.zeros([2, 0], tf.int64)).shape == [2, 0]


def test_maps_can_be_indexed_sliced_and_gathered():
    for map_dtype in (tf.string, tf.variant):
        offsets_map = maps([A, B, C], map_dtype=map_dtype)
        assert to_list(rx.find_source_offsets(offsets_map[2], [[1]])) == [[3]]
        assert to_list(rx.find_source_offsets(offsets_map[1:], [1, 1])) == [2, 3]
        assert to_list(rx.find_source_offsets(tf.gather(offsets_map, [2, 0]), [1, 1])) == [3, 1]


@pytest.mark.parametrize(
    ("strings", "offsets", "message"),
    [
        (ragged([[A], [], [C]]), [[[0]], [[0]], [[0]]], "row 1 of offsets_map has length 0, but"),
        (ragged([[A, B], [C]]), ragged([[[0]], [[0], [0]]]), "row 0 of offsets_map has length 2"),
        (ragged([[A], []]), ragged([[[0]], [[0]]]), "dimension 1, row 1 of offsets_map"),
    ],
)
def test_rows_that_do_not_pair(strings, offsets, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"find_source_offsets: .*{message}"):
        rx.find_source_offsets(maps(strings), offsets)


@pytest.mark.parametrize(
    ("strings", "offsets", "message"),
    [
        ([A, B], [[0], [0], [0]], "dimension 0, input has size 2, but offsets has size 3"),
        ([A, B], ragged([[0], [], []]), "dimension 0, input has size 2, but offsets has size 3"),
        (tf.zeros([0], tf.string), [[0]], "dimension 0, input has size 0, but offsets has size 1"),
        (tf.zeros([0], tf.string), tf.zeros([1, 0], tf.int64), "input has size 0, but offsets"),
        ([[A, B]], [[0, 0, 0]], "dimension 1, input has size 2, but offsets has size 3"),
        ([A, B], 0, "input has rank 1, but offsets has rank 0"),
    ],
)
def test_shapes_that_do_not_pair(strings, offsets, message):
    def call():
        return rx.byte_to_char_offsets(strings, offsets)

    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        call()
    for attempt in (call, tf.function(call, autograph=False).get_concrete_function):
        with pytest.raises(ValueError, match=f"byte_to_char_offsets: .*{message}"):
            attempt()


def test_starts_and_ends_must_agree():
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 0 of starts has length 1, but"):
        rx.find_source_spans(maps([A, B]), [[0], [0, 0]], [[0, 0], [0]])
    with pytest.raises(ValueError, match="starts has size 1, but ends has size 2"):
        rx.find_normalized_spans(maps(A), [0], [0, 0])
    with pytest.raises(TypeError, match="ends must be int64 or int32, but is float32"):
        rx.find_source_spans(maps(A), [0], [0.5])


def test_unknown_ranks():
    specs = [tf.TensorSpec(None, tf.string), tf.TensorSpec(None, tf.int64)]
    find = tf.function(lambda a, b: rx.find_source_offsets(maps(a), b), input_signature=specs)
    assert to_list(find([A, C], [[1], [1]])) == [[1], [3]]
