"""Ragged segments to the dense, padded inputs that sequence models take."""

from collections.abc import Mapping
from itertools import accumulate, islice
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import PYTHON_SCALARS, AnyTensor, TensorLike, as_list
from tensorflow_ragged_ext._core.axis import ragged_rank
from tensorflow_ragged_ext._core.dtypes import (
    by_parts,
    convert_all,
    require_dense,
    to_int64,
    typed_like,
)
from tensorflow_ragged_ext._core.gradients import Gradients, add_up, leading, trailing, wants
from tensorflow_ragged_ext._core.internals import Partition, attributes, repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import lowering
from tensorflow_ragged_ext._core.segments import EqualRows, Rows, interleave
from tensorflow_ragged_ext._core.sizes import (
    chain,
    flatten,
    length_of,
    numbers_below,
    reshape,
    sizes_of,
    zeros,
)
from tensorflow_ragged_ext._core.stock import as_items, count_of, gather, require, result_size, same
from tensorflow_ragged_ext._ragged.align import align_outer
from tensorflow_ragged_ext._ragged.items import Columns, fill_for, refuse_unknown_keys
from tensorflow_ragged_ext._ragged.spread import sum_to

_HAS_SPECIALS = ("has_start", "has_separator", "has_end", "has_pad_value")
_PLACEMENT = ("pad_left", "truncate_left", "waterfall")


class Packed(NamedTuple):
    values: AnyTensor
    mask: AnyTensor
    segment_ids: AnyTensor


def pack(
    segments: Any,
    length: TensorLike = None,
    *,
    start: TensorLike = None,
    separator: TensorLike = None,
    end: TensorLike = None,
    pad_value: TensorLike = None,
    padding_side: str = "right",
    truncation_side: str = "right",
    truncation: str = "round_robin",
    name: str | None = None,
) -> Packed:
    """Joins one or several ragged segments into rows of `length`, truncated or padded.

    The special values always survive, and the segments share the room that they leave.

    Examples:
        >>> questions, passages = [[5, 6], [7]], [[11, 12, 13, 14], [15]]
        >>> packed = rx.pack([questions, passages], 7, start=1, separator=2, end=3)
        >>> packed.values.numpy().tolist()
        [[1, 5, 6, 2, 11, 12, 3], [1, 7, 2, 15, 3, 0, 0]]
        >>> packed.segment_ids.numpy().tolist()
        [[0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0, 0]]

    Args:
        segments: A tensor, or a list of tensors with the same number of rows. A dense one is
            `[batch, items, ...]`. With ragged rank 2 or more, each innermost row is packed. Vectors
            are a single example. A segment may be a dict of columns; special values may then be
            dicts too, and a column that any of these dicts leaves out gets zeros there.
        length: The number of items in a packed row. By default, that of the longest.
        start: One value or several, which go before the first segment.
        separator: Likewise, between segments.
        end: Likewise, after the last segment.
        pad_value: By default zero or the empty string.
        padding_side: "right" or "left".
        truncation_side: "right" or "left".
        truncation: "round_robin" deals the room to the segments in turn, first segment first.
            "waterfall" lets earlier segments keep all that they can.
        name: A name for the op.

    Returns:
        The named tuple `(values, mask, segment_ids)`. The mask is false on padding. In the int32
            ids, a separator belongs to the segment before it, `end` to the last, and padding to 0.

    Raises:
        TypeError: If the segments' dtype cannot hold a special value.
        ValueError: If `length` is too short for the special values, or the shapes differ.
    """
    if truncation not in ("round_robin", "waterfall"):
        raise ValueError(
            f'pack: truncation must be "round_robin" or "waterfall", not {truncation!r}'
        )
    specials = {"start": start, "separator": separator, "end": end, "pad_value": pad_value}
    options = {
        "pad_left": _is_left("padding_side", padding_side),
        "truncate_left": _is_left("truncation_side", truncation_side),
        "waterfall": truncation == "waterfall",
        "to_longest": length is None,
        "name": name,
    }
    length = 0 if length is None else to_int64("pack", "length", length)
    given = as_list(segments)
    if given and all(type(each) in PYTHON_SCALARS for each in given):
        given = [given]
    if any(isinstance(each, Mapping) for each in given):
        return _pack_columns(given, length, specials, options)
    tensors = convert_all("pack", "segments", given, dense_axis=1)
    tensors = typed_like("pack", tensors, given, *specials.values())
    parts, outer, is_single = _segment_rows(tensors)
    fills = [fill_for("pack", key, value, tensors[0].dtype) for key, value in specials.items()]
    splits = [partition.row_splits() for _, partition in parts]
    packed = ops.pack([values for values, _ in parts], splits, length, *fills, **options)
    return Packed(*(each[0] if is_single else repack(each, outer) for each in packed))


