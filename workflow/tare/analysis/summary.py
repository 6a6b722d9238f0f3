"""One figure for a runtime: the geometric mean of its overheads over cases."""

import numpy as np
import pandas as pd

from tare.analysis.effects import comparison_keys, estimate_effects
from tare.analysis.intervals import SEQUENTIAL, Estimate, weighted_sum
from tare.analysis.overhead import rounded
from tare.analysis.tables import STAGED_MEASUREMENT_COLUMNS, typed
from tare.analysis.verdicts import MIN_BLOCKS
from tare.columns import COMPARISON_KEY

SUMMARY_COLUMNS = [
    *("site", "runtime", "n_cases", "n", "overhead_pct", "ci_low", "ci_high"),
    *("flags", "cases", "records"),
]


def _primary_costs(measurements: pd.DataFrame) -> pd.DataFrame:
    """The points of a case as one metric: they share their blocks, so they are not independent."""
    readings = measurements[measurements["primary"] & (measurements["scale"] == "ratio")]
    # A point that some runs lack would shift their mean, so only the common ones count.
    runs = readings.groupby(["block", "side"]).ngroup()
    case = [readings[name] for name in COMPARISON_KEY]
    point = [*case, readings["metric"], readings["point"], readings["unit"]]
    in_every_run = runs.groupby(point).transform("nunique") == runs.groupby(case).transform(
        "nunique"
    )
    common = readings[in_every_run]
    cost = common["value"].where(common["better"] == "lower", 1 / common["value"])
    return common.assign(metric="", point="", unit="", better="lower", margin=np.nan, value=cost)


def _union(cells: pd.Series) -> str:
    return ",".join(sorted(set(",".join(cells).split(",")) - {""}))


def _summarise(cases: pd.DataFrame) -> dict[str, object]:
    low = high = np.nan
    if cases["n"].min() >= MIN_BLOCKS:
        terms = [Estimate(*row[:, None]) for row in cases[["effect", "se", "df"]].to_numpy(float)]
        mean = weighted_sum(terms, [1 / len(terms)] * len(terms))
        low, high = mean.t_limits(bool((cases["interval"] == SEQUENTIAL).any()))[0, :2]
    return {
        "site": cases["site"].iloc[0],
        "runtime": cases["runtime"].iloc[0],
        "n_cases": len(cases),
        "n": cases["n"].min(),
        "overhead_pct": 100 * np.expm1(cases["effect"].mean()),
        "ci_low": 100 * np.expm1(low),
        "ci_high": 100 * np.expm1(high),
        "flags": _union(cases["flags"]),
        "cases": ",".join(sorted(cases["case"])),
        "records": _union(cases["records"]),
    }


def summary_table(measurements: pd.DataFrame, overhead: pd.DataFrame | None = None) -> pd.DataFrame:
    """By site and runtime, over the cases whose primary metric is a ratio, each weighing the same.

    `n` is the fewest blocks of any case. The 95% interval is for these cases, not for workloads
    in general, and two runtimes can be compared only where their `cases` are the same. `overhead`
    tells which comparisons stopped when they were decided, which the interval must allow for.
    """
    costs = _primary_costs(typed(measurements.reindex(columns=STAGED_MEASUREMENT_COLUMNS)))
    auto = [] if overhead is None else comparison_keys(overhead[overhead["interval"] == SEQUENTIAL])
    effects = estimate_effects(costs, "t", set(auto))
    groups = effects[effects["n"] > 0].groupby(["site", "runtime"], sort=False)
    rows = [_summarise(cases) for _, cases in groups]
    return rounded(typed(pd.DataFrame(rows, columns=SUMMARY_COLUMNS)))
