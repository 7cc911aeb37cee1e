import pytest
import tensorflow as tf

DEVICES = ["CPU", "GPU"] if tf.config.list_physical_devices("GPU") else ["CPU"]


@pytest.fixture(autouse=True, params=DEVICES, scope="module")
def device(request):
    """Runs every test on each kind of device. Strings fall back to the CPU."""
    with tf.device(request.param):
        yield
