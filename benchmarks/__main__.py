"""Runs the benchmark: python -m benchmarks --help."""

import argparse
import os
import re
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for suite/job/input")
    parser.add_argument("--threads", type=int, default=0, help="0 uses every core")
    parser.add_argument("--budget", type=float, default=0.1, help="seconds a candidate")
    parser.add_argument("--data", type=Path, default=os.environ.get("RAGGED_EXT_DATA"))
    options = parser.parse_args()
    if options.threads:
        os.environ["POLARS_MAX_THREADS"] = os.environ["TF_NUM_INTRAOP_THREADS"] = str(
            options.threads
        )

    import importlib

    from benchmarks.harness import OURS, measure

    for suite in ("ragged", "text", "pipelines"):
        if not Path(__file__).with_name(f"{suite}.py").exists():
            continue
        for case in importlib.import_module(f"benchmarks.{suite}").cases(options.data):
            if re.search(options.only, case.title):
                times = measure(case, options.budget)
                ours = times.pop(OURS)
                ratios = "  ".join(f"{name} {time / ours:.2f}x" for name, time in times.items())
                print(f"{case.title:62}{ours * 1e6:10.1f} us  {ratios}", flush=True)


main()
