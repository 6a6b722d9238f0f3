"""What an image depends on."""

import pytest

from support.project import PROGRAMS, job_counts, need_programs
from tare.benchmarks.catalog import benchmark_named, benchmark_names
from tare.images.recipe import TERMINFO


@pytest.mark.slow
def test_new_binds_reach_read_only_images_and_build_nothing(project):
    need_programs("ch-run", "mksquashfs")
    folder, file = PROGRAMS / "bound/folder", PROGRAMS / "bound/file"
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text("bound\n")
    case = {"benchmark": "command", "command": ["cat", str(file)], "rounds": 1}
    project.study(case, runtimes=["charliecloud", "charliecloud-squashfs", "namespaces"])
    project.site(binds=[str(folder), str(file)])
    project.snakemake("results/test/tables/overhead.tsv")
    assert [record["runs"][-1]["stdout"] for record in project.records()] == ["bound\n"] * 3

    project.site(binds=[str(folder)])
    planned = job_counts(project.snakemake("--dry-run", "--config", "blocks=2"))
    assert "measure" in planned
    assert not planned.keys() & {"payload", "oci_image", "ch_convert"}


def test_only_a_benchmark_that_times_itself_gives_up_terminfo():
    """Elsewhere a smaller image would start sooner, and new records would not fit stored ones."""
    benchmarks = map(benchmark_named, benchmark_names())
    slimmed = [each for each in benchmarks if set(TERMINFO) & set(each.recipe.unused)]
    assert slimmed and all(each.times_itself for each in slimmed)
