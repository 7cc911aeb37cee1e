"""When the build turns CUDA on, and which TensorFlow it asks for, with stand-in tools."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from packaging.requirements import Requirement

from pip_package import probe
from pip_package.dependencies import Provider


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """machine(gpus, ...) gives the CUDA settings on such a machine."""

    def settings(gpus, *, choice="1", archs="", nvcc="13.0", driver="580.65.06"):
        tools = {}
        if gpus:
            tools["nvidia-smi"] = f"case $1 in *driver*) echo {driver};; *) printf '{gpus}';; esac"
        if nvcc:
            (tmp_path / "libcudart_static.a").touch()
            tools["nvcc"] = f"""case $1 in
                --version) echo 'Cuda compilation tools, release {nvcc}, V{nvcc}.88';;
                --list-gpu-arch) echo compute_75 compute_80 compute_100 compute_90;;
                *) echo '"-L{tmp_path}"' >&2;;
            esac"""
        for name, body in tools.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(shutil, "which", lambda name: name if name in tools else None)
        monkeypatch.setenv("RAGGED_EXT_CUDA", choice)
        monkeypatch.setenv("RAGGED_EXT_CUDA_ARCHS", archs)
        return probe.cuda_settings()

    return settings


def targets(settings):
    flags = settings["nvcc_flags"].split()
    codes = [flag.split(",code=")[1] for flag in flags if ",code=" in flag]
    assert bool(settings["nvcc"]) == bool(settings["cuda_runtime"]) == bool(codes)
    return codes


@pytest.mark.parametrize("choice", ["", "0"])
def test_gpu_kernels_are_built_only_on_request(machine, choice):
    assert targets(machine("9.0", choice=choice, archs="90")) == []


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [
        ("", ["sm_75", "sm_80", "sm_90", "compute_90"]),
        ("No devices were found", ["sm_75", "sm_80", "sm_90", "compute_90"]),
        ("9.0\\n8.0\\n9.0", ["sm_80", "sm_90", "compute_90"]),
        ("8.6", ["sm_80", "compute_80"]),
        ("12.0", ["sm_100", "compute_100"]),
    ],
)
def test_default_architectures(machine, gpus, expected):
    assert targets(machine(gpus)) == expected


@pytest.mark.parametrize(
    "archs",
    ["80,90", "8.0,9.0", "8.0;9.0", "sm_80, sm_90", "90a,80,90", "8.0 9.0+PTX", "80-real;90;"],
)
def test_spellings_of_architectures(machine, archs):
    assert targets(machine("7.5", archs=archs)) == ["sm_80", "sm_90", "compute_90"]


@pytest.mark.parametrize("word", ["hopper", "8", "8.", "8.0.1", "-80", "70", "8090"])
def test_an_architecture_that_cannot_be_built_is_named(machine, word):
    with pytest.raises(SystemExit, match=f"holds '{word}', .* 75, 80, 90, 100"):
        machine("", archs=f"80,{word}")


@pytest.mark.parametrize(
    ("gpus", "options", "message"),
    [
        ("9.0", {"driver": "575.57.08"}, "nvcc 13 needs driver 580 or newer, but this machine has"),
        ("9.0", {"driver": "575.57.08", "archs": "90"}, "needs driver 580"),
        ("8.0", {"driver": "470.256.02", "nvcc": "12.5"}, "nvcc 12 needs driver 525"),
        ("7.0", {}, "nvcc is too new for this machine's GPUs"),
    ],
)
def test_kernels_that_could_not_run_are_left_out(machine, capsys, gpus, options, message):
    assert targets(machine(gpus, **options)) == []
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_an_older_driver_serves_an_older_nvcc(machine):
    assert targets(machine("9.0", driver="535.104.05", nvcc="12.5")) == ["sm_90", "compute_90"]


@pytest.mark.parametrize(("choice", "message"), [("1", "nvcc is not on PATH"), ("yes", "0 or 1")])
def test_a_choice_that_cannot_be_met(machine, choice, message):
    with pytest.raises(SystemExit, match=message):
        machine("9.0", nvcc=None, choice=choice)


def test_venv_isolation_does_not_hide_the_users_tensorflow(tmp_path):
    isolated = tmp_path / "pip-build-env-test"
    venv.create(isolated, symlinks=True)

    environment = os.environ | {"PYTHONPATH": "", "RAGGED_EXT_CUDA": ""}
    printed = subprocess.check_output([isolated / "bin/python", probe.__file__], env=environment)
    assert Path(json.loads(printed)["tensorflow_include"]).samefile(tf.sysconfig.get_include())


@pytest.mark.parametrize("state", ["sdist", "wheel"])
def test_keras_without_ragged_ranks_is_excluded(monkeypatch, state):
    found = {"distribution": "tensorflow", "version": "2.22"}
    monkeypatch.setattr(probe, "find_tensorflow", lambda: found)
    provider = Provider()
    provider.build_state(state)
    required = map(Requirement, provider.dynamic_metadata({}, {})["dependencies"])
    [versions] = [each.specifier for each in required if each.name == "keras"]
    assert "3.10.0" not in versions
    assert keras.__version__ in versions


def test_a_wheel_requires_the_tensorflow_it_was_built_for(monkeypatch):
    found = {"distribution": "tensorflow-cpu", "version": "2.22"}
    monkeypatch.setattr(probe, "find_tensorflow", lambda: found)
    assert Provider().get_requires_for_dynamic_metadata({}) == []
    assert "tensorflow-cpu==2.22.*" in Provider().dynamic_metadata({}, {})["dependencies"]


def test_tensorflow_is_fetched_for_the_build_only_when_absent(monkeypatch):
    monkeypatch.setattr(probe, "find_tensorflow", lambda: None)
    assert probe.TENSORFLOW_REQUIREMENT in Provider().get_requires_for_dynamic_metadata({})
    with pytest.raises(SystemExit, match="pip install 'tensorflow"):
        Provider().dynamic_metadata({}, {})


def test_the_settings_are_tensorflows_own():
    found = probe.require_tensorflow()
    flags = {f"-I{found['include']}", *(f"-D{each}" for each in found["defines"].split())}
    assert flags == {flag for flag in tf.sysconfig.get_compile_flags() if flag[:2] in ("-I", "-D")}
    assert Path(found["library"]).parent.samefile(tf.sysconfig.get_lib())


def test_a_tensorflow_that_cannot_be_imported_yet_is_found(tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError")
    environment = os.environ | {"RAGGED_EXT_CUDA": ""}
    printed = subprocess.check_output(
        [sys.executable, probe.__file__], cwd=tmp_path, env=environment
    )
    assert json.loads(printed)["tensorflow_version"] == probe.TENSORFLOW
