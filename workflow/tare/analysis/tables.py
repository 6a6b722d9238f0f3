"""The columns of Tare's tables, and their form as TSV.

A column's name gives its type. Any name that is not listed as a number, a count or a truth value
is text, so that a case called `NA` or `1e3` stays what it is.
"""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tare.analysis.cells import escape, unescape
from tare.columns import COMPARISON_KEY, MEASUREMENT_COLUMNS
from tare.errors import TareError
from tare.files import replace_text


def _names(names: str) -> list[str]:
    return names.split()


# `pilot` marks the blocks from which `tare plan --budget` chose a size. A table may lack it.
STAGED_MEASUREMENT_COLUMNS = [*MEASUREMENT_COLUMNS, "pilot"]
REQUIRED_COMPARISON_COLUMNS = COMPARISON_KEY + _names("n_planned n_failed flags note parameters")
# `auto`: its size depends on its results. `stall_prone`: on shared storage or several nodes.
COMPARISON_COLUMNS = [*REQUIRED_COMPARISON_COLUMNS, "auto", "stall_prone"]
REQUIRED_OVERHEAD_COLUMNS = _names(
    """site benchmark case metric point unit runtime n n_planned n_failed native value
    overhead_pct ci_low ci_high diff diff_low diff_high p_adjusted verdict flags
    better scale margin primary low_90 high_90 ruled_out interval n_native n_runtime
    effect se df p_value note parameters records"""
)
OVERHEAD_COLUMNS = REQUIRED_OVERHEAD_COLUMNS + _names("no_worse n_hosts n_runs stall_bound hosts")

_NUMBERS = _names(
    """value margin native overhead_pct ci_low ci_high diff diff_low diff_high p_adjusted
    low_90 high_90 ruled_out effect se df p_value stall_bound
    native_a native_b value_a value_b overhead_a overhead_b p_regression"""
)
_COUNTS = _names(
    """round n n_planned n_failed n_native n_runtime n_cases n_a n_b
    n_hosts n_runs n_hosts_a n_hosts_b"""
)
_TRUTHS = _names("primary paired pilot counted auto stall_prone")
_REMAKE = "delete the file and run snakemake, which makes it again from the records."


def _map_distinct(column: pd.Series, convert: Callable[[str], object]) -> pd.Series:
    """A million rows hold few distinct texts, so each is converted once."""
    codes, texts = pd.factorize(column)
    # A missing cell has the code -1, which picks the last entry.
    converted = np.array([*(convert(str(text)) for text in texts), convert("")], dtype=object)
    return pd.Series(converted[codes], index=column.index, dtype=object)


def _typed_column(name: str, column: pd.Series, clean: Callable[[str], str]) -> pd.Series:
    if name in _TRUTHS:
        return _map_distinct(column, lambda text: text.lower() == "true").astype(bool)
    if name not in _NUMBERS and name not in _COUNTS:
        return _map_distinct(column, clean).astype(str)
    if not pd.api.types.is_numeric_dtype(column):
        column = _map_distinct(column, lambda text: float(text or "nan"))
    numbers = column.astype(float)
    return numbers.fillna(0).astype(int) if name in _COUNTS else numbers


def typed(frame: pd.DataFrame, clean: Callable[[str], str] = str) -> pd.DataFrame:
    """Each column in its own type. A gap is "" in text, NaN in numbers, 0 in counts, or false."""
    columns = {name: _typed_column(name, frame[name], clean) for name in frame.columns}
    return pd.DataFrame(columns, copy=False).reset_index(drop=True)


def read_table(path: Path | str, required: Sequence[str] = ()) -> pd.DataFrame:
    try:
        with warnings.catch_warnings():
            # Pandas only warns when it drops the cells of a row that is too long.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            cells = pd.read_csv(path, sep="\t", dtype=object, na_filter=False, index_col=False)
        frame = typed(cells, unescape)
    except OSError as error:
        raise TareError(f"{path}: {error.strerror}.", "name a table that Tare wrote.") from None
    except (ValueError, pd.errors.ParserWarning) as error:
        raise TareError(f"{path} is damaged: {str(error).strip()}", _REMAKE) from None
    if missing := [name for name in required if name not in frame.columns]:
        raise TareError(f"{path} lacks the columns {', '.join(missing)}.", _REMAKE)
    return frame


def format_table(frame: pd.DataFrame) -> str:
    cells = typed(frame, escape)
    for name in cells.columns.intersection(_TRUTHS):
        cells[name] = np.where(cells[name], "true", "false")
    return cells.to_csv(sep="\t", index=False, lineterminator="\n")


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    try:
        replace_text(Path(path), format_table(frame))
    except OSError as error:
        raise TareError(
            f"cannot write {path}: {error.strerror}.", "check the folder's permissions and space."
        ) from None
