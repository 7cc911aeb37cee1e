"""Turns click histories in a Parquet file into a model's inputs, and trains a small model on them.

Each history is sorted by time, loses its repeats and is cut into sessions. The latest sessions are
packed, and items that the user has not seen are drawn as negatives.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf

import tensorflow_ragged_ext as rx

#: Items count from 1, since 0 is padding.
ITEMS = 1000
CATEGORIES = 10
SESSION_GAP_SECONDS = 30 * 60
SESSIONS, SESSION_LENGTH, NEGATIVES = 4, 8, 5
COLUMNS = ("item", "time", "rating")

#: The ragged COLUMNS, a row a user.
Clicks = dict[str, tf.RaggedTensor]
#: Takes clicks and a seed. Gives each column as [users, SESSIONS, SESSION_LENGTH], and `negatives`.
Step = Callable[[Clicks, tf.Tensor], dict[str, tf.Tensor]]


def make_users(count: int, seed: int = 0) -> pa.Table:
    """Each user's interest changes halfway through a month, so only late clicks tell it."""
    random = np.random.default_rng(seed)
    earlier, wanted = random.integers(CATEGORIES, size=(2, count))
    lengths = random.geometric(1 / 51, count) - 1
    user = np.repeat(np.arange(count), lengths)
    visit = random.integers(12, size=user.size)
    category = np.where(visit < 6, earlier[user], wanted[user])
    stray = random.random(user.size) < 0.3
    category[stray] = random.integers(CATEGORIES, size=stray.sum())
    # A few items of each category draw most clicks, so histories hold repeats.
    popularity = 1 + (random.random(user.size) ** 3 * (ITEMS // CATEGORIES - 1)).astype(np.int64)
    flat = {
        "item": popularity * CATEGORIES + category,
        "time": 1_700_000_000 + visit * 200_000 + random.integers(2000, size=user.size),
        "rating": random.integers(1, 6, user.size).astype(np.float32),
    }
    splits = np.append(0, lengths.cumsum())
    lists = {name: pa.LargeListArray.from_arrays(splits, values) for name, values in flat.items()}
    return pa.table({**lists, "wanted": wanted})


def read_users(path: Path) -> dict[str, Any]:
    """The file needs the list columns `item`, `time` in seconds, and `rating`."""
    try:
        with pq.ParquetFile(path) as file:
            if missing := {*COLUMNS} - {*file.schema_arrow.names}:
                sys.exit(f"{path} has no column {', '.join(sorted(missing))}.")
            table = file.read([*COLUMNS, "wanted"])
        if pa.types.is_timestamp(getattr(table["time"].type, "value_type", pa.null())):
            seconds = table["time"].cast(pa.large_list(pa.timestamp("s")), safe=False)
            table = table.drop_columns("time").append_column("time", seconds)
        users: dict[str, Any] = rx.from_arrow(table)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"Cannot read {path}: {error}")
    for name in COLUMNS:
        if not isinstance(users[name], tf.RaggedTensor) or users[name].dtype is tf.string:
            sys.exit(f"In {path}, the column {name} must hold a list of numbers for each user.")
    return users


def prepare(clicks: Clicks, seed: tf.Tensor) -> dict[str, tf.Tensor]:
    by_time = rx.argsort(clicks["time"])
    seen, firsts = rx.unique(rx.take_along_axis(clicks["item"], by_time))
    clicks = rx.take_along_axis(clicks, rx.take_along_axis(by_time, firsts))
    previous = rx.slice_rows(rx.concat(clicks["time"], 1, prepend=0), stop=-1)
    after_gap = rx.map_values(
        lambda now, before: now - before > SESSION_GAP_SECONDS, clicks["time"], previous
    )
    sessions = rx.pack(rx.split_rows(clicks, after_gap), SESSION_LENGTH, truncation_side="left")
    latest = rx.pack(sessions.values, SESSIONS, truncation_side="left").values
    negatives = rx.sample_excluding(rx.concat(seen, 1, append=0), NEGATIVES, ITEMS, seed)
    return {**latest, "negatives": negatives}


def pipeline(users: dict[str, Any], batch_size: int, step: Step = prepare) -> tf.data.Dataset:
    """Yields each batch's prepared columns, with any others as they are."""

    def batch_from(first: tf.Tensor) -> dict[str, tf.Tensor]:
        # Slicing whole columns spares tf.data from taking rows apart and joining them again.
        batch = {name: column[first : first + batch_size] for name, column in users.items()}
        return batch | step({name: batch[name] for name in COLUMNS}, tf.stack([first, 0]))

    return tf.data.Dataset.range(0, users["item"].nrows(), batch_size).map(batch_from)


def training_batches(users: dict[str, Any], batch_size: int) -> tf.data.Dataset:
    return pipeline(users, batch_size).map(lambda batch: (batch["item"], batch["wanted"]))


def build_model() -> keras.Model:
    items = keras.Input([SESSIONS, SESSION_LENGTH], dtype="int64", name="items")
    pooled = rx.layers.EmbeddingBag(ITEMS, 16, mask_zero=True)(keras.layers.Flatten()(items))
    return keras.Model(items, keras.layers.Dense(CATEGORIES, activation="softmax")(pooled))


def train(users: dict[str, Any], epochs: int) -> tuple[keras.Model, dict[str, Any]]:
    """Returns a model of the category that a user wants now, and its metrics on other users."""
    model = build_model()
    model.compile(
        keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(training_batches(users, 128), epochs=epochs, shuffle=False)
    others = rx.from_arrow(make_users(1024, seed=1))
    return model, model.evaluate(training_batches(others, 128), return_dict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", nargs="?", type=Path, help="by default one is made up, and trained on"
    )
    parser.add_argument("--users", type=int, default=8192)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--export", metavar="FOLDER", help="write the model as a SavedModel")
    options = parser.parse_args()
    if min(options.users, options.epochs) < 1:
        parser.error("--users and --epochs must be at least 1")
    if options.file and options.export:
        parser.error("--export needs the made-up users, whose interests are known")

    with tempfile.TemporaryDirectory() as folder:
        path = options.file or Path(folder, "clicks.parquet")
        if not options.file:
            pq.write_table(make_users(options.users), path)
        users = read_users(path)
    for batch in pipeline(users, 3).take(1):
        for user, (items, negatives) in enumerate(
            zip(batch["item"], batch["negatives"], strict=True)
        ):
            sessions = [
                session for session in rx.from_padded(items, padding=0).to_list() if session
            ]
            print(
                f"User {user}: {len(users['item'][user])} clicks -> sessions {sessions}, "
                f"unseen {negatives.numpy().tolist()}"
            )
    if options.file:
        return
    model, metrics = train(users, options.epochs)
    print(f"Accuracy on new users: {metrics['accuracy']:.0%}; chance is {1 / CATEGORIES:.0%}")
    if options.export:
        rx.export_saved_model(model, options.export)
        print(f"Wrote {options.export}")


if __name__ == "__main__":
    main()
