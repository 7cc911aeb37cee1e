"""The one conversion of what users pass into tensors and ragged tensors.

It changes no value, no dtype that came with the data and no count of items. TensorFlow's own
conversion would: it takes a list's shape from its first rows, and wraps or rounds to fit a dtype.
"""

import array
import enum
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import (
    constant,
    new_partition,
    repack,
    static_shape,
    unpack,
)
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.numbers import (
    STRINGS,
    Array,
    DType,
    Literals,
    first_changed,
    kind_of,
    name_of,
    shared_dtype,
)
from tensorflow_ragged_ext._core.sizes import length_of

#: A RaggedTensor, Tensor, SparseTensor, NumPy array, nested list or scalar.
type TensorLike = Any
#: A RaggedTensor or a Tensor.
type AnyTensor = Any

TENSOR_TYPES = (tf.RaggedTensor, tf.Tensor)
PYTHON_SCALARS = frozenset({bool, int, float, complex, str, bytes})
_LISTS = frozenset({list, tuple})
_MAX_RANK = 253


class Origin(enum.IntEnum):
    """Where an argument's dtype comes from. The highest among operands decides theirs."""

    NO_VALUES = 0
    PYTHON = 1
    NUMPY = 2
    TENSORFLOW = 3


def convert(
    function: str,
    name: str,
    value: TensorLike,
    dtype_hint: tf.DType | None = None,
    dense_axis: int | None = None,
) -> AnyTensor:
    """Returns a Tensor, or a RaggedTensor where rows differ in length. See `Argument.tensor`."""
    if isinstance(value, TENSOR_TYPES):
        return value
    return Argument(function, name, value).tensor(dtype_hint, dense_axis)


def as_list(operands: Any) -> list[Any]:
    """The operands of an argument that may be one or several."""
    return list(operands) if isinstance(operands, list | tuple) else [operands]


