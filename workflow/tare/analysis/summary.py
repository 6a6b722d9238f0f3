"""One figure for a runtime: the geometric mean of its overheads over cases."""

import numpy as np
import pandas as pd

from tare.analysis.contrasts import Row, contrast, joined
from tare.analysis.overhead import overhead_rows
from tare.analysis.samples import checked_readings, comparison_key, up_to
from tare.analysis.tables import rounded, typed
from tare.base.columns import COMPARISON_KEY

SUMMARY_COLUMNS = [
    *("site", "runtime", "n_cases", "n", "overhead_pct", "ci_low", "ci_high", "level"),
    *("flags", "cases", "records"),
]


def _primary_costs(readings: pd.DataFrame) -> pd.DataFrame:
    """The points of a case as one metric: they share their blocks, so they are not independent."""
    # A point that some runs lack would shift their mean, so only the common ones count.
    runs = readings.groupby(["block", "side"]).ngroup()
    point = [*COMPARISON_KEY, "metric", "point", "unit"]
    of_point, of_case = ([readings[name] for name in key] for key in (point, COMPARISON_KEY))
    counts = [runs.groupby(key).transform("nunique") for key in (of_point, of_case)]
    common = readings[counts[0] == counts[1]]
    cost = common["value"].where(common["better"] == "lower", 1 / common["value"])
    # Against its own native cost, each point weighs the same.
    native = cost.where((common["side"] == "native") & np.isfinite(cost))
    cost /= native.groupby([common[name] for name in point]).transform("mean")
    return common.assign(metric="", point="", unit="", better="lower", margin=np.nan, value=cost)


def _summarise(cases: list[Row]) -> dict[str, object]:
    return contrast([(1 / len(cases), case) for case in cases]) | {
        "site": cases[0]["site"],
        "runtime": cases[0]["runtime"],
        "n_cases": len(cases),
        "cases": ",".join(sorted(case["case"] for case in cases)),
        "records": joined(case["records"] for case in cases),
    }


def summary_table(measurements: pd.DataFrame, overhead: pd.DataFrame) -> pd.DataFrame:
    """By site and runtime, over the cases of `overhead` whose primary metric is a ratio.

    Each case weighs the same, and one that is withheld is left out. `n` is the fewest blocks of
    any case. The interval is for these cases, not for workloads in general, and two runtimes can
    be compared only where their `cases` are the same.
    """
    rows = overhead[overhead["primary"] & (overhead["scale"] == "ratio")].to_dict("records")
    withheld = {comparison_key(row) for row in rows if row["verdict"] == "withheld"}
    known = {key: row for row in rows if (key := comparison_key(row)) not in withheld}
    last_blocks = {key: row["last_block"] for key, row in known.items() if row["last_block"]}
    readings = up_to(checked_readings(measurements), last_blocks)
    costs = _primary_costs(readings[readings["primary"] & (readings["scale"] == "ratio")])
    by_runtime: dict[tuple[str, str], list[Row]] = {}
    for case in overhead_rows(costs):
        if case["n"] and (row := known.get(comparison_key(case))):
            case.update(level=row["level"], flags=row["flags"])
            by_runtime.setdefault((case["site"], case["runtime"]), []).append(case)
    summaries = [_summarise(cases) for cases in by_runtime.values()]
    return rounded(typed(pd.DataFrame(summaries, columns=SUMMARY_COLUMNS)))
