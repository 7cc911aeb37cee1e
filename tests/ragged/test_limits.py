"""Very large and very skewed inputs, damaged arguments, many threads and many calls."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.calls import FAMILIES, everything, example

ROOT = Path(__file__).parents[2]


def python(*arguments, **environment):
    # Started outside the checkout, so that it imports the same build as this process.
    path = os.pathsep.join([str(Path(rx.__file__).parents[1]), str(ROOT)])
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )


def test_damaged_arguments_get_errors():
    result = python("tests.ragged.bad_calls")
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(result.stdout.split()[-1]) < 3000


@pytest.mark.parametrize("isa", ["scalar", "avx2"])
def test_other_instruction_sets(isa):
    if isa == "avx2" and "avx512_vbmi2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("on this CPU, AVX2 is missing or is what the other tests use")
    files = [f"ragged/test_{family}.py" for family in FAMILIES if family not in ("rows", "spread")]
    result = python(
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *files,
        "ragged/test_lengths.py",
        "-m",
        "not large",
        RAGGED_EXT_ISA=isa,
        RAGGED_EXT_EXAMPLES="10",
    )
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_under_a_cap_on_memory(limit):
    result = python("tests.ragged.capped", limit)
    assert result.returncode == 0, result.stdout + result.stderr


def test_more_than_two_billion_elements():
    rows = tf.RaggedTensor.from_row_lengths(np.uint8([1, 2, 3, 4]), [3, 0, 1])
    tiled = rx.tile(rows, [1, 2**29 + 8])
    assert tiled.row_splits.numpy().tolist() == [0, 3 * (2**29 + 8), 3 * (2**29 + 8), 2**31 + 32]
    assert rx.slice_rows(tiled, -4).to_list() == [[3, 1, 2, 3], [], [4] * 4]


def test_ten_million_empty_rows_around_a_huge_one():
    rng = np.random.default_rng(0)
    values, lengths = rng.integers(-9, 9, 1_200_000).astype(np.float32), np.zeros(10**7, int)
    lengths[[5_000_000, -1]] = len(values) - 1, 1
    rows, huge = tf.RaggedTensor.from_row_lengths(values, lengths), values[:-1]
    for ours, expected in [
        (rx.concat([rows, rows], 1), np.tile(huge, 2)),
        (rx.repeat(rows, 2, 1), np.repeat(huge, 2)),
        (rx.boolean_mask(rows, rows.with_values(values > 0)), huge[huge > 0]),
        (rx.cumsum(rows, 1, reverse=True), np.cumsum(huge[::-1])[::-1]),
        (rx.sort(rows), np.sort(huge)),
        (rx.argmax(rows, 1), np.argmax(huge)),
        (rx.reduce_sum(rows, 1), huge.sum()),
    ]:
        np.testing.assert_array_equal(ours[5_000_000], expected)


def test_a_row_does_not_depend_on_the_others():
    rng = np.random.default_rng(0)
    lengths = [*range(70), 1500, 5000]
    values = rng.normal(size=sum(lengths)).astype(np.float32)
    alone = tf.RaggedTensor.from_row_lengths(values, lengths)
    for others in (1, 30):
        more = np.concatenate([np.ones(others * 9999, np.float32), values])
        among = tf.RaggedTensor.from_row_lengths(more, [others] * 9999 + lengths)
        for function in (rx.reduce_sum, rx.reduce_variance, rx.softmax, rx.cumsum):
            ours, theirs = function(alone, 1), function(among, 1)[9999:]
            np.testing.assert_array_equal(*(getattr(t, "values", t) for t in (ours, theirs)))


def test_eight_threads_agree_with_one():
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 40, 20_000)
    rows = tf.RaggedTensor.from_row_lengths(rng.normal(size=lengths.sum()), lengths)

    def work(_):
        large = rx.softmax(rx.sort(rx.concat([rows, rows], 1)))
        parts = tf.nest.flatten([large, everything(example())], expand_composites=True)
        return [np.asarray(part) for part in parts]

    expected = work(0)
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(work, range(16)):
            np.testing.assert_equal(result, expected)


def test_a_million_calls_leave_memory_flat():
    def resident_megabytes():
        return (
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        )

    @tf.function
    def loop(rounds):
        """Ten ops a round, on strings that need memory of their own."""
        words = tf.ragged.constant([["x" * 100, "y" * 50], ["z" * 30]])
        total = tf.constant(0, tf.int64)
        for turn in tf.range(rounds):
            joined = rx.concat([rx.tile(words, [1, 1 + turn % 2]), words], 1, append="w" * 40)
            picked = rx.slice_rows(rx.unique(rx.sort(joined)).values, 1)
            packed = rx.pack(rx.repeat(picked, 2, 1), 3).segment_ids
            total += rx.argmax(packed, 1)[0]
        return total

    with tf.device("CPU"):
        loop(tf.constant(5_000))
        before = resident_megabytes()
        loop(tf.constant(100_000))
    assert resident_megabytes() - before < 3


@pytest.mark.parametrize(
    ("dtype", "inner"), [(np.uint8, [5]), (np.complex128, []), (np.float32, [3])]
)
def test_results_too_large_for_the_cache(dtype, inner):
    rng = np.random.default_rng(0)
    item_bytes = np.dtype(dtype).itemsize * int(np.prod(inner))
    lengths = rng.integers(0, 41, 700_000 // item_bytes)
    lengths[1000:9000], lengths[77] = 0, 50_000
    lengths = np.append(lengths, lengths[:10_000])
    values = rng.integers(0, 256, [lengths.sum(), *inner]).astype(dtype)
    rows = tf.RaggedTensor.from_row_lengths(values, lengths)
    expected = tf.concat([rows, rows, rows], 1).values.numpy()
    np.testing.assert_array_equal(rx.concat([rows, rows, rows], 1).values, expected)
    np.testing.assert_array_equal(rx.tile(rows, [1, 3, *[1] * len(inner)]).values, expected)
    np.testing.assert_array_equal(rx.repeat(rows, 3, 1).values, np.repeat(values, 3, 0))
