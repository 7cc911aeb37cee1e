"""Builds an sdist, and a manylinux wheel that bundles ICU with only the data it needs."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pip_package.small_icu import make_small_icu

ROOT = Path(__file__).parents[1]
MAX_CPU_WHEEL_BYTES = 5_000_000


def _run_module(*arguments: str | Path, **environment: str) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True, env=os.environ | environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--icu", type=Path, required=True, help="the prefix of ICU 76 or newer")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    # A wheel is for other machines, so this machine's GPU does not decide what goes in.
    cuda = os.environ.get("RAGGED_EXT_CUDA") or "0"

    # A fixed folder lets ccache reuse objects.
    work = ROOT / "build" / "wheel"
    shutil.rmtree(work, ignore_errors=True)
    make_small_icu(options.icu, work / "icu")
    with tempfile.TemporaryDirectory() as plain:
        # Isolation would hide this environment's TensorFlow.
        build = ["build", "--no-isolation", str(ROOT)]
        _run_module(*build, "--sdist", "--outdir", options.out)
        settings = [f"-Cbuild-dir={work}", f"-Ccmake.define.ICU_ROOT={work / 'icu'}"]
        _run_module(*build, "--wheel", "--outdir", plain, *settings, RAGGED_EXT_CUDA=cuda)
        repair = ["repair", "--exclude", "libtensorflow_framework.so.2", "-w", str(work)]
        _run_module("auditwheel", *repair, *Path(plain).glob("*.whl"))

    [wheel] = work.glob("*.whl")
    size = wheel.stat().st_size
    if cuda == "0" and size > MAX_CPU_WHEEL_BYTES:
        sys.exit(f"{wheel} has {size:,} bytes, over the limit of {MAX_CPU_WHEEL_BYTES:,}.")
    print(f"Wrote {shutil.copy(wheel, options.out)} ({size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
