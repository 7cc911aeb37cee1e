"""A library that cannot load says what to run."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from tensorflow_ragged_ext._core import library


def edited_library(folder, old, new):
    original = library._find().read_bytes()
    assert old in original
    path = folder / "edited.so"
    path.write_bytes(original.replace(old, new))
    return path


@pytest.mark.parametrize("running", ["2.19.1", "2.2.0", "3.22.0"])
def test_another_tensorflow_is_refused_before_loading(monkeypatch, running):
    monkeypatch.setattr(tf, "__version__", running)
    monkeypatch.delattr(tf, "load_op_library")
    with pytest.raises(ImportError, match=rf"built for TensorFlow 2\.2.*{running}.*pip install"):
        library.load(library._find())


def test_missing_icu(tmp_path):
    with pytest.raises(ImportError, match=r"libicuxx.*apt-get install libicu-dev"):
        library.load(edited_library(tmp_path, b"libicuuc", b"libicuxx"))


def test_missing_symbol(tmp_path):
    with pytest.raises(ImportError, match=r"undefined symbol.*pip install --force-reinstall"):
        library.load(edited_library(tmp_path, b"15OpKernelContext", b"15OpKernelConteXt"))


def test_empty_file(tmp_path):
    (tmp_path / "empty.so").touch()
    with pytest.raises(ImportError, match=r"damaged.*pip install"):
        library.load(tmp_path / "empty.so")


def test_source_folder_that_was_never_built(tmp_path):
    package = Path(library.__file__).parents[1]
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("*.so"))
    command = [sys.executable, "-c", f"import {package.name}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "no compiled library. Run scripts/setup" in result.stderr


@pytest.mark.parametrize(
    "order", ["tensorflow_text, tensorflow_ragged_ext", "tensorflow_ragged_ext, tensorflow_text"]
)
def test_loads_beside_tf_text(order):
    pytest.importorskip("tensorflow_text")
    program = f"""
import {order}
for library in ({order}):
    assert library.normalize_utf8(["\\ufb01"]).numpy().tolist() == [b"fi"]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
