"""The README and the admin's and the author's paths, with every command taken from its page.

Each test unpacks all of its page's commands, so one that is added there must be added here. What
would take minutes is made small, and what needs Slurm is a dry run. The path for a slow image is in
tests/diagnosis.
"""

import shutil
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import yaml

from diagnosis import faulty
from present.test_two_columns import CASES as STORED_CASES
from support import manual
from support.project import BIN, REPOSITORY, job_counts, need_programs

STORED_RECORDS, STORED_SITE = REPOSITORY / "tests/present/demo-records.tar.xz", "site1-2026-12"


def assert_would_submit(project, command):
    assert command[:3] == ["snakemake", "--profile", "slurm"]
    output = project.run(*command, "--dry-run")
    assert job_counts(output)["measure"] and "node-hours" in output


def without_slurm(command):
    return [word for word in command if word not in ("--profile", "slurm")]


def as_installed_clone(project):
    """With this test run's programs, so that `make` finds nothing to install."""
    for name in ("Makefile", "pyproject.toml", "scripts"):
        (project.root / name).symlink_to(REPOSITORY / name)
    project.write(".venv/pyvenv.cfg", "")
    project.write(".venv/.installed", "")
    (project.root / ".venv/bin").symlink_to(BIN)


def image_with_python(project):
    """The shell stands in for Python on both sides, since a real one takes long to pack."""
    shell = Path("/bin/sh")
    faulty.add_file(project.root, "bin/python", shell)
    faulty.add_file(project.root / "app", "usr/bin/python", shell)
    faulty.packed(project, faulty.sandbox(project.root / "app", shell))


def test_the_readme(project):
    need_programs("make", "xz")
    demo, activate, try_command, try_image, on_slurm = manual.every_command(
        manual.page("README.md")
    )
    as_installed_clone(project)
    project.write("config/config.yaml", manual.page("config/config.yaml"))
    project.write("config/studies/demo.yaml", manual.page("config/studies/demo.yaml"))
    assert_would_submit(project, on_slurm)

    # tests/install measures the real demo.
    project.study({"benchmark": "startup", "rounds": 1}, file="demo", runtimes=["apptainer"])
    project.run(*demo)
    assert (project.root / "results/demo/report.html").stat().st_size
    project.run("bash", "-c", " ".join(activate))

    def tried(command):
        return project.run(*command[:2], "--blocks=1", "--set=rounds=1", *command[2:])

    project.write("data", "tare\n" * 1000)
    assert "too-few" in tried(try_command)

    image_with_python(project)
    project.write("train.py", "echo trained\n")
    project.environment["PATH"] = f"{project.root / 'bin'}:{BIN}:/usr/sbin:/usr/bin:/bin"
    assert "too-few" in tried(try_image)


def test_an_admin_after_an_upgrade(project):
    text = manual.page("docs/regressions.md")
    plan, before, doctor, after, diff, history = manual.every_command(text)
    study, figures = map(yaml.safe_load, manual.blocks(text, "yaml"))
    project.write("config/studies/upgrade.yaml", study | figures)
    assert "node-hours" in project.run(*plan)
    assert_would_submit(project, before)

    small = {"runtimes": ["control"], "blocks": 1, "cases": study["cases"][:1]}
    project.write("config/studies/upgrade.yaml", study | figures | small)
    program, *words = without_slurm(before)
    project.run(program, "results/upgrade/tables/measurements.tsv", *words)
    assert "works" in project.run(*doctor, "control")
    project.run(*without_slurm(after))

    # One block shows nothing either way.
    assert "too-few" in project.run(*diff, status=3)
    assert ElementTree.parse(project.root / "regressions.xml").find(".//error") is not None
    assert "not shown either way" in project.run(*history)
    assert 'id="history"' in (project.root / "results/upgrade/report.html").read_text()
    assert (project.root / "results/upgrade/figures/trend.pdf").stat().st_size


def test_an_author_with_a_paper(project):
    need_programs("pdflatex", "pdftotext")
    text = manual.page("docs/paper.md")
    plan, measure, status, verify, draw, typeset, pack = manual.every_command(text)
    study, settings = map(yaml.safe_load, manual.blocks(text, "yaml"))
    project.write("config/studies/article.yaml", study)
    project.write("config/config.yaml", settings)
    assert "node-hours" in project.run(*plan)
    assert_would_submit(project, measure)

    # Stored records of the same cases, at smaller sizes, stand in for the measuring.
    shutil.unpack_archive(STORED_RECORDS, project.root)
    stored = {case["name"]: case for case in STORED_CASES}
    cases = [stored[case["name"]] for case in study["cases"]]
    del study["budget"]
    project.write("config/studies/article.yaml", study | {"blocks": 5, "cases": cases})
    project.write("config/config.yaml", settings | {"site": STORED_SITE})
    assert project.run(*status).split()[-5:] == ["total", "30", "0", "0", "0"]
    project.run(*verify)
    project.run(*draw)

    project.write("article.tex", *manual.blocks(text, "latex"))
    project.run(*typeset)
    article = " ".join(project.run("pdftotext", "article.pdf", "-").split())
    assert "System calls under Podman are 20.1% slower." in article

    project.run(*pack)
    with tarfile.open(project.root / "results/article/archive.tar.gz") as archive:
        assert any(name.endswith("REDRAW.md") for name in archive.getnames())
