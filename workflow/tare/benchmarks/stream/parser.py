"""STREAM's output: the C, Fortran and MPI editions, and Tare's own kernels."""

import re
from collections.abc import Iterator

from tare.benchmarks.logs import find, launcher_failure, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, rate

_KERNELS = ("Copy", "Scale", "Add", "Triad")
_TABLE = r"^\s*Function\s+(?:Best )?Rate \(?([kKMGT]i?B/s)"
_LANDMARKS = (r"STREAM [Vv]ersion|STREAM kernels, ", r"^\s*(?:Total Aggregate )?Array size =")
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


def _read(text: str) -> Iterator[ParsedRun]:
    """Copies started side by side print their headers first, and then several tables."""
    version = find(r"STREAM [Vv]ersion.*?(\d+\.\d+)", text) or find(r"STREAM kernels, (.+)", text)
    settings = _settings(text)
    units = re.findall(_TABLE, text, re.M)
    rows = {
        kernel: re.findall(rf"^[ \t]*{kernel}:[ \t]*(\S+)(?:[ \t]+\S+){{3}}$", text, re.M)
        for kernel in _KERNELS
    }
    invalid, died = line_with("Failed Validation", text), launcher_failure(text)
    validated = text.count("Solution Validates")
    for index in range(max(len(units), 1)):
        tally = Tally(version)
        tally.note(**settings)
        tally.fail_on(invalid)
        for kernel, rates in rows.items():
            if len(rates) > len(units) > 0:
                tally.fail(f"its table has more than one {kernel} row")
            elif index < len(rates) <= len(units):
                tally.add(rate(kernel.lower()), rates[index], units[index], "best")
            else:
                tally.cut_off(f"the {kernel} row of its table", died)
        if index >= validated:
            tally.fail("it is not validated: no 'Solution Validates' follows the table")
        tally.count("threads", settings["threads"])
        yield tally.finish()


def parse(text: str) -> list[ParsedRun]:
    text = _INSIDE_HPCC.sub("", text)
    sections = split_runs(text, _LANDMARKS) or split_runs(text, [_TABLE])
    return [run for section in sections for run in _read(section)]


PARSER = Parser(parse, primary=("triad",))
