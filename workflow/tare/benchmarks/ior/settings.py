"""What an IOR run was asked to do, in words that are the same for every version."""

import re
from collections.abc import Mapping, Set

from tare.benchmarks.echoed_options import canonical, read_options
from tare.benchmarks.logs import find
from tare.benchmarks.tally import Tally

_VALUED = "aAbdDfGijJlMNoOQstTUX"
# Paths, seeds, reporting, and what the report's own list of options says better.
_IGNORED = r"-[aAbCfFGikKNoQrstvwzZ]|-O=(?:summary|save|stoneWallingStatusFile|testFile).*"
_SETUP = {
    "API version": "apiVersion",
    "I/O type": "type",
    "buffer location": "memoryBuffer",
    "GPUDirect": "GPUDirect",
    "Lustre stripe size": "Lustre stripe size",
    "Lustre stripe count": "stripe count",
}


def planned_operations(command: str) -> set[str]:
    """What the command line asks for; nothing where a script or a check may change that."""
    options = read_options(command, _VALUED)
    given = {name for name, _ in options}
    if not command or "-f" in given or re.search(r"(?i)(?:read|write)File", command):
        return set()
    asked = {name for flag, name in (("-w", "write"), ("-r", "read")) if flag in given}
    return asked if asked or given & {"-W", "-R"} else {"write", "read"}


def _size(text: str) -> str:
    """Version 3.0 prints `262144 bytes` where later ones print `256 KiB`."""
    size = find(r"^([0-9]{1,18}) bytes", text)
    return f"{int(size) // 1024} KiB" if size and int(size) % 1024 == 0 else text


def file_system(text: str) -> dict[str, str]:
    """Its size shows when one side wrote somewhere else. On some systems it varies a little."""
    size = re.search(r"^ *FS *: *(\d{1,9}\.\d) ([KMGT]iB)", text, re.M)
    return {"file system size": f"{float(f'{float(size[1]):.2g}'):g} {size[2]}"} if size else {}


def describe(tally: Tally, options: Mapping[str, str], command: str, operations: Set[str]) -> None:
    """Fill in the test's name, settings and flags."""

    def first_word(key: str) -> str:
        return find(r"^([\w-]+)", options.get(key, ""))

    tasks = first_word("tasks") or first_word("clients")
    per_node = first_word("clients per node") or find(r"\((\d+) per", options.get("clients", ""))
    nodes = first_word("nodes")
    if not nodes and re.fullmatch(r"[1-9][0-9]{0,8} [1-9][0-9]{0,8}", f"{tasks} {per_node}"):
        nodes = str(-(-int(tasks) // int(per_node)))
    reordering = first_word("ordering inter file")
    tally.test = "-".join(sorted(operations, reverse=True))
    tally.note(
        ranks=tasks,
        nodes=nodes,
        data_volume=_size(options.get("aggregate filesize", "")),
        block_size=_size(options.get("blocksize", "")),
        transfer_size=_size(options.get("xfersize", "")),
        api=first_word("api").upper(),
        access=first_word("access"),
        offsets=first_word("ordering in a file"),
        task_reordering=reordering,
        repetitions=first_word("repetitions"),
        options=canonical(read_options(command, _VALUED), _IGNORED) if command else "",
    )
    tally.note_setup({name: options.get(key, "") for name, key in _SETUP.items()})
    tally.count("tasks", tasks)
    direct = re.search(r"(?i)o_?direct(?!=0)", command) or " -B" in command
    if len(operations) == 2 and not direct and (reordering == "no" or nodes == "1"):
        tally.flags.append("maybe-cached")
