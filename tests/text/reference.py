"""Plain Python definitions of the text functions, and the text to try them on."""

import ctypes
import functools
import re
import unicodedata
from pathlib import Path

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

import tensorflow_ragged_ext as rx
from benchmarks import text_inputs

STANDARD_FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
FORMS = [*STANDARD_FORMS, "NFKC_CF"]
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)

# All are old enough to be the same in ICU, in TF Text and in Python.
PIECES = [
    *"aeAIQ x1.\0\t\n\xa0\u3000\u2003",
    *"éÉǖẛậΐΆᾳΣςйЁßẞİǅﬁﬃ™½Ａｶﾞﾟ㌀㈘ﷺΩÅ豈𝐀𝅗𝅥丽",
    *"\u0301\u0323\u0307\u0302\u0334\u0344\u0345\u034f\u05b0\u0651\u064e\u0654\u0f73\u3099",
    *"\xad\u200d\ufe0f\ufeff\U000e0041",
    *"가각\u1100\u1161\u11a8ㄱㅏかاनक़\u093c\u094d\u09c7\u09be\u0cbf\u0cd5\u0e33\u0e48\u0e38中😀",
    "plain ascii text " * 4,
]
_ILL_FORMED = [b"\xff", b"\x80", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf0\x9f"]

texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
byte_strings = st.lists(
    st.sampled_from([piece.encode() for piece in PIECES] + _ILL_FORMED * 2), max_size=12
).map(b"".join)


@functools.cache
def unknown_to_icu():
    """The characters that the linked ICU has not assigned, unless it is as new as any reference."""
    if int(rx.UNICODE_VERSION.split(".")[0]) >= 17:
        return frozenset()
    loaded = re.search(r"/\S*libicuuc\S*\.so\.(\d+)\S*", Path("/proc/self/maps").read_text())
    category = getattr(ctypes.CDLL(loaded[0]), f"u_charType_{loaded[1]}")
    category.restype = ctypes.c_int8
    return frozenset(chr(code) for code in range(0x110000) if category(code) == 0)


def batches(elements):
    return st.lists(elements, min_size=1, max_size=20)


def normalize(text, form, strip_accents=False, lowercase=False):
    if lowercase:
        text = unicodedata.normalize("NFKC" if "K" in form else "NFC", text).lower()
    if strip_accents:
        decomposed = unicodedata.normalize("NFKD" if "K" in form else "NFD", text)
        text = "".join(c for c in decomposed if unicodedata.category(c) != "Mn")
    return unicodedata.normalize(form, text)


def split(text):
    """Returns (token, start, end) for the bytes `text`."""
    decoded = text.decode(errors="surrogateescape")

    def encode(part):
        return part.encode(errors="surrogateescape")

    return [
        (
            encode(match[0]),
            len(encode(decoded[: match.start()])),
            len(encode(decoded[: match.end()])),
        )
        for match in re.finditer(f"[^{WHITE_SPACE}]+", decoded)
    ]


def boundaries(text):
    """The byte offset of each character of a str, and of its end."""
    return [len(text[:i].encode()) for i in range(len(text) + 1)]


def paragraphs(data_dir):
    """The corpus, if there is one, with made-up text and text that really changes."""
    languages = text_inputs.made_up() | text_inputs.read_corpus(data_dir)
    lines = [line for lines in languages.values() for line in lines]
    for _, language, change, _ in text_inputs.CHANGING:
        lines += map(change, languages[language][:50])
    return lines


def every_offset(strings):
    """For each string, all its byte offsets and one more on either side."""
    lengths = tf.strings.length(strings)
    return tf.ragged.range(np.int64(-1), tf.cast(lengths, tf.int64) + 2)


def to_list(tensor):
    if isinstance(tensor, tuple):
        return tuple(map(to_list, tensor))
    if isinstance(tensor, tf.RaggedTensor):
        return tensor.to_list()
    return np.asarray(tensor.numpy(), object).tolist()


def decoded(strings):
    return [string.decode() for string in strings.numpy()]
