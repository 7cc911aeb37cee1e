"""The Unicode Consortium's own test files."""

import pytest
import tensorflow as tf
import tensorflow_text

import tensorflow_ragged_ext as rx
from tests.text.reference import STANDARD_FORMS, decoded, every_offset, to_list, unknown_to_icu

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


@pytest.fixture(scope="module")
def unicode_dir(data_dir):
    if data_dir is None:
        pytest.skip("RAGGED_EXT_DATA does not name the folder with unicode/")
    return data_dir / "unicode"


@pytest.fixture(scope="module")
def columns(unicode_dir):
    """The source, NFC, NFD, NFKC and NFKD columns of NormalizationTest.txt."""
    unknown = unknown_to_icu()
    rows = [list(map(parse, row[:5])) for row in fields(unicode_dir / "NormalizationTest.txt")]
    known = [row for row in rows if unknown.isdisjoint("".join(row))]
    assert len(known) > 18_000
    return [list(column) for column in zip(*known, strict=True)]


def fields(path):
    lines = (line.partition("#")[0] for line in path.read_text("utf-8").splitlines())
    return [[field.strip() for field in line.split(";")] for line in lines if ";" in line]


def parse(field):
    return "".join(chr(int(code, 16)) for code in field.split())


@pytest.mark.parametrize(
    ("form", "expected"),
    {"NFC": "11133", "NFD": "22244", "NFKC": "33333", "NFKD": "44444"}.items(),
)
def test_normalization_test_file(columns, form, expected):
    for source, index in zip(columns, expected, strict=True):
        assert decoded(rx.normalize_utf8(source, form)) == columns[int(index)]


def test_characters_that_the_file_leaves_out_stay(columns):
    listed = set(columns[0])
    others = tf.constant(["|".join(c for c in CHARACTERS if c not in listed)])
    for form in STANDARD_FORMS:
        assert bool(rx.normalize_utf8(others, form) == others)


def test_case_folding_of_every_code_point(unicode_dir):
    folded, unknown = {}, unknown_to_icu()
    for codes, name, *mapping in fields(unicode_dir / "DerivedNormalizationProps.txt"):
        if name == "NFKC_CF":
            first, _, last = codes.partition("..")
            for code in range(int(first, 16), int(last or first, 16) + 1):
                folded[chr(code)] = parse(mapping[0])
    # Reserved default ignorables fold to nothing in every version.
    known = [c for c in CHARACTERS if c not in unknown or not folded.get(c)]
    known = [c for c in known if unknown.isdisjoint(folded.get(c, ""))]
    assert len(known) > len(CHARACTERS) - 500
    assert decoded(rx.case_fold_utf8(known)) == [folded.get(c, c) for c in known]


@pytest.mark.parametrize("form", STANDARD_FORMS)
def test_offsets_equal_tf_texts(columns, form):
    strings = tf.constant([text for column in columns[::2] for text in column])
    output, ours = rx.normalize_utf8_with_offsets_map(strings, form)
    expected, theirs = tensorflow_text.normalize_utf8_with_offsets_map(strings, form)
    # TF Text has its own version of Unicode, which may lack some of the characters.
    offsets = every_offset(output)
    differs = rx.find_source_offsets(ours, offsets) != tensorflow_text.find_source_offsets(
        theirs, offsets
    )
    assert int(tf.math.count_nonzero(output != expected)) < 500
    assert to_list(strings[tf.reduce_any(differs, 1) & (output == expected)]) == []
