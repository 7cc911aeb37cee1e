"""Every function takes KerasTensors, and is saved and loaded with the model."""

import doctest
import functools
import inspect
import operator
import pickle
import subprocess
import sys
from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tensorflow_ragged_ext._keras.rows import as_tensor
from tests.layer_cases import FLOATS, IDS, VECTORS, WORDS, assert_same, input_like, ragged
from tests.ragged.calls import everything, example

NOT_OF_TENSORS = ("export_saved_model", "portable", "from_arrow", "to_arrow")
FUNCTIONS = {
    name: getattr(rx, name)
    for name in rx.__all__
    if name.islower() and name not in ("layers", *NOT_OF_TENSORS) and not name.startswith("infer_")
}
REPLAY = """
import pickle, sys
import keras, tensorflow as tf, tensorflow_ragged_ext
model = keras.saving.load_model(sys.argv[1] + "/model.keras")
with open(sys.argv[1] + "/inputs", "rb") as inputs, open(sys.argv[1] + "/outputs", "wb") as outputs:
    pickle.dump(tf.nest.flatten(model(pickle.load(inputs))), outputs)
"""


def is_input(value):
    return isinstance(value, tf.Tensor | tf.RaggedTensor)


def recorded_calls():
    """For each function, its call in the tables with the most arguments, or else its example."""
    calls = {}

    def record(function, *args, **kwargs):
        call = inspect.signature(function).bind(*args, **kwargs)
        # No file could hold a function that a test defines.
        if not getattr(call.arguments.get("fn"), "__module__", "").startswith("test"):
            calls.setdefault(function.__name__, []).append(call)
        return function(*args, **kwargs)

    spies = {name: functools.partial(record, function) for name, function in FUNCTIONS.items()}
    with mock.patch.multiple(rx, **spies):
        everything(example())
        rx.map_items(tf.nn.softmax, VECTORS)
        for name in FUNCTIONS.keys() - calls.keys():
            names = {"rx": rx, "tf": tf, "np": np, "keras": keras}
            for each in doctest.DocTestParser().get_examples(FUNCTIONS[name].__doc__):
                exec(each.source, names)
    return {name: max(each, key=usefulness) for name, each in calls.items()}


def usefulness(call):
    return any(map(is_input, tf.nest.flatten(call.arguments))), len(call.arguments)


def saved_and_loaded(model, folder, **options):
    model.save(folder / "model.keras")
    return keras.saving.load_model(folder / "model.keras", **options)


def assert_all_same(got, wanted):
    for pair in zip(tf.nest.flatten(got), tf.nest.flatten(wanted), strict=True):
        assert_same(*pair)


@pytest.mark.filterwarnings("ignore:The object being serialized includes a `lambda`")
def test_every_function_in_a_model_that_a_new_process_loads(tmp_path):
    inputs, data, outputs, expected = [], [], [], []

    def symbolic(value):
        if not is_input(value):
            return value
        is_ragged = isinstance(value, tf.RaggedTensor)
        shape = tuple(value.shape)
        inputs.append(keras.Input(batch_shape=shape, dtype=value.dtype.name, ragged=is_ragged))
        data.append(value)
        return inputs[-1]

    calls = recorded_calls()
    assert calls.keys() == FUNCTIONS.keys()
    for name, call in sorted(calls.items()):
        if not usefulness(call)[0]:
            first = next(iter(call.arguments))
            call.arguments[first] = as_tensor(call.arguments[first])
        args, kwargs = tf.nest.map_structure(symbolic, (call.args, call.kwargs))
        output, real = FUNCTIONS[name](*args, **kwargs), FUNCTIONS[name](*call.args, **call.kwargs)
        tf.nest.assert_same_structure(output, real)
        for promised, tensor in zip(*map(tf.nest.flatten, (output, real)), strict=True):
            assert promised.dtype == tensor.dtype.name, name
            assert promised.ragged == isinstance(tensor, tf.RaggedTensor), name
            assert tensor.shape.is_compatible_with(promised.shape), name
        outputs += tf.nest.flatten(output)
        expected += tf.nest.flatten(real)

    text = keras.Input([], dtype="string")
    vectorize = keras.layers.TextVectorization(
        standardize=rx.case_fold_utf8, vocabulary=["strasse"], ragged=True
    )
    scores = keras.Input([None], ragged=True)
    descending = keras.layers.Lambda(rx.sort, arguments={"direction": "DESCENDING"})
    inputs += [text, scores]
    data += [tf.constant(["Straße 5", ""]), FLOATS]
    outputs += [vectorize(text), descending(scores)]
    expected += [ragged([[2, 1], []], tf.int64), ragged([[7.0, 6, 2, 1], [], [-3]])]

    keras.Model(inputs, outputs).save(tmp_path / "model.keras")
    (tmp_path / "inputs").write_bytes(pickle.dumps(data))
    subprocess.run([sys.executable, "-c", REPLAY, tmp_path], check=True)
    assert_all_same(pickle.loads((tmp_path / "outputs").read_bytes()), expected)


