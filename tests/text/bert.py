"""BERT's tokenizer in plain Python, and Hugging Face's as a peer."""

import string
import unicodedata

import pytest
import tokenizers
from hypothesis import strategies as st

from benchmarks import vocabularies
from tests.text.reference import WHITE_SPACE

#: A vocabulary with an id for "[UNK]" that is not 0.
SMALL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "un", "##able", "##b", "a", "cafe", "##s", "!", "中"]

LETTERS = [*"abeéяσ", "\u1112", "\u1161", "\U00010428"]
OTHERS = [
    *"AÉЯİΣß½한하\U00010400😀",
    *"#!$-≠«。中豈\U00020000\U0002b820\U0002f800",
    *"\t\n\r\xa0\u2028\u3000",
    *"\0\x0b\x1f\x7f\x85\xad\u200d\ue000\ufeff\ufffd\U000e0041\u0378",
    *"\u0301\u0323\u034f\u0345\u093e\u094d\u0ccb\u0f73\u3099\U000e0100",
]
#: Marks that stripping keeps and decomposing sorts, which only the peer does too.
SORTED_MARKS = [*"\u1b44\u302e\U0001d165\U0001d16d\U0001d160"]


def texts(more=()):
    pieces = [*LETTERS * 4, *"ab " * 8, *OTHERS, *more, "ab" * 30]
    return st.lists(st.sampled_from(pieces), max_size=40).map("".join)


@st.composite
def settings(draw, more=()):
    """A tokenizer's arguments. Most letters are tokens, so that most words can be spelled."""
    suffix = draw(st.sampled_from(["##", "##", "", "b", "▁"]))
    letters = [*LETTERS, *more, *"!#中=i"]
    words = draw(st.lists(st.text("abe", min_size=2, max_size=5), max_size=12))
    tokens = [prefix + word for word in letters + words for prefix in ("", suffix)]
    missing = draw(st.sets(st.sampled_from(tokens), max_size=8))
    return {
        "vocabulary": ["", "<?>", *(token for token in tokens if token not in missing)],
        "lowercase": draw(st.booleans()),
        "strip_accents": draw(st.none() | st.booleans()),
        "unknown_token": "<?>",
        "suffix_indicator": suffix,
        "max_chars_per_word": draw(st.sampled_from([100, 100, 4, 1])),
    }


def _stands_alone(letter):
    is_ideograph = unicodedata.name(letter, "").startswith("CJK") and letter != "\U0002b820"
    return is_ideograph or letter in string.punctuation or unicodedata.category(letter)[0] == "P"


def _words(text, lowercase, strip_accents):
    """Each word as a list of (letter, start, end)."""
    words, end = [[]], 0
    for raw in text:
        start, end = end, end + len(raw.encode())
        is_control = unicodedata.category(raw) in ("Cc", "Cf", "Co") and raw not in "\t\n\r"
        if is_control or raw == "\ufffd":
            continue
        parts = raw
        if strip_accents:
            parts = [
                c for c in unicodedata.normalize("NFD", raw) if unicodedata.category(c) != "Mn"
            ]
        for letter in "".join(part.lower() if lowercase else part for part in parts):
            if letter in WHITE_SPACE:
                words.append([])
            elif _stands_alone(letter):
                words += [[(letter, start, end)], []]
            else:
                words[-1].append((letter, start, end))
    return filter(None, words)


def _pieces(word, ids, suffix):
    """The longest token at each step, or None if some step has none."""
    pieces = []
    while word:
        for size in range(len(word), 0, -1):
            token = (suffix if pieces else "") + "".join(letter for letter, _, _ in word[:size])
            if token in ids:
                break
        else:
            return None
        pieces.append((ids[token], word[0][1], word[size - 1][2]))
        word = word[size:]
    return pieces


def tokenize(text, options):
    """Returns (id, start, end) for each token."""
    ids = {token: id for id, token in enumerate(options["vocabulary"])}
    lowercase, strip_accents = options["lowercase"], options["strip_accents"]
    tokens = []
    for word in _words(text, lowercase, lowercase if strip_accents is None else strip_accents):
        fits = len(word) <= options["max_chars_per_word"]
        unknown = [(ids[options["unknown_token"]], word[0][1], word[-1][2])]
        tokens += (fits and _pieces(word, ids, options["suffix_indicator"])) or unknown
    return tokens


def make_peer(options):
    peer = tokenizers.Tokenizer(
        tokenizers.models.WordPiece(
            {token: id for id, token in enumerate(options["vocabulary"])},
            unk_token=options["unknown_token"],
            continuing_subword_prefix=options["suffix_indicator"],
            max_input_chars_per_word=options["max_chars_per_word"],
        )
    )
    peer.normalizer = tokenizers.normalizers.BertNormalizer(
        lowercase=options["lowercase"], strip_accents=options["strip_accents"]
    )
    peer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    peer.decoder = tokenizers.decoders.WordPiece(options["suffix_indicator"], cleanup=False)
    return peer


def files_of(model):
    """The folder with a published model's vocab.txt and tokenizer.json."""
    return vocabularies.download(model) or pytest.skip(f"{model} cannot be downloaded")


def as_triples(ids, starts, ends):
    rows = zip(ids.to_list(), starts.to_list(), ends.to_list(), strict=True)
    return [list(zip(*row, strict=True)) for row in rows]
