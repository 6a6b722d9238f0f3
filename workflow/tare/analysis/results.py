"""A study's tables together, which is all that figures, paper tables and the report see."""

from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import pandas as pd

from tare.analysis.tables import OVERHEAD_COLUMNS, read_table, typed
from tare.base.columns import COMPARISON_KEY

_DECIMALS = ["seconds", "cpu_pct", "iowait_pct", "memory_mib"]
READING_KEY = [*COMPARISON_KEY, "metric", "point", "unit"]


def read_named(folder: Path, name: str) -> pd.DataFrame:
    table = read_table(folder / f"{name}.tsv")
    if name == "overhead":
        # An earlier release's table lacks the newer columns.
        table = typed(table.reindex(columns=list(dict.fromkeys([*table, *OVERHEAD_COLUMNS]))))
    return table.astype(dict.fromkeys(table.columns.intersection(_DECIMALS), float))


@dataclass(frozen=True)
class Results:
    overhead: pd.DataFrame
    measurements: pd.DataFrame
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)
    usage: pd.DataFrame = field(default_factory=pd.DataFrame)
    provenance: pd.DataFrame = field(default_factory=pd.DataFrame)
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    time_spent: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def read(cls, folder: Path) -> "Results":
        # An earlier release's folder lacks the newer tables.
        newer = {"differences", "time_spent"} - {file.stem for file in folder.glob("*.tsv")}
        names = (each.name for each in fields(cls) if each.name not in newer)
        return cls(**{name: read_named(folder, name) for name in names})


def block_means(measurements: pd.DataFrame) -> pd.DataFrame:
    """One `value` for each side of a block: its rounds' mean, and for a rate that of the cost."""

    def inverted(table: pd.DataFrame) -> "pd.Series[float]":
        is_rate = (table["scale"] == "ratio") & (table["better"] == "higher")
        return table["value"].mask(is_rate, 1 / table["value"])

    key = [*READING_KEY, "better", "scale", "block", "side", "record"]
    groups = measurements.assign(value=inverted(measurements)).groupby(key, sort=False)
    means = groups["value"].mean().reset_index()
    is_cost = (means["value"] > 0) | (means["scale"] != "ratio")
    usable: pd.DataFrame = means[is_cost & np.isfinite(means["value"])]
    return usable.assign(value=inverted(usable)).reset_index(drop=True)
