"""Includes and imports point one way, and an op family has one name everywhere."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "tensorflow_ragged_ext"
#: A file may use its own layer and those after it, but none that shares a line with its own.
CPP_LAYERS = [
    ["kernels/ragged/", "kernels/text/"],
    ["kernels/support/"],
    ["ops/ragged/", "ops/text/"],
    ["ops/support/"],
    ["kernels/core/ragged/", "kernels/core/text/"],
    ["kernels/core/copy_rows.h", "kernels/core/unit.cc"],
    ["kernels/core/mechanisms.h", "kernels/core/item_loops.h"],
    ["kernels/core/cpu/", "kernels/core/cuda/"],
    ["kernels/core/common/"],
    ["kernels/core/"],
]
PYTHON_LAYERS = [["__init__"], ["layers"], ["_keras/"], ["_text/"], ["_ragged/"], ["_core/"]]


def includes():
    sources = [path for folder in ("kernels", "ops") for path in (ROOT / folder).rglob("*.[ch]*")]
    return {
        str(path.relative_to(ROOT)): re.findall(r'#include "(.*)"', path.read_text("utf-8"))
        for path in sources
    }


def imports():
    pattern = r"from tensorflow_ragged_ext\.([\w.]+) import"
    return {
        str(path.relative_to(PACKAGE).with_suffix("")): [
            name.replace(".", "/") for name in re.findall(pattern, path.read_text("utf-8"))
        ]
        for path in PACKAGE.rglob("*.py")
    }


@pytest.mark.parametrize(("read", "layers"), [(includes, CPP_LAYERS), (imports, PYTHON_LAYERS)])
def test_dependencies_point_one_way(read, layers):
    def place(name):
        return next(
            (i, part) for i, layer in enumerate(layers) for part in layer if name.startswith(part)
        )

    uses = read()
    backward = [
        (name, used)
        for name in uses
        for used in uses[name]
        if used in uses and place(used) != place(name) and place(used)[0] <= place(name)[0]
    ]
    assert backward == []
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) >= len(uses) > 0


def test_the_core_knows_nothing_of_tensorflow():
    core = {name: used for name, used in includes().items() if name.startswith("kernels/core/")}
    assert {name for used in core.values() for name in used} <= core.keys()


def test_a_family_has_the_same_name_in_each_home():
    def names(pattern):
        return {path.stem.removeprefix("test_") for path in ROOT.glob(pattern)} - {"__init__"}

    families = names("ops/ragged/*.cc")
    assert names("kernels/ragged/*.cc") == names("kernels/core/ragged/*.h") == families
    assert (
        families <= names("tensorflow_ragged_ext/_ragged/*.py") <= names("tests/ragged/test_*.py")
    )
    text = names("ops/text/*.cc")
    for home in ("kernels/text/*.cc", "kernels/core/text/*.h", "tensorflow_ragged_ext/_text/*.py"):
        assert text <= names(home)
    assert text <= names("tests/text/test_*.py")
