"""Ragged tensors from Arrow's list arrays, and back. pyarrow is imported only when called."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._core.axis import ragged_rank
from tensorflow_ragged_ext._core.internals import new_partition, repack, unpack
from tensorflow_ragged_ext._core.numbers import Array
from tensorflow_ragged_ext._ragged.items import Columns
from tensorflow_ragged_ext._ragged.rows import checked

_ALIGNMENT = 64


def from_arrow(array: Any) -> Any:
    """Converts Arrow data to tensors. Numbers are copied once, and no item becomes a Python object.

    A list dimension is ragged, and a null list is empty. A fixed-size list of dense items is dense,
    unless one is null. Structs and tables become dicts of columns. Times and dates are integers in
    their own unit.

    Examples:
        >>> import pyarrow as pa
        >>> rx.from_arrow(pa.array([[1, 2], None, [3]])).to_list()
        [[1, 2], [], [3]]
        >>> rx.from_arrow(pa.array([[{"id": 7, "word": "a"}], []]))["word"].to_list()
        [[b'a'], []]

    Args:
        array: An array, column or table of pyarrow or Polars, or anything else that has Arrow's
            PyCapsule interface. It may be nested, sliced or chunked.

    Returns:
        A tensor with int64 row splits, or a dict of them.

    Raises:
        ImportError: If pyarrow is not installed.
        TypeError: If a type has no tensor dtype, as a decimal has not.
        ValueError: If an item is null. The message names its row.
    """
    pa = _pyarrow("from_arrow")
    if hasattr(array, "__arrow_c_stream__") and not isinstance(array, pa.Array):
        array = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array(array)
    elif hasattr(array, "__arrow_c_array__"):
        array = pa.chunked_array([pa.array(array)])
    else:
        raise TypeError(f"from_arrow: a {type(array).__name__} is not Arrow data")
    return _read(pa, array.chunks or [pa.array([], array.type)], [], "")


def to_arrow(input: TensorLike) -> Any:
    """Converts an eager tensor, or a dict of columns, to a pyarrow array.

    Examples:
        >>> rx.to_arrow([[1, 2], [], [3]]).to_pylist()
        [[1, 2], [], [3]]
        >>> rx.to_arrow({"id": [[7], []], "word": [["a"], []]}).to_pylist()
        [[{'id': 7, 'word': 'a'}], []]

    Args:
        input: Real numbers, bools or UTF-8 strings, of rank 1 or more. bfloat16 becomes float32.

    Returns:
        An array with a large list for each ragged dimension, a fixed-size list for each dense one
            after the first, and a struct for the columns of a dict.

    Raises:
        ImportError: If pyarrow is not installed.
        TypeError: If the dtype has no Arrow type, or the call is being traced.
        ValueError: If a string is not UTF-8.
    """
    pa = _pyarrow("to_arrow")
    if not tf.executing_eagerly():
        raise TypeError("to_arrow: a graph has no values to convert; call it eagerly")
    if isinstance(input, Mapping):
        columns = Columns("to_arrow", "input", input)
        fields = [to_arrow(items) for items in columns.items.values()]
        result, partitions = (
            pa.StructArray.from_arrays(fields, [*map(str, input)]),
            columns.partitions,
        )
    else:
        values, partitions = unpack(
            checked("to_arrow", "input", convert("to_arrow", "input", input))
        )
        result = _write_dense(pa, values)
    for partition in reversed(partitions):
        result = pa.LargeListArray.from_arrays(np.asarray(partition.row_splits(), np.int64), result)
    return result


def _pyarrow(function: str) -> Any:
    try:
        import pyarrow
        import pyarrow.compute
    except ImportError:
        raise ImportError(f"{function} needs pyarrow. Run: pip install pyarrow") from None
    return pyarrow


def _read(pa: Any, chunks: list[Any], above: list[Any], field: str) -> Any:
    """`above` has the splits of each list around these items."""
    kind, types = chunks[0].type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _read(pa, [chunk.storage for chunk in chunks], above, field)
    if types.is_dictionary(kind):
        # pyarrow cannot take from the string views that Polars gives.
        words = pa.large_binary() if _is_text(kind.value_type) else kind.value_type
        return _read(
            pa, [chunk.dictionary.cast(words).take(chunk.indices) for chunk in chunks], above, field
        )
    if types.is_struct(kind):
        fields = zip(*(chunk.flatten() for chunk in chunks), strict=True)
        if len({each.name for each in kind}) < kind.num_fields:
            raise ValueError(f"from_arrow: two fields have the same name in {kind}")
        return {
            each.name: _read(pa, [*parts], above, f" of {each.name!r}")
            for each, parts in zip(kind, fields, strict=True)
        }
    if not hasattr(chunks[0], "value_lengths") or types.is_map(kind):
        _refuse_nulls(chunks, above, field)
        return _read_values(pa, chunks)
    lengths = [pa.compute.list_value_length(chunk).fill_null(0).to_numpy() for chunk in chunks]
    splits = np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int64)
    items = _read(pa, [chunk.flatten() for chunk in chunks], [*above, splits], field)
    is_fixed = types.is_fixed_size_list(kind) and not any(chunk.null_count for chunk in chunks)
    partition = new_partition(_to_tensor([splits]), kind.list_size if is_fixed else None)

    def wrap(tensor: AnyTensor) -> AnyTensor:
        if is_fixed and not ragged_rank(tensor):
            return tf.reshape(tensor, [len(splits) - 1, kind.list_size, *tensor.shape[1:]])
        return repack(tensor, [partition])

    return tf.nest.map_structure(wrap, items)


def _is_text(kind: Any) -> bool:
    return kind.num_fields == 0 and ("string" in str(kind) or "binary" in str(kind))


def _refuse_nulls(chunks: list[Any], above: list[Array], field: str) -> None:
    if any(chunk.null_count for chunk in chunks):
        row = np.concatenate([chunk.is_null().to_numpy(False) for chunk in chunks]).argmax()
        for splits in reversed(above):
            row = np.searchsorted(splits, row, "right") - 1
        raise ValueError(f"from_arrow: row {row}{field} has a null item; fill or drop nulls first")


def _read_values(pa: Any, chunks: list[Any]) -> tf.Tensor:
    kind, types = chunks[0].type, pa.types
    if types.is_null(kind):
        return tf.zeros([0])
    if types.is_temporal(kind) and not types.is_interval(kind):
        chunks = [
            chunk.view(pa.int64() if kind.bit_width == 64 else pa.int32()) for chunk in chunks
        ]
    elif _is_text(kind):
        text = pa.concat_arrays([chunk.cast(pa.large_binary()) for chunk in chunks])
        _, offsets, data = text.buffers()
        offsets = (
            np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
            if len(text)
            else np.zeros(1, np.int64)
        )
        return tf.strings.substr(data.to_pybytes() if data else b"", offsets[:-1], np.diff(offsets))
    elif not (types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)):
        raise TypeError(f"from_arrow: no tensor can hold values of type {kind}")
    return _to_tensor([chunk.to_numpy(zero_copy_only=False) for chunk in chunks])


def _to_tensor(parts: list[Array]) -> tf.Tensor:
    """Joins the parts in memory that TensorFlow can adopt. `tf.constant` would copy them again."""
    dtype, size = parts[0].dtype, sum(part.nbytes for part in parts)
    room = np.empty(size + _ALIGNMENT, np.uint8)
    joined = np.concatenate(parts, out=room[-room.ctypes.data % _ALIGNMENT :][:size].view(dtype))
    if size == 0 or not tf.executing_eagerly():
        return tf.constant(joined)
    return tf.experimental.dlpack.from_dlpack(joined.__dlpack__())


def _write_dense(pa: Any, values: tf.Tensor) -> Any:
    dtype, shape = values.dtype, values.shape
    if shape.rank == 0 or not (
        dtype.is_floating or dtype.is_integer or dtype in (tf.bool, tf.string)
    ):
        raise TypeError(f"to_arrow: no Arrow array holds {dtype.name} of shape {shape}")
    flat = tf.reshape(tf.cast(values, tf.float32) if dtype is tf.bfloat16 else values, [-1])
    if dtype is tf.string:
        offsets = np.cumsum(np.append(0, tf.strings.length(flat)), dtype=np.int64)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(tf.strings.reduce_join(flat).numpy())]
        try:
            result = pa.Array.from_buffers(pa.large_binary(), len(flat), buffers).cast(
                pa.large_string()
            )
        except pa.ArrowInvalid:
            raise ValueError("to_arrow: input holds a string that is not UTF-8") from None
    else:
        result = pa.array(np.asarray(flat))
    for axis in range(shape.rank - 1, 0, -1):
        kind = pa.list_(result.type, shape[axis])
        result = pa.Array.from_buffers(kind, shape[:axis].num_elements(), [None], children=[result])
    return result
