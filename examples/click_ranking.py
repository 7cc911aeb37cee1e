"""Ranks items for a user by attending from each candidate to the user's clicks.

The model takes ragged histories and has no custom layer. It is trained, saved, loaded, exported and
served. The made-up users change their interest halfway, so it must learn to trust late clicks.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples.click_histories import CATEGORIES, ITEMS, NEGATIVES, make_users

HISTORY, DAYS = 128, 32
WIDTH, HEADS = 64, 2


def prepare(users: dict[str, Any], seed: tf.Tensor) -> tuple[dict[str, Any], tf.Tensor]:
    """The task is to tell each user's next click, the first candidate, from unseen items."""
    latest = rx.slice_rows(rx.argsort(users["time"]), -HISTORY)
    clicks = rx.take_along_axis({name: users[name] for name in ("item", "time")}, latest)
    ages = rx.map_values(
        lambda now, then: tf.minimum((now - then) // 86_400, DAYS - 1),
        rx.reduce_max(clicks["time"], 1, keepdims=True),
        clicks["time"],
    )
    negatives = rx.sample_excluding(users["item"], NEGATIVES, ITEMS, seed)
    candidates = tf.concat([users["next"][:, None], negatives], 1)
    inputs = {"items": clicks["item"], "ages": ages, "candidates": candidates}
    return inputs, tf.zeros_like(users["next"])


def training_batches(count: int, batch_size: int, seed: int = 0) -> tf.data.Dataset:
    """Each user's next click is any item of the category that the user now wants."""
    users = rx.from_arrow(make_users(count, seed))
    tens = np.random.default_rng([seed, 1]).integers(1, ITEMS // CATEGORIES, count)
    users["next"] = users["wanted"] + tens * CATEGORIES

    def batch_from(first: tf.Tensor) -> Any:
        batch = {name: column[first : first + batch_size] for name, column in users.items()}
        return prepare(batch, tf.stack([first, seed]))

    return tf.data.Dataset.range(0, count, batch_size).map(batch_from)


def build_model() -> keras.Model:
    items = keras.Input([None], dtype="int64", ragged=True, name="items")
    ages = keras.Input([None], dtype="int64", ragged=True, name="ages")
    candidates = keras.Input([None], dtype="int64", name="candidates")

    # A click is a bag of two ids, its item and its age. A candidate is a bag of one.
    embed = rx.layers.MapItems(rx.layers.EmbeddingBag(ITEMS + DAYS, WIDTH, "sum"), name="embed")
    history = embed(rx.stack([items, ages + ITEMS], axis=2))
    queries = embed(candidates[:, :, None])
    interests = rx.layers.AttentionPool(HEADS, WIDTH // HEADS, name="attention")(queries, history)
    inputs = {"items": items, "ages": ages, "candidates": candidates}
    return keras.Model(inputs, keras.ops.sum(queries * interests, -1))


def compile_model(model: keras.Model, **options: Any) -> None:
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=16_384)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--output", type=Path, help="a folder in which to keep the saved models")
    options = parser.parse_args()
    if min(options.users, options.epochs) < 1:
        parser.error("--users and --epochs must be at least 1")

    model = build_model()
    compile_model(model, metrics=["sparse_categorical_accuracy"])
    model.fit(training_batches(options.users, 256), epochs=options.epochs, shuffle=False)
    _, first = model.evaluate(training_batches(2048, 256, seed=1))
    print(f"New users' next click ranks first for {first:.0%}; chance is {1 / (1 + NEGATIVES):.0%}")

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.output or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        model.save(folder / "ranking.keras")
        rx.export_saved_model(keras.saving.load_model(folder / "ranking.keras"), folder / "served")
        served = tf.saved_model.load(folder / "served")

    # An item's last digit is its category. This user has gone from 3 to 7.
    items, ages, candidates = [13, 23, 33, 17, 27, 37], [22, 20, 18, 4, 2, 0], [43, 45, 47]
    splits = tf.constant([0, len(items)], tf.int64)
    scores = served.signatures["serving_default"](
        items_values=tf.constant(items, tf.int64),
        items_row_splits=splits,
        ages_values=tf.constant(ages, tf.int64),
        ages_row_splits=splits,
        candidates=tf.constant([candidates], tf.int64),
    )["output_0"]
    ranked = tf.gather(candidates, tf.argsort(scores[0], direction="DESCENDING"))
    print(f"After clicks on {items}, the served model ranks {ranked.numpy().tolist()}")


if __name__ == "__main__":
    main()
