"""The rows of Table 2 in Baresi et al. (2024) that an installed engine can answer itself."""

import os
import re
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress

from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.runtimes.contract import Runtime
from tare.runtimes.docker import Docker

YES, NO, UNKNOWN = "yes", "no", "?"


def _subcommand(*names: str) -> str:
    return rf"^\s+({'|'.join(names)})\b"


# What a help page says if the engine offers the feature.
_SIGNS = {
    "Built-in image builder": _subcommand("build"),
    "Images from Containerfiles": "Dockerfile|Containerfile",
    "Images from definition files": r"\bdef(inition)? file",
    "Images from archives": _subcommand("load", "import") + "|oci-archive",
    "Registries": _subcommand("pull") + "|docker://",
    "SIF images": r"\bSIF\b",
    "Compressed images (SquashFS)": "(?i:squashfs)|sqsh",
    "Detached execution": _subcommand("instance") + r"|--detach\b",
    "Changing a container's resources": _subcommand("update"),
    "Orchestration": _subcommand("swarm", "kube"),
    "GPU option": r"--(gpus?|nv|nvidia|cdi)\b",
    "MPI option": r"--(mpi|sharens|join)\b",
    "Signed images": _subcommand("sign", "trust"),
}


def _help(runtime: Runtime, page: str) -> str:
    argv = [runtime.program(), *page.split()]
    if page in runtime.helper_programs:
        argv = [shutil.which(page, path=os.path.dirname(argv[0])) or page]
    if "help" not in argv:
        argv.append("--help")
    # Some engines print their help on standard error, or exit with 1 after it.
    merged = ["sh", "-c", '"$@" 2>&1 || true', "sh", *argv]
    return run(merged, env=runtime.environment(), timeout=60)


def _is_rootless(runtime: Runtime, works: bool) -> str:
    if isinstance(runtime, Docker):
        return YES if runtime.is_rootless else NO
    if os.stat(runtime.program()).st_mode & stat.S_ISUID:
        return NO
    return YES if works and os.geteuid() else UNKNOWN


def is_engine(runtime: Runtime) -> bool:
    return bool(runtime.help_pages)


def probe_features(runtime: Runtime, works: bool) -> Mapping[str, str]:
    """Empty if the engine is not installed. `works` tells how its trial ended."""
    try:
        names = (*runtime.help_pages, *runtime.helper_programs)
        pages = "\n".join(_help(runtime, page) for page in names)
    except TareError:
        return {}
    rootless = UNKNOWN
    with suppress(TareError):
        rootless = _is_rootless(runtime, works)
    has_daemon = isinstance(runtime, Docker)
    # A tool that crashed, as ch-image does under a Python without its modules, denies nothing.
    unseen = UNKNOWN if "Traceback (most recent call last)" in pages else NO
    offered = {
        name: YES if re.search(sign, pages, re.M) else unseen for name, sign in _SIGNS.items()
    }
    return {
        "Ran Tare's OCI image": YES if works else NO,
        "Runs without root": rootless,
        "Runs without a daemon": NO if has_daemon else YES if works else UNKNOWN,
        **offered,
    }
