"""Prepares UTF-8 text files for training in tf.data: normalizes, splits, marks and batches."""

import argparse
import importlib.util
import sys
import time
from collections.abc import Callable
from pathlib import Path

import keras
import tensorflow as tf

import tensorflow_ragged_ext as rx

SAMPLE = Path(__file__).with_name("sample.txt")
START, END = "<s>", "</s>"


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


def prepare(lines: tf.Tensor) -> tf.RaggedTensor:
    """Turns a batch of lines into rows of normalized tokens, between START and END."""
    tokens = rx.split_with_offsets(rx.normalize_utf8(lines)).tokens
    return rx.concat(tokens, axis=1, prepend=START, append=END)


def prepare_with_stock_ops(lines: tf.Tensor) -> tf.RaggedTensor:
    """As `prepare`, on TensorFlow and TF Text alone."""
    import tensorflow_text

    tokens = tensorflow_text.WhitespaceTokenizer().tokenize(tensorflow_text.normalize_utf8(lines))
    column = [tokens.nrows(), 1]
    return tf.concat([tf.fill(column, START), tokens, tf.fill(column, END)], axis=1)


def pipeline(
    lines: tf.Tensor, batch_size: int, step: Callable[[tf.Tensor], tf.RaggedTensor] = prepare
) -> tf.data.Dataset:
    """Returns batches of prepared lines."""
    return tf.data.Dataset.from_tensors(lines).rebatch(batch_size).map(step)


def stock_pipeline(lines: tf.Tensor, batch_size: int) -> tf.data.Dataset:
    """As `pipeline`, on TensorFlow and TF Text alone."""
    return pipeline(lines, batch_size, prepare_with_stock_ops)


def locate_tokens(lines: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor, tf.RaggedTensor]:
    """Returns the normalized tokens, with their starts and ends as indices into the raw lines."""
    normalized, offsets_map = rx.normalize_utf8_with_offsets_map(lines)
    tokens, starts, ends = rx.split_with_offsets(normalized)
    starts, ends = rx.find_source_spans(offsets_map, starts, ends)
    return tokens, rx.byte_to_char_offsets(lines, starts), rx.byte_to_char_offsets(lines, ends)


def show(lines: list[str], most_tokens: int = 12) -> None:
    """Prints each line before and after, and where its first tokens came from."""
    batch = tf.constant(lines)
    located = zip(*(part[:, :most_tokens].to_list() for part in locate_tokens(batch)), strict=True)
    for line, row, spans in zip(lines, prepare(batch).to_list(), located, strict=True):
        more = " ..." if len(row) - 2 > most_tokens else ""
        shown = row[: most_tokens + 1] if more else row
        print(f"\nbefore  {line[:120]}{' ...' if line[120:] else ''}")
        print(f"after   {' | '.join(token.decode()[:40] for token in shown)}{more}")
        for token, start, end in zip(*spans, strict=True):
            print(f"  [{start:3}:{end:3}]  {line[start:end][:40]}  ->  {token.decode()[:40]}")


def seconds_per_pass(batches: tf.data.Dataset) -> float:
    """Returns the best of three passes, none of which comes back to Python for each batch."""
    drain = batches.filter(lambda _: False)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        list(drain)
        times.append(time.perf_counter() - start)
    return min(times)


def compare_speed(lines: list[str], batch_size: int, megabytes: float = 8) -> None:
    """Prints the throughput of both pipelines, repeating a short text to have enough to time."""
    size = sum(len(line.encode()) for line in lines)
    repeats = max(1, min(int(megabytes * 1e6 / size), 50_000 // len(lines)))
    tensor = tf.tile(lines, [repeats])
    print(f"\nThroughput on {len(tensor):,} lines, in batches of {batch_size}:")
    ours = seconds_per_pass(pipeline(tensor, batch_size))
    print(f"  tensorflow_ragged_ext   {size * repeats / ours / 1e6:7.1f} MB/s")
    if importlib.util.find_spec("tensorflow_text") is None:
        print("  Install tensorflow-text to compare with the same pipeline on stock ops.")
        return
    stock = seconds_per_pass(stock_pipeline(tensor, batch_size))
    print(f"  TensorFlow and TF Text  {size * repeats / stock / 1e6:7.1f} MB/s")
    print(f"  {stock / ours:.1f} times as fast")


def train(lines: list[str], epochs: int, buckets: int = 2**14, parts: int = 4) -> float:
    """Returns the accuracy of a model that learns which quarter of the text a line is in."""
    keras.utils.set_random_seed(0)
    labels = [index * parts // len(lines) for index in range(len(lines))]
    batches = (
        tf.data.Dataset.from_tensor_slices((lines, labels))
        .shuffle(len(lines))
        .batch(64)
        .map(lambda batch, label: (tf.strings.to_hash_bucket_fast(prepare(batch), buckets), label))
    )
    ids = keras.Input([None], dtype="int64", ragged=True)
    model = keras.Model(ids, keras.layers.Dense(parts)(rx.layers.EmbeddingBag(buckets, 16)(ids)))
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
    parser.add_argument("--batch-size", type=count, default=1024, help="0 skips the timing")
    parser.add_argument("--rows", type=count, default=3, help="how many lines to show")
    parser.add_argument("--epochs", type=count, default=4, help="0 skips the training")
    options = parser.parse_args(arguments)

    lines = read_lines(options.files)
    if not lines:
        sys.exit(f"There is no text in {', '.join(map(str, options.files))}.")
    print(f"Read {len(lines):,} lines. Normalizing to NFKC, with Unicode {rx.UNICODE_VERSION}.")
    if options.rows:
        show(lines[: options.rows])
    if options.batch_size:
        compare_speed(lines, options.batch_size)
    if options.epochs:
        train(lines, options.epochs)


if __name__ == "__main__":
    # A terminal that cannot show a script gets escapes instead.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
