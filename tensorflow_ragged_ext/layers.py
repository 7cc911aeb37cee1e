"""Keras 3 layers over the package's functions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike, convert
from tensorflow_ragged_ext._ragged.embedding_bag import embedding_bag
from tensorflow_ragged_ext._core.internals import accept_tensorflow_tensors, hide_from_autograph
from tensorflow_ragged_ext._keras.specs import item_shape_of, to_spec, to_symbolic, with_items
from tensorflow_ragged_ext._text.normalize import case_fold_utf8, form_name, normalize_utf8
from tensorflow_ragged_ext._ragged.pack import pack
from tensorflow_ragged_ext._ragged.reduce import reduce_max, reduce_mean, reduce_min, reduce_sum
from tensorflow_ragged_ext._ragged.concat import concat, tile

__all__ = ["CaseFold", "Concatenate", "EmbeddingBag", "NormalizeText", "Pack", "Pool", "Tile"]

# .keras files name each layer by this package and its class.
_saveable = keras.saving.register_keras_serializable(package="RaggedExt")


def _plain(value: Any) -> Any:
    """Returns an option with its arrays and tensors as Python values, which a config can hold."""
    return keras.tree.map_structure(
        lambda item: np.asarray(item).tolist() if hasattr(item, "dtype") else item, value
    )


def _check_choice(layer: str, name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{layer}: {name} must be one of {', '.join(choices)}, not {value!r}")


class _FunctionLayer(keras.layers.Layer):
    """Calls `function` with fixed options, which are the layer's config."""

    def __init__(
        self, function: Callable[..., Any], options: dict[str, Any], **kwargs: Any
    ) -> None:
        # Autocasting would narrow float64 operands.
        super().__init__(**{"autocast": False, **kwargs})
        self._function = functools.partial(function, **_plain(options))
        # XLA cannot compile these ops, and compile() picks it wherever there is a GPU.
        self.supports_jit = False
        accept_tensorflow_tensors(self, keras.backend.backend())
        self.built = True

    def call(self, inputs: Any) -> Any:
        return self._function(inputs)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        # Tracing runs the ops' own shape functions, so a wrong model fails where it is built.
        specs = keras.tree.map_structure(
            lambda item: to_spec(item) if isinstance(item, keras.KerasTensor) else item,
            (args, kwargs),
        )
        traced = tf.function(lambda given: self.call(*given[0], **given[1]), autograph=False)
        outputs = traced.get_concrete_function(specs).structured_outputs
        return tf.nest.map_structure(to_symbolic, outputs)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self._function.keywords}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        def decode(value: Any) -> Any:
            # A .keras file holds bytes and tuples as dicts.
            if isinstance(value, list):
                return [decode(item) for item in value]
            return (
                keras.saving.deserialize_keras_object(value) if isinstance(value, dict) else value
            )

        return cls(**{name: decode(value) for name, value in config.items()})


class _TextLayer(_FunctionLayer):
    @property
    def compute_dtype(self) -> str:
        """A Sequential that has no Input gives this dtype to the one that it makes."""
        return "string"

    # Where the two differ, Keras casts floats.
    variable_dtype = compute_dtype


class _RowLayer(_FunctionLayer):
    """Works along the innermost ragged axis. In a model that is the symbolic input's, however the
    tensors that arrive are divided, so the call records the shape of the items along it."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else next(iter(kwargs.values()), None)
        first = first[0] if isinstance(first, list | tuple) and first else first
        if isinstance(first, keras.KerasTensor):
            kwargs["item_shape"] = item_shape_of(first)
        return super().__call__(*args, **kwargs)

    def call(self, inputs: Any, item_shape: list[int] | None = None) -> Any:
        return self._function(with_items(self.name, inputs, item_shape))


hide_from_autograph(_RowLayer)


@_saveable
class NormalizeText(_TextLayer):
    """Applies `rx.normalize_utf8`.

    >>> rx.layers.NormalizeText(strip_accents=True)(tf.constant(["ﬁancé"])).numpy().tolist()
    [b'fiance']
    """

    def __init__(
        self, normalization_form: str = "NFKC", *, strip_accents: bool = False, **kwargs: Any
    ) -> None:
        form_name("NormalizeText", normalization_form)
        options = {"normalization_form": normalization_form, "strip_accents": strip_accents}
        super().__init__(normalize_utf8, options, **kwargs)


@_saveable
class CaseFold(_TextLayer):
    """Applies `rx.case_fold_utf8`.

    >>> rx.layers.CaseFold()(tf.constant(["Straße"])).numpy().tolist()
    [b'strasse']
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(case_fold_utf8, {}, **kwargs)


@_saveable
class Tile(_FunctionLayer):
    """Applies `rx.tile`. `multiples` has an entry for the batch dimension too.

    >>> rx.layers.Tile([1, 2])(tf.ragged.constant([[1, 2], [3]])).to_list()
    [[1, 2, 1, 2], [3, 3]]
    """

    def __init__(self, multiples: Sequence[int], **kwargs: Any) -> None:
        super().__init__(tile, {"multiples": multiples}, **kwargs)


