"""`cache: cold`, `image_on`, and start-up with many ranks."""

import mmap
import tempfile
from pathlib import Path

import pytest

from support.project import need_programs
from tare import machine
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Workload
from tare.measure.page_cache import CachedFiles, was_cold

PAGE = mmap.PAGESIZE
COLD = {"benchmark": "startup", "cache": "cold", "rounds": 1}
RUNTIMES = ["apptainer", "charliecloud", "podman-runc"]


def proof_of_reading(folder):
    (folder / "lib").mkdir()
    (folder / "lib/read").write_bytes(b"x" * 3 * PAGE)
    (folder / "unread").write_bytes(b"x" * (PAGE + 1))
    (folder / "empty").touch()
    (folder / "link").symlink_to("unread")
    files = CachedFiles([folder])
    files.evict()
    (folder / "lib/read").read_bytes()
    return files.proof()


def test_even_fresh_files_are_evicted_and_what_is_read_again_is_counted(tmp_path):
    if machine.filesystem_type(tmp_path) in ("tmpfs", "zfs", "gpfs"):
        pytest.skip("needs a temporary folder that is cached in the page cache")
    proof = proof_of_reading(tmp_path)
    counts = [proof[key] for key in ("files", "pages", "pages_resident", "bytes_read")]
    assert counts == [2, 5, 0, 3 * PAGE]
    assert was_cold(proof)
    assert not was_cold({**proof, "pages_resident": 1})
    assert not was_cold({**proof, "bytes_read": 0})
    assert not was_cold({**proof, "filesystem": "gpfs"})


def test_files_in_memory_are_never_cold():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        proof = proof_of_reading(Path(folder))
    assert proof["pages_resident"] == 5
    assert not was_cold(proof)


def test_start_up_ends_with_the_last_rank():
    def read(*milliseconds):
        printed = "".join(f"running at {10**9 + ms * 10**6} ns\n" for ms in milliseconds)
        run = {"stdout": printed, "started_ns": 10**9, "wall_ns": 50 * 10**6}
        return benchmark_named("startup").read(Workload({}, nodes=3), run)

    values = {reading.metric.name: reading.value for reading in read(20, 40, 10).readings}
    assert values == {"total": 50, "start": 40, "exit": 10, "first_rank": 10}
    assert read(20, 40).error == "2 of 3 ranks printed their time"
    assert "clocks differ" in read(20, 40, -5).error


@pytest.fixture(scope="module")
def measured(new_project, measure):
    need_programs("ch-run", "ch-convert", "podman", "runc")
    project = new_project()
    (project.root / "far").mkdir()
    # The project's commands have a /dev/shm of their own.
    memory = project.run("mktemp", "--directory", "--tmpdir=/dev/shm").strip()
    try:
        project.site(storages={"far": str(project.root / "far"), "memory": memory})
        project.study(
            {**COLD, "name": "far", "image_on": "far", "ranks_per_node": 2},
            {**COLD, "name": "near", "runtimes": ["podman-runc"]},
            {**COLD, "name": "memory", "image_on": "memory", "runtimes": ["control"]},
            runtimes=RUNTIMES,
        )
        measure(project)
    finally:
        project.run("rm", "-rf", memory)
    assert not project.evidence()
    return project


@pytest.mark.slow
def test_each_cold_run_carries_its_proof_or_its_block_a_flag(measured):
    records = measured.records()
    assert len(records) == 5
    for record in records:
        is_cold = record["case"] != "memory"
        assert ("not-cold" not in record["flags"]) == is_cold
        for run in record["runs"][-2:]:
            [proof] = run["cache"].values()
            assert (proof["pages_resident"] == 0) == (proof["bytes_read"] > 0) == is_cold


@pytest.mark.slow
def test_containers_start_from_the_named_storage(measured):
    for record in measured.records():
        command = next(run["command"] for run in record["runs"] if run["side"] == "runtime")
        is_from_far = any(word.startswith(str(measured.root / "far")) for word in command)
        assert is_from_far == (record["case"] == "far")
