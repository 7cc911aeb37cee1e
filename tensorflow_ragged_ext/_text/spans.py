"""Finds the tokens, or the bytes, that spans of offsets cover."""

from typing import NamedTuple

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import OFFSET_DTYPES, STRING, op_inputs, unpack_as


class TokenSpans(NamedTuple):
    """The index of each span's first token, and the index after its last."""

    first: AnyTensor
    stop: AnyTensor


def find_token_spans(
    token_starts: TensorLike,
    token_ends: TensorLike,
    starts: TensorLike,
    ends: TensorLike,
    name: str | None = None,
) -> TokenSpans:
    """Finds the tokens that overlap each span, to turn labels on text into labels on tokens.

    A span that shares no byte with a token, such as an empty one, gives `(-1, -1)`. Empty tokens
    overlap nothing and may stand anywhere, so offsets that were packed with zeros work too.

    Examples:
        >>> _, token_starts, token_ends = rx.split_with_offsets(["in New York", "no"])
        >>> first, stop = rx.find_token_spans(token_starts, token_ends, [3, 5], [11, 9])
        >>> first.numpy().tolist(), stop.numpy().tolist()
        ([1, -1], [3, -1])

    Args:
        token_starts: int32 or int64 offsets, ragged or dense. Each row along the last axis has
            the tokens of one text, in its order.
        token_ends: Offsets of the same shape.
        starts: Offsets of one span a row, or with more dimensions for several, in any order. A
            single row of tokens serves spans of any shape.
        ends: Offsets of the same shape.
        name: A name for the op.

    Returns:
        The named tuple `(first, stop)`, with the shape and dtype of `starts`. A span's tokens are
        `row[first:stop]`.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length, or tokens are out of order.
    """
    named = {"token_starts": token_starts, "token_ends": token_ends, "starts": starts, "ends": ends}
    operands = [
        unpack_as(OFFSET_DTYPES, value, "find_token_spans", key) for key, value in named.items()
    ]
    first, stop = ops.find_token_spans(*op_inputs(*operands), name=name)
    _, partitions = operands[2]
    return TokenSpans(repack(first, partitions), repack(stop, partitions))


def substr(
    input: TensorLike, starts: TensorLike, ends: TensorLike, name: str | None = None
) -> AnyTensor:
    """Takes spans of bytes from each string.

    Offsets are clamped to the string, so those below 0 give 0. A span that ends before it starts
    is empty.

    Examples:
        >>> rx.substr(["in New York", "no"], [[0, 3], []], [[2, 11], []]).to_list()
        [[b'in', b'New York'], []]

    Args:
        input: Strings, whose shape is a prefix of the spans' shape. A single string serves spans
            of any shape.
        starts: int32 or int64 offsets, ragged or dense, in any order.
        ends: Offsets of the same shape.
        name: A name for the op.

    Returns:
        Strings of the spans' shape.

    Raises:
        TypeError: If an argument has another dtype.
        ValueError: If the shapes do not pair up.
        tf.errors.InvalidArgumentError: If rows differ in length.
    """
    texts = unpack_as(STRING, input, "substr", "input")
    starts = unpack_as(OFFSET_DTYPES, starts, "substr", "starts")
    ends = unpack_as(OFFSET_DTYPES, ends, "substr", "ends")
    return repack(ops.substr(*op_inputs(texts, starts, ends), name=name), starts[1])
