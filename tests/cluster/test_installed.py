"""Installed from a git URL, into a venv and a project whose paths have spaces."""

from support import manual
from support.installing import SMOKE, assert_demo_is_drawn, git_url, initialise, install
from support.project import ENTER, need_programs


def test_your_first_hour_on_a_cluster(on_cluster, cluster, tmp_path):
    need_programs("git")
    project = on_cluster()
    cluster.give_each_node_a_cpu(own=False)
    folder = project.root.rename(project.root.with_name(f"{project.root.name} with spaces"))
    project.root.symlink_to(folder)
    project.environment["PWD"] = str(project.root)
    programs = install(project, git_url(tmp_path / "tare.git"), folder / ".venv")
    initialise(project, programs)
    starts = {"snakemake": (programs / "python", "-m", "snakemake"), "tare": (programs / "tare",)}

    def follow(step):
        commands = manual.commands(manual.section("docs/cluster.md", step))
        return [project.run(*starts[program], *words) for program, *words in commands]

    # The cluster has no network.
    login, project.wrapper = project.wrapper, ["bash", ENTER, project.user]
    project.run(*starts["snakemake"], "images", *SMOKE, "scheduler=slurm")
    project.wrapper = login
    project.write("config/config.yaml", {"blocks": 1})

    assert "works" in follow("2. Ask Slurm")[0]
    assert "node-hours" in follow("3. Make a small trial")[0]
    assert_demo_is_drawn(project)
    assert all(record["allocation"]["slurm_job"] for record in project.records())

    # The whole demo would take minutes.
    project.study({"benchmark": "startup"}, file="demo")
    measured, status = follow("4. Measure")
    assert "were of site 'trial'" in measured
    assert status.split()[-4:] == ["1", "0", "0", "0"]
    (host,) = project.records()[0]["allocation"]["hosts"]
    follow("5. Clean up")
    assert not (cluster.stage(host) / "images").exists()
