"""The question answering and language model examples, and their twins, against plain Python."""

import sys

import numpy as np
import pytest
import tensorflow as tf

from benchmarks import twins
from examples import language_model, question_answering
from examples.prepare_text import SPECIAL_TOKENS, make_tokenizer
from tests.ragged import reference

WORDS = ["Ærø", "ferry", "lands", "at", "noon", "Straße", "5", ",", "harbour", "мост"]
TOKENIZER = make_tokenizer([" ".join(WORDS)])
PAD, CLS, SEP = map(TOKENIZER.token_to_id, SPECIAL_TOKENS)


def texts(rng, count, longest):
    return ["", *(" ".join(rng.choice(WORDS, rng.integers(1, longest))) for _ in range(count - 1))]


def tokens_of(text):
    return list(
        zip(*(part.numpy().tolist() for part in TOKENIZER.tokenize_with_offsets(text)), strict=True)
    )


def plain_features(number, question, context, start, end):
    asked = [(id, 0, 0) for id, _, _ in tokens_of(question)][: question_answering.LONGEST_QUESTION]
    start, end, tokens = (
        len(context[:start].encode()),
        len(context[:end].encode()),
        tokens_of(context),
    )
    answer = [token for token in tokens if token[2] > start and token[1] < end]
    length = question_answering.LENGTH
    for window in reference.windows(tokens, length - 3 - len(asked), question_answering.STEP):
        row = [(CLS, 0, 0), *asked, (SEP, 0, 0), *window, (SEP, 0, 0)]
        is_whole, padding = answer and {*answer} <= {*window}, length - len(row)
        ids, starts, ends = map(list, zip(*row, *[(PAD, 0, 0)] * padding, strict=True))
        yield {
            "ids": ids,
            "starts": starts,
            "ends": ends,
            "mask": [True] * len(row) + [False] * padding,
            "segment_ids": [0] * (len(asked) + 2) + [1] * (len(window) + 1) + [0] * padding,
            "example": number,
            "first_token": row.index(answer[0]) if is_whole else 0,
            "last_token": row.index(answer[-1]) if is_whole else 0,
        }


@pytest.mark.parametrize("features", [question_answering.features, twins.question_features])
def test_question_answering(features):
    rng = np.random.default_rng(0)
    contexts = texts(rng, 20, 300)
    starts = [int(rng.integers(len(context) + 1)) for context in contexts]
    ends = [min(start + 80, len(context)) for start, context in zip(starts, contexts, strict=True)]
    batch = {
        "question": texts(rng, 20, 40)[::-1],
        "context": contexts,
        "start": starts,
        "end": ends,
    }
    rows = tf.data.Dataset.from_tensors(batch).map(features(TOKENIZER)).get_single_element()
    expected = [
        row
        for example in zip(range(20), *batch.values(), strict=True)
        for row in plain_features(*example)
    ]
    for name in expected[0]:
        assert rows[name].numpy().tolist() == [row[name] for row in expected], name
    found = question_answering.answers(
        tf.constant(contexts), rows, rows["first_token"], rows["last_token"]
    )
    answered = [
        (row["example"], text.decode())
        for row, text in zip(expected, found.numpy(), strict=True)
        if text
    ]
    assert len(answered) > 10
    assert all(contexts[i][starts[i] : ends[i]].strip() in text for i, text in answered)


@pytest.mark.parametrize("packed_rows", [language_model.packed_rows, twins.packed_rows])
def test_language_model(packed_rows):
    documents, length = texts(np.random.default_rng(0), 30, 700), language_model.LENGTH
    packed = (
        tf.data.Dataset.from_tensors(documents).map(packed_rows(TOKENIZER)).get_single_element()
    )
    ids = [[id for id, _, _ in tokens_of(document)] + [SEP] for document in documents]
    cells = [
        [(id, number, i) for number, piece in enumerate(row, 1) for i, id in enumerate(piece)]
        for row in reference.pack_examples(ids, length, best_fit=True)
    ]
    expected = [row + [(PAD, 0, 0)] * (length - len(row)) for row in cells]
    np.testing.assert_array_equal(
        np.stack([packed[name] for name in ("values", "segment_ids", "positions")], 2), expected
    )


def test_the_commands(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [""])
    question_answering.main()
    language_model.main(["--length=64"])
    printed = capsys.readouterr().out
    assert "are 'Ærøskøbing harbour'" in printed
    assert "rows of 64" in printed
