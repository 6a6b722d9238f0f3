"""Small measurement tables with known answers."""

import numpy as np
import pandas as pd

from tare.base.columns import MEASUREMENT_COLUMNS

NATIVE = [10.0, 12.0, 9.0, 11.0, 14.0, 10.5]
NOISE = np.array([1.004, 0.997, 1.001, 0.998, 1.003, 0.997])


def readings(native, runtime_values, **columns):
    """One reading a side in each block."""
    shared = {
        "site": "here",
        "benchmark": "stream",
        "case": "small",
        "runtime": "apptainer",
        "round": 1,
        "metric": "time",
        "point": "",
        "unit": "s",
        "better": "lower",
        "scale": "ratio",
        "margin": 2.0,
        "primary": True,
        "paired": True,
        "flags": "",
    } | columns
    rows = [
        {"side": side, "block": str(block), "record": f"r{block}", "value": value} | shared
        for side, values in (("native", native), ("runtime", runtime_values))
        for block, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=MEASUREMENT_COLUMNS)


def scaled(factor, **columns):
    """Six blocks whose runtime side is `factor` times native, give or take 0.3%."""
    return readings(NATIVE, np.array(NATIVE) * factor * NOISE, **columns)


def launches(factor, count=30, noise=0.003, seed=1, **columns):
    """Blocks of one launch, numbered from 1. `factor` may differ from block to block."""
    native, runtime = np.random.default_rng(seed).normal(1, noise, (2, count))
    table = readings(native, runtime * factor, **columns)
    return table.assign(block=(table.block.astype(int) + 1).astype(str))


def plan(*changes):
    usual = {"site": "here", "benchmark": "stream", "case": "small", "runtime": "apptainer"}
    return pd.DataFrame([usual | {"n_planned": 30} | change for change in changes])
