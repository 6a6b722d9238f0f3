"""`fetch` on one machine; then another user builds and measures elsewhere, with no network."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from support.project import ENTER, need, need_programs, wait_until

pytestmark = pytest.mark.slow

TABLE = "results/test/tables/overhead.tsv"
IOZONE = {"benchmark": "iozone", "name": "iozone", "rounds": 1}
OWN = {"benchmark": "command", "name": "own", "program": "own", "command": "true", "rounds": 1}


@contextmanager
def _pushed_image(project, folder):
    """A registry on the loopback address that holds one image, with `true` in it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "{}:{}".format(*free.getsockname())
    settings = {
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": address},
    }
    (folder / "config.yml").write_text(json.dumps({"version": "0.1", **settings}))
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(["docker-registry", "serve", folder / "config.yml"], stderr=log)
    try:
        (project.root / "usr/bin").mkdir(parents=True)
        source = project.write("true.c", "int main(void) { return 0; }\n")
        project.run("gcc", "-static", source, "-o", "usr/bin/true")
        project.run("tar", "-cf", "layer.tar", "usr")
        project.snakemake("images", "--config", "study=plain")
        skopeo = next(project.root.glob("resources/tools/skopeo-*/bin/skopeo"))
        wait_until(lambda: "listening on" in (folder / "log").read_text(), "the registry", 30)
        reference = f"docker://{address}/own:1"
        push = ("copy", "--dest-tls-verify=false", "--digestfile=pushed", "tarball:layer.tar")
        project.run(skopeo, "--insecure-policy", *push, reference)
        yield reference
    finally:
        server.terminate()
        server.wait()


def _own_resources(project):
    (project.root / "resources").unlink()
    (project.root / "resources").mkdir()
    shutil.chown(project.root / "resources", project.user)


def test_fetched_packages_serve_another_user_offline_at_an_awkward_path(new_project, tmp_path):
    need(os.geteuid() == 0, "root, for a network namespace")
    need_programs("docker-registry", "gcc")
    connected = new_project()
    offline = new_project("tare-test", ["unshare", "--net", "bash", ENTER, "tare-test"])
    connected.study({"benchmark": "startup"}, file="plain")
    with _pushed_image(connected, tmp_path) as reference:
        programs = {"own": {"conda": ["libzlib"], "image": reference}}
        for project in (connected, offline):
            project.study(IOZONE, OWN, runtimes=["apptainer"], programs=programs)
        # The shared resources must not keep the downloads: other tests would build from them.
        tools = (connected.root / "resources/tools").resolve()
        _own_resources(connected)
        (connected.root / "resources/tools").symlink_to(tools)
        connected.snakemake("fetch", "--config", "scale=smoke")

    _own_resources(offline)
    shutil.copytree(connected.root / "resources/downloads", offline.root / "resources/downloads")
    offline.root.symlink_to(offline.root.rename(f"{offline.root} with spaces").name)
    cache = offline.root / "cache"
    del offline.environment["RATTLER_CACHE_DIR"]
    offline.environment["PWD"] = str(offline.root)
    offline.wrapper += ["env", f"HOME={offline.root}", f"XDG_CACHE_HOME={cache}"]
    offline.snakemake(TABLE, "--config", "scale=smoke")

    assert {row["case"] for row in offline.table() if row["n"] == "1"} == {"iozone", "own"}
    digests = {record["software"].get("source_digest") for record in offline.records()}
    assert (connected.root / "pushed").read_text() in digests
