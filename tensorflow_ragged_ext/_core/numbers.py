"""Which dtypes can hold which numbers, and the dtype that several arrays can share."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

type Array = np.ndarray[Any, Any]
type DType = np.dtype[Any]

#: Strings are held in object arrays, since NumPy's own string types drop trailing zero bytes.
STRINGS = np.dtype(object)
_BFLOAT16 = np.dtype(tf.bfloat16.as_numpy_dtype)
#: Each kind of number can stand for the kinds before it.
_WIDENING = "ifc"


def kind_of(dtype: DType) -> str:
    """NumPy's letter for the dtype, with "i" for all integers and "f" for all floats."""
    return "f" if dtype == _BFLOAT16 else "i" if dtype.kind == "u" else dtype.kind


def name_of(dtype: DType) -> str:
    return "string" if dtype == STRINGS else dtype.name


def first_changed(values: Array, dtype: DType, *, may_round: bool = False) -> int | None:
    """The flat index of the first value that `dtype` cannot hold, or None if it holds them all.

    With `may_round`, a float counts as held unless it overflows.
    """
    if values.dtype == dtype or values.size == 0:
        return None
    own, wanted = kind_of(values.dtype), kind_of(dtype)
    if own not in _WIDENING or wanted not in _WIDENING[_WIDENING.index(own) :]:
        return 0
    if own == wanted and np.can_cast(values.dtype, dtype):
        return None
    with np.errstate(all="ignore"):
        narrowed = values.astype(dtype)
    if wanted == "i":
        changed = narrowed != values
    elif own == "i":
        # Comparing with a float rounds the integer first, unless the float is this wide.
        changed = narrowed.real.astype(np.float64).astype(np.longdouble) != values
    elif may_round:
        changed = np.isinf(narrowed)
        if changed.any():
            changed &= np.isfinite(values)
    else:
        changed = (narrowed != values) & (values == values)
    return int(changed.argmax()) if changed.any() else None


def shared_dtype(arrays: Sequence[Array]) -> DType:
    """The dtype that holds every value of the arrays, or else a TypeError."""
    dtypes = {array.dtype for array in arrays}
    if len(dtypes) == 1:
        return np.dtype(arrays[0].dtype)
    kinds = {*map(kind_of, dtypes)}
    if kinds <= {*_WIDENING}:
        dtype: DType = np.result_type(
            *(np.float32 if each == _BFLOAT16 else each for each in dtypes)
        )
        if kind_of(dtype) in kinds and all(first_changed(a, dtype) is None for a in arrays):
            return dtype
    raise TypeError(f"mixes {' and '.join(sorted(map(name_of, dtypes)))}, and no dtype holds all")


class Literals:
    """Python's own scalars, which have a kind but no dtype."""

    __slots__ = ("_scalars", "_with_integers", "values")

    def __init__(self, scalars: Sequence[Any], types: Collection[type]) -> None:
        self._scalars = scalars
        self._with_integers = int in types and len(types) > 1
        self.values = _to_array(scalars, {*types})

    def first_changed(self, dtype: DType) -> Any:
        """The first scalar that `dtype` cannot hold, or None. Floats may round, integers not."""
        index = first_changed(self.values, dtype, may_round=True)
        if index is not None:
            return self._scalars[index]
        if self._with_integers:
            # Every float type holds the integers up to 256.
            for index in np.flatnonzero(abs(self.values) > 256).tolist():
                scalar = self._scalars[index]
                if type(scalar) is int and int(dtype.type(float(scalar)).real) != scalar:
                    return scalar
        return None

    def choose_dtype(self, hint: DType | None) -> DType:
        """The hint, or TensorFlow's default for the kind, or a wider dtype if those fall short."""
        own = self.values.dtype
        choices: list[DType] = [*_DEFAULTS.get(own.kind, ()), own]
        if hint is not None:
            choices[:0] = [hint, np.dtype(np.float64)] if kind_of(hint) == "f" else [hint]
        for dtype in choices:
            if (changed := self.first_changed(dtype)) is None:
                return dtype
        raise TypeError(f"mixes floats with the integer {changed}, which no float can hold")


_DEFAULTS: dict[str, list[DType]] = {"i": [np.dtype(np.int32)], "f": [np.dtype(np.float32)]}


def _to_array(scalars: Sequence[Any], types: set[type]) -> Array:
    choices: list[Any]
    if types <= {int, float}:
        choices = [np.int64, np.uint64] if types == {int} else [np.float64]
    elif types <= {str, bytes}:
        choices = [STRINGS]
    elif types <= {int, float, complex}:
        choices = [np.complex128]
    elif types == {bool}:
        choices = [np.bool_]
    else:
        raise TypeError(f"mixes {' and '.join(sorted(each.__name__ for each in types))}")
    for dtype in choices:
        if dtype is np.uint64 and min(scalars) < 0:
            break
        try:
            return np.fromiter(scalars, dtype, len(scalars))
        except OverflowError:
            continue
    raise TypeError("holds integers that no dtype can hold")
