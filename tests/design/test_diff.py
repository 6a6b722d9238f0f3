"""`tare diff` on records whose truth is known."""

from xml.etree import ElementTree

import pandas as pd
import pytest

from analysis.sample_tables import NOISE, launches, readings
from design.planted import FILTERED, comparisons, plant, plant_block
from tare.analysis.changes import change_table
from tare.analysis.overhead import overhead_table
from tare.analysis.tables import read_table
from tare.base.errors import TareError
from tare.records.evidence import store_evidence

pytestmark = pytest.mark.slow

LOOP = {"benchmark": "syscalls", "name": "<loop> & \x1b"}


@pytest.fixture
def old(here):
    here.study(LOOP, runtimes=["podman-crun"], blocks=30)
    plant(on("old"), 10)
    return here


def on(site):
    return comparisons(site=site)["podman-crun"]


@pytest.mark.parametrize(
    ("overhead", "noise", "verdict", "status"),
    [
        (21, 0.002, "regression", 1),
        (12.2, 0.01, "inconclusive", 3),
        (11, 0.002, "unchanged", 0),
        (8, 0.02, "no-worse", 0),
        (0, 0.002, "better", 0),
        (10, 0.3, "inconclusive", 3),
    ],
)
def test_the_exit_status_and_junit_say_what_is_shown(old, tare, overhead, noise, verdict, status):
    plant(on("new"), overhead, noise)
    fails = status == 1
    output = tare("diff", "old", "new", "--junit", "r.xml", "--tsv", "r.tsv", status=status)
    (row,) = read_table("r.tsv").to_dict("records")
    suite = ElementTree.parse("r.xml").find("testsuite")

    assert int(suite.get("errors")) == len(suite.findall("testcase/error")) == (status == 3)
    assert row["verdict"] == verdict and f"1 {verdict}." in output
    assert row["ci_low"] < 100 * ((100 + overhead) / 110 - 1) < row["ci_high"]
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == fails
    assert suite.find("testcase").get("name").startswith("<loop> & ")


def test_the_margin_is_the_options_or_the_studys(old, tare):
    plant(on("new"), 21)
    tare("diff", "old", "new", "--margin", "15%")
    old.study(LOOP | {"margin": "15%"}, runtimes=["podman-crun"])
    tare("diff", "old", "new", "--study", "test")
    tare("diff", "old", "new", "--study", "test", "--margin", "5", status=1)


def test_changed_versions_flags_and_witness_are_shown(old, tare):
    old.site(runtime_flags={"podman-crun": "--cpus=2"})
    old.study(LOOP | {"name": "renamed"}, runtimes=["podman-crun", "control"], blocks=30)
    plant(on("new"), 10, kernel="6.12", version="5.0", seen=FILTERED)
    plant(comparisons(site="new")["control"])
    output = tare("diff", "old", "new", status=3)

    assert output.partition("Versions and settings:\n")[2].splitlines() == [
        "  kernel: 6.1 -> 6.12",
        "  podman-crun: version: 1.0 -> 5.0",
        "  podman-crun: flags: none -> --cpus=2",
        "  podman-crun: seccomp: as native -> 1 filter(s), natively 0",
        "",
        "All metrics and points: 1 only-in-b, 1 unchanged.",
        "Not shown either way: 1 primary row(s) may have grown.",
    ]


def test_an_upgraded_program_is_still_the_same_case(here, tare):
    for site, version, overhead in (("old", "1", 0), ("new", "2", 20)):
        programs = {"syscalls": {"prefix": "/opt/loop", "version": version}}
        here.study(LOOP, runtimes=["podman-crun"], blocks=30, programs=programs)
        plant(on(site), overhead)
    assert ": program: " in tare("diff", "old", "new", status=1)


def test_two_dates_of_one_site(old, tare):
    for block in comparisons(site="old", blocks=60)["podman-crun"].blocks[30:]:
        plant_block(block, 1.3 + block.number / 1000, day="09-30")
    tare("diff", "old@2026-01", "old@2026-02..2026-09", status=1)
    assert "share records" in tare("diff", "old", "old@2026-09", status=2)


