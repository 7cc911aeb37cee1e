"""Finds TensorFlow and CUDA. As a program, it prints the build settings for CMake and Bazel."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

TENSORFLOW = "2.22"
TENSORFLOW_REQUIREMENT = f"tensorflow=={TENSORFLOW}.*"
#: TensorFlow allows any NumPy, but fails to import with 2.6.
NUMPY_REQUIREMENT = "numpy<2.6"
KERAS_REQUIREMENT = "keras>=3.16"

_DEFAULT_ARCHITECTURES = (75, 80, 90)
#: The first Linux driver for each major version of CUDA.
_OLDEST_DRIVERS = {11: 450, 12: 525, 13: 580}
_NO_CUDA = {"nvcc": "", "nvcc_flags": "", "cuda_runtime": ""}

# It is not imported, which fails until pip has installed NUMPY_REQUIREMENT after the build.
_DESCRIBE_TENSORFLOW = """
import importlib.metadata, importlib.util, json, os
if spec := importlib.util.find_spec("tensorflow"):
    cpu_only = any(importlib.metadata.distributions(name="tensorflow_cpu"))
    name, folder = "tensorflow-cpu" if cpu_only else "tensorflow", os.path.dirname(spec.origin)
    print(json.dumps({
        "distribution": name,
        "version": ".".join(importlib.metadata.version(name).split(".")[:2]),
        "include": folder + "/include",
        "library": folder + "/libtensorflow_framework.so.2",
        "defines": "_GLIBCXX_USE_CXX11_ABI=1 EIGEN_MAX_ALIGN_BYTES=64",
    }))
"""


def _output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def _users_python() -> str:
    """The Python that pip installs for. With venv isolation, the build runs in another one."""
    prefix = Path(sys.prefix)
    if not prefix.name.startswith("pip-build-env-"):
        return sys.executable
    record = (prefix / "pyvenv.cfg").read_text()
    return str(re.findall(r"^command = (.+?) -m venv ", record, re.M)[0])


@functools.cache
def find_tensorflow() -> dict[str, str] | None:
    """Describes the user's TensorFlow, or else the one in pip's build environment."""
    # By default pip isolates a build through PYTHONPATH, which -E ignores.
    for python in ([_users_python(), "-E"], [sys.executable]):
        if printed := _output(*python, "-c", _DESCRIBE_TENSORFLOW):
            found: dict[str, str] = json.loads(printed.splitlines()[-1])
            if found["version"] != TENSORFLOW:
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


def _ask_driver(field: str) -> list[tuple[int, int]]:
    """For each GPU, the first two parts of a version number that nvidia-smi reports."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True).stdout
    return [
        (int(major), int(minor)) for major, minor in re.findall(r"^(\d+)\.(\d+)", listing, re.M)
    ]


def _driver_problem(nvcc: str) -> str | None:
    """The CUDA runtime is linked statically, and every kernel fails under an older driver."""
    release = re.search(r"release (\d+)\.", _output(nvcc, "--version"))
    drivers = _ask_driver("driver_version")
    if not release or not drivers:
        return None
    cuda, driver = int(release[1]), drivers[0][0]
    needed = max((first for major, first in _OLDEST_DRIVERS.items() if major <= cuda), default=0)
    if driver >= needed:
        return None
    return (
        f"nvcc {cuda} needs driver {needed} or newer, but this machine has {driver}. "
        "Update the driver, or put an older nvcc on PATH."
    )


def _requested_architectures(known: list[int]) -> set[int]:
    """Reads RAGGED_EXT_CUDA_ARCHS, in the spellings of nvcc, CMake and PyTorch."""
    requested = set()
    for word in re.findall(r"[^,;\s]+", os.environ.get("RAGGED_EXT_CUDA_ARCHS", "")):
        # The kernels use nothing that is special to 90a, so the plain architecture serves.
        parts = re.fullmatch(r"(?:sm_|compute_)?(\d+)\.?(\d)[af]?(?:\+PTX|-real|-virtual)?", word)
        if not parts or (architecture := int(parts[1] + parts[2])) not in known:
            sys.exit(
                f"RAGGED_EXT_CUDA_ARCHS holds {word!r}, which is not a compute capability that "
                f"this nvcc builds for: {', '.join(map(str, known))}."
            )
        requested.add(architecture)
    return requested


def _architectures(nvcc: str) -> list[int]:
    """Those requested, or else those that serve this machine's GPUs, or else the defaults."""
    known = sorted({*map(int, re.findall(r"\d+", _output(nvcc, "--list-gpu-arch")))})
    if requested := _requested_architectures(known):
        return sorted(requested)
    gpus = [10 * major + minor for major, minor in _ask_driver("compute_cap")]
    wanted = [gpu for gpu in gpus or _DEFAULT_ARCHITECTURES if gpu >= known[0]]
    return sorted({max(arch for arch in known if arch <= gpu) for gpu in wanted})


def _static_runtime(nvcc: str) -> Path:
    # nvcc may be a wrapper script, so ask it where its toolkit is.
    plan = subprocess.run([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True)
    settings = os.fsdecode(plan.stderr)
    folders = re.findall(r'-L([^"\s]+)', settings)
    folders += [f"{top}/lib" for top in re.findall(r"^#\$ TOP=(.*)$", settings, re.M)]
    for folder in folders:
        if (library := Path(folder, "libcudart_static.a")).exists():
            return library.resolve()
    sys.exit(f"{nvcc} has no libcudart_static.a. Install it, or unset RAGGED_EXT_CUDA.")


def _without_cuda(reason: str) -> dict[str, str]:
    print(f"Building without GPU kernels: {reason}", file=sys.stderr)
    return _NO_CUDA


def cuda_settings() -> dict[str, str]:
    """How to compile the GPU kernels. `nvcc` is empty in a build without them."""
    choice = os.environ.get("RAGGED_EXT_CUDA", "")
    if choice not in ("", "0", "1"):
        sys.exit(f"RAGGED_EXT_CUDA must be 0 or 1, not {choice!r}.")
    if choice != "1":
        return _NO_CUDA
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        sys.exit("RAGGED_EXT_CUDA is 1, but nvcc is not on PATH. Install the CUDA toolkit.")
    if not (architectures := _architectures(nvcc)):
        return _without_cuda("nvcc is too new for this machine's GPUs. Put an older one on PATH.")
    if problem := _driver_problem(nvcc):
        return _without_cuda(problem)
    flags = ["-std=c++17", "-O3", "-DNDEBUG", "--extended-lambda", "--expt-relaxed-constexpr"]
    flags += ["-Xcompiler=-fPIC,-fvisibility=hidden", "-Xfatbin=-compress-all"]
    flags += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in architectures]
    # The driver compiles this for newer GPUs.
    flags += [f"-gencode=arch=compute_{architectures[-1]},code=compute_{architectures[-1]}"]
    return {"nvcc": nvcc, "nvcc_flags": " ".join(flags), "cuda_runtime": str(_static_runtime(nvcc))}


if __name__ == "__main__":
    tensorflow = {f"tensorflow_{key}": value for key, value in require_tensorflow().items()}
    print(json.dumps(tensorflow | cuda_settings()))
