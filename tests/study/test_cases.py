"""No case that a study lists vanishes, and none does other work than it asks for."""

from pathlib import Path

import pytest

from tare.base.errors import TareError
from tare.benchmarks.contract import Setting
from tare.machine import NodeSize
from tare.measure.launchers import mpi_defaults

HEAD = "runtimes: [control]\ncases:\n"


def study(*cases):
    return HEAD + "".join(f"  - {{benchmark: command, command: ls, {case}}}\n" for case in cases)


@pytest.mark.parametrize("more", ["", ", margin: 5%", ", metrics: [{name: a, pattern: (.)}]"])
def test_cases_that_do_the_same_work_share_their_records(plan_of, more):
    first, second = plan_of(study("name: a, blocks: 3", f"name: b, blocks: 7{more}")).comparisons
    assert (first.case.name, second.case.name) == ("a", "b")
    assert second.case.margin == (5 if "margin" in more else 2)
    assert [block.record for block in first.blocks] == [block.record for block in second.blocks]
    assert first.n_blocks == 7


def test_a_repeated_case_is_one_that_serves_both_entries(plan_of):
    plan = plan_of(study("name: a, timeout: 1s", "timeout: 1h, explain: true"))
    assert [(c.case.name, c.case.timeout, c.case.explain) for c in plan.comparisons] == [
        ("a", 3600, True)
    ]


def test_two_margins_need_two_names(plan_of):
    with pytest.raises(TareError, match="its own `name`"):
        plan_of(study("margin: 1%", "margin: 5%"))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("gromacs", "-nb gpu"),
        ("lammps", "-kokkos on g 2 -suffix kk"),
        ("lammps, gpu_package: gpu", "-suffix gpu -pk gpu 2"),
    ],
)
def test_a_case_with_gpus_tells_its_program_to_use_them(plan_of, case, words):
    text = f"{HEAD}  - {{benchmark: {case}, gpus: 2}}\n"
    with pytest.raises(TareError, match="CPUs alone"):
        plan_of(text)
    (each,) = plan_of(text, "programs: {gromacs: {module: g}, lammps: {module: l}}").comparisons
    setting = Setting(Path("/p"), NodeSize(), gpus=each.case.gpus)
    assert words in " ".join(each.case.benchmark.command(each.case.workload, setting).argv)
    assert each.spec["offloaded"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("runtimes: [" + "a," * 250_000 + "]", "more than 200,000 values"),
        ("cases: " + "[" * 100_000, "more than 20 deep"),
        ("cases: " + "[" * 30 + "]" * 30, "line 1: it nests"),
    ],
    ids=["long", "deep", "deep and closed"],
)
def test_a_long_or_deep_file_is_called_so(plan_of, text, cause):
    with pytest.raises(TareError, match=cause):
        plan_of(text)


@pytest.mark.parametrize(
    ("shape", "site", "variables"),
    [
        ("ranks_per_node: 2", "", {"OMPI_MCA_btl": "^ofi"}),
        ("nodes: 2", "", {}),
        ("ranks_per_node: 2", "programs: {lammps: {module: l}}", {}),
    ],
)
def test_only_the_bundled_mpi_on_one_node_skips_libfabric(plan_of, shape, site, variables):
    plan = plan_of(f"{HEAD}  - {{benchmark: lammps, {shape}}}\n", site, scheduler="slurm")
    assert mpi_defaults(plan.comparisons[0].case) == variables
