"""The lowerings give the kernels' results, with stock ops only."""

import contextlib
import os

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._core import ordering, segments
from tensorflow_ragged_ext._core.library import ops
from tensorflow_ragged_ext._core.portable import LOWERINGS, REFUSALS
from tests.modes import unknown_sizes
from tests.ragged.calls import CALLS, DIFFERENTIABLE, MODULES, example
from tests.ragged.tensors import assert_equals, flat, gradient_at, ragged, unchecked
from tests.ragged.test_errors import FOUND_BY_KERNELS

EXAMPLES = int(os.environ.get("RAGGED_EXT_EXAMPLES", "3"))


def property_tests():
    for module in MODULES.values():
        for name, test in vars(module).items():
            if name.startswith("test_") and hasattr(test, "hypothesis"):
                marks = [
                    mark.args
                    for mark in getattr(test, "pytestmark", [])
                    if mark.name == "parametrize"
                ]
                for given in [{key: each} for key, all_ in marks for each in all_] or [{}]:
                    label = "-".join(
                        [name, *(getattr(each, "__name__", each) for each in given.values())]
                    )
                    yield pytest.param(test.hypothesis.inner_test, given, id=label)


@pytest.mark.parametrize(("test", "given"), [*property_tests()])
def test_properties(test, given, monkeypatch):
    with rx.portable():
        for seed in range(EXAMPLES):
            # Every other example goes the way that TFLite and XLA take.
            for module in (segments, ordering):
                monkeypatch.setattr(module, "by_runtime", lambda *ways, i=seed % 2: ways[i]())
            test(rng=np.random.default_rng(seed), **given)


def test_every_op_has_a_lowering_or_a_reason():
    assert LOWERINGS.keys() | REFUSALS.keys() == vars(ops).keys() - {"unicode_version"}
    assert not LOWERINGS.keys() & REFUSALS.keys()


@pytest.mark.parametrize("family", MODULES)
def test_results_shapes_and_gradients_in_a_graph(family):
    def with_gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            found = {name: call(x) for name, call in CALLS.items() if name.split()[0] == family}
            losses = [tf.sin(flat(found[name])) for name in found if name in DIFFERENTIABLE]
        return found, [tf.convert_to_tensor(tape.gradient(losses, x))] if losses else []

    x, spec = example(), tf.TensorSpec([None, 2])
    traced = tf.function(with_gradient, autograph=False)
    with_kernels = traced.get_concrete_function(spec)
    with rx.portable():
        lowered = traced.get_concrete_function(spec)
    assert "RaggedExt>" not in str(lowered.graph.as_graph_def())
    for name, result in with_kernels.structured_outputs[0].items():
        assert tf.type_spec_from_value(lowered.structured_outputs[0][name]).is_subtype_of(
            tf.type_spec_from_value(result)
        ), name
    for actual, expected in zip(*map(tf.nest.flatten, (lowered(x), with_gradient(x))), strict=True):
        assert_equals(actual, expected, 1e-4)


@pytest.mark.parametrize("call", [call for call, _ in FOUND_BY_KERNELS])
def test_what_kernels_refuse_is_refused(call):
    with rx.portable(), pytest.raises((tf.errors.InvalidArgumentError, ValueError)):
        tf.function(call, autograph=False)()


@pytest.mark.parametrize("splits", [[0, 2, 1, 3], [1, 2, 2, 3], [0, 1, 1, 2], [0, 2**32, 2, 3]])
def test_malformed_splits(splits):
    bad = unchecked([1.0, 2.0, 3.0], splits)
    for call in (rx.softmax, lambda x: rx.pack(x, 2), lambda x: rx.concat([x, x], 0), rx.unique):
        with (
            rx.portable(),
            pytest.raises(tf.errors.InvalidArgumentError, match="the row splits of"),
        ):
            call(bad)


def test_an_index_does_not_reach_into_the_next_row():
    rows = ragged([[1, 2], [3]])
    for indices in ([[2], []], [[], [-2]], [[2**32], []]):
        with (
            rx.portable(),
            pytest.raises(
                tf.errors.InvalidArgumentError, match="take_along_axis: an index is outside"
            ),
        ):
            unknown_sizes(rx.take_along_axis, rows, ragged(indices, tf.int64))


@pytest.mark.parametrize("mode", [contextlib.nullcontext, rx.portable])
def test_weights_with_the_size_of_ids_but_another_shape(mode):
    def pool(ids, weights):
        rows = [tf.RaggedTensor.from_row_lengths(each, [1]) for each in (ids, weights)]
        return rx.embedding_bag(tf.ones([1, 1]), *rows)

    ids, weights = tf.zeros([1, 2, 3], tf.int32), tf.ones([1, 3, 2])
    traced = tf.function(
        lambda weights: pool(ids, weights), [tf.TensorSpec([None] * 3)], autograph=False
    )
    with mode():
        with pytest.raises(ValueError, match="embedding_bag: "):
            pool(ids, weights)
        with pytest.raises(tf.errors.InvalidArgumentError, match="embedding_bag: "):
            traced(weights)


def test_rows_keep_to_themselves():
    rows = ragged([[1e30, np.inf], [np.nan], [1e-30, 1e-30], [-np.inf], []])
    for name in ("cumsum", "softmax", "reduce_max", "reduce_min", "reduce_logsumexp", "argmax"):
        with rx.portable():
            actual = getattr(rx, name)(rows, 1)
        np.testing.assert_allclose(flat(actual), flat(getattr(rx, name)(rows, 1)), 1e-6)


def test_long_sums_do_not_drift():
    count = 1_000_000
    rows = tf.RaggedTensor.from_row_lengths(tf.fill([count + 1], 0.1), [1, count])
    with rx.portable():
        totals = [
            rx.reduce_sum(rows, 1)[1],
            rx.reduce_sum(tf.fill([count, 2], 0.1), 0)[1],
            rx.cumsum(rows, 1).values[-1],
            gradient_at(lambda x: rx.map_values(tf.multiply, rows, x), tf.ones([2, 1]))[1, 0],
        ]
    np.testing.assert_allclose(totals, count / 10, 5e-5)


def test_random_results_are_the_kernels():
    rows, seed = ragged([[5, 1, 9, 1, 7, -3], [], [2, 2**50]], tf.int64), [-7, 2**40]

    def draw():
        return rx.shuffle(rows, seed), *(
            rx.sample_excluding(rows, 9, top, seed) for top in (8, 2**62)
        )

    with rx.portable():
        drawn = draw()
    for actual, expected in zip(drawn, draw(), strict=True):
        assert_equals(actual, expected)


@pytest.mark.parametrize("step", [1, 2**20, 2**40])
def test_wide_keys_that_differ_in_either_half(step):
    rows = [[2**50 + step * k for k in (3, -1, 2, -1, 0)], [], [-5 * step, step, -7 * step]]
    with rx.portable():
        order = unknown_sizes(rx.argsort, ragged(rows, tf.int64))
    assert_equals(order, [[1, 3, 4, 2, 0], [], [2, 0, 1]])


def test_what_has_no_lowering_is_refused_by_name():
    traced = tf.function(lambda x: rx.softmax(x, 0), autograph=False)
    with (
        rx.portable(),
        pytest.raises(NotImplementedError, match="softmax cannot be made portable: the ranks"),
    ):
        traced.get_concrete_function(tf.TensorSpec(None))
