"""Layers for Unicode normalization and case folding."""

from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import RaggedLayer, saveable, unseal
from tensorflow_ragged_ext._keras.internals import attach_mask
from tensorflow_ragged_ext._keras.masks import mask_of
from tensorflow_ragged_ext._keras.rows import AnyTensor, TensorLike


class TextLayer(RaggedLayer):
    @property
    def compute_dtype(self) -> str:
        """A Sequential that has no Input gives this dtype to the one that it makes."""
        return "string"

    # Where the two differ, Keras casts floats.
    variable_dtype = compute_dtype


@saveable
class NormalizeText(TextLayer):
    """Normalizes each string, as `rx.normalize_utf8` does. A Keras mask passes through.

    Examples:
        >>> rx.layers.NormalizeText(strip_accents=True)(tf.constant(["ﬁancé"])).numpy().tolist()
        [b'fiance']

    Args:
        normalization_form: NFC, NFD, NFKC, NFKD or NFKC_CF, in any letter case.
        strip_accents: Whether to drop nonspacing marks (Mn) after decomposing.
        lowercase: Whether to lowercase the text, which unlike folding keeps `ß`.
        locale: "tr", "az" or "lt", to lowercase by that language's rules.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on UTF-8 strings, ragged or dense: strings of the same shape.

    Raises:
        tf.errors.InvalidArgumentError: If the form is unknown.
        TypeError: If the input does not hold strings.
    """

    def __init__(
        self,
        normalization_form: str = "NFKC",
        *,
        strip_accents: bool = False,
        lowercase: bool = False,
        locale: str | None = None,
        **kwargs: Any,
    ) -> None:
        options: dict[str, Any] = {
            "normalization_form": normalization_form,
            "strip_accents": strip_accents,
            "lowercase": lowercase,
            "locale": locale,
        }
        # This checks the options, and runs nothing.
        with tf.Graph().as_default():
            rx.normalize_utf8("", **options)
        super().__init__(options, **kwargs)

    def call(self, inputs: TensorLike, mask: TensorLike = None) -> AnyTensor:
        normalized = rx.normalize_utf8(unseal(inputs), **vars(self._options))
        return attach_mask(normalized, mask_of(inputs, unseal(mask)))


@saveable
class CaseFold(TextLayer):
    """Folds the case of each string, as `rx.case_fold_utf8` does. A Keras mask passes through.

    Examples:
        >>> rx.layers.CaseFold()(tf.constant(["Straße"])).numpy().tolist()
        [b'strasse']

    Args:
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on UTF-8 strings, ragged or dense: strings of the same shape.

    Raises:
        TypeError: If the input does not hold strings.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__({}, **kwargs)

    def call(self, inputs: TensorLike, mask: TensorLike = None) -> AnyTensor:
        return attach_mask(rx.case_fold_utf8(unseal(inputs)), mask_of(inputs, unseal(mask)))
