"""Trains the click model under MultiWorkerMirroredStrategy.

With TF_CONFIG set, this is one worker of that cluster. Without, it starts two on this machine.
"""

import argparse
import contextlib
import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import keras
import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples import click_histories
from examples.local_processes import free_addresses, running

USERS_PER_WORKER = 2048
BATCH_PER_REPLICA = 64


def work(steps: int) -> None:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        model = click_histories.build_model()
        optimizer = keras.optimizers.Adam(0.02)
        optimizer.build(model.trainable_variables)

    def own_users(context: tf.distribute.InputContext) -> tf.data.Dataset:
        users = click_histories.make_users(USERS_PER_WORKER, seed=context.input_pipeline_id)
        return click_histories.training_batches(rx.from_arrow(users), BATCH_PER_REPLICA).repeat()

    def replica_step(items: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = keras.losses.sparse_categorical_crossentropy(labels, model(items))
            loss = tf.nn.compute_average_loss(losses)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    # Keras 3's fit() does not work under this strategy, with or without ragged inputs.
    @tf.function
    def train_step(batches: Any) -> tf.Tensor:
        return strategy.reduce("SUM", strategy.run(replica_step, next(batches)), axis=None)

    batches = iter(strategy.distribute_datasets_from_function(own_users))
    for step in range(1, steps + 1):
        loss = train_step(batches)
        if step in (1, steps) or step % 20 == 0:
            print(f"step {step}/{steps}, loss {loss:.3f}")
    weights = b"".join(array.tobytes() for array in model.get_weights())
    print(f"weights {hashlib.sha256(weights).hexdigest()[:16]}")


def run_two_workers(steps: int) -> None:
    cluster = {"worker": free_addresses(2)}

    def relay(index: int, worker: Any) -> int:
        for line in worker.stdout:
            sys.stdout.write(f"worker {index}: {line}")
            sys.stdout.flush()
        return int(worker.wait())

    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as stack:
        relays = []
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            worker = running("multi_worker", f"--steps={steps}", TF_CONFIG=config)
            relays.append(threads.submit(relay, index, stack.enter_context(worker)))
        # A worker whose peer has failed would wait for ever.
        for finished in as_completed(relays):
            if status := finished.result():
                sys.exit(f"A worker failed with status {status}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    steps = parser.parse_args().steps
    if "TF_CONFIG" in os.environ:
        work(steps)
    else:
        run_two_workers(steps)


if __name__ == "__main__":
    main()
