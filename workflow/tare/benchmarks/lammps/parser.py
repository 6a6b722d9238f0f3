"""The log or the screen output of LAMMPS. Each `run` or `minimize` command is one run."""

import math
import re
from collections.abc import Iterator

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, is_number, rate

_BANNER = r"^ *LAMMPS \((\d{1,2} \w+ \d{4}[^)]*)\)"
_START = r"^ *(?:Per MPI rank memory allocation|Memory usage per processor)"
_LOOP = re.compile(
    r"^ *Loop time of (\S+) on (\d{1,9}) procs(?: \(\d+ MPI x ([1-9]\d{0,5}) OpenMP\))?"
    r" for (\d+) steps with (\d+) atoms",
    re.M,
)
_END = "Total wall time:"
_FAILURE = r"^ *ERROR(?: on proc \d+)?: "
_SECTIONS = "Pair|Bond|Kspace|Neigh|Comm|Output|Modify|Sync|Other"
_ENERGIES = ("TotEng", "PotEng")
_CELL = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)", re.I)
_SUFFIXES = {"kk": "KOKKOS", "gpu": "GPU", "omp": "OPENMP", "intel": "INTEL", "opt": "OPT"}


def _last(pattern: str, text: str) -> str:
    """A command holds until it is given again."""
    return str(["", *re.findall(pattern, text, re.M)][-1])


def _final_energy(thermo: str) -> str:
    """From the last row of the thermodynamic output, in its one-line or its `multi` style."""
    names = _last(r"^ *((?:\S+ +)*(?:TotEng|PotEng)(?: +[^\s=]+)*)$", thermo).split()
    rows = (line.split() for line in reversed(thermo.split("\n")))
    cells = next((r for r in rows if len(r) == len(names) and all(map(_CELL.fullmatch, r))), [])
    row = dict(zip(names, cells, strict=False))
    found = (row.get(name) or _last(rf"\b{name} += +(\S+)", thermo) for name in _ENERGIES)
    return next(filter(None, found), "")


def _setup(before: str) -> dict[str, str]:
    style = _last(r"^ +\(\d+\) pair (\S+?),", before)
    package = _SUFFIXES.get(style.rpartition("/")[2], "none") if style else ""
    # The GPU package asks for no neighbour list, and announces itself only on the screen.
    if re.search(r"^- Using acceleration for|^ *package +gpu", before, re.M):
        package = "GPU"
    on_gpu = package == "GPU" or re.search(r"will use up to [1-9]\d* GPU|kokkos_device", before)
    return {
        "GPU use": "yes" if on_gpu else "none" if package else "",
        "GPU model": find(r"^(?:Device|GPU) 0: ([^,]+),", before),
        "accelerator package": package,
        "precision": find(r"(?:\((?=\w+ Precision\))|^ *Precision: )(\w+)", before).lower(),
        "FFT library": _last(r"^ +using ((?:single|double) precision .*)", before),
        "processor grid": _last(r"(\d+ by \d+ by \d+) (?:MPI )?processor grid", before),
    }


def _read_summary(tally: Tally, loop: re.Match[str], summary: str) -> None:
    seconds, steps = loop[1], loop[4]
    tally.add(cost("loop_time"), seconds, "s")
    tally.check_alone(r"^ *Performance:.*timesteps/s", summary)
    speeds = find(r"^ *Performance:(.*timesteps/s.*)", summary)
    if value := find(r"(\S+) timesteps/s", speeds):
        tally.add(rate("timesteps_per_second"), value, "1/s")
        tally.check_implied("timesteps/s", value, lambda n, time: n / time, steps, seconds)
    for value, unit in re.findall(r"(\S+) (\w+/day)", speeds):
        tally.add(rate("performance"), value, unit, may_round_to_zero=True)
    for value, unit in re.findall(r"(\S+) ([kMG]?atom-step/s)", speeds):
        tally.add(rate("atom_steps_per_second"), value, unit)
    if value := find(r"^ *(\S+)% CPU use with", summary):
        tally.add(descriptive("cpu_use"), value, "%")
    for name, row in re.findall(
        rf"^({_SECTIONS}) *\|((?:[^|\n]*\|){{4}} *\d+\.\d\d)$", summary, re.M
    ):
        least, mean, most, _, share = (cell.strip() for cell in row.split("|"))
        tally.check_order(f"the least, mean and longest {name} time", least, mean, most)
        tally.check_implied(f"the {name} time", mean, float, seconds, exact=False)
        tally.add(descriptive(f"{name.lower()}_share"), share, "%")


