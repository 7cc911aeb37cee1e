"""Bad arguments to the raw ops, and inputs of extreme size."""

import contextlib

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._core.library import ops
from tests.text.reference import FORMS, byte_strings, to_list

LOOKUPS = [
    "find_source_offsets",
    "find_source_spans",
    "find_normalized_spans",
    "byte_to_char_offsets",
    "char_to_byte_offsets",
    "no_such_function",
]
MAP = rx.normalize_utf8_with_offsets_map("aﬁb").offsets_map.numpy()

shapes = st.lists(st.integers(0, 3), max_size=3) | st.sampled_from([[2**40, 0], [2, 2**40, 0]])
numbers = st.integers(-1, 4) | st.sampled_from([2**31 - 1, -(2**31), 2**63 - 1, -(2**63)])
int_dtypes = st.sampled_from([np.int32, np.int64])


@st.composite
def operands(draw, fill):
    """Flat values and row splits, which are right about half of the time."""
    values = tf.fill(tf.constant(draw(shapes), tf.int64), draw(fill))
    splits, items = [], values.shape[0] if values.shape.rank else 0
    for _ in range(draw(st.integers(0, 2))):
        right = [0, *sorted(draw(st.lists(st.integers(0, items), max_size=2))), items]
        wrong = st.lists(numbers, max_size=4) | numbers | st.just([right])
        row_splits = np.array(draw(st.one_of(st.just(right), st.just(right), wrong)), np.int64)
        splits.insert(0, tf.constant(row_splits.astype(draw(int_dtypes))))
        items = max(row_splits.size - 1, 0)
    return values, splits


offsets = operands(st.builds(lambda x, dtype: np.array(x).astype(dtype), numbers, int_dtypes))
strings = operands(st.sampled_from([MAP, MAP, MAP, b"", b"\xff", MAP[:-1]]))


@settings(max_examples=300)
@given(st.sampled_from(LOOKUPS), strings, offsets, st.none() | st.just("same") | offsets)
def test_raw_lookups_answer_or_refuse(function, maps, starts, ends):
    def call():
        if ends is None:
            return ops.find_offsets(*maps, *starts, function)
        return ops.find_spans(*maps, *starts, *(starts if ends == "same" else ends), function)[0]

    try:
        found = call()
    except tf.errors.InvalidArgumentError as error:
        assert f"{function}: " in error.message
    else:
        assert found.shape == starts[0].shape
        flat = tf.reshape(found, [-1]).numpy()
        assert np.all((flat >= 0) & (flat <= len(MAP)))


@given(st.sampled_from(LOOKUPS), strings, offsets)
def test_raw_lookups_trace_or_refuse(function, maps, starts):
    with tf.Graph().as_default():
        inputs = tf.nest.map_structure(
            lambda tensor: tf.compat.v1.placeholder(tensor.dtype, tensor.shape), (*maps, *starts)
        )
        try:
            assert ops.find_offsets(*inputs, function).shape == starts[0].shape
        except ValueError as error:
            assert f"{function}: " in str(error)


def answer_or_refusal(op, *arguments):
    """Traces the op and runs it. Returns None if it refuses."""

    def placeholder(each):
        return tf.compat.v1.placeholder(each.dtype, each.shape) if tf.is_tensor(each) else each

    with tf.Graph().as_default(), contextlib.suppress(ValueError):
        op(*tf.nest.map_structure(placeholder, arguments))
    with contextlib.suppress(tf.errors.InvalidArgumentError):
        return op(*arguments)
    return None


@given(strings, offsets, offsets, st.tuples(st.booleans(), st.booleans()), offsets, offsets)
def test_raw_spans_answer_or_refuse(texts, starts, ends, are_same, token_starts, token_ends):
    ends, token_ends = starts if are_same[0] else ends, token_starts if are_same[1] else token_ends
    parts = answer_or_refusal(ops.substr, *texts, *starts, *ends)
    assert parts is None or parts.shape == starts[0].shape
    found = answer_or_refusal(ops.find_token_spans, *token_starts, *token_ends, *starts, *ends)
    assert found is None or found[0].shape == starts[0].shape


tokens = st.lists(st.sampled_from([*"aab#é中 \0\u0301", "##"]), max_size=3).map("".join)
joined_tokens = st.lists(tokens.map(str.encode), min_size=2, max_size=8).map(b"\xff".join)
vocabularies = joined_tokens | st.binary(max_size=8) | st.lists(st.just(b"a"), max_size=2)
sizes = st.integers(1, 2) | numbers
tokenizer_options = st.tuples(st.booleans(), st.booleans(), sizes, tokens, sizes)