def _segment_rows(
    tensors: list[AnyTensor],
) -> tuple[list[tuple[tf.Tensor, Partition]], list[Partition], bool]:
    """Each segment's innermost rows, the outer partitions, and whether they are one example."""
    named = {f"segments[{i}]": tensor for i, tensor in enumerate(tensors)}
    rank = max(map(ragged_rank, tensors))
    flat = [
        key for key, each in named.items() if not ragged_rank(each) and each.shape.rank in (0, 1)
    ]
    if flat and any(each.shape.rank != 1 for each in tensors):
        raise ValueError(
            f"pack: {flat[0]} has shape {named[flat[0]].shape}, but the segments must all be "
            "batches of rows, or all be vectors"
        )
    if flat:
        named = {key: each[None] for key, each in named.items()}
    return *align_outer("pack", named, max(1, rank)), bool(flat)


def _pack_columns(
    segments: list[Any], length: Any, specials: dict[str, Any], options: dict[str, Any]
) -> Packed:
    if not all(isinstance(segment, Mapping) for segment in segments):
        raise TypeError("pack: if one segment is a dict of columns, all must be")
    tables = [Columns("pack", f"segments[{i}]", each) for i, each in enumerate(segments)]
    parts, outer, is_single = _segment_rows(
        [repack(each.flat if each.partitions else each.numbers, each.partitions) for each in tables]
    )
    splits = [partition.row_splits() for _, partition in parts]
    keys = {key: None for table in tables for key in table.items}

    for name, value in specials.items():
        refuse_unknown_keys("pack", name, value, keys)
    packed: dict[Any, Any] = {}
    for key in keys:
        present = convert_all(
            "pack",
            f"{key!r} of segments",
            [each.items[key] for each in tables if key in each.items],
        )
        model, own = require_dense("pack", f"an item of {key!r}", present[0]), iter(present)
        values = [
            next(own) if key in each.items else _zero_items(length_of(each.flat), model)
            for each in tables
        ]
        fills = [_column_fill(name, value, key, model, tables) for name, value in specials.items()]
        packed[key] = ops.pack(values, splits, length, *fills, with_labels=not packed, **options)

    def wrap(tensor: tf.Tensor) -> AnyTensor:
        return tensor[0] if is_single else repack(tensor, outer)

    labels = next(iter(packed.values()))[1:]
    return Packed({key: wrap(each[0]) for key, each in packed.items()}, *map(wrap, labels))


def _zero_items(count: Any, model: tf.Tensor) -> tf.Tensor:
    return zeros(chain([count], sizes_of(model)[1:] if model.shape.rank != 1 else []), model.dtype)


def _column_fill(
    name: str, value: Any, key: Any, model: tf.Tensor, tables: list[Columns]
) -> list[tf.Tensor]:
    """A special value must be as many items in every column, or the columns would part."""
    if value is None or name == "pad_value":
        return fill_for("pack", name, value, model.dtype, key)
    counts = set()
    for column, items in {
        column: items for table in tables for column, items in table.items.items()
    }.items():
        if not isinstance(value, Mapping) or column in value:
            (fill,) = fill_for("pack", name, value, items.dtype, column)
            counts.add(fill.shape[0] if fill.shape.rank == items.shape.rank else 1)
    if len(counts) > 1 or None in counts:
        raise ValueError(
            f"pack: {name} must have the same number of items in every column, known when "
            f"tracing, but has {counts}"
        )
    if isinstance(value, Mapping) and key not in value:
        return [_zero_items(counts.pop() if counts else 1, model)]
    return fill_for("pack", name, value, model.dtype, key)


