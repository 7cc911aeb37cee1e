"""Times the package beside its peers, prints the targets, and rewrites docs/performance.md."""

import argparse
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import report, results, runner

ROOT = Path(__file__).parents[1]
ON_ONE_THREAD = r"ragged/[^,]*/(200,000|1,000,000|200) x .*/eager|text/NF\w+/.* paragraphs/eager"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("RAGGED_EXT_DATA"),
        help="a folder with corpus/LANGUAGE.txt; without it the text is made up",
    )
    parser.add_argument(
        "--only",
        help="a regular expression for suite/job/input/interface; no page is written",
    )
    parser.add_argument("--threads", type=int, default=0, help="with --only; 0 uses every core")
    parser.add_argument("--budget", type=float, default=0.05, help="seconds for each candidate")
    parser.add_argument("--results", type=Path, default=ROOT / "build/benchmark.jsonl")
    options = parser.parse_args()
    options.results.parent.mkdir(parents=True, exist_ok=True)

    passes = [(options.only or "", options.threads, memory) for memory in (False, True)]
    if options.only is None:
        options.results.write_text("")
        passes.append((ON_ONE_THREAD, 1, False))
    for arguments in passes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(runner.run, *arguments, options).result()
    measured = results.read(options.results)
    print(report.against_targets([r for r in measured if re.search(options.only or "", r.title)]))
    if options.only is None:
        report.write(measured, ROOT / "docs/performance.md")


if __name__ == "__main__":
    main()
