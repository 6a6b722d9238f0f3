import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from tare.base.errors import TareError
from tare.benchmarks.contract import Workload
from tare.measure import witness
from tare.measure.counters import read_counts
from tare.measure.driver import round_orders
from tare.measure.inspection import check_placement
from tare.measure.mpi_world import check_world
from tare.measure.node_folders import clear_stage, empty_folder
from tare.measure.node_lock import node_lock
from tare.measure.sampler import Sampler
from tare.measure.timing import timed_run
from tare.records import record
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site

NATIVE = {
    "host": "n1",
    "boot": "a",
    "namespace.mnt": "mnt:[1]",
    "namespace.cgroup": "cgroup:[1]",
    "cgroup": "0::/job_1",
    "limits": "files=1",
    "status.Cpus_allowed_list": "0-1",
    "inode.scratch": "1:1",
    "inode.bin/x": "1:2",
    "sha256.bin/x": "aa",
    "variable.OMP_NUM_THREADS": "2",
}
CONTAINED = {**NATIVE, "namespace.mnt": "mnt:[2]", "inode.bin/x": "1:3"}


def blocks(rounds, count):
    case = Case("startup", Workload({}), chosen_rounds=rounds)
    return Comparison(Site(), case, RuntimeChoice("control", "control"), None, count).blocks


@pytest.mark.parametrize("rounds", [1, 2, 3, 4])
def test_the_order_is_seeded_random_and_balanced(rounds):
    orders = [round_orders(block) for block in blocks(rounds, 20)]
    assert orders == [round_orders(block) for block in blocks(rounds, 20)]
    assert len({tuple(order) for order in orders[::2]}) > 1
    for first, second in zip(orders[::2], orders[1::2], strict=True):
        assert Counter(pair[0] for pair in first + second) == {"native": rounds, "runtime": rounds}


def test_a_record_is_never_overwritten(tmp_path):
    path, spec = tmp_path / "r.json", {"block": 1}
    assert record.publish(path, record.new_record("paired", "s", spec, runs=["first"]))
    assert not record.publish(path, record.new_record("paired", "s", spec, runs=["second"]))
    assert json.loads(path.read_text())["runs"] == ["first"]
    assert os.listdir(tmp_path) == ["r.json"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sha256.bin/x": "bb"}, "file bin/x differs"),
        ({"variable.OMP_NUM_THREADS": "1"}, "OMP_NUM_THREADS differs"),
        ({"status.Cpus_allowed_list": "0-3"}, "CPUs 0-1, but the container 0-3"),
        ({"inode.scratch": "9:9"}, "working folder"),
    ],
)
def test_the_witness_fails_unequal_sides(change, cause):
    assert witness.judge([NATIVE], [CONTAINED], witness.Expectation()) == set()
    with pytest.raises(TareError, match=cause):
        witness.judge([NATIVE], [{**CONTAINED, **change}], witness.Expectation())


def test_the_witness_flags_lesser_doubts():
    other = {**CONTAINED, "cgroup": "0::/libpod", "limits": "files=2"}
    flags = witness.judge([NATIVE], [other], witness.Expectation(under_slurm=True))
    assert flags == {"outside-job-cgroup", "different-limits"}


def test_ranks_must_be_where_they_were_asked_for():
    nodes = [{"host": "n1"}, {"host": "n2"}]
    check_placement([NATIVE, {**NATIVE, "host": "n2"}], nodes, 2)
    with pytest.raises(TareError, match="2 of 2 ranks ran on n1"):
        check_placement([NATIVE, NATIVE], nodes, 2)
    with pytest.raises(TareError, match="1 CPUs of its own"):
        check_placement([{**NATIVE, "status.Cpus_allowed_list": "0"}] * 2, nodes[:1], 1)
    with pytest.raises(TareError, match="they are 0 of 1"):
        check_world("tare-world 0 of 1: x\n" * 2, 2, "native")


def test_a_folder_that_we_did_not_make_is_not_used(tmp_path):
    site = Site(stage=str(tmp_path), anchor=str(tmp_path))
    site.stage_folder.mkdir()
    (site.stage_folder / "thesis.tex").touch()
    with pytest.raises(TareError, match="did not make it"), node_lock(site):
        clear_stage(site)
    assert os.listdir(site.stage_folder) == ["thesis.tex"]


def test_emptying_a_folder_follows_no_link(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/data").touch()
    (tmp_path / "ours/locked").mkdir(parents=True)
    for place in ("ours", "ours/locked"):
        (tmp_path / place / "link").symlink_to(tmp_path / "theirs")
    (tmp_path / "ours/locked").chmod(0)
    empty_folder(tmp_path / "ours")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["data", "ours", "theirs"]


def test_a_run_gives_its_output_its_status_and_its_nodes_usage(tmp_path):
    sampler = Sampler()
    script = "echo out; echo err >&2; sleep 0.1; exit 3"
    run = timed_run(["sh", "-c", script], os.environ, tmp_path, 60, sampler.sample, 0.02)
    assert (run["stdout"], run["stderr"], run["exit_code"]) == ("out\n", "err\n", 3)
    assert run["wall_ns"] >= 0.1e9
    usage = sampler.finish()
    assert len(usage["series"]["seconds"]) == len(usage["series"]["memory_mib"]) >= 1
    assert 0 <= usage["cpu_mean"] <= usage["cpu_peak"] <= 100
    assert 0 < usage["memory_mean"] <= usage["memory_peak"]


def test_counts_are_read_from_perfs_report():
    report = "# started\n\n12;;cpu_core/cycles/;1;100\n3;;cpu_atom/cycles/;1;100\n"
    report += "7;;dTLB-load-misses:u;1;100\n<not supported>;;cache-misses;0;100\n"
    assert read_counts(report) == {"cycles": 15, "dtlb_load_misses": 7}


def test_the_driver_imports_no_heavy_library():
    code = "import sys, tare.run.jobs.batch; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "numpy", "snakemake", "jsonschema", "rattler"} & set(loaded)
