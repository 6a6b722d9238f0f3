"""IOzone's table of file and record sizes, and its throughput mode."""

import re
from collections.abc import Callable
from itertools import pairwise

from tare.benchmarks.echoed_options import Option, canonical, read_options
from tare.benchmarks.logs import find, launcher_failure, line_with, split_runs
from tare.benchmarks.parsing import Metric, ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, is_zero, rate

_BANNER = r"Iozone: Performance Test of File I/O"
_COMMAND = r"Command line used: (\S*iozone.*)"
_HEADER = r"^[ \t]*[kK]B[ \t]+reclen\b.*"
_THROUGHPUT = r"(Children see|Parent sees) throughput for\s+(\d+) ([a-z -]+?)\s*=\s*(\S+) \S+/\S+"
_PER_PROCESS = r"(Min|Max|Avg) throughput per \w+\s*=\s*(\S+) \S+/\S+"
_SPREAD = r"\s+".join(
    rf"{name} throughput per \w+\s*=\s*(\S+) \S+/\S+" for name in ("Min", "Max", "Avg")
)
_FAILURE = r"iozone: interrupted|exiting iozone|^\s*Error (?:writing|reading|in file|f?[rw]\w+ing)"
# Debian's build prints this into the table's rows for each asynchronous request.
_AIO_CHATTER = r"\nAllocate buffer2? 0x[0-9a-f]+ Size \d+ ?\n"
_VALUED = "bdfFgHijJklLnPqrsStuUVXyY"
_IGNORED = r"-[bfFRU]|-\+[mu]"
# The table's columns in order, for each number that `-i` takes. Number 8 has none.
TESTS = {
    "0": ("write", "rewrite"),
    "1": ("read", "reread"),
    "2": ("random_read", "random_write"),
    "3": ("backward_read",),
    "4": ("record_rewrite",),
    "5": ("stride_read",),
    "6": ("fwrite", "frewrite"),
    "7": ("fread", "freread"),
    "9": ("pwrite", "repwrite"),
    "10": ("pread", "repread"),
    "11": ("pwritev", "repwritev"),
    "12": ("preadv", "repreadv"),
}
_COLUMNS = [name for names in TESTS.values() for name in names]
# In this header (3.489), some names end one character before their values.
_SHIFTED_HEADER = "reclen    write  rewrite    read    reread    read     write     read   rewrite"
_SHIFTED_COLUMNS = ("read", "random_read", "pwrite", "repwrite", "pread")
_WORKERS = {
    "initial writers": "write",
    "re-readers": "reread",
    "reverse readers": "backward_read",
    "mixed workload": "mixed",
    "pwrite writers": "pwrite",
    "pread readers": "pread",
}

_Add = Callable[[str, str, str], None]


def _by_position(header: str, line: str) -> dict[str, str]:
    """Cells by the header's right edges, for rows with empty columns or values that touch."""
    edges = [word.end() for word in re.finditer(r"\S+", header)][1:]
    if _SHIFTED_HEADER in header:
        shifts = [False, *(name in _SHIFTED_COLUMNS for name in _COLUMNS)]
        edges = [edge + shift for edge, shift in zip(edges, shifts, strict=False)]
    cells = [line.ljust(edges[-1])[left:right] for left, right in pairwise(edges)]
    if len(line) > edges[-1] or not all(re.fullmatch(r" *\d*", cell) for cell in cells):
        return {}
    return {name: cell.strip() for name, cell in zip(_COLUMNS, cells, strict=False) if cell.strip()}


def _read_table(
    tally: Tally, add: _Add, header: str, text: str, options: list[Option], ended: bool
) -> None:
    columns = _COLUMNS[: len(header.split()) - 2]
    asked = {name for flag, test in options if flag == "-i" for name in TESTS.get(test, ())}
    planned = [name for name in columns if name in asked] or columns
    lines = re.findall(r"^[ \t]*\d+(?:[ \t]+(?:-?\d+|-?nan|-?inf))*$", text, re.M)
    shapes = set()
    for line in lines:
        cells = line.split()
        if len(cells) - 2 == len(planned):
            row = dict(zip(planned, cells[2:], strict=True))
        else:
            row = _by_position(header, line)
        shapes.add(tuple(row))
        if not row or len(shapes) > 1 or (options and list(row) != planned and not ended):
            tally.fail(f"the row '{' '.join(cells)[:80]}' is cut off or does not fit the header")
            return
        for name, value in row.items():
            add(name, value, f"kB={cells[0]},reclen={cells[1]}")
    if not lines:
        tally.cut_off("the first row of its table", text)
    elif not ended and text.endswith(lines[-1]) and len(lines[-1]) != len(["", *lines][-2]):
        tally.cut_off("the end of its last row", text)


def _read_throughput(add: _Add, text: str) -> None:
    name = processes = ""
    for match in re.finditer(f"{_THROUGHPUT}|{_PER_PROCESS}", text):
        if match[1]:
            processes = match[2]
            name = _WORKERS.get(match[3]) or re.sub(r"\W+", "_", match[3]).strip("_")
            name = name.replace("writers", "write").replace("readers", "read")
        if name:
            view = (match[1] or match[5]).split()[0].lower()
            add(name, match[4] or match[6], f"processes={processes},{view}")


def _read(section: str) -> ParsedRun:
    text, end_line, _ = section.partition("iozone test complete")
    tally = Tally(find(r"Version \$Revision: (\S+)", text))
    command = find(_COMMAND, text)
    options = read_options(command, _VALUED)
    tally.note(
        options=canonical(options, _IGNORED) if command else "",
        threads=" ".join(re.findall(r"Throughput test with (\d+)", text)),
    )
    tally.note_setup(
        {"word size": find(r"Compiled for (\d+ bit)", text), "build": find(r"Build: (\S+)", text)}
    )
    kind: Callable[[str], Metric] = rate
    unit = "kB/s"
    if re.search(r"Output is in operations per second|= *\S+ ops/sec", text):
        unit = "ops/s"
    elif "Output is in microseconds per operation" in text:
        kind, unit = cost, "us"

    def add(name: str, value: str, point: str) -> None:
        # Zero stands for a test that an option rules out, or a process that came too late.
        # But the file is always written, and some process always works.
        is_written = name == "write" and kind is rate and point.startswith("kB=")
        if not is_zero(value) or is_written or (kind is rate and point.endswith(",children")):
            tally.add(kind(name), value, unit, point)

    tally.fail_on(line_with(_FAILURE, text))
    if not end_line:
        # Without the banner this is an excerpt, and its end may have been left out too.
        if _BANNER in text or launcher_failure(text):
            tally.cut_off("'iozone test complete'", text)
        tally.flags.append("no-end-line")
    if header := re.search(_HEADER, text, re.M):
        tally.test = "auto"
        _read_table(tally, add, header[0], text[header.end() :], options, bool(end_line))
    elif "throughput for" in text:
        tally.test = "throughput"
        _read_throughput(add, text)
        for least, most, mean in re.findall(_SPREAD, text):
            tally.check_order("the least, mean and largest throughput", least, mean, most)
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    text = re.sub(_AIO_CHATTER, "", text)
    sections = split_runs(text, (_BANNER, _COMMAND, _HEADER))
    sections = sections or split_runs(text, [r"Children see throughput for +\d+ initial writers"])
    return [_read(section) for section in sections]


PARSER = Parser(
    parse,
    primary=("write",),
    primary_points="kB=.*|.*,children",
    signs=(_BANNER, "iozone", "reclen", "Children see"),
    banners=(_BANNER, _COMMAND),
)
