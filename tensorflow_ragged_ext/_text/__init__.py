"""The text functions."""

# Importing them registers their lowerings.
from tensorflow_ragged_ext._text import portable_normalize, portable_offsets, portable_wordpiece

__all__ = ["portable_normalize", "portable_offsets", "portable_wordpiece"]
