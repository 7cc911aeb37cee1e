"""Turns UTF-8 text files into padded BERT inputs in tf.data, with offsets into the raw text."""

import argparse
import collections
import importlib.util
import re
import sys
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

import tensorflow_ragged_ext as rx

SAMPLE = Path(__file__).with_name("sample.txt")
SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[SEP]")
LENGTH = 128
#: A batch of lines to `ids`, `mask`, `starts` and `ends`, each of shape [lines, length].
Step = Callable[[tf.Tensor], dict[str, tf.Tensor]]


def read_lines(paths: list[Path]) -> list[str]:
    """Returns the lines that are not blank, without white space at their ends."""
    lines = []
    for path in paths:
        try:
            lines += path.read_text(encoding="utf-8-sig").split("\n")
        except UnicodeDecodeError as error:
            sys.exit(f"{path} is not UTF-8 (at byte {error.start}). Save it as UTF-8.")
        except OSError as error:
            sys.exit(f"Cannot read {path}: {error.strerror}.")
    return [line for line in map(str.strip, lines) if line]


def make_tokenizer(lines: list[str], lowercase: bool = False) -> rx.WordPieceTokenizer:
    """Returns a stand-in for a model's tokenizer, with the text's letters and commonest words."""
    text = " ".join(lines)
    text = unicodedata.normalize("NFD", text.lower()) if lowercase else text
    letters = sorted({*"".join(text.split())})
    # BERT makes each ideograph a word.
    counts = collections.Counter(re.findall(r"[^\W_\u3400-\u9fff]{2,}", text))
    words = [word for word, _ in counts.most_common(8000)]
    tokens = [*SPECIAL_TOKENS, "[UNK]", *letters, *(f"##{letter}" for letter in letters), *words]
    return rx.WordPieceTokenizer(tokens, lowercase=lowercase)


def read_tokenizer(path: Path, lowercase: bool) -> rx.WordPieceTokenizer:
    """Returns the tokenizer of a vocab.txt or a tokenizer.json."""
    try:
        if path.suffix == ".json":
            tokenizer = rx.WordPieceTokenizer.from_tokenizer_json(path)
        else:
            tokenizer = rx.WordPieceTokenizer(path, lowercase=lowercase)
        for token in SPECIAL_TOKENS:
            tokenizer.token_to_id(token)
    except OSError as error:
        sys.exit(f"Cannot read {path}: {error.strerror}.")
    except (KeyError, ValueError) as error:
        sys.exit(error.args[0])
    return tokenizer


def read_inputs(options: argparse.Namespace) -> tuple[list[str], rx.WordPieceTokenizer]:
    """The lines of the `files`, and the tokenizer of the `vocabulary` or else one made for them."""
    lines = read_lines(options.files)
    if not lines:
        sys.exit(f"There is no text in {', '.join(map(str, options.files))}.")
    if options.vocabulary:
        return lines, read_tokenizer(options.vocabulary, options.lowercase)
    return lines, make_tokenizer(lines, options.lowercase)


def bert_inputs(tokenizer: rx.WordPieceTokenizer, length: int = LENGTH) -> Step:
    """Special tokens and padding get the empty span from 0 to 0."""
    pad, first, last = map(tokenizer.token_to_id, SPECIAL_TOKENS)

    def step(lines: tf.Tensor) -> dict[str, tf.Tensor]:
        ids, starts, ends = tokenizer.tokenize_with_offsets(lines)
        packed = rx.pack(ids, length, start=first, end=last, pad_value=pad)
        starts, ends = (rx.pack(each, length, start=0, end=0).values for each in (starts, ends))
        return {"ids": packed.values, "mask": packed.mask, "starts": starts, "ends": ends}

    return step


def stock_tokenizer(tokenizer: rx.WordPieceTokenizer) -> Any:
    """TF Text's fastest tokenizer, with the same vocabulary."""
    import tensorflow_text

    config = tokenizer.get_config()
    # TF Text takes no blank or repeated token.
    tokens = [
        token if token and tokenizer.token_to_id(token) == id else f"[unused {id}]"
        for id, token in enumerate(config["vocabulary"])
    ]
    return tensorflow_text.FastBertTokenizer(
        tokens,
        suffix_indicator=config["suffix_indicator"],
        max_bytes_per_word=3 * config["max_chars_per_word"],
        token_out_type=tf.int32,
        unknown_token=config["unknown_token"],
        lower_case_nfd_strip_accents=config["lowercase"],
    )


def stock_bert_inputs(tokenizer: rx.WordPieceTokenizer, length: int = LENGTH) -> Step:
    """As `bert_inputs`, on TensorFlow and TF Text alone."""
    stock = stock_tokenizer(tokenizer)

    def pack(rows: tf.RaggedTensor, pad: int, first: int, last: int) -> tf.Tensor:
        column = tf.ones([rows.nrows(), 1], rows.dtype)
        marked = tf.concat([first * column, rows[:, : length - 2], last * column], axis=1)
        return marked.to_tensor(pad, shape=[None, length])

    def step(lines: tf.Tensor) -> dict[str, tf.Tensor]:
        ids, starts, ends = stock.tokenize_with_offsets(lines)
        return {
            "ids": pack(ids, *map(tokenizer.token_to_id, SPECIAL_TOKENS)),
            "mask": tf.sequence_mask(ids.row_lengths() + 2, length),
            "starts": pack(starts, 0, 0, 0),
            "ends": pack(ends, 0, 0, 0),
        }

    return step


def pipeline(lines: tf.Tensor, batch_size: int, step: Step) -> tf.data.Dataset:
    """Returns batches of prepared lines."""
    return tf.data.Dataset.from_tensors(lines).rebatch(batch_size).map(step)


