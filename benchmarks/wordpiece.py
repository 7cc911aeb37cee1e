"""The tokenizer beside tokie, Hugging Face's tokenizers and TF Text, with published vocabularies.

Each library gets the text in the form that it is fastest on: a tensor, or a list of str.
"""

import itertools
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text
import tokenizers
import tokie

import tensorflow_ragged_ext as rx
from benchmarks import text_inputs, vocabularies
from benchmarks.harness import OURS, Case, Job
from benchmarks.text import TF_TEXT, next_batch

TOKIE, TOKENIZERS = "tokie", "tokenizers"
#: In cases with offsets, our own call without them: a baseline, not a peer.
NO_OFFSETS = "rx without offsets"
Candidates = dict[str, Job]


class _Model:
    """One vocabulary in each library, loaded on first use."""

    def __init__(self, folder: Path, lowercase: bool) -> None:
        self.folder, self.lowercase = folder, lowercase

    @cached_property
    def ours(self) -> rx.WordPieceTokenizer:
        return rx.WordPieceTokenizer(self.folder / "vocab.txt", lowercase=self.lowercase)

    @cached_property
    def tf_text(self) -> Any:
        return tensorflow_text.FastBertTokenizer(
            (self.folder / "vocab.txt").read_text("utf-8").split("\n")[:-1],
            lower_case_nfd_strip_accents=self.lowercase,
            max_bytes_per_word=300,
        )

    def load_tokie(self) -> Callable[[list[str]], Any]:
        return tokie.Tokenizer.open(str(self.folder / "tokenizer.json")).batch

    @cached_property
    def on_lists(self) -> dict[str, Callable[[list[str]], Any]]:
        path = str(self.folder / "tokenizer.json")
        peer = tokenizers.Tokenizer.from_file(path)
        # Version 1 has another API.
        encode = peer.compile().encode_batch if hasattr(peer, "compile") else peer.encode_batch_fast
        return {
            TOKIE: self.load_tokie(),
            TOKENIZERS: partial(encode, add_special_tokens=False),
        }

    def eager(self, texts: list[str]) -> Candidates:
        peers: Candidates = {name: partial(job, texts) for name, job in self.on_lists.items()}
        strings = tf.constant(texts)
        return peers | {
            OURS: partial(self.ours.tokenize, strings),
            TF_TEXT: partial(self.tf_text.tokenize, strings),
        }

    def with_offsets(self, texts: list[str]) -> Candidates:
        strings = tf.constant(texts)
        return {
            OURS: lambda: self.ours.tokenize_with_offsets(strings)[0],
            NO_OFFSETS: partial(self.ours.tokenize, strings),
            TF_TEXT: lambda: self.tf_text.tokenize_with_offsets(strings)[0],
        }

    def in_tf_data(self, texts: list[str]) -> Candidates:
        def through_python(job: Callable[[list[str]], Any], strings: tf.Tensor) -> Any:
            def encode(batch: Any) -> Any:
                return _flat_ids(job([text.decode() for text in batch]))

            return tf.numpy_function(encode, [strings], tf.int32)

        steps: dict[str, Any] = {
            name: partial(through_python, job) for name, job in self.on_lists.items()
        }
        steps |= {OURS: self.ours.tokenize, TF_TEXT: self.tf_text.tokenize}
        return {
            name: next_batch(tf.constant(texts), partial(_flat, step))
            for name, step in steps.items()
        }

    def loading(self) -> Candidates:
        # A new limit each time keeps ours from finding the last call's look-up structure.
        limits = itertools.count(101)

        def ours() -> Any:
            path, limit = self.folder / "vocab.txt", next(limits)
            loaded = rx.WordPieceTokenizer(path, lowercase=self.lowercase, max_chars_per_word=limit)
            return loaded.tokenize(["a"])

        return {OURS: ours, TOKIE: lambda: self.load_tokie()(["a"])}


def _flat(step: Callable[[tf.Tensor], Any], strings: tf.Tensor) -> tf.Tensor:
    ids = step(strings)
    return ids.values if isinstance(ids, tf.RaggedTensor) else ids


def _flat_ids(result: Any) -> Any:
    if isinstance(result, list):
        return np.array([id for encoding in result for id in encoding.ids], np.int32)
    return np.asarray(
        result[0] if isinstance(result, tuple) else getattr(result, "values", result)
    ).astype(np.int32)


def _same_ids(ours: Any, theirs: Any) -> None:
    found, expected = _flat_ids(ours), _flat_ids(theirs)
    if getattr(theirs, "dtype", None) == tf.int64:
        # TF Text splits at invisible characters, and limits words in bytes.
        np.testing.assert_allclose(len(found), len(expected), rtol=0.2)
    else:
        np.testing.assert_array_equal(found, expected)


def _paragraphs(paragraphs: list[str]) -> list[str]:
    return [text.decode() for text in text_inputs.as_unit("paragraphs", paragraphs)]


def _case(job: str, input: str, make: Callable[[], Candidates], how: str = "eager") -> Case:
    return Case("wordpiece", job, input, how, make, _same_ids)


def cases(data_dir: Path | None) -> Iterator[Case]:
    languages = text_inputs.made_up() | text_inputs.read_corpus(data_dir)
    everything = [line for lines in languages.values() for line in lines]
    sentences = re.split(r"(?<=\.) ", " ".join(languages["english"]))
    sentences = [sentence for sentence in sentences if 40 <= len(sentence) <= 200][:32]
    for name, source in vocabularies.MODELS.items():
        if (folder := vocabularies.download(name)) is None:
            print(f"{source} cannot be downloaded, so its cases are left out.", file=sys.stderr)
            continue
        model = _Model(folder, lowercase=name == "uncased")
        for language, lines in sorted(languages.items()):
            input, texts = f"{language} paragraphs", _paragraphs(lines)
            yield _case(name, input, partial(model.eager, texts))
            yield _case(f"{name} with offsets", input, partial(model.with_offsets, texts))
        yield _case(name, "all text, not repeated", partial(model.eager, everything))
        yield _case(name, "all text as one string", partial(model.eager, ["\n".join(everything)]))
        yield _case(name, "32 sentences", partial(model.eager, sentences))
        yield _case(name, "32 sentences", partial(model.in_tf_data, sentences), "tf.data")
        yield _case(name, "loading and a first call", model.loading)
