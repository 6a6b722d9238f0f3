"""mdtest's summary of rates, and of times where it prints one."""

import re

from tare.benchmarks.echoed_options import canonical, read_options
from tare.benchmarks.ior.settings import file_system
from tare.benchmarks.logs import find, launcher_failure, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, is_zero, rate
from tare.benchmarks.timestamps import seconds_between

_BANNER = r"mdtest-(\S+) was launched with"
_STARTED = "-- started at"
_SUMMARY = r"SUMMARY( rate| time)?( \(in [^)]*\))?: \(of (\d+) iterations\)"
_TASKS = r"(?:^|\s)(\d+) tasks, (\d+ (?:file|director)\S*)$"
_ROW = re.compile(
    r"\b((?:Directory|File|Tree) [a-z]+) *:?((?:[ \t]+(?:-?[\d.]+|-?nan|-?inf))+)$", re.M
)
_FAILURE = r"FAILED in |ERROR: verifying the data|ERROR: .*\(\S+\.c:\d+\)"
_VALUED = "abdefGiIlnNpsVwWxz"
_IGNORED = r"-[dGPvVxZ]|--save\w+|-a=POSIX"


def _read_table(tally: Tally, heading: re.Match[str], text: str) -> None:
    if heading[1] != " time":
        kind, suffix, unit = rate, "", "ops/s"
    elif "ms/op" in heading[0]:
        kind, suffix, unit = cost, "_time_per_op", "ms"
    else:
        kind, suffix, unit = cost, "_time", "s"
    rows = _ROW.findall(text)
    for operation, cells in rows:
        name = operation.lower().replace(" ", "_") + suffix
        # With statistics for each rank, three more columns stand in front.
        values = cells.split()[-4:]
        if len(values) < 4 or re.search(r"(?<![\d.])\d+(?:\.\d{0,2})?(?![\d.])", cells):
            tally.fail(f"the row '{operation}' is cut off or damaged")
        elif not all(map(is_zero, values[:3])):
            for point, value in zip(("max", "min", "mean"), values, strict=False):
                # The rate of whole trees is far below one a second.
                tally.add(kind(name), value, unit, point, may_round_to_zero="tree" in name)
            if kind is rate:
                most, least, mean, _ = values
                tally.check_order(f"the least, mean and largest {name}", least, mean, most)
            tally.add(descriptive(f"{name}_stddev"), values[3], unit)
    if not any(operation == "Tree removal" for operation, _ in rows):
        tally.cut_off("the last row of its summary", text)


def _read(header: str, text: str, failure: str, finished: bool, lasted: float | None) -> ParsedRun:
    tally = Tally(find(_BANNER, header))
    tally.lasted = lasted
    command = find(r"Command line used: (.*)", header)
    options = read_options(command, _VALUED)
    launched = find(r"launched with (\d+) total task", header)
    step = re.search(_TASKS, text, re.M)
    tasks = step[1] if step else launched
    tally.note(
        ranks=tasks,
        nodes=find(r"total task\(s\) on (\d+) node", header),
        data_volume=step[2] if step else "",
        options=canonical(options, _IGNORED) if command else "",
    )
    tally.note_setup(file_system(header))
    tally.fail_on(failure)
    headings = list(re.finditer(_SUMMARY, text))
    if not headings:
        tally.cut_off("its summary", text)
    for heading in headings:
        end = text.find("SUMMARY", heading.end())
        _read_table(tally, heading, text[heading.end() : end if end > 0 else None])
    if not finished:
        tally.flags.append("no-end-line")
        tally.fail_on(launcher_failure(text))
        if ("-X", "") in options:
            tally.cut_off("the result of verifying its data", text)
    tally.count("tasks", tasks)
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    runs = []
    rates = r"SUMMARY(?: rate.*)?: \(of \d+ iterations\)"
    landmarks = [_STARTED, _BANNER] if "was launched with" in text else [_TASKS, rates]
    for section in split_runs(text, landmarks):
        lasted = seconds_between(_STARTED, "-- finished at", section)
        whole, finished, _ = section.partition("-- finished at")
        if re.search(f"{_BANNER}|{_SUMMARY}", whole):
            # One call can step through several numbers of tasks.
            steps = split_runs(whole, [_TASKS]) or [whole]
            header, failure = re.split(_TASKS, whole, flags=re.M)[0], line_with(_FAILURE, whole)
            runs += [_read(header, step, failure, bool(finished), lasted) for step in steps]
    return runs


PARSER = Parser(
    parse,
    primary=("file_creation", "directory_creation"),
    primary_points="mean",
    signs=("mdtest-", " iterations)"),
    banners=(_BANNER,),
)
