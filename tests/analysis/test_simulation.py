"""A short run of scripts/simulate_statistics.py, with room for its larger sampling error."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "scripts" / "simulate_statistics.py"
simulation = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.parametrize(("blocks", "least"), [(5, 90), (10, 92)])
def test_intervals_cover_the_truth(blocks, least):
    scenario = simulation.Scenario(blocks)
    assert least <= simulation.coverage_pct(simulation.simulate(scenario, 1000), scenario) < 97


def test_sweeps_rarely_invent_a_finding():
    rows = simulation.simulate(simulation.Scenario(10, 0, points=23), 250, "t")
    assert 1 < simulation.false_sweeps_pct(rows) < 8


def test_stopping_early_decides_as_much_for_fewer_hours_and_keeps_its_rates():
    stopping = SimpleNamespace(**runpy.run_path(str(SCRIPT.with_name("simulate_stopping.py"))))
    study = stopping.Study(450, 0.03)
    fixed = stopping.outcome(study, np.full(study.size, 30), auto=False)
    auto = stopping.outcome(study, stopping.stopped_at(study, 55), auto=True)
    assert auto["hours"] <= 55 and auto["decided"] >= fixed["decided"] - 2
    assert auto["covered"] >= 93 and auto["false_findings"] <= 7
