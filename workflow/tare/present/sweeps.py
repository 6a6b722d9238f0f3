"""Places rows along parameters, and splits them into the panels that this leaves."""

from collections.abc import Sequence

import pandas as pd

from tare.base.errors import TareError, nearest_choice
from tare.base.figure_spec import FigureSpec
from tare.present import selection
from tare.present.selection import coordinate_text, coordinates, first

_NAMES = {"kB": "file size", "reclen": "record size", "alive": "live containers"}


def axis_name(key: str, spec: FigureSpec) -> str:
    return spec.labels.get(key) or _NAMES.get(key, key.replace("_", " ")).capitalize()


def varied(rows: pd.DataFrame) -> list[str]:
    """The coordinates that differ within one benchmark."""
    keys: dict[str, None] = {}
    for part in selection.split(rows, ["benchmark"]):
        table = pd.DataFrame(map(coordinates, part.to_dict("records")))
        keys |= {key: None for key in table.columns if key and table[key].nunique() > 1}
    return list(keys)


def check_axes(rows: pd.DataFrame, keys: Sequence[str]) -> None:
    known = {key for row in rows.to_dict("records") for key in coordinates(row)} - {""}
    for key in keys:
        if key and key not in known:
            cause = f"the figure's cases have no parameter '{key}'."
            raise TareError(cause, nearest_choice(key, known))


def _family_titles(part: pd.DataFrame, axes: Sequence[str], spec: FigureSpec) -> list[str]:
    """Rows that would fall on one place are told apart by their other coordinates."""
    row, cases = first(part), part["case"].unique()
    stems = {case.split("=")[0].rpartition(" ")[0] if "=" in case else case for case in cases}
    name = spec.case(min(stems) if len(stems) == 1 else row["benchmark"])
    if len(cases) == 1:
        name = selection.panel_title({**row, "point": ""}, spec)
    # Cases of different names are different work, unless the figure puts them together.
    is_one_line = len(stems) == 1 or bool(spec.cases)
    if is_one_line and not part.duplicated(["runtime", *"xy"[: len(axes)]]).any():
        shared = part["point"].nunique() == 1 and selection.point_text(row["point"], spec)
        return [f"{name}, {shared}" if shared else name] * len(part)
    table = pd.DataFrame(map(coordinates, part.to_dict("records")), dtype=object)
    tied = {"ranks"}
    if "ranks" in axes:
        nodes_vary = "nodes" in table and table["nodes"].nunique() > 1
        tied = {"nodes" if nodes_vary else "ranks_per_node"}
    others = [key for key in table if key not in {*axes, *tied} and table[key].nunique() > 1]
    return [
        ", ".join([name, *(f"{k}={coordinate_text(k, v)}".lstrip("=") for k, v in place.items())])
        for place in ({str(k): each[k] for k in others} for each in table.to_dict("records"))
    ]


def along(rows: pd.DataFrame, axes: Sequence[str], spec: FigureSpec) -> list[pd.DataFrame]:
    """Parts with the columns `x` (and `y`) and `panel`, without rows that lack a coordinate."""
    places = [coordinates(row) for row in rows.to_dict("records")]
    for column, key in zip("xy", axes, strict=False):
        values = pd.Series([place.get(key) for place in places], rows.index, dtype=object)
        rows = rows.assign(**{column: values})
    rows = selection.some(rows.dropna(subset=list("xy"[: len(axes)])))
    # A point's coordinate varies within a case, and a parameter between cases.
    within_case = all(rows["point"].str.contains(f"{key}=", regex=False).any() for key in axes)
    family = ["site", "benchmark", *(["case"] if within_case else []), "metric", "unit"]
    parts = [p.assign(panel=_family_titles(p, axes, spec)) for p in selection.split(rows, family)]
    return [panel for part in parts for panel in selection.split(part, ["panel"])]


def in_order(values: "pd.Series[float]", key: str) -> list[float]:
    """Numbers rising, with `threads: all` last; words as the study has them."""
    distinct = list(dict.fromkeys(values))
    if any(isinstance(value, str) for value in distinct):
        return distinct
    return sorted(distinct, key=lambda value: (key == "threads" and value == 0, value))
