"""Samples where a thread runs, by the kernel's timer. It needs no root and no hardware counter."""

import ctypes
import errno
import mmap
import os
import platform
import struct
from pathlib import Path

from tare.base.errors import TareError

PERIOD_NS = 1_000_000
# See perf_event_open(2), which has no wrapper in the C library.
_SYSTEM_CALL = {"x86_64": 298, "aarch64": 241, "ppc64le": 319, "riscv64": 241}
_SOFTWARE, _CPU_CLOCK, _SAMPLE_ADDRESS, _SAMPLE_RECORD, _CLOSE_ON_EXEC = 1, 0, 1, 9, 8
# Without root, only user code may be sampled.
_NO_KERNEL_OR_HYPERVISOR = 1 << 5 | 1 << 6
_ATTRIBUTES = struct.pack(
    "IIQQQQQ16x", _SOFTWARE, 64, _CPU_CLOCK, PERIOD_NS, _SAMPLE_ADDRESS, 0, _NO_KERNEL_OR_HYPERVISOR
)
_HEAD_AT, _TAIL_AT, _RING_BYTES = 1024, 1032, 2 * mmap.PAGESIZE
_PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")
_libc = ctypes.CDLL(None, use_errno=True)


class SamplingForbidden(TareError):
    pass


def _open_event(thread: int) -> int:
    if not (number := _SYSTEM_CALL.get(platform.machine())) or not _PARANOIA.exists():
        raise SamplingForbidden("this kernel or architecture cannot be sampled")
    arguments = map(ctypes.c_long, (thread, -1, -1, _CLOSE_ON_EXEC))
    event: int = _libc.syscall(ctypes.c_long(number), _ATTRIBUTES, *arguments)
    if event >= 0:
        return event
    if (code := ctypes.get_errno()) in (errno.EACCES, errno.EPERM, errno.ENOSYS):
        level = int(_PARANOIA.read_text())
        why = f"kernel.perf_event_paranoid is {level}, not 2 or less" if level > 2 else "a policy"
        raise SamplingForbidden(f"sampling is forbidden here ({why})")
    raise OSError(code, os.strerror(code))


class ThreadSamples:
    def __init__(self, thread: int) -> None:
        event = _open_event(thread)
        try:
            self._ring = mmap.mmap(event, mmap.PAGESIZE + _RING_BYTES)
        finally:
            os.close(event)

    def _word(self, at: int) -> int:
        return int(struct.unpack_from("Q", self._ring, at)[0])

    def take(self) -> list[int]:
        """The addresses since it was last asked."""
        head, tail, addresses = self._word(_HEAD_AT), self._word(_TAIL_AT), []
        while tail < head:
            kind, _, size = struct.unpack_from(
                "IHH", self._ring, mmap.PAGESIZE + tail % _RING_BYTES
            )
            if kind == _SAMPLE_RECORD:
                addresses.append(self._word(mmap.PAGESIZE + (tail + 8) % _RING_BYTES))
            tail += size
        struct.pack_into("Q", self._ring, _TAIL_AT, tail)
        return addresses

    def close(self) -> None:
        self._ring.close()
