"""BERT's tokenizer."""

from functools import cached_property, partial
from numbers import Integral
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import hide_from_autograph, repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._ragged.rows import checked_values
from tensorflow_ragged_ext._text.arguments import op_inputs, unpack_as
from tensorflow_ragged_ext._text.split import split_strings
from tensorflow_ragged_ext._text.vocabulary import (
    FilePath,
    Vocabulary,
    read_tokenizer_json,
    read_tokens,
)


class WordPieces(NamedTuple):
    """Token ids, and the byte offsets at which each token starts and ends in its raw string."""

    ids: AnyTensor
    starts: AnyTensor
    ends: AnyTensor


class WordPieceTokenizer:
    """BERT's tokenizer in one op: cleaning, normalizing, splitting and WordPiece.

    It gives the ids and offsets of Hugging Face's `tokenizers`. Every graph that calls it holds
    the vocabulary, so SavedModels and datasets need no file.

    Examples:
        >>> tokenizer = rx.WordPieceTokenizer(["[UNK]", "cafe", "##s", "!"], lowercase=True)
        >>> tokenizer.tokenize(["Cafés!", "tea"]).to_list()
        [[1, 2, 3], [0]]

    Args:
        vocabulary: The tokens in the order of their ids, or the path of a UTF-8 `vocab.txt` with
            one on each line. A token that is repeated has its last id.
        lowercase: Whether to lowercase the text, as for an uncased model.
        strip_accents: Whether to decompose the text and drop its nonspacing marks. By default,
            as `lowercase`.
        unknown_token: The token for a word that the vocabulary cannot spell.
        suffix_indicator: What marks the tokens that continue a word.
        max_chars_per_word: A word with more characters, once normalized, is unknown.

    Returns:
        A tokenizer, which threads may share and which can be pickled.

    Raises:
        OSError: If the file cannot be read.
        TypeError: If the vocabulary is neither a path nor a list of strings, or a flag is not a
            bool.
        ValueError: If the vocabulary is not UTF-8 or lacks `unknown_token`, or
            `max_chars_per_word` is not a positive integer.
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
    ) -> None:
        strip_accents = lowercase if strip_accents is None else strip_accents
        for name, flag in {"lowercase": lowercase, "strip_accents": strip_accents}.items():
            if flag not in (False, True):
                raise TypeError(f"WordPieceTokenizer: {name} must be a bool, but is {flag!r}")
        if not (isinstance(max_chars_per_word, Integral) and 1 <= max_chars_per_word < 2**63):
            raise ValueError(
                "WordPieceTokenizer: max_chars_per_word must be a positive int64, but is "
                f"{max_chars_per_word!r}"
            )
        tokens = read_tokens(vocabulary)
        self._ids: dict[str, int] = dict(zip(tokens, range(len(tokens)), strict=True))
        self._size: int = len(tokens)
        unknown_token = tf.compat.as_text(unknown_token)
        if unknown_token not in self._ids:
            raise ValueError(
                f"WordPieceTokenizer: the unknown token {unknown_token!r} is not among the "
                f"vocabulary's {len(tokens)} tokens, which start {str(tokens[:3])[:80]}; it needs "
                "one token a line, and unknown_token must name one of them"
            )
        # The ops' format. No UTF-8 has the byte FF.
        self._joined: bytes = b"\xff".join(map(str.encode, tokens))
        self._attributes: dict[str, Any] = {
            "lowercase": bool(lowercase),
            "strip_accents": bool(strip_accents),
            "unknown_id": self._ids[unknown_token],
            "suffix_indicator": tf.compat.as_text(suffix_indicator),
            "max_chars_per_word": int(max_chars_per_word),
        }

    @classmethod
    def from_tokenizer_json(cls, path: FilePath) -> WordPieceTokenizer:
        """Makes the tokenizer that a Hugging Face `tokenizer.json` describes.

        The file's post-processor, truncation and padding are not applied: they are `rx.pack`'s job.

        Examples:
            >>> import json, pathlib, tempfile
            >>> model = {"type": "WordPiece", "vocab": {"[UNK]": 0, "hi": 1}, "unk_token": "[UNK]",
            ...          "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
            >>> normalizer = {"type": "BertNormalizer", "clean_text": True, "lowercase": True,
            ...               "handle_chinese_chars": True}
            >>> content = {"model": model, "normalizer": normalizer,
            ...            "pre_tokenizer": {"type": "BertPreTokenizer"}}
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     path = pathlib.Path(folder, "tokenizer.json")
            ...     _ = path.write_text(json.dumps(content))
            ...     rx.WordPieceTokenizer.from_tokenizer_json(path).tokenize(["Hi"]).to_list()
            [[1]]

        Args:
            path: The file.

        Returns:
            A tokenizer with the file's vocabulary and settings.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If it is damaged, or has a model, normalizer, pre-tokenizer or added token
                that this class cannot reproduce. The message names it.
        """
        return cls(**read_tokenizer_json(path))

    @property
    def vocabulary_size(self) -> int:
        """One more than the highest id."""
        return self._size

    def get_config(self) -> dict[str, Any]:
        """Gives the arguments that make this tokenizer again.

        Examples:
            >>> config = rx.WordPieceTokenizer(["[UNK]", "a"], lowercase=True).get_config()
            >>> config["vocabulary"], config["strip_accents"]
            (['[UNK]', 'a'], True)

        Returns:
            The constructor's arguments by name, as values that JSON can hold.
        """
        options, tokens = dict(self._attributes), [*map(bytes.decode, self._joined.split(b"\xff"))]
        return {"vocabulary": tokens, "unknown_token": tokens[options.pop("unknown_id")], **options}

    def token_to_id(self, token: str | bytes) -> int:
        """Looks up one token, such as a special one for `rx.pack`.

        Examples:
            >>> rx.WordPieceTokenizer(["[UNK]", "[CLS]"]).token_to_id("[CLS]")
            1

        Args:
            token: The token as the vocabulary spells it.

        Returns:
            Its id, as a Python int.

        Raises:
            KeyError: If the vocabulary lacks it.
        """
        try:
            return self._ids[tf.compat.as_text(token)]
        except KeyError:
            message = f"WordPieceTokenizer.token_to_id: {token!r} is not in the vocabulary"
            raise KeyError(message) from None

    def tokenize(self, input: TensorLike, name: str | None = None) -> AnyTensor:
        """Turns raw text into token ids.

        It adds no special tokens, and one that is typed in the text stays text. A word with
        ill-formed UTF-8 is unknown.

        Examples:
            >>> rx.WordPieceTokenizer(["[UNK]", "a", "##b"]).tokenize(["abb a", ""]).to_list()
            [[1, 2, 2, 1], []]

        Args:
            input: UTF-8 strings, ragged or dense, of any known rank.
            name: A name for the op.

        Returns:
            int32 ids with one more, ragged, dimension than the input; for a scalar, a dense vector.

        Raises:
            TypeError: If `input` does not hold strings.
            ValueError: If its rank is unknown.
            tf.errors.InvalidArgumentError: If a string reaches 2 GiB.
        """
        return self._split("tokenize", input, name)[0]

    def tokenize_with_offsets(self, input: TensorLike, name: str | None = None) -> WordPieces:
        """As `tokenize`, and also gives the bytes of the raw text that each token came from.

        Examples:
            >>> tokenizer = rx.WordPieceTokenizer(["[UNK]", "cafe", "##s"], lowercase=True)
            >>> [part.to_list() for part in tokenizer.tokenize_with_offsets([" Cafés"])]
            [[[1, 2]], [[1, 6]], [[6, 7]]]

        Args:
            input: UTF-8 strings, ragged or dense, of any known rank.
            name: A name for the op.

        Returns:
            The named tuple `(ids, starts, ends)`, each shaped as `tokenize`'s result. Offsets are
            int64, and cover whole characters.

        Raises:
            TypeError: If `input` does not hold strings.
            ValueError: If its rank is unknown.
            tf.errors.InvalidArgumentError: If a string reaches 2 GiB.
        """
        return WordPieces(*self._split("tokenize_with_offsets", input, name))

    def detokenize(self, ids: TensorLike, name: str | None = None) -> AnyTensor:
        """Joins each row of ids into a string, with a space between words.

        Special tokens stay. Case, accents and spacing do not come back; for those, use offsets
        and `rx.substr`.

        Examples:
            >>> tokenizer = rx.WordPieceTokenizer(["[UNK]", "cafe", "##s", "!"])
            >>> tokenizer.detokenize([[1, 2, 3], []]).numpy().tolist()
            [b'cafes !', b'']

        Args:
            ids: int32 or int64 ids, ragged or dense, of known rank 1 or more.
            name: A name for the op.

        Returns:
            Strings, with the shape of `ids` but for its last axis.

        Raises:
            TypeError: If `ids` has another dtype.
            ValueError: If its rank is 0 or unknown.
            tf.errors.InvalidArgumentError: If an id is not in the vocabulary.
        """
        function = "WordPieceTokenizer.detokenize"
        values, partitions = unpack_as((tf.int32, tf.int64), ids, function, "ids")
        shape = static_shape(values)
        if shape is None:
            raise ValueError(f"{function}: the rank of ids must be known")
        is_ragged = bool(partitions) and len(shape) == 1
        values = checked_values(function, "ids", values, partitions, innermost=not is_ragged)
        last_axis = [partitions.pop()] if is_ragged else []
        values, splits = op_inputs((values, last_axis))
        return repack(self._call("detokenize", values, ids_splits=splits, name=name), partitions)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_eager_vocabulary"}

    @cached_property
    def _eager_vocabulary(self) -> tf.Tensor:
        """The kernels know this tensor by its address, so they need not read it again."""
        with tf.device("/CPU:0"):
            return tf.constant(self._joined)

    def _call(self, op: str, values: tf.Tensor, **arguments: Any) -> Any:
        vocabulary = self._eager_vocabulary if tf.executing_eagerly() else tf.constant(self._joined)
        caller = f"WordPieceTokenizer.{op}"
        return getattr(ops, op)(values, vocabulary, **self._attributes, **arguments, caller=caller)

    def _split(self, op: str, input: TensorLike, name: str | None) -> list[AnyTensor]:
        return split_strings(f"WordPieceTokenizer.{op}", partial(self._call, op), input, name)


for _method in ("tokenize", "tokenize_with_offsets", "detokenize", "token_to_id"):
    hide_from_autograph(getattr(WordPieceTokenizer, _method))
