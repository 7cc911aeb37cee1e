import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from hypothesis import given
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from tests.text import reference
from tests.text.reference import FORMS, STANDARD_FORMS, batches, decoded, to_list

FUNCTIONS = [
    rx.normalize_utf8,
    rx.case_fold_utf8,
    lambda strings: rx.normalize_utf8_with_offsets_map(strings).output,
    lambda strings: rx.case_fold_utf8_with_offsets_map(strings).output,
]


def with_tf_text(strings, form):
    if form == "NFKC_CF":
        return tensorflow_text.case_fold_utf8(strings)
    return tensorflow_text.normalize_utf8(strings, form)


def test_case_folding():
    folded = rx.case_fold_utf8(["Straße™", "co\u00adOP", b"A\xffB"])
    assert to_list(folded) == [b"strassetm", b"coop", b"a\xffb"]


def test_unicode_version():
    assert tuple(map(int, rx.UNICODE_VERSION.split("."))) >= (14, 0)


@given(batches(reference.texts), st.sampled_from(STANDARD_FORMS), st.booleans(), st.booleans())
def test_equals_python(texts, form, strip_accents, lowercase):
    options = {"strip_accents": strip_accents, "lowercase": lowercase}
    expected = [reference.normalize(text, form, **options) for text in texts]
    assert decoded(rx.normalize_utf8(texts, form, **options)) == expected
    assert decoded(rx.normalize_utf8_with_offsets_map(texts, form, **options).output) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("STRAẞE Straße A\u200dB", {}, "straße straße a\u200db"),
        ("ΟΔΟΣ Σ ΑΣ'Α ΑΣ.", {}, "οδος σ ασ'α ας."),
        ("IŞIK İ", {}, "işik i\u0307"),
        ("IŞIK İ I\u0307 MİLLI\u0302", {"locale": "tr"}, "ışık i i millî"),
        ("İŞI", {"locale": "az", "strip_accents": True}, "isı"),
        ("Ì J\u0301 IJ", {"locale": "lt"}, "i\u0307\u0300 j\u0307\u0301 ij"),
    ],
)
def test_lowercase(text, options, expected):
    assert decoded(rx.normalize_utf8([text], "NFC", lowercase=True, **options)) == [expected]


def test_lowercase_equals_python_on_real_text(data_dir):
    lines = reference.paragraphs(data_dir)
    expected = [reference.normalize(line, "NFKC", lowercase=True) for line in lines]
    assert decoded(rx.normalize_utf8(lines, lowercase=True)) == expected


def test_lowercase_maps_back_to_the_source():
    raw = "IŞIK İYİ"
    output, offsets_map = rx.normalize_utf8_with_offsets_map(raw, lowercase=True, locale="tr")
    spans = rx.find_source_spans(offsets_map, *rx.split_with_offsets(output)[1:])
    assert decoded(rx.substr(raw, *spans)) == raw.split()


def test_wrong_locales():
    with pytest.raises(ValueError, match="normalize_utf8: locale is 'turkish', but only tr, az"):
        rx.normalize_utf8("I", lowercase=True, locale="turkish")
    with pytest.raises(ValueError, match="locale='tr' needs lowercase=True"):
        rx.normalize_utf8_with_offsets_map("I", locale="tr")


@pytest.mark.parametrize("function", [rx.case_fold_utf8, rx.case_fold_utf8_with_offsets_map])
def test_the_kernel_is_told_which_function_to_name(function):
    with tf.Graph().as_default() as graph:
        function(["a"])
    assert graph.get_operations()[-1].get_attr("caller") == function.__name__.encode()


@given(batches(reference.texts))
def test_folding_strips_accents_first(texts):
    stripped = [reference.normalize(text, "NFKD", strip_accents=True) for text in texts]
    ours = rx.normalize_utf8(texts, "NFKC_CF", strip_accents=True)
    assert to_list(ours) == to_list(tensorflow_text.case_fold_utf8(stripped))


@pytest.mark.parametrize("form", FORMS)
@given(strings=batches(reference.byte_strings))
def test_equals_tf_text_on_ill_formed_text(form, strings):
    assert to_list(rx.normalize_utf8(strings, form)) == to_list(with_tf_text(strings, form))


@pytest.mark.parametrize("form", FORMS)
def test_equals_tf_text_on_real_text(form, data_dir):
    lines = reference.paragraphs(data_dir)
    strings = tf.constant([*lines, "\n".join(lines), *" ".join(lines[::7]).split()])
    assert bool(tf.reduce_all(rx.normalize_utf8(strings, form) == with_tf_text(strings, form)))


@pytest.mark.parametrize("changed", [0, 17, 2500, 4999, None])
def test_one_change_anywhere_in_a_large_batch(changed):
    texts = [f"{index} " * (index % 30) for index in range(5000)]
    source = ["ﬁ" + text if index == changed else text for index, text in enumerate(texts)]
    expected = [text.replace("ﬁ", "fi") for text in source]
    strings = tf.constant(source)
    assert decoded(rx.normalize_utf8(strings)) == expected
    assert decoded(strings) == source
    # Inside a graph, the kernel gets an input that it may write over.
    in_place = tf.function(lambda x: rx.normalize_utf8(tf.strings.join([x, ""])), autograph=False)
    assert decoded(in_place(strings)) == expected


