"""Reads device_main's timings, and prints them beside a device copy and PyTorch's equivalents."""

import csv
import statistics
import sys

try:
    import torch
except ImportError:
    torch = None

SHAPES = {
    "mean length 50": (2_000_000, 100, 0),
    "mean length 2": (50_000_000, 4, 0),
    "one huge row": (1_000, 4, 100_000_000),
}


def milliseconds(job):
    times = []
    for _ in range(5):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        job()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
        if times[-1] > 500:
            break
    return statistics.median_low(times)


def pytorch_times(rows, longest, huge):
    lengths = torch.randint(longest + 1, [rows], device="cuda")
    lengths[rows // 2] += huge
    splits = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    count = int(splits[-1])
    values = torch.rand(count, device="cuda")

    def spread(per_row):
        return per_row.repeat_interleave(lengths, output_size=count)

    def join():
        out = values.new_empty(2 * count)
        places = torch.arange(count, device="cuda")
        out[places + spread(splits[:-1])] = values
        out[places + spread(splits[1:])] = values
        return out, 2 * splits

    def reduce(terms, how):
        return torch.segment_reduce(terms, how, offsets=splits, unsafe=True)

    def softmax():
        exponentials = (values - spread(reduce(values, "max"))).exp()
        return exponentials / spread(reduce(exponentials, "sum"))

    def argsort():
        order = values.argsort(stable=True)
        starts = spread(splits[:-1])
        return order[starts[order].argsort(stable=True)] - starts

    jobs = {
        "tile": join,
        "concat": join,
        "broadcast": lambda: spread(values[:rows]),
        "sum": lambda: reduce(values, "sum"),
        "softmax": softmax,
        "argsort": argsort,
    }
    return {name: milliseconds(job) for name, job in jobs.items()}


def main():
    lines = list(csv.reader(sys.stdin))
    if torch is None:
        print("PyTorch is not installed, so it is left out.")
    print(f"{'rows':16}{'job':11}{'ms':>9}{'GB/s':>8}{'of copy':>9}{'vs PyTorch':>12}")
    for shape, job, time, moved in lines:
        speed = float(moved) / float(time) / 1e6
        if job == "copy":
            copy_speed = speed
            peer = pytorch_times(*SHAPES[shape]) if torch else {}
        ratio = f"{peer[job] / float(time):.1f}x" if job in peer else ""
        print(
            f"{shape:16}{job:11}{float(time):9.3f}{speed:8.0f}{speed / copy_speed:9.0%}{ratio:>12}"
        )


if __name__ == "__main__":
    main()
