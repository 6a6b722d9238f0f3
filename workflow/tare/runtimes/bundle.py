"""OCI bundles, as Slurm's `--container` takes them."""

import json
import os
from dataclasses import replace
from pathlib import Path

from tare.runtimes.contract import SCRATCH, Launch

# Slurm 22.05 looks nowhere else, whatever the bundle says.
ROOT = "rootfs"


def bundle_for(staged: Path, launch: Launch) -> Path:
    return staged / "as-user" if launch.keeps_uid else staged


def write_bundles(staged: Path, launch: Launch) -> None:
    for each in (replace(launch, keeps_uid=keeps) for keeps in (False, True)):
        bundle_for(staged, each).mkdir(exist_ok=True)
        (bundle_for(staged, each) / "config.json").write_text(_config(staged / ROOT, each))


def _config(root: Path, launch: Launch) -> str:
    """With the host's network, processes and devices. Slurm adds the command and its variables."""
    # runc starts no container that lacks a root, so the user becomes that unless PMIx forbids it.
    uid, gid = (os.getuid(), os.getgid()) if launch.keeps_uid else (0, 0)
    shared = [(folder, folder) for folder in ("/proc", "/sys", "/dev")]
    mounts = [
        {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"},
        *(
            {"destination": target, "type": "bind", "source": source, "options": ["rbind"]}
            for source, target in (*shared, *launch.mounts)
        ),
    ]
    linux: dict[str, object] = {"namespaces": [{"type": "mount"}]}
    if os.getuid():
        linux = {
            "namespaces": [{"type": "mount"}, {"type": "user"}],
            "uidMappings": [{"containerID": uid, "hostID": os.getuid(), "size": 1}],
            "gidMappings": [{"containerID": gid, "hostID": os.getgid(), "size": 1}],
        }
    process = {"user": {"uid": uid, "gid": gid}, "cwd": SCRATCH, "args": ["sh"], "env": []}
    config = {
        "ociVersion": "1.0.2",
        "root": {"path": str(root), "readonly": True},
        "process": process,
        "mounts": mounts,
        "linux": linux,
    }
    return json.dumps(config, indent=1)
