"""Unicode normalization and case folding."""

import inspect
from typing import NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import MAP_DTYPES, STRING, unpack_as

#: The version of the linked ICU's Unicode data, such as "15.0".
UNICODE_VERSION: str = inspect.signature(ops.unicode_version).parameters["version"].default

_FORMS = ("NFC", "NFD", "NFKC", "NFKD", "NFKC_CF")


class Normalized(NamedTuple):
    """Normalized strings, and for each an opaque map of its offsets."""

    output: AnyTensor
    offsets_map: AnyTensor


def normalize_utf8(
    input: TensorLike,
    normalization_form: str = "NFKC",
    name: str | None = None,
    *,
    strip_accents: bool = False,
) -> AnyTensor:
    """Normalizes each string. Ill-formed UTF-8 passes through byte for byte.

    >>> rx.normalize_utf8(["ＫＡＤＯ", "ﬁn"]).numpy().tolist()
    [b'KADO', b'fin']
    >>> rx.normalize_utf8("Crème", "NFC", strip_accents=True).numpy()
    b'Creme'

    Args:
        input: UTF-8 strings, ragged or dense, of any shape.
        normalization_form: NFC, NFD, NFKC, NFKD or NFKC_CF, in any letter case.
        name: A name for the op.
        strip_accents: Whether to drop nonspacing marks (Mn) after decomposing.

    Returns:
        Strings of the input's shape.
    """
    return _normalize("normalize_utf8", input, normalization_form, strip_accents, name)


def case_fold_utf8(input: TensorLike, name: str | None = None) -> AnyTensor:
    """Folds case for caseless matching: the form NFKC_CF of `normalize_utf8`.

    >>> rx.case_fold_utf8(["Straße™"]).numpy().tolist()
    [b'strassetm']
    """
    return _normalize("case_fold_utf8", input, "NFKC_CF", False, name)


def normalize_utf8_with_offsets_map(
    input: TensorLike,
    normalization_form: str = "NFKC",
    name: str | None = None,
    *,
    strip_accents: bool = False,
    map_dtype: tf.DType = tf.string,
) -> Normalized:
    """As `normalize_utf8`, with maps that lead from offsets in the result back to the input.

    >>> output, offsets_map = rx.normalize_utf8_with_offsets_map(["ＫＡ b"])
    >>> output.numpy().tolist()
    [b'KA b']
    >>> rx.find_source_offsets(offsets_map, [[0, 1, 3]]).numpy().tolist()
    [[0, 3, 7]]

    Args:
        input: UTF-8 strings, ragged or dense, of any shape.
        normalization_form: NFC, NFD, NFKC, NFKD or NFKC_CF, in any letter case.
        name: A name for the op.
        strip_accents: Whether to drop nonspacing marks (Mn) after decomposing.
        map_dtype: `tf.string`, or `tf.variant` for signatures that name TF Text's dtype.

    Returns:
        The named tuple `(output, offsets_map)`, both of the input's shape.
    """
    function = "normalize_utf8_with_offsets_map"
    return _normalize_with_map(function, input, normalization_form, strip_accents, map_dtype, name)


def case_fold_utf8_with_offsets_map(
    input: TensorLike, name: str | None = None, *, map_dtype: tf.DType = tf.string
) -> Normalized:
    """As `case_fold_utf8`, with the maps of `normalize_utf8_with_offsets_map`.

    >>> output, offsets_map = rx.case_fold_utf8_with_offsets_map("™ AB")
    >>> output.numpy()
    b'tm ab'
    >>> rx.find_source_offsets(offsets_map, [3, 5]).numpy().tolist()
    [4, 6]
    """
    function = "case_fold_utf8_with_offsets_map"
    return _normalize_with_map(function, input, "NFKC_CF", False, map_dtype, name)


def form_name(function: str, form: str) -> str:
    """The form as the ops spell it."""
    if form in _FORMS:
        return form
    upper = tf.compat.as_text(form).upper() if isinstance(form, str | bytes) else None
    if upper not in _FORMS:
        # The error that TF Text raises, whether or not a graph is being built.
        message = f"{function}: unknown normalization form {form!r}; use one of {', '.join(_FORMS)}"
        raise tf.errors.InvalidArgumentError(None, None, message)
    return str(upper)


def _normalize(
    function: str, input: TensorLike, form: str, strip_accents: bool, name: str | None
) -> AnyTensor:
    values, partitions = unpack_as(STRING, input, function, "input")
    form = form_name(function, form)
    return repack(ops.normalize(values, form, strip_accents, name), partitions)


def _normalize_with_map(
    function: str,
    input: TensorLike,
    form: str,
    strip_accents: bool,
    map_dtype: tf.DType,
    name: str | None,
) -> Normalized:
    values, partitions = unpack_as(STRING, input, function, "input")
    form = form_name(function, form)
    if map_dtype not in MAP_DTYPES:
        raise TypeError(f"{function}: map_dtype must be string or variant, but is {map_dtype!r}")
    output, maps = ops.normalize_with_map(values, form, strip_accents, map_dtype, name)
    return Normalized(repack(output, partitions), repack(maps, partitions))
