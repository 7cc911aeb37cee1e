"""Normalizing in stock ops: TF Text's forms, with the kernels' own tables between them."""

import functools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import no_lowering
from tensorflow_ragged_ext._text.portable_offsets import NO_OFFSET_MAPS
from tensorflow_ragged_ext._text.probing import (
    CODE_POINTS,
    Members,
    character_class,
    each_character,
    running_kernels,
)
from tensorflow_ragged_ext._text.tf_text import CharacterMap, string_lowering, tf_text

no_lowering("normalize_with_map", "find_spans", reason=NO_OFFSET_MAPS)


@string_lowering("normalize", any_rank=True)
def _normalize(
    input: tf.Tensor, form: str, strip_accents: bool, lowercase: bool, locale: str
) -> tf.Tensor:
    text, family = tf.reshape(input, [-1]), "NFK" if "K" in form else "NF"
    if lowercase:
        text = _lowercase(_in_form(text, f"{family}C"), locale)
    if strip_accents:
        text = _changes(False, "").apply(_in_form(text, f"{family}D"))
    return tf.reshape(_in_form(text, form), tf.shape(input, tf.int64))


def _in_form(text: tf.Tensor, form: str) -> tf.Tensor:
    if form == "NFKC_CF":
        return tf_text().case_fold_utf8(text)
    return tf_text().normalize_utf8(text, form)


def _lowercase(text: tf.Tensor, locale: str) -> tf.Tensor:
    """Lowers composed text. `tf.strings.lower` would replace ill-formed bytes."""
    replace = tf.strings.regex_replace

    def lower_sigmas() -> tf.Tensor:
        cased, ignored = _sigma_context()
        # A match takes in the next letter, which may be a sigma that needs the second turn.
        inner = text
        for _ in range(2):
            inner = replace(inner, f"Σ({ignored}*{cased})", r"σ\1")
        return replace(inner, f"({cased}{ignored}*)Σ", r"\1ς")

    # Looking for one literal is many times as fast as those patterns.
    has_sigma = tf.reduce_any(tf.not_equal(replace(text, "Σ", "", replace_global=False), text))
    lowered = tf.cond(has_sigma, lower_sigmas, lambda: text)
    if locale == "lt":
        above, between = _dot_context()
        lowered = replace(lowered, f"([IJĮ])({between}*{above})", "\\1\u0307\\2")
    return _changes(True, locale).apply(lowered)


@functools.cache
def _changes(lowercase: bool, locale: str) -> CharacterMap:
    """Lowers each character, or else drops the accents of decomposed text."""
    with running_kernels():
        characters = each_character()
        plain = ops.normalize(characters, "NFD", False)
        changed = ops.normalize(characters, "NFD", not lowercase, lowercase, locale)
        code_points = np.flatnonzero(plain != changed)
        replacements = [*map(bytes.decode, tf.gather(changed, code_points).numpy())]
    choices = np.full(CODE_POINTS, CharacterMap.KEEP)
    choices[code_points] = np.arange(len(code_points))
    return CharacterMap(replacements, choices)


@functools.cache
def _sigma_context() -> tuple[str, str]:
    """The cased letters, and what is passed over in looking for one."""
    return _context("", "a", lambda before: _lowers_to(before, "Σ", "", r"(?s).*ς"))


@functools.cache
def _dot_context() -> tuple[str, str]:
    """The marks above, which make Lithuanian keep a dot, and those that may come before one."""
    # This capital composes with no further mark.
    return _context("", "\u0301", lambda after: _lowers_to("Į", after, "lt", "i\\PL*\u0307.*"))


def _context(alone: str, helped: str, applies: Callable[[str], Members]) -> tuple[str, str]:
    """The characters that make a rule apply, and those through which another one still does."""
    deciding = applies(alone)
    return character_class(deciding), character_class(applies(helped) & ~deciding)


def _lowers_to(before: str, after: str, locale: str, pattern: str) -> Members:
    with running_kernels():
        lowered = ops.normalize(each_character(before, after), "NFD", False, True, locale)
        matches: Members = tf.strings.regex_full_match(lowered, pattern).numpy()
    return matches
