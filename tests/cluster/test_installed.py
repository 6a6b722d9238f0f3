"""Installed from a git URL, into a venv and a project whose paths have spaces."""

from support.cluster import PROFILE
from support.installing import SMOKE, assert_demo_is_drawn, git_url, initialise, install
from support.project import ENTER, need_programs


def test_an_initialised_project_runs_the_demo_on_slurm(on_cluster, cluster, tmp_path):
    need_programs("git")
    project = on_cluster()
    cluster.give_each_node_a_cpu(own=False)
    folder = project.root.rename(project.root.with_name(f"{project.root.name} with spaces"))
    project.root.symlink_to(folder)
    project.environment["PWD"] = str(project.root)
    programs = install(project, git_url(tmp_path / "tare.git"), folder / ".venv")
    initialise(project, programs)
    snakemake = (programs / "python", "-m", "snakemake")

    # The cluster has no network.
    login, project.wrapper = project.wrapper, ["bash", ENTER, project.user]
    project.run(*snakemake, "images", *SMOKE, "scheduler=slurm")
    project.wrapper = login
    project.run(*snakemake, *PROFILE, *SMOKE)

    assert_demo_is_drawn(project)
    assert all(record["allocation"]["slurm_job"] for record in project.records())
