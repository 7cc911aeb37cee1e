"""Runs the examples in the README, the docs and the docstrings."""

import doctest
import inspect
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    # The reference's examples run as docstrings.
    if ">>>" in page.read_text("utf-8") and page.name != "api.md"
]
PUBLIC = [
    member
    for module in (rx, rx.layers)
    for name in module.__all__
    if callable(member := getattr(module, name))
]


def assert_examples_pass(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_examples_pass(page.read_text("utf-8"), page.name, {})


@pytest.mark.parametrize("member", PUBLIC, ids=lambda member: member.__qualname__)
def test_docstring(member, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(member)
    arguments = ["Args:"] if inspect.signature(member).parameters else []
    missing = [
        part for part in ("Examples:", ">>>", *arguments, "Returns:", "Raises:") if part not in text
    ]
    assert not missing
    assert_examples_pass(text, member.__name__, {"rx": rx, "tf": tf, "keras": keras, "np": np})
