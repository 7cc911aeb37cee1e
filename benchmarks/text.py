"""The text functions beside TF Text and StringZilla.

A case's tags give its work ("normalize", "fold", "map", "lookup", "split" and so on), its unit
("paragraphs", "words" or "documents"), its text ("corpus", "made-up" or "changing") and its
interface ("eager", "tf.function" or "tf.data").
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stringzilla
import tensorflow as tf
import tensorflow_text

import tensorflow_ragged_ext as rx
from benchmarks import text_inputs
from benchmarks.harness import FLOOR, OURS, Case, Job, assert_close

TF_TEXT = "TF Text"
STRINGZILLA = "StringZilla"
#: In "map" cases, our own call without a map: a baseline, not a peer.
NO_MAP = "rx without map"
#: In cases of one string, our own call on its paragraphs.
AS_BATCH = "rx on a batch"

FORMS = ("NFC", "NFD", "NFKC", "NFKD", "NFKC_CF")
#: One language for each way that text can behave, where timing all would take too long.
_FEW = ("english", "russian", "hindi", "japanese", "korean", "vietnamese")

_ON_ONE_STRING: dict[str, Callable[[tf.Tensor], Any]] = {
    "normalize": rx.normalize_utf8,
    "fold with map": rx.case_fold_utf8_with_offsets_map,
    "split": rx.split_with_offsets,
}

Candidates = dict[str, Job]


def _function(library: Any, form: str) -> Callable[[tf.Tensor], Any]:
    if form == "NFKC_CF":
        return library.case_fold_utf8  # type: ignore[no-any-return]
    return lambda strings: library.normalize_utf8(strings, form)


def _normalize(form: str, texts: list[bytes]) -> Candidates:
    strings = tf.constant(texts)
    candidates: Candidates = {
        OURS: partial(_function(rx, form), strings),
        TF_TEXT: partial(_function(tensorflow_text, form), strings),
        FLOOR: lambda: tf.raw_ops.DeepCopy(x=strings),
    }
    if form != "NFKC_CF":
        candidates[STRINGZILLA] = lambda: [stringzilla.utf8_norm(text, form) for text in texts]
    return candidates


def _lowercase(texts: list[bytes]) -> Candidates:
    strings = tf.constant(texts)
    return {
        OURS: lambda: rx.normalize_utf8(strings, lowercase=True),
        TF_TEXT: lambda: tf.strings.lower(tensorflow_text.normalize_utf8(strings), "utf-8"),
    }


def _token_spans(texts: list[bytes]) -> Candidates:
    _, starts, ends = rx.split_with_offsets(texts)
    # From the middle word of each paragraph to its end.
    first = tf.gather(starts.values, starts.row_starts() + starts.row_lengths() // 2)
    last = tf.reduce_max(ends, 1)

    def count(is_before: tf.RaggedTensor) -> tf.Tensor:
        return tf.reduce_sum(tf.cast(is_before, tf.int64), 1)

    def stock(first: tf.Tensor, last: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return count(ends <= first[:, None]), count(starts < last[:, None])

    return {
        OURS: lambda: rx.find_token_spans(starts, ends, first, last),
        "TensorFlow/eager": partial(stock, first, last),
        "TensorFlow/tf.function": partial(tf.function(stock, autograph=False), first, last),
    }


def _with_map(form: str, texts: list[bytes]) -> Candidates:
    strings = tf.constant(texts)
    candidates: Candidates = {
        OURS: lambda: rx.normalize_utf8_with_offsets_map(strings, form).output,
        NO_MAP: lambda: rx.normalize_utf8(strings, form),
    }
    if form != "NFKC_CF":
        candidates[TF_TEXT] = lambda: tensorflow_text.normalize_utf8_with_offsets_map(
            strings, form
        )[0]
    return candidates


def _look_up(form: str, texts: list[bytes], shuffle: bool = False) -> Candidates:
    output, ours = rx.normalize_utf8_with_offsets_map(texts, form)
    theirs = tensorflow_text.normalize_utf8_with_offsets_map(texts, form)[1]
    offsets = rx.split_with_offsets(output).starts
    if shuffle:
        # TF Text walks the map for each offset, so it gets only a thousand for each string.
        rng = np.random.default_rng(0)
        offsets = tf.ragged.constant([rng.choice(row, 1000) for row in offsets.to_list()], tf.int64)
    return {
        OURS: lambda: rx.find_source_offsets(ours, offsets),
        TF_TEXT: lambda: tensorflow_text.find_source_offsets(theirs, offsets),
    }


def _split(texts: list[bytes]) -> Candidates:
    # TF Text leaves part of a space that is not ASCII in the token before it.
    strings = tf.constant([" ".join(text.decode().split()) for text in texts])
    tokenizer = tensorflow_text.WhitespaceTokenizer()
    return {
        OURS: lambda: rx.split_with_offsets(strings),
        TF_TEXT: lambda: tokenizer.tokenize_with_offsets(strings),
    }


def _one_string(function: Callable[[tf.Tensor], Any], paragraphs: list[str]) -> Candidates:
    texts = text_inputs.as_unit("paragraphs", paragraphs) * 4
    return {
        OURS: partial(function, tf.constant(b"\n".join(texts))),
        AS_BATCH: partial(function, tf.constant(texts)),
    }


def _same_text(whole: Any, batch: Any) -> None:
    if isinstance(batch, tuple):
        whole, batch = whole[0], getattr(batch[0], "values", batch[0])
    assert_close(*(tf.strings.reduce_join(each, separator="\n") for each in (whole, batch)))


def next_batch(strings: tf.Tensor, step: Callable[[tf.Tensor], Any]) -> Job:
    """A job that takes the next element of a dataset which maps `step` over the same strings."""
    # Prefetching would let one candidate work during the other's turn.
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    batches = iter(tf.data.Dataset.from_tensors(strings).repeat().map(step).with_options(options))
    return lambda: next(batches)


def _in_graph(interface: str, form: str, texts: list[bytes]) -> Candidates:
    strings = tf.constant(texts)

    def candidate(library: Any) -> Job:
        normalize = _function(library, form)
        if interface == "tf.function":
            return partial(tf.function(normalize, autograph=False), strings)
        return next_batch(strings, normalize)

    return {OURS: candidate(rx), TF_TEXT: candidate(tensorflow_text)}


def _same_strings(ours: Any, theirs: Any) -> None:
    if isinstance(theirs, list):
        assert ours.numpy().tolist() == theirs
    else:
        assert_close(ours, theirs)


def _text_cases(name: str, origin: str, paragraphs: list[str], forms: list[str]) -> Iterator[Case]:
    def case(
        job: str,
        work: str,
        unit: str,
        make: Callable[[list[bytes]], Candidates],
        interface: str = "eager",
    ) -> Case:
        return Case(
            "text",
            job,
            f"{name} {unit}",
            interface,
            lambda: make(text_inputs.as_unit(unit, paragraphs)),
            _same_strings,
            {work, unit, origin, interface},
        )

    changing = origin == "changing"
    for form in forms:
        work = "fold" if form == "NFKC_CF" else "normalize"
        is_main = changing or form in ("NFKC", "NFKC_CF")
        yield case(form, work, "paragraphs", partial(_normalize, form))
        if is_main:
            yield case(form, work, "words", partial(_normalize, form))
        if changing or form in ("NFKC", "NFD") or (is_main and name in _FEW):
            yield case(f"{form} with map", "map", "paragraphs", partial(_with_map, form))
        if form != "NFKC_CF" and (is_main or (form == "NFD" and name in _FEW)):
            yield case(f"{form} offsets", "lookup", "paragraphs", partial(_look_up, form))
    if name in _FEW:
        yield case("NFKC", "normalize", "documents", partial(_normalize, "NFKC"))
        yield case("split", "split", "paragraphs", _split)
        yield case("lowercase", "lowercase", "paragraphs", _lowercase)
        yield case("token spans", "spans", "paragraphs", _token_spans)
        for interface in ("tf.function", "tf.data"):
            make = partial(_in_graph, interface, "NFKC")
            yield case("NFKC", "normalize", "paragraphs", make, interface)
        for job, function in _ON_ONE_STRING.items():
            candidates = partial(_one_string, function, paragraphs)
            yield Case("text", job, f"{name} as one string", "eager", candidates, _same_text)
    if name in ("korean", "vietnamese"):
        yield case("NFD offsets", "lookup", "documents", partial(_look_up, "NFD"))
        shuffled = partial(_look_up, "NFD", shuffle=True)
        yield case("NFD shuffled offsets", "lookup", "documents", shuffled)


def cases(data_dir: Path | None) -> Iterator[Case]:
    corpus = text_inputs.read_corpus(data_dir)
    languages = text_inputs.made_up() | corpus
    for language, paragraphs in sorted(languages.items()):
        origin = "corpus" if language in corpus else "made-up"
        yield from _text_cases(language, origin, paragraphs, list(FORMS))
    for name, language, change, form in text_inputs.CHANGING:
        yield from _text_cases(name, "changing", list(map(change, languages[language])), [form])
