"""Splits text at white space."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tensorflow_ragged_ext._core.arguments import AnyTensor, TensorLike
from tensorflow_ragged_ext._core.internals import Partition, new_partition, repack, static_shape
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._text.arguments import unpack_strings
from tensorflow_ragged_ext._text.probing import each_character, running_kernels
from tensorflow_ragged_ext._text.tf_text import CharacterMap, string_lowering, tf_text


class Tokens(NamedTuple):
    """Tokens, and the byte offsets at which each starts and ends in its string."""

    tokens: AnyTensor
    starts: AnyTensor
    ends: AnyTensor


def split_with_offsets(input: TensorLike, name: str | None = None) -> Tokens:
    """Splits each string at runs of Unicode white space.

    Examples:
        >>> tokens, starts, ends = rx.split_with_offsets(["to  be", ""])
        >>> tokens.to_list(), starts.to_list(), ends.to_list()
        ([[b'to', b'be'], []], [[0, 4], []], [[2, 6], []])

    Args:
        input: UTF-8 strings, ragged or dense, of any known rank.
        name: A name for the op.

    Returns:
        The named tuple `(tokens, starts, ends)`, with one more, ragged, dimension than the input;
        for a scalar they are dense vectors. Offsets are int64.

    Raises:
        TypeError: If `input` does not hold strings.
        ValueError: If its rank is unknown.
        tf.errors.InvalidArgumentError: If a string reaches 2 GiB.
    """
    function = "split_with_offsets"
    op = functools.partial(ops.split_whitespace, caller=function)
    return Tokens(*split_strings(function, op, input, name))


def split_strings(
    function: str, op: Callable[..., Any], input: TensorLike, name: str | None
) -> list[AnyTensor]:
    """Calls an op that gives flat tokens and then row splits, and gives them the input's shape."""
    values, partitions = unpack_strings(function, input)
    shape = static_shape(values)
    if shape is None:
        raise ValueError(f"{function}: the rank of input must be known")
    splits_dtype = partitions[0].dtype if partitions else tf.int64
    *outputs, splits = op(values, Tsplits=splits_dtype, name=name)
    if len(shape) > 1:
        partitions += _uniform_partitions(values, shape, splits_dtype)
    if shape:
        partitions.append(new_partition(splits))
    return [repack(output, partitions) for output in outputs]


def _uniform_partitions(
    values: tf.Tensor, shape: tuple[int | None, ...], dtype: tf.DType
) -> list[Partition]:
    """Returns the inner dimensions of `values` as row partitions."""
    sizes = [tf.shape(values, dtype)[i] if size is None else size for i, size in enumerate(shape)]
    return [
        Partition.from_uniform_row_length(
            sizes[i], nrows=math.prod(sizes[:i]), validate=False, dtype=dtype
        )
        for i in range(1, len(sizes))
    ]


@string_lowering("split_whitespace")
def _split_whitespace(input: tf.Tensor, splits_dtype: tf.DType) -> list[tf.Tensor]:
    spaces, tokenizer = _splitting_steps()
    tokens, starts, ends = tokenizer.tokenize_with_offsets(spaces.apply(tf.reshape(input, [-1])))
    return [tokens.values, starts.values, ends.values, tokens.row_splits]


@functools.cache
def _splitting_steps() -> tuple[CharacterMap, Any]:
    """TF Text leaves part of a wide space in a token, so each of its bytes becomes a space."""
    with running_kernels():
        characters = each_character()
        is_space = np.diff(ops.split_whitespace(characters, tf.int64).row_splits) == 0
        sizes = tf.strings.length(characters).numpy()
    choices = np.where(is_space, sizes, CharacterMap.KEEP)
    return CharacterMap([" " * size for size in range(5)], choices), tf_text().WhitespaceTokenizer()
