"""Turns documents into full rows of ids for a language model, with segment ids and positions."""

import argparse
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples.prepare_text import (
    SAMPLE,
    pipeline,
    read_inputs,
)

LENGTH = 512
Step = Callable[[tf.Tensor], dict[str, tf.Tensor]]


def packed_rows(tokenizer: rx.WordPieceTokenizer, length: int = LENGTH) -> Step:
    """Each document ends with [SEP]. Attention should stay within a segment id."""
    pad, end = map(tokenizer.token_to_id, ("[PAD]", "[SEP]"))

    def prepare(documents: tf.Tensor) -> dict[str, tf.Tensor]:
        ids = rx.concat(tokenizer.tokenize(documents), 1, append=end)
        return rx.pack_examples(ids, length, pad_value=pad)._asdict()

    return prepare


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[SAMPLE], help="one document a line")
    parser.add_argument("--vocabulary", type=Path, help="a model's vocab.txt or tokenizer.json")
    parser.add_argument("--lowercase", action="store_true", help="for an uncased vocab.txt")
    parser.add_argument("--length", type=int, default=LENGTH, help="positions in each row")
    options = parser.parse_args(arguments)
    if options.length < 1:
        parser.error("--length must be at least 1")
    lines, tokenizer = read_inputs(options)
    rows = used = 0
    for batch in pipeline(tf.constant(lines), 1024, packed_rows(tokenizer, options.length)):
        rows += len(batch["values"])
        used += int(rx.reduce_sum(batch["segment_ids"] > 0))
    print(
        f"{len(lines):,} documents, {used:,} tokens: {rows:,} rows of {options.length}, "
        f"{used / rows / options.length:.1%} full"
    )


if __name__ == "__main__":
    main()
