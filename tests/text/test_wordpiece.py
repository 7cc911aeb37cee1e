import copy
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from benchmarks.vocabularies import MODELS
from tensorflow_ragged_ext._core.library import ops
from tests import modes
from tests.test_docs import assert_examples_pass
from tests.text import bert, reference
from tests.text.reference import batches, decoded, to_list

TOKENIZER = rx.WordPieceTokenizer(bert.SMALL, lowercase=True)


def assert_equals_peer(tokenizer, peer, texts):
    ids, starts, ends = tokenizer.tokenize_with_offsets(texts)
    assert tokenizer.tokenize(texts).to_list() == ids.to_list()
    indices = (rx.byte_to_char_offsets(texts, offsets).to_list() for offsets in (starts, ends))
    encodings = peer.encode_batch(texts, add_special_tokens=False)
    for text, row, *offsets, encoding in zip(
        texts, ids.to_list(), *indices, encodings, strict=True
    ):
        assert (row, [*zip(*offsets, strict=True)]) == (encoding.ids, encoding.offsets), ascii(text)


@given(bert.settings(), batches(bert.texts()))
def test_equals_python(options, texts):
    found = bert.as_triples(*rx.WordPieceTokenizer(**options).tokenize_with_offsets(texts))
    assert found == [bert.tokenize(text, options) for text in texts]


@given(bert.settings(bert.SORTED_MARKS), batches(bert.texts(bert.SORTED_MARKS * 4)))
def test_equals_hugging_face(options, texts):
    tokenizer, peer = rx.WordPieceTokenizer(**options), bert.make_peer(options)
    assert_equals_peer(tokenizer, peer, texts)
    ids = tokenizer.tokenize(texts)
    assert decoded(tokenizer.detokenize(ids)) == peer.decode_batch(ids.to_list())


def test_sorted_marks_equal_hugging_face():
    marks = [*bert.SORTED_MARKS[:4], "\U0001d158", "\U0001d16e", "e"]
    options = {
        "vocabulary": ["?", *marks, *("##" + mark for mark in marks)],
        "lowercase": True,
        "strip_accents": True,
        "unknown_token": "?",
        "suffix_indicator": "##",
        "max_chars_per_word": 100,
    }
    rng, pieces = random.Random(0), [*bert.SORTED_MARKS, *"eé !\xad\u0301\u0334\u034f\u0f73\u0344"]
    texts = ["".join(rng.choices(pieces, k=8)) for _ in range(2000)]
    assert_equals_peer(rx.WordPieceTokenizer(**options), bert.make_peer(options), texts)


def old_characters():
    """Those whose category is the same as in Unicode 3.2, which the peer's tables also have."""
    characters = map(chr, [*range(0xD800), *range(0xF800, 0x1D800), *range(0x2F700, 0x2FB00)])
    old = unicodedata.ucd_3_2_0
    return [c for c in characters if old.category(c) == unicodedata.category(c) != "Cn"]


@pytest.mark.parametrize("model", MODELS)
def test_published_models_equal_hugging_face(model, data_dir):
    folder = bert.files_of(model)
    peer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    rng, characters = random.Random(0), old_characters()
    texts = reference.paragraphs(data_dir)
    texts += [f"a{'a '.join(characters[i : i + 50])}" for i in range(0, len(characters), 50)]
    texts += ["a" * size for size in (99, 100, 101, 50_000)] + ["한" * 33, "한" * 34, "é" * 100]
    words = " ".join(texts[:3000:10]).split()
    for _ in range(1000):
        texts.append("".join(rng.choice(rng.choice([words, characters, " "])) for _ in range(12)))
    tokenizer = rx.WordPieceTokenizer.from_tokenizer_json(folder / "tokenizer.json")
    assert_equals_peer(tokenizer, peer, texts)
    from_lines = rx.WordPieceTokenizer(folder / "vocab.txt", lowercase=model == "uncased")
    assert from_lines.tokenize(texts[::9]).to_list() == tokenizer.tokenize(texts[::9]).to_list()
    assert tokenizer.vocabulary_size == from_lines.vocabulary_size == peer.get_vocab_size()


def test_lowercases_and_does_not_fold():
    jamo = unicodedata.normalize("NFD", "한국어")
    tokenizer = rx.WordPieceTokenizer(["[UNK]", jamo, "straße", "½", "οδοσ"], lowercase=True)
    assert to_list(tokenizer.tokenize("한국어 Straße ½ ΟΔΟΣ")) == [1, 2, 3, 4]


def test_a_special_token_in_the_text_stays_text():
    tokenizer = rx.WordPieceTokenizer(["[UNK]", "[SEP]", "[", "]", "SEP"])
    assert to_list(tokenizer.tokenize("[SEP]")) == [2, 4, 3]


