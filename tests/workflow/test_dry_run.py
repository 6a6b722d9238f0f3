"""A dry run needs no runtime, Slurm or image, and says briefly what is to come."""

import os
import re
import shutil

import pytest

from support.project import REPOSITORY, job_counts
from tare.study.load import load_plan

pytestmark = pytest.mark.slow


@pytest.fixture
def laptop(project):
    return project.become_bare_laptop()


def test_twelve_cases_two_runtimes_and_five_blocks_take_ten_slurm_jobs(laptop):
    case = {"benchmark": "stream", "threads": [*range(1, 12), 64]}
    laptop.study(case, runtimes=["podman-crun", "apptainer"], blocks=5)
    laptop.site(account="physics")
    output = laptop.snakemake("--profile", "slurm", "--dry-run")

    assert job_counts(output)["measure"] == 10
    assert re.search(r"To measure: 10 jobs, 120 blocks, about [\d.]+ node-hours", output)
    job = re.search(r"Measure one block each of 12 cases under podman-crun: sbatch .*", output)[0]
    for flag in ("--ntasks=64", "--account=physics", "--exclusive", "--mem=", "--time="):
        assert flag in job
    assert not (laptop.root / "resources").exists()
    assert not [path for path in laptop.root.glob("results/**/*") if path.is_file()]


def test_two_figures_as_targets_list_the_builds_of_both_and_no_other(laptop):
    cases = [{"benchmark": name} for name in ("stream", "fio", "sysbench")]
    figures = {"a": {"kind": "values", "cases": "stream"}, "b": {"kind": "values", "cases": "fio"}}
    laptop.study(*cases, runtimes=["apptainer"], figures=figures)
    output = laptop.snakemake("--dry-run", *(f"results/test/figures/{name}.pdf" for name in "ab"))

    assert set(re.findall(r"Build the payload (\w+)", output)) == {"startup", "stream", "fio"}
    jobs = job_counts(output)
    assert [jobs[rule] for rule in ("sif_image", "parse", "bootstrap", "figure")] == [2, 2, 2, 2]
    assert ", 2 blocks" in output


@pytest.mark.parametrize("newest", ["image.sif", "image.oci.tar", "rootfs.tar"])
def test_the_preflights_image_is_converted_anew_only_after_it(laptop, monkeypatch, newest):
    laptop.study({"benchmark": "startup"}, runtimes=["apptainer"])
    monkeypatch.chdir(laptop.root)
    image = load_plan({}).comparisons[0].image
    image.description.parent.mkdir(parents=True)
    for name in ("rootfs.tar", "image.oci.tar", "image.json", "image.sif"):
        image.file(name).write_text("{}")
        os.utime(image.file(name), (10**9, 10**9 + 60 * (name == newest)))

    jobs = job_counts(laptop.snakemake("--dry-run", image.file("image.sif")))
    assert ("sif_image" in jobs, "preflight" in jobs) == (newest != "image.sif",) * 2


def test_a_missing_conversion_of_the_preflights_image_is_left_to_the_preflight(laptop):
    laptop.study({"benchmark": "startup"}, runtimes=["apptainer", "charliecloud-squashfs"])
    jobs = job_counts(laptop.snakemake("--dry-run"))
    assert (jobs["prepare_runtimes"], jobs["measure"]) == (1, 2)
    assert not jobs.keys() & {"sif_image", "ch_convert"}


@pytest.mark.parametrize(("study", "most"), [("demo", 300), ("pathak2026", 400)])
def test_a_bundled_study_fits_a_few_screens(laptop, study, most):
    shutil.copytree(
        REPOSITORY / "config/studies", laptop.root / "config/studies", dirs_exist_ok=True
    )
    output = laptop.snakemake("--dry-run", "--config", f"study={study}")
    assert job_counts(output)["measure"]
    assert len(output.splitlines()) <= most