@_saveable
class Concatenate(_FunctionLayer):
    """Applies `rx.concat` to a list of inputs, or to a single one.

    >>> rows = tf.ragged.constant([[7, 8], [9]])
    >>> rx.layers.Concatenate(axis=1, prepend=1)([rows, rows]).to_list()
    [[1, 7, 8, 7, 8], [1, 9, 9]]
    """

    def __init__(
        self,
        axis: int = -1,
        *,
        prepend: TensorLike = None,
        append: TensorLike = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(concat, {"axis": axis, "prepend": prepend, "append": append}, **kwargs)


@_saveable
class Pack(_RowLayer):
    """Applies `rx.pack` to a list of segments, or to one, giving `(values, mask, segment_ids)`.

    >>> rx.layers.Pack(4, start=1, end=2)(tf.ragged.constant([[5, 6, 7], [9]])).values.numpy()
    array([[1, 5, 6, 2],
           [1, 9, 2, 0]], dtype=int32)
    """

    def __init__(
        self,
        length: int,
        *,
        start: TensorLike = None,
        separator: TensorLike = None,
        end: TensorLike = None,
        pad_value: TensorLike = None,
        padding_side: str = "right",
        truncation_side: str = "right",
        **kwargs: Any,
    ) -> None:
        specials = {"start": start, "separator": separator, "end": end, "pad_value": pad_value}
        sides = {"padding_side": padding_side, "truncation_side": truncation_side}
        for name, side in sides.items():
            _check_choice("Pack", name, side, ["left", "right"])
        super().__init__(pack, {"length": length, **specials, **sides}, **kwargs)


def _reduce_sqrtn(inputs: AnyTensor, axis: int) -> AnyTensor:
    counts = reduce_sum(tf.ones_like(inputs, tf.int64), axis, empty=1)
    wide = tf.float64 if inputs.dtype == tf.float64 else tf.float32
    return reduce_sum(inputs, axis) * tf.cast(tf.math.rsqrt(tf.cast(counts, wide)), inputs.dtype)


_REDUCTIONS: dict[str, Callable[[AnyTensor, int], AnyTensor]] = {
    "sum": reduce_sum,
    "mean": reduce_mean,
    "sqrtn": _reduce_sqrtn,
    "max": reduce_max,
    "min": reduce_min,
}


def _pool(inputs: TensorLike, combiner: str, axis: int | None) -> AnyTensor:
    inputs = convert(inputs)
    if combiner == "sqrtn" and not inputs.dtype.is_floating:
        raise TypeError(f"Pool: sqrtn needs floats, not {inputs.dtype.name}")
    if axis is None:
        ragged = isinstance(inputs, tf.RaggedTensor)
        axis = inputs.ragged_rank if ragged else 0 if inputs.shape.rank == 1 else 1
    return _REDUCTIONS[combiner](inputs, axis)


@_saveable
class Pool(_RowLayer):
    """Reduces each row with `sum`, `mean`, `sqrtn`, `max` or `min`. An empty row gives zeros.

    `axis` defaults to the innermost ragged axis; for a dense input to 1, or to 0 for a vector.

    >>> rx.layers.Pool("mean")(tf.ragged.constant([[1.0, 3.0], []])).numpy().tolist()
    [2.0, 0.0]
    """

    def __init__(self, combiner: str = "mean", *, axis: int | None = None, **kwargs: Any) -> None:
        _check_choice("Pool", "combiner", combiner, list(_REDUCTIONS))
        super().__init__(_pool, {"combiner": combiner, "axis": axis}, **kwargs)


@_saveable
class EmbeddingBag(_RowLayer):
    """Applies `rx.embedding_bag` to a trainable table of shape `[input_dim, output_dim]`.

    Call it with integer `ids` and, optionally, `weights` of the same shape.

    >>> layer = rx.layers.EmbeddingBag(10, 2, "sum", embeddings_initializer="ones")
    >>> layer(tf.ragged.constant([[4, 7], []])).numpy().tolist()
    [[2.0, 2.0], [0.0, 0.0]]
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        combiner: str = "mean",
        *,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        _check_choice("EmbeddingBag", "combiner", combiner, ["sum", "mean", "sqrtn", "max"])
        super().__init__(embedding_bag, {"combiner": combiner}, **kwargs)
        self.input_dim, self.output_dim = int(input_dim), int(output_dim)
        self.embeddings_initializer = keras.initializers.get(embeddings_initializer)
        self.embeddings_regularizer = keras.regularizers.get(embeddings_regularizer)
        # With mixed precision, the result is cast, which costs less than casting the table.
        self.embeddings = self.add_weight(
            shape=(self.input_dim, self.output_dim),
            initializer=self.embeddings_initializer,
            regularizer=self.embeddings_regularizer,
            autocast=False,
            name="embeddings",
        )

    def compute_output_spec(self, ids: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(ids, keras.KerasTensor) and keras.backend.is_float_dtype(ids.dtype):
            raise TypeError(
                f"EmbeddingBag: ids must hold integers, not {ids.dtype}; start the model with "
                'keras.Input([None], dtype="int64", ragged=True)'
            )
        return super().compute_output_spec(ids, *args, **kwargs)

    def call(  # type: ignore[override]
        self, ids: TensorLike, weights: TensorLike = None, item_shape: list[int] | None = None
    ) -> AnyTensor:
        ids, weights = with_items(self.name, [ids, weights], item_shape)
        table = self.embeddings.value
        if not tf.is_tensor(table):
            table = tf.constant(keras.ops.convert_to_numpy(table))
        if weights is not None:
            weights = tf.cast(convert(weights), table.dtype)
        pooled = self._function(table, ids, weights)
        return pooled if pooled.dtype == self.compute_dtype else tf.cast(pooled, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "embeddings_initializer": keras.initializers.serialize(self.embeddings_initializer),
            "embeddings_regularizer": keras.regularizers.serialize(self.embeddings_regularizer),
        }
