"""Predicts what users want from their clicks on a web site and in an app, on made-up data.

The two histories are joined, sorted by time, deduplicated, cut to the newest items and pooled.
"""

import argparse
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_ragged_ext as rx

ITEMS = 1000
CATEGORIES = 10
KEPT_ITEMS = 16
PERIOD_SECONDS = 30 * 24 * 3600

#: Ragged `web_items`, `web_times`, `app_items` and `app_times`, a row a user.
Clicks = dict[str, tf.RaggedTensor]
#: Clicks, and the category that each user wants now.
Users = tuple[Clicks, tf.Tensor]


def make_users(count: int, seed: int = 0) -> Users:
    """Each user's interest changes halfway through the period, so only late clicks tell it."""
    random = np.random.default_rng(seed)
    earlier, wanted = random.integers(CATEGORIES, size=(2, count))
    clicks = {}
    for source, mean_length in (("web", 30), ("app", 20)):
        lengths = random.geometric(1 / (mean_length + 1), count) - 1
        user = np.repeat(np.arange(count), lengths)
        times = random.integers(PERIOD_SECONDS, size=user.size)
        category = np.where(times < PERIOD_SECONDS / 2, earlier[user], wanted[user])
        stray = random.random(user.size) < 0.3
        category[stray] = random.integers(CATEGORIES, size=stray.sum())
        # A few items of each category draw most clicks, so histories hold repeats.
        popularity = (random.random(user.size) ** 3 * (ITEMS // CATEGORIES)).astype(np.int64)
        items = popularity * CATEGORIES + category
        clicks[f"{source}_items"] = tf.RaggedTensor.from_row_lengths(items, lengths)
        clicks[f"{source}_times"] = tf.RaggedTensor.from_row_lengths(times, lengths)
    return clicks, tf.constant(wanted)


def recent_items(clicks: Clicks) -> tf.RaggedTensor:
    """Returns the last different items that each user clicked, newest first."""
    items = rx.concat([clicks["web_items"], clicks["app_items"]], axis=1)
    times = rx.concat([clicks["web_times"], clicks["app_times"]], axis=1)
    items = rx.take_along_axis(items, rx.argsort(times, direction="DESCENDING"))
    items, _ = rx.unique(items)
    return rx.slice_rows(items, stop=KEPT_ITEMS)


def stock_recent_items(clicks: Clicks) -> tf.RaggedTensor:
    """The same on stock ops, which sort and deduplicate only flat keys of user and value."""
    items = tf.concat([clicks["web_items"], clicks["app_items"]], axis=1)
    times = tf.concat([clicks["web_times"], clicks["app_times"]], axis=1)
    users = items.value_rowids()
    order = tf.argsort(times.values - users * PERIOD_SECONDS, direction="DESCENDING", stable=True)
    keys = tf.unique(users * ITEMS + tf.gather(items.values, order)).y
    different = tf.RaggedTensor.from_value_rowids(
        keys % ITEMS, keys // ITEMS, items.nrows(), validate=False
    )
    return different[:, :KEPT_ITEMS]


def pipeline(
    users: Users, batch_size: int, prepare: Callable[[Clicks], tf.RaggedTensor] = recent_items
) -> tf.data.Dataset:
    """Yields batches of recent items and labels."""
    batches = tf.data.Dataset.from_tensor_slices(users).batch(batch_size)
    # tf.data keeps a batch's ragged rows apart until a map joins them. Do that once, now.
    batches = batches.map(lambda *batch: batch).cache()
    batches.reduce(0, lambda count, _: count + 1)
    return batches.map(
        lambda clicks, labels: (prepare(clicks), labels), num_parallel_calls=tf.data.AUTOTUNE
    )


def stock_pipeline(users: Users, batch_size: int) -> tf.data.Dataset:
    return pipeline(users, batch_size, stock_recent_items)


def build_model() -> keras.Model:
    items = keras.Input([None], dtype="int64", ragged=True, name="items")
    pooled = rx.layers.EmbeddingBag(ITEMS, 16, "mean")(items)
    return keras.Model(items, keras.layers.Dense(CATEGORIES, activation="softmax")(pooled))


def train(users: Users, epochs: int) -> tuple[keras.Model, dict[str, Any]]:
    """Returns a trained model, and its metrics on other users."""
    model = build_model()
    model.compile(
        keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(pipeline(users, 128), epochs=epochs, shuffle=False)
    return model, model.evaluate(pipeline(make_users(1024, seed=1), 128), return_dict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=8192)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--export", metavar="FOLDER", help="write the model as a SavedModel")
    options = parser.parse_args()
    if min(options.users, options.epochs) < 1:
        parser.error("--users and --epochs must be at least 1")

    users = make_users(options.users)
    clicks, recent = users[0], recent_items(users[0])
    for user in range(min(3, options.users)):
        web, app = len(clicks["web_items"][user]), len(clicks["app_items"][user])
        print(f"User {user}: {web} web and {app} app clicks -> {recent[user].numpy().tolist()}")

    model, metrics = train(users, options.epochs)
    print(f"Accuracy on new users: {metrics['accuracy']:.0%}; chance is {1 / CATEGORIES:.0%}")
    if options.export:
        rx.export_saved_model(model, options.export)
        print(f"Wrote {options.export}")


if __name__ == "__main__":
    main()
