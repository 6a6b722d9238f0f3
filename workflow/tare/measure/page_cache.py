"""`cache: cold`: drops an image's files from the page cache without root, and proves it."""

import ctypes
import mmap
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tare import machine

# These keep file data in a cache of their own, which we can neither empty nor see.
_OWN_CACHE = ("gpfs", "zfs")
# Of what a run read, so much may have been in memory already.
_RESIDENT_SHARE = 0.01
# On a network filesystem, each file costs several round trips.
_THREADS = 8

_LIBC = ctypes.CDLL(None)
# Python's mmap gives no address of a read-only mapping, and a writable one counts as memory.
_LIBC.mmap.restype = ctypes.c_ssize_t
_LIBC.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)
_LIBC.mincore.argtypes = (ctypes.c_ssize_t, ctypes.c_size_t, ctypes.c_char_p)
_LIBC.munmap.argtypes = (ctypes.c_ssize_t, ctypes.c_size_t)


def _pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE)


def _resident_pages(descriptor: int, size: int) -> int:
    """All of them where the kernel does not tell, so that a doubt never counts as cold."""
    address = _LIBC.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, 0)
    if address == -1:
        return _pages(size)
    states = ctypes.create_string_buffer(_pages(size))
    failed = _LIBC.mincore(address, size, states)
    _LIBC.munmap(address, size)
    return _pages(size) - (0 if failed else states.raw.count(0))


def _evict(descriptor: int, size: int) -> int:
    """The number of pages that stay."""
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    if not _resident_pages(descriptor, size):
        return 0
    # The pages of a fresh copy can go only once they are written out.
    with suppress(OSError):
        os.fdatasync(descriptor)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    return _resident_pages(descriptor, size)


def _regular_files(root: Path) -> Iterator[tuple[str, int]]:
    below = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    for path in below if root.is_dir() else [str(root)]:
        with suppress(OSError):
            if stat.S_ISREG((status := os.lstat(path)).st_mode) and status.st_size:
                yield path, status.st_size


class CachedFiles:
    """The files of one side on one node. Call `evict` just before a run, and `proof` after it."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._sizes = dict(entry for root in roots for entry in _regular_files(root))
        self._filesystem = machine.filesystem_type(roots[0]) if roots else "unknown"
        self._before = 0

    def _total(self, count: Callable[[int, int], int]) -> int:
        def of_share(files: Sequence[tuple[str, int]]) -> int:
            total = 0
            for path, size in files:
                # A run cannot read such a file either.
                with suppress(PermissionError, FileNotFoundError), open(path, "rb", 0) as file:
                    total += count(file.fileno(), size)
            return total

        files = list(self._sizes.items())
        with ThreadPoolExecutor(_THREADS) as pool:
            return sum(pool.map(of_share, (files[at::_THREADS] for at in range(_THREADS))))

    def evict(self) -> None:
        self._before = self._total(_evict)

    def proof(self) -> dict[str, Any]:
        after = self._total(_resident_pages)
        return {
            "filesystem": self._filesystem,
            "files": len(self._sizes),
            "pages": sum(map(_pages, self._sizes.values())),
            "pages_resident": self._before,
            "bytes_read": max(0, after - self._before) * mmap.PAGESIZE,
        }


def was_cold(proof: Mapping[str, Any]) -> bool:
    pages_read = proof["bytes_read"] / mmap.PAGESIZE
    is_shown = pages_read > 0 and proof["pages_resident"] <= _RESIDENT_SHARE * pages_read
    return bool(is_shown) and proof["filesystem"] not in _OWN_CACHE
