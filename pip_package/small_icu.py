"""Copies ICU's common library, cutting its 30 MB of data down to what normalization reads."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

#: NFC, NFD and the character properties are built into the library itself.
KEPT_DATA = {"nfkc.nrm", "nfkc_cf.nrm"}
OLDEST_UNICODE = 16


def _define(header: Path, name: str) -> int:
    [number] = re.findall(rf'#define {name} "?(\d+)', header.read_text())
    return int(number)


def make_small_icu(prefix: Path, target: Path) -> None:
    """Makes `target` a prefix like `prefix`. Needs ICU's icupkg and genccode, of any version."""
    headers = prefix / "include" / "unicode"
    unicode = _define(headers / "uchar.h", "U_UNICODE_VERSION")
    if unicode < OLDEST_UNICODE:
        sys.exit(f"The ICU in {prefix} has Unicode {unicode}; a wheel needs {OLDEST_UNICODE}.")
    major = _define(headers / "uvernum.h", "U_ICU_VERSION_MAJOR_NUM")

    libraries = target / "lib"
    shutil.copytree(headers, target / "include" / "unicode")
    libraries.mkdir()
    shutil.copy(prefix / "lib" / f"libicuuc.so.{major}", libraries)
    data = f"libicudata.so.{major}"
    _cut_data(prefix.resolve() / "lib" / data, libraries.resolve() / data, major)
    for name in ("libicuuc.so", "libicudata.so"):
        (libraries / name).symlink_to(f"{name}.{major}")


def _cut_data(source: Path, target: Path, major: int) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> str:
            return subprocess.check_output(command, cwd=folder, text=True)

        # The library's read-only section is one ICU data package.
        package = f"icudt{major}l.dat"
        run("objcopy", "-O", "binary", "--only-section=.rodata", source, package)
        unused = set(run("icupkg", "--list", package).split()) - KEPT_DATA
        Path(folder, "unused.txt").write_text("\n".join(sorted(unused)))
        run("icupkg", "--remove", "unused.txt", package)
        run("genccode", "--assembly", "gcc", "-e", f"icudt{major}", "-f", "data", package)
        run("cc", "-shared", f"-Wl,-soname,{target.name}", "-o", target, "data.S")
