"""The config.json of an OCI bundle, as Slurm's `--container` takes one."""

import json
import os
from pathlib import Path

from tare.runtimes.contract import SCRATCH, Launch


def bundle_config(root: Path, launch: Launch) -> str:
    """With the host's network, processes and devices. Slurm adds the command and its variables."""
    uid, gid = os.getuid(), os.getgid()
    shared = [(folder, folder) for folder in ("/proc", "/sys", "/dev")]
    mounts = [
        {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"},
        *(
            {"destination": target, "type": "bind", "source": source, "options": ["rbind"]}
            for source, target in (*shared, *launch.mounts)
        ),
    ]
    linux: dict[str, object] = {"namespaces": [{"type": "mount"}]}
    if uid:
        linux = {
            "namespaces": [{"type": "mount"}, {"type": "user"}],
            "uidMappings": [{"containerID": 0, "hostID": uid, "size": 1}],
            "gidMappings": [{"containerID": 0, "hostID": gid, "size": 1}],
        }
    process = {"user": {"uid": 0, "gid": 0}, "cwd": SCRATCH, "args": ["sh"], "env": []}
    config = {
        "ociVersion": "1.0.2",
        "root": {"path": str(root), "readonly": True},
        "process": process,
        "mounts": mounts,
        "linux": linux,
    }
    return json.dumps(config, indent=1)
