"""Runs the examples in the README, the docs and the docstrings."""

import doctest
from pathlib import Path

import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if ">>>" in page.read_text("utf-8")
]
FUNCTIONS = [name for name in rx.__all__ if callable(getattr(rx, name))]


def assert_examples_pass(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_examples_pass(page.read_text("utf-8"), page.name, {})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_documented(name):
    assert any(name in page.read_text("utf-8") for page in PAGES)
    assert_examples_pass(getattr(rx, name).__doc__, name, {"rx": rx, "tf": tf})
