"""Runs the chosen cases in this process, with progress."""

import argparse
import importlib
import os
import re

from tqdm import tqdm

from benchmarks import results

SUITES = ("ragged", "portable", "attention", "text", "jobs", "wordpiece", "pipelines", "scaling")


def run(only: str, threads: int, memory: bool, options: argparse.Namespace) -> None:
    """Needs a new process: the libraries read their settings once."""
    if memory:
        # Only this allocator reports its peak, and it is not the default on every CPU.
        os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "1"
    if threads:
        os.environ["POLARS_MAX_THREADS"] = os.environ["TF_NUM_INTRAOP_THREADS"] = str(threads)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    from benchmarks.harness import OURS, measure

    for suite in ["scaling"] if memory else SUITES:
        module = importlib.import_module(f"benchmarks.{suite}")
        cases = [
            case
            for case in module.cases(options.data)
            if re.search(only, case.title) and (case.input == "memory") == memory
        ]
        with tqdm(total=len(cases), desc=suite, disable=None if cases else True) as progress:
            while cases:
                case = cases.pop(0)  # Frees its inputs once they are used.
                times = measure(case, options.budget)
                ours = times.pop(OURS)
                ratios = {name: time / ours for name, time in times.items()}
                labels = (case.suite, case.job, case.input, case.interface, sorted(case.tags))
                result = results.Result(*labels, threads, ours, ratios)
                results.append(options.results, result)
                progress.write(str(result))
                progress.update()
