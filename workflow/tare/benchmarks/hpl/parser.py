"""The output of HPL. Each result line is one run."""

import re

from tare.benchmarks.logs import find, line_with, plain
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, rate
from tare.benchmarks.timestamps import seconds_between

_BANNER = r"^[ \t]*HPL(?:inpack|-NVIDIA) (\d\S*)"
_HEADER = r"^[ \t]*T/V +N +NB +P +Q +Time +Gflops"
# NVIDIA's build adds the rate of one GPU in brackets.
_RESULT = re.compile(
    r"^[ \t]*(?P<variant>W[RC]\w{1,12}) +(?P<n>\d{1,12}) +(?P<nb>\d+) +(?P<p>\d{1,6})"
    r" +(?P<q>\d{1,6}) +(?P<time>\S+) +(?P<rate>\S+)(?: +\(.*\))?$",
    re.M,
)
_CHECK = r"^.*\|\|Ax-b\|\|.*\.{3} *"
# HPCC runs HPL too, and the hpcc parser reports that.
_INSIDE_HPCC = re.compile(
    r"(?:HPC Challenge Benchmark version|Begin of HPL section).*?(?:End of (?:HPL|Summary) s|\Z)",
    re.S,
)


def _gflops(order: float, seconds: float) -> float:
    return (2 / 3 * order + 1.5) * order**2 / seconds / 1e9


def _read(version: str, result: re.Match[str], after: str) -> ParsedRun:
    tally = Tally(version)
    tally.note(
        ranks=str(int(result["p"]) * int(result["q"])),
        problem_size=result["n"],
        block_size=result["nb"],
        grid=f"{result['p']}x{result['q']}",
        variant=result["variant"],
    )
    tally.fail_on(line_with(_CHECK + "FAILED", after))
    if not re.search(_CHECK + "PASSED", after, re.M):
        tally.cut_off("its residual check, or has none", after)
    tally.lasted = seconds_between("start time", "end time", after)
    tally.add(rate("performance"), result["rate"], "Gflop/s")
    tally.add(cost("time"), result["time"], "s")
    tally.check_implied("Gflops", result["rate"], _gflops, result["n"], result["time"])
    return tally.finish()


def _read_call(text: str) -> list[ParsedRun]:
    version, results = find(_BANNER, text), list(_RESULT.finditer(text))
    if not results:
        tally = Tally(version)
        tally.fail_on(line_with(r">>> .* <<<", text))
        tally.cut_off("its first result", text)
        return [tally.finish()]
    ends = [*(result.start() for result in results[1:]), None]
    return [_read(version, r, text[r.end() : end]) for r, end in zip(results, ends, strict=True)]


def parse(text: str) -> list[ParsedRun]:
    excerpt, *calls = re.split(
        r"(?m)^(?=[ \t]*HPL(?:inpack|-NVIDIA) \d)", plain(_INSIDE_HPCC.sub("", text))
    )
    if re.search(_HEADER, excerpt, re.M) or _RESULT.search(excerpt):
        calls.insert(0, excerpt)
    return [run for call in calls for run in _read_call(call)]


PARSER = Parser(
    parse,
    primary=("performance",),
    signs=("HPLinpack", "T/V ", "||Ax-b||"),
    banners=(_BANNER, _HEADER),
)
