"""What the benchmark measured, in a form that needs none of the libraries to read."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

PEERS = ("TensorFlow", "TF Text", "Awkward", "Polars", "StringZilla", "tokie", "tokenizers")


@dataclass
class Result:
    suite: str
    job: str
    input: str
    interface: str
    tags: list[str]
    #: 0 where every core was used.
    threads: int
    #: Or bytes, where the input is "memory".
    seconds: float
    #: Each other candidate's time divided by ours.
    ratios: dict[str, float]

    @property
    def title(self) -> str:
        return f"{self.suite}/{self.job}/{self.input}/{self.interface}"

    @property
    def best_peer(self) -> str | None:
        peers = [name for name in self.ratios if name in PEERS]
        return min(peers, key=self.ratios.__getitem__, default=None)

    def __str__(self) -> str:
        ratios = "  ".join(f"{name} {ratio:.2f}x" for name, ratio in self.ratios.items())
        scale, unit = (1e-6, "MB") if self.input == "memory" else (1e6, "us")
        return f"{self.title:62}{self.seconds * scale:10.1f} {unit}  {ratios}"


def append(path: Path, result: Result) -> None:
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(asdict(result)), file=file)


def read(path: Path) -> list[Result]:
    """The latest result of each case."""
    results = [Result(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]
    return list({(result.title, result.threads): result for result in results}.values())
