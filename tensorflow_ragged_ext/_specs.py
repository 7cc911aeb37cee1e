"""The spec of a result from the specs of its operands, by tracing the function itself."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TensorLike
from tensorflow_ragged_ext._ragged.map import map_values
from tensorflow_ragged_ext._ragged.concat import as_list, concat, tile

#: A RaggedTensorSpec or a TensorSpec.
Spec: TypeAlias = Any


def infer_tile_spec(spec: Spec, multiples: TensorLike) -> Spec:
    """The spec of `tile(input, multiples)`. `multiples`, or any entry of it, may be unknown.

    Pass a spec for unknown `multiples`, and None for an unknown entry.

    >>> rx.infer_tile_spec(tf.RaggedTensorSpec([2, 2, None]), [1, 2, 1]).shape
    TensorShape([2, 4, None])
    """
    if isinstance(multiples, list | tuple):
        multiples = [tf.TensorSpec([], tf.int64) if m is None else m for m in multiples]
    return _trace(tile, spec, multiples)


def infer_concat_spec(
    specs: Any, axis: int, *, prepend: TensorLike = None, append: TensorLike = None
) -> Spec:
    """The spec of `concat(values, axis)`. `prepend` and `append` may be values or specs.

    >>> rx.infer_concat_spec([tf.RaggedTensorSpec([2, None]), tf.TensorSpec([3, 4])], 0).shape
    TensorShape([5, None])
    """

    def join(values: list[Any], before: TensorLike, after: TensorLike) -> Any:
        return concat(values, axis, prepend=before, append=after)

    return _trace(join, as_list(specs), prepend, append)


def infer_map_spec(
    fn: Callable[..., Any], specs: Any, dimensions: Sequence[int] | None = None
) -> Any:
    """The spec of `map_values(fn, *operands)`, or a structure of specs if `fn` returns one.

    `dimensions`, if given, must be all of the operands' dimensions in order, as in XLA's Map.

    >>> specs = [tf.RaggedTensorSpec([None, None]), tf.TensorSpec([4, 1])]
    >>> spec = rx.infer_map_spec(tf.less, specs)
    >>> spec.shape, spec.dtype
    (TensorShape([4, None]), tf.bool)
    """
    specs = as_list(specs)
    result = _trace(lambda operands: map_values(fn, *operands), specs)
    if dimensions is None:
        return result
    given = [int(dimension) for dimension in dimensions]
    for spec in tf.nest.flatten(result):
        expected = list(range(len(given) if spec.shape.rank is None else spec.shape.rank))
        if given != expected:
            raise ValueError(
                f"map_values: dimensions is {given}, but must be {expected}, "
                f"all of shape {spec.shape} in order"
            )
    return result


def _trace(function: Callable[..., Any], *arguments: Any) -> Any:
    """Traces `function` with a placeholder for each spec among its arguments."""
    flat = tf.nest.flatten(arguments)
    places = [i for i, argument in enumerate(flat) if isinstance(argument, tf.TypeSpec)]
    results = []

    def traced(*tensors: Any) -> None:
        filled = dict(zip(places, tensors, strict=True))
        given = [filled.get(i, argument) for i, argument in enumerate(flat)]
        result = function(*tf.nest.pack_sequence_as(arguments, given))
        results.append(tf.nest.map_structure(tf.type_spec_from_value, result))

    tf.function(traced, autograph=False).get_concrete_function(*(flat[i] for i in places))
    return results[-1]
