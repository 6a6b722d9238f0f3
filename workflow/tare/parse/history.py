"""The tables of runs, usage and provenance of chosen records."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from tare.parse.measurements import ComparisonRecords, tables_of


@dataclass(frozen=True)
class History:
    runs: pd.DataFrame
    usage: pd.DataFrame
    provenance: pd.DataFrame


def history(records: Sequence[ComparisonRecords]) -> History:
    tables = tables_of(records)
    return History(tables["runs"], tables["usage"], tables["provenance"])
