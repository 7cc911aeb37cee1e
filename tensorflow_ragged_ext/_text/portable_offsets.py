"""Offsets and spans in stock ops."""

import functools
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import caller, lowering, refusal
from tensorflow_ragged_ext._core.segments import Rows
from tensorflow_ragged_ext._core.stock import Count, count_of, dims, gather, require, reshaped, same
from tensorflow_ragged_ext._text.tf_text import string_lowering

type Splits = list[tf.Tensor]
NO_OFFSET_MAPS = "stock ops neither write nor read offset maps; the tokenizer's offsets need none"


@string_lowering("substr")
def _substr(input: tf.Tensor, input_splits: Splits, *span_inputs: Any) -> tf.Tensor:
    texts, (spans, ends) = _Nested("input", input, input_splits), _spans("", *span_inputs)
    rows, bounds = _owners(texts, spans), _bounds(texts.flat)
    first = _position(bounds, rows, spans.flat)
    sizes = tf.maximum(_position(bounds, rows, ends) - first, 0)
    # Gathering a string for each span would copy it as often.
    joined = tf.strings.reduce_join(texts.flat, 0, keepdims=True)
    return spans.shaped(tf.strings.substr(joined, first, sizes))


@string_lowering("find_offsets")
def _find_offsets(
    input: tf.Tensor,
    input_splits: Splits,
    offsets: tf.Tensor,
    offsets_splits: Splits,
    function: str,
) -> tf.Tensor:
    if function == "find_source_offsets":
        raise refusal(NO_OFFSET_MAPS)
    texts = _Nested("input", input, input_splits)
    given = _Nested("offsets", offsets, offsets_splits)
    characters = Characters(texts.flat)
    convert = characters.to_indices if function == "byte_to_char_offsets" else characters.to_bytes
    return given.shaped(convert(_owners(texts, given), given.flat))


@lowering("find_token_spans")
def _find_token_spans(*inputs: Any) -> list[tf.Tensor]:
    (tokens, token_ends), (spans, ends) = _spans("token_", *inputs[:4]), _spans("", *inputs[4:])
    token_rows = tokens.dimensions.pop()
    owners = _owners(tokens, spans)

    # Empty tokens overlap nothing, and may stand anywhere, so the others are moved to the front.
    is_real, indices = tf.not_equal(tokens.flat, token_ends), tf.range(token_rows.items)
    ranks = tf.pad(tf.cumsum(tf.cast(is_real, tf.int32)), [[1, 0]])
    real = tf.math.unsorted_segment_sum(
        indices, tf.where(is_real, ranks[:-1], -1), token_rows.items
    )
    lows, highs, rows = (gather(each, real) for each in (tokens.flat, token_ends, token_rows.ids))
    splits = gather(ranks, token_rows.splits)

    before = tf.maximum(indices - 1, 0)
    follows = (lows >= gather(lows, before)) & (highs >= gather(highs, before))
    in_order = (lows < highs) & (follows | tf.not_equal(rows, gather(rows, before)))
    uses = tf.math.unsorted_segment_sum(tf.ones_like(owners), owners, token_rows.count)
    is_used = (indices < ranks[-1]) & (gather(uses, rows) > 0)
    highs = require(in_order | ~is_used, "tokens must be in the order of the text", highs)

    bounds = gather(splits, owners), gather(splits, owners + 1)
    first, stop = _bisect(highs, *bounds, spans.flat, True), _bisect(lows, *bounds, ends, False)
    overlaps = (first < stop) & (spans.flat < ends)
    real, origins = tf.pad(real, [[1, 1]]), gather(token_rows.splits, owners)
    found = gather(real, first + 1) - origins, gather(real, stop) + 1 - origins
    return [spans.shaped(tf.where(overlaps, each, -1)) for each in found]


