import json

import numpy as np
import pytest
import tensorflow as tf
import tokenizers

import tensorflow_ragged_ext as rx
from tests.text import bert
from tests.text.reference import to_list

LINES = "\n".join(bert.SMALL) + "\n"
OPTIONS = {
    "vocabulary": ["?", "e", "E", "é", "@@e", "e", "[SEP]"],
    "lowercase": True,
    "strip_accents": False,
    "unknown_token": "?",
    "suffix_indicator": "@@",
    "max_chars_per_word": 3,
}


def assert_is_small(tokenizer):
    assert to_list(tokenizer.tokenize("unable中 x")) == [4, 5, 11, 1]
    assert (tokenizer.vocabulary_size, tokenizer.token_to_id("[PAD]")) == (12, 0)


@pytest.mark.parametrize(
    "saved",
    [
        LINES,
        LINES.replace("\n", "\r\n"),
        "\ufeff" + LINES,
        LINES[:-1],
        LINES + "\n \n",
        LINES.replace("\n", " \t\n"),
    ],
)
def test_reads_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "vocab.txt").write_bytes(saved.encode())
    assert_is_small(rx.WordPieceTokenizer(tmp_path / "vocab.txt"))
    assert_is_small(rx.WordPieceTokenizer(str(tmp_path / "vocab.txt")))


@pytest.mark.parametrize(
    "make", [tuple, iter, np.array, tf.constant, lambda tokens: [*map(str.encode, tokens)]]
)
def test_takes_any_sequence(make):
    assert_is_small(rx.WordPieceTokenizer(make(bert.SMALL)))


def test_odd_lines_keep_every_id_as_in_hugging_face(tmp_path):
    path = tmp_path / "vocab.txt"
    path.write_bytes("[UNK]\n\na\nb\n\na\n\u2028\nx\x0cy\nx\ry\n c\nd\n".encode())
    tokenizer, ids = rx.WordPieceTokenizer(path), tokenizers.models.WordPiece.read_file(str(path))
    assert {token: tokenizer.token_to_id(token) for token in ids} == ids
    assert to_list(tokenizer.tokenize("a b c d")) == [5, 3, 0, 10]
    assert to_list(tokenizer.detokenize([2, 5])) == b"a a"


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (None, FileNotFoundError, "vocab.txt"),
        (b"", ValueError, r"the unknown token '\[UNK\]' is not among"),
        (b"[UNK]\r[PAD]\r", ValueError, r"1 tokens, which start .*one token a line"),
        (b"[UNK]\ncaf\xe9", ValueError, r"vocab.txt is not UTF-8 \(at byte 9\)"),
        (LINES.encode("utf-16"), ValueError, "is not UTF-8"),
    ],
)
def test_says_what_is_wrong_with_a_file(content, error, message, tmp_path):
    if content is not None:
        (tmp_path / "vocab.txt").write_bytes(content)
    with pytest.raises(error, match=message):
        rx.WordPieceTokenizer(tmp_path / "vocab.txt")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (
            {"vocabulary": {"a": 1, "[UNK]": 0}},
            TypeError,
            "in the order of their ids, but is a dict",
        ),
        ({"vocabulary": {"[UNK]"}}, TypeError, "is a set"),
        ({"vocabulary": None}, TypeError, "is a NoneType"),
        ({"vocabulary": ["[UNK]", 5]}, TypeError, "token 1 must be a string"),
        ({"vocabulary": ["[UNK]", b"\xff"]}, ValueError, "token 1 is not UTF-8"),
        ({"unknown_token": "<unk>"}, ValueError, "the unknown token '<unk>' is not among"),
        ({"lowercase": "false"}, TypeError, "lowercase must be a bool"),
        ({"max_chars_per_word": 0}, ValueError, "max_chars_per_word must be a positive"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        rx.WordPieceTokenizer(**{"vocabulary": bert.SMALL} | arguments)


def load_json(folder, change=lambda content: None):
    peer = bert.make_peer(OPTIONS)
    content = json.loads(peer.to_str())
    change(content)
    (folder / "tokenizer.json").write_text(json.dumps(content), "utf-8-sig")
    return rx.WordPieceTokenizer.from_tokenizer_json(folder / "tokenizer.json")


def add_token(token, id, special=True):
    added = {"content": token, "id": id, "special": special}
    return lambda content: content["added_tokens"].append(added)


def test_tokenizer_json_carries_every_setting(tmp_path):
    assert to_list(load_json(tmp_path).tokenize("Ée eee eeee")) == [3, 4, 5, 4, 4, 0]
    tokenizer = load_json(tmp_path, add_token("<new>", 7))
    assert (tokenizer.token_to_id("<new>"), tokenizer.vocabulary_size) == (7, 8)


def test_tokenizer_json_leaves_lengths_to_pack(tmp_path):
    tokenizer = load_json(tmp_path, lambda content: content.update(truncation={"max_length": 1}))
    assert to_list(tokenizer.tokenize("e e")) == [5, 5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c["model"].update(type="Unigram"), "its model is Unigram, not WordPiece"),
        (lambda c: c.update(model={"vocab": {}, "merges": []}), "its model is BPE"),
        (lambda c: c.update(normalizer=None), "its normalizer is missing"),
        (lambda c: c.update(normalizer={"type": "Sequence"}), "its normalizer is Sequence"),
        (lambda c: c["normalizer"].update(clean_text=False), "clean_text off"),
        (lambda c: c["normalizer"].update(handle_chinese_chars=False), "handle_chinese_chars off"),
        (lambda c: c["pre_tokenizer"].update(type="Whitespace"), "pre_tokenizer is Whitespace"),
        (add_token("covid", 7, special=False), "'covid' among its added_tokens"),
        (add_token("covid", 7), "'covid', among its added_tokens, could be mistaken"),
        (add_token("<new>", 2), "the id 2 of '<new>'"),
        (add_token("<new>", 10**12), "out of range"),
        (lambda c: c["model"].update(unk_token="<unk>"), "the unknown token '<unk>'"),
        (lambda c: c["model"].pop("vocab"), "is not a tokenizer.json: KeyError..vocab"),
    ],
)
def test_tokenizer_json_is_refused_by_name(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load_json(tmp_path, change)


def test_a_vocab_txt_is_not_a_tokenizer_json(tmp_path):
    (tmp_path / "vocab.txt").write_text(LINES, "utf-8")
    with pytest.raises(ValueError, match=r"vocab\.txt is not JSON"):
        rx.WordPieceTokenizer.from_tokenizer_json(tmp_path / "vocab.txt")
