import contextlib

import pytest
import tensorflow as tf
from hypothesis import given

import tensorflow_ragged_ext as rx
from tests.ragged.tensors import pick, random_structure, randoms
from tests.ragged.test_concat import random_concat

Ragged, Dense = tf.RaggedTensorSpec, tf.TensorSpec


@pytest.mark.parametrize(
    ("infer", "shape"),
    [
        (lambda: rx.infer_tile_spec(Ragged([2, 2, None]), [1, 2, 1]), [2, 4, None]),
        (lambda: rx.infer_tile_spec(Ragged([None, 2, None]), [None, 2, 1]), [None, 4, None]),
        (lambda: rx.infer_tile_spec(Ragged([2, 2]), Dense([None], tf.int32)), [None, None]),
        (lambda: rx.infer_tile_spec(Dense(None), [1, 2]), [None, None]),
        (lambda: rx.infer_concat_spec([Ragged([None, None]), Dense([4, 3])], 1), [4, None]),
        (lambda: rx.infer_concat_spec([Ragged([None, 2]), Dense([4, 3])], 1, append=1), [4, 6]),
        (lambda: rx.infer_concat_spec([Ragged([2, None]), Dense([4, 3])], 0), [6, None]),
        (lambda: rx.infer_concat_spec([Ragged([2, 3]), Dense([4, 3])], 0), [6, 3]),
        (lambda: rx.infer_concat_spec([Dense([2, None]), Dense([4, 3])], 0), [6, 3]),
        (lambda: rx.infer_concat_spec([Dense(None), Dense([4, 3])], -1), [4, None]),
        (lambda: rx.infer_concat_spec(Dense([4]), 0, prepend=Dense([2])), [6]),
        (lambda: rx.infer_map_spec(tf.add, [Ragged([None, None]), Dense([4, 3])]), [4, 3]),
        (lambda: rx.infer_map_spec(tf.add, [Ragged([None, 3]), Dense([4, 1])], [0, 1]), [4, 3]),
        (lambda: rx.infer_map_spec(tf.add, [Dense([]), Ragged([2, None])]), [2, None]),
        (lambda: rx.infer_map_spec(tf.add, [Ragged([2, None]), Dense(None)]), [2, None]),
    ],
)
def test_shapes(infer, shape):
    assert infer().shape.as_list() == shape


def test_stack_keeps_uniform_dimensions():
    assert rx.stack([tf.zeros([2, 3]), tf.zeros([1, 3])]).shape.as_list() == [2, None, 3]


def test_dtypes():
    narrow = Ragged([1, None], tf.float16, row_splits_dtype=tf.int32)
    assert rx.infer_concat_spec([narrow, Ragged([1, None], tf.bfloat16)], 0) == Ragged([2, None])
    assert rx.infer_tile_spec(narrow, [1, 5]) == narrow
    result = rx.infer_map_spec(lambda x: {"text": tf.strings.as_string(x)}, narrow)
    assert result == {"text": Ragged([1, None], tf.string, row_splits_dtype=tf.int32)}


def partly_hidden(rng, tensor):
    spec = tf.type_spec_from_value(tensor)
    shape = [size if rng.random() < 0.6 else None for size in spec.shape]
    if isinstance(spec, Dense):
        return Dense(shape, spec.dtype)
    return Ragged(shape, spec.dtype, spec.ragged_rank, spec.row_splits_dtype)


def assert_fits(spec, result, stock, specs):
    assert spec.is_compatible_with(result)
    for inferred, real in zip(spec.shape, result.shape, strict=True):
        assert inferred in (None, real) or real is None
    traced = None
    with contextlib.suppress(ValueError, TypeError):  # Stock TensorFlow refuses mixed splits.
        traced = tf.function(stock, autograph=False).get_concrete_function(*specs)
    if traced is not None and traced.structured_outputs.shape.rank is not None:
        for ours, theirs, real in zip(
            spec.shape, traced.structured_outputs.shape, result.shape, strict=True
        ):
            assert ours is not None or theirs is None or theirs != real


@given(randoms)
def test_tile_spec_fits_and_is_as_exact_as_stock(rng):
    tensor = random_structure(rng, pick(rng, [0, 1, 2])).tensor(rng)
    multiples, spec = rng.integers(0, 3, tensor.shape.rank).tolist(), partly_hidden(rng, tensor)
    inferred = rx.infer_tile_spec(spec, multiples)
    assert_fits(inferred, rx.tile(tensor, multiples), lambda x: tf.tile(x, multiples), [spec])


@given(randoms)
def test_concat_spec_fits_and_is_as_exact_as_stock(rng):
    _, axis, tensors = random_concat(rng, tf.float32)
    tensors = tensors[:2]
    specs = [partly_hidden(rng, tensor) for tensor in tensors]
    inferred = rx.infer_concat_spec(specs, axis)
    assert_fits(inferred, rx.concat(tensors, axis), lambda *x: tf.concat(x, axis), specs)


@given(randoms)
def test_map_spec_fits_and_is_as_exact_as_stock(rng):
    structure = random_structure(rng, pick(rng, [1, 2]))
    tensors = [structure.tensor(rng), structure.tensor(rng)]
    if rng.random() < 0.4:
        tensors[1] = tf.ones([structure.levels[0], *[1] * (structure.rank - 1)])
    specs = [partly_hidden(rng, tensor) for tensor in tensors]
    result = rx.map_values(tf.add, *tensors)
    assert_fits(rx.infer_map_spec(tf.add, specs), result, lambda a, b: a + b, specs)
