"""A short run of scripts/simulate_statistics.py, with room for its larger sampling error."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "simulate_statistics.py"
simulation = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.parametrize(("blocks", "least"), [(5, 90), (10, 92)])
def test_intervals_cover_the_truth(blocks, least):
    scenario = simulation.Scenario(blocks)
    assert least <= simulation.coverage_pct(simulation.simulate(scenario, 1000), scenario) < 97


def test_sweeps_rarely_invent_a_finding():
    rows = simulation.simulate(simulation.Scenario(10, 0, points=23), 250, "t")
    assert 1 < simulation.false_sweeps_pct(rows) < 8
