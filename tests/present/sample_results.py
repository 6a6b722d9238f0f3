"""Made-up tables in every shape that a figure takes. Test input only: nothing here was measured."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from tare.analysis.overhead import overhead_table
from tare.analysis.results import Results
from tare.analysis.tables import typed
from tare.base.columns import MEASUREMENT_COLUMNS

# The last columns of a reading from a whole run with a launch of its own.
_WHOLE = (False, "whole", None)
ONE = ("apptainer",)
TEN = (
    *("control", "apptainer", "apptainer-unsquash", "apptainer-sandbox", "podman-crun"),
    *("podman-runc", "charliecloud", "charliecloud-squashfs", "namespaces", "docker"),
)
AWKWARD = r"=a_b 50% <i>&#$x^{2$ \q|[*"
MIB = 2**20
BLOCKS = 30

# For each kind, the settings that pick its cases.
SETTINGS = {
    "forest": {"cases": ["stream threads=1", "startup"]},
    "contrasts": {"cases": ["startup"], "runtimes": ["apptainer*", "docker"]},
    "values": {"cases": ["stream threads=1", "startup", AWKWARD]},
    "distribution": {"cases": ["startup"]},
    "footprint": {"cases": ["lifecycle alive=16"]},
    "summary": {"cases": ["stream threads=1", "osu latency"]},
    "sites": {"cases": ["stream threads=1", "startup"]},
    "history": {"cases": ["stream threads=1", "startup"]},
    "curve": {},
    "scaling": {"benchmarks": ["stream"]},
    "heatmap": {"benchmarks": ["stream", "startup", "osu", "gromacs"]},
    "grid": {"benchmarks": ["sysbench"]},
    "usage": {},
    "runs": {"cases": ["stream threads=1", "startup"]},
}


def _metrics():
    """Benchmark, case, parameters, metric, point, unit, better, scale and the native value."""
    rate, cost = ("higher", "ratio"), ("lower", "difference")
    for n in (1, 2, 4, 8):
        yield "stream", f"stream threads={n}", {"threads": n}, "triad", "", "MB/s", *rate, 9e3 * n
    yield "startup", "startup", {}, "total", "", "ms", *cost, 2
    yield "gromacs", AWKWARD, {}, "performance", "", "ns/day", *rate, 80
    for size in 4 ** np.arange(12):
        point = f"size={size}"
        yield "osu", "osu latency", {}, "latency", point, "us", "lower", "ratio", 1 + size / 5e3
    for n, size in product((16, 64, 128), (MIB, 64 * MIB, 1024 * MIB)):
        case = f"fileio files={n} size={size}", {"files": n, "size": size}
        yield "sysbench", *case, "fileio_writes", "", "1/s", *rate, 5e5 / n
    for n in (1, 4, 16):
        case = "lifecycle", f"lifecycle alive={n}", {"alive": n}
        yield *case, "start", "", "ms", *cost, 2 + n / 8
        yield *case, "memory_per_container", "", "MiB", *cost, 0.4
        yield *case, "image_size", "", "MiB", "lower", "descriptive", 30


def _usage(runtimes, random):
    return pd.DataFrame(
        {
            **{"site": "x86", "benchmark": "stream", "case": "stream threads=1", "block": "1"},
            **{"runtime": runtime, "side": side, "node": node, "record": runtime},
            "seconds": second / 2,
            "cpu_pct": min(100, second * 20) - random.uniform(0, 9),
            "memory_mib": 900 + 40 * runtimes.index(runtime) * (side == "runtime") + 5 * second,
        }
        for runtime, side, node, second in product(
            runtimes, ("native", "runtime"), (1, 2), range(1, 30)
        )
    )


@cache
def sample_results(runtimes, sites=("x86",)):
    """The runtime at place i costs i*i/2 percent, or 8i units; the last one is noisy."""
    random, readings, comparisons = np.random.default_rng(1), [], {}
    for site, entry, runtime in product(sites, _metrics(), runtimes):
        benchmark, case, parameters, metric, point, unit, better, scale, native = entry
        place = TEN.index(runtime)
        key = (site, benchmark, case, runtime)
        comparisons[key] = (*key, BLOCKS, json.dumps(parameters))
        factor = (1 + place**2 / 200) ** (1 if better == "lower" else -1)
        value = native * factor if scale == "ratio" else native + 8 * place
        margin, is_primary = 2 if scale == "ratio" else 10, "_" not in metric or "fileio" in metric
        for block, side in product(range(BLOCKS), ("native", "runtime")):
            noise = random.lognormal(0, 1.5 if runtime == "docker" else 0.004)
            reading = noise * (native if side == "native" else value)
            record = f"{list(comparisons).index(key):08x}{block:08x}"
            described = (metric, point, unit, reading, better, scale, margin, is_primary)
            readings.append((*key, block, side, 1, *described, True, "", record, "n1", *_WHOLE))
    measurements = typed(pd.DataFrame(readings, columns=MEASUREMENT_COLUMNS))
    names = ["site", "benchmark", "case", "runtime", "n_planned", "parameters"]
    overhead = overhead_table(measurements, pd.DataFrame(comparisons.values(), columns=names))
    runs = measurements[["record", "side", "round", "block"]].drop_duplicates()
    runs["started"] = runs["block"] + random.random(len(runs)).astype(str)
    return Results(overhead, measurements, runs, _usage(runtimes, random))


def sample_history(runtimes):
    results = sample_results(runtimes, ("x86", "POWER"))
    days = results.overhead.site.map({"x86": "2026-01-05", "POWER": "2026-07-05"})
    rows = results.overhead.assign(of="overhead", date=days + "T08:00:00+00:00", mark="")
    change = rows[rows.site == "POWER"].assign(of="change", mark="since")
    return replace(results, overhead=pd.concat([rows, change], ignore_index=True))
