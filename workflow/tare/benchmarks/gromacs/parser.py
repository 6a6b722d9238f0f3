"""The log or the terminal output of GROMACS's mdrun."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, rate

_TIME_HEADER = r"(?:Core t|NODE) \(s\)\s+(?:Wall t|Real) \(s\)"
_LANDMARKS = (
    r"Log file opened on",
    r":-\)\s+(?:GROMACS - |G  R  O  M  A  C  S)",
    r"^\s*(?:Started mdrun on|starting mdrun ')",
    _TIME_HEADER,
)
# Other tools, such as grompp, print the same banner.
_MDRUN = r"Log file opened on|:-\).*mdrun|tart(?:ed|ing) mdrun|" + _TIME_HEADER
_FAILURE = r"^\s*Fatal error:|Received the \S+(?: \S+)? signal"
_COLUMNS = {
    "ns/day": (rate("performance"), "ns/day"),
    "hour/ns": (cost("hours_per_ns"), "h/ns"),
    "ms/step": (cost("step_time"), "ms"),
}
_IMBALANCE = {
    "load_imbalance": r"Average load imbalance: *([^\s%]+) ?%",
    "waiting_time": r"spent waiting due to load imbalance: *([^\s%]+) ?%",
    "pme_waiting_time": r"spent waiting due to PP/PME imbalance: *([^\s%]+) ?%",
}


def _read_performance(tally: Tally, text: str) -> None:
    names = re.findall(r"\((\S+?)\)", find(r"^(.*\(ns/day\).*)$", text))
    values = find(r"^ *Performance:(.*\.\d{3}|.*(?:inf|nan))$", text).split()
    if not names or len(names) != len(values):
        tally.cut_off("a whole 'Performance:' line", text)
    for name, value in zip(names, values, strict=False):
        if name in _COLUMNS:
            metric, unit = _COLUMNS[name]
            tally.add(metric, value, unit)
    times = find(r"^ *Time:((?: +\S+){3})$", text).split()
    if not times:
        tally.cut_off("its 'Time:' line", text)
        return
    # Before 4.6 the first column is one node's time, not the sum over cores.
    tally.add(cost("core_time" if "Core t (s)" in text else "node_time"), times[0], "s")
    tally.add(cost("wall_time"), times[1], "s")


def _read(text: str) -> ParsedRun:
    tally = Tally(
        find(r"^(?:GROMACS|Gromacs) version: +(?:VERSION )?(\S+)", text)
        or find(r":-\) +(?:GROMACS - .*, )?(?:VERSION )?(\d\S*) +\(-:", text)
    )
    ranks = find(r"^Using (\d+) MPI (?:process|thread)", text) or find(r"nnodes: +(\d+)", text)
    threads = find(r"^Using (\d+) OpenMP thread", text)
    tally.note(
        ranks=ranks,
        threads=threads,
        nodes=find(r"^Running on (\d+) nodes? with", text),
        atoms=find(r"^There are: (\d+) Atoms", text),
        steps=find(r"Overriding nsteps with value passed on the command line: (-?\d+)", text)
        or find(r"^ +nsteps += (-?\d+)", text)
        or find(r"^(\d+) steps, ", text),
        time_step=find(r"^ +(?:dt|delta[-_]t) += (\S+)", text),
    )
    # In a job's log, what follows the result belongs to the next command.
    tally.fail_on(line_with(_FAILURE, text.partition("\nPerformance:")[0]))
    _read_performance(tally, text)
    for name, pattern in _IMBALANCE.items():
        if value := find(pattern, text):
            tally.add(descriptive(name), value, "%")
    tally.count("ranks", ranks)
    tally.count("threads", threads)
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    return [_read(run) for run in split_runs(text, _LANDMARKS) if re.search(_MDRUN, run)]


PARSER = Parser(parse, primary=("performance",))
