"""`tare plan --budget`, the two-stage interval, and the flag for topping up."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import t

from design.planted import comparisons, plant, plant_block
from tare.analysis.overhead import overhead_table
from tare.budget.allotment import Candidate, choose
from tare.parse.case_rows import case_rows
from tare.parse.frames import frames
from tare.store.progress import ComparisonProgress

pytestmark = pytest.mark.slow

PLAN = Path("results/sites/local/plans/test.yaml")
SCRIPT = Path(__file__).parents[2] / "scripts/simulate_budget.py"
# From 5 blocks with this noise, a margin of 2% needs 25: (2.776 + 2.132)² (0.02 / ln 1.02)².
NOISE = 0.02


def case(name, iterations, **keys):
    return {"benchmark": "syscalls", "name": name, "iterations": iterations, **keys}


def sizes(**settings):
    return {each.case.name: each.n_blocks for each in comparisons(**settings).values()}


def row_of(comparison):
    tables = frames(case_rows([ComparisonProgress.of(comparison)], {}))
    rows = overhead_table(tables["measurements"], tables["comparisons"])
    rows["flags"] = [
        ",".join(sorted(set(each.split(",")) - {"few-runs"})) for each in rows["flags"]
    ]
    return rows[rows["primary"]].iloc[0]


@pytest.fixture
def pilot(here):
    """Five blocks each, which took 25 minutes. `cheap` needs 20 minutes more, and `dear` 60."""

    def make(weight=1):
        cases = case("quiet", 1000), case("cheap", 2000), case("dear", 3000, weight=weight)
        here.study(*cases, blocks=30)
        quiet, cheap, dear = comparisons(blocks=5).values()
        plant(quiet)
        plant(cheap, noise=NOISE)
        plant(dear, noise=NOISE, seconds=180)

    return make


@pytest.mark.parametrize(
    ("budget", "weight", "cheap", "dear"),
    [
        ("44min", 1, 5, 5),
        ("90min", 1, 25, 5),
        ("90min", 1.5, 5, 25),
        ("106min", 1, 25, 25),
        ("9d", 0, 25, 5),
    ],
)
def test_the_budget_goes_where_it_decides_most(pilot, tare, budget, weight, cheap, dear):
    pilot(weight)
    output = tare("plan", "--budget", budget)
    assert sizes() == {"quiet": 5, "cheap": cheap, "dear": dear}
    assert ("  dear under control: " in output) == (dear == 5)


def test_a_decided_row_gets_no_more_blocks_however_noisy(here, tare):
    here.study(case("clear", 1000), case("marginal", 2000), blocks=30)
    clear, marginal = comparisons(blocks=5).values()
    plant(clear, 100, noise=0.14)
    # Its p of 0.03 would not do at a look, so stopping on it would invent findings.
    plant(marginal, 3, noise=NOISE)
    tare("plan", "--budget", "9d")
    assert sizes() == {"clear": 5, "marginal": 25}


def test_auto_needs_no_plan_and_ignores_an_earlier_one(pilot, here, tare):
    pilot()
    tare("plan", "--budget", "1h")
    here.study(case("cheap", 2000), blocks="auto")
    assert "budget=20h" in tare("plan", "--budget", "1h", status=2)
    assert comparisons()["control"].is_auto and sizes() == {"cheap": 5}


def test_the_choice_is_as_good_as_trying_all():
    rng = np.random.default_rng(1)
    for _ in range(5):
        costs, weights = rng.lognormal(0, 1, 10), rng.choice([1, 2, 1e4], 10)
        budget = costs.sum() / 2
        chosen = list(choose([Candidate(1, *c) for c in zip(costs, weights, strict=True)], budget))
        subsets = np.array(list(itertools.product([0, 1], repeat=10)))
        assert costs[chosen].sum() <= budget
        assert weights[chosen].sum() == (subsets @ weights)[subsets @ costs <= budget].max()


def test_a_plan_keeps_to_the_sites_most_jobs(pilot, here, tare):
    pilot()
    here.site(max_jobs=40)
    assert "beyond the site's max_jobs" in tare("plan", "--budget", "9d", "--blocks", 5)
    assert sizes() == {"quiet": 5, "cheap": 25, "dear": 5}


def test_a_plan_can_be_previewed_and_overridden(pilot, tare):
    pilot()
    assert "needs 25 blocks, 60 min more" in tare("plan", "--budget", "1h", "--dry-run")
    assert not PLAN.exists()
    tare("plan", "--budget", "1h")
    assert "To come: 20 jobs" in tare("plan")
    assert sizes(blocks=7)["cheap"] == 7
    assert sizes(budgeted=False)["cheap"] == sizes(site="other")["cheap"] == 30


def test_sizes_are_fixed_once(pilot, tare):
    pilot()
    tare("plan", "--budget", "1h")
    plant(comparisons()["cheap", "control"], noise=5 * NOISE)
    tare("plan", "--budget", "9d")
    assert sizes() == {"quiet": 5, "cheap": 25, "dear": 25}


@pytest.mark.parametrize(("later", "df"), [(NOISE / 2, 4), (NOISE, 4), (5 * NOISE, 24)])
def test_the_interval_is_steins_unless_later_blocks_are_noisier(pilot, tare, later, df):
    pilot()
    tare("plan", "--budget", "1h")
    plant(cheap := comparisons()["cheap", "control"], noise=later)
    row = row_of(cheap)

    assert (row["n"], row["df"], row["interval"], row["flags"]) == (25, df, "two-stage", "")
    if df == 4:
        assert row["ci_high"] == pytest.approx(100 * np.expm1(t.ppf(0.975, 4) * NOISE / 5), 1e-4)
        assert row["verdict"] == "equivalent"


def test_more_blocks_by_hand_are_flagged_but_filled_gaps_are_not(here):
    here.study(case("loop", 1000), blocks=6)
    planned = comparisons()["control"]
    for block in planned.blocks[::2]:
        plant_block(block, 1)
    plant(planned)
    assert row_of(planned)["flags"] == ""

    plant(more := comparisons(blocks=8)["control"])
    assert row_of(more)["flags"] == "topped-up"
    assert row_of(planned)["flags"] == ""


def test_raising_a_planned_size_by_hand_is_flagged(pilot, tare):
    pilot()
    tare("plan", "--budget", "1h")
    plant(comparisons()["cheap", "control"])
    PLAN.write_text(PLAN.read_text().replace("blocks: 25", "blocks: 28"))
    plant(cheap := comparisons()["cheap", "control"])
    assert "topped-up" in row_of(cheap)["flags"]


def test_a_comparison_without_a_pilot_gets_one(pilot, here, tare):
    pilot()
    here.study(case("cheap", 2000), case("new", 4000), blocks=30)
    assert "new under control: has no pilot yet" in tare("plan", "--budget", "1h")
    assert sizes() == {"cheap": 25, "new": 5}


def test_bad_input_names_its_remedy(here, pilot, tare):
    here.study(case("loop", 1000))
    assert "blocks=5" in tare("plan", "--budget", "1h", status=2)
    pilot()
    assert "with its unit" in tare("plan", "--budget", "20", status=2)
    assert "take 25 min of node time" in tare("plan", "--budget", "10min", status=2)
    here.write(PLAN, "x: {blocks: many}")
    assert "run `tare plan --budget` again" in tare("plan", status=2)
    tare("plan", "--budget", "1h")
    assert sizes()["cheap"] == 25


def test_in_simulation_fewer_hours_decide_as_much_and_keep_coverage():
    simulation = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
    studies = [simulation.Study(seed, 0.03) for seed in range(2)]
    planned = simulation.planned_outcome(studies, pilot=5, share=0.75)

    assert planned["hours"] <= 75
    assert planned["decided"] >= simulation.fixed_outcome(studies)["decided"] - 2
    assert planned["covered"] >= 93
