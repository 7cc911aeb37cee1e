"""The text pipeline on a dispatcher and two workers, each a process on this machine."""

import contextlib
import faulthandler
import itertools
import sys

import pytest
import tensorflow as tf

from examples import data_service, prepare_text
from examples.local_processes import free_addresses

SAMPLE = prepare_text.read_lines([prepare_text.SAMPLE])
LINES = [f"{line} №{i}" for i, line in zip(range(1000), itertools.cycle(SAMPLE))]


class Cluster(contextlib.ExitStack):
    def start(self):
        self.dispatcher, *addresses = free_addresses(3)
        self.enter_context(data_service.server_process("dispatcher", *[self.dispatcher] * 2))
        self.workers = {}
        for address in addresses:
            self.start_worker(address)

    def start_worker(self, address):
        worker = data_service.server_process("worker", self.dispatcher, address)
        self.workers[address] = self.enter_context(worker)


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as started:
        started.start()
        yield started


@pytest.fixture(autouse=True)
def give_up_on_a_hang():
    # A client waits for a lost worker inside TensorFlow, where no signal can reach it.
    faulthandler.dump_traceback_later(600, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


def as_lists(batches):
    return [
        (
            int(batch.pop("first_line")),
            {
                name: part.numpy().tolist() if name == "offsets_map" else part.to_list()
                for name, part in batch.items()
            },
        )
        for batch in batches
    ]


def test_the_output_equals_a_local_run(cluster):
    batches = data_service.text_batches(LINES, 32)
    received = as_lists(data_service.distributed(batches, cluster.dispatcher))
    assert sorted(received, key=lambda batch: batch[0]) == as_lists(batches)


def test_workers_get_the_tokenizers_vocabulary(cluster):
    step = prepare_text.bert_inputs(prepare_text.make_tokenizer(SAMPLE, lowercase=True), 16)
    batches = tf.data.Dataset.from_tensor_slices(SAMPLE).batch(4).map(step)
    received = data_service.distributed(batches, cluster.dispatcher)
    assert sorted(row for batch in received for row in batch["ids"].numpy().tolist()) == sorted(
        step(tf.constant(SAMPLE))["ids"].numpy().tolist()
    )


def test_the_job_finishes_when_a_worker_is_killed_and_restarted(cluster):
    batches = data_service.text_batches(LINES, 2)
    expected = dict(as_lists(batches))
    job = iter(data_service.distributed(batches, cluster.dispatcher))
    received = as_lists(itertools.islice(job, 20))

    address, worker = next(iter(cluster.workers.items()))
    worker.kill()
    worker.wait()
    cluster.start_worker(address)
    received += as_lists(job)

    # Only the batches that the worker had buffered are lost, and none comes twice.
    assert len(dict(received)) == len(received) > len(expected) / 2
    assert all(batch == expected[first_line] for first_line, batch in received)


def test_the_command(capsys, tmp_path):
    (tmp_path / "text").write_text("ﬁve ｃats\n" * 100, encoding="utf-8")
    data_service.main([str(tmp_path / "text")])
    printed = capsys.readouterr().out
    assert printed.count("is ready") == 3
    assert "five  <-  ﬁve" in printed
    assert "Received 100 of 100 lines, with 200 tokens." in printed
