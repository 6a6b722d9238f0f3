"""Tare's public Python API, for notebooks and scripts. See docs/paper.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tare import layout
from tare.analysis.results import Results, block_means, read_named
from tare.analysis.summary import summary_table
from tare.errors import TareError
from tare.figure_spec import ONE_COLUMN_INCHES, TWO_COLUMN_INCHES
from tare.present import figures
from tare.present.findings import findings
from tare.present.style import figure_style, look, save
from tare.study.document import Document
from tare.study.figures import read_figure

__all__ = [
    "ONE_COLUMN_INCHES",
    "TWO_COLUMN_INCHES",
    "Study",
    "TareError",
    "figure_style",
    "load",
    "look",
    "save",
]


@dataclass(frozen=True, repr=False)
class Study(Results):
    """The tables of results/STUDY/tables as data frames, each under its file's name."""

    folder: Path = Path()

    def blocks(self) -> pd.DataFrame:
        """One value for each side of each block: the observations behind the intervals."""
        return block_means(self.measurements)

    def summary(self) -> pd.DataFrame:
        """Each runtime's geometric mean overhead over its cases."""
        return summary_table(self.measurements, self.overhead)

    def contrasts(self) -> pd.DataFrame:
        """Each runtime against each other: the table contrasts.tsv."""
        return read_named(self.folder / "tables", "contrasts")

    def findings(self) -> str:
        """The text that the workflow prints at its end."""
        return findings(self.folder / "tables/overhead.tsv")

    def figure(self, kind: str, save_as: Path | str | None = None, **settings: Any) -> Figure:
        """Takes the keys of a study's figure. `save_as` is a path without its ending."""
        spec = read_figure(Document("figure()"), (), {"kind": kind, **settings})
        if save_as is not None:
            return figures.write_figure(self, spec, Path(save_as))
        with figure_style():
            return figures.draw(self, spec).figure


def load(study: str = "demo", project: Path | str = ".") -> Study:
    """`project` is the workflow's folder, or any folder inside it."""
    start = Path(project).resolve()
    for root in (start, *start.parents):
        if ((folder := root / layout.RESULTS / study) / "tables").is_dir():
            return Study(**vars(Results.read(folder / "tables")), folder=folder)
    raise TareError(
        f"there is no {layout.RESULTS / study}/tables in {start} or above it.",
        f"make it with `snakemake --config study={study}`.",
    )
