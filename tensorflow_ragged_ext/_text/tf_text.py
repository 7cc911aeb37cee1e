"""TF Text's ops, which the lowerings use and stock TensorFlow Serving has."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import flatbuffers
import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tensorflow_ragged_ext._core.portable import caller, lowering, refusal, under_xla


def string_lowering(name: str, *, any_rank: bool = False) -> Callable[[Any], Any]:
    """As `lowering`, for an op that takes or gives strings."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @lowering(name, any_rank=any_rank)
        def lowered(*arguments: Any) -> Any:
            if under_xla():
                raise refusal("XLA has no strings; call it before the compiled step, as in tf.data")
            return function(*arguments)

        return lowered

    return register


def tf_text(module: str = "") -> Any:
    """Imports TF Text, which nothing but a lowering needs."""
    try:
        return importlib.import_module(f"tensorflow_text{module}")
    except ModuleNotFoundError as error:
        version = tf.__version__.rpartition(".")[0]
        raise ImportError(
            f"{caller.get()} needs TF Text to be made portable. To install it, run: "
            f"pip install 'tensorflow-text=={version}.*'"
        ) from error


class WordPieceMatcher:
    """TF Text's FastWordpieceTokenizer with no limit on words, built once for many graphs."""

    def __init__(self, tokens: list[str], suffix_indicator: str, unknown_token: str) -> None:
        builder = tf_text(".core.pybinds.pywrap_fast_wordpiece_tokenizer_model_builder")
        try:
            model = builder.build_fast_wordpiece_model(
                tokens, tf.int32.max, suffix_indicator, unknown_token, False, False
            )
        except RuntimeError as error:
            raise refusal(f"TF Text cannot hold its vocabulary: {error}") from None
        self._model = np.frombuffer(model, np.uint8)

    def apply(self, strings: tf.Tensor) -> Any:
        """Returns the ragged ids, starts and ends for a vector of strings."""
        tokenizer = tf_text().FastWordpieceTokenizer(
            token_out_type=tf.int32, model_buffer=tf.constant(self._model)
        )
        return tokenizer.tokenize_with_offsets(strings)


class CharacterMap:
    """Replaces single characters in one pass, as a model for TF Text's FastBertNormalizer.

    Code point `c` becomes `replacements[choices[c]]`, or stays if its choice is KEEP. Each
    ill-formed sequence takes the choice `ill_formed`.
    """

    KEEP = -1

    def __init__(
        self, replacements: Sequence[str], choices: npt.NDArray[Any], ill_formed: int = KEEP
    ) -> None:
        encoded = [*map(str.encode, replacements)]
        sizes = np.array([*map(len, encoded)], np.int64)
        # The op reads a flag, a position in the pool and a size. KEEP indexes the zero at the end.
        by_choice = np.append(1 << 30 | (sizes.cumsum() - sizes) << 6 | sizes, 0)
        values = by_choice[choices]
        for choice, replacement in enumerate(replacements):
            if len(replacement) == 1 and choices[ord(replacement)] == choice:
                values[ord(replacement)] = 0

        builder = flatbuffers.Builder()
        trie = builder.CreateNumpyVector(_Trie(values, by_choice[ill_formed]).units())
        pool = builder.CreateByteVector(b"".join(encoded))
        builder.StartObject(4)
        builder.PrependUOffsetTRelativeSlot(1, trie, 0)
        builder.PrependInt32Slot(2, int(values[0]), 0)
        builder.PrependUOffsetTRelativeSlot(3, pool, 0)
        builder.Finish(builder.EndObject())
        self._model = np.frombuffer(builder.Output(), np.uint8)

    def apply(self, strings: tf.Tensor) -> tf.Tensor:
        """Maps a vector of strings."""
        return self._normalizer().normalize(strings)

    def apply_with_offsets(self, strings: tf.Tensor) -> tuple[tf.Tensor, tf.RaggedTensor]:
        """Also gives, for each byte of a result, an offset in the character that it came from."""
        mapped, offsets = self._normalizer().normalize_with_offsets(strings)
        return mapped, offsets

    def _normalizer(self) -> Any:
        return tf_text().FastBertNormalizer(model_buffer=tf.constant(self._model))


class _Trie:
    """A double array in the format of Darts-clone, from each character's UTF-8 to its value.

    A unit holds its byte, a flag that it has a value, and its own index xor that of a block of 256.
    That block has the value first, and each child at its byte. Equal subtrees share a block.
    """

    def __init__(self, values: npt.NDArray[np.int64], ill_formed: int) -> None:
        self._ill_formed = ill_formed
        # The root's unit, its children, and their values.
        self._blocks = [np.zeros(256, np.int64) for _ in range(3)]
        self._shared: dict[bytes, int] = {}
        self._blocks[0][0] = 256 << 10
        singles = np.append(values[:0x80], np.full(0x80, ill_formed))
        self._blocks[1][:] = np.arange(256) | 1 << 8 | (256 ^ 512) << 10
        self._blocks[2][:] = 1 << 31 | singles
        padded = np.resize(values, 5 << 18)
        for leads, first, span in (
            (range(0xC2, 0xE0), 0xC0, 1 << 6),
            (range(0xE0, 0xF0), 0xE0, 1 << 12),
            (range(0xF0, 0xF5), 0xF0, 1 << 18),
        ):
            for lead in leads:
                self._link(256, lead, padded[(lead - first) * span :][:span])

    def units(self) -> npt.NDArray[np.uint32]:
        return np.concatenate(self._blocks).astype(np.uint32)

    def _link(self, base: int, byte: int, values: npt.NDArray[np.int64]) -> None:
        """Adds the child whose further bytes choose among `values`."""
        key = values.tobytes()
        if key not in self._shared:
            self._shared[key] = self._add_block(values)
        self._blocks[base // 256][byte] = byte | 1 << 8 | (base + byte ^ self._shared[key]) << 10

    def _add_block(self, values: npt.NDArray[np.int64]) -> int:
        base, block = 256 * len(self._blocks), np.zeros(256, np.int64)
        self._blocks.append(block)
        block[0] = 1 << 31 | self._ill_formed
        if len(values) == 64:
            block[0x80:0xC0] = np.arange(0x80, 0xC0) | 1 << 8 | 0x40 << 10
            block[0xC0:] = 1 << 31 | values
        else:
            for byte, part in enumerate(values.reshape(64, -1), 0x80):
                self._link(base, byte, part)
        return base
