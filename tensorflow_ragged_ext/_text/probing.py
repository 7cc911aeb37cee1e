"""Asks the kernels, while a lowering is traced, what they make of each character.

A portable graph then carries the linked ICU's answers, whichever Unicode version its server has.
"""

import contextlib
import sys
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import eager_mode
from tensorflow_ragged_ext._core.portable import is_requested

CODE_POINTS = sys.maxunicode + 1
#: Whether each code point is in a set.
Members = npt.NDArray[np.bool_]


@contextlib.contextmanager
def running_kernels() -> Iterator[None]:
    """Runs the library's own ops at once, outside the graph that is being traced."""
    token = is_requested.set(False)
    try:
        with tf.init_scope(), eager_mode(), tf.device("/CPU:0"):
            yield
    finally:
        is_requested.reset(token)


def each_character(before: str = "", after: str = "") -> tf.Tensor:
    """A string for each code point, between two texts. U+FFFD stands for the surrogates."""
    columns = np.broadcast_arrays(*map(ord, before), np.arange(CODE_POINTS), *map(ord, after))
    characters = np.stack(columns, 1, dtype=np.int32)
    splits = np.arange(0, characters.size + 1, len(columns))
    return tf.raw_ops.UnicodeEncode(
        input_values=characters.ravel(), input_splits=splits, output_encoding="UTF-8"
    )


def character_class(members: Members) -> str:
    """The set in RE2's syntax."""
    edges = np.flatnonzero(np.diff(members, prepend=False, append=False)).reshape(-1, 2)
    return "[" + "".join(rf"\x{{{first:x}}}-\x{{{stop - 1:x}}}" for first, stop in edges) + "]"
