"""Times candidates for one job in turns, after checking that they agree."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

OURS = "rx"
#: The candidate that only copies the result's bytes: a floor, not a peer.
FLOOR = "copy"
#: Other floors: making and freeing a result, reading the input once, and one op on few values.
ALLOCATION, ONE_READ, ONE_OP = "allocation", "one read", "tf.add"
Job = Callable[[], Any]


def assert_close(ours: Any, theirs: Any) -> None:
    """Compares two TensorFlow results, row splits included."""
    flat = [tf.nest.flatten(result, expand_composites=True) for result in (ours, theirs)]
    for a, b in zip(*flat, strict=True):
        a, b = np.asarray(a), np.asarray(b)
        if a.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=2e-3, atol=2e-3)
        else:
            np.testing.assert_array_equal(a, b)


@dataclass
class Case:
    """One job on one input. A candidate's name up to the first "/" is its library's."""

    suite: str
    job: str
    input: str
    interface: str
    #: Makes the candidates. It is not called for a case that is filtered out.
    candidates: Callable[[], dict[str, Job]]
    #: Raises unless a peer's result, the second argument, means the same as ours.
    check: Callable[[Any, Any], None] = assert_close
    #: Labels by which summaries pick cases, such as "large" or "paragraphs".
    tags: set[str] = field(default_factory=set)
    #: What to record of each candidate in place of its time.
    meter: Callable[[Job], float] | None = None

    @property
    def title(self) -> str:
        return f"{self.suite}/{self.job}/{self.input}/{self.interface}"


def _time(job: Job, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


def measure(case: Case, budget: float) -> dict[str, float]:
    """Returns each library's median seconds a call, spending about `budget` on each candidate."""
    jobs = case.candidates()
    if case.meter:
        return {name: case.meter(job) for name, job in jobs.items()}
    expected = jobs[OURS]()
    samples = {}
    for name, job in list(jobs.items()):
        start = time.perf_counter()
        try:
            result = job()
        except tf.errors.ResourceExhaustedError:
            del jobs[name]  # Some stock ops pad every row to the longest.
            continue
        samples[name] = [time.perf_counter() - start]
        if name not in (OURS, FLOOR, ALLOCATION, ONE_READ, ONE_OP):
            case.check(expected, result)
        # The first call warms up, unless it is too slow to repeat and traces nothing.
        if samples[name][0] < 1 or name.partition("/")[0] not in ("Awkward", "Polars"):
            del result
            samples[name] = [_time(job, 1)]
    del expected

    rounds = 7
    calls = {name: max(1, int(budget / rounds / times[0])) for name, times in samples.items()}
    for done in range(1, rounds):
        for name, job in jobs.items():
            # A very slow candidate gets fewer turns.
            if done * samples[name][0] < 4 * budget or name == OURS:
                samples[name].append(_time(job, calls[name]))

    best: dict[str, float] = {}
    for name, times in samples.items():
        library = name.partition("/")[0]
        best[library] = min(statistics.median_low(times), best.get(library, np.inf))
    return best