def _read(tally: Tally, before: str, loop: re.Match[str], summary: str) -> None:
    # The loop's "procs" are ranks times threads.
    threads = (
        loop[3]
        or find(r"MPI tasks x ([1-9]\d{0,5}) OpenMP", summary)
        or _last(r"(?:using|set) ([1-9]\d{0,5}) OpenMP thread", before)
        or "1"
    )
    ranks = str(int(loop[2]) // int(threads))
    tally.note(
        ranks=ranks,
        threads=threads,
        steps=loop[4],
        atoms=loop[5],
        units=_last(r"^ *(?:units\s+|Unit style *: )(\w+)", before),
        pair_style=re.sub(
            rf"/(?:{'|'.join(_SUFFIXES)})\b\S*",
            "",
            _last(r"^ *pair_style\s+([\w/]+)", before) or _last(r"^ +\(1\) pair (\S+?),", before),
        ),
        cutoff=_last(r"master list distance cutoff = (\S+)", before),
    )
    tally.note_setup(_setup(before))
    _read_summary(tally, loop, summary)
    tally.count("ranks", ranks)
    tally.count("threads", threads)


def _check_energy(tally: Tally, thermo: str) -> None:
    energy = _final_energy(thermo)
    if is_number(energy) and math.isfinite(float(energy)):
        tally.answers["energy"] = float(energy)
    elif energy:
        tally.fail(f"its final energy has the impossible value {energy[:40]!r}")


def _read_call(whole: str) -> Iterator[ParsedRun]:
    text, ended, after = whole.partition(_END)
    clock = re.match(r" (\d{1,9}):(\d\d):(\d\d)", after)
    lasted = 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3]) if clock else None
    version = find(_BANNER, text)
    loops = list(_LOOP.finditer(text))
    starts, number = [0, *(loop.end() for loop in loops)], 0
    # What is told once, before the first run, holds for all. Later runs add their own lines.
    opening = text[: loops[0].start()] if loops else ""
    for loop, start, end in zip(
        loops, starts, [*(x.start() for x in loops[1:]), None], strict=False
    ):
        if not loop[4].strip("0"):
            continue
        number += 1
        own, summary = text[start : loop.start()], text[loop.end() : end]
        # The runs of one input do different work, such as equilibration and production.
        tally = Tally(version, f"run{number}" if number > 1 else "")
        tally.lasted = lasted
        _read(tally, own if start == 0 else opening[:20_000] + own, loop, summary)
        _check_energy(tally, re.split(_START, own, flags=re.M)[-1])
        if not ended and "MPI task timing breakdown" in summary:
            tally.flags.append("no-end-line")
        yield tally.finish()
    rest = text[starts[-1] :]
    failure = line_with(_FAILURE, rest) if version else ""
    if failure or re.search(_START, rest, re.M) or not (loops or ended):
        tally = Tally(version, f"run{number + 1}" if number else "")
        tally.fail_on(failure)
        tally.cut_off("its 'Loop time' line", rest)
        yield tally.finish()


def parse(text: str) -> list[ParsedRun]:
    # The `log` command starts a file without the banner.
    calls = split_runs(text, [_BANNER]) or ["\n".join(split_runs(text, [_START, _LOOP.pattern]))]
    return [run for call in calls if call for run in _read_call(call)]


PARSER = Parser(
    parse, primary=("loop_time",), signs=("LAMMPS (", "Loop time of"), banners=(_BANNER,)
)
