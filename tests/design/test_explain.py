"""Which arms `explain` adds, and what it makes of records whose truth is known."""

from pathlib import Path

import pytest

from design.planted import CONTAINED, FILTERED, MITIGATED, comparisons, plant
from tare.analysis.causes.evidence import write_explanation
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.analysis.tables import read_table, write_table
from tare.base.errors import TareError
from tare.present.explanation import explanation_html, explanation_text
from tare.records.progress import Progress
from tare.records.site_state import SiteState
from tare.study.load import load_plan
from tare.study.trial import trial_settings

pytestmark = pytest.mark.slow

LOOP = {"benchmark": "syscalls", "name": "loop", "explain": True}
ALONE = ["native-seccomp", "native-ssbd", "native-userns"]
TABLE = Path("explanation.tsv")


def explained():
    progress = Progress(plan := load_plan({}))
    tables = frames(case_rows(progress, progress.broken))
    write_table(overhead_table(tables["measurements"], tables["comparisons"]), "overhead.tsv")
    write_table(tables["measurements"], "measurements.tsv")
    write_explanation(plan, Path())
    return {row["factor"]: row for row in read_table(TABLE).to_dict("records")}


@pytest.mark.parametrize(
    ("runtime", "arms"),
    [
        ("control", []),
        ("charliecloud", ALONE),
        ("podman-crun", ["podman-crun+no-seccomp", *ALONE]),
        ("docker-default", ["docker-default+no-seccomp", "docker-default+host-network", *ALONE]),
        ("apptainer", ["apptainer+unpacked", *ALONE]),
        ("singularity", ["singularity+unpacked", *ALONE]),
    ],
)
def test_a_runtime_gets_the_arms_that_apply_to_it(here, runtime, arms):
    here.study(LOOP, runtimes=[runtime])
    assert list(comparisons()) == [runtime, *arms]


def test_each_flag_of_a_variant_is_dropped_with_its_value(here):
    flags = "-e A=1 -e B=2 --pids-limit -1 --security-opt seccomp=unconfined"
    here.study(LOOP, runtimes=["v"], variants={"v": {"runtime": "podman-runc", "flags": flags}})
    arms = {name: " ".join(each.runtime.flags) for name, each in comparisons().items()}

    assert arms["v+drop-e-2"] == flags.replace("-e B=2 ", "")
    assert arms["v+drop-pids-limit"] == flags.replace("--pids-limit -1 ", "")
    assert "v+no-seccomp" not in arms


def test_work_that_the_study_has_is_not_measured_again_and_keeps_its_id(here):
    runtimes = ["apptainer", "apptainer-sandbox"]
    here.study(LOOP | {"explain": False}, runtimes=runtimes)
    before = comparisons()["apptainer"].blocks[0].id
    here.study(LOOP, runtimes=runtimes)

    assert list(comparisons()) == [*runtimes, *ALONE]
    assert comparisons()["apptainer"].blocks[0].id == before


def test_the_own_layer_is_compared_with_a_bind_mount(here):
    here.study(LOOP | {"benchmark": "fio", "storage": "layer"}, runtimes=["charliecloud"])
    assert comparisons()["loop storage=layer +bind", "charliecloud"].case.storage == "local"


@pytest.fixture
def podman(here):
    here.study(LOOP | {"name": "<b>loop</b>"}, runtimes=["podman-crun"], blocks=30)
    return comparisons()


def test_a_cost_is_counted_once_and_only_where_the_runtime_has_it(podman):
    plant(podman["podman-crun"], 32, seen=CONTAINED | FILTERED)
    plant(podman["podman-crun+no-seccomp"], 10, seen=CONTAINED)
    plant(podman["native-seccomp"], 20, seen=FILTERED)
    plant(podman["native-ssbd"], 50, seen=MITIGATED)
    rows = explained()

    assert rows["seccomp"]["ci_low"] < 20 < rows["seccomp"]["ci_high"]
    assert rows["seccomp"]["cure"] == "add --security-opt=seccomp=unconfined"
    assert {name: (row["verdict"], row["counted"]) for name, row in rows.items()} == {
        "total": ("slower", False),
        "seccomp": ("costs", True),
        "a seccomp filter alone": ("costs", False),
        "the SSBD mitigation alone": ("absent", False),
        "a user namespace alone": ("not-measured", False),
        "unexplained": ("costs", False),
    }
    assert rows["unexplained"]["overhead_pct"] == pytest.approx(10, abs=0.01)
    page = explanation_html(TABLE)
    assert "&lt;b&gt;loop" in page and "<b>" not in page
    assert "<li>seccomp: 1 filter(s), natively 0</li>" in page
    assert "To remove it: add --security-opt=seccomp=unconfined." in explanation_text(TABLE)


