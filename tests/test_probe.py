"""When the build turns CUDA on, and which TensorFlow it asks for, with stand-in tools."""

import shutil

import pytest

from pip_package import probe
from pip_package.dependencies import Provider


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """machine(gpus, has_nvcc, **environment) gives the CUDA settings on such a machine."""

    def settings(gpus, has_nvcc=True, **environment):
        tools = {"nvidia-smi": f"printf '{gpus}'"} if gpus else {}
        if has_nvcc:
            (tmp_path / "libcudart_static.a").touch()
            tools["nvcc"] = f"echo compute_75 compute_80 compute_90; echo '\"-L{tmp_path}\"' >&2"
        for name, body in tools.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(shutil, "which", lambda name: name if name in tools else None)
        for name in ("RAGGED_EXT_CUDA", "RAGGED_EXT_CUDA_ARCHS"):
            monkeypatch.setenv(name, environment.get(name, ""))
        return probe.cuda_settings()

    return settings


@pytest.mark.parametrize(
    ("gpus", "environment", "expected"),
    [
        ("", {}, []),
        ("No devices were found", {}, []),
        ("7.0", {}, []),
        ("9.0", {"RAGGED_EXT_CUDA": "0"}, []),
        ("9.0\\n8.0\\n9.0", {}, ["sm_80", "sm_90", "compute_90"]),
        ("12.0", {}, ["sm_90", "compute_90"]),
        ("", {"RAGGED_EXT_CUDA": "1"}, ["sm_75", "compute_75"]),
        ("9.0", {"RAGGED_EXT_CUDA_ARCHS": "80,75"}, ["sm_75", "sm_80", "compute_80"]),
    ],
)
def test_architectures(machine, gpus, environment, expected):
    settings = machine(gpus, **environment)
    flags = settings["nvcc_flags"].split()
    assert [flag.split(",code=")[1] for flag in flags if ",code=" in flag] == expected
    assert bool(settings["nvcc"]) == bool(settings["cuda_runtime"]) == bool(expected)


def test_a_gpu_without_nvcc_gets_the_cpu_build(machine):
    assert not machine("9.0", has_nvcc=False)["nvcc"]


@pytest.mark.parametrize(("choice", "message"), [("1", "nvcc is not on PATH"), ("yes", "0 or 1")])
def test_a_choice_that_cannot_be_met(machine, choice, message):
    with pytest.raises(SystemExit, match=message):
        machine("9.0", has_nvcc=False, RAGGED_EXT_CUDA=choice)


def test_a_wheel_requires_the_tensorflow_it_was_built_for(monkeypatch):
    found = {"distribution": "tensorflow-cpu", "version": "2.21"}
    monkeypatch.setattr(probe, "find_tensorflow", lambda: found)
    assert Provider().get_requires_for_dynamic_metadata({}) == []
    assert "tensorflow-cpu==2.21.*" in Provider().dynamic_metadata({}, {})["dependencies"]


def test_tensorflow_is_fetched_for_the_build_only_when_absent(monkeypatch):
    monkeypatch.setattr(probe, "find_tensorflow", lambda: None)
    assert probe.TENSORFLOW_REQUIREMENT in Provider().get_requires_for_dynamic_metadata({})
    with pytest.raises(SystemExit, match="pip install 'tensorflow"):
        Provider().dynamic_metadata({}, {})
