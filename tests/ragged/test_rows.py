import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests import modes
from tests.ragged.operands import rows
from tests.ragged.tensors import unchecked


def bad_outer(x):
    return unchecked(rows(x), [0, 3, 2, 4])


def bad_inner(x):
    return unchecked(unchecked(x, [0, 5, 3, 4, 6]), [0, 2, 2, 4])


@pytest.mark.parametrize("mode", [modes.eager, modes.unknown_sizes])
@pytest.mark.parametrize("broken", [bad_outer, bad_inner])
@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("map_values", lambda x: rx.map_values(tf.abs, x)),
        ("map_values", lambda x: rx.map_values(tf.add, x, x)),
        *[("reduce_sum", lambda x, a=a: rx.reduce_sum(x, a)) for a in (None, 0, 1, 2, 3, [1, 2])],
        ("argmax", lambda x: rx.argmax(x, 2)),
        ("softmax", rx.softmax),
        ("cumsum", lambda x: rx.cumsum(x, 2)),
        ("sort", rx.sort),
        ("argsort", rx.argsort),
        ("top_k", rx.top_k),
        ("unique", rx.unique),
        ("pack", lambda x: rx.pack(x, 2).values),
        *[("repeat", lambda x, a=a: rx.repeat(x, 2, a)) for a in (None, 0, 1, 2, 3)],
        *[("slice_rows", lambda x, a=a: rx.slice_rows(x, 1, axis=a)) for a in range(4)],
        ("boolean_mask", lambda x: rx.boolean_mask(x, x.with_flat_values(x.flat_values > 0))),
        ("take_along_axis", lambda x: rx.take_along_axis(x, [0], 0)),
        ("embedding_bag", lambda x: rx.embedding_bag([1.0], tf.zeros_like(x, tf.int32))),
        ("case_fold_utf8", lambda x: rx.case_fold_utf8(tf.as_string(x))),
    ],
)
def test_every_partition_is_checked_in_the_callers_name(function, call, broken, mode):
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f" {function}: the row splits.* must not decrease"
    ):
        mode(call, broken(tf.ones([6, 2])))
