"""What a guest needs of the host: a kernel, a machine type, and KVM if that works."""

import json
import os
import platform
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import require, run

_BOOT = Path("/boot")
_KERNEL = "TARE_VM_KERNEL"
_KERNEL_REMEDY = (
    f"install Debian's linux-image-cloud package, or set {_KERNEL} to a kernel file with NVMe "
    "and ext4 built in; `dpkg -x` unpacks that package without root."
)
# With KVM the kernel is up in a second or two. Where nested KVM is broken, it hangs.
_PROBE_SECONDS = 10


@dataclass(frozen=True)
class Board:
    program: str
    machine: str
    console: str


_BOARDS = {
    "x86_64": Board("qemu-system-x86_64", "q35", "ttyS0"),
    "aarch64": Board("qemu-system-aarch64", "virt,gic-version=max", "ttyAMA0"),
    "ppc64le": Board("qemu-system-ppc64", "pseries", "hvc0"),
}


def board() -> Board:
    if platform.machine() not in _BOARDS:
        raise TareError(f"Tare knows no QEMU machine for {platform.machine()}.", "leave out vm.")
    return _BOARDS[platform.machine()]


def ext4_tool(name: str) -> str:
    # These are not on an ordinary user's PATH.
    return shutil.which(name, path="/usr/sbin:/sbin") or require(name, "install e2fsprogs.")


def _needs_no_modules(kernel: Path) -> bool:
    with suppress(OSError):
        config = kernel.with_name("config-" + kernel.name.partition("-")[2]).read_text()
        return {"CONFIG_BLK_DEV_NVME=y", "CONFIG_EXT4_FS=y"} <= set(config.splitlines())
    return False


def kernel() -> Path:
    """The one that the user names, else the newest of the host's that boots without an initrd."""
    if named := os.environ.get(_KERNEL):
        if not (os.path.isfile(named) and os.access(named, os.R_OK)):
            raise TareError(f"{_KERNEL} names {named}, which cannot be read.", _KERNEL_REMEDY)
        return Path(named).absolute()
    fit = [k for k in _BOOT.glob("vmlinu[xz]-*") if os.access(k, os.R_OK) and _needs_no_modules(k)]
    if not fit:
        raise TareError(f"{_BOOT} has no readable kernel with NVMe built in.", _KERNEL_REMEDY)
    return max(fit, key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)])


def machine_options(with_kvm: bool, kernel_options: str = "") -> list[str]:
    """A machine with no devices, which ends when its kernel panics or reboots."""
    return [
        *("-accel", "kvm" if with_kvm else "tcg", "-cpu", "host" if with_kvm else "max"),
        *("-machine", board().machine, "-nodefaults", "-display", "none", "-no-reboot"),
        *("-kernel", str(kernel())),
        *("-append", f"console={board().console} quiet panic=-1 {kernel_options}".strip()),
    ]


def _boots_with_kvm(qemu: str) -> bool:
    probe = [qemu, *machine_options(with_kvm=True), "-m", "512M", "-serial", "stdio"]
    with suppress(TareError):
        # Given no disk, a kernel that has run to its end complains of that.
        return "Unable to mount root" in run(probe, timeout=_PROBE_SECONDS)
    return False


def kvm_works(qemu: str, memo: Path) -> bool:
    """/dev/kvm may open although guests die, so boot one: once for each start of the host."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    key = [Path("/proc/sys/kernel/random/boot_id").read_text(), qemu, str(kernel())]
    with suppress(OSError, ValueError, KeyError):
        if (known := json.loads(memo.read_text()))["for"] == key:
            return bool(known["works"])
    works = _boots_with_kvm(qemu)
    with suppress(OSError):
        memo.write_text(json.dumps({"for": key, "works": works}))
    return works
