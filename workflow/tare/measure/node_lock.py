"""One user's work on a node takes turns: a block runs alone, and other work between blocks."""

import fcntl
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tare import machine
from tare.base.errors import TareError
from tare.measure.node_folders import LOCK, claim, make_ready, node_folder
from tare.study.site import Site

_HAS_TURN = "TARE_BETWEEN_BLOCKS"


def _own_lock(folder: Path) -> Path:
    """By host, so that nodes which share the folder can tell."""
    return folder / f"{LOCK}-{platform.node()}"


@contextmanager
def _locked(path: Path, setting: str, kind: int = fcntl.LOCK_EX) -> Iterator[None]:
    while True:
        claim(path.parent, setting)
        with path.open("a+") as lock:
            try:
                fcntl.flock(lock, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                news = "tare: waiting for another measurement on this node, or other work of yours"
                print(news, file=sys.stderr, flush=True)
                fcntl.flock(lock, kind)
            except OSError as error:
                raise TareError(
                    f"{path.parent} cannot be locked: {error.strerror}.",
                    f"set `{setting}` in the site file to a node-local folder.",
                ) from None
            # A cleaner may have taken the file while we waited for it.
            if path.exists() and os.path.samestat(path.stat(), os.fstat(lock.fileno())):
                path.touch()
                yield
                return


@contextmanager
def _turn(kind: int) -> Iterator[None]:
    lock = _own_lock(node_folder())
    with ExitStack() as held:
        # Whoever waits holds the door. Else block after block, or build after build, slips past.
        with _locked(lock.with_name(f"{LOCK}.door-{platform.node()}"), ""):
            held.enter_context(_locked(lock, "", kind))
        yield


def _is_held(lock: Path) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _refuse_shared(stage: Path) -> None:
    remedy = (
        "set `stage` in the site file to a node-local folder. If that is in memory, `image_store` "
        "keeps the images elsewhere."
    )
    if machine.is_on_network(stage):
        kind = machine.filesystem_type(stage)
        raise TareError(f"{stage} is on {kind}, which nodes share and Podman cannot use.", remedy)
    for lock in stage.glob(f"{LOCK}-*"):
        if lock != _own_lock(stage) and _is_held(lock):
            host = lock.name.removeprefix(f"{LOCK}-")
            raise TareError(f"{stage} is shared with {host}, which is using it.", remedy)


@contextmanager
def node_lock(site: Site) -> Iterator[None]:
    """The node to ourselves, whatever folders this project and the others have."""
    stage = site.stage_folder
    with _turn(fcntl.LOCK_EX), ExitStack() as locks:
        claim(site.anchor_folder, "anchor")
        claim(stage, "stage")
        if not stage.samefile(node_folder()):
            locks.enter_context(_locked(_own_lock(stage), "stage"))
        _refuse_shared(stage)
        # We empty parts of the stage, in which any release of Tare may be running a block.
        locks.enter_context(_locked(stage / LOCK, "stage"))
        make_ready(site)
        yield


@contextmanager
def between_blocks() -> Iterator[None]:
    """For building and drawing, which may run side by side."""
    with ExitStack() as held:
        # A child that asked again would wait behind a block which waits for its parent.
        if _HAS_TURN not in os.environ:
            # Where there can be no lock, there can be no block either.
            with suppress(TareError):
                held.enter_context(_turn(fcntl.LOCK_SH))
            os.environ[_HAS_TURN] = "1"
            held.callback(os.environ.pop, _HAS_TURN, None)
        yield
