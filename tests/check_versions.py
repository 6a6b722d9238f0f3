"""Measures one case with each of the versions that docs/support.md names beside the usual ones.

    python tests/check_versions.py

Needs root, and takes the programs from conda-forge.
"""

import json
import os
import tempfile
from pathlib import Path

from support import direct
from support.project import BIN, PROGRAMS, Project
from tare.base.subprocesses import remove_tree
from tare.images import conda

# Without a setuid installation, SingularityCE 3.9 mounts a .sif only for root.
VERSIONS = {
    "apptainer-1.3": (["apptainer=1.3.6"], {"tare-test": "apptainer"}),
    "singularity-3.9": (
        ["singularityce=3.9.5"],
        {"tare-test": "singularity-sandbox", "root": "singularity"},
    ),
    "podman-5": (["podman=5", "crun"], {"tare-test": "podman-crun"}),
}


def install(name, packages):
    if not (prefix := PROGRAMS / name).exists():
        PROGRAMS.mkdir(exist_ok=True)
        (file := PROGRAMS / f"{name}.yaml").write_text(json.dumps({"dependencies": packages}))
        conda.install_from(file, prefix)
    return prefix


def measure(prefix, user, runtime):
    folder = Path(tempfile.mkdtemp(prefix="tare-versions-", dir="/tmp"))
    folder.chmod(0o755)
    project = Project(folder, user)
    project.environment["PATH"] = f"{prefix}/bin:{BIN}:{os.environ['PATH']}"
    project.study({"benchmark": "startup", "rounds": 2}, runtimes=[runtime])
    # This version must build its own.
    for built in folder.glob("resources/images/startup-*/image.sif"):
        built.unlink()
    for mark in project.stage.glob("images/s*-startup-*.complete"):
        mark.unlink()
    output = direct.measure(project)
    assert project.records(), output
    version = project.records()[0]["software"]["runtime_version"]
    print(f"{runtime} as {user}: measured with {version}", flush=True)
    remove_tree(folder)


if __name__ == "__main__":
    for name, (packages, runtimes) in VERSIONS.items():
        for user, runtime in runtimes.items():
            measure(install(name, packages), user, runtime)
