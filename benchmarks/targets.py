"""The project's speed targets, and the table that holds results against them."""

import re
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal

from benchmarks.results import Result


@dataclass
class Target:
    work: str
    #: A regular expression for the titles of its cases.
    titles: str
    #: None for the fastest peer of each case.
    against: str | None
    goal: float
    kind: Literal["each", "mean", "at most"] = "each"
    tags: tuple[str, ...] = ()
    threads: int = 0
    #: Whether the goal is for our time divided by the other's.
    inverse: bool = False

    def ratios(self, results: list[Result]) -> list[float]:
        found = [
            result.ratios[other]
            for result in results
            if result.threads == self.threads
            and re.fullmatch(self.titles, result.title)
            and {*self.tags} <= {*result.tags}
            and (other := self.against or result.best_peer) in result.ratios
        ]
        return [1 / ratio for ratio in found] if self.inverse else found


_STOCK, _TEXT, _MILLIONS = "TensorFlow", "TF Text", ("millions",)
_LARGE, _SMALL = "200,000 x 20/eager", "32 x 20/eager"
_FORWARD = "[^,/]*"
_HARD = (
    "ragged/((reduce_|arg)m(ax|in)/200 x .*|unique/(200 x|one huge) .*|take_along_axis/rank 3/.*)"
)
_FORMS = r"text/NF\w+/.*/eager"
_PARAGRAPHS = r"text/NF\w+/.* paragraphs/eager"

