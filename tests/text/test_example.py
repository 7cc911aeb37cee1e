import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples import prepare_text
from tests.text import bert

CLEAN = "ﬁrst line\nsecond\u2028line\n"


def test_the_whole_example(capsys):
    prepare_text.main(["--rows", "1", "--epochs", "1"])
    printed = capsys.readouterr().out
    assert "oﬃce  <-  [11:17] oﬃce" in printed
    assert "times as fast" in printed and "accuracy" in printed


def test_the_model_learns():
    lines = prepare_text.read_lines([prepare_text.SAMPLE])
    assert prepare_text.train(prepare_text.make_tokenizer(lines), lines, epochs=6) > 0.9


@pytest.mark.parametrize("make", [prepare_text.bert_inputs, prepare_text.stock_bert_inputs])
def test_both_pipelines_give_bert_inputs(make):
    step = make(rx.WordPieceTokenizer([*bert.SMALL, "", ""], lowercase=True), 5)
    [batch] = prepare_text.pipeline(tf.constant(["", "Cafés", "unable! a"]), 3, step)
    assert {name: part.numpy().tolist() for name, part in batch.items()} == {
        "ids": [[2, 3, 0, 0, 0], [2, 8, 9, 3, 0], [2, 4, 5, 10, 3]],
        "mask": [[1, 1, 0, 0, 0], [1, 1, 1, 1, 0], [1, 1, 1, 1, 1]],
        "starts": [[0, 0, 0, 0, 0], [0, 0, 5, 0, 0], [0, 0, 2, 6, 0]],
        "ends": [[0, 0, 0, 0, 0], [0, 5, 6, 0, 0], [0, 2, 6, 7, 0]],
    }


def test_takes_a_vocabulary(tmp_path, capsys):
    (tmp_path / "text").write_text("Cafés x", "utf-8")
    vocabulary = tmp_path / "vocab.txt"
    arguments = [str(tmp_path / "text"), f"--vocabulary={vocabulary}", "--lowercase"]
    with pytest.raises(SystemExit, match=r"Cannot read .*vocab\.txt"):
        prepare_text.main(arguments)
    vocabulary.write_text("[UNK]\n[PAD]\n", "utf-8")
    with pytest.raises(SystemExit, match=r"'\[CLS\]' is not in the vocabulary"):
        prepare_text.main(arguments)
    vocabulary.write_text("\n".join(bert.SMALL), "utf-8")
    prepare_text.main([*arguments, "--batch-size=0", "--epochs=0"])
    printed = capsys.readouterr().out
    assert "3 tokens, 1 of them unknown" in printed and "8  cafe  <-  [0:5] Café" in printed


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n \n"),
        CLEAN.rstrip(),
    ],
)
def test_reads_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_bytes(saved.encode())
    lines = prepare_text.read_lines([tmp_path / "text", tmp_path / "empty", tmp_path / "text"])
    assert lines == ["ﬁrst line", "second\u2028line"] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\r\n", "There is no text in"),
        ("café".encode("cp1252"), r"is not UTF-8 \(at byte 3\)"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
        (None, "Cannot read .*: No such file"),
    ],
)
def test_says_what_is_wrong_with_a_file(content, message, tmp_path):
    if content is not None:
        (tmp_path / "text").write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        prepare_text.main([str(tmp_path / "text")])
