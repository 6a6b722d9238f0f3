"""STREAM's output: the C, Fortran and MPI editions, and Tare's own kernels."""

import re
from collections.abc import Iterator

from tare.benchmarks.logs import find, launcher_failure, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import INTERLEAVED, Tally, descriptive, is_number, is_zero, rate

# With the number of arrays that each reads or writes.
_KERNELS = {"Copy": 2, "Scale": 2, "Add": 3, "Triad": 3}
SLICES = 8
_TRIAD_ALONE = "Tare's sliced Triad"
_BYTES = {"MB/s": 1e6, "GB/s": 1e9}
_LINE_KIND = r"^[ \t]*(Function(?=\s+(?:Best )?Rate)|(?:Copy|Scale|Add|Triad)(?=:))"
_TABLE = r"^\s*Function\s+(?:Best )?Rate \(?([kKMGT]i?B/s)"
_LANDMARKS = (
    r"STREAM [Vv]ersion|STREAM kernels, ",
    r"This system uses\s+\d+ bytes per",
    r"^\s*(?:Total Aggregate )?Array size =",
)
# HPCC prints a STREAM table of its own, which the hpcc parser reports.
_INSIDE_HPCC = re.compile(r"Begin of \w+STREAM section.*?(?:End of \w+STREAM section|\Z)", re.S)


def _settings(text: str) -> dict[str, str]:
    return {
        "threads": find(r"Number of Threads counted\s*=\s*(\d+)", text)
        or find(r"Number of Threads(?: requested)?(?: for each MPI rank)?\s*=\s*(\d+)", text),
        "ranks": find(r"distributed across (\d+) MPI ranks", text),
        "array_size": find(r"Array size =\s*(\d+)", text),
        "element_bytes": find(r"uses\s+(\d+) bytes per", text),
        "repetitions": find(r"(?:will be executed|test is run)\s+(\d+) times", text),
    }


def _batches(text: str) -> list[str]:
    """Stretches in which one or more copies print their headers, and then their tables."""
    batches: list[list[str]] = []
    is_over = True
    for section in split_runs(text, _LANDMARKS) or split_runs(text, [_TABLE]):
        if is_over:
            batches.append([])
        batches[-1].append(section)
        is_over = bool(re.search(_LINE_KIND, section, re.M) or launcher_failure(section))
    return ["\n".join(sections) for sections in batches]


def _setup(text: str) -> dict[str, str]:
    # The original prints its threads between these two lines, if it was built with OpenMP.
    is_whole = re.search(r"(?s)bytes per.*clock granularity", text[:20_000])
    has_threads = "Number of Threads" in text
    return {
        "OpenMP support": "yes" if has_threads else "none" if is_whole else "",
        "array offset": find(r"Offset\s*=\s*(\d+)", text),
    }


def _mean_rate(tally: Tally, kernel: str, cells: list[str], unit: str) -> float:
    """Over all timed passes. 0 if their time was printed as zero."""
    best, mean, least = map(float, cells[:3])
    moved = best * least
    is_ours = tally.version.startswith("Tare's")
    width = tally.settings.get("element_bytes", "8" if is_ours else "")
    size = tally.settings.get("array_size", "")
    # The least time has few digits, and its rounding would pass for a fine clock.
    if size and width and unit in _BYTES and "ranks" not in tally.settings:
        moved = _KERNELS[kernel] * float(size) * float(width) / _BYTES[unit]
        moved /= SLICES if tally.version.startswith(_TRIAD_ALONE) else 1
    return moved / mean if mean > 0 else 0


def _add_row(tally: Tally, kernel: str, cells: list[str], unit: str) -> None:
    best, mean, least, most = cells
    tally.check_duration(f"the longest time of {kernel}", most)
    # The best pass hides every stall, so only the mean is judged.
    tally.add(descriptive(kernel.lower()), best, unit, "best")
    if is_zero(best):
        tally.fail(f"{kernel} has the impossible value {best}, a rate of zero")
    if all(map(is_number, (best, mean, least))):
        text = f"{_mean_rate(tally, kernel, cells, unit):.9g}"
        tally.add(rate(kernel.lower()), text, unit, "mean", may_round_to_zero=True)
    tally.check_order(f"the least, mean and longest time of {kernel}", least, mean, most)
    # The MPI editions differ in whether their array size is that of one rank or of all.
    if "ranks" not in tally.settings and unit in _BYTES:
        tally.check_implied(
            f"the rate of {kernel}",
            best,
            lambda size, width, time: _KERNELS[kernel] * size * width / time / _BYTES[unit],
            *(tally.settings.get(key, "") for key in ("array_size", "element_bytes")),
            least,
        )


def _read(text: str) -> Iterator[ParsedRun]:
    units = re.findall(_TABLE, text, re.M)
    headers = split_runs(text, _LANDMARKS)
    started = max(len(re.findall(landmark, text, re.M)) for landmark in _LANDMARKS)
    # With one table, any earlier header is that of a run that died without a word.
    own = headers[-1] if len(units) == 1 and started > 1 else text
    version = find(r"STREAM [Vv]ersion.*?(\d+\.\d+)", own) or find(r"STREAM kernels, (.+)", own)
    settings, setup = _settings(own), _setup(own)
    told = {item for header in headers for item in _settings(header).items() if item[1]}
    is_mixed = own is text and len(told) > len(dict(told))
    # No line names its process, so only their order can show which belong together.
    kinds = re.findall(_LINE_KIND, text, re.M)
    kernels = ["Triad"] if version.startswith(_TRIAD_ALONE) else [*_KERNELS]
    is_mixed |= len(units) > 1 and kinds != (["Function", *kernels] * len(units))[: len(kinds)]
    rows = {
        kernel: re.findall(rf"^[ \t]*{kernel}:[ \t]*(\S+(?:[ \t]+\S+){{3}})$", text, re.M)
        for kernel in kernels
    }
    invalid, died = line_with("Failed Validation", text), launcher_failure(text)
    validated = text.count("Solution Validates")
    for index in range(max(len(units), started, 1)):
        tally = Tally(version)
        tally.note(**settings)
        tally.note_setup(setup)
        tally.fail_on(invalid)
        if is_mixed:
            tally.fail(INTERLEAVED)
        for kernel, found in rows.items():
            if len(found) > len(units) > 0:
                tally.fail(f"its table has more than one {kernel} row")
            elif index < len(found) <= len(units):
                _add_row(tally, kernel, found[index].split(), units[index])
            else:
                tally.cut_off(f"the {kernel} row of its table", died)
        if index >= validated:
            tally.fail("it is not validated: no 'Solution Validates' follows the table")
        tally.count("threads", settings["threads"])
        yield tally.finish()


def parse(text: str) -> list[ParsedRun]:
    return [run for batch in _batches(_INSIDE_HPCC.sub("", text)) for run in _read(batch)]


PARSER = Parser(
    parse,
    primary=("triad",),
    primary_points="mean",
    signs=("STREAM", "Array size", "Rate "),
    banners=(*_LANDMARKS, _TABLE),
)
