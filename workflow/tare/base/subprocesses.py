"""Running helper programs. Timed runs go through `tare.measure.timing` instead."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tare.base.errors import TareError

Argv = Sequence[str | Path]


def last_lines(text: str, count: int = 4) -> str:
    plain = re.sub(r"\x1b\[[0-9;]*m", "", text)
    lines = [line.strip() for line in plain.splitlines() if line.strip()]
    return " | ".join(lines[-count:])[-600:]


def run(
    argv: Argv,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float = 1800,
    remedy: str = "",
    stdin: str = "",
) -> str:
    """The standard output of a program that must succeed. `env` adds to ours."""
    words = [str(word) for word in argv]
    name = Path(words[0]).name
    # People set filters such as SQUEUE_PARTITION in their shells, and jobs inherit them.
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SACCT_"))}
    try:
        process = subprocess.Popen(
            words,
            env={**ours, "LC_ALL": "C", **(env or {})},
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            process_group=0,
        )
    except OSError as error:
        raise TareError(f"{name} cannot be started: {error.strerror}.", remedy) from None
    try:
        stdout, stderr = process.communicate(stdin, timeout=timeout)
    except BaseException as error:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        if isinstance(error, subprocess.TimeoutExpired):
            raise TareError(f"{name} gave no answer in {timeout:g} s.", remedy) from None
        raise
    if process.returncode:
        raise TareError(
            f"{name} exited with {process.returncode}: {last_lines(stderr or stdout)}",
            remedy or f"try it by hand: {shlex.join(words)}",
        )
    return stdout


def require(program: str, remedy: str) -> str:
    found = shutil.which(program)
    if found is None:
        raise TareError(f"{program} is not installed, or not on PATH.", remedy)
    return found


def remove_tree(path: Path) -> None:
    """Remove a folder that we made, without following a link or a mount out of it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # Images and overlay work folders hold folders that even their owner may not write to.
    unlock = ["-xdev", "-type", "d", "!", "-perm", "-u+rwx", "-exec", "chmod", "u+rwx", "{}", ";"]
    with suppress(TareError):
        run(["find", path.absolute(), *unlock])
    run(["rm", "-rf", "--one-file-system", "--", path])


def _environments(script: str, modules: Sequence[str]) -> list[dict[str, str]]:
    """One for each `show` in the script. `module` is a shell function, and so needs a shell."""
    output = run(
        ["bash", "-lc", f"show() {{ printf '\\0\\0' && env -0; }}; {script}", "bash", *modules],
        timeout=120,
        remedy=f"check that `module load {' '.join(modules)}` works here, or mend the site file.",
    )
    # Whatever a login script printed stands before the first.
    listings = (listing.split("\0") for listing in output.split("\0\0")[1:])
    return [dict(entry.split("=", 1) for entry in listing if "=" in entry) for listing in listings]


def environments_around(modules: Sequence[str]) -> list[dict[str, str]]:
    """Before and after `module load`, which changes nothing where they are loaded already."""
    load = 'show && module load "$@" >&2 && show'
    unload = 'unset LD_LIBRARY_PATH; module --force unload "$@" >&2'
    # What they load in turn may be loaded too. Unloading a compiler would hide its modules.
    purge = "known=$MODULEPATH; module purge >&2; export MODULEPATH=$known"
    try:
        return _environments(f"{purge}; {unload}; {load}", modules)
    except TareError:
        # They need a module that the user's shell has loaded.
        return _environments(f"{unload}; {load}", modules)


def load_modules(modules: Sequence[str]) -> None:
    if modules:
        os.environ.update(*_environments('module load "$@" >&2 && show', modules))
