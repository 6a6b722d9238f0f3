"""What a run must preload in order to use the host's MPI library."""

import re
from collections.abc import Sequence
from pathlib import Path

from tare.base.subprocesses import run

# Its parts must match the loader, so none can stand in for an image's.
C_LIBRARY = r"(ld|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl))[-.].*"


def preloaded_libraries(library: str, binds: Sequence[str]) -> list[str]:
    """The library, and those of its own that containers can see.

    Left to the loader, they would be looked up without the site's LD_LIBRARY_PATH and in the
    payload first, whose libfabric or UCX does not know the site's network.
    """
    listing = run(["ldd", library], timeout=60, remedy="check `mpi: host_library` on this node.")
    needed = map(Path, re.findall(r"=> (/.*) \(0x", listing))
    return [
        library,
        *(
            str(file)
            for file in needed
            if any(map(file.is_relative_to, binds)) and not re.fullmatch(C_LIBRARY, file.name)
        ),
    ]