@given(st.lists(byte_strings, max_size=3), offsets, vocabularies, tokenizer_options)
def test_the_raw_tokenizer_answers_or_refuses(texts, ids, vocabulary, options):
    texts, vocabulary = tf.constant(texts, tf.string), tf.constant(vocabulary, tf.string)
    found = answer_or_refusal(ops.tokenize_with_offsets, texts, vocabulary, *options, tf.int64)
    if found is not None:
        token_ids, starts, ends, splits = (part.numpy() for part in found)
        limits = np.repeat(tf.strings.length(texts), np.diff(splits))
        assert np.all((starts >= 0) & (starts < ends) & (ends <= limits))
        assert np.all((token_ids >= 0) & (token_ids <= vocabulary.numpy().count(b"\xff")))
    # 2**40 empty rows are a result beyond memory.
    with contextlib.suppress(tf.errors.ResourceExhaustedError):
        answer_or_refusal(ops.detokenize, ids[0], vocabulary, ids[1], *options)


@given(strings, st.sampled_from([*FORMS, ""]), st.booleans(), st.sampled_from(["", "tr", "x"]))
def test_raw_ops_on_strings_answer_or_refuse(operand, form, flag, locale):
    texts = operand[0]
    found = answer_or_refusal(ops.normalize_with_map, texts, form, flag, tf.variant, True, locale)
    assert found is None or found[0].shape == found[1].shape == texts.shape
    assert len(ops.split_whitespace(texts, tf.int32).row_splits) == texts.shape.num_elements() + 1


@pytest.mark.parametrize("splits", [[0, 2, 1, 3], [1, 2, 3, 3], [0, 1, 2, 4], [0, -1, 2, 3]])
def test_unvalidated_row_splits(splits):
    bad = tf.RaggedTensor.from_row_splits([0, 0, 0], splits, validate=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match="row splits of input_offsets"):
        rx.find_source_offsets([MAP] * 3, bad)
    with pytest.raises(tf.errors.InvalidArgumentError, match="row splits of offsets_map"):
        rx.find_source_offsets(bad.with_values([MAP] * 3), [[0], [0], [0]])


def test_raw_normalize_checks_its_form():
    with pytest.raises(tf.errors.InvalidArgumentError, match='unknown normalization form "nfc"'):
        ops.normalize(["a"], "nfc", False)
    with pytest.raises(tf.errors.InvalidArgumentError, match='case_fold_utf8: unknown locale "x"'):
        ops.normalize(["a"], "NFC", False, True, "x", caller="case_fold_utf8")


def test_an_empty_tensor_with_huge_dimensions_costs_nothing():
    empty = tf.zeros([2**40, 0], tf.string)
    output, offsets_map = rx.normalize_utf8_with_offsets_map(empty)
    found = rx.find_source_offsets(offsets_map, tf.zeros([2**40, 0, 5], tf.int64))
    assert (output.shape, found.shape) == (empty.shape, [2**40, 0, 5])


# Quadratic work would take hours on these.
MARKS = 2_000_000


@pytest.mark.parametrize("form", FORMS)
def test_a_long_run_of_marks(form):
    output, offsets_map = rx.normalize_utf8_with_offsets_map("a" + "\u0301\u0323" * MARKS, form)
    first = "a\u0323" if form.endswith("D") else "\u1ea1"
    assert bool(output == first + "\u0323" * (MARKS - 1) + "\u0301" * MARKS)
    assert to_list(rx.find_source_offsets(offsets_map, [0, 9])) == [0, 1 + 4 * MARKS]


@pytest.mark.parametrize("mark", ["\u094d", "\u09be", "\u1161", "\u00ad\u0334", "\U0001611e"])
def test_a_long_run_of_one_mark(mark):
    hundred = rx.case_fold_utf8(mark * 100).numpy()
    assert bool(rx.case_fold_utf8(mark * MARKS) == hundred * (MARKS // 100))


@pytest.mark.parametrize("locale", [None, "tr", "lt"])
def test_lowercasing_looks_across_long_runs_once(locale):
    marks = "\u0316" * (MARKS // 8)
    output = rx.normalize_utf8(f"AΣ{marks}Σ{marks} J{marks}", "NFD", lowercase=True, locale=locale)
    assert bool(output == f"aσ{marks}ς{marks} j{marks}")


def test_a_100_megabyte_string():
    piece = "Ｘ" + "y" * 996 + " "
    output, offsets_map = rx.case_fold_utf8_with_offsets_map(piece.encode() * 100_000)
    assert bool(output == (b"x" + piece[1:].encode()) * 100_000)
    starts = rx.find_source_offsets(offsets_map, rx.split_with_offsets(output).starts)
    np.testing.assert_array_equal(starts, np.arange(100_000) * 1000)


def test_ten_million_empty_strings():
    output, offsets_map = rx.normalize_utf8_with_offsets_map(tf.zeros([10**7], tf.string))
    found = rx.find_source_offsets(offsets_map, rx.split_with_offsets(output).starts)
    assert (found.shape[0], found.values.shape[0]) == (10**7, 0)