@pytest.mark.parametrize("options", [{}, {"lowercase": True, "strip_accents": True}])
def test_words_paragraphs_and_long_strings_in_one_batch(options):
    rng = random.Random(0)
    pieces = [*reference.PIECES, *"ab " * 20]
    sizes = [*[3] * 400, 60_000, *[100] * 40, 2000, *[8] * 200, 80_000]
    source = ["".join(rng.choices(pieces, k=rng.randint(size // 2, size))) for size in sizes]
    source += ["x" * 100_000, "ﬁ\x1fﬁ", "a", "é" * 50_000 + "ﬁ"]

    def normalize(strings):
        return rx.normalize_utf8(strings, **options)

    expected = [reference.normalize(text, "NFKC", **options) for text in source]
    in_place = tf.function(lambda x: normalize(tf.strings.join([x, ""])), autograph=False)
    for function in (normalize, in_place):
        assert decoded(function(tf.constant(source))) == expected
    output, maps = rx.normalize_utf8_with_offsets_map(source, **options)
    assert decoded(output) == expected
    ends = rx.find_source_offsets(maps, tf.strings.length(output) + 1)
    np.testing.assert_array_equal(ends, tf.strings.length(source))


def test_strings_outlive_the_result_that_they_were_taken_from():
    source = [f"Ａ{index:040}" for index in range(1000)]
    folded = tf.data.Dataset.from_tensor_slices(source).batch(100).map(rx.case_fold_utf8)
    (kept,) = folded.unbatch().shard(7, 0).batch(1000)
    assert decoded(kept) == [f"a{index:040}" for index in range(0, 1000, 7)]


def test_every_way_to_run(run):
    def prepare(strings):
        output, offsets_map = rx.case_fold_utf8_with_offsets_map(strings)
        tokens, starts, ends = rx.split_with_offsets(output)
        spans = rx.find_source_spans(offsets_map, starts, ends)
        return (
            rx.normalize_utf8(strings, "nfkd", strip_accents=True),
            tokens,
            rx.find_source_offsets(offsets_map, ends),
            rx.char_to_byte_offsets(strings, rx.byte_to_char_offsets(strings, spans.starts)),
            rx.find_normalized_spans(offsets_map, *spans).ends,
        )

    assert to_list(run(prepare, tf.ragged.constant([["É ﬁ", ""], []]))) == (
        [[b"E fi", b""], []],
        [[["é".encode(), b"fi"], []], []],
        [[[2, 6], []], []],
        [[[0, 3], []], []],
        [[[2, 5], []], []],
    )


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    "strings",
    [
        lambda text: tf.constant(text),
        lambda text: tf.constant([[text, "x"], ["", text]]),
        lambda text: tf.zeros([2, 0], tf.string),
        lambda text: tf.ragged.constant([[[text], []], []], row_splits_dtype=tf.int32),
        lambda text: tf.ragged.constant([[[text, "x"]], []], ragged_rank=1),
        lambda text: tf.RaggedTensor.from_uniform_row_length([text, "x"], 1),
    ],
)
def test_keeps_the_shape(function, strings):
    result, expected = function(strings("ﬁ")), strings("fi")
    assert to_list(result) == to_list(expected)
    assert tf.type_spec_from_value(result) == tf.type_spec_from_value(expected)
    traced = tf.function(function, autograph=False).get_concrete_function(strings("ﬁ"))
    assert traced.structured_outputs.shape.as_list() == expected.shape.as_list()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([["ﬁ"], []], [[b"fi"], []]),
        (np.array(["ﬁ"]), [b"fi"]),
        (np.array(["ﬁ".encode()], object), [b"fi"]),
        ([], []),
        (np.array([]), []),
        (tf.ragged.constant([[], []]), [[], []]),
    ],
)
def test_takes_python_values(value, expected):
    result = rx.normalize_utf8(value)
    assert (result.dtype, to_list(result)) == (tf.string, expected)


@pytest.mark.parametrize("function", [rx.normalize_utf8, rx.normalize_utf8_with_offsets_map])
@pytest.mark.parametrize("form", ["NFX", "", None])
def test_unknown_form(function, form):
    with pytest.raises(tf.errors.InvalidArgumentError, match="unknown normalization form"):
        function(["a"], form)
    with tf.Graph().as_default(), pytest.raises(tf.errors.InvalidArgumentError, match="NFKC_CF"):
        function(["a"], form)


def test_wrong_dtypes():
    with pytest.raises(TypeError, match="case_fold_utf8: input must be string, but is int32"):
        rx.case_fold_utf8([1])
    with pytest.raises(TypeError, match="map_dtype must be string or variant"):
        rx.normalize_utf8_with_offsets_map(["a"], map_dtype=tf.int32)


def test_names_the_op():
    with tf.Graph().as_default():
        assert rx.normalize_utf8(["a"], "NFC", "mine").op.name == "mine"


def test_eight_threads_agree():
    strings = tf.constant(reference.paragraphs(None))

    def work(form):
        output, offsets_map = rx.normalize_utf8_with_offsets_map(strings, form, strip_accents=True)
        ends = rx.find_source_offsets(offsets_map, rx.split_with_offsets(output).ends)
        return to_list(output), to_list(ends.values)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, FORMS * 4)) == list(map(work, FORMS)) * 4


def test_import_leaves_tensorflow_unstarted_and_a_scanner_can_be_forced():
    program = """
import tensorflow as tf, tensorflow_ragged_ext as rx
tf.config.threading.set_intra_op_parallelism_threads(1)
assert rx.case_fold_utf8("Ａ" * 99).numpy() == b"a" * 99
"""
    environment = {**os.environ, "RAGGED_EXT_ISA": "scalar"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
