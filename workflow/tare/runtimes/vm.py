"""The image's root filesystem under QEMU, booted anew for each run."""

import hashlib
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from tare import machine
from tare.base.errors import TareError
from tare.base.subprocesses import require, run
from tare.images import conda
from tare.images.inside import inside
from tare.images.mount_points import make_empty
from tare.images.recipe import Image
from tare.runtimes.contract import Launch, Runtime, unpack
from tare.runtimes.qemu import boot, host
from tare.units import GIB, MIB

_INIT = Path(boot.__file__).with_name("init.c")
# Benchmarks size themselves from the node. The rest is for QEMU and the host.
_MEMORY_SHARE = 0.85
# Room for writing to the guest's own root filesystem, in a sparse file.
_LAYER_SIZE = 32 * GIB


class VirtualMachine(Runtime):
    name = "vm"
    install_remedy = "install QEMU's system emulator (Debian: qemu-system-x86, -arm or -ppc)."
    # The staged disk holds the init program.
    staged_as = "vm" + hashlib.sha256(_INIT.read_bytes()).hexdigest()[:8]
    shares_kernel = False
    can_run_mpi = False
    can_pass_gpus = False
    remedies: ClassVar[Mapping[str, str]] = {
        "Unable to mount root": "the kernel needs NVMe and ext4 built in; see docs/runtimes.md.",
        "cannot set up guest memory": "give the guest less, with the runtime flags [-m, 8G].",
    }

    def program(self) -> str:
        return require(self.binary or host.board().program, self.install_remedy)

    def environment(self) -> dict[str, str]:
        # Where QEMU keeps what the guest writes to its root disk.
        return {"TMPDIR": str(self.stage_folder / "tmp")}

    def version(self) -> str:
        return f"QEMU {super().version()}, {host.kernel().name}"

    @cached_property
    def _has_kvm(self) -> bool:
        return host.kvm_works(self.program(), self.stage_folder / "kvm.json")

    def doubts(self) -> Sequence[str]:
        return () if self._has_kvm else ("emulated",)

    def stage(self, image: Image, target: Path) -> None:
        mke2fs = host.ext4_tool("mke2fs")
        gcc = next(conda.install_tool("compiler").glob("bin/*-conda-linux-gnu-gcc"))
        with tempfile.TemporaryDirectory(dir=self.stage_folder / "tmp") as temporary:
            root = Path(temporary, "root")
            unpack(image, root)
            for name in ("mnt", "scratch"):
                make_empty(root, name)
            run([gcc, "-O2", "-static", "-s", _INIT, "-o", inside(root, "tare-init")])
            with target.open("wb") as disk:
                disk.truncate((image.root_filesystem.stat().st_size + _LAYER_SIZE) // MIB * MIB)
            lazy = "lazy_itable_init=1,lazy_journal_init=1"
            run([mke2fs, "-q", "-F", "-t", "ext4", "-E", lazy, "-d", root, target])

    def _qemu(self, staged: Path) -> list[str]:
        """boot.py adds the CPUs, the console and the drive `work`."""
        root = "root=/dev/nvme0n1 rootwait rw rootflags=noinit_itable init=/tare-init"
        memory = int(machine.node_size().memory * _MEMORY_SHARE) // MIB
        file = str(staged).replace(",", ",,")
        return [
            *(self.program(), *host.machine_options(self._has_kvm, root), "-m", f"{memory}M"),
            *("-drive", f"id=root,file={file},format=raw,if=none,snapshot=on"),
            # Two controllers would race for their names; one controller's namespaces do not.
            *("-device", "nvme,serial=tare"),
            *("-device", "nvme-ns,drive=root,nsid=1", "-device", "nvme-ns,drive=work,nsid=2"),
            *self.flags,
        ]

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        if unreachable := [*launch.binds, *launch.devices]:
            raise TareError(
                f"a virtual machine cannot reach the host's {unreachable[0]}.",
                "leave vm out of this case's runtimes.",
            )
        tools = [host.ext4_tool("mke2fs"), host.ext4_tool("debugfs")]
        launcher = [sys.executable, "-I", boot.__file__, str(launch.scratch), *tools]
        return [*launcher, ",".join(launch.keep), *self._qemu(staged), boot.SEPARATOR]


RUNTIMES = [VirtualMachine]
