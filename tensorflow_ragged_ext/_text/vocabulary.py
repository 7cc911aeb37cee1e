"""Reads a WordPiece vocabulary from a list, a vocab.txt or a Hugging Face tokenizer.json."""

import json
import os
import string
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, NoReturn

import tensorflow as tf

type FilePath = str | os.PathLike[str]
#: The path of a vocab.txt, or the tokens in the order of their ids.
type Vocabulary = FilePath | Iterable[str | bytes]

_FUNCTION = "WordPieceTokenizer"


def read_tokens(vocabulary: Vocabulary) -> list[str]:
    """Returns the tokens in the order of their ids."""
    if isinstance(vocabulary, str | os.PathLike):
        # Only a newline ends a line: some vocabularies have other separators as tokens.
        return [line.rstrip() for line in _read_text(vocabulary).rstrip().split("\n")]
    if tf.is_tensor(vocabulary):
        vocabulary = tf.get_static_value(vocabulary)
    if isinstance(vocabulary, Mapping | Set | bytes) or not isinstance(vocabulary, Iterable):
        raise TypeError(
            f"{_FUNCTION}: vocabulary must be a path, or a list of tokens in the order of their "
            f"ids, but is a {type(vocabulary).__name__}"
        )
    return [
        token if type(token) is str else _as_text(token, id) for id, token in enumerate(vocabulary)
    ]


def read_tokenizer_json(path: FilePath) -> dict[str, Any]:
    """Returns the arguments of the WordPieceTokenizer that gives the same ids as the file."""
    try:
        return _TokenizerFile(path, json.loads(_read_text(path))).arguments()
    except json.JSONDecodeError as error:
        raise ValueError(f"{_FUNCTION}: {path} is not JSON: {error}") from None
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{_FUNCTION}: {path} is not a tokenizer.json: {error!r}") from None


def _read_text(path: FilePath) -> str:
    try:
        return Path(path).read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{_FUNCTION}: {path} is not UTF-8 (at byte {error.start}); save it as UTF-8"
        ) from None


def _as_text(token: object, id: int) -> str:
    if not isinstance(token, str | bytes):
        raise TypeError(f"{_FUNCTION}: token {id} must be a string, but is {token!r}")
    try:
        return token.decode() if isinstance(token, bytes) else str(token)
    except UnicodeDecodeError:
        raise ValueError(f"{_FUNCTION}: token {id} is not UTF-8: {token!r}") from None


class _TokenizerFile:
    def __init__(self, path: FilePath, content: dict[str, Any]) -> None:
        self.path, self.content = path, content

    def refuse(self, what: str) -> NoReturn:
        raise ValueError(f"{_FUNCTION}: cannot reproduce {self.path}: {what}")

    def part(self, name: str, wanted: str) -> dict[str, Any]:
        part: dict[str, Any] = self.content.get(name) or {}
        # Older files leave the model's type out.
        found = part.get("type", "WordPiece" if "max_input_chars_per_word" in part else None)
        if found is None and part:
            found = "BPE" if "merges" in part else "Unigram" if "unk_id" in part else "untyped"
        if found != wanted:
            self.refuse(f"its {name} is {found or 'missing'}, not {wanted}")
        return part

    def arguments(self) -> dict[str, Any]:
        model = self.part("model", "WordPiece")
        normalizer = self.part("normalizer", "BertNormalizer")
        self.part("pre_tokenizer", "BertPreTokenizer")
        for setting in ("clean_text", "handle_chinese_chars"):
            if not normalizer[setting]:
                self.refuse(f"its normalizer has {setting} off")
        return {
            "vocabulary": self.tokens(model["vocab"]),
            "lowercase": normalizer["lowercase"],
            "strip_accents": normalizer.get("strip_accents"),
            "unknown_token": model["unk_token"],
            "suffix_indicator": model["continuing_subword_prefix"],
            "max_chars_per_word": model["max_input_chars_per_word"],
        }

    def tokens(self, ids: dict[str, int]) -> list[str]:
        for added in self.content.get("added_tokens") or []:
            token = added["content"]
            if not added["special"]:
                self.refuse(f"it has {token!r} among its added_tokens, and not as a special one")
            # Text is split at punctuation, so it cannot spell such a token by accident.
            if token not in ids and (len(token) < 2 or {*token}.isdisjoint(string.punctuation)):
                self.refuse(f"{token!r}, among its added_tokens, could be mistaken for a word")
            ids.setdefault(token, added["id"])
        # A vocab.txt with repeated lines leaves gaps.
        tokens = [""] * (2 * len(ids) + 1024)
        for token, id in ids.items():
            if type(id) is not int or not 0 <= id < len(tokens):
                self.refuse(f"the id {id!r} of {token!r} is out of range, or is not an integer")
            if tokens[id]:
                self.refuse(f"the id {id} of {token!r} is also that of {tokens[id]!r}")
            tokens[id] = token
        return tokens[: max(ids.values(), default=-1) + 1]
