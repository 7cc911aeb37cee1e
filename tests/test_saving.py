"""Models saved now, and those that each release saved, load in a new process."""

import re
import subprocess
import sys
import zipfile

import tensorflow_ragged_ext as rx
from tests.golden.generate import GOLDEN, generate

RELEASES = sorted(path.parent for path in GOLDEN.glob("*/outputs.npz"))


def replay_in_a_new_process(*folders):
    command = [sys.executable, "-m", "tests.golden.replay", *folders]
    assert subprocess.check_output(command, text=True).count("tensors match") == len(folders) > 0


def test_models_saved_now(tmp_path):
    generate(tmp_path)
    replay_in_a_new_process(tmp_path)


def test_golden_models():
    replay_in_a_new_process(*RELEASES)


def test_golden_models_hold_every_op():
    registered = {name for name in vars(rx._core.library.ops) if name.startswith("RaggedExt_")}
    saved = b"".join((folder / "every_op/saved_model.pb").read_bytes() for folder in RELEASES)
    used = {f"RaggedExt_{name.decode()}" for name in re.findall(rb"RaggedExt>([A-Za-z]+)", saved)}
    # That op only carries a constant to Python, and is never part of a graph.
    assert registered - used == {"RaggedExt_UnicodeVersion"}


def test_golden_models_hold_every_layer():
    configs = [zipfile.Path(folder / "every_layer.keras", "config.json") for folder in RELEASES]
    used = re.findall(r"RaggedExt>(\w+)", "".join(config.read_text() for config in configs))
    assert set(used) == set(rx.layers.__all__)