@pytest.mark.parametrize(("control", "verdict"), [(0, "regression"), (9, "drift"), (-8, "drift")])
def test_the_control_tells_drift_from_change(here, tare, control, verdict):
    here.study(LOOP, runtimes=["podman-crun", "control"], blocks=30)
    for site, overheads in (("old", (10, 0)), ("new", (21, control))):
        for runtime, overhead in zip(("podman-crun", "control"), overheads, strict=True):
            plant(comparisons(site=site)[runtime], overhead)
    output = tare("diff", "old", "new", "--tsv", "r.tsv", status=3 if control else 1)
    found = read_table("r.tsv").set_index("runtime").verdict.to_dict()
    assert found == {"podman-crun": verdict, "control": "drift" if control else "unchanged"}
    assert "rest on one host" in output and "No control" not in output


@pytest.mark.parametrize(("native", "verdict"), [(2, "regression"), (4, "drift")])
def test_a_start_that_slowed_as_much_as_natives_is_drift(native, verdict):
    def start(native, added):
        keys = {"scale": "difference", "unit": "ms", "margin": 10}
        table = readings([native] * 6, native + added * NOISE, **keys)
        return overhead_table(table), table

    row = change_table(start(2, 100), start(native, 200)).iloc[0]
    assert row.verdict == verdict


def test_a_damaged_record_does_not_pass_a_gate(old, tare):
    plant(new := on("new"), 10)
    new.blocks[0].record.unlink()
    new.blocks[0].record.write_text("{")
    assert "Damaged records" in tare("diff", "old", "new", "--junit", "r.xml", status=2)
    assert int(ElementTree.parse("r.xml").getroot().get("errors")) > 0


def test_too_few_blocks_show_nothing_either_way(old, tare):
    plant(comparisons(site="new", blocks=3)["podman-crun"], 300)
    assert "1 too-few" in tare("diff", "old", "new", status=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old", "nwe"], "did you mean 'new'?"),
        (["old", "../raw/new"], "has no records"),
        (["old", "old"], "share records"),
        (["old", "new@2026-13"], "is not a date"),
        (["old", "new@2025"], "check the dates"),
        (["old", "other"], "no case and runtime in common"),
        (["old", "new", "--margin", "nan"], "is not valid"),
        (["old", "new", "--junit", "config"], "cannot write config"),
    ],
)
def test_bad_input_names_its_remedy(old, tare, arguments, message):
    plant(on("new"), 10)
    old.study(LOOP, runtimes=["control"])
    plant(comparisons(site="other")["control"])
    assert message in tare("diff", *arguments, status=2)


def test_the_interval_of_a_regression_allows_for_the_number_of_rows():
    def changes(count):
        sites = [
            pd.concat(launches(factor, seed=seed, point=str(n)) for n in range(count))
            for seed, factor in enumerate((1, 1.1))
        ]
        return change_table(*((overhead_table(each), each) for each in sites)).iloc[0]

    one, ten = changes(1), changes(10)
    assert (one.verdict, one.level, ten.verdict, ten.level) == (
        "regression",
        95,
        "regression",
        99.5,
    )
    assert ten.ci_low < one.ci_low


def test_a_runtime_that_has_vanished_does_not_pass(here, tare):
    here.study(LOOP, runtimes=["podman-crun", "control"], blocks=30)
    for each in (*comparisons(site="old").values(), comparisons(site="new")["control"]):
        plant(each)
    assert "1 only-in-a, 1 unchanged" in tare("diff", "old", "new", status=3)


def test_other_hosts_and_failed_launches_do_not_pass(old, tare):
    plant(on("moved"), 10, host="n2")
    assert "different-hosts: " in tare("diff", "old", "moved", status=3)
    plant(new := on("new"), 10)
    store_evidence(new.blocks[0], TareError("the run under the runtime exited with 1"), {})
    assert "1 of 31 launches" in tare("diff", "old", "new", status=3)
