import pandas as pd
import pytest

from analysis.sample_tables import NATIVE, NOISE, readings, scaled
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import contrast_table
from tare.benchmarks.catalog import benchmark_names
from tare.present import typeset
from tare.present.report.advice import advice
from tare.present.report.answer import choices, workload_of

pytestmark = pytest.mark.slow


def sentences(*parts, explanation=(), comparisons=None):
    rows = choices(overhead_table(pd.concat(parts).assign(host="n1"), comparisons, "t"), ())
    topics = advice(rows, contrast_table(rows), pd.DataFrame(explanation))
    return {topic.heading: " ".join(topic.sentences) for topic in topics}


def test_each_sentence_follows_from_a_row():
    loop = {"benchmark": "syscalls", "case": "syscalls"}
    cure = {**loop, "runtime": "podman", "factor": "seccomp", "cure": "drop it", "primary": True}
    cure |= {"point": "", "scale": "ratio", "overhead_pct": 17, "ci_low": 8, "ci_high": 26}
    found = sentences(
        scaled(1.0),
        scaled(1.0, **loop),
        scaled(1.2, runtime="podman", **loop),
        scaled(1.5, runtime="control"),
        readings(NATIVE, NATIVE * NOISE**20, runtime="podman"),
        explanation=[cure],
    )
    assert found == {
        "At most 2% worse": "apptainer is no worse than native for memory bandwidth and system "
        "calls.",
        "Measured costs": "podman costs +20.0% [+19.6, +20.4] in syscalls.",
        "Runtime against runtime": "apptainer costs less than every other runtime in syscalls.",
        "What removes a cost": "Under podman, seccomp accounts for +17.0% [+8.0, +26.0] in "
        "syscalls. To remove it, drop it.",
        "Still undecided": "podman in stream small (has 6 blocks, and may need 131).",
        "Limits": "Each result rests on one host; on other hosts the overhead may differ. Some "
        "answers of no worse rest on under 30 runs, which cannot rule out that 39% of runs stall.",
    }


def test_a_kind_of_work_is_not_cleared_while_a_case_of_it_is_unmeasured():
    planned = {"site": "here", "benchmark": "stream", "case": "large", "runtime": "apptainer"}
    found = sentences(scaled(1.0), comparisons=pd.DataFrame([planned]))
    assert found["At most 2% worse"] == "apptainer is no worse than native in stream small."
    assert "stream large (has 0 of the 5 blocks" in found["Still undecided"]


def test_no_runtime_is_cheapest_unless_it_beats_every_other():
    parts = (scaled(factor, runtime=name) for name, factor in {"a": 1, "b": 1, "c": 2}.items())
    assert "Runtime against runtime" not in sentences(*parts)


@pytest.mark.parametrize(("low", "text"), [(-0.03, "-0.03"), (0.004, "+0.004"), (0, "+0.0")])
def test_a_limit_near_zero_keeps_its_sign(low, text):
    row = {"scale": "ratio", "overhead_pct": 1.0, "ci_low": low, "ci_high": 2.0}
    assert typeset.result(row).replace("\N{MINUS SIGN}", "-") == f"+1.0% [{text}, +2.0]"


def test_every_bundled_benchmark_is_a_kind_of_work_and_a_cpu_loop_makes_no_system_calls():
    row = {"metric": "time", "point": "", "parameters": ""}
    assert not [n for n in benchmark_names() if workload_of(row | {"benchmark": n}) == "Other"]
    loop = row | {"benchmark": "syscalls", "parameters": '{"work": "compute"}'}
    assert workload_of(loop) == "Computation"
