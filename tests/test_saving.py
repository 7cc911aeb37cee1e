"""Models saved now, and those that each release saved, load in a new process."""

import re
import subprocess
import sys
import zipfile

import pytest

import tensorflow_ragged_ext as rx
from tests.golden.generate import GOLDEN, generate

RELEASES = sorted(path.parent for path in GOLDEN.glob("*/outputs.npz"))


def replay_in_a_new_process(*folders):
    command = [sys.executable, "-m", "tests.golden.replay", *folders]
    assert subprocess.check_output(command, text=True).count("tensors match") == len(folders) > 0


@pytest.fixture(scope="module")
def saved_now(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    generate(folder)
    return folder


def test_models_saved_now(saved_now):
    replay_in_a_new_process(saved_now)


def test_golden_models():
    replay_in_a_new_process(*RELEASES)


def test_saved_models_hold_every_op(saved_now):
    registered = {name.title().replace("_", "").lower() for name in vars(rx._core.library.ops)}
    saved = b"".join(
        (each / "every_op/saved_model.pb").read_bytes() for each in [*RELEASES, saved_now]
    )
    used = {name.decode().lower() for name in re.findall(rb"RaggedExt>([A-Za-z]+)", saved)}
    # That op only carries a constant to Python, and is never part of a graph.
    assert registered - used == {"unicodeversion"}


def test_the_portable_model_holds_none(saved_now):
    assert b"RaggedExt>" not in (saved_now / "portable/saved_model.pb").read_bytes()


def test_saved_models_hold_every_layer(saved_now):
    config = zipfile.Path(saved_now / "every_layer.keras", "config.json").read_text()
    assert set(re.findall(r"RaggedExt>([A-Z]\w+)", config)) == {"Function", *rx.layers.__all__}
