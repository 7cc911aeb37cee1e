"""Finds TensorFlow and CUDA. As a program, it prints the build settings for CMake and Bazel."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

_MINORS = range(20, 23)
SUPPORTED_TENSORFLOW = tuple(f"2.{minor}" for minor in _MINORS)
TENSORFLOW_REQUIREMENT = f"tensorflow>=2.{_MINORS.start},<2.{_MINORS.stop}"
#: These TensorFlows allow any NumPy, but fail to import with 2.6.
NUMPY_REQUIREMENT = "numpy<2.6"

_DESCRIBE_TENSORFLOW = """
import importlib.metadata, importlib.util, json
if importlib.util.find_spec("tensorflow"):
    import tensorflow as tf
    cpu_only = any(importlib.metadata.distributions(name="tensorflow_cpu"))
    print(json.dumps({
        "distribution": "tensorflow-cpu" if cpu_only else "tensorflow",
        "version": ".".join(tf.__version__.split(".")[:2]),
        "include": tf.sysconfig.get_include(),
        "library": tf.sysconfig.get_lib() + "/libtensorflow_framework.so.2",
        "defines": " ".join(f[2:] for f in tf.sysconfig.get_compile_flags() if f[:2] == "-D"),
    }))
"""


def _output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


@functools.cache
def find_tensorflow() -> dict[str, str] | None:
    """Describes the user's TensorFlow, or else the one in pip's build environment."""
    # pip isolates a build through PYTHONPATH, which -E ignores.
    for options in (["-E"], []):
        if printed := _output(sys.executable, *options, "-c", _DESCRIBE_TENSORFLOW):
            found: dict[str, str] = json.loads(printed.splitlines()[-1])
            if found["version"] not in SUPPORTED_TENSORFLOW:
                sys.exit(
                    f"TensorFlow {found['version']} is not supported. "
                    f"Run: pip install '{TENSORFLOW_REQUIREMENT}'"
                )
            return found
    return None


def require_tensorflow() -> dict[str, str]:
    return find_tensorflow() or sys.exit(
        f"{sys.executable} has no TensorFlow. Run: pip install '{TENSORFLOW_REQUIREMENT}'"
    )


def _installed_gpus() -> list[int]:
    """The compute capability of each GPU, such as 90."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True).stdout
    return [int(major + minor) for major, minor in re.findall(r"^(\d+)\.(\d)$", listing, re.M)]


def _architectures(nvcc: str, forced: bool) -> list[int]:
    """What to compile for: nothing, unless nvcc can serve a GPU here or CUDA is forced."""
    gpus = _installed_gpus()
    known = [int(number) for number in re.findall(r"\d+", _output(nvcc, "--list-gpu-arch"))]
    usable = {max(arch for arch in known if arch <= gpu) for gpu in gpus if gpu >= min(known)}
    if not usable and not forced:
        return []
    chosen = re.findall(r"\d+", os.environ.get("RAGGED_EXT_CUDA_ARCHS", ""))
    return sorted(map(int, chosen)) or sorted(usable) or [75]


def _static_runtime(nvcc: str) -> Path:
    # nvcc may be a wrapper script, so ask it where its toolkit is.
    plan = subprocess.run([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True)
    settings = os.fsdecode(plan.stderr)
    folders = re.findall(r'-L([^"\s]+)', settings)
    folders += [f"{top}/lib" for top in re.findall(r"^#\$ TOP=(.*)$", settings, re.M)]
    for folder in folders:
        if (library := Path(folder, "libcudart_static.a")).exists():
            return library.resolve()
    sys.exit(f"{nvcc} has no libcudart_static.a. Install it, or set RAGGED_EXT_CUDA=0.")


def cuda_settings() -> dict[str, str]:
    """How to compile the GPU kernels. `nvcc` is empty in a build without them."""
    choice = os.environ.get("RAGGED_EXT_CUDA", "")
    if choice not in ("", "0", "1"):
        sys.exit(f"RAGGED_EXT_CUDA must be 0 or 1, not {choice!r}.")
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if choice == "1" and not nvcc:
        sys.exit("RAGGED_EXT_CUDA is 1, but nvcc is not on PATH. Install the CUDA toolkit.")
    if choice == "0" or not nvcc or not (architectures := _architectures(nvcc, choice == "1")):
        return {"nvcc": "", "nvcc_flags": "", "cuda_runtime": ""}
    flags = ["-std=c++17", "-O3", "-DNDEBUG", "--extended-lambda", "--expt-relaxed-constexpr"]
    flags += ["-Xcompiler=-fPIC,-fvisibility=hidden", "-Xfatbin=-compress-all"]
    flags += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in architectures]
    # The driver compiles this for newer GPUs.
    flags += [f"-gencode=arch=compute_{architectures[-1]},code=compute_{architectures[-1]}"]
    return {"nvcc": nvcc, "nvcc_flags": " ".join(flags), "cuda_runtime": str(_static_runtime(nvcc))}


if __name__ == "__main__":
    tensorflow = {f"tensorflow_{key}": value for key, value in require_tensorflow().items()}
    print(json.dumps(tensorflow | cuda_settings()))
