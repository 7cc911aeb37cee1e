"""Writes the results into the performance page, and draws its chart."""

import os
import platform
import re
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean

from matplotlib import figure, ticker

from benchmarks import targets
from benchmarks.results import Result

MARKER = "<!-- Everything below is written by `python -m benchmarks`. -->"
_INITIALS = {"TensorFlow": "T", "TF Text": "X", "Awkward": "A", "Polars": "P", "StringZilla": "S"}
_INITIALS |= {"tokie": "K", "tokenizers": "H"}
Label = Callable[[Result], str]


def _markdown(rows: list[list[str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _ratio(result: Result) -> str:
    peer = result.best_peer
    if peer is None:
        return ""
    ratio = result.ratios[peer]
    text = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 1 else f"**{ratio:.2f}**"
    return f"{text} {_INITIALS[peer]}"


def _grid(results: list[Result], row: Label, column: Label, cell: Label = _ratio) -> str:
    cells = {(row(result), column(result)): cell(result) for result in results}
    rows, columns = (list(dict.fromkeys(key[i] for key in cells)) for i in (0, 1))
    body = [[name, *(cells.get((name, heading), "") for heading in columns)] for name in rows]
    return _markdown([["", *columns], *(line for line in body if any(line[1:]))])


def _machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages: tuple[str, ...] = (
        "tensorflow",
        "tensorflow-text",
        "keras",
        "awkward",
        "polars",
        "stringzilla",
    )
    packages += ("tokie", "tokenizers")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return (
        f"Measured on {os.cpu_count()} cores of {cpu[1] if cpu else platform.machine()}, "
        f"with Python {platform.python_version()}, {versions}."
    )


def _sections(results: list[Result]) -> dict[str, str]:
    def matching(titles: str) -> list[Result]:
        return [r for r in results if r.threads == 0 and re.fullmatch(titles, r.title)]

    def job(result: Result) -> str:
        return result.job

    def given(result: Result) -> str:
        return result.input

    def text_grid(unit: str, jobs: str) -> str:
        chosen = matching(f"text/{jobs}/.* {unit}/eager")
        return _grid(chosen, lambda result: result.input.removesuffix(f" {unit}"), job)

    def with_interface(result: Result) -> str:
        return f"{result.input}, {result.interface}"

    def microseconds(result: Result) -> str:
        return f"{result.seconds * 1e6:,.0f}"

    return {
        "Ragged ops, eager": _grid(matching("ragged/.*/eager"), job, given),
        "Ragged ops, our microseconds": _grid(
            matching("ragged/[^,]*/(32|4,096|200,000) x .*/eager"), job, given, microseconds
        ),
        "Ragged ops from plain lists": _grid(matching("ragged/.*/lists"), job, given),
        "Ragged ops in graphs": _grid(matching("ragged/.*/tf.*"), job, with_interface),
        "Portable graphs": _grid(matching("portable/.*"), job, given),
        "Attention with its gradient, beside padding and XLA": _grid(
            matching("attention/.*full/.*"), given, lambda r: f"{r.job}, {r.interface}"
        ),
        "Products, their time divided by that of reading the items": _grid(
            matching("attention/(dot|weighted_sum)/.*"),
            given,
            job,
            lambda r: f"{1 / r.ratios['copy']:.2f}",
        ),
        "Text, paragraphs": text_grid("paragraphs", r"(NF\w+|lowercase)"),
        "Text, offsets and splitting": text_grid("paragraphs", r"(NF\w+ .*|split|token spans)"),
        "Text, words": text_grid("words", ".*"),
        "Text, documents": text_grid("documents", ".*"),
        "Text, one large string beside the same bytes as a batch": _grid(
            matching("text/.* as one string/eager"),
            given,
            job,
            lambda r: f"{r.ratios['rx on a batch']:.1f}",
        ),
        "Text in graphs": _grid(matching("text/.*/tf.*"), given, lambda r: r.interface),
        "Tokenizer": _grid(matching("wordpiece/.*"), with_interface, job),
        "Keras layers": _grid(matching("layers/.*"), job, given),
        "Training": _grid(matching("training/.*"), job, given),
        "Example pipelines": _grid(matching("(pipelines|jobs)/.*/tf.data"), job, given),
        "Example pipelines, the share of time in stock ops": _grid(
            matching("jobs/.*/ops"), job, given, lambda r: f"{1 - 1 / r.ratios['all ops']:.0%}"
        ),
    }


def _draw(results: list[Result], path: Path) -> None:
    panels = {
        "Ragged ops, a million values and up": "millions",
        "Text, paragraphs in each script": "paragraphs",
    }
    chart = figure.Figure(figsize=(11, 11), layout="constrained")
    for axes, (title, tag) in zip(chart.subplots(1, 2), panels.items(), strict=True):
        groups: dict[str, list[float]] = {}
        for result in results:
            chosen = tag in result.tags and result.threads == 0 and result.interface == "eager"
            if chosen and result.best_peer and "gradient" not in result.job:
                groups.setdefault(result.job, []).append(result.ratios[result.best_peer])
        names = sorted(groups, key=lambda name: geometric_mean(groups[name]))
        means = [geometric_mean(groups[name]) for name in names]
        axes.barh(names, [mean - 1 for mean in means], left=1, color="#9ec5e8")
        for row, name in enumerate(names):
            axes.plot(groups[name], [row] * len(groups[name]), ".", color="#17456e", markersize=4)
        axes.axvline(1, color="black", linewidth=1)
        axes.set(
            title=title,
            xscale="log",
            xlabel="times as fast as the fastest peer\n(bar: geometric mean; dot: one input)",
        )
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    chart.savefig(path, dpi=90)


def against_targets(results: list[Result]) -> str:
    """A table of the targets that any of the results bear on."""
    return _markdown(
        targets.table(
            [
                *targets.RAGGED,
                *targets.PORTABLE,
                *targets.ATTENTION,
                *targets.TEXT,
                *targets.WORDPIECE,
                *targets.WHOLE,
            ],
            results,
        )
    )


def write(results: list[Result], page: Path) -> None:
    prose = page.read_text("utf-8").partition(MARKER)[0] if page.exists() else ""
    parts = [MARKER, _machine(), "![Speed against the fastest peer](speed.png)"]
    parts += [f"## {title}\n\n{body}" for title, body in _sections(results).items()]
    page.write_text(prose + "\n\n".join(parts) + "\n", "utf-8")
    _draw(results, page.with_name("speed.png"))
