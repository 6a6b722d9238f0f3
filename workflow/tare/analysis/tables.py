"""The columns of Tare's tables, and their form as TSV.

A column's name gives its type. Any name that is not listed as a number, a count or a truth value
is text, so that a case called `NA` or `1e3` stays what it is.
"""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tare.analysis.cells import escape, unescape
from tare.base.columns import COMPARISON_KEY
from tare.base.errors import TareError
from tare.base.files import replace_text


def _names(names: str) -> list[str]:
    return names.split()


REQUIRED_COMPARISON_COLUMNS = COMPARISON_KEY + _names("n_planned n_failed flags note parameters")
# What a comparison's turns may have hidden, for which its intervals are widened.
ALLOWANCE_COLUMNS = _names("lengthening wait_share hidden_pct")
PAIRING_COLUMNS = ["pairing", "pairing_reason", *ALLOWANCE_COLUMNS]
# `auto`: its size depends on its results. `n_first`: its size before a top-up, else 0.
# `block_seconds`: the node time of one more block.
COMPARISON_COLUMNS = (
    REQUIRED_COMPARISON_COLUMNS
    + _names("auto n_first n_failed_launches block_seconds")
    + PAIRING_COLUMNS
)
REQUIRED_OVERHEAD_COLUMNS = _names(
    """site benchmark case metric point unit runtime n n_planned n_failed native value
    overhead_pct ci_low ci_high diff diff_low diff_high verdict flags
    better scale margin primary ruled_out n_native n_runtime effect se note parameters records"""
)
OVERHEAD_COLUMNS = (
    REQUIRED_OVERHEAD_COLUMNS
    + _names(
        """no_worse n_hosts n_runs stall_bound hosts reason level resampled n_launches
    n_failed_launches last_block more_blocks more_node_hours block_seconds"""
    )
    + PAIRING_COLUMNS
)

_NUMBERS = _names(
    """value whole_value margin native overhead_pct ci_low ci_high diff diff_low diff_high level
    ruled_out effect se stall_bound more_node_hours block_seconds lengthening wait_share hidden_pct
    native_a native_b value_a value_b overhead_a overhead_b tolerated left left_low left_high"""
)
_COUNTS = _names(
    """round n n_planned n_failed n_native n_runtime n_cases n_a n_b n_hosts n_runs n_hosts_a
    n_hosts_b n_first n_launches n_failed_launches last_block more_blocks"""
)
_TRUTHS = _names("primary paired stays_up counted auto")
_REMAKE = "delete the file and run snakemake, which makes it again from the records."


def _typed_column(
    name: str, column: pd.Series, clean: Callable[[str], str], as_categories: bool
) -> Any:
    if pd.api.types.is_numeric_dtype(column) and (name in _NUMBERS or name in _COUNTS):
        numbers = column.to_numpy(float)
    elif column.dtype == bool and name in _TRUTHS:
        return column.to_numpy()
    else:
        # A million rows hold few distinct texts, so each is converted once.
        codes, distinct = pd.factorize(column)
        # A missing cell has the code -1, which picks the last entry.
        texts = [*map(str, distinct.tolist()), ""]
        if name in _TRUTHS:
            return np.array([text.lower() == "true" for text in texts])[codes]
        if name not in _NUMBERS and name not in _COUNTS:
            cleaned = pd.array([clean(text) for text in texts], dtype=str)
            return (pd.Categorical(cleaned) if as_categories else cleaned).take(codes)
        numbers = np.array([float(text or "nan") for text in texts])[codes]
    return pd.Series(numbers).fillna(0).astype(int) if name in _COUNTS else numbers


def typed(
    frame: pd.DataFrame, clean: Callable[[str], str] = str, as_categories: bool = False
) -> pd.DataFrame:
    """Each column in its own type. A gap is "" in text, NaN in numbers, 0 in counts, or false."""
    # In a table of differences, `native` and `value` are words.
    typed_as = dict.fromkeys(("native", "value"), "what") if "what" in frame.columns else {}
    columns = {
        name: _typed_column(typed_as.get(name, name), frame[name], clean, as_categories)
        for name in frame.columns
    }
    return pd.DataFrame(columns)


def significant(number: float, digits: int = 6) -> float:
    """Without the digits that only rounding errors fill: 100, not 100.00000000000004."""
    return float(f"{number:.{digits}g}") + 0.0


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    for name in table.select_dtypes(float).columns:
        digits = 10 if name in ("native", "value") else 6
        table[name] = np.array([significant(number, digits) for number in table[name].tolist()])
    return table


def read_table(
    path: Path | str, required: Sequence[str] = (), as_categories: bool = False
) -> pd.DataFrame:
    try:
        with warnings.catch_warnings():
            # Pandas only warns when it drops the cells of a row that is too long.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            cells = pd.read_csv(path, sep="\t", dtype=object, na_filter=False, index_col=False)
        frame = typed(cells, unescape, as_categories)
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