@pytest.mark.parametrize("bad", [b"\xff", b"\x80", b"\xe4\xb8", b"\xed\xa0\x80", b"\xc0\xa1"])
def test_ill_formed_bytes_stay_in_their_word(bad):
    found = TOKENIZER.tokenize_with_offsets([b"A a" + bad + b"!A", bad])
    end = 3 + len(bad)
    assert bert.as_triples(*found) == [
        [(7, 0, 1), (1, 2, end), (10, end, end + 1), (7, end + 1, end + 2)],
        [(1, 0, len(bad))],
    ]


@pytest.mark.parametrize(
    ("value", "ids"),
    [
        ("a!", [7, 10]),
        ([], []),
        ([[], ["a!", ""]], [[], [[7, 10], []]]),
        ((("a",), ("!",)), [[[7]], [[10]]]),
        (np.array(["", "A"]), [[], [7]]),
        ([np.array([], str), np.array(["a"])], [[], [[7]]]),
        (np.array([b"a"], object), [[7]]),
        (tf.zeros([2, 0], tf.string), [[], []]),
        (tf.ragged.constant([[], [["a", "!"]]], ragged_rank=1), [[], [[[7], [10]]]]),
    ],
)
def test_takes_what_users_write(value, ids):
    found = TOKENIZER.tokenize(value)
    assert (found.dtype, to_list(found)) == (tf.int32, ids)
    assert to_list(TOKENIZER.tokenize_with_offsets(value).ids) == ids


@pytest.mark.parametrize(
    ("ids", "strings"),
    [
        ([4, 5, 10], b"unable !"),
        ([[], [9, 9, 1]], [b"", b"##ss [UNK]"]),
        (np.array([[[7, 6]], [[7, 0]]]), [[b"ab"], [b"a [PAD]"]]),
        (tf.ragged.constant([[], [[7, 6]]], ragged_rank=1), [[], [b"ab"]]),
        (tf.ragged.constant([[[7], []], []], row_splits_dtype=tf.int32), [[b"a", b""], []]),
        (tf.zeros([2, 0], tf.int32), [b"", b""]),
    ],
)
def test_detokenize_shapes(ids, strings):
    assert to_list(TOKENIZER.detokenize(ids)) == strings


def test_detokenize_shares_out_long_and_empty_rows():
    lengths = np.array([0, 9000, 0, 0, 1, 20_000, 0, *[3, 0] * 3000])
    ids = tf.RaggedTensor.from_row_lengths(np.full(lengths.sum(), 7), lengths)
    assert decoded(TOKENIZER.detokenize(ids)) == [" ".join("a" * size) for size in lengths]


def test_every_way_to_run(run):
    def prepare(strings):
        ids, starts, ends = TOKENIZER.tokenize_with_offsets(strings)
        spans = rx.find_token_spans(starts, ends, starts, ends)
        words = TOKENIZER.detokenize(TOKENIZER.tokenize(strings))
        return ids, rx.substr(strings, starts, ends), spans.stop, words

    strings = tf.ragged.constant([[], ["CAFÉS!", ""]], row_splits_dtype=tf.int32)
    found = run(prepare, strings)
    assert found[0].values.row_splits.dtype == tf.int32
    assert to_list(found) == (
        [[], [[8, 9, 10], []]],
        [[], [["CAFÉ".encode(), b"S", b"!"], []]],
        [[], [[1, 2, 3], []]],
        [[], [b"cafes !", b""]],
    )


def test_tracing_keeps_static_shapes():
    def trace(function, *spec):
        return tf.function(function).get_concrete_function(tf.TensorSpec(*spec)).structured_outputs

    assert trace(TOKENIZER.tokenize, [3, 2], tf.string).shape.as_list() == [3, 2, None]
    assert trace(TOKENIZER.detokenize, [3, None, 5], tf.int64).shape.as_list() == [3, None]
    assert to_list(modes.traced(TOKENIZER.detokenize, tf.constant([7, 6]))) == b"ab"
    with pytest.raises(ValueError, match=r"WordPieceTokenizer\.tokenize: the rank of input"):
        trace(TOKENIZER.tokenize, None, tf.string)
    with pytest.raises(ValueError, match=r"WordPieceTokenizer\.detokenize: the rank of ids"):
        trace(TOKENIZER.detokenize, None, tf.int32)