def show(tokenizer: rx.WordPieceTokenizer, lines: list[str], length: int, most: int = 12) -> None:
    """Prints the first ids of each line, and the bytes that each came from."""
    inputs = bert_inputs(tokenizer, length)(tf.constant(lines))
    columns = [inputs[name][:, :most] for name in ("ids", "starts", "ends")]
    columns += [tokenizer.detokenize(columns[0][..., None]), rx.substr(lines, *columns[1:])]
    for row, line in enumerate(lines):
        used = int(inputs["mask"][row].numpy().sum())
        print(f"\n{line[:120]}{' ...' if line[120:] else ''}\n  {used} of {length} positions used")
        cells = (column[row, :used].numpy() for column in columns)
        for id, start, end, token, source in zip(*cells, strict=True):
            origin = f"  <-  [{start}:{end}] {source.decode()[:40]}" if source else ""
            print(f"  {id:6}  {token.decode()}{origin}")


def seconds_per_pass(batches: tf.data.Dataset) -> float:
    """Returns the best of three passes, none of which comes back to Python for each batch."""
    drain = batches.filter(lambda _: False)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        list(drain)
        times.append(time.perf_counter() - start)
    return min(times)


def compare_speed(
    tokenizer: rx.WordPieceTokenizer, lines: list[str], batch_size: int, length: int
) -> None:
    """Prints the throughput of both pipelines, repeating a short text to have enough to time."""
    size = sum(len(line.encode()) for line in lines)
    repeats = max(1, min(5_000_000 // size, 20_000 // len(lines)))
    tensor, step = tf.tile(lines, [repeats]), bert_inputs(tokenizer, length)
    print(f"\nThroughput on {len(tensor):,} lines, in batches of {batch_size}:")
    ours = seconds_per_pass(pipeline(tensor, batch_size, step))
    print(f"  tensorflow_ragged_ext   {size * repeats / ours / 1e6:7.1f} MB/s")
    if importlib.util.find_spec("tensorflow_text") is None:
        print("  Install tensorflow-text to compare with the same pipeline on stock ops.")
        return
    stock_step = stock_bert_inputs(tokenizer, length)
    stock = seconds_per_pass(pipeline(tensor, batch_size, stock_step))
    print(f"  TensorFlow and TF Text  {size * repeats / stock / 1e6:7.1f} MB/s")
    first = tensor[: min(len(lines), 10_000)]
    equal = tf.reduce_all(step(first)["ids"] == stock_step(first)["ids"], axis=1).numpy().sum()
    print(
        f"  {stock / ours:.1f} times as fast, with equal ids on {equal:,} of {len(first):,} lines"
    )


def train(tokenizer: rx.WordPieceTokenizer, lines: list[str], epochs: int, parts: int = 4) -> float:
    """Returns the accuracy of a model that learns which quarter of the text a line is in."""
    keras.utils.set_random_seed(0)
    labels = [index * parts // len(lines) for index in range(len(lines))]
    batches = (
        tf.data.Dataset.from_tensor_slices((lines, labels))
        .shuffle(len(lines))
        .batch(64)
        .map(lambda batch, label: (tokenizer.tokenize(batch), label))
    )
    ids = keras.Input([None], dtype="int32", ragged=True)
    pooled = rx.layers.EmbeddingBag(tokenizer.vocabulary_size, 16)(ids)
    model = keras.Model(ids, keras.layers.Dense(parts)(pooled))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.05), loss, metrics=["accuracy"])
    print("\nTraining a small model to tell which quarter of the text a line is in:")
    history = model.fit(
        batches, epochs=epochs, shuffle=False, verbose=1 if sys.stdout.isatty() else 2
    )
    return float(history.history["accuracy"][-1])


def count(text: str) -> int:
    """Reads an option that cannot be negative."""
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[SAMPLE], help="one text a line")
    parser.add_argument(
        "--vocabulary",
        type=Path,
        help="a model's vocab.txt or tokenizer.json; by default, one is made from the text",
    )
    parser.add_argument("--lowercase", action="store_true", help="for an uncased vocab.txt")
    parser.add_argument("--length", type=count, default=LENGTH, help="positions in each row")
    parser.add_argument("--batch-size", type=count, default=1024, help="0 skips the timing")
    parser.add_argument("--rows", type=count, default=3, help="how many lines to show")
    parser.add_argument("--epochs", type=count, default=4, help="0 skips the training")
    options = parser.parse_args(arguments)
    if options.length < 2:
        parser.error("--length must leave room for [CLS] and [SEP]")
    if options.lowercase and options.vocabulary and options.vocabulary.suffix == ".json":
        parser.error("a tokenizer.json says itself whether to lowercase; leave --lowercase out")

    lines, tokenizer = read_inputs(options)
    config = tokenizer.get_config()
    ids = tokenizer.tokenize(lines).values.numpy()
    unknown = (ids == tokenizer.token_to_id(config["unknown_token"])).sum()
    print(
        f"Read {len(lines):,} lines: {len(ids):,} tokens, {unknown:,} of them unknown, with "
        f"{'an uncased' if config['lowercase'] else 'a cased'} vocabulary of "
        f"{tokenizer.vocabulary_size:,} from {options.vocabulary or 'the text itself'}."
    )
    if options.rows:
        show(tokenizer, lines[: options.rows], options.length)
    if options.batch_size:
        compare_speed(tokenizer, lines, options.batch_size, options.length)
    if options.epochs:
        train(tokenizer, lines, options.epochs)


if __name__ == "__main__":
    # A terminal that cannot show a script gets escapes instead.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