class Argument:
    """A value taken apart into its rows' lengths and its items, before it is given a dtype."""

    __slots__ = ("_empty_dtype", "_items", "_label", "_lengths", "origin")

    def __init__(self, function: str, name: str, value: TensorLike) -> None:
        self._label = (function, name)
        #: The length of each list at each depth, starting with the whole value's.
        self._lengths: list[Any] = []
        self._empty_dtype: DType | None = None
        self._items: Any
        try:
            if isinstance(value, tf.SparseTensor):
                self._items = _from_sparse(function, value)
            elif type(value) in PYTHON_SCALARS:
                self._items = Literals([value], [type(value)])
            elif type(value) in _LISTS or type(value := _standardize(value)) is list:
                self._items = self._take_apart(value)
            else:
                self._items = value if hasattr(value, "dtype") else Literals([value], [type(value)])
        except (TypeError, ValueError) as error:
            if str(error).startswith(f"{function}: "):
                raise
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{function}: {name} {error}") from None
        self.origin = self._find_origin()

    @property
    def row_axis(self) -> int | None:
        """For a list, the innermost axis that is ragged unless its rows happen to be equal."""
        return len(self._lengths) - 1 if self._lengths else None

    @property
    def items_axis(self) -> int | None:
        """A `dense_axis` for functions of items on axis 1, to whom the innermost lists are vectors.

        Only arrays of several dimensions show which axis a list's rows are on.
        """
        return 1 if len(getattr(self._items, "shape", None) or ()) > 1 else None

    def tensor(
        self, dtype_hint: tf.DType | None = None, dense_axis: int | None = None
    ) -> AnyTensor:
        """Python values, and arrays without values, take `dtype_hint` if it can hold them.

        A function that works along `dense_axis` of a dense tensor passes that. A list whose rows
        are on another axis then stays ragged, so that its meaning does not hang on their lengths.
        """
        items = self._items
        if isinstance(items, TENSOR_TYPES):
            return self._assemble(items, dense_axis)
        hint = _numpy_dtype(dtype_hint)
        if isinstance(items, Literals):
            try:
                dtype = items.choose_dtype(hint)
            except TypeError as error:
                raise TypeError(f"{self._prefix} {error}") from None
            items = items.values.astype(dtype, copy=False)
        elif items.size == 0 and hint is not None and items.dtype in (np.float64, STRINGS):
            # NumPy gives these dtypes to an array when there is nothing to go by.
            items = np.empty(items.shape, hint)
        return self._assemble(items, dense_axis)

    def tensor_of(
        self, dtype: tf.DType, dense_axis: int | None = None, *, may_round: bool = False
    ) -> AnyTensor:
        """Converts to `dtype`, or raises a TypeError if that would change a value.

        Python's floats round to the nearest value of `dtype`, and NumPy's only if they `may_round`.
        """
        items, wanted = self._items, _numpy_dtype(dtype)
        if isinstance(items, TENSOR_TYPES) or wanted is None:
            tensor = self.tensor(None, dense_axis)
            if tensor.dtype is dtype:
                return tensor
            if self.origin is not Origin.NO_VALUES:
                raise self._wrong_dtype(tensor.dtype.name, dtype)
            values, partitions = unpack(tensor)
            return repack(tf.zeros(values.shape, dtype), partitions)
        if isinstance(items, Literals):
            changed, items = items.first_changed(wanted), items.values
        else:
            index = first_changed(items, wanted, may_round=may_round)
            changed = None if index is None else items.flat[index]
        if changed is None:
            items = (
                items.astype(wanted, copy=False) if items.size else np.empty(items.shape, wanted)
            )
            return self._assemble(items, dense_axis)
        if kind_of(items.dtype) + kind_of(wanted) not in ("ii", "if", "ic", "ff", "fc", "cc"):
            raise self._wrong_dtype(self.tensor().dtype.name, dtype)
        raise TypeError(f"{self._prefix} holds {changed}, which {dtype.name} cannot")

    @property
    def dtype(self) -> tf.DType:
        """The dtype that the value has on its own."""
        if isinstance(self._items, Literals):
            return self.tensor().dtype
        return tf.as_dtype(self._items.dtype)

    @property
    def _prefix(self) -> str:
        return ": ".join(self._label)

    def _wrong_dtype(self, own: str, wanted: tf.DType) -> TypeError:
        return TypeError(f"{self._prefix} has dtype {own}, but must have dtype {wanted.name}")

    def _find_origin(self) -> Origin:
        items = self._items
        if isinstance(items, Literals):
            return Origin.PYTHON if items.values.size else Origin.NO_VALUES
        if isinstance(items, np.ndarray):
            is_default = items.dtype in (np.float64, STRINGS)
            return Origin.NO_VALUES if items.size == 0 and is_default else Origin.NUMPY
        # TensorFlow makes float32 of an empty list.
        is_empty = items.dtype is tf.float32 and 0 in (static_shape(unpack(items)[0]) or ())
        return Origin.NO_VALUES if is_empty else Origin.TENSORFLOW

    def _take_apart(self, items: Sequence[Any]) -> Any:
        """Goes down the lists a level at a time, noting lengths, and returns what is inside."""
        _refuse_endless(items)
        self._lengths.append([len(items)])
        while not (types := {*map(type, items)}) <= PYTHON_SCALARS:
            if not types <= _LISTS:
                items = [*map(_standardize, items)]
                if any(isinstance(item, TENSOR_TYPES) for item in items):
                    return self._join_tensors(items)
                are_rows = {type(item) is list or np.ndim(item) > 0 for item in items}
                if are_rows == {False}:
                    return _join_scalars(items)
                if are_rows != {True}:
                    raise ValueError("has values at different depths")
                if (joined := self._join_arrays(items)) is not None:
                    return joined
            self._lengths.append([*map(len, items)])
            if len(self._lengths) > _MAX_RANK:
                raise ValueError(f"has more than {_MAX_RANK} dimensions")
            items = [*chain.from_iterable(items)]
        literals, dtype = Literals(items, types), self._empty_dtype
        if dtype is None or dtype == np.float64 or kind_of(dtype) != kind_of(literals.values.dtype):
            return literals
        # An empty array may widen the dtype of Python's numbers, but not narrow it.
        own = literals.choose_dtype(None)
        return literals.values.astype(dtype) if np.can_cast(own, dtype) else literals

    def _join_arrays(self, rows: list[Any]) -> Array | None:
        """The rows' items as one array, if they are arrays whose items have one shape."""
        arrays = [row for row in rows if len(row)]
        if not arrays:
            # With no values to go by, a dtype that NumPy did not make up counts for most.
            empty = [row for row in rows if type(row) is not list]
            key = lambda row: (row.dtype not in (np.float64, STRINGS), row.ndim)  # noqa: E731
            arrays = [max(empty, key=key)] if empty else []
        if not arrays or any(type(row) is list for row in arrays):
            dtypes = [row.dtype for row in rows if type(row) is not list and row.size == 0]
            self._empty_dtype = dtypes[0] if dtypes else self._empty_dtype
            return None
        if len({row.shape[1:] for row in arrays}) > 1:
            self._empty_dtype = arrays[0].dtype if arrays[0].size == 0 else self._empty_dtype
            return None
        self._lengths.append([*map(len, rows)])
        dtype = shared_dtype([row for row in arrays if row.size] or arrays[:1])
        return np.concatenate(arrays, dtype=dtype, casting="unsafe")

    def _join_tensors(self, rows: list[Any]) -> AnyTensor:
        arguments = [Argument(*self._label, row) for row in rows]
        leader = max(arguments, key=lambda argument: argument.origin)
        dtype = leader.dtype
        rows = [argument.tensor_of(dtype) for argument in arguments]
        if any(row.shape.rank == 0 for row in rows):
            if any(row.shape.rank for row in rows):
                raise ValueError("has values at different depths")
            return tf.stack(rows)
        lengths = [row.shape[0] for row in rows]
        filled = [row for row, length in zip(rows, lengths, strict=True) if length != 0]
        filled = filled or [max(rows, key=lambda row: row.shape.rank)]
        if None in lengths:
            lengths = tf.stack([_count_rows(row) for row in rows])
        self._lengths.append(lengths)
        item = filled[0].shape[1:]
        if all(isinstance(row, tf.Tensor) and row.shape[1:] == item for row in filled) and (
            item.is_fully_defined()
        ):
            return tf.concat(filled, 0)
        splits_dtypes = {row.row_splits.dtype for row in filled if not isinstance(row, tf.Tensor)}
        splits_dtype = splits_dtypes.pop() if len(splits_dtypes) == 1 else tf.int64
        rank = max(row.shape.rank or 0 for row in filled)
        return tf.ragged.stack([_with_rank(row, rank, splits_dtype) for row in filled]).values

    def _assemble(self, items: Any, dense_axis: int | None) -> AnyTensor:
        """Puts the rows back around the items."""
        if isinstance(self._items, Literals) and not self._lengths:
            items = items[0] if items.dtype == STRINGS else items.reshape(())
        rows = self._lengths[1:]
        if rows and not isinstance(items, tf.RaggedTensor):
            sizes = [each[0] if _all_equal(each) else None for each in self._lengths]
            rank = len(rows) + len(items.shape)
            if None not in sizes and (dense_axis is None or dense_axis % rank == len(rows)):
                reshape = np.reshape if isinstance(items, np.ndarray) else tf.reshape
                items, rows = reshape(items, [*sizes, *items.shape[1:]]), []
        if not isinstance(items, TENSOR_TYPES):
            try:
                items = constant(items)
            except (TypeError, ValueError) as error:
                raise TypeError(f"{self._prefix} cannot be a tensor: {error}") from None
        if not rows:
            return items
        values, inner = unpack(items)
        dtype = inner[0].dtype if inner else tf.int64
        return repack(values, [*(new_partition(_to_splits(each, dtype)) for each in rows), *inner])


