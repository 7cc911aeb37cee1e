import tensorflow as tf
from tensorflow.python.autograph.impl import api

import tensorflow_ragged_ext as rx


def test_only_the_callers_code_is_rewritten(monkeypatch):
    rewritten, convert = [], api._convert_actual

    def record(function, context):
        rewritten.append(function.__module__)
        return convert(function, context)

    monkeypatch.setattr(api, "_convert_actual", record)
    pool = rx.layers.Pool("sum")

    @tf.function
    def count_letters(texts):
        tokens = rx.split_with_offsets(rx.case_fold_utf8(texts))[0]
        return pool(rx.concat([rx.map_values(tf.strings.length, tokens)], 1, append=1))

    assert count_letters(tf.constant(["Straße 5", ""])).numpy().tolist() == [9, 1]
    assert tf.function(rx.sort)(tf.ragged.constant([[2, 1], []])).to_list() == [[1, 2], []]
    assert set(rewritten) == {__name__}


def _halve_until_small(values):
    while tf.reduce_max(values) > 4:
        values //= 2
    return values


def test_the_function_of_map_values_may_branch_on_tensors():
    traced = tf.function(lambda x: rx.map_values(_halve_until_small, x))
    assert traced(tf.ragged.constant([[16, 8], [4]])).to_list() == [[4, 2], [1]]
