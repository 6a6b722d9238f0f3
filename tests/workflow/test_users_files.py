"""Through Snakemake: the user's files come to no harm, and no old copy of them is measured."""

import os
import shutil
import subprocess

import pytest

from support.project import PROGRAMS, need_programs
from support.tools import installed_tool

TABLE = "results/test/tables/overhead.tsv"


def test_an_images_links_lead_no_write_or_delete_to_the_host(project):
    need_programs("gcc", "ch-run")
    data = project.write("data/thesis", "mine").parent
    (tree := project.root / "tree/usr/bin").mkdir(parents=True)
    static = ["gcc", "-static", "-x", "c", "-", "-o", tree / "app"]
    subprocess.run(static, input="int main(void) {}", text=True, check=True)
    for name in ("layer", ".singularity.d", "etc", "root", "scratch"):
        (project.root / "tree" / name).symlink_to(data)
    (project.root / "tree/mnt").symlink_to("../" * 20 + str(data))
    project.run("tar", "-cf", "layer.tar", "-C", "tree", ".")
    skopeo = [installed_tool(project, "skopeo") / "bin/skopeo", "--insecure-policy", "copy"]
    project.run(*skopeo, "tarball:layer.tar", "oci-archive:app.tar")
    programs = {"flat": {"image": "app.tar"}, "given": {"image": "app.tar", "as_is": True}}
    brief = {"time": "0.2s", "readers": 2, "blogs": 1, "rounds": 1}
    project.study(
        {"benchmark": "fileserver", "storage": "layer", "program": "flat", **brief},
        {"benchmark": "command", "command": "app", "program": "given", "rounds": 1},
        runtimes=["apptainer-sandbox", "charliecloud"],
        programs=programs,
    )
    output = project.snakemake(TABLE)
    assert {file.name: file.read_text() for file in data.iterdir()} == {"thesis": "mine"}
    assert len(project.records()) == 4, output


@pytest.fixture
def prefix(project):
    folder = PROGRAMS / project.root.name
    (folder / "bin").mkdir(parents=True)
    script = f'#!/bin/sh\ncat *.dat >&2; echo "sum $(cat {folder}/steps *.dat | wc -c)" | tee out'
    (folder / "bin/app").write_text(script)
    (folder / "bin/app").chmod(0o755)
    (folder / "steps").write_text("x" * 100)
    yield folder
    shutil.rmtree(folder)


def sums(project):
    rows = (row for row in project.table() if not row["metric"].endswith("_time"))
    return {row["case"]: (float(row["native"]), float(row["value"])) for row in rows}


def test_both_sides_run_todays_program_on_todays_input(project, prefix):
    for file in (project.write("in/a{b}.dat", "1"), prefix / "bin/app"):
        os.utime(file, (2**32, 2**32))
    case = {"benchmark": "command", "program": "app", "command": "app", "input": "./in"}
    metric = {"name": "sum", "pattern": r"sum (\d+)"}
    project.study(
        {**case, "name": "printed", "metrics": [metric]},
        {**case, "name": "filed", "metrics": [{**metric, "file": "out"}]},
        runtimes=["namespaces"],
        programs={"app": {"prefix": str(prefix)}},
    )
    extra = project.write("in/extra.dat", "1" * 10)
    project.snakemake(TABLE)
    assert sums(project) == {"printed": (111, 111), "filed": (111, 111)}
    (record,) = project.records()
    assert record["software"]["package_digest"]

    key = project.records()[0]["runs"][-1]["command"]
    (image,) = (f for f in project.root.glob("resources/images/*") if f.name in " ".join(key))
    (old_conversion := image / "image.sif").touch()
    (prefix / "steps").write_text("x" * 250)
    extra.unlink()
    refusal = project.snakemake(TABLE, "--config", "blocks=2", status=1)
    assert "files of command-app" in refusal
    assert "extra.dat is gone" in refusal
    assert project.records() == [record]
    assert not old_conversion.exists()

    project.snakemake(TABLE, "--config", "site=new")
    assert sums(project) == {"printed": (251, 251), "filed": (251, 251)}
    assert not project.planned_jobs("--config", "site=third", rule="payload")