def test_wrong_calls():
    with pytest.raises(TypeError, match=r"tokenize_with_offsets: input must be string"):
        TOKENIZER.tokenize_with_offsets([1])
    with pytest.raises(TypeError, match="detokenize: ids must be int32 or int64"):
        TOKENIZER.detokenize([1.5])
    with pytest.raises(ValueError, match="detokenize: ids must have rank 1 or more"):
        TOKENIZER.detokenize(1)
    for id in (-1, 12, 2**32 + 1):
        message = f"detokenize: row 1 of ids has the id {id}, but the vocabulary has 12 tokens"
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            TOKENIZER.detokenize([[], [0, id]])
    bad = tf.RaggedTensor.from_row_splits([0, 0], [0, 3, 2], validate=False)
    for call, ragged in [
        (TOKENIZER.tokenize, bad.with_values(["a", "b"])),
        (TOKENIZER.detokenize, bad),
        (TOKENIZER.detokenize, bad.with_values([[0], [0]])),
        (TOKENIZER.detokenize, bad.with_values(tf.ragged.constant([[0], []]))),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"{call.__name__}: .*row splits"):
            call(ragged)
    with pytest.raises(KeyError, match=r"'\[MASK\]' is not in the vocabulary"):
        TOKENIZER.token_to_id("[MASK]")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vocabulary": [b"a"]}, "the vocabulary must be a scalar"),
        ({"vocabulary": b"a\xff\xc3"}, "token 1 is not UTF-8"),
        ({"unknown_id": 2}, "unknown_id is 2, but there are 2 tokens"),
        ({"unknown_id": -1}, "unknown_id is -1"),
        ({"suffix_indicator": b"\xc3"}, "suffix_indicator is not UTF-8"),
        ({"max_chars_per_word": 0}, "max_chars_per_word must be at least 1"),
    ],
)
def test_the_raw_op_checks_its_vocabulary(change, message):
    right = {"vocabulary": b"a\xffb", "unknown_id": 0, "suffix_indicator": "##"}
    right |= {"lowercase": False, "strip_accents": False, "max_chars_per_word": 9}
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        ops.tokenize(["a"], Tsplits=tf.int64, **right | change)


def test_short_lived_tokenizers_on_many_threads_keep_their_own_vocabularies():
    def find_a(index):
        tokens = ["[UNK]", *"bcd"]
        tokens.insert(index % 4 + 1, "a")
        return to_list(rx.WordPieceTokenizer(tokens, lowercase=index % 3 > 0).tokenize("a A"))

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(find_a, range(48)))
    assert found == [[i % 4 + 1, i % 4 + 1 if i % 3 else 0] for i in range(48)]


def test_copies_and_pickles():
    TOKENIZER.tokenize("")
    remade = rx.WordPieceTokenizer(**TOKENIZER.get_config())
    for other in (remade, copy.deepcopy(TOKENIZER), pickle.loads(pickle.dumps(TOKENIZER))):
        assert to_list(other.tokenize("Unable")) == [4, 5]


def test_a_model_takes_raw_text_and_needs_no_file(tmp_path):
    options = {"vocabulary": bert.SMALL, "lowercase": True, "strip_accents": None}
    options |= {"unknown_token": "[UNK]", "suffix_indicator": "##", "max_chars_per_word": 100}
    bert.make_peer(options).save(str(tmp_path / "tokenizer.json"))
    layer = rx.layers.WordPieceTokenizer.from_tokenizer_json(tmp_path / "tokenizer.json")
    (tmp_path / "tokenizer.json").unlink()
    model = keras.Sequential([layer, rx.layers.Pool("sum")])
    texts = tf.constant(["", "Cafés"])
    assert to_list(model(texts)) == [0, 17]
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.predict(texts, verbose=0).tolist() == [0, 17]
    assert loaded.layers[0].tokenizer.token_to_id("[SEP]") == 3


@given(st.integers(0, 2**32), st.sampled_from([" ", "!", "中", "\u3000"]))
def test_a_long_string_gives_the_tokens_of_its_parts(seed, separator):
    words = ["Cafés", "unable", "x", "a\u0301bb", "a" + "\xad" * 99 + "b"]
    parts = [word + separator for word in random.Random(seed).choices(words, k=3000)]
    ids, starts, ends = TOKENIZER.tokenize_with_offsets(parts)
    origins = np.cumsum([0, *(len(part.encode()) for part in parts)])[ids.value_rowids()]
    expected = (ids.values, starts.values + origins, ends.values + origins)
    np.testing.assert_array_equal(TOKENIZER.tokenize_with_offsets("".join(parts)), expected)


def test_near_misses_of_a_long_token_take_linear_time():
    # Matching from each letter again would take 10**11 steps.
    tokens = ["[UNK]", "a", "##a", "##" + "a" * 100_000 + "b"]
    ids = rx.WordPieceTokenizer(tokens, max_chars_per_word=10**9).tokenize("a" * 1_000_000)
    assert np.bincount(ids).tolist() == [0, 1, 999_999]


@pytest.mark.parametrize("piece", ["a", "\u302e\u0334", "\xad\U00050000", "\U000e0100\u034f\u1b44"])
def test_a_huge_word_is_one_unknown_token(piece):
    text = piece * 300_000
    assert to_list(TOKENIZER.tokenize_with_offsets("a" + text)) == (
        [1],
        [0],
        [1 + len(text.encode())],
    )


@pytest.mark.parametrize(
    "method",
    [
        "from_tokenizer_json",
        "get_config",
        "token_to_id",
        "tokenize",
        "tokenize_with_offsets",
        "detokenize",
    ],
)
def test_docstring_example(method):
    assert_examples_pass(getattr(rx.WordPieceTokenizer, method).__doc__, method, {"rx": rx})
