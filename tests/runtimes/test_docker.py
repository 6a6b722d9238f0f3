"""Docker really runs, against a daemon of the test's own."""

import pwd
import subprocess

import pytest

from support import direct
from support.project import need_programs, need_user, wait_until
from tare.runtimes.docker import Docker

pytestmark = pytest.mark.slow

USER = "tare-test"


def docker(daemon, *words, check=True):
    argv = ["docker", f"--host={daemon}", *map(str, words)]
    return subprocess.run(argv, capture_output=True, text=True, check=check, timeout=120).stdout


@pytest.fixture(scope="module")
def daemon(open_folder, private_network):
    need_programs("docker", "dockerd")
    need_user(USER)
    folder = open_folder / "docker"
    folder.mkdir()
    address = f"unix://{folder}/socket"
    options = [f"--host={address}", f"--data-root={folder}/data", f"--group={USER}"]
    with (folder / "log").open("w") as log:
        argv = [*private_network("root"), "dockerd", *options]
        process = subprocess.Popen(argv, stdout=log, stderr=log)

    def answers():
        assert process.poll() is None, (folder / "log").read_text()
        return docker(address, "version", "--format={{.Server.Version}}", check=False).strip()

    try:
        wait_until(answers, "dockerd", seconds=60)
        yield address
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="module")
def measured(daemon, new_project):
    project = new_project(USER)
    project.environment["DOCKER_HOST"] = daemon
    case = {"benchmark": "fio", "size": "4M", "rounds": 1}
    project.study(
        {**case, "name": "bind"},
        {**case, "name": "layer", "storage": "layer", "runtimes": ["docker"]},
        runtimes=["docker", "docker-default"],
    )
    assert not direct.measure(project)
    return project


def witness(project, runtime, case="bind"):
    records = (record for record in project.records() if record["case"].startswith(case))
    (record,) = [r for r in records if r["spec"]["runtime"]["name"] == runtime]
    return record["witness"]["native"][0], record["witness"]["runtime"][0]


def test_an_ordinary_user_measures_as_themselves_and_leaves_nothing(measured, daemon):
    native, other = witness(measured, "docker")
    assert other["uid"] == native["uid"] == str(pwd.getpwnam(USER).pw_uid)
    assert other["inode.scratch"] == native["inode.scratch"]
    assert other["status.Seccomp"] == "2"
    runtimes = sorted(record["spec"]["runtime"]["name"] for record in measured.records())
    assert runtimes == ["docker", "docker", "docker-default"]
    assert not list(measured.stage.glob("tare-scratch-*"))
    assert not docker(daemon, "ps", "--all", "--quiet")


def test_only_the_default_has_a_network_and_ipc_of_its_own(measured, daemon):
    (native, tuned), (_, default) = witness(measured, "docker"), witness(measured, "docker-default")
    assert tuned["namespace.ipc"] == native["namespace.ipc"] != default["namespace.ipc"]
    assert tuned["namespace.net"] != default["namespace.net"]
    image, *_ = docker(daemon, "images", "--quiet").split()
    links = docker(daemon, "run", "--rm", image, "/bin/sh", "-c", "echo /sys/class/net/*")
    assert "eth0" in links


def test_an_ordinary_user_may_write_to_the_layer(measured):
    _, other = witness(measured, "docker", "layer")
    assert other["filesystem.scratch"] == "overlayfs"


def test_a_pruned_image_is_loaded_again_and_doctor_names_the_daemon(measured, daemon):
    docker(daemon, "image", "prune", "--all", "--force")
    version = docker(daemon, "version", "--format={{.Server.Version}}").strip()
    report = " ".join(measured.tare("doctor", "docker").split())
    assert f"docker works {version}" in report
    assert "Runs without root no Runs without a daemon no" in report


def test_clearing_spares_what_belongs_to_others(measured, daemon, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", daemon)
    runtime = Docker(measured.stage)
    ours, *_ = docker(daemon, "images", "--format={{.Repository}}:{{.Tag}}").split()
    docker(daemon, "tag", ours, "localhost/tare-4242-theirs")
    hang = ["/bin/sh", "-c", "read -t 300"]
    docker(daemon, "run", "-di", f"--label=tare.stage={measured.stage}", ours, *hang)
    theirs = docker(daemon, "create", "--label=tare.stage=/x", "localhost/tare-4242-theirs", "true")

    runtime.clear()

    assert docker(daemon, "ps", "--all", "--quiet", "--no-trunc") == theirs
    assert docker(daemon, "images", "--format={{.Repository}}") == "localhost/tare-4242-theirs\n"


def test_doctor_gives_the_remedy_where_no_daemon_answers(project, tmp_path):
    need_programs("docker")
    project.environment["DOCKER_HOST"] = f"unix://{tmp_path}/none"
    assert "Remedy: ask the admin to start the daemon" in project.tare("doctor", "docker", status=1)
