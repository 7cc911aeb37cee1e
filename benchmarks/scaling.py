"""Our own time and memory on an input beyond the caches, and on ten times that."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from benchmarks.harness import OURS, Case, Job

TENFOLD = "ten times the input"


@cache
def _rows(count: int) -> tf.RaggedTensor:
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 41, count // 20)
    return tf.RaggedTensor.from_row_lengths(rng.random(lengths.sum(), np.float32), lengths)


@cache
def _texts(count: int) -> tf.Tensor:
    line = "Größe ｆｕｌｌ 한국어 Ελλάδα and some plain words. " * 8
    return tf.fill([count * 4 // len(line.encode())], line)


def _peak_bytes(job: Job) -> float:
    tf.config.experimental.reset_memory_stats("CPU:0")
    before = tf.config.experimental.get_memory_info("CPU:0")["current"]
    job()
    return float(tf.config.experimental.get_memory_info("CPU:0")["peak"] - before)


def _pair(function: Any, make: Any) -> dict[str, Job]:
    return {OURS: partial(function, make(10**7)), TENFOLD: partial(function, make(10**8))}


def cases(data_dir: Path | None) -> Iterator[Case]:
    jobs = {
        "tile": (lambda x: rx.tile(x, [1, 2]), _rows),
        "concat": (lambda x: rx.concat([x, x], 1), _rows),
        "pack": (lambda x: rx.pack(x, 16), _rows),
        "pack_examples": (lambda x: rx.pack_examples(x, 512), _rows),
        "softmax": (rx.softmax, _rows),
        "sort": (rx.sort, _rows),
        "case_fold_utf8": (rx.case_fold_utf8, _texts),
    }
    for name, job in jobs.items():
        case = partial(Case, "scaling", name, candidates=partial(_pair, *job), interface="eager")
        yield case(input="time", check=lambda ours, theirs: None)
        if job[1] is _rows:
            yield case(input="memory", meter=_peak_bytes)
    _rows.cache_clear()
    _texts.cache_clear()