def _is_left(name: str, side: str) -> bool:
    if side not in ("left", "right"):
        raise ValueError(f'pack: {name} must be "left" or "right", not {side!r}')
    return side == "left"


def _count_items(source: tf.Tensor, packed: tf.Tensor) -> Any:
    """A special value may be one item, with no dimension to count them."""
    if static_shape(source) is not None and static_shape(packed) is not None:
        return length_of(source) if len(source.shape) == len(packed.shape) - 1 else 1
    first = tf.pad(tf.shape(source, tf.int64), [[0, 1]])[0]
    return tf.where(tf.equal(tf.rank(source), tf.rank(packed) - 1), first, 1)


def _pack_arguments(op: tf.Operation) -> tuple[list[Any], dict[str, Any]]:
    """The values, splits, length and special values of a Pack or PackGrad op, and its options."""
    count, *present = attributes(op, "N", *_HAS_SPECIALS).values()
    inputs = iter(op.inputs)
    values, splits, (length,), *specials = (
        [*islice(inputs, size)] for size in (count, count, 1, *present)
    )
    return [values, splits, length, *specials], attributes(op, *_PLACEMENT)


@tf.RegisterGradient("RaggedExt>Pack")
def _pack(op: tf.Operation, gradient: Any, *_labels: Any) -> Gradients:
    (values, splits, _, *specials), options = _pack_arguments(op)
    gradient = tf.convert_to_tensor(gradient)
    arguments = [values, splits, sizes_of(gradient)[1], *specials]
    gradients = leading(op, *by_parts(lambda g: ops.pack_grad(*arguments, g, **options), gradient))
    first = 2 * len(values) + 1
    if any(wants(op, i) for i in range(first, len(gradients))):
        gradients[first:] = _gradients_of_specials(arguments, options, gradient)
    return gradients


def _gradients_of_specials(arguments: list[Any], options: Any, gradient: tf.Tensor) -> Gradients:
    """Packing the items' numbers shows where each item of the gradient belongs."""
    values, splits, length, *specials = arguments
    sources = tf.nest.flatten(specials)
    # Number 0 is for the segments, and for default padding.
    sizes = [1, *(_count_items(source, gradient) for source in sources)]
    lengths, total, item = chain(sizes), sum(sizes), sizes_of(gradient)[2:]

    def by_source(items: tf.Tensor) -> Any:
        return tf.raw_ops.SplitV(value=items, size_splits=lengths, axis=0, num_split=len(sizes))[1:]

    given = iter(by_source(numbers_below(total)))
    numbers = [[next(given) for _ in each] for each in specials[:-1]]
    numbers.append([tf.reshape(number, []) for number in given])
    zeros = [tf.zeros(sizes_of(each)[:1], tf.int64) for each in values]
    picked = flatten(ops.pack(zeros, splits, length, *numbers, with_labels=False, **options)[0])
    flat = reshape(gradient, chain([length_of(picked)], item))
    like = tf.raw_ops.Fill(dims=chain([total], item), value=False)
    sums = add_up(lambda g: ops.take_grad(like, [], picked, [], g), flat)
    return list(map(sum_to, by_source(sums), sources, strict=True))


@tf.RegisterGradient("RaggedExt>PackGrad")
def _pack_grad(op: tf.Operation, *gradients: Any) -> Gradients:
    (_, splits, length, *specials), options = _pack_arguments(op)
    segments = [tf.convert_to_tensor(each) for each in gradients]
    zeros = [[tf.zeros_like(one, segments[0].dtype) for one in each] for each in specials]
    return trailing(op, ops.pack(segments, splits, length, *zeros, with_labels=False, **options)[0])