def _bisect(
    sorted: tf.Tensor, low: tf.Tensor, high: tf.Tensor, values: tf.Tensor, right: bool
) -> tf.Tensor:
    """Searches for each value between its own bounds. Its time does not grow with `sorted`."""
    padded = tf.pad(sorted, [[0, 1]])

    def halve(low: tf.Tensor, high: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        middle = (low + high) // 2
        pivots = tf.gather(padded, middle)
        is_after = (low < high) & (pivots <= values if right else pivots < values)
        return tf.where(is_after, middle + 1, low), tf.where(is_after, high, middle)

    def is_open(low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(low < high)

    return tf.while_loop(is_open, halve, [low, high], [tf.TensorShape([None])] * 2)[0]


class Characters:
    """Where the characters of a vector of strings are. Offsets come with their strings' indices."""

    def __init__(self, texts: tf.Tensor) -> None:
        self._bytes = _bounds(texts)
        self._splits, _, starts = tf.raw_ops.UnicodeDecodeWithOffsets(
            input=texts, input_encoding="UTF-8"
        )
        starts += tf.gather(self._bytes, Rows(self._splits, count_of(starts)).ids)
        #: Each character's position in the joined strings, and their end.
        self._starts = tf.concat([starts, self._bytes[-1:]], 0)

    def to_indices(self, rows: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
        return self._next(_position(self._bytes, rows, offsets)) - tf.gather(self._splits, rows)

    def to_bytes(self, rows: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
        positions = tf.gather(self._starts, _position(self._splits, rows, indices))
        return positions - tf.gather(self._bytes, rows)

    def end_of(self, rows: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
        """The end of the character that has the byte at each offset."""
        origins = tf.gather(self._bytes, rows)
        return tf.gather(self._starts, self._next(origins + offsets + 1)) - origins

    def _next(self, positions: tf.Tensor) -> tf.Tensor:
        return tf.searchsorted(self._starts, positions, out_type=tf.int64)


def _bounds(texts: tf.Tensor) -> tf.Tensor:
    """Where each string starts once they are joined, and where the last one ends."""
    return tf.pad(tf.cumsum(tf.cast(tf.strings.length(texts), tf.int64)), [[1, 0]])


def _position(bounds: tf.Tensor, rows: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
    """Clamps offsets to their rows, and counts them from the start of the first row."""
    origins = tf.gather(bounds, rows)
    return origins + tf.minimum(tf.maximum(offsets, 0), tf.gather(bounds, rows + 1) - origins)


class _Nested:
    """A ragged or dense operand as a vector, with rows for each dimension."""

    def __init__(self, name: str, values: tf.Tensor, splits: Splits) -> None:
        self.name, self._shape = name, dims(values)
        if splits:
            values = ops.check_rows(values, splits, name, True, caller.get())
        flat = tf.reshape(values, [-1])
        self.flat = flat if values.dtype == tf.string else tf.cast(flat, tf.int64)
        counts = [*(count_of(each) - 1 for each in splits), *self._shape[:1]]
        self.dimensions = [_equal_rows(1, count) for count in counts[:1]]
        with tf.control_dependencies([values]):
            self.dimensions += map(Rows, map(tf.identity, splits), counts[1:], strict=False)
        for size in self._shape[1:]:
            self.dimensions.append(_equal_rows(self.dimensions[-1].items, size))

    def shaped(self, flat: tf.Tensor) -> tf.Tensor:
        return reshaped(flat, self._shape)

    def first_items(self, dimension: int, rows: tf.Tensor) -> tf.Tensor:
        """The flat index at which each of the dimension's `rows` starts."""
        inner = self.dimensions[dimension:]
        return functools.reduce(lambda at, each: gather(each.splits, at), inner, rows)


def _equal_rows(count: Count, length: Count) -> Rows:
    return Rows(tf.range(count + 1) * length, count * length)


def _spans(prefix: str, *inputs: Any) -> tuple[_Nested, tf.Tensor]:
    """Returns the starts, and the flat ends once they are known to have the same shape."""
    starts, ends = _Nested(f"{prefix}starts", *inputs[:2]), _Nested(f"{prefix}ends", *inputs[2:])
    flat = ends.flat
    for dimension, rows in enumerate(zip(starts.dimensions, ends.dimensions, strict=True)):
        size = tf.minimum(*(each.count for each in rows)) + 1
        agree = tf.equal(*(each.splits[:size] for each in rows))
        flat = require(agree, _differing(starts, ends, dimension), flat)
    with tf.control_dependencies([flat]):
        starts.flat = tf.identity(starts.flat)
    return starts, flat


def _differing(a: _Nested, b: _Nested, dimension: int) -> str:
    return f"in dimension {dimension}, the rows of {a.name} and {b.name} differ in length"


def _owners(strings: _Nested, offsets: _Nested) -> tf.Tensor:
    """The flat index of each offset's string, by the rules of kernels/core/text/pairing.h."""
    size, rank = count_of(offsets.flat), len(strings.dimensions)
    is_single = tf.reduce_all([True, *(same(rows.items, 1) for rows in strings.dimensions)])
    if rank == 0 or rank > len(offsets.dimensions):
        message = f"{strings.name} has rank {rank}, but {offsets.name} has a lower one"
        return require(is_single, message, tf.zeros([size], tf.int32))

    partners = tf.zeros([1], tf.int32)
    for dimension, rows in enumerate(strings.dimensions):
        theirs = offsets.dimensions[dimension].splits
        # A single string serves all offsets, whatever their rows.
        first, second = (tf.where(is_single, 0, partners + step) for step in (0, 1))
        is_equal = tf.equal(gather(theirs, second) - gather(theirs, first), rows.lengths)
        are_empty = tf.equal(*(offsets.first_items(dimension, each) for each in (first, second)))
        fits = is_single | is_equal | tf.equal(rows.lengths, 0) & are_empty
        message = _differing(strings, offsets, dimension)
        partners = rows.counting_from(require(fits, message, gather(theirs, first)))
    return Rows(tf.concat([offsets.first_items(rank, partners), [size]], 0), size).ids
