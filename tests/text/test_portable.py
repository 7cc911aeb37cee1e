"""The text lowerings, held to the kernels."""

import functools
import json
import random
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text

import tensorflow_ragged_ext as rx
from benchmarks.vocabularies import MODELS
from tensorflow_ragged_ext._text.probing import each_character
from tests import modes
from tests.text import bert, reference

TOKENIZER = rx.WordPieceTokenizer(bert.SMALL, lowercase=True)
ILL_FORMED = [b"\xff", b"\x80", b"\xa9", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", b"\xf0\x9f\x98"]


def ragged(rows, dtype=tf.int64, **options):
    return tf.ragged.constant(rows, dtype, **options)


def lowered(function, *arguments):
    """The function's graph for arguments of unknown sizes."""
    with rx.portable():
        traced = tf.function(lambda *a: function(*a), autograph=False)
        graph = traced.get_concrete_function(*map(modes.hidden_spec, arguments))
    assert "RaggedExt" not in str({op.type for op in graph.graph.get_operations()})
    return graph


def assert_same(found, expected):
    tf.nest.assert_same_structure(found, expected, expand_composites=True)
    parts = (tf.nest.flatten(result, expand_composites=True) for result in (found, expected))
    for ours, theirs in zip(*parts, strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_array_equal(ours, theirs)


def assert_lowers(function, *batches):
    """Each batch is a tensor, or a tuple of them."""
    batches = [batch if isinstance(batch, tuple) else (batch,) for batch in batches]
    graph = lowered(function, *batches[0])
    for arguments in batches:
        assert_same(graph(*arguments), function(*arguments))


def random_texts(pieces, count=2000):
    rng, encoded = random.Random(0), [*map(tf.compat.as_bytes, pieces)]
    return tf.constant([b"".join(rng.choices(encoded, k=rng.randint(0, 14))) for _ in range(count)])


@functools.cache
def assigned_everywhere():
    """Whether each code point is a character in both ICU's version of Unicode and Python's."""
    unknown, characters = reference.unknown_to_icu(), map(chr, range(0x110000))
    return np.array(
        [c not in unknown and unicodedata.category(c) not in ("Cn", "Co") for c in characters]
    )


@functools.cache
def every_character(before, after, assigned_only=False):
    """Each code point between two texts, 64 of them in a string."""
    strings = each_character(before, after)
    if assigned_only:
        strings = tf.where(assigned_everywhere(), strings, "")
    return tf.strings.reduce_join(tf.reshape(strings, [-1, 64]), 1)


@pytest.fixture(scope="module")
def corpus(data_dir):
    return tf.constant(reference.paragraphs(data_dir))


NO_STRINGS = tf.constant([], tf.string)
CASING = [*"ΣΣΣΑσ'.\u00ad\u0345ᵃIIJĮÌİ\u0307\u0307\u0301\u0323\u0328\u0315"]


@pytest.mark.parametrize(
    ("form", "options"),
    [
        *((form, {}) for form in reference.FORMS),
        ("NFD", {"strip_accents": True}),
        ("NFKC_CF", {"strip_accents": True}),
        ("NFC", {"lowercase": True}),
        ("NFKC_CF", {"lowercase": True}),
        ("NFKD", {"lowercase": True, "strip_accents": True}),
        ("NFKC", {"lowercase": True, "locale": "tr"}),
        ("NFC", {"lowercase": True, "locale": "lt"}),
    ],
)
def test_normalize(form, options, corpus):
    # Stripping may bring a lead byte and a trail byte together, so trail bytes come after a letter.
    ill_formed = [b"a" + piece for piece in ILL_FORMED] if options else ILL_FORMED
    assert_lowers(
        functools.partial(rx.normalize_utf8, normalization_form=form, **options),
        corpus,
        NO_STRINGS,
        random_texts(reference.PIECES + ill_formed * 3),
        random_texts(CASING + ill_formed[:2]),
        every_character("AΣ", "Σ J" if options else "", assigned_only=True),
    )


def test_forms_differ_only_for_characters_that_one_unicode_version_lacks():
    characters = each_character()
    differing = rx.case_fold_utf8(characters) != tensorflow_text.case_fold_utf8(characters)
    assert np.flatnonzero(differing & assigned_everywhere()).tolist() == []


def test_split(corpus):
    hostile = random_texts([*reference.WHITE_SPACE, *"abé\0\x1c\u200b" * 4, *ILL_FORMED * 2])
    assert_lowers(rx.split_with_offsets, corpus, NO_STRINGS, hostile, every_character("", "a"))


def assert_tokenizes(tokenizer, *batches):
    def everything(texts):
        ids = tokenizer.tokenize(texts)
        return ids, tokenizer.tokenize_with_offsets(texts), tokenizer.detokenize(ids)

    assert_lowers(everything, *batches)


@pytest.mark.large
@pytest.mark.parametrize("model", MODELS)
def test_published_vocabularies(model, corpus):
    tokenizer = rx.WordPieceTokenizer.from_tokenizer_json(bert.files_of(model) / "tokenizer.json")
    words = [letter * size for letter in "aя한" for size in (33, 34, 99, 100, 101, 5000)]
    hostile = random_texts([*words, *bert.LETTERS, *bert.OTHERS, *ILL_FORMED, *" " * 20], 500)
    assert_tokenizes(tokenizer, corpus, hostile, every_character("a", "b "))


@pytest.mark.parametrize(
    ("lowercase", "strip_accents", "suffix", "limit"),
    [(False, False, "##", 3), (True, False, "", 100), (False, True, "b", 1), (True, True, "▁", 5)],
)
def test_any_settings(lowercase, strip_accents, suffix, limit):
    letters = [*bert.LETTERS, *"!#«中=i\x01\x02\u0378\U0002b820\U00020000\U000f0000\U00010d6e"]
    words = [*letters, "ab", "abe", "bb", "éя", "a!", "!!", "a b", "中中", "a" * 200, "\U0002b820a"]
    tokens = [prefix + word for word in words for prefix in ("", suffix)]
    tokenizer = rx.WordPieceTokenizer(
        ["", "ab", *tokens[1:], "e", "[UNK]"],
        lowercase=lowercase,
        strip_accents=strip_accents,
        suffix_indicator=suffix,
        max_chars_per_word=limit,
    )
    pieces = [*words, *bert.LETTERS * 4, *bert.OTHERS, *ILL_FORMED, *"ab " * 8, "\x03", suffix]
    assert_tokenizes(tokenizer, random_texts(pieces), NO_STRINGS, tf.constant(["", " \0"]))


@pytest.mark.parametrize(
    "texts",
    [
        tf.constant("Unable cafés!"),
        tf.constant([["a B", ""], ["Ａ", "中!"]]),
        tf.zeros([2, 0], tf.string),
        ragged([[], ["a B", ""]], tf.string, row_splits_dtype=tf.int32),
    ],
)
def test_any_shape(texts):
    def everything(texts):
        ids, starts, ends = TOKENIZER.tokenize_with_offsets(texts)
        words = rx.split_with_offsets(texts)
        return (
            rx.case_fold_utf8(texts),
            words,
            TOKENIZER.detokenize(ids),
            rx.substr(texts, starts, ends),
            rx.find_token_spans(starts, ends, words.starts, words.ends),
        )

    assert_lowers(everything, texts)
    with rx.portable():
        found = everything(texts)
    assert_same(found, everything(texts))


def test_dense_ids():
    batches = tf.constant([[5, 4, 5], [10, 9, 0]]), tf.zeros([2, 0], tf.int32)
    assert_lowers(TOKENIZER.detokenize, *batches)


def random_offsets(rng, lengths, dtype):
    values = rng.choice([*range(-2, 30), dtype.min, dtype.max], lengths.sum())
    return tf.RaggedTensor.from_row_lengths(tf.constant(values, dtype), lengths)


def in_texts(texts, starts, ends):
    return (
        rx.substr(texts, starts, ends),
        rx.byte_to_char_offsets(texts, starts),
        rx.char_to_byte_offsets(texts, ends),
    )


def test_offsets_and_spans():
    rng = np.random.default_rng(0)
    texts = random_texts([*"a é\ufeff\ufffd中😀\0", *ILL_FORMED])
    lengths = rng.integers(0, 6, len(texts))
    spans = random_offsets(rng, lengths, tf.int32), random_offsets(rng, lengths, tf.int64)
    assert_lowers(in_texts, (texts, *spans), (texts[3:4], *spans))

    starts = rx.sort(random_offsets(rng, rng.integers(0, 12, len(texts)), tf.int32) // 2)
    is_padding = rng.random(len(starts.values)) < 0.2
    tokens = [
        each.with_values(tf.where(is_padding, 0, each.values)) for each in (starts, starts + 2)
    ]
    assert_lowers(rx.find_token_spans, (*tokens, *spans), (tokens[0][1:2], tokens[1][1:2], *spans))


@pytest.mark.parametrize(
    ("texts", "offsets"),
    [
        (tf.constant(["é", "ab"]), tf.constant([1, 2])),
        (tf.constant([["éa"]]), tf.constant(2)),
        (tf.constant([["é", "ab"]]), ragged([[[1], [2]]])),
        (ragged([["éa"], [], ["b", "é"]], tf.string), ragged([[[2]], [[], []], [[], [1, 2]]])),
        (NO_STRINGS, tf.zeros([0, 3], tf.int32)),
    ],
)
def test_pairing(texts, offsets):
    assert_lowers(in_texts, (texts, offsets, offsets + 1))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (rx.substr, (["a", "b"], [0], [1]), "substr: in dimension 0, the rows of input and starts"),
        (rx.substr, (["a"], [[0], []], [[], [1]]), "dimension 1, the rows of starts and ends"),
        (rx.byte_to_char_offsets, ([["a", "b"]], [0]), "input has rank 2"),
        (rx.find_token_spans, ([3, 0], [5, 2], [0], [1]), "find_token_spans: tokens must be in"),
        (TOKENIZER.detokenize, ([0, 12],), "detokenize: an id is not among the 12 tokens"),
        (TOKENIZER.detokenize, ([-1],), "an id is not among"),
    ],
)
def test_wrong_values(function, arguments, message):
    tensors = [*map(tf.ragged.constant, arguments)]
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        lowered(function, *tensors)(*tensors)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (rx.normalize_utf8_with_offsets_map, "normalize_utf8_with_offsets_map cannot .* maps"),
        (lambda maps: rx.find_source_offsets(maps, [0]), "find_source_offsets cannot .* maps"),
        (lambda maps: rx.find_source_spans(maps, [0], [0]), "find_source_spans cannot .* maps"),
        (
            rx.WordPieceTokenizer(["[UNK]", "\u1b44\u302e"], lowercase=True).tokenize,
            r"WordPieceTokenizer.tokenize cannot .* U\+302E and U\+1B44",
        ),
        (rx.WordPieceTokenizer(["[UNK]", "ก" * 90]).tokenize, "a token has 270 bytes"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(NotImplementedError, match=message):
        lowered(function, NO_STRINGS)


@pytest.mark.parametrize("function", [rx.case_fold_utf8, rx.split_with_offsets, TOKENIZER.tokenize])
def test_xla_has_no_strings(function):
    compiled = tf.function(lambda texts: function(texts), jit_compile=True)
    with pytest.raises(NotImplementedError, match=f"{function.__name__} cannot be compiled by XLA"):
        compiled.get_concrete_function(NO_STRINGS)


@pytest.mark.parametrize(
    ("starts", "spans"),
    [
        (tf.constant([[0, 2, 4], [0, 3, 0]]), tf.constant([3, 1])),
        (ragged([[], [0, 2, 4], [3, 0]]), ragged([[1], [0, 3, 9], []])),
        (tf.zeros([2, 0], tf.int32), tf.constant([3, 1])),
    ],
)
def test_xla_compiles_token_spans(starts, spans):
    arguments = starts, starts + tf.minimum(starts, 2), spans, spans + 2
    compiled = tf.function(lambda *a: rx.find_token_spans(*a), jit_compile=True)
    assert_same(compiled(*arguments), rx.find_token_spans(*arguments))


def test_an_old_style_graph():
    texts, function = (
        ["", "Unable CAFÉS! ΟΔΟΣ"],
        functools.partial(rx.normalize_utf8, lowercase=True),
    )
    with tf.Graph().as_default(), rx.portable(), tf.compat.v1.Session() as session:
        found = session.run(TOKENIZER.tokenize_with_offsets(function(texts)).ends.values)
    assert_same(found, TOKENIZER.tokenize_with_offsets(function(texts)).ends.values.numpy())


def test_without_tf_text(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    with rx.portable(), pytest.raises(ImportError, match=r"case_fold_utf8 needs .* pip install"):
        rx.case_fold_utf8(["a"])


SERVER = """
import json, sys
sys.modules["tensorflow_ragged_ext"] = None
import tensorflow as tf, tensorflow_text
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
found = serve(texts=tf.constant(json.load(sys.stdin)))
print(json.dumps({name: repr(value.numpy().tolist()) for name, value in found.items()}))
"""


@pytest.mark.large
def test_a_saved_model_runs_without_this_package(tmp_path):
    def answer(texts):
        ids, starts, ends = TOKENIZER.tokenize_with_offsets(texts)
        words = rx.split_with_offsets(rx.normalize_utf8(texts, lowercase=True))
        return {
            "ids": ids.to_tensor(),
            "pieces": rx.substr(texts, starts, ends).values,
            "first": rx.find_token_spans(starts, ends, words.starts, words.ends).first.values,
            "words": words.tokens.values,
            "joined": TOKENIZER.detokenize(ids),
        }

    module = tf.Module()
    module.serve = tf.function(answer, input_signature=[tf.TensorSpec([None], tf.string)])
    with rx.portable():
        tf.saved_model.save(module, tmp_path, module.serve)
    assert b"RaggedExt" not in (tmp_path / "saved_model.pb").read_bytes()
    texts = ["", "Unable CAFÉS!\u3000ΟΔΟΣ", "中 a\u00adb"]
    command = [sys.executable, "-c", SERVER, tmp_path]
    printed = subprocess.check_output(command, input=json.dumps(texts), text=True)
    expected = answer(tf.constant(texts))
    assert json.loads(printed) == {k: repr(v.numpy().tolist()) for k, v in expected.items()}
