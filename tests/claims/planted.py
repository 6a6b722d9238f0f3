"""Measurements with known overheads, and the claims tables that follow from them."""

import numpy as np
import pandas as pd

from tare.analysis.overhead import overhead_table
from tare.analysis.tables import COMPARISON_COLUMNS, typed
from tare.claims.outcomes import claim_tables
from tare.study.claim_spec import Claim, Claims


class Planted:
    def __init__(self, seed=1, blocks=30, noise=0.5):
        self.random, self.blocks, self.noise = np.random.default_rng(seed), blocks, noise
        self.readings, self.comparisons = [], {}

    def plan(self, case, runtime, **columns):
        key = {"site": "s", "benchmark": "b", "case": case, "runtime": runtime}
        self.comparisons[case, runtime] = {**key, "n_planned": self.blocks, **columns}
        return key

    def add(self, case, runtime, overhead, native=100.0, shared=0.0, **columns):
        """`overhead` and the noise are in percent. `shared` is noise of each runtime block."""
        key = self.plan(case, runtime)
        usual = {"metric": "time", "point": "", "unit": "s", "better": "lower", "scale": "ratio"}
        usual |= {"margin": 2.0, "primary": True, "paired": True, "round": 1, "flags": ""}
        cost = (1 + overhead / 100) * np.exp(np.asarray(shared) / 100)
        factors = {"native": 1, "runtime": 1 / cost if columns.get("better") == "higher" else cost}
        for side, factor in factors.items():
            values = native * factor * np.exp(self.random.normal(0, self.noise / 100, self.blocks))
            self.readings += [
                {**key, **usual, **columns, "side": side, "block": str(n), "value": value}
                for n, value in enumerate(values, 1)
            ]
        return self

    def tables(self):
        measurements = typed(pd.DataFrame(self.readings).assign(record="r"))
        comparisons = typed(pd.DataFrame(self.comparisons.values(), columns=COMPARISON_COLUMNS))
        return overhead_table(measurements, comparisons), measurements, comparisons

    def judge(self, *parts, explanation=None, **context):
        claims = Claims([Claim("C", "A claim.", parts)], **context)
        return claim_tables(claims, *self.tables(), explanation)[0].iloc[0]
