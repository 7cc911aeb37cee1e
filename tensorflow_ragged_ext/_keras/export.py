"""Writes a Keras model with ragged inputs as a SavedModel."""

import contextlib
import keyword
import os
import re
from typing import Any

import keras
import tensorflow as tf

from tensorflow_ragged_ext._core.portable import is_lowering, refusal
from tensorflow_ragged_ext._core.portable import portable as stock_ops_only
from tensorflow_ragged_ext._keras.dense_export import allow_dense_export
from tensorflow_ragged_ext._keras.sequential import is_untyped
from tensorflow_ragged_ext._keras.specs import has_unknown_length, to_spec


def export_saved_model(
    model: keras.Model,
    path: str | os.PathLike[str],
    input_signature: Any = None,
    *,
    portable: bool = False,
) -> None:
    """Writes `model` as a SavedModel that keeps ragged inputs ragged, as `model.export` does not.

    The SavedModel has two entry points:

    - `serve` takes and returns what the model does, in the same structure.
    - The signature `serving_default` takes and returns plain tensors. A ragged tensor `NAME` is
      `NAME_values` and `NAME_row_splits`; with several ragged axes, `NAME_row_splits_AXIS`.

    Examples:
        >>> import keras, tempfile
        >>> clicks = keras.Input([None], ragged=True, name="clicks")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     rx.export_saved_model(keras.Model(clicks, rx.layers.Pool()(clicks)), folder)
        ...     loaded = tf.saved_model.load(folder)
        >>> loaded.serve(tf.ragged.constant([[1.0, 3.0], [5.0]])).numpy().tolist()
        [2.0, 5.0]

    Args:
        model: A Keras model, under the TensorFlow back end.
        path: The folder to write.
        input_signature: `TensorSpec`s and `RaggedTensorSpec`s in the structure of the model's
            input, which may stand alone in a list, as for `model.export`. By default they follow
            from the model's `Input`s, with int64 row splits.
        portable: Whether to write only stock ops, as under `rx.portable()`, so that stock
            TensorFlow Serving and TFLite's converter can load the result.

    Returns:
        Nothing. `tf.saved_model.load(path)` reads the result.

    Raises:
        ValueError: If `input_signature` is needed and missing: the model has no `Input`, or has
            only dense ones, one of unknown length, as Keras makes of ragged ones in a clone. Also
            if the signature does not fit the model, if two tensors would get one name, or under
            another back end.
        TypeError: If `input_signature` holds another kind of spec.
        NotImplementedError: If the model cannot be `portable`. It names the cause.
    """
    if keras.backend.backend() != "tensorflow":
        raise ValueError(
            f"export_saved_model: Keras's back end is {keras.backend.backend()}. "
            "Load the model with KERAS_BACKEND=tensorflow to export it."
        )
    specs, names = _describe_inputs(model, input_signature)
    flat_specs = tf.nest.flatten(specs)

    @tf.function(input_signature=[specs], autograph=False)
    def serve(inputs: Any) -> Any:
        return _with_plain_containers(model(inputs, training=False))

    def serve_plain(**parts: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = [_join(name, spec, parts) for name, spec in zip(names, flat_specs, strict=True)]
        outputs = serve(tf.nest.pack_sequence_as(specs, inputs))
        named = zip(_path_names(outputs, "output"), tf.nest.flatten(outputs), strict=True)
        return _merge([_split(name, output) for name, output in named])

    plain_specs = _merge([_part_specs(*named) for named in zip(names, flat_specs, strict=True)])
    with allow_dense_export(), stock_ops_only() if portable else contextlib.nullcontext():
        signature = tf.function(serve_plain, autograph=False).get_concrete_function(**plain_specs)
        if is_lowering():
            _refuse_library_ops(signature.graph)
        _save(model, serve, signature, os.fspath(path))


def _refuse_library_ops(graph: tf.Graph) -> None:
    """A graph that was traced earlier, such as a loaded SavedModel's, keeps its ops."""
    definition = graph.as_graph_def()
    bodies = [definition.node, *(function.node_def for function in definition.library.function)]
    if found := {node.op for body in bodies for node in body if node.op.startswith("RaggedExt>")}:
        raise refusal(
            f"the model calls a function that was already traced with {min(found)}; trace or "
            "save that one under rx.portable() too",
            "export_saved_model",
        )


def _save(model: keras.Model, serve: Any, signature: Any, path: str) -> None:
    # Tracking the model itself would also write its optimizer's state.
    module = tf.Module()
    module.serve = serve
    module.weights = list(signature.variables)
    module.tables = [
        item
        for item in tf.train.TrackableView(model).descendants()
        if isinstance(item, tf.saved_model.experimental.TrackableResource)
    ]
    tf.saved_model.save(module, path, signatures={"serving_default": signature})


def _with_plain_containers(structure: Any) -> Any:
    """Keras wraps the lists and dicts that it holds; a SavedModel needs Python's own."""
    if isinstance(structure, dict):
        return {key: _with_plain_containers(item) for key, item in structure.items()}
    if isinstance(structure, list):
        return [_with_plain_containers(item) for item in structure]
    return structure


def _describe_inputs(model: keras.Model, input_signature: Any) -> tuple[Any, list[str]]:
    """Returns the input's specs, and the name of each in flattened order."""
    symbolic = getattr(model, "inputs", None)
    if symbolic:
        symbolic = symbolic[0] if isinstance(model, keras.Sequential) else model.input
    if input_signature is not None:
        specs = input_signature
    elif symbolic is not None and not is_untyped(symbolic):
        _refuse_guessing(model.name, tf.nest.flatten(symbolic))
        specs = keras.tree.map_structure(to_spec, symbolic)
    else:
        raise ValueError(
            f"export_saved_model: the model {model.name!r} has no Input, so pass input_signature"
        )
    if isinstance(specs, list | tuple) and len(specs) == 1:
        is_whole_input = isinstance(symbolic, list | tuple) and not tf.nest.is_nested(specs[0])
        specs = specs if is_whole_input else specs[0]
    specs = _with_plain_containers(specs)

    flat_specs = tf.nest.flatten(specs)
    for spec in flat_specs:
        if not isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec):
            raise TypeError(
                "export_saved_model: input_signature may hold only TensorSpecs and "
                f"RaggedTensorSpecs, not {spec!r}"
            )
    names = _path_names(specs, "input")
    if symbolic is not None and not isinstance(specs, dict):
        names = [tensor.name for tensor in tf.nest.flatten(symbolic)]
    if len(names) != len(flat_specs):
        raise ValueError(
            f"export_saved_model: the model has {len(names)} inputs, "
            f"but input_signature has {len(flat_specs)}"
        )
    given = [getattr(spec, "name", None) for spec in flat_specs]
    return specs, [_identifier(own or name) for own, name in zip(given, names, strict=True)]


