"""Attention over rows and its two products, beside padded tensors under XLA."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks.harness import FLOOR, OURS, Case, Job, assert_close

#: Rows, the longest row, the width of an item, and the heads that share that width.
SHAPES = [
    (256, 50, 32, 1),
    (256, 200, 256, 8),
    (1024, 100, 64, 1),
    (1024, 100, 64, 8),
    (1024, 50, 256, 1),
    (4096, 50, 32, 4),
    (4096, 30, 128, 1),
    (4096, 30, 128, 2),
]


class Histories:
    """Seeded queries and items, the items both ragged and padded."""

    def __init__(self, rows: int, longest: int, width: int, heads: int, full: bool) -> None:
        rng = np.random.default_rng(0)
        lengths = np.full(rows, longest)
        if not full:  # The mean of this power is 0.4.
            lengths = np.ceil(longest * rng.random(rows) ** 1.5).astype(int)
        item = [width] if heads == 1 else [heads, width // heads]
        self.queries = tf.constant(rng.standard_normal([rows, *item], np.float32))
        values = rng.standard_normal([lengths.sum(), *item], np.float32)
        self.items = tf.RaggedTensor.from_row_lengths(values, lengths)
        self.padded = self.items.to_tensor()
        self.mask = tf.sequence_mask(lengths)


def _padded_attention(mask: tf.Tensor, by_einsum: bool, queries: tf.Tensor, keys: tf.Tensor) -> Any:
    if by_einsum:
        scores = tf.einsum("b...d,bt...d->b...t", queries, keys)
        mask = mask if len(queries.shape) == 2 else mask[:, None]
    else:
        scores = tf.reduce_sum(queries[:, None] * keys, -1)
        mask = mask if len(queries.shape) == 2 else mask[..., None]
    scores = tf.where(mask, scores * queries.shape[-1] ** -0.5, -1e9)
    if by_einsum:
        return tf.einsum("b...t,bt...d->b...d", tf.nn.softmax(scores), keys)
    return tf.reduce_sum(tf.nn.softmax(scores, 1)[..., None] * keys, 1)


def _with_gradients(attend: Callable[..., tf.Tensor], *operands: tf.Tensor) -> list[tf.Tensor]:
    with tf.GradientTape() as tape:
        tape.watch(operands)
        pooled = attend(*operands)
    return [pooled, *tape.gradient(pooled, operands, pooled)]


def _attention(given: Callable[[], Histories], interface: str) -> dict[str, Job]:
    data = given()

    def ours(queries: tf.Tensor, values: tf.Tensor, splits: tf.Tensor) -> list[tf.Tensor]:
        def attend(queries: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            return rx.attention_pool(
                queries, tf.RaggedTensor.from_row_splits(values, splits, validate=False)
            )

        return _with_gradients(attend, queries, values)

    @tf.function(jit_compile=True, autograph=False)
    def padded(by_einsum: bool, mask: tf.Tensor, *operands: tf.Tensor) -> list[tf.Tensor]:
        return _with_gradients(partial(_padded_attention, mask, by_einsum), *operands)

    step = ours if interface == "eager" else tf.function(ours, autograph=False)
    operands = data.mask, data.queries, data.padded
    return {
        OURS: partial(step, data.queries, data.items.values, data.items.row_splits),
        "TensorFlow/einsum": partial(padded, True, *operands),
        "TensorFlow/products": partial(padded, False, *operands),
    }


def _product(given: Callable[[], Histories], job: str) -> dict[str, Job]:
    data = given()
    weights = rx.dot(data.items, data.queries)
    ours = partial(rx.dot, data.items, data.queries)
    if job == "weighted_sum":
        ours = partial(rx.weighted_sum, data.items, weights)
    return {OURS: ours, FLOOR: partial(rx.reduce_sum, tf.reshape(data.items.values, [-1]), 0)}


def _same_but_for_padding(ours: list[tf.Tensor], theirs: list[tf.Tensor]) -> None:
    assert_close(ours[:2], theirs[:2])
    np.testing.assert_allclose(tf.norm(ours[2]), tf.norm(theirs[2]), 1e-2)


def cases(_: Path | None) -> Iterator[Case]:
    for rows, longest, width, heads in SHAPES:
        shape = f"{rows:,} x {longest} x {width}" + (f", {heads} heads" if heads > 1 else "")
        for job, full in (("40% full", False), ("full", True)):
            given = partial(Histories, rows, longest, width, heads, full)
            for interface in ("tf.function",) if full else ("tf.function", "eager"):
                candidates = partial(_attention, given, interface)
                yield Case("attention", job, shape, interface, candidates, _same_but_for_padding)
        for job in ("dot", "weighted_sum"):
            given = partial(Histories, rows, longest, width, heads, False)
            yield Case("attention", job, shape, "eager", partial(_product, given, job))
