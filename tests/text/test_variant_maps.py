"""TensorFlow can do with a variant offset map what it does with any tensor."""

import tensorflow as tf

import tensorflow_ragged_ext as rx


def test_a_map_goes_through_a_differentiated_loop():
    offsets_map = rx.normalize_utf8_with_offsets_map("aﬁb", map_dtype=tf.variant)[1]

    @tf.function
    def cubed(scale, offsets_map):
        for _ in tf.range(3):
            scale *= tf.cast(rx.find_source_offsets(offsets_map, [3])[0], tf.float32)
        return scale, offsets_map

    scale = tf.constant(1.0)
    with tf.GradientTape() as tape:
        tape.watch(scale)
        result = cubed(scale, offsets_map)[0]
    assert tape.gradient(result, scale) == 4**3
