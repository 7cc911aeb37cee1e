"""The lowerings give the kernels' results, with stock ops only."""

import os

import numpy as np
import pytest

import tensorflow_ragged_ext as rx
from tests.ragged.calls import MODULES

EXAMPLES = int(os.environ.get("RAGGED_EXT_EXAMPLES", "4"))


def property_tests():
    for module in MODULES.values():
        for name, test in vars(module).items():
            if name.startswith("test_") and hasattr(test, "hypothesis"):
                marks = [
                    mark.args
                    for mark in getattr(test, "pytestmark", [])
                    if mark.name == "parametrize"
                ]
                for given in [{key: each} for key, all_ in marks for each in all_] or [{}]:
                    label = "-".join(
                        [name, *(getattr(each, "__name__", each) for each in given.values())]
                    )
                    yield pytest.param(test.hypothesis.inner_test, given, id=label)


@pytest.mark.parametrize(("test", "given"), [*property_tests()])
def test_properties(test, given):
    with rx.portable():
        for seed in range(EXAMPLES):
            test(rng=np.random.default_rng(seed), **given)
