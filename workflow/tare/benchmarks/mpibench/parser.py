"""The rows of LLNL's mpiBench. Metrics keep its names for the collectives."""

import re

from tare.benchmarks.logs import find, launcher_failure, line_with, plain_lines
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost

_START = "START mpiBench"
_END = "END mpiBench"
_WORLD = "MPI_COMM_WORLD"
_ROW_START = re.compile(r"^\s*([A-Za-z]\w*)\s+Bytes:", re.M)
_ROW = re.compile(
    r"\s*(?P<name>[A-Za-z]\w*)\s+Bytes:\s*(?P<size>\d+)\s+Iters:\s*\d+\s+Avg:\s*(?P<avg>\S+)"
    r"\s+Min:\s*(?P<min>\S+)\s+Max:\s*(?P<max>\S+)\s+Comm:\s*(?P<comm>.+?)\s+Ranks:\s*(?P<ranks>\d+)"
)


def _sections(text: str) -> list[list[str]]:
    """A run starts at its banner or, in an excerpt, where a row comes a second time."""
    sections: list[list[str]] = []
    seen: set[tuple[str, ...]] = set()
    inside = False
    for line in plain_lines(text):
        row = _ROW.match(line)
        key = row.group("name", "size", "comm") if row else None
        if _START in line or (
            key and (not inside or (key in seen and _START not in sections[-1][0]))
        ):
            sections.append([])
            seen.clear()
            inside = True
        if inside:
            sections[-1].append(line)
        if key:
            seen.add(key)
        inside = inside and _END not in line
    return sections


def _read(lines: list[str]) -> ParsedRun:
    text = "\n".join(lines)
    tally = Tally(find(rf"{_START}.* v(\d\S*)", text))
    tally.fail_on(line_with(r"corruption detected", text))
    if _END not in text:
        if _START in text or launcher_failure(text):
            tally.cut_off(f"'{_END}'", text)
        tally.flags.append("no-end-line")
    world_sizes = set()
    for line in lines:
        if row := _ROW.match(line):
            point = f"size={row['size']}"
            if row["comm"] == _WORLD:
                world_sizes.add(row["ranks"])
            else:
                point = f"comm={'-'.join(row['comm'].split())},{point}"
            tally.check_order("the least, mean and longest time", *row.group("min", "avg", "max"))
            for statistic in ("avg", "min", "max"):
                tally.add(cost(row["name"]), row[statistic], "us", f"{point},{statistic}")
        elif _ROW_START.match(line):
            tally.fail("one of its rows is cut off or damaged")
    if len(world_sizes) > 1:
        tally.fail("its rows disagree on the number of ranks")
    ranks = min(world_sizes, default="")
    hosts = set(re.findall(r"^\s*\d+ : (\S+)$", text, re.M))
    tally.note(ranks=ranks, nodes=str(len(hosts)) if hosts else "")
    tally.count("ranks", ranks)
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    return [_read(lines) for lines in _sections(text)]


PARSER = Parser(
    parse,
    primary=("Allreduce", "Alltoall"),
    primary_points=".*,avg",
    signs=(_START, "Iters:"),
    banners=(_START,),
)
