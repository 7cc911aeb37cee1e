"""Runs the text pipeline, offset maps included, on the tf.data service.

By default this starts a dispatcher and two workers on this machine, as separate processes.
"""

import argparse
import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

import tensorflow_ragged_ext as rx
from examples import prepare_text
from examples.local_processes import free_addresses, running

service = tf.data.experimental.service


def serve(role: str, dispatcher: str, address: str) -> None:
    """Runs one server for ever. Importing the package is all that it needs to run our ops."""
    port = int(address.rpartition(":")[2])
    if role == "dispatcher":
        server = service.DispatchServer(service.DispatcherConfig(port=port))
    else:
        server = service.WorkerServer(service.WorkerConfig(dispatcher, address, port))
    print(f"The {role} at {address} is ready.", flush=True)
    server.join()


@contextlib.contextmanager
def server_process(role: str, dispatcher: str, address: str) -> Iterator[subprocess.Popen[str]]:
    """Runs `serve` in a process of its own, and waits until it is ready."""
    options = [f"--serve={role}", f"--dispatcher={dispatcher}", f"--address={address}"]
    with running("data_service", *options) as process:
        assert process.stdout
        if not (ready := process.stdout.readline()):
            raise RuntimeError(f"The {role} at {address} did not start.")
        print(ready, end="")
        yield process


def text_batches(lines: list[str], batch_size: int) -> tf.data.Dataset:
    """Yields batches of tokens, with all that is needed to find them in the raw lines."""
    tensor = tf.constant(lines)

    def prepare(first_line: tf.Tensor) -> dict[str, Any]:
        batch = tensor[first_line : first_line + batch_size]
        normalized, offsets_map = rx.normalize_utf8_with_offsets_map(batch)
        tokens, starts, ends = rx.split_with_offsets(normalized)
        return {
            "first_line": first_line,
            "tokens": rx.concat(tokens, 1, prepend="<s>", append="</s>"),
            "offsets_map": offsets_map,
            "starts": starts,
            "ends": ends,
        }

    # The dispatcher deals out the source's elements, so let each one be a whole batch.
    return tf.data.Dataset.range(0, len(lines), batch_size).map(prepare)


def distributed(batches: tf.data.Dataset, dispatcher: str) -> tf.data.Dataset:
    return batches.apply(service.distribute(service.ShardingPolicy.DYNAMIC, f"grpc://{dispatcher}"))


def read_from_service(lines: list[str], batch_size: int, dispatcher: str) -> None:
    rows = tokens = 0
    for batch in distributed(text_batches(lines, batch_size), dispatcher):
        rows += int(batch["tokens"].nrows())
        tokens += len(batch["starts"].values)
        if batch["first_line"] == 0:
            spans = rx.find_source_spans(batch["offsets_map"], batch["starts"], batch["ends"])
            for token, start, end in zip(
                batch["tokens"][0, 1:], *(s[0] for s in spans), strict=False
            ):
                source = lines[0].encode()[start:end].decode()
                print(f"  {token.numpy().decode()[:40]}  <-  {source[:40]}")
    print(f"Received {rows:,} of {len(lines):,} lines, with {tokens:,} tokens.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[prepare_text.SAMPLE])
    parser.add_argument("--dispatcher", metavar="HOST:PORT", help="use a service that is running")
    parser.add_argument("--serve", choices=["dispatcher", "worker"], help="be one of its servers")
    parser.add_argument("--address", metavar="HOST:PORT", help="where a worker can be reached")
    options = parser.parse_args(arguments)
    if options.serve:
        address = options.dispatcher if options.serve == "dispatcher" else options.address
        if not (options.dispatcher and address):
            parser.error("--serve needs --dispatcher, and a worker needs --address too")
        serve(options.serve, options.dispatcher, address)
        return

    lines = prepare_text.read_lines(options.files)
    if not lines:
        parser.error("the files hold no text")
    with contextlib.ExitStack() as servers:
        dispatcher = options.dispatcher
        if dispatcher is None:
            dispatcher, *workers = free_addresses(3)
            servers.enter_context(server_process("dispatcher", dispatcher, dispatcher))
            for address in workers:
                servers.enter_context(server_process("worker", dispatcher, address))
        read_from_service(lines, 64, dispatcher)


if __name__ == "__main__":
    main()
