import os

import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

import tensorflow_ragged_ext as rx
from tests.ragged.bad_calls import RAW_OPS


@pytest.mark.skipif(os.environ.get("RAGGED_EXT_CUDA") != "1", reason="needs a CUDA build")
def test_every_ragged_op_has_a_gpu_kernel_for_numbers_only():
    for short_name in RAW_OPS.keys() - {"plan_examples"}:
        name = "RaggedExt>" + short_name.title().replace("_", "")
        registered = kernels.get_registered_kernels_for_op(name).kernel
        assert sorted(kernel.device_type for kernel in registered) == ["CPU", "GPU"], name
        (gpu,) = (kernel for kernel in registered if kernel.device_type == "GPU")
        allowed = gpu.constraint[0].allowed_values.list.type
        assert tf.int64.as_datatype_enum in allowed
        assert tf.string.as_datatype_enum not in allowed
    assert rx.tile([[1], []], [1, 2]).to_list() == [[1, 1], []]
