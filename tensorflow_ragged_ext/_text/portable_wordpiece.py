"""The tokenizer in stock ops.

A map of single characters, read from the kernel, cleans and normalizes the text and puts spaces
around punctuation. TF Text's WordPiece then matches, and words that are too long are replaced.
"""

import functools
import itertools
import string
import unicodedata
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import refusal
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.stock import count_of, require
from tensorflow_ragged_ext._text.portable_offsets import Characters
from tensorflow_ragged_ext._text.probing import each_character, running_kernels
from tensorflow_ragged_ext._text.tf_text import CharacterMap, WordPieceMatcher, string_lowering

# Cleaning removes control and private-use characters, so no text can be mistaken for these.
_SUFFIX, _UNKNOWN_LETTER, _UNKNOWN_TOKEN = "\x01", "\x02", "\x03"
_PRIVATE_USE = 0xF0000
_LONGEST_TOKEN_BYTES = 255


@string_lowering("tokenize", any_rank=True)
def _tokenize(input: tf.Tensor, vocabulary: tf.Tensor, *options: Any) -> list[tf.Tensor]:
    model = _model(_joined(vocabulary), *options[:-1])
    return model.match(model.characters.apply(tf.reshape(input, [-1])), with_offsets=False)


@string_lowering("tokenize_with_offsets", any_rank=True)
def _tokenize_with_offsets(
    input: tf.Tensor, vocabulary: tf.Tensor, *options: Any
) -> list[tf.Tensor]:
    model, texts = _model(_joined(vocabulary), *options[:-1]), tf.reshape(input, [-1])
    mapped, sources = model.characters.apply_with_offsets(texts)
    ids, splits, starts, ends = model.match(mapped, with_offsets=True)
    rows = Rows(splits, count_of(ids)).ids
    origins = tf.gather(sources.row_splits, rows)
    # A token ends with its last character, before whatever was dropped after that.
    lasts = tf.gather(sources.values, origins + ends - 1)
    ends = Characters(texts).end_of(rows, lasts)
    return [ids, tf.gather(sources.values, origins + starts), ends, splits]


@string_lowering("detokenize")
def _detokenize(
    ids: tf.Tensor, vocabulary: tf.Tensor, splits: list[tf.Tensor], *options: Any
) -> tf.Tensor:
    spellings = _spellings(_joined(vocabulary), suffix_indicator=options[3])
    shape = tf.shape(ids, tf.int64)
    if splits:
        row_splits = tf.cast(splits[0], tf.int64)
        shape = tf.shape(row_splits, tf.int64) - 1
    else:
        row_splits = tf.range(tf.reduce_prod(shape[:-1]) + 1) * shape[-1]
        shape = shape[:-1]
    flat, size = tf.cast(tf.reshape(ids, [-1]), tf.int64), len(spellings) // 2
    flat = require((flat >= 0) & (flat < size), f"an id is not among the {size} tokens", flat)
    rows = Rows.checked(row_splits, count_of(flat), "ids").ids
    follows = tf.cast(tf.equal(rows, tf.concat([[-1], rows], 0)[:-1]), tf.int64)
    parts = tf.gather(tf.constant(spellings), flat + size * follows)
    joined = tf.strings.unsorted_segment_join(parts, rows, count_of(row_splits) - 1)
    return tf.reshape(joined, shape)


def _joined(vocabulary: tf.Tensor) -> bytes:
    return bytes(np.asarray(tf.get_static_value(vocabulary), object).item())


@functools.lru_cache(maxsize=3)
def _spellings(joined: bytes, suffix_indicator: str) -> list[bytes]:
    """Each token as the first of a row, and then each as a later one."""
    tokens, suffix = joined.split(b"\xff"), suffix_indicator.encode()
    return tokens + [t.removeprefix(suffix) if t.startswith(suffix) else b" " + t for t in tokens]


