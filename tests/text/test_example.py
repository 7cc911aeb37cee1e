import pytest
import tensorflow as tf

from examples import prepare_text
from tests.text import reference

CLEAN = "ﬁrst line\nsecond\u2028line\n"


def test_the_whole_example(capsys):
    prepare_text.main(["--rows", "1", "--epochs", "1"])
    printed = capsys.readouterr().out
    assert "after   <s> | The | first | office |" in printed
    assert "[  9: 13]  oﬃce  ->  office" in printed
    assert "times as fast" in printed and "accuracy" in printed


def test_the_model_learns():
    assert prepare_text.train(prepare_text.read_lines([prepare_text.SAMPLE]), epochs=4) > 0.9


def test_equals_the_stock_pipeline(data_dir):
    lines = tf.constant(reference.paragraphs(data_dir)[::5])
    ours, stock = prepare_text.pipeline(lines, 500), prepare_text.stock_pipeline(lines, 500)
    assert [batch.to_list() for batch in ours] == [batch.to_list() for batch in stock]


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