TOKENIZER = rx.WordPieceTokenizer(["[UNK]", "stra", "##ße"], lowercase=True)
ARGUMENTS = {
    "columns": (IDS, lambda x: rx.pack([{"b": x, "a": x}, {"a": x}], 4, end={"b": [7]}).values),
    "keyword": (IDS, lambda x: rx.gather(params=np.arange(4) / 3, indices=x)),
    "ragged constant": (IDS, lambda x: rx.concat([x, IDS, [[1], [], []]], 1)),
    "uniform constant": (
        IDS,
        lambda x: rx.concat([x, tf.RaggedTensor.from_tensor(tf.ones([3, 2], tf.int32))], 1),
    ),
    "empty array": (VECTORS, lambda x: rx.concat(x, 1, append=np.zeros([0, 2], np.float32))),
    "scalars": (FLOATS, lambda x: rx.reduce_max(x, np.int8(1), empty=-np.inf)),
    "dtype": (FLOATS, lambda x: rx.argmax(x, 1, tf.int32)),
    "bytes": (WORDS, lambda x: rx.concat(x, 1, prepend=b"\xff", append=tf.constant(["é"]))),
    "array of strings": (IDS, lambda x: rx.gather(np.array(["a", "b", "c", "dé"]), x)),
    "TensorFlow's function": (FLOATS, lambda x: rx.map_values(tf.multiply, x, 2)),
    "Keras's function": (FLOATS, lambda x: rx.map_values(keras.ops.maximum, x, x)),
    "our function": (WORDS, lambda x: rx.map_values(rx.case_fold_utf8, x)),
    "tokenizer": (WORDS, lambda x: TOKENIZER.detokenize(TOKENIZER.tokenize_with_offsets(x).ids)),
    "sparse": (FLOATS.to_sparse(), lambda x: rx.reduce_mean(x, 1)),
}


@pytest.mark.parametrize(("data", "call"), ARGUMENTS.values(), ids=ARGUMENTS.keys())
def test_arguments_are_stored_exactly(data, call, tmp_path):
    symbolic = input_like(data)
    model = keras.Model(symbolic, call(symbolic))
    clone = keras.models.clone_model(model, input_tensors=input_like(data))
    for each in (model, saved_and_loaded(model, tmp_path), clone):
        assert_all_same(each(data), call(data))


def test_the_input_decides_which_axis_is_the_rows():
    vectors = input_like(VECTORS)
    model = keras.Model(vectors, rx.slice_rows(vectors, -1))
    for each in (model, keras.models.clone_model(model)):
        assert each(ragged(VECTORS.to_list())).to_list() == [[[3, 8]], [], [[5, 6]]]
        assert each(tf.ones([1, 3, 2])).to_list() == [[[1, 1]]]


def test_a_model_of_functions_is_trained_and_exported(tmp_path):
    ids = input_like(IDS)
    vectors = keras.layers.Embedding(4, 2)(rx.unique(ids).values)
    model = keras.Model(ids, rx.reduce_sum(rx.softmax(vectors, 1) * vectors, [1, 2], name="score"))
    assert model.output_names == ["score"]
    model.compile(keras.optimizers.SGD(0.1), "mse")
    loss = model.fit(IDS, np.array([1, 0, -1.0]), epochs=20, verbose=0).history["loss"]
    assert loss[-1] < loss[0] / 10
    rx.export_saved_model(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert_same(loaded.serve(IDS), model(IDS))


def test_a_layer_as_fn_is_part_of_the_model(tmp_path):
    vectors = input_like(VECTORS)
    model = keras.Model(vectors, rx.map_values(keras.layers.Dense(2), vectors))
    assert len(model.trainable_weights) == 2
    assert_same(saved_and_loaded(model, tmp_path)(VECTORS), model(VECTORS))
    assert keras.models.clone_model(model).weights[0] is not model.weights[0]


def test_weights_that_the_model_would_lose_are_refused():
    dense = keras.layers.Dense(2)
    with pytest.raises(ValueError, match="map_values: fn uses weights"):
        rx.map_values(lambda items: dense(items), input_like(VECTORS))
    with pytest.raises(TypeError, match=r"embedding_bag: .* rx\.layers\.EmbeddingBag"):
        rx.embedding_bag(dense.kernel, input_like(IDS))


def test_a_wrong_call_fails_where_the_model_is_built():
    with pytest.raises(ValueError, match="concat"):
        rx.concat([keras.Input([None, size], ragged=True) for size in (3, 2)], 1)
    with pytest.raises(TypeError, match="axes"):
        rx.sort(input_like(IDS), axes=1)


def test_a_file_names_only_functions_of_tensors():
    for name in NOT_OF_TENSORS:
        assert keras.saving.get_registered_object(f"RaggedExt>{name}") is None
    layer = keras.Model(x := input_like(FLOATS), rx.map_values(tf.abs, x)).layers[1]
    config = layer.get_config()
    with pytest.raises(ValueError, match=r"calls rx\.export_saved_model, which"):
        type(layer).from_config(config | {"function": "export_saved_model"})
    config["args"][0]["config"]["name"] = "io.write_file"
    with pytest.raises(KeyError, match="write_file"):
        type(layer).from_config(config)


def test_functions_keep_their_signatures_and_can_be_pickled():
    assert [*inspect.signature(rx.sort).parameters] == ["values", "axis", "direction", "name"]
    assert pickle.loads(pickle.dumps(rx.sort)) is rx.sort
    assert pickle.loads(pickle.dumps(TOKENIZER.tokenize))(["Straße"]).to_list() == [[1, 2]]


def test_an_operator_as_fn_is_saved(tmp_path):
    scores = keras.Input([None], ragged=True)
    centred = rx.map_values(operator.sub, scores, rx.reduce_mean(scores, 1, keepdims=True))
    keras.Model(scores, centred).save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded(tf.ragged.constant([[], [1.0, 3.0]])).to_list() == [[], [-1, 1]]
