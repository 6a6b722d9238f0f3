"""STREAM's output: the C, Fortran and MPI editions, and Tare's own kernels."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, rate

_KERNELS = ("Copy", "Scale", "Add", "Triad")
_TABLE = r"^\s*Function\s+(?:Best )?Rate \(?([kKMGT]i?B/s)"
_LANDMARKS = (r"STREAM [Vv]ersion|STREAM kernels, ", r"^\s*(?:Total Aggregate )?Array size =")
# HPCC prints a STREAM table of its own, which the hpcc parser reports.
_INSIDE_HPCC = re.compile(r"Begin of \w+STREAM section.*?(?:End of \w+STREAM section|\Z)", re.S)


def _read(text: str, unit: str, rows: dict[str, list[str]], index: int) -> Tally:
    tally = Tally(
        find(r"STREAM [Vv]ersion.*?(\d+\.\d+)", text) or find(r"STREAM kernels, (.+)", text)
    )
    threads = find(r"Number of Threads counted\s*=\s*(\d+)", text) or find(
        r"Number of Threads(?: requested)?(?: for each MPI rank)?\s*=\s*(\d+)", text
    )
    tally.note(
        threads=threads,
        ranks=find(r"distributed across (\d+) MPI ranks", text),
        array_size=find(r"Array size =\s*(\d+)", text),
        element_bytes=find(r"uses\s+(\d+) bytes per", text),
        repetitions=find(r"(?:will be executed|test is run)\s+(\d+) times", text),
    )
    tally.fail_on(line_with(r"Failed Validation", text))
    for kernel, rates in rows.items():
        if index < len(rates) and unit:
            tally.add(rate(kernel.lower()), rates[index], unit, "best")
        else:
            tally.cut_off(f"the {kernel} row of its table", text)
    if index >= text.count("Solution Validates"):
        tally.fail("it is not validated: no 'Solution Validates' follows the table")
    tally.count("threads", threads)
    return tally


def parse(text: str) -> list[ParsedRun]:
    runs = []
    text = _INSIDE_HPCC.sub("", text)
    for section in split_runs(text, _LANDMARKS) or split_runs(text, [_TABLE]):
        units = re.findall(_TABLE, section, re.M)
        rows = {
            kernel: re.findall(rf"^[ \t]*{kernel}:[ \t]*(\S+)(?:[ \t]+\S+){{3}}$", section, re.M)
            for kernel in _KERNELS
        }
        # Copies started side by side print all their headers first, and then their tables.
        for index, unit in enumerate(units or [""]):
            tally = _read(section, unit, rows, index)
            if any(len(rates) != len(units) for rates in rows.values()):
                tally.fail("its table has too many or too few rows")
            runs.append(tally.finish())
    return runs


PARSER = Parser(parse, primary=("triad",))