def _refuse_guessing(model: str, inputs: list[keras.KerasTensor]) -> None:
    """Keras drops the flag of all ragged Inputs or of none, so one flag vouches for the rest."""
    doubtful = [symbolic for symbolic in inputs if has_unknown_length(symbolic)]
    if doubtful and not any(symbolic.ragged for symbolic in inputs):
        raise ValueError(
            f"export_saved_model: the input {doubtful[0].name!r} of {model!r} is dense with shape "
            f"{doubtful[0].shape}, which is also what Keras makes of ragged data, as in "
            "clone_model. Use keras.Input(..., ragged=True), for a clone as its input_tensors, or "
            "pass input_signature"
        )


def _identifier(name: str) -> str:
    """A signature's inputs are the keyword arguments of a function."""
    name = re.sub("[^A-Za-z0-9_]", "_", name)
    return name if name[:1].isalpha() and not keyword.iskeyword(name) else f"input_{name}"


def _path_names(structure: Any, default: str, path: tuple[str, ...] = ()) -> list[str]:
    """Names each leaf by its keys and fields, or else as `default_0`, `default_1` and so on."""
    if not tf.nest.is_nested(structure):
        return ["_".join(path or (default, "0"))]
    if isinstance(structure, dict):
        children = [((*path, str(key)), structure[key]) for key in sorted(structure)]
    elif hasattr(structure, "_fields"):
        children = [((*path, field), getattr(structure, field)) for field in structure._fields]
    else:
        children = [((*(path or [default]), str(i)), item) for i, item in enumerate(structure)]
    return [name for keys, item in children for name in _path_names(item, default, keys)]


def _splits_names(name: str, ragged: Any) -> dict[int, str]:
    """The name of each axis's row splits. An axis of known size needs none."""
    axes = [axis for axis in range(1, ragged.ragged_rank + 1) if ragged.shape[axis] is None]
    return {axis: f"{name}_row_splits" + (f"_{axis}" if len(axes) > 1 else "") for axis in axes}


def _part_specs(name: str, spec: Any) -> dict[str, tf.TensorSpec]:
    if isinstance(spec, tf.TensorSpec):
        return {name: tf.TensorSpec(spec.shape, spec.dtype, name)}
    values = f"{name}_values"
    parts = {values: tf.TensorSpec([None, *spec.shape[spec.ragged_rank + 1 :]], spec.dtype, values)}
    for splits in _splits_names(name, spec).values():
        parts[splits] = tf.TensorSpec([None], spec.row_splits_dtype, splits)
    return parts


def _join(name: str, spec: Any, parts: dict[str, tf.Tensor]) -> Any:
    if isinstance(spec, tf.TensorSpec):
        return parts[name]
    tensor, splits = parts[f"{name}_values"], _splits_names(name, spec)
    # These constructors validate: the splits come from clients, and stock ops would trust them.
    for axis in range(spec.ragged_rank, 0, -1):
        if axis in splits:
            tensor = tf.RaggedTensor.from_row_splits(tensor, parts[splits[axis]])
        else:
            length = tf.constant(spec.shape[axis], spec.row_splits_dtype)
            tensor = tf.RaggedTensor.from_uniform_row_length(tensor, length)
    return tensor


def _split(name: str, tensor: Any) -> dict[str, tf.Tensor]:
    if not isinstance(tensor, tf.RaggedTensor):
        return {name: tensor}
    splits = _splits_names(name, tensor)
    parts = {splits[axis]: tensor.nested_row_splits[axis - 1] for axis in splits}
    return {f"{name}_values": tensor.flat_values, **parts}


def _merge(groups: list[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for group in groups:
        if clashes := merged.keys() & group.keys():
            raise ValueError(f"export_saved_model: two tensors would be named {min(clashes)!r}")
        merged |= group
    return merged
