"""Small measurement tables with known answers."""

import numpy as np
import pandas as pd

from tare.columns import MEASUREMENT_COLUMNS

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
