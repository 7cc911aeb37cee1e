"""Loads the native library, which registers the ops and kernels."""

import functools
import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.internals import in_xla_context, thread_state
from tensorflow_ragged_ext._core.portable import is_requested, lower, no_lowering

_PACKAGE = __name__.partition(".")[0]
_REBUILD = (
    "To build it again, run this in the package's source folder: "
    "pip install --force-reinstall --no-deps --no-cache-dir ."
)


def _find() -> Path:
    spec = importlib.util.find_spec(f"{_PACKAGE}._ops")
    if spec is None or spec.origin is None:
        raise ImportError(
            f"{Path(__file__).parents[1]} has no compiled library. Run scripts/setup to build it "
            "in place, or, after `pip install .`, start Python outside the source folder."
        )
    return Path(spec.origin)


def load(path: Path) -> Any:
    """Returns the ops of the library at `path`, or raises ImportError saying what to run."""
    stamp = re.search(rb"RaggedExt for TensorFlow (\d+\.\d+)", path.read_bytes())
    if stamp is None:
        raise ImportError(f"{path} is damaged. {_REBUILD}")
    built_for = stamp[1].decode()
    if not tf.__version__.startswith(f"{built_for}."):
        raise ImportError(
            f"{_PACKAGE} was built for TensorFlow {built_for}, but this is {tf.__version__}. "
            f"To go back, run: pip install 'tensorflow=={built_for}.*'. {_REBUILD}"
        )
    try:
        return tf.load_op_library(str(path))
    except tf.errors.NotFoundError as error:
        advice = _REBUILD
        if "libicu" in error.message:
            advice = f"Install ICU (sudo apt-get install libicu-dev), then rebuild. {advice}"
        raise ImportError(f"Cannot load {path}: {error.message}. {advice}") from None


class ShapeError(tf.errors.InvalidArgumentError, ValueError):
    """An eager call's version of the ValueError that tracing it would raise."""


def _dispatching(name: str, op: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(op)
    def call(*args: Any, **kwargs: Any) -> Any:
        # This is `is_lowering()`, spelled out since every eager call pays for it.
        if is_requested.get() or (not thread_state.is_eager and in_xla_context()):
            return lower(name, op, args, kwargs)
        try:
            return op(*args, **kwargs)
        except tf.errors.InvalidArgumentError as error:
            if b"ragged_ext/shape" not in error.experimental_payloads:
                raise
            raise ShapeError(error.node_def, error.op, error.message) from None

    return call


_PREFIX = "ragged_ext_"
#: Every op of the library: `RaggedExt>TakeRows` is `ops.take_rows`. See also portable.py.
ops = SimpleNamespace(
    **{
        name.removeprefix(_PREFIX): _dispatching(name.removeprefix(_PREFIX), op)
        for name, op in vars(load(_find())).items()
        if name.startswith(_PREFIX) and not name.endswith("_eager_fallback")
    }
)
no_lowering(
    *(name for name in vars(ops) if name.endswith("_grad")),
    reason="this is the gradient of a call that was made with the library's own ops",
)
