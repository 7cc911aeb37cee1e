"""The layer for BERT's tokenizer."""

from typing import Any

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.base import saveable, unseal
from tensorflow_ragged_ext._keras.normalize import TextLayer
from tensorflow_ragged_ext._keras.rows import TensorLike
from tensorflow_ragged_ext._text.vocabulary import FilePath, Vocabulary, read_tokenizer_json


@saveable
class WordPieceTokenizer(TextLayer):
    """Turns raw text into token ids, as `rx.WordPieceTokenizer` does.

    The tokens are part of the config, so a saved model needs no vocabulary file. The attribute
    `tokenizer` is the `rx.WordPieceTokenizer`, for `token_to_id` and `detokenize`.

    Examples:
        >>> layer = rx.layers.WordPieceTokenizer(["[UNK]", "cafe", "##s"], lowercase=True)
        >>> layer(tf.constant(["Cafés", ""])).to_list()
        [[1, 2], []]

    Args:
        vocabulary: The tokens in the order of their ids, or the path of a `vocab.txt`.
        lowercase: Whether to lowercase the text, as for an uncased model.
        strip_accents: Whether to drop nonspacing marks. By default, as `lowercase`.
        unknown_token: The token for a word that the vocabulary cannot spell.
        suffix_indicator: What marks the tokens that continue a word.
        max_chars_per_word: A word with more characters, once normalized, is unknown.
        with_offsets: Whether to give the tokens' byte offsets too.
        **kwargs: The arguments of every Keras layer, such as `name`.

    Returns:
        Called on UTF-8 strings, ragged or dense: int32 ids with one more, ragged, dimension. With
        offsets, the named tuple `(ids, starts, ends)`.

    Raises:
        OSError: If the file cannot be read.
        TypeError: If the vocabulary or the input does not hold strings.
        ValueError: If the vocabulary is not UTF-8, or lacks `unknown_token`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        lowercase: bool = False,
        strip_accents: bool | None = None,
        unknown_token: str = "[UNK]",
        suffix_indicator: str = "##",
        max_chars_per_word: int = 100,
        with_offsets: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__({"with_offsets": with_offsets}, **kwargs)
        self.tokenizer = rx.WordPieceTokenizer(
            vocabulary,
            lowercase=lowercase,
            strip_accents=strip_accents,
            unknown_token=unknown_token,
            suffix_indicator=suffix_indicator,
            max_chars_per_word=max_chars_per_word,
        )

    @classmethod
    def from_tokenizer_json(cls, path: FilePath, **kwargs: Any) -> WordPieceTokenizer:
        """As `rx.WordPieceTokenizer.from_tokenizer_json`, with the layer's other arguments."""
        return cls(**read_tokenizer_json(path), **kwargs)

    def call(self, inputs: TensorLike) -> Any:
        if self._options.with_offsets:
            return self.tokenizer.tokenize_with_offsets(unseal(inputs))
        return self.tokenizer.tokenize(unseal(inputs))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.tokenizer.get_config()
