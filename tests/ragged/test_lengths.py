"""The CPU picks its loops by a batch's row lengths, so every mix of lengths gets its own run."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import flat, gradient_at

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

#: The number of rows, the longest of most, the share that is filled, and the lengths of a few.
MIXES = {
    "tiny": (1100, 4, 1, []),
    "tiny and a few long": (1100, 3, 1, [5, 33, 70, 1024, 5000]),
    "short": (300, 40, 1, [63, 64, 65, 255, 256, 1023, 1025]),
    "mostly empty": (1500, 30, 0.05, [1100]),
    "long": (9, 2500, 0.8, [0, 1]),
}


@pytest.fixture(params=MIXES)
def lengths(request):
    count, longest, filled, others = MIXES[request.param]
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, longest + 1, count) * (rng.random(count) < filled)
    lengths[rng.choice(count, len(others), replace=False)] = others
    return lengths


def random_rows(lengths, dtype, special=True):
    """Rows with ties and, in a few, values that are not finite."""
    rng = np.random.default_rng(1)
    values = rng.integers(-9, 10, lengths.sum()).astype(dtype)
    if special and values.dtype.kind == "f":
        values[rng.integers(len(values), size=40)] = [np.nan, np.inf, -np.inf, -0.0] * 10
    return joined([values], lengths), np.split(values, np.cumsum(lengths)[:-1])


def joined(rows, lengths=None):
    lengths = [len(row) for row in rows] if lengths is None else lengths
    return tf.RaggedTensor.from_row_lengths(np.concatenate(rows), lengths, validate=False)


def assert_rows(result, rows, tolerance=0):
    np.testing.assert_array_equal(result.row_lengths(), [len(row) for row in rows])
    np.testing.assert_allclose(result.values, np.concatenate(rows), tolerance, tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int32, np.uint64])
def test_extremes(lengths, dtype):
    tensor, rows = random_rows(lengths, dtype)
    for name in ("max", "min"):
        expected = np.array([getattr(row, name)() if len(row) else 7 for row in rows], dtype)
        np.testing.assert_array_equal(getattr(rx, f"reduce_{name}")(tensor, 1, empty=7), expected)
        expected = [getattr(row, f"arg{name}")() if len(row) else -1 for row in rows]
        np.testing.assert_array_equal(getattr(rx, f"arg{name}")(tensor, 1), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_sums(lengths, dtype):
    tensor, rows = random_rows(lengths, dtype)
    for name, function in [("sum", np.sum), ("mean", np.mean), ("std", np.std)]:
        expected = [function(row, dtype=float) if len(row) else 7 for row in rows]
        np.testing.assert_allclose(
            getattr(rx, f"reduce_{name}")(tensor, 1, empty=7), expected, 1e-5
        )
    assert_rows(rx.cumsum(tensor, 1), [np.cumsum(row) for row in rows])
    after = [np.cumsum([0, *row[::-1]])[-2::-1] for row in rows]
    assert_rows(rx.cumsum(tensor, 1, exclusive=True, reverse=True), after)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_softmax(lengths, dtype):
    tensor, rows = random_rows(lengths, dtype, special=False)
    totals = [np.log(np.exp(row, dtype=float).sum()) for row in rows]
    logs = [row - total for row, total in zip(rows, totals, strict=True)]
    np.testing.assert_allclose(rx.reduce_logsumexp(tensor, 1), totals, 1e-6, 1e-6)
    assert_rows(rx.log_softmax(tensor), logs, 1e-5)
    assert_rows(rx.softmax(tensor), [np.exp(row) for row in logs], 1e-6)
    gradient = gradient_at(lambda x: rx.log_softmax(tensor.with_values(x)), tensor.values)
    assert_rows(tensor.with_values(gradient), [1 - len(row) * np.exp(row) for row in logs], 1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_order(lengths, dtype):
    tensor, rows = random_rows(lengths, dtype)
    assert_rows(rx.argsort(tensor), [np.argsort(row, kind="stable") for row in rows])
    assert_rows(rx.top_k(tensor, 3).values, [np.sort(row)[::-1][:3] for row in rows])
    firsts = [np.sort(np.unique(row, return_index=True)[1]) for row in rows]
    assert_rows(rx.unique(tensor).indices, firsts)
    pairs = list(zip(rows, rows[::-1], strict=True))
    found = rx.searchsorted(rx.sort(tensor), joined(rows[::-1]), "right")
    assert_rows(found, [np.searchsorted(np.sort(row), other, "right") for row, other in pairs])


def test_strings(lengths):
    words = np.array(sorted({b"abcdefghijk"[:n] + end for n in range(12) for end in (b"", b"z")}))
    ids, rows = random_rows(lengths, np.int64)
    tensor = ids.with_values(words[ids.values + 9])
    assert_rows(rx.argsort(tensor), [np.argsort(row, kind="stable") for row in rows])
    expected = [np.isin(row, other) for row, other in zip(rows, rows[::-1], strict=True)]
    assert_rows(rx.isin(tensor, rx.reverse(tensor, [0])), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_moves(lengths, dtype):
    tensor, rows = random_rows(lengths, dtype, special=False)
    assert_rows(rx.reverse(tensor, [1]), [row[::-1] for row in rows])
    assert_rows(rx.positions(tensor), [np.arange(len(row)) for row in rows])
    assert_rows(rx.stack([tensor, tensor], 1).values, [row for row in rows for _ in range(2)])
    assert_rows(rx.take_along_axis(tensor, -1 - rx.positions(tensor)), [row[::-1] for row in rows])
    indices = [np.array([0, 2, -4, 2**32]) for _ in rows]
    expected = [[row[i] if -len(row) <= i < len(row) else 77 for i in indices[0]] for row in rows]
    assert_rows(rx.take_along_axis(tensor, joined(indices), default=77), expected)

    def positive(x):
        return flat(rx.boolean_mask(tensor.with_values(x), tensor > 0)) ** 2

    np.testing.assert_array_equal(
        gradient_at(positive, tensor.values), 2 * np.maximum(tensor.values, 0)
    )


def test_bools(lengths):
    rng = np.random.default_rng(1)
    rows = [rng.random(n) < rng.choice([0, 0.002, 0.5, 0.998, 1]) for n in lengths]
    for name, function in [("any", np.any), ("all", np.all), ("sum", np.sum)]:
        result = getattr(rx, f"reduce_{name}")(joined(rows), 1)
        np.testing.assert_array_equal(result, [function(row) for row in rows])
    padded = joined(rows).to_tensor()[:, :200]
    expected = [np.trim_zeros(row[:200], "b") for row in rows]
    assert_rows(rx.from_padded(padded, padding=False), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize("inner", [[], [3]])
def test_outer_axes(lengths, dtype, inner):
    values = random_rows(lengths * np.prod(inner, dtype=int), dtype)[0].values.numpy()
    tensor = joined([values.reshape(-1, *inner)], lengths)
    sizes = [2, 0, len(lengths) - 3, 1]
    nested = tf.RaggedTensor.from_row_lengths(tensor, sizes)
    for name in ("sum", "max", "min", "mean"):
        reduce = getattr(rx, f"reduce_{name}")
        # With `empty`, the values of each result are gathered into a row first.
        for given, axis in [(tensor, 0), (nested, 0), (nested, 1), (nested, [0, 1])]:
            results = reduce(given, axis), reduce(given, axis, empty=7)
            parts = [tf.nest.flatten(each, expand_composites=True) for each in results]
            for ours, gathered in zip(*parts, strict=True):
                np.testing.assert_allclose(ours, gathered, 1e-6)
