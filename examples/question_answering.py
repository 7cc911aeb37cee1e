"""Prepares questions for an extractive model, and turns its predicted spans back into raw text.

A context that is too long for one row is cut into overlapping windows. Each is packed with the
question, and labelled with the answer's token positions, or with 0 if it lacks part of the answer.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples.prepare_text import SPECIAL_TOKENS, make_tokenizer, read_tokenizer

LENGTH, STEP, LONGEST_QUESTION = 128, 64, 24
_BOUNDS = ("start", "end")
#: Takes a batch of `question`, `context`, and the answer's `start` and `end` in characters.
Step = Callable[[dict[str, tf.Tensor]], dict[str, tf.Tensor]]


def features(tokenizer: rx.WordPieceTokenizer, length: int = LENGTH, step: int = STEP) -> Step:
    """Gives a row for each window, with the number of its `example` in the batch."""
    pad, first, separator = ({"ids": tokenizer.token_to_id(token)} for token in SPECIAL_TOKENS)
    longest_question = min(LONGEST_QUESTION, length - 3 - step)

    def prepare(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        question = rx.slice_rows(tokenizer.tokenize(batch["question"]), stop=longest_question)
        ids, starts, ends = tokenizer.tokenize_with_offsets(batch["context"])
        characters = tf.stack([batch[name] for name in _BOUNDS], 1)
        answer = tf.unstack(rx.char_to_byte_offsets(batch["context"], characters), 2, 1)
        sizes = length - 3 - question.row_lengths()
        windows = rx.windows({"ids": ids, "starts": starts, "ends": ends}, sizes, step)
        whole = rx.find_token_spans(starts, ends, *answer)
        each = dict(zip(_BOUNDS, answer, strict=True))
        each |= {
            "example": rx.positions(sizes),
            "question": question,
            "tokens": whole.stop - whole.first,
        }
        each = rx.repeat(each, windows["ids"].row_lengths(), 0)
        segments = [
            {"ids": each["question"]},
            {name: rows.values for name, rows in windows.items()},
        ]
        packed = rx.pack(
            segments, length, start=first, separator=separator, end=separator, pad_value=pad
        )
        found = rx.find_token_spans(
            packed.values["starts"], packed.values["ends"], each["start"], each["end"]
        )
        is_whole = (found.first >= 0) & (found.stop - found.first == each["tokens"])
        return {
            **packed.values,
            "mask": packed.mask,
            "segment_ids": packed.segment_ids,
            "example": each["example"],
            "first_token": tf.where(is_whole, found.first, 0),
            "last_token": tf.where(is_whole, found.stop - 1, 0),
        }

    return prepare


def answers(
    contexts: tf.Tensor, rows: dict[str, tf.Tensor], first: tf.Tensor, last: tf.Tensor
) -> tf.Tensor:
    """The raw text from token `first` to token `last` of each row."""
    starts, ends = rx.take_along_axis(rows["starts"], first), rx.take_along_axis(rows["ends"], last)
    return rx.substr(rx.gather(contexts, rows["example"]), starts, ends)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vocabulary", type=Path, help="a model's vocab.txt or tokenizer.json")
    parser.add_argument("--lowercase", action="store_true", help="for an uncased vocab.txt")
    options = parser.parse_args()
    question, answer = "Where does the Ærø ferry land?", "Ærøskøbing harbour"
    context = (
        "The ferry leaves Svendborg six times a day. It passes three small islands, and after "
        f"about 75 minutes it lands at {answer}, a short walk from the old town."
    )
    if options.vocabulary:
        tokenizer = read_tokenizer(options.vocabulary, options.lowercase)
    else:
        tokenizer = make_tokenizer([question, context], options.lowercase)
    start = context.index(answer)
    example = {"question": question, "context": context, "start": start, "end": start + len(answer)}
    batches = tf.data.Dataset.from_tensors(example).batch(1)
    rows = batches.map(features(tokenizer, length=32, step=10)).get_single_element()
    texts = answers(tf.constant([context]), rows, rows["first_token"], rows["last_token"])
    for i, text in enumerate(texts.numpy()):
        tokens = f"{rows['first_token'][i]} to {rows['last_token'][i]}"
        print(f"Window {i}: " + (f"tokens {tokens} are {text.decode()!r}" if text else "no answer"))


if __name__ == "__main__":
    main()
