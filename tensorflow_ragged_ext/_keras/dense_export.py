"""Stops Keras from saving a ragged model with dense inputs, where padding would count as data."""

import contextlib
import contextvars
from collections.abc import Iterator

import tensorflow as tf

from tensorflow_ragged_ext._keras import internals

_allowed = contextvars.ContextVar("allowed", default=False)


@contextlib.contextmanager
def allow_dense_export() -> Iterator[None]:
    """For tracing with a signature that was chosen, not made up by Keras."""
    token = _allowed.set(True)
    try:
        yield
    finally:
        _allowed.reset(token)


def refuse_dense_export(layer: str) -> None:
    """For a ragged model's layer that is given dense rows: the trace may run, but not be saved."""
    graphs = list(internals.functions_being_traced())
    if not graphs or _allowed.get() or any(map(internals.takes_ragged_tensors, graphs)):
        return
    message = (
        f"The layer {layer!r} was built on ragged inputs, but this signature makes them dense, so "
        "padding would count as data. Use tensorflow_ragged_ext.export_saved_model(model, path), "
        "which keeps them ragged, or takes a dense input_signature."
    )
    if any(map(internals.is_default_signature, graphs)):
        # Keras adds this one beside the user's own functions, which must still be saved.
        tf.debugging.Assert(tf.constant(False), [message])
        return
    for graph in graphs:
        internals.refuse_saving(graph, message)
