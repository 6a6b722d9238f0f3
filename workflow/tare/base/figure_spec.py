"""What one figure or table shows. Imports nothing heavy, since it travels with the plan."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

ONE_COLUMN_INCHES = 3.33
TWO_COLUMN_INCHES = 7.0

# For each kind: the function that draws it, and the caption of a figure that has none.
KINDS = {
    "forest": ("forest.forest", "Overhead of each runtime against native."),
    "contrasts": ("forest.contrasts", "Cost of each runtime against each other runtime."),
    "values": ("strips.values", "Absolute values by runtime, with every block."),
    "distribution": ("strips.distribution", "Distribution of single runs by runtime."),
    "footprint": ("strips.footprint", "Image size and memory footprint by runtime."),
    "summary": ("relative.summary", "Performance of each runtime, normalised to native."),
    "sites": ("relative.sites", "Overhead on each site, against that site's own native runs."),
    "history": ("history_figure.history", "Overhead and native's own cost over time."),
    "curve": ("curves.curve", "Absolute values and overhead by message size."),
    "scaling": ("curves.scaling", "Absolute values and overhead as the case is scaled."),
    "heatmap": ("cells.heatmap", "Overhead and verdict for each case and runtime."),
    "grid": ("cells.grid", "Results over two parameters, by runtime."),
    "usage": ("timelines.usage", "CPU and memory use of each node during one run."),
    "runs": ("timelines.runs", "Every timed run, in the order in which it was made."),
}
TABLE_CAPTIONS = {
    "overhead": "Overhead of each runtime against native.",
    "contrasts": "Cost of each runtime against each other runtime.",
    "summary": "Mean overhead of each runtime, by kind of work.",
}


def matches(name: str, patterns: Sequence[str]) -> bool:
    """An empty list matches all. `NAME` also finds the cases of a sweep, `NAME key=value`."""
    return not patterns or any(
        name == pattern or name.startswith(f"{pattern} ") or fnmatchcase(name, pattern)
        for pattern in patterns
    )


def rank(name: str, patterns: Sequence[str]) -> int:
    """The place of the first pattern that finds it. What none finds comes last."""
    return next((i for i, each in enumerate(patterns) if matches(name, [each])), len(patterns))


@dataclass(frozen=True)
class FigureSpec:
    """The keys of schemas/figure.schema.yaml. Sizes are in inches."""

    kind: str
    benchmarks: Sequence[str] = ()
    cases: Sequence[str] = ()
    runtimes: Sequence[str] = ()
    metrics: Sequence[str] = ()
    points: Sequence[str] = ()
    sites: Sequence[str] = ()
    x: str = ""
    y: str = ""
    show: str = "overhead"
    scale: str = ""
    limits: Sequence[float] = ()
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    caption: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    note: bool = True
    width: float = TWO_COLUMN_INCHES
    height: float | None = None
    columns: int | None = None

    def selects(self, benchmark: str, case: str, runtime: str) -> bool:
        return (
            matches(benchmark, self.benchmarks)
            and matches(case, self.cases)
            and matches(runtime, self.runtimes)
        )

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def case(self, name: str) -> str:
        """The label of a sweep's name, or of one `key=value`, serves all of its cases."""
        return self.labels.get(name) or " ".join(map(self.label, re.split(r" (?=\w+=)", name)))

    def metric(self, name: str) -> str:
        return self.labels.get(name) or name.replace("_", " ")

    @property
    def description(self) -> str:
        return self.caption or KINDS[self.kind][1]


@dataclass(frozen=True)
class TableSpec(FigureSpec):
    """The keys of schemas/table.schema.yaml. It picks its rows as a figure does."""

    # The key `columns`. Without it, those that suit the width.
    shown: Sequence[str] = ()

    @property
    def description(self) -> str:
        return self.caption or TABLE_CAPTIONS[self.kind]
