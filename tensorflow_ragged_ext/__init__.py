"""Fused ops for ragged tensors, and Unicode normalization with offsets back to the source."""

from tensorflow_ragged_ext import _library  # noqa: F401