def _kept_lengths(lengths: list[tf.Tensor], room: Any, waterfall: bool) -> list[tf.Tensor]:
    """How many items of each segment fit into each row."""
    rounds: Any = 0
    # Each pass finds the last round of one more segment, or the last that all the rest can have.
    for _ in lengths if len(lengths) > 1 and not waterfall else ():
        left = room - sum(tf.minimum(each, rounds) for each in lengths)
        hungry = sum(tf.cast(each > rounds, tf.int32) for each in lengths)
        rounds += left // tf.maximum(hungry, 1) * tf.minimum(hungry, 1)
    is_dealt = type(rounds) is not int
    kept = [tf.minimum(each, rounds) if is_dealt else 0 for each in lengths]
    left = room - sum(kept)
    for i, each in enumerate(lengths):
        more = tf.minimum(each - kept[i], tf.minimum(left, 1) if is_dealt else left)
        kept[i], left = kept[i] + more, left - more
    return kept


@lowering("pack")
def _lower_pack(
    values: list[tf.Tensor],
    splits: list[tf.Tensor],
    length: Any,
    start: list[tf.Tensor],
    separator: list[tf.Tensor],
    end: list[tf.Tensor],
    pad_value: list[tf.Tensor],
    pad_left: bool,
    truncate_left: bool,
    waterfall: bool,
    to_longest: bool,
    with_labels: bool,
) -> tuple[Any, Any, Any]:
    count, model, segments = count_of(splits[0]) - 1, values[0], []
    for i, (flat, each) in enumerate(zip(values, splits, strict=True)):
        each = require(
            same(count_of(each) - 1, count) if i else True,
            "the segments' numbers of rows differ",
            each,
        )
        segments.append(Rows.checked(each, count_of(flat), f"segments[{i}]"))
    pad = pad_value or [tf.zeros([], model.dtype)]
    specials = [[as_items(each, model) for each in given] for given in (start, separator, end, pad)]
    # The source has the segments, and then the special values, of which the padding is last.
    source = tf.concat(tf.nest.flatten([values, specials]), 0)
    sizes = [*map(count_of, values), *(count_of(*given) if given else 0 for given in specials)]
    firsts = [*accumulate(sizes, initial=0)]
    opening, between, closing, _ = zip(firsts[-5:], sizes[-4:], strict=False)
    needed = opening[1] + between[1] * (len(values) - 1) + closing[1]
    kept = [rows.lengths for rows in segments]
    if to_longest:
        length = result_size(
            tf.maximum(tf.reduce_max(sum(kept)), 0) + needed, "the longest row (pass a length)"
        )
    else:
        length = result_size(length, "length")
        room = require(
            length >= needed, "length is too short for the special values", length - needed
        )
        kept = _kept_lengths(kept, room, waterfall)
    pieces = [(*opening, 0)]
    for i, rows in enumerate(segments):
        first = rows.limits - kept[i] if truncate_left else rows.starts
        pieces += [
            (firsts[i] + first, kept[i], i),
            (*(between if i + 1 < len(values) else closing), i),
        ]
    pieces.insert(0 if pad_left else len(pieces), (firsts[-2], length - needed - sum(kept), 0))
    origins, lengths, labels = zip(
        *(p for p in pieces if type(p[1]) is not int or p[1]), strict=True
    )
    total = result_size(tf.cast(count, tf.int64) * tf.cast(length, tf.int64))
    indices, parts = interleave(origins, lengths, count, total)
    packed = EqualRows([count], length)
    result = packed.per_item(gather(source, tf.minimum(indices, firsts[-2])))
    if not with_labels:
        return result, None, None
    ids = (
        parts.spread_indices(tf.tile(labels, [count]))
        if len(values) > 1
        else tf.zeros_like(indices)
    )
    return result, packed.per_item(indices < firsts[-2]), packed.per_item(ids)
