"""The config.json of an OCI bundle, as Slurm's `--container` takes one."""

import json
import os
from pathlib import Path

from tare.runtimes.contract import SCRATCH, Launch


def bundle_config(root: Path, launch: Launch) -> str:
    """With the host's network, processes and devices. Slurm adds the command and its variables."""
    # The user stays who they are, since a PMIx server hangs on a client that says it is root.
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
            "uidMappings": [{"containerID": uid, "hostID": uid, "size": 1}],
            "gidMappings": [{"containerID": gid, "hostID": gid, "size": 1}],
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
