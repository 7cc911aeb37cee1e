"""Reads device_main's timings, and prints them beside a device copy, the peers and the targets."""

import csv
import statistics
import sys

try:
    import torch
except ImportError:
    torch = None

#: The share of a device copy's bandwidth that the jobs bound by memory should reach.
SHARES = {"mean length 50": 0.8, "mean length 1000": 0.8, "mean length 2": 0.6, "skewed": 0.6}
BOUND_BY_MEMORY = ("tile", "concat", "broadcast", "sum", "softmax", "cumsum")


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

    def cumsum():
        sums = values.cumsum(0)
        return sums - spread(torch.nn.functional.pad(sums, (1, 0))[splits[:-1]])

    table, ids = (
        torch.rand(50_000, 32, device="cuda"),
        torch.randint(50_000, [count], device="cuda"),
    )
    jobs = {
        "cumsum": cumsum,
        "embedding_bag": lambda: torch.nn.functional.embedding_bag(
            ids, table, splits[:-1], mode="sum"
        ),
        "tile": join,
        "concat": join,
        "broadcast": lambda: spread(values[:rows]),
        "sum": lambda: reduce(values, "sum"),
        "softmax": softmax,
        "argsort": argsort,
    }
    return {name: milliseconds(job) for name, job in jobs.items()}


def verdict(shape, job, share, ratio):
    """The target, and whether it is met. `ratio` is None without a peer."""
    if shape not in SHARES:
        return "1x PyTorch", ratio and ratio >= 1
    beats_peer = share >= 0.95 or (ratio and ratio >= 2)
    if job in BOUND_BY_MEMORY:
        return f"{SHARES[shape]:.0%}, and 2x", share >= SHARES[shape] and beats_peer
    return "2x", beats_peer


def main():
    if torch is None:
        print("PyTorch is not installed, so it is left out.")
    print(f"{'rows':18}{'job':15}{'ms':>9}{'GB/s':>7}{'of copy':>9}{'vs peer':>9}  target")
    for shape, job, *numbers in csv.reader(sys.stdin):
        if job == "shape":
            peers = pytorch_times(*map(int, numbers)) if torch else {}
            continue
        time, moved = map(float, numbers)
        speed = moved / time / 1e6
        if job == "copy":
            copy_speed = speed
        elif job.startswith("cub "):
            if shape in SHARES:
                peers[job[4:]] = min(time, peers.get(job[4:], time))
        else:
            share, ratio = speed / copy_speed, peers[job] / time if job in peers else None
            target, met = verdict(shape, job, share, ratio)
            print(
                f"{shape:18}{job:15}{time:9.3f}{speed:7.0f}{share:9.0%}"
                f"{f'{ratio:.1f}x' if ratio else '':>9}  {target}: {'met' if met else 'NOT met'}"
            )


if __name__ == "__main__":
    main()
