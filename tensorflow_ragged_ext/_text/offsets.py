"""Carries offsets between source text and normalized text, and between bytes and characters.

The shape of the maps, or texts, is a prefix of the offsets' shape: all offsets below a position
belong to that position's string. A single string serves offsets of any shape.
"""

from typing import NamedTuple

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import (
    MAP_DTYPES,
    OFFSET_DTYPES,
    STRING,
    Unpacked,
    op_inputs,
    unpack_as,
)


class Spans(NamedTuple):
    """Byte offsets at which spans start, and before which they end."""

    starts: AnyTensor
    ends: AnyTensor


def find_source_offsets(
    offsets_map: TensorLike, input_offsets: TensorLike, name: str | None = None
) -> AnyTensor:
    """Carries byte offsets in normalized text back to the source.

    An offset inside a replacement gives its end, one below 0 gives 0, and one past the end gives
    the source's length.

    Examples:
        >>> _, offsets_map = rx.normalize_utf8_with_offsets_map("aﬁb")
        >>> rx.find_source_offsets(offsets_map, [0, 1, 2, 3, 4]).numpy().tolist()
        [0, 1, 4, 4, 5]

    Args:
        offsets_map: String or variant maps, whose shape is a prefix of the offsets' shape.
        input_offsets: int32 or int64 offsets, ragged or dense, in any order.
        name: A name for the op.

    Returns:
        Offsets of the same shape and dtype.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or a map is damaged or is not one.
    """
    function = "find_source_offsets"
    maps = unpack_as(MAP_DTYPES, offsets_map, function, "offsets_map")
    offsets = unpack_as(OFFSET_DTYPES, input_offsets, function, "input_offsets")
    return _find_offsets(function, maps, offsets, name)


def find_source_spans(
    offsets_map: TensorLike, starts: TensorLike, ends: TensorLike, name: str | None = None
) -> Spans:
    """Carries spans of bytes in normalized text back to the source.

    Starts round down and ends round up, so a token inside an expansion still covers the character
    that it came from.

    Examples:
        >>> _, offsets_map = rx.normalize_utf8_with_offsets_map("aﬁb")
        >>> [int(offset) for offset in rx.find_source_spans(offsets_map, 2, 3)]
        [1, 4]

    Args:
        offsets_map: String or variant maps, whose shape is a prefix of the spans' shape.
        starts: int32 or int64 offsets, ragged or dense, in any order.
        ends: Offsets of the same shape.
        name: A name for the op.

    Returns:
        The named tuple `(starts, ends)`, of the same shapes and dtypes.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or a map is damaged or is not one.
    """
    return _find_spans("find_source_spans", offsets_map, starts, ends, name)


def find_normalized_spans(
    offsets_map: TensorLike, starts: TensorLike, ends: TensorLike, name: str | None = None
) -> Spans:
    """Carries spans of bytes in the source, such as labels, to the normalized text.

    Starts round down and ends round up. A span that was removed whole gives an empty one.

    Examples:
        >>> _, offsets_map = rx.normalize_utf8_with_offsets_map("ＡＢ cd")
        >>> [int(offset) for offset in rx.find_normalized_spans(offsets_map, 7, 9)]
        [3, 5]

    Args:
        offsets_map: String or variant maps, whose shape is a prefix of the spans' shape.
        starts: int32 or int64 offsets in the source, ragged or dense, in any order.
        ends: Offsets of the same shape.
        name: A name for the op.

    Returns:
        The named tuple `(starts, ends)` in the normalized text, of the same shapes and dtypes.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or a map is damaged or is not one.
    """
    return _find_spans("find_normalized_spans", offsets_map, starts, ends, name)


def byte_to_char_offsets(
    input: TensorLike, offsets: TensorLike, name: str | None = None
) -> AnyTensor:
    """Turns UTF-8 byte offsets into Python's string indices.

    An offset inside a character gives its end, and offsets are clamped to the text. Ill-formed
    bytes count as in `bytes.decode(errors="replace")`.

    Examples:
        >>> rx.byte_to_char_offsets("É ab", [3, 5]).numpy().tolist()
        [2, 4]

    Args:
        input: UTF-8 strings, whose shape is a prefix of the offsets' shape.
        offsets: int32 or int64 offsets, ragged or dense, in any order.
        name: A name for the op.

    Returns:
        Offsets of the same shape and dtype.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or a string reaches 2 GiB.
    """
    return _convert_offsets("byte_to_char_offsets", input, offsets, name)


def char_to_byte_offsets(
    input: TensorLike, offsets: TensorLike, name: str | None = None
) -> AnyTensor:
    """Turns Python's string indices into UTF-8 byte offsets.

    Indices are clamped to the text, so those below 0 give 0.

    Examples:
        >>> rx.char_to_byte_offsets("É ab", [2, 4]).numpy().tolist()
        [3, 5]

    Args:
        input: UTF-8 strings, whose shape is a prefix of the indices' shape.
        offsets: int32 or int64 indices, ragged or dense, in any order.
        name: A name for the op.

    Returns:
        Byte offsets of the same shape and dtype.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or a string reaches 2 GiB.
    """
    return _convert_offsets("char_to_byte_offsets", input, offsets, name)


def _convert_offsets(
    function: str, input: TensorLike, offsets: TensorLike, name: str | None
) -> AnyTensor:
    texts = unpack_as(STRING, input, function, "input")
    return _find_offsets(
        function, texts, unpack_as(OFFSET_DTYPES, offsets, function, "offsets"), name
    )


def _find_offsets(
    function: str, strings: Unpacked, offsets: Unpacked, name: str | None
) -> AnyTensor:
    found = ops.find_offsets(*op_inputs(strings, offsets), function, name)
    return repack(found, offsets[1])


def _find_spans(
    function: str, offsets_map: TensorLike, starts: TensorLike, ends: TensorLike, name: str | None
) -> Spans:
    maps = unpack_as(MAP_DTYPES, offsets_map, function, "offsets_map")
    starts = unpack_as(OFFSET_DTYPES, starts, function, "starts")
    ends = unpack_as(OFFSET_DTYPES, ends, function, "ends")
    found = ops.find_spans(*op_inputs(maps, starts, ends), function, name)
    return Spans(repack(found[0], starts[1]), repack(found[1], ends[1]))