def _numpy_dtype(dtype: tf.DType | None) -> DType | None:
    if dtype is None or not dtype.is_numpy_compatible:
        return None
    numpy_dtype: DType = np.dtype(dtype.as_numpy_dtype)
    return numpy_dtype


def _standardize(value: Any) -> Any:
    """Returns a tensor, a list, a Python scalar, or an array of numbers or of strings."""
    if type(value) is np.ndarray:
        if value.dtype.kind in "SUT":
            return value.astype(object)
        if value.dtype == object and not {*map(type, value.flat)} <= {str, bytes}:
            return _standardize(value.tolist())
        return value if value.dtype.isnative else value.astype(value.dtype.newbyteorder())
    if type(value) in PYTHON_SCALARS or type(value) is list or isinstance(value, TENSOR_TYPES):
        return value
    if isinstance(value, tf.compat.v1.ragged.RaggedTensorValue):
        splits = constant(value.row_splits)
        return repack(_standardize_to_tensor(value.values), [new_partition(splits)])
    if isinstance(value, tf.Variable | tf.IndexedSlices) or hasattr(value, "__tf_tensor__"):
        return tf.convert_to_tensor(value)
    if np.ma.is_masked(value):
        raise ValueError("has masked values; fill them or leave them out")
    if hasattr(value, "__array__") or isinstance(value, array.array | memoryview):
        return _standardize(np.asarray(value))
    for scalar, exactly in _SCALAR_BASES:
        if isinstance(value, scalar):
            return exactly(value)
    if (
        hasattr(value, "__len__")
        and hasattr(value, "__getitem__")
        and not isinstance(value, Mapping)
    ):
        return list(value)
    raise TypeError(f"holds a {type(value).__name__}, which cannot be part of a tensor")


