"""Runs one program in a fresh guest, as if it were a child of ours.

    python -I boot.py SCRATCH MKE2FS DEBUGFS KEEP QEMU [OPTION]... :: PROGRAM [ARGUMENT]...

KEEP lists the prefixes of the variables to pass, with commas. This is inside the timed run, so it
imports nothing of Tare. init.c is the guest's half.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SEPARATOR = "::"
# Tells a program that its clock is not the host's.
GUEST_VARIABLE = "TARE_GUEST=1"

_FOLDER = ".tare-vm"
_LARGEST_DISK = 2**40
_FAILED = 125


class BootError(Exception):
    """The virtual machine failed, not the program."""


def for_guest(words: list[str]) -> tuple[list[str], list[int]]:
    """tare-enter's words with the CPUs numbered from 0, and the host's CPUs that they stand for."""
    words, cpus = list(words), sorted(os.sched_getaffinity(0))
    for index, word in enumerate(words[: words.index("--") if "--" in words else 0]):
        if word.startswith("TARE_CPUS="):
            cpus = [int(cpu) for cpu in word.partition("=")[2].split(",")]
            numbers = ",".join(map(str, range(len(cpus))))
            words[index : index + 1] = [f"TARE_CPUS={numbers}", GUEST_VARIABLE]
            break
    return words, cpus


def _call(argv: list[str], folder: Path) -> None:
    done = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()
        raise BootError(f"{Path(argv[0]).name} exited with {done.returncode}: {message}")


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _make_work_disk(mke2fs: str, scratch: Path, folder: Path, command: list[str]) -> None:
    """A sparse file as large as the free space, on the storage that native writes to."""
    lent, ours = folder / "in/scratch", shutil.ignore_patterns(f"{_FOLDER}*")
    # Links, since the driver and other guests may be using the folder.
    shutil.copytree(scratch, lent, symlinks=True, ignore=ours, copy_function=_link_or_copy)
    (folder / "in/command").write_bytes(b"".join(os.fsencode(word) + b"\0" for word in command))
    with (folder / "work.ext4").open("wb") as disk:
        disk.truncate(min(shutil.disk_usage(scratch).free, _LARGEST_DISK) >> 20 << 20)
    lazy = "nodiscard,lazy_itable_init=1,lazy_journal_init=1"
    options = ["-q", "-F", "-t", "ext4", "-m", "0", "-O", "^resize_inode", "-E", lazy]
    _call([mke2fs, *options, "-d", "in", "work.ext4"], folder)


def _cache_mode(disk: Path) -> str:
    """Past the host's page cache where possible, so that the guest's direct I/O is direct."""
    try:
        os.close(os.open(disk, os.O_RDONLY | os.O_DIRECT))
    except OSError:
        return "writeback"
    return "none"


def _bring_back(debugfs: str, scratch: Path, folder: Path) -> int:
    out = folder / "out"
    out.mkdir()
    _call([debugfs, "-R", "rdump scratch stdout stderr status out", "work.ext4"], folder)
    if not (out / "status").exists():
        lines = (folder / "console").read_text(errors="replace").splitlines()
        causes = [line for line in lines if "tare-init:" in line or "Kernel panic" in line]
        raise BootError(f"the guest ended early: {' | '.join(causes or lines[-3:])}")
    for here, folders, files in os.walk(out / "scratch"):
        target = scratch / Path(here).relative_to(out / "scratch")
        target.mkdir(exist_ok=True)
        for name in files + [name for name in folders if Path(here, name).is_symlink()]:
            Path(here, name).replace(target / name)
    sys.stdout.buffer.write((out / "stdout").read_bytes())
    sys.stderr.buffer.write((out / "stderr").read_bytes())
    return int((out / "status").read_text())


def main(arguments: list[str]) -> int:
    split = arguments.index(SEPARATOR)
    path, mke2fs, debugfs, keep, qemu, *options = arguments[:split]
    words, cpus = for_guest(arguments[split + 1 :])
    prefixes = tuple(filter(None, keep.split(",")))
    kept = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(prefixes)]
    scratch = Path(path)
    folder = scratch / f"{_FOLDER}-{os.getpid()}"
    try:
        _make_work_disk(mke2fs, scratch, folder, [*kept, "--", *words])
        os.sched_setaffinity(0, cpus)
        cache = _cache_mode(folder / "work.ext4")
        drive = ["-drive", f"id=work,file=work.ext4,format=raw,if=none,cache={cache}"]
        _call([qemu, "-smp", str(len(cpus)), "-serial", "file:console", *drive, *options], folder)
        return _bring_back(debugfs, scratch, folder)
    except (BootError, OSError) as error:
        print(f"tare-vm: {error}", file=sys.stderr)
        return _FAILED
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
