"""Offset maps are a stored format."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_ragged_ext as rx
from tests.text.reference import to_list

#: Written by version 1 of the format. Later releases must read it, so never write it again.
GOLDEN = json.loads(Path(__file__).with_name("golden_offset_maps.json").read_text("utf-8"))
TEXTS = ["ａ b", "", "plain", "ﬁ" * 20]
STARTS = [[0, 4], [], [0], [0]]
both_dtypes = pytest.mark.parametrize(
    "map_dtype", [tf.string, tf.variant], ids=["string", "variant"]
)


@pytest.mark.parametrize("entry", GOLDEN["maps"], ids=lambda entry: entry["about"])
def test_golden_maps(entry):
    stored = bytes.fromhex(entry["map"])
    found = rx.find_source_offsets(stored, entry["normalized_offsets"])
    assert to_list(found) == entry["source_offsets"]
    written = rx.normalize_utf8_with_offsets_map(entry["text"], entry["form"]).offsets_map
    assert written.numpy() == stored


def test_golden_variant():
    stored = tf.io.parse_tensor(bytes.fromhex(GOLDEN["variant"]["tensor_proto"]), tf.variant)
    assert to_list(rx.find_source_offsets(stored, [[2], [1]])) == [[4], [1]]


def test_the_documented_checksum():
    for entry in GOLDEN["maps"]:
        stored = bytes.fromhex(entry["map"]).removesuffix(b"\xff")
        words = np.frombuffer(stored[8:] + bytes(-len(stored) % 4), "<u4").tolist()
        total = len(stored) + sum((2 * i + 1) * word for i, word in enumerate(words))
        assert total % 2**32 == int.from_bytes(stored[4:8], "little")


def test_an_unchanged_strings_map_fits_inside_a_tstring():
    assert len(rx.normalize_utf8_with_offsets_map("x" * 10**6).offsets_map.numpy()) <= 22


def normalized(map_dtype):
    return tf.data.Dataset.from_tensor_slices(TEXTS).map(
        lambda text: tuple(rx.normalize_utf8_with_offsets_map(text, map_dtype=map_dtype))
    )


def source_starts(output, offsets_map):
    return to_list(rx.find_source_offsets(offsets_map, rx.split_with_offsets(output).starts))


def through_cache(dataset, path):
    assert len(list(dataset.cache(path))) == len(TEXTS)
    return dataset.take(0).cache(path)


def through_snapshot(dataset, path):
    dataset = dataset.snapshot(path, shard_func=lambda *_: np.int64(0))
    assert len(list(dataset)) == len(TEXTS)
    return dataset


def through_save(dataset, path):
    dataset.save(path)
    return tf.data.Dataset.load(path)


def through_records(dataset, path):
    dtype = dataset.element_spec[1].dtype
    with tf.io.TFRecordWriter(path) as writer:
        for output, offsets_map in dataset:
            stored = offsets_map if dtype == tf.string else tf.io.serialize_tensor(offsets_map)
            example = tf.train.Example()
            example.features.feature["pair"].bytes_list.value.extend(
                [output.numpy(), stored.numpy()]
            )
            writer.write(example.SerializeToString())

    def parse(record):
        pair = tf.io.parse_example(record, {"pair": tf.io.FixedLenFeature([2], tf.string)})["pair"]
        return pair[0], pair[1] if dtype == tf.string else tf.io.parse_tensor(pair[1], dtype)

    return tf.data.TFRecordDataset(path).map(parse)


@both_dtypes
@pytest.mark.parametrize("store", [through_cache, through_snapshot, through_save, through_records])
def test_maps_survive_storage(store, map_dtype, tmp_path):
    batch = next(iter(store(normalized(map_dtype), str(tmp_path / "maps")).batch(len(TEXTS))))
    assert source_starts(*batch) == STARTS


@pytest.mark.parametrize("batch", [tf.data.Dataset.padded_batch, tf.data.Dataset.ragged_batch])
def test_maps_survive_padded_and_ragged_batches(batch):
    rows = tf.data.Dataset.range(1, 3).map(
        lambda count: tuple(rx.normalize_utf8_with_offsets_map(tf.constant(TEXTS)[:count]))
    )
    padding = [[]] if batch is tf.data.Dataset.padded_batch else []
    assert source_starts(*next(iter(batch(rows, 2)))) == [STARTS[:1] + padding, STARTS[:2]]


def test_maps_survive_numpy_byte_strings():
    output, maps = rx.normalize_utf8_with_offsets_map(TEXTS)
    assert source_starts(output, np.array(maps.numpy().tolist())) == STARTS


def test_ragged_maps_survive_unbatching():
    both = tuple(rx.normalize_utf8_with_offsets_map([[TEXTS[:1], []], [TEXTS[1:]]]))
    batch = tf.data.Dataset.from_tensor_slices(both).batch(2).get_single_element()
    assert source_starts(*batch) == [[STARTS[:1], []], [STARTS[1:]]]


def test_padding_is_the_map_of_an_empty_text():
    assert to_list(rx.find_source_offsets("", [0, 5])) == [0, 0]


STORED = bytes.fromhex(GOLDEN["maps"][1]["map"])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (b"some text", "is not an offset map"),
        (STORED[:3] + b"\2" + STORED[4:], "has format version 2, but this release reads version 1"),
        (STORED[:7], "is damaged: it does not end as a map does"),
        (STORED[:-2], "is damaged: it does not end as a map does"),
        (STORED[:-3] + b"\xff", "is damaged: its checksum is wrong"),
        (STORED[:-2] + b"\7\xff", "is damaged: its checksum is wrong"),
    ],
)
def test_damaged_maps(stored, message):
    # It is refused even though it has no offsets.
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"element 1 of offsets_map {message}"):
        rx.find_source_offsets([STORED, stored], [[0], []])


def test_foreign_variants():
    import tensorflow_text

    foreign = [
        tensorflow_text.normalize_utf8_with_offsets_map("a")[1],
        tf.raw_ops.EmptyTensorList(element_shape=[1], max_num_elements=1, element_dtype=tf.int32),
        tf.raw_ops.OptionalNone(),
    ]
    for variant in foreign:
        with pytest.raises(
            tf.errors.InvalidArgumentError, match="not an offset map, but a variant"
        ):
            rx.find_source_offsets(variant, [0])
