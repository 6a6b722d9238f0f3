"""Programs that no package holds: the commands that we give them, and how we read their runs."""

from pathlib import Path

import pytest

from parsers.samples import MDTEST
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Setting, Workload
from tare.benchmarks.fio.ranks import combine_ranks
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.machine import NodeSize

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus"


def workload(name, parameters=(), **shape):
    defaults = {key: schema["default"] for key, schema in benchmark_named(name).parameters.items()}
    return Workload({**defaults, **dict(parameters)}, **shape)


def command(name, *arguments, **shape):
    setting = Setting(Path("/payload"), NodeSize(memory=8 * 10**9))
    return benchmark_named(name).command(workload(name, *arguments, **shape), setting)


def test_ior_defeats_the_page_cache_by_default():
    usual = "bin/ior -w -r -o ./ior-data -a POSIX -t 1048576 -b 16777216 -s 16 -e -C"
    assert " ".join(command("ior", nodes=2).argv) == usual
    assert " ".join(command("ior", ranks_per_node=2).argv) == f"{usual} --posix.odirect"


def test_mdtest_reads_on_another_node():
    argv = command("mdtest", nodes=2, ranks_per_node=4).argv
    assert " ".join(argv) == "bin/mdtest -d ./mdtest-data -L -n 1000 -i 3 -F -u -N 4"


def test_mdtests_rate_is_over_the_time_of_all_its_iterations():
    log = MDTEST.replace("410.000        390.000        400.000", "400.000  100.000  300.000")
    parsed = benchmark_named("mdtest").read(workload("mdtest"), {"stdout": log, "files": {}})
    values = {reading.metric.name: reading.value for reading in parsed.readings}
    assert values["file_creation"] == pytest.approx(3 / (1 / 400 + 1 / 400 + 1 / 100))


def test_mpibench_and_lsdyna():
    argv = command("mpibench", {"operation": "Scatter"}).argv
    assert " ".join(argv) == "bin/mpiBench -e 262144 -i 1000 Scatter"
    dyna = command("lsdyna", {"options": ["memory=2m"]}, threads=4, inputs=["decks/car.k"])
    assert (" ".join(dyna.argv), dyna.outputs) == (
        "bin/lsdyna i=car.k ncpu=4 memory=2m",
        ["messag"],
    )


def test_hpcc_is_sized_from_a_share_of_all_nodes_memory():
    lines = command("hpcc", {"memory_share": 50.0, "block": 100}, nodes=2, ranks_per_node=4)
    values = [line.split()[0] for line in lines.files["hpccinf.txt"].splitlines()]
    assert (values[5], values[7], values[10], values[11]) == ("31600", "100", "2", "4")


def test_rates_of_ranks_add_up_and_a_late_rank_is_flagged():
    def rank(rate, latency):
        readings = [
            Reading(Metric("bw", "higher"), rate, "KiB/s"),
            Reading(Metric("lat"), latency, "ns"),
        ]
        return ParsedRun(readings)

    reports = [f'"job_start" : {start},\n"job_runtime" : 1000' for start in (5000, 5050, 5500)]
    together = combine_ranks([rank(10, 1), rank(30, 3)], reports[:2])
    assert ([r.value for r in together.readings], together.flags) == ([40, 2], ())
    assert combine_ranks([rank(10, 1), rank(30, 3)], reports[1:]).flags == ("ranks-apart",)


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus of real output")
def test_real_output_of_mdtest_and_lsdyna_gives_their_metrics():
    log = next(CORPUS.glob("pathak2026/slurm_ior/*.out")).read_text()
    parsed = benchmark_named("mdtest").read(workload("mdtest"), {"stdout": log, "files": {}})
    names = {reading.metric.name for reading in parsed.readings}
    assert {f"file_creation{end}" for end in ("", "_min", "_max", "_stddev")} <= names
    assert "maybe-cached" in parsed.flags

    runs = (
        {"files": {"messag": f.read_text()}, "wall_ns": 9e12} for f in CORPUS.glob("tools/lsdyna/*")
    )
    read = [benchmark_named("lsdyna").read(workload("lsdyna"), run) for run in runs]
    good = next(each for each in read if not each.error)
    assert {"elapsed", "launcher_wall_time"} <= {reading.metric.name for reading in good.readings}