RAGGED = [
    Target("A million values and up", "ragged/(?!concat rows).*", None, 2, tags=_MILLIONS),
    Target(
        "Joining on axis 0, a plain copy",
        "ragged/concat rows/.*",
        "copy",
        1.2,
        "at most",
        _MILLIONS,
        inverse=True,
    ),
    Target("All sizes, eager", f"ragged/{_FORWARD}/.*/eager", _STOCK, 10, "mean"),
    Target("All sizes, with gradients", "ragged/.*, gradient/.*/eager", _STOCK, 10, "mean"),
    Target(
        "Up to 4,096 rows, in `tf.function` and `tf.data`", "ragged/.*/tf.*", _STOCK, 10, "mean"
    ),
    Target("32 rows, eager", f"ragged/{_FORWARD}/{_SMALL}", None, 1),
    Target("32 rows, eager, with gradients", f"ragged/.*, gradient/{_SMALL}", None, 1),
    Target("32 rows, eager", f"ragged/{_FORWARD}/{_SMALL}", "tf.add", 2, "at most", inverse=True),
    Target("One thread", "ragged/.*", None, 1.3, "mean", threads=1),
    Target("`tile`, `concat`: 200,000 rows", f"ragged/(tile|concat)/{_LARGE}", _STOCK, 8),
    Target("`concat`: 200,000 rows", f"ragged/concat/{_LARGE}", "Polars", 2),
    Target("`tile`, `concat`: 32 rows", f"ragged/(tile|concat)/{_SMALL}", _STOCK, 20),
    Target("`map_values` by row: 200,000 rows", f"ragged/map by row/{_LARGE}", _STOCK, 20),
    Target("`map_values` by row: 200,000 rows", f"ragged/map by row/{_LARGE}", "Awkward", 2),
    Target("`map_values` by row", "ragged/map by row/.*", "Polars", 2, tags=_MILLIONS),
    Target("`map_values`, ragged operands", "ragged/map/.*/eager", _STOCK, 1),
    Target("`map_values`, ragged operands: 32 rows", f"ragged/map/{_SMALL}", _STOCK, 2),
    Target("A million values and up", f"ragged/{_FORWARD}/.*", None, 8, "mean", _MILLIONS),
    Target("Gradients, large", f"ragged/.*, gradient/{_LARGE}", _STOCK, 10, "mean"),
    Target(
        "Gradients of `pack`, `slice_rows`, `repeat`",
        f"ragged/(pack|slice_rows|repeat), gradient/{_LARGE}",
        _STOCK,
        5,
    ),
    Target("Reducing several axes", "ragged/reduce_.* on axes .*", _STOCK, 10, tags=_MILLIONS),
    Target("Reducing an outer axis", "ragged/reduce_.* on axis .*", _STOCK, 5, tags=_MILLIONS),
    Target("Extremes and `unique` on long rows, `take_along_axis` at rank 3", _HARD, None, 2),
    Target(
        "`tile`, `concat` on strings",
        "ragged/(tile|concat)/strings/eager",
        "allocation",
        1.2,
        "at most",
        inverse=True,
    ),
    Target("`unique` on strings", "ragged/unique/strings/eager", "Polars", 1),
    Target("From plain lists", "ragged/.*/lists", None, 1),
    Target("`pack`", "ragged/pack( ids)?/.*", None, 5, tags=_MILLIONS),
    Target(
        "`embedding_bag` with its gradient", "ragged/embedding_bag, .*", _STOCK, 3, tags=_MILLIONS
    ),
]
PORTABLE = [
    Target("Portable graphs", "portable/.*", _STOCK, 1, "mean"),
    Target("Portable graphs", "portable/.*", _STOCK, 0.5),
]
TEXT = [
    Target("Each form and script, paragraphs", _PARAGRAPHS, _TEXT, 4),
    Target("Each form and script, paragraphs", _PARAGRAPHS, _TEXT, 10, "mean"),
    Target("Paragraphs, words and documents", _FORMS, "StringZilla", 1),
    Target("Text that really changes", _FORMS, _TEXT, 3, tags=("changing",)),
    Target("Single words", _FORMS, _TEXT, 3, tags=("words",)),
    Target("Single words", _FORMS, _TEXT, 6, "mean", ("words",)),
    Target("One large string", "text/.* as one string/eager", "rx on a batch", 0.8),
    Target("Normalizing with a map", "text/.*", _TEXT, 3, tags=("map",)),
    Target(
        "Normalizing with a map",
        "text/.*",
        "rx without map",
        1.3,
        "at most",
        ("map",),
        inverse=True,
    ),
    Target("Looking up offsets", "text/.*", _TEXT, 3, tags=("lookup",)),
    Target("One thread", _PARAGRAPHS, _TEXT, 2, "mean", threads=1),
]
_IDS, _OFFSETS = r"wordpiece/\w+/.* paragraphs/eager", "wordpiece/.* with offsets/.*"
WORDPIECE = [
    Target("Each model and script, paragraphs", _IDS, None, 2),
    Target("Each model and script, paragraphs", _IDS, None, 3, "mean"),
    Target("With offsets", _OFFSETS, "rx without offsets", 1.5, "at most", inverse=True),
    Target("With offsets", _OFFSETS, _TEXT, 20),
    Target("32 sentences, eager and in `tf.data`", "wordpiece/.*/32 sentences/.*", None, 1),
]
ATTENTION = [
    Target("Attention with its gradient, 40% full", "attention/40% full/.*", _STOCK, 2),
    Target("Attention with its gradient, 40% full", "attention/40% full/.*", _STOCK, 3, "mean"),
    Target("Attention with its gradient, full", "attention/full/.*", _STOCK, 1),
    Target(
        "`dot`, `weighted_sum`",
        "attention/(dot|weighted_sum)/.*",
        "copy",
        1.5,
        "at most",
        inverse=True,
    ),
]
WHOLE = [
    Target("The main example", "pipelines/.*", None, 5),
    Target("Each job, in batches of 32", "jobs/.* 32/tf.data", None, 5),
    Target("Each job, in batches of 1,024", "jobs/.* 1,024/tf.data", None, 10),
    Target(
        "Each job's time in all ops, by that in ours", "jobs/.*/ops", "all ops", 1.33, "at most"
    ),
    Target("A training step, beside the padded model's", "training/.*", None, 2),
    Target("Time and memory", "scaling/.*", "ten times the input", 11, "at most"),
]


def table(targets: list[Target], results: list[Result]) -> list[list[str]]:
    rows = [["Work", "Against", "Target", "Geometric mean", "Worst", "Met"]]
    for target in targets:
        ratios = target.ratios(results)
        if not ratios:
            continue
        mean, upper = geometric_mean(ratios), target.kind == "at most"
        met = sum(ratio <= target.goal if upper else ratio >= target.goal for ratio in ratios)
        goal = {"each": "each {}x", "mean": "mean {}x", "at most": "each within {}x"}[target.kind]
        verdict = f"{met} of {len(ratios)}"
        if target.kind == "mean":
            verdict = "yes" if mean >= target.goal else "no"
        worst = max(ratios) if upper else min(ratios)
        against = target.against or "fastest peer"
        rows.append(
            [
                target.work,
                against,
                goal.format(target.goal),
                f"{mean:.2f}x",
                f"{worst:.2f}x",
                verdict,
            ]
        )
    return rows
