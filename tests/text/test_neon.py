"""Runs the scanner's native test for arm64, on any machine that can cross-compile and emulate."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMPILER, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"
SOURCES = [
    "tests/native/text_scanner_test.cc",
    "kernels/core/text/scanner.cc",
    "kernels/core/isa.cc",
]


@pytest.mark.skipif(
    not (shutil.which(COMPILER) and shutil.which(EMULATOR)),
    reason="needs the packages g++-aarch64-linux-gnu and qemu-user",
)
def test_neon_scanner(tmp_path):
    program = tmp_path / "scanner_test"
    flags = ["-std=c++17", "-O2", "-Wall", "-Werror", "-static", "-I."]
    subprocess.run([COMPILER, *flags, *SOURCES, "-o", program], cwd=ROOT, check=True)
    result = subprocess.run([EMULATOR, program], stdout=subprocess.PIPE, text=True, check=True)
    assert "neon passed" in result.stdout
