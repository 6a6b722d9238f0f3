"""A short run of scripts/simulate_verdicts.py, with room for its larger sampling error."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "scripts" / "simulate_verdicts.py"
simulation = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.parametrize("design", ["30x1", "auto x3", "5x6 up"])
def test_the_rates_are_near_their_targets(design):
    for target in (each for each in simulation.TARGETS if design in each.designs):
        for truth in target.truths[::2]:
            rows = simulation.DESIGNS[design](truth, 100)
            rate = 100 * np.mean([target.counts(row, truth) for row in rows])
            assert target.least - 5 <= rate <= target.most + 5, truth.name


def test_many_rows_at_the_margin_rarely_invent_a_regression():
    statuses = simulation.diff_statuses(simulation.Truth("", cost=0.02), 20, "10x1", 30)
    # Without the allowance for their number, 40% of them would.
    assert sum(statuses == 1) <= 3 and not any(statuses == 0)
