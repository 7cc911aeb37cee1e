"""Every use of private API by the layers."""

import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._core.internals import hide_from_autograph

__all__ = ["hide_from_autograph"]


def accept_any_input(layer: keras.layers.Layer) -> None:
    """Lets plain data reach the layer, and TensorFlow's tensors under another back end."""
    layer._convert_input_args = layer.autocast and keras.backend.backend() == "tensorflow"
    layer._allow_non_tensor_positional_args = True


def attached_mask(tensor: Any) -> Any:
    """The mask that an earlier layer gave the tensor, or None."""
    return getattr(tensor, "_keras_mask", None)


def attach_mask(tensor: Any, mask: Any) -> Any:
    """Returns the tensor, whose mask later layers will see."""
    if mask is not None:
        tensor._keras_mask = mask
    return tensor


def producer(symbolic: keras.KerasTensor) -> tuple[Any, list[keras.KerasTensor]]:
    """The layer or operation that made a symbolic tensor, if any, and what it was called on."""
    operation, node_index, _ = getattr(symbolic, "_keras_history", (None, 0, 0))
    if operation is None:
        return None, []
    return operation, list(operation._inbound_nodes[node_index].input_tensors)


def holds(layer: keras.layers.Layer, kind: type) -> bool:
    """Whether the layer, or one at any depth inside it, is of this class."""
    return any(isinstance(each, kind) for each in layer._flatten_layers())


def forget_dtype(symbolic: keras.KerasTensor) -> None:
    """A functional model casts its data to the dtype of its symbolic input, unless that is None."""
    symbolic._dtype = None


def functions_being_traced() -> Iterator[Any]:
    """Yields the graph of each `tf.function` that is being traced, innermost first."""
    graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
    while isinstance(graph, tf.__internal__.FuncGraph):
        yield graph
        graph = graph.outer_graph


def takes_ragged_tensors(graph: Any) -> bool:
    specs = tf.nest.flatten(graph.structured_input_signature)
    return any(isinstance(spec, tf.RaggedTensorSpec) for spec in specs)


def is_default_signature(graph: Any) -> bool:
    """Whether this is the dense function that Keras adds to each model inside a SavedModel."""
    return graph.name == "serving_default" and any(
        frame.f_code.co_name.endswith(graph.name)
        and frame.f_globals["__name__"].startswith("keras.")
        for frame, _ in traceback.walk_stack(None)
    )


def refuse_saving(graph: Any, message: str) -> None:
    """The function still runs, but `tf.saved_model.save` raises a ValueError with the message."""
    graph.mark_as_unsaveable(message)


def uncompile_current_step() -> keras.Model | None:
    """If XLA is to compile what is being traced as a step of a model, it no longer will.

    Returns that model. The trace has to go on, since Keras has already taken the step's batch.
    """
    model = None
    for frame, _ in traceback.walk_stack(None):
        package, function = frame.f_globals.get("__name__", "").split(".")[0], frame.f_code.co_name
        if (package, function) == ("keras", "one_step_on_data"):
            model = frame.f_locals.get("self")
        elif (package, function) == ("tensorflow", "_create_concrete_function"):
            attributes = frame.f_locals["tracing_options"].attributes or {}
            if model is not None:
                attributes["_XlaMustCompile"] = False
                break
            if attributes.get("_XlaMustCompile"):
                return None  # The user compiles this function.
    graph = None if model is None else tf.compat.v1.get_default_graph()
    while graph is not None:
        graph._set_control_flow_context(None)
        graph = getattr(graph, "outer_graph", None)
    return model


def on_first_ragged_batch(build: Callable[[keras.Model, Any], None]) -> None:
    """Has `fit` and `evaluate` build from one replica's batch, if it is distributed and ragged."""
    original = getattr(keras.Model, "_maybe_symbolic_build", None)
    if original is None:
        return

    def maybe_build(model: keras.Model, *args: Any, **kwargs: Any) -> Any:
        dataset: Any = getattr(kwargs.get("iterator"), "_distributed_dataset", None)
        if not _distributed_ragged_specs(dataset):
            return original(model, *args, **kwargs)
        batch = model.distribute_strategy.experimental_local_results(next(iter(dataset)))[0]
        build(model, batch)
        return original(model, data_batch=batch)

    keras.Model._maybe_symbolic_build = maybe_build


def on_mirrored_vectors(distribute: Callable[[Any, tf.data.Dataset], Any]) -> None:
    """Replaces how Keras gives a `MirroredStrategy` batches that hold ragged rows of vectors."""
    trainer = sys.modules.get("keras.src.backend.tensorflow.trainer")
    epochs = getattr(trainer, "TFEpochIterator", None)
    if epochs is None:
        return
    original = epochs.__init__

    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        strategy = getattr(self, "_distribute_strategy", None)
        specs = _distributed_ragged_specs(getattr(self, "_distributed_dataset", None))
        has_vectors = any(spec.shape.rank != spec.ragged_rank + 1 for spec in specs)
        if has_vectors and isinstance(strategy, tf.distribute.MirroredStrategy):
            dataset = self.data_adapter.get_tf_dataset()
            if isinstance(dataset, tf.data.Dataset):
                self._distributed_dataset = distribute(strategy, dataset)

    epochs.__init__ = init


def _distributed_ragged_specs(dataset: Any) -> list[tf.RaggedTensorSpec]:
    specs = tf.nest.flatten(getattr(dataset, "element_spec", None))
    by_replica = [spec for each in specs for spec in getattr(each, "_value_specs", ())]
    return [spec for spec in by_replica if isinstance(spec, tf.RaggedTensorSpec)]
