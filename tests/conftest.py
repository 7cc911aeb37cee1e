import os
from pathlib import Path

import hypothesis
import pytest

from tests import forms, modes

hypothesis.settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("RAGGED_EXT_EXAMPLES", "40")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if item.get_closest_marker("hypothesis") is None:
        return (yield)
    with forms.checking_all_forms():
        return (yield)


@pytest.fixture(scope="session")
def data_dir():
    """The folder that holds corpus/ and unicode/, or None: tests then make their own data."""
    path = os.environ.get("RAGGED_EXT_DATA")
    return Path(path) if path else None


@pytest.fixture(params=modes.ALL, ids=lambda mode: mode.__name__, scope="session")
def run(request):
    """run(fn, *tensors) calls fn in each of the ways that users run TensorFlow code."""
    return request.param
