"""Unicode normalization and case folding."""

import inspect
from typing import NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import repack
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import MAP_DTYPES, unpack_strings

#: The version of the linked ICU's Unicode data, such as "15.0".
UNICODE_VERSION: str = inspect.signature(ops.unicode_version).parameters["version"].default

_FORMS = ("NFC", "NFD", "NFKC", "NFKD", "NFKC_CF")
_LOCALES = ("tr", "az", "lt")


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
    lowercase: bool = False,
    locale: str | None = None,
) -> AnyTensor:
    """Normalizes each string. Ill-formed UTF-8 passes through byte for byte.

    Examples:
        >>> rx.normalize_utf8(["ＫＡＤＯ", "ﬁn"]).numpy().tolist()
        [b'KADO', b'fin']
        >>> rx.normalize_utf8("Crème", "NFC", strip_accents=True).numpy()
        b'Creme'
        >>> rx.normalize_utf8("IŞIK", "NFC", lowercase=True, locale="tr").numpy().decode()
        'ışık'

    Args:
        input: UTF-8 strings, ragged or dense, of any shape.
        normalization_form: NFC, NFD, NFKC, NFKD or NFKC_CF, in any letter case.
        name: A name for the op.
        strip_accents: Whether to drop nonspacing marks (Mn) after decomposing.
        lowercase: Whether to apply Unicode's lowercasing. Unlike folding, it keeps `ß` and joiners.
        locale: "tr", "az" or "lt", to lowercase by that language's rules.

    Returns:
        Strings of the input's shape.

    Raises:
        TypeError: If `input` does not hold strings.
        ValueError: If `locale` is another one, or is given without `lowercase`.
        tf.errors.InvalidArgumentError: If the form is unknown, or a string reaches 2 GiB.
    """
    return _normalize(
        "normalize_utf8", input, normalization_form, name, strip_accents, lowercase, locale
    )


def case_fold_utf8(input: TensorLike, name: str | None = None) -> AnyTensor:
    """Folds case for caseless matching: the form NFKC_CF of `normalize_utf8`.

    Examples:
        >>> rx.case_fold_utf8(["Straße™"]).numpy().tolist()
        [b'strassetm']

    Args:
        input: UTF-8 strings, ragged or dense, of any shape.
        name: A name for the op.

    Returns:
        Strings of the input's shape.

    Raises:
        TypeError: If `input` does not hold strings.
        tf.errors.InvalidArgumentError: If a string reaches 2 GiB.
    """
    return _normalize("case_fold_utf8", input, "NFKC_CF", name)


def normalize_utf8_with_offsets_map(
    input: TensorLike,
    normalization_form: str = "NFKC",
    name: str | None = None,
    *,
    strip_accents: bool = False,
    lowercase: bool = False,
    locale: str | None = None,
    map_dtype: tf.DType = tf.string,
) -> Normalized:
    """Normalizes each string, and gives maps from offsets in the result back to the input.

    Examples:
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
        lowercase: Whether to apply Unicode's lowercasing. Unlike folding, it keeps `ß` and joiners.
        locale: "tr", "az" or "lt", to lowercase by that language's rules.
        map_dtype: `tf.string`, or `tf.variant` for signatures that name TF Text's dtype.

    Returns:
        The named tuple `(output, offsets_map)`, both of the input's shape.

    Raises:
        TypeError: If `input` does not hold strings, or `map_dtype` is another dtype.
        ValueError: If `locale` is another one, or is given without `lowercase`.
        tf.errors.InvalidArgumentError: If the form is unknown, or a string reaches 2 GiB.
    """
    function = "normalize_utf8_with_offsets_map"
    return _normalize_with_map(
        function, input, normalization_form, map_dtype, name, strip_accents, lowercase, locale
    )


def case_fold_utf8_with_offsets_map(
    input: TensorLike, name: str | None = None, *, map_dtype: tf.DType = tf.string
) -> Normalized:
    """Folds case, and gives maps from offsets in the result back to the input.

    Examples:
        >>> output, offsets_map = rx.case_fold_utf8_with_offsets_map("™ AB")
        >>> output.numpy()
        b'tm ab'
        >>> rx.find_source_offsets(offsets_map, [3, 5]).numpy().tolist()
        [4, 6]

    Args:
        input: UTF-8 strings, ragged or dense, of any shape.
        name: A name for the op.
        map_dtype: `tf.string`, or `tf.variant` for signatures that name TF Text's dtype.

    Returns:
        The named tuple `(output, offsets_map)`, both of the input's shape.

    Raises:
        TypeError: If `input` does not hold strings, or `map_dtype` is another dtype.
        tf.errors.InvalidArgumentError: If a string reaches 2 GiB.
    """
    return _normalize_with_map("case_fold_utf8_with_offsets_map", input, "NFKC_CF", map_dtype, name)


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


def _locale_name(function: str, lowercase: bool, locale: str | None) -> str:
    if locale is None:
        return ""
    if locale not in _LOCALES:
        raise ValueError(
            f"{function}: locale is {locale!r}, but only {', '.join(_LOCALES)} have their own "
            "lowercasing; leave it out for other languages"
        )
    if not lowercase:
        raise ValueError(f"{function}: locale={locale!r} needs lowercase=True")
    return locale


def _normalize(
    function: str,
    input: TensorLike,
    form: str,
    name: str | None,
    strip_accents: bool = False,
    lowercase: bool = False,
    locale: str | None = None,
) -> AnyTensor:
    values, partitions = unpack_strings(function, input)
    form, locale = form_name(function, form), _locale_name(function, lowercase, locale)
    output = ops.normalize(values, form, strip_accents, lowercase, locale, function, name)
    return repack(output, partitions)


def _normalize_with_map(
    function: str,
    input: TensorLike,
    form: str,
    map_dtype: tf.DType,
    name: str | None,
    strip_accents: bool = False,
    lowercase: bool = False,
    locale: str | None = None,
) -> Normalized:
    values, partitions = unpack_strings(function, input)
    form, locale = form_name(function, form), _locale_name(function, lowercase, locale)
    if map_dtype not in MAP_DTYPES:
        raise TypeError(f"{function}: map_dtype must be string or variant, but is {map_dtype!r}")
    output, maps = ops.normalize_with_map(
        values, form, strip_accents, map_dtype, lowercase, locale, function, name
    )
    return Normalized(repack(output, partitions), repack(maps, partitions))