class _Model:
    def __init__(
        self,
        joined: bytes,
        lowercase: bool,
        strip_accents: bool,
        unknown_id: int,
        suffix_indicator: str,
        max_chars_per_word: int,
    ) -> None:
        tokens = [*map(bytes.decode, joined.split(b"\xff"))]
        results, choices = _probe({*"".join(tokens)}, lowercase, strip_accents)
        alone = {result.strip(" ") for result in results if result.startswith(" ")}
        alone -= {"", _UNKNOWN_LETTER}
        letters = {*"".join(results)} - alone - {" ", _UNKNOWN_LETTER}
        if strip_accents:
            _refuse_sorted_marks(letters)
        # TF Text splits words by its own Unicode version, so doubtful letters go by other names.
        doubtful = sorted(filter(_may_stand_alone, letters))
        names = dict(zip(map(ord, doubtful), itertools.count(_PRIVATE_USE)))
        replacements = [_without_needless_spaces(result).translate(names) for result in results]
        self.characters = CharacterMap([*replacements, _UNKNOWN_LETTER], choices, len(results))

        def can_match(text: str) -> bool:
            return 0 < len(text) <= max_chars_per_word and letters.issuperset(text)

        firsts = {t: id for id, t in enumerate(tokens) if can_match(t) or t in alone}
        firsts[_UNKNOWN_TOKEN] = unknown_id
        laters = {
            rest: id
            for id, token in enumerate(tokens)
            if token.startswith(suffix_indicator)
            and can_match(rest := token.removeprefix(suffix_indicator))
        }
        pieces = [text.translate(names) for text in (*firsts, *laters)]
        if (size := max(len(piece.encode()) for piece in pieces)) > _LONGEST_TOKEN_BYTES:
            raise refusal(f"a token has {size} bytes, and TF Text takes {_LONGEST_TOKEN_BYTES}")
        pieces[len(firsts) :] = [_SUFFIX + piece for piece in pieces[len(firsts) :]]
        self._matcher = WordPieceMatcher(pieces, _SUFFIX, _UNKNOWN_TOKEN)
        self._ids = np.array([*firsts.values(), *laters.values()], np.int32)
        self._lengths = np.array([*map(len, firsts), *map(len, laters)], np.int32)
        self._first_count = len(firsts)
        self._unknown_piece = [*firsts].index(_UNKNOWN_TOKEN)
        self._longest_word = min(max_chars_per_word, tf.int32.max)

    def match(self, mapped: tf.Tensor, with_offsets: bool) -> list[tf.Tensor]:
        """Returns ids and row splits, and then offsets in `mapped` if they are asked for."""
        rows, starts, ends = self._matcher.apply(mapped)
        pieces = rows.values
        found = [pieces, rows.row_splits, *([starts.values, ends.values] if with_offsets else [])]
        # TF Text limits a word's bytes, where BERT limits its characters.
        is_first = pieces < self._first_count
        words = tf.cumsum(tf.cast(is_first, tf.int32)) - 1
        word_lengths = tf.math.segment_sum(tf.gather(self._lengths, pieces), words)

        def replace_long_words() -> list[tf.Tensor]:
            is_long = tf.gather(word_lengths > self._longest_word, words)
            kept = tf.where(is_first | ~is_long)[:, 0]
            replaced = [
                tf.gather(tf.where(is_long, self._unknown_piece, pieces), kept),
                tf.searchsorted(kept, rows.row_splits, out_type=tf.int64),
            ]
            if not with_offsets:
                return replaced
            lasts = tf.concat([kept, tf.shape(pieces, tf.int64)], 0)[1:] - 1
            return [*replaced, tf.gather(starts.values, kept), tf.gather(ends.values, lasts)]

        has_long_word = tf.reduce_max(word_lengths) > self._longest_word
        pieces, *rest = tf.cond(has_long_word, replace_long_words, lambda: found)
        return [tf.gather(self._ids, pieces), *rest]


_model = functools.lru_cache(maxsize=3)(_Model)


def _probe(letters: set[str], lowercase: bool, strip_accents: bool) -> tuple[list[str], Any]:
    """Returns all that the kernel makes of a character, and each code point's index in that list.

    A character that is a word by itself comes with a space on either side.
    """
    known = sorted((letters | {"x"}) - {_SUFFIX, _UNKNOWN_LETTER})
    tokens = [_UNKNOWN_LETTER, *known, *(_SUFFIX + letter for letter in known)]
    options = (lowercase, strip_accents, 0, _SUFFIX, 100)
    with running_kernels():
        vocabulary = tf.constant(b"\xff".join(map(str.encode, tokens)))
        ids, splits = ops.tokenize(each_character("x", "x"), vocabulary, *options, tf.int64)
        spelled, choices = tf.unique(ops.detokenize(ids, vocabulary, [splits], *options))
    texts = map(bytes.decode, spelled.numpy())
    return [text if text == _UNKNOWN_LETTER else text[1:-1] for text in texts], choices.numpy()


def _may_stand_alone(letter: str) -> bool:
    is_ideograph = unicodedata.name(letter, "").startswith("CJK")
    return is_ideograph or unicodedata.category(letter)[0] not in "LMN"


def _without_needless_spaces(result: str) -> str:
    """Every version of TF Text sets ASCII symbols and the common ideographs apart."""
    if len(result) == 3 and (result[1] in string.punctuation or "\u4e00" <= result[1] <= "\u9fff"):
        return result[1]
    return result


def _refuse_sorted_marks(letters: set[str]) -> None:
    """A few marks outlive the stripping of accents, and a map cannot put two in canonical order."""

    def reordered(pairs: list[str]) -> list[str]:
        with running_kernels():
            texts = tf.constant(pairs, tf.string)
            return [
                *itertools.compress(pairs, (ops.normalize(texts, "NFD", False) != texts).numpy())
            ]

    # No mark sorts after U+0345.
    marks = [pair[1] for pair in reordered(["\u0345" + letter for letter in sorted(letters)])]
    for pair in reordered([*map("".join, itertools.permutations(marks, 2))]):
        names = " and ".join(f"U+{ord(mark):04X}" for mark in pair)
        raise refusal(f"its vocabulary has the marks {names}, which stripping accents reorders")
