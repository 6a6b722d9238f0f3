"""The command lines of `pipeline` and `pytorch`, and how their output is read."""

import json
from pathlib import Path

import pytest

from tare.base.errors import TareError
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Setting, Workload
from tare.machine import NodeSize

PIPELINE, PYTORCH = benchmark_named("pipeline"), benchmark_named("pytorch")
SETTING = Setting(Path("/payload"), NodeSize())
TWO_SAMPLES = Workload({"samples": 2, "reads": 100})


def pipeline_run(*mapped, launches=8):
    counts = "".join(f"reference\t200000\t{each}\t0\n*\t0\t0\t{100 - each}\n" for each in mapped)
    times = [1e6] * (launches - 1) + [9e6]
    return PIPELINE.read(TWO_SAMPLES, {"stdout": counts, "launches_ns": times, "wall_ns": 12e6})


def values(parsed):
    return {reading.metric.name: reading.value for reading in parsed.readings}


@pytest.mark.parametrize("threads", [1, 2, 3, 64])
def test_no_step_starts_with_another_of_its_sample(threads):
    command = PIPELINE.command(Workload({"samples": 5, "reads": 100}, threads), SETTING)
    samples = [line[-1].partition(".")[0] for line in (command.argv, *command.then)]
    assert len(samples) == 20 and command.at_once == min(threads, 5)
    for at in range(0, 20, command.at_once):
        group = samples[at : at + command.at_once]
        assert len(set(group)) == len(group)


def test_the_reads_are_the_same_every_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def made():
        names = PIPELINE.prepare_input(TWO_SAMPLES.parameters, SETTING, None)
        return [Path(name).read_text() for name in names]

    _, one, other = first = made()
    assert made() == first and one != other and one.count("\n") == 400


def test_a_step_is_the_mean_of_all_launches():
    assert values(pipeline_run(100, 99)) == {"step": 2, "total": 0.012, "mapped_reads": 199}


def test_steps_that_did_not_do_their_work_fail():
    assert pipeline_run(100, 100, launches=7).error == "7 of 8 steps ran"
    assert pipeline_run(100).error == "1 of 2 samples were counted"
    assert pipeline_run(100, 0).error == "only 0 of a sample's 100 reads were mapped"
    with pytest.raises(TareError, match="mapped reads is 200 natively, but 199"):
        PIPELINE.check_answers(pipeline_run(100, 100), pipeline_run(100, 99))


def torch_workload(test, ranks=2, nodes=1, **parameters):
    defaults = {name: schema["default"] for name, schema in PYTORCH.parameters.items()}
    return Workload({**defaults, "test": test, **parameters}, ranks_per_node=ranks, nodes=nodes)


@pytest.mark.parametrize(
    ("test", "expected"), [("import", 2), ("loader", 100_000), ("train", 20), ("allreduce", 20)]
)
def test_each_test_of_pytorch_reads_its_whole_time(test, expected):
    workload, line = torch_workload(test), "PyTorch 2.9.1 took 2.000000000 s for 1.500000000e+00.\n"
    assert values(PYTORCH.read(workload, {"stdout": line})) == {PYTORCH.primary(workload): expected}
    for damaged in (line[:-3], line * 2, line.replace("1.500000000e+00", "nan")):
        assert PYTORCH.read(workload, {"stdout": damaged}).error


def test_pytorch_is_told_of_gpus_and_leaves_the_loopback_on_several_nodes():
    with_gpus = Setting(SETTING.prefix, SETTING.node, gpus=2)
    one, two = (PYTORCH.command(torch_workload("train", nodes=n), with_gpus) for n in (1, 2))
    assert json.loads(two.argv[-1]).items() >= {"gpus": 2, "ranks": 4}.items()
    assert one.environment.keys() - two.environment.keys() == {"GLOO_SOCKET_IFNAME"}


def test_all_reduce_needs_two_ranks_and_whole_numbers():
    with pytest.raises(TareError, match="two ranks"):
        PYTORCH.check(torch_workload("allreduce", ranks=1))
    with pytest.raises(TareError, match="4 bytes"):
        PYTORCH.check(torch_workload("allreduce", size=3))