def test_a_mitigation_that_the_runtime_turns_on_is_counted(podman):
    plant(podman["podman-crun"], 50, seen=CONTAINED | FILTERED | MITIGATED)
    plant(podman["podman-crun+no-seccomp"], 50, seen=CONTAINED | MITIGATED)
    plant(podman["native-ssbd"], 50, seen=MITIGATED)
    rows = explained()

    assert rows["the SSBD mitigation alone"]["verdict"] == "costs"
    assert rows["seccomp"]["verdict"] == rows["unexplained"]["verdict"] == "negligible"
    assert not rows["seccomp"]["cure"]


def test_an_arm_that_did_not_change_its_thing_explains_nothing(podman):
    plant(podman["podman-crun"], 30, seen=CONTAINED | FILTERED)
    plant(podman["podman-crun+no-seccomp"], 0, seen=CONTAINED | FILTERED)
    rows = explained()

    assert (rows["seccomp"]["verdict"], rows["seccomp"]["cure"]) == ("unconfirmed", "")
    assert rows["unexplained"]["overhead_pct"] == pytest.approx(30, abs=0.01)
    assert "the witness did not see seccomp change" in explanation_text(TABLE)


@pytest.mark.parametrize(("ran_with", "verdict"), [((), "costs"), (["--cpus=1"], "unconfirmed")])
def test_a_flag_must_be_gone_from_the_recorded_command(here, ran_with, verdict):
    variants = {"v": {"runtime": "docker", "flags": "--cpus=1"}}
    here.study(LOOP, runtimes=["v"], blocks=30, variants=variants)
    plant(comparisons()["v"], 30)
    plant(comparisons()["v+drop-cpus"], 0, flags=ran_with)
    assert explained()["flag --cpus=1"]["verdict"] == verdict


def test_an_arm_that_cannot_run_is_reported_with_its_cause(here):
    here.study(LOOP, runtimes=["charliecloud"], blocks=30, skip_unavailable=True)
    plant(comparisons()["charliecloud"], 30)
    trial = {"works": False, "cause": "the CPU has no such control", "remedy": ""}
    SiteState("local").store_preflight("native-ssbd", trial)
    rows = explained()

    assert rows["the SSBD mitigation alone"]["verdict"] == "not-measured"
    assert rows["unexplained"]["verdict"] == "costs"
    assert "The CPU has no such control" in explanation_text(TABLE)


def test_an_arm_that_cannot_run_is_tried_again_only_beside_other_work(here):
    def to_measure(**settings):
        return [e.comparison.runtime.name for e in Progress(load_plan(settings)).to_measure()]

    here.study(LOOP, runtimes=["charliecloud"], blocks=5)
    planned = comparisons()
    arm, explained_one = planned.pop("native-ssbd"), planned.pop("charliecloud")
    trial = {"works": False, "cause": "the CPU has no such control", "remedy": ""}
    trial["settings"] = trial_settings(arm.site, arm.runtime)
    SiteState("local").store_preflight("native-ssbd", trial)
    for other in planned.values():
        plant(other, 0)
    assert to_measure() == ["charliecloud", "native-ssbd"]

    plant(explained_one, 30)
    assert to_measure() == []
    assert to_measure(recheck=True) == ["native-ssbd"]


def test_too_few_blocks_claim_nothing(here):
    here.study(LOOP, runtimes=["podman-crun"], blocks=2)
    assert [row["verdict"] for row in explained().values()] == ["too-few"]
    assert "podman-crun" in explanation_html(TABLE)

    plant(comparisons()["podman-crun"], 30, seen=CONTAINED | FILTERED)
    plant(comparisons()["podman-crun+no-seccomp"], 0, seen=CONTAINED)
    assert [explained()["seccomp"][name] for name in ("verdict", "cure")] == ["too-few", ""]


def test_a_study_without_explain_and_a_damaged_table(here):
    here.study(LOOP | {"explain": False})
    assert explained() == {}
    assert explanation_text(TABLE).startswith("Nothing to explain")

    TABLE.write_text("a\tb\n1\t2\n")
    with pytest.raises(TareError, match="is not an explanation table"):
        explanation_html(TABLE)
