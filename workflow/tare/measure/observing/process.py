"""One of the program's processes, as /proc shows it from the host."""

import bisect
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_CODE = re.compile(r"^(\w+)-(\w+) ..x. (\w+) \S+ (\d+) *(.*?)(?: \(deleted\))?$", re.M)
_LONGEST_PAUSE = 32


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    inode: int
    # As the process sees it. Empty for code that it generated.
    path: str


def read(path: str) -> str:
    """Empty once the process is gone."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())
    return ""


class Process:
    def __init__(self, pid: int) -> None:
        self.folder = f"/proc/{pid}"
        self.name = self.program = self.working_folder = ""
        self.environment: dict[str, str] = {}
        self.mappings: list[Mapping] = []
        # The filesystem's type, by mount point.
        self.mounts: dict[str, str] = {}
        self.huge_pages = ""
        self.most_threads = self.ran_ns = 0
        self._pause = self._due_in = self._looks = 0

    @property
    def is_known(self) -> bool:
        """At the first look it may still be loading its libraries."""
        return self._looks > 1

    def threads(self) -> list[int]:
        with suppress(OSError):
            found = list(map(int, os.listdir(f"{self.folder}/task")))
            self.most_threads = max(self.most_threads, len(found))
            return found
        return []

    def look(self) -> None:
        """Often while it is young and loads its libraries, then seldom."""
        if (name := read(f"{self.folder}/comm").strip()) and name != self.name:
            self.name, self.environment = name, {}
            self._pause = self._due_in = self._looks = 0
        if self._due_in:
            self._due_in -= 1
            return
        self._due_in, self._pause = self._pause, min(2 * self._pause or 1, _LONGEST_PAUSE)
        known = self.mappings
        self.read_mappings()
        self._looks += self.mappings is not known
        if read(f"{self.folder}/comm").strip() != self.name:
            # It has become another program meanwhile.
            self.mappings, self._due_in = [], 0
            return
        with suppress(OSError):
            self.program = os.readlink(f"{self.folder}/exe")
            self.working_folder = os.readlink(f"{self.folder}/cwd")
        if not self.environment:
            # glibc cuts its GLIBC_TUNABLES into pieces where they lie.
            text = read(f"{self.folder}/environ").replace("\0glibc.", ":glibc.")
            entries = (each.partition("=") for each in text.split("\0"))
            self.environment = {name: value for name, _, value in entries if name}
            mounts = (line.split(" ") for line in read(f"{self.folder}/mounts").splitlines())
            self.mounts = {point.replace("\\040", " "): kind for _, point, kind, *_ in mounts}
        self._read_huge_pages()

    def _read_huge_pages(self) -> None:
        if re.search(r"(AnonHugePages|_Hugetlb): +[1-9]", read(f"{self.folder}/smaps_rollup")):
            self.huge_pages = "in use"
        elif "THP_enabled:\t0" in read(f"{self.folder}/status"):
            self.huge_pages = self.huge_pages or "disabled"

    def read_mappings(self) -> None:
        self.mappings = [
            Mapping(int(start, 16), int(end, 16), int(offset, 16), int(inode), path)
            for start, end, offset, inode, path in _CODE.findall(read(f"{self.folder}/maps"))
        ] or self.mappings

    def mapping_at(self, address: int) -> Mapping | None:
        at = bisect.bisect_right(self.mappings, address, key=lambda mapping: mapping.start)
        return self.mappings[at - 1] if at and address < self.mappings[at - 1].end else None

    def filesystem_of(self, path: str) -> str:
        above = (str(each) for each in (Path(path), *Path(path).parents))
        return next((self.mounts[each] for each in above if each in self.mounts), "")
