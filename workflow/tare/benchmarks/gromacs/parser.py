"""The log or the terminal output of GROMACS's mdrun."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, rate
from tare.benchmarks.timestamps import seconds_between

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

_SETUP = {
    "SIMD level": r"^(?:SIMD instructions|CPU acceleration): +(\S+)",
    "precision": r"^Precision: +(\S+)",
    "MPI library": r"^MPI library: +(\S+)",
    "MPI version": r"^MPI library version: +([^,\n]+)",
    "OpenMP support": r"^OpenMP support: +(\w+)",
    "FFT library": r"^(?:CPU )?FFT library: +(.+)",
    "compiler": r"^C\+\+ compiler: +\S+ (.+)",
    "CPU model": r"^ *Brand: +(.+)",
    "PME ranks": r"separate PME (?:ranks|nodes) (\d+)",
}
_ON_GPU = r"Using (?:GPU|CUDA) \S+ non-?bonded|\d GPUs? (?:\w+-)?selected for this run"
_GPU_TASKS = {
    "PME": r"PME tasks? will do .* on the GPU",
    "bonded forces": r"tasks? will do .*bonded interactions on the GPU",
    "update": r"tasks? will update and constrain coordinates on the GPU",
    "direct communication": r"GPU direct communication will be used",
}


def _ns_per_day(steps: float, picoseconds: float, seconds: float) -> float:
    return (steps + 1) * picoseconds / seconds * 86.4


def _setup(text: str) -> dict[str, str]:
    setup = {name: find(pattern, text) for name, pattern in _SETUP.items()}
    # Before 5.0 the usual precision was called single.
    setup["precision"] = setup["precision"].replace("single", "mixed")
    # A run names its GPUs beside its ranks and kernels, so only an excerpt leaves this open.
    is_told = re.search(r"^Using (?:\d+ MPI|.* non-?bonded.* kernels)", text, re.M)
    if re.search(_ON_GPU, text):
        count = find(r"(\d+ GPUs?) (?:\w+-)?selected for this run", text)
        tasks = [name for name, sign in _GPU_TASKS.items() if re.search(sign, text)]
        setup["GPU use"] = count or "yes"
        setup["work on the GPU"] = " + ".join(["short-range forces", *tasks])
        setup["GPU model"] = find(r"^ +#\d+: (?:name: )?([^,\n]+),", text)
    elif is_told:
        setup["GPU use"] = "none"
    if re.search(r"^(?:Pinning threads|Overriding thread affinity)", text, re.M):
        setup["thread pinning"] = "by GROMACS"
    elif "Non-default thread affinity set" in text:
        setup["thread pinning"] = "by the launcher"
    elif re.search(r"Thread affinity was not set|thread pinning is disabled", text):
        setup["thread pinning"] = "none"
    return setup


def _read_performance(tally: Tally, text: str) -> None:
    tally.check_alone(r"^ *Performance:.*\d$", text)
    names = re.findall(r"\((\S+?)\)", find(r"^(.*\(ns/day\).*)$", text))
    values = find(r"^ *Performance:(.*\.\d{3}|.*(?:inf|nan))$", text).split()
    if not names or len(names) != len(values):
        tally.cut_off("a whole 'Performance:' line", text)
    for name, value in zip(names, values, strict=False):
        if name in _COLUMNS:
            metric, unit = _COLUMNS[name]
            tally.add(metric, value, unit)
    speeds = dict(zip(names, values, strict=False))
    per_day = speeds.get("ns/day", "")
    tally.check_implied("ns/day", per_day, lambda hours: 24 / hours, speeds.get("hour/ns", ""))
    times = find(r"^ *Time:((?: +\S+){3})$", text).split()
    if not times:
        tally.cut_off("its 'Time:' line", text)
        return
    # Before 4.6 the first column is one node's time, not the sum over cores.
    tally.add(
        cost("core_time" if "Core t (s)" in text else "node_time"), times[0], "s", is_sum=True
    )
    tally.add(cost("wall_time"), times[1], "s")
    if "Core t (s)" in text:
        tally.check_implied(
            "the CPU use", times[2], lambda core, wall: 100 * core / wall, *times[:2]
        )
        # Only a bound: a continued run, or one whose counters were reset, times fewer steps.
        length = (tally.settings.get(key, "") for key in ("steps", "time_step"))
        tally.check_implied("ns/day", per_day, _ns_per_day, *length, times[1], exact=False)


def _read(text: str) -> ParsedRun:
    tally = Tally(
        find(r"^(?:GROMACS|Gromacs) version: +(?:VERSION )?(\S+)", text)
        or find(r":-\) +(?:GROMACS - .*, )?(?:VERSION )?(\d\S*) +\(-:", text)
    )
    tally.lasted = seconds_between(r"Started mdrun on \w+ \d+", r"Finished mdrun on \w+ \d+", text)
    ranks = find(r"^Using (\d+) MPI (?:process|thread)", text) or find(r"nnodes: +(\d+)", text)
    threads = find(r"^Using (\d+) OpenMP thread", text)
    tally.note(
        ranks=ranks,
        threads=threads,
        nodes=find(r"^Running on (\d+) nodes? with", text),
        # The terminal shows no atoms, only the title of the topology.
        system=find(r"^\s*starting mdrun ('.*')", text),
        simulated_time=find(r"^\d+ steps, +(\S+ ps)", text),
        atoms=find(r"^There are: (\d+) Atoms", text),
        steps=find(r"Overriding nsteps with value passed on the command line: (-?\d+)", text)
        or find(r"^ +nsteps += (-?\d+)", text)
        or find(r"^(\d+) steps, ", text),
        time_step=find(r"^ +(?:dt|delta[-_]t) += (\S+)", text),
        integrator=find(r"^ +integrator += (\S+)", text),
        electrostatics=find(r"^ +coulombtype += (\S+)", text),
        cutoff=find(r"^ +rcoulomb += (\S+)", text),
    )
    tally.note_setup(_setup(text))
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


PARSER = Parser(
    parse,
    primary=("performance",),
    signs=("mdrun", "Log file opened on", "Wall t (s)", "NODE (s)"),
    banners=_LANDMARKS[:3],
)