#: Subclasses, such as enums, count as their base.
_SCALAR_BASES: list[tuple[type, Any]] = [
    (int, int),
    (float, float),
    (str, str.__str__),
    (bytes, bytes),
]


def _from_sparse(function: str, sparse: tf.SparseTensor) -> AnyTensor:
    """The last dimension becomes ragged, and those before it stay uniform."""
    if sparse.shape.rank is None:
        raise ValueError("is sparse, so its rank must be known when tracing")
    values, sizes = sparse.values, sparse.dense_shape
    splits = ops.sparse_splits(sparse.indices, sizes, length_of(values), function)
    if sparse.shape.rank == 1:
        return ops.check_rows(values, [splits], caller=function)
    tensor = repack(values, [new_partition(splits)])
    for axis in range(sparse.shape.rank - 2, 0, -1):
        length = sizes[axis] if sparse.shape[axis] is None else sparse.shape[axis]
        rows = tf.reduce_prod(sizes[:axis])
        tensor = tf.RaggedTensor.from_uniform_row_length(tensor, length, rows, validate=False)
    return tensor


def _standardize_to_tensor(values: Any) -> AnyTensor:
    values = _standardize(values)
    return values if isinstance(values, TENSOR_TYPES) else constant(values)


def _refuse_endless(value: Any) -> None:
    """A list that holds itself would double at each level long before it reached the limit."""
    for _ in range(_MAX_RANK + 1):
        if type(value) not in _LISTS or not value:
            return
        value = value[0]
    raise ValueError(f"has more than {_MAX_RANK} dimensions")


def _join_scalars(scalars: list[Any]) -> Array | Literals:
    """Python's scalars take the dtype of NumPy's beside them, if that can hold them."""
    scalars = [s.item() if getattr(s, "dtype", None) is STRINGS else s for s in scalars]
    python = [scalar for scalar in scalars if type(scalar) in PYTHON_SCALARS]
    literals = Literals(python, {*map(type, python)})
    if len(python) == len(scalars):
        return literals
    by_dtype: dict[DType, list[Any]] = {}
    for scalar in scalars:
        if type(scalar) not in PYTHON_SCALARS:
            by_dtype.setdefault(scalar.dtype, []).append(scalar)
    arrays = [np.array(group, dtype) for dtype, group in by_dtype.items()]
    dtype = shared_dtype(arrays)
    if literals.first_changed(dtype) is not None:
        dtype = shared_dtype([*arrays, literals.values])
    if (changed := literals.first_changed(dtype)) is not None:
        raise TypeError(f"holds {changed}, which {name_of(dtype)} cannot")
    return np.array(scalars, dtype)


def _all_equal(lengths: Any) -> bool:
    return type(lengths) is list and len(lengths) > 0 and lengths.count(lengths[0]) == len(lengths)


def _to_splits(lengths: Any, dtype: tf.DType) -> tf.Tensor:
    if type(lengths) is not list:
        return tf.pad(tf.cumsum(tf.cast(lengths, dtype)), [[1, 0]])
    splits = np.zeros(len(lengths) + 1, dtype.as_numpy_dtype)
    splits[1:] = lengths
    return constant(splits.cumsum(out=splits))


def _count_rows(tensor: AnyTensor) -> tf.Tensor:
    ragged = isinstance(tensor, tf.RaggedTensor)
    return tensor.nrows(tf.int64) if ragged else tf.shape(tensor, tf.int64)[0]


def _with_rank(row: AnyTensor, rank: int, splits_dtype: tf.DType) -> AnyTensor:
    """Empty lists may stop short of the others' depth. This gives them the rest."""
    values, partitions = unpack(row)
    if (row.shape.rank or rank) < rank:
        if values.shape.num_elements() != 0:
            raise ValueError("has values at different depths")
        values = tf.reshape(values, [*values.shape, *[0] * (rank - row.shape.rank)])
    return repack(values, [partition.with_dtype(splits_dtype) for partition in partitions])
