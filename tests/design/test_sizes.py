"""How many blocks a comparison gets: by default, after an upgrade, a top-up or a look."""

import itertools

import numpy as np
import pytest

from design.planted import comparisons, plant, plant_block, primary_row
from tare.analysis.budget.allotment import Candidate, choose
from tare.records.progress import Progress
from tare.study.load import load_plan
from tare.study.looks import Look, store_looks

pytestmark = pytest.mark.slow

LOOP = {"benchmark": "syscalls", "name": "loop"}
# As the releases before the present looks wrote it.
EARLIER = {"auto": False}


def only(**settings):
    return comparisons(**settings)["control"]


def to_do(**settings):
    progress = Progress(load_plan(settings))
    return sum(len(each.missing) for each in progress), len(progress.to_look_at())


def without_blocks(project):
    project.write("config/studies/test.yaml", {"runtimes": ["control"], "cases": [LOOP]})


@pytest.mark.parametrize("pilot", [0, 2, 10])
def test_a_study_that_sets_nothing_can_reassure(here, pilot):
    without_blocks(here)
    if pilot:
        plant(only(blocks=pilot))
    plant(only())
    row = primary_row(only())
    assert (row.n_launches, row.verdict, row.level) == (
        30,
        "equivalent",
        98.75 if pilot > 4 else 95,
    )


def test_a_study_of_an_earlier_release_grows_only_when_asked(here):
    without_blocks(here)
    plant(only(blocks=10), design=EARLIER)
    assert to_do() == (0, 0)
    assert "20 more blocks (20 min of node time): set `blocks` to 30" in primary_row(only()).reason
    plant(only(blocks=30))
    assert to_do() == (0, 0) and primary_row(only()).verdict == "equivalent"


@pytest.mark.parametrize("stopped", [5, 10, 40])
def test_auto_stays_where_an_earlier_release_stopped_it(here, stopped):
    here.study(LOOP, blocks="auto")
    plant(only(blocks=stopped), design={"auto": True})
    assert to_do() == (0, 0)
    row = primary_row(only())
    assert (row.n, row.level, row["flags"]) == (stopped, 98.75, "")
    assert to_do(recheck=True) == {5: (5, 0), 10: (0, 1), 40: (20, 0)}[stopped]


def test_the_sizes_that_an_earlier_planner_fixed_still_hold(here, tare):
    here.study(LOOP, blocks=20)
    file = here.write(
        "results/sites/local/plans/test.yaml", {only().id: {"blocks": 7, "pilot": [1]}}
    )
    assert (only().n_blocks, only(blocks=9).n_blocks) == (7, 9)
    file.write_text("x: {blocks: many}")
    assert "delete the file" in tare("plan", status=2)


def test_more_blocks_by_hand_are_a_top_up_but_filled_gaps_are_not(here):
    here.study(LOOP, blocks=6)
    for block in only().blocks[::2]:
        plant_block(block, 1)
    plant(only())
    assert primary_row(only())["flags"] == ""

    for size, judged in ((8, 6), (31, 30)):
        plant(only(blocks=size))
        row = primary_row(only(blocks=size))
        assert (row.n, row["flags"]) == (judged, "topped-up")


@pytest.mark.parametrize("name", ["100-notes.json", "100-0123456789abcdef.json", "²-a.json"])
def test_a_stray_file_is_no_block(here, name):
    here.study(LOOP, blocks="auto")
    plant(only())
    only().blocks[0].record.with_name(name).write_text("{}")
    assert (only().n_blocks, to_do()) == (10, (0, 1))


def test_a_stop_holds_only_for_what_it_was_decided_from(here):
    metrics = [{"name": name, "pattern": r"in (\d+) ns", "unit": "ns"} for name in "ab"]
    case = {"benchmark": "command", "name": "own", "command": ["true"], "metrics": metrics}

    def stop():
        here.study(case, blocks="auto")
        plant(only())
        progress = Progress(load_plan({}))
        store_looks(progress.plan, {only(): Look(10, "decided", progress.look_bases[only().id])})
        assert to_do() == (0, 0)

    for cases in (
        [case | {"metrics": metrics[::-1]}],
        [case | {"margin": "1%"}],
        [case, case | {"name": "twin", "margin": "1%"}],
    ):
        stop()
        here.study(*cases, blocks="auto")
        assert to_do() == (0, len(cases))
    stop()
    only().blocks[0].record.unlink()
    plant(only(), 50)
    assert to_do() == (0, 1)


def test_the_budgets_choice_is_as_good_as_trying_all():
    rng = np.random.default_rng(1)
    for _ in range(5):
        costs, weights = rng.lognormal(0, 1, 10), rng.choice([1, 2, 1e4], 10)
        budget = costs.sum() / 2
        chosen = list(choose([Candidate(1, *c) for c in zip(costs, weights, strict=True)], budget))
        subsets = np.array(list(itertools.product([0, 1], repeat=10)))
        assert costs[chosen].sum() <= budget
        assert weights[chosen].sum() == (subsets @ weights)[subsets @ costs <= budget].max()
