"""An embedding table as users hold it: a tensor, a variable, or consecutive shards of either."""

from itertools import accumulate
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import TensorLike, convert
from tensorflow_ragged_ext._core.dtypes import FLOATS
from tensorflow_ragged_ext._core.portable import under_xla
from tensorflow_ragged_ext._core.sizes import Size, chain, length_of
from tensorflow_ragged_ext._core.stock import as_column, count_of, missing, require


class Table:
    __slots__ = ("shards",)

    def __init__(self, function: str, params: TensorLike) -> None:
        given = _as_shards(function, params)
        self.shards = [_as_shard(function, shard) for shard in given]
        first = self.shards[0]
        for i, shard in enumerate(self.shards[1:], 1):
            if shard.dtype != first.dtype or not shard.shape[1:].is_compatible_with(
                first.shape[1:]
            ):
                raise ValueError(
                    f"{function}: the shards of params differ: params[0] is {first.dtype.name} of "
                    f"shape {first.shape} and params[{i}] is {shard.dtype.name} "
                    f"of shape {shard.shape}"
                )

    @property
    def dtype(self) -> tf.DType:
        return self.shards[0].dtype

    @property
    def item_shape(self) -> tf.TensorShape:
        return self.shards[0].shape[1:]

    def shard_ends(self) -> list[Size]:
        return list(accumulate(map(_count_rows, self.shards)))

    def gather(self, ids: tf.Tensor) -> tf.Tensor:
        """Copies rows out of the table, each on the device that holds it."""
        if len(self.shards) == 1:
            return tf.gather(self.shards[0], ids)
        ends, count = self.shard_ends(), len(self.shards)
        owners = tf.searchsorted(chain(ends), ids, side="right")
        local = tf.dynamic_partition(ids - tf.gather(chain([0, *ends]), owners), owners, count)
        places = tf.dynamic_partition(tf.range(tf.size(ids)), owners, count)
        return tf.dynamic_stitch(places, list(map(tf.gather, self.shards, local, strict=True)))

    def look_up(self, ids: tf.Tensor) -> tf.Tensor:
        """As `gather` for int32 ids, which it checks, in ops that XLA and TFLite have too."""
        shards = [shard for shard in self.shards if shard.shape[0] != 0] or self.shards[:1]
        if len(shards) > 1 and any(shard.shape[0] is None for shard in shards):
            shards = [tf.concat(shards, 0)]
        ends = [*accumulate(map(count_of, shards))]
        is_inside = (ids >= 0) & (ids < ends[-1])
        ids, found = require(is_inside, "an id is outside params", ids), None
        for shard, start, end in zip(shards, [0, *ends], ends, strict=False):
            local = ids if len(shards) < 2 else tf.minimum(tf.maximum(ids, start), end - 1) - start
            rows = tf.gather(shard, local)
            found = rows if found is None else tf.where(as_column(ids >= start, rows), rows, found)
        return (
            tf.where(as_column(is_inside, found), found, missing(self.dtype))
            if under_xla()
            else found
        )


def _as_shards(function: str, params: Any) -> list[Any]:
    if isinstance(params, tf.Variable | tf.Tensor):
        return [params]
    if not isinstance(params, list | tuple):
        # A ParameterServerStrategy's sharded variable lists its shards.
        return list(getattr(params, "variables", [params]))
    ranks = {
        len(each.shape) if hasattr(each, "shape") else None for each in params if _is_ranked(each)
    }
    if params and all(hasattr(each, "shape") for each in params):
        if not ranks & {0, 1}:
            return list(params)
        if 1 in ranks and not all(isinstance(each, np.ndarray) for each in params):
            raise ValueError(
                f"{function}: params is a list of vectors, which could be a table's rows or its "
                "shards; pass tf.stack(params) for rows, or tf.concat(params, 0) for shards"
            )
    return [params]


def _is_ranked(value: Any) -> bool:
    return getattr(getattr(value, "shape", ()), "rank", 0) is not None


def _as_shard(function: str, value: Any) -> Any:
    # Converting a Keras weight would copy the variable inside it.
    if isinstance(inner := getattr(value, "value", None), tf.Variable):
        value = inner
    if not isinstance(value, tf.Variable):
        value = convert(function, "params", value, tf.float32)
    if value.dtype not in FLOATS or isinstance(value, tf.RaggedTensor):
        raise TypeError(f"{function}: params must be a dense tensor of floats, not {value!r}")
    if value.shape.rank == 0:
        raise ValueError(f"{function}: params must not be a scalar")
    return value


def _count_rows(shard: Any) -> Size:
    if isinstance(shard, tf.Tensor):
        return length_of(shard)
    return tf.shape(shard, tf.int64)[0] if shard.shape[0] is None else shard.shape[0]
