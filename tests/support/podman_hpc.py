"""podman-hpc from PyPI, set up as a site would, for the nodes of the test cluster."""

import re
import shutil
import sys

from support.project import BIN, PROGRAMS
from tare.base.subprocesses import run
from tare.images import conda

VERSION = "1.2.2"
_HOME = PROGRAMS / f"podman-hpc-{VERSION}"
# `migrate` runs mksquashfs inside the image, so sites build a static one. Ours takes its libraries
# from the folder that `migrate` mounts for its output, and leaves out of the squashed image.
_OUTPUT_ON_HOST, _OUTPUT_INSIDE = "overlay/l/.libraries", "/sqout/.libraries"


def _install():
    shutil.rmtree(_HOME, ignore_errors=True)
    run([sys.executable, "-m", "venv", "--without-pip", _HOME])
    pip = [sys.executable, "-m", "pip", f"--python={_HOME}/bin/python"]
    run([*pip, "install", f"podman-hpc=={VERSION}"])
    # Debian 12's lacks an option that podman-hpc gives it.
    (wanted := _HOME / "tools.yaml").write_text('dependencies: ["squashfs-tools>=4.6"]\n')
    conda.install_from(wanted, _HOME / "tools")
    original, packer = _HOME / "tools/bin/mksquashfs", _HOME / "mksquashfs.static"
    (_HOME / "libraries").mkdir()
    for library in re.findall(r"(/\S+) \(0x", run(["ldd", original])):
        shutil.copy(library, _HOME / "libraries")
    shutil.copy(_HOME / "tools/lib/libgcc_s.so.1", _HOME / "libraries")  # for pthread_exit
    [loader] = (_HOME / "libraries").glob("ld-*")
    shutil.copy(original, packer)
    moves = ["--set-interpreter", f"{_OUTPUT_INSIDE}/{loader.name}", "--set-rpath", _OUTPUT_INSIDE]
    run([BIN / "patchelf", "--force-rpath", *moves, packer])
    (_HOME / "site/bin").mkdir(parents=True)
    for name in ("podman-hpc", "fuse-overlayfs-wrap"):
        (_HOME / "site/bin" / name).symlink_to(_HOME / "bin" / name)


def provide(project, path):
    """`path` is the PATH that the project would otherwise have."""
    if not (_HOME / "site/bin/fuse-overlayfs-wrap").exists():
        _install()
    store = project.root / "squashed"
    project.environment |= {
        "PATH": f"{path}:{_HOME}/site/bin",
        "SQUASH_DIR": str(store),
        "STORAGE_DRIVER": "overlay",
        "PODMANHPC_MKSQUASHFS_BIN": str(_HOME / "mksquashfs.static"),
        # The test cluster's nodes share /tmp, but not /var/tmp.
        "TMPDIR": "/var/tmp",
        "PODMANHPC_GRAPH_ROOT": "/var/tmp/podman-hpc/storage",
        "PODMANHPC_RUN_ROOT": "/var/tmp/podman-hpc/run",
        "PODMANHPC_CONFIG_HOME": "/var/tmp/podman-hpc/config",
    }
    project.run("podman-hpc", "infohpc")
    shutil.copytree(_HOME / "libraries", store / _OUTPUT_ON_HOST)
