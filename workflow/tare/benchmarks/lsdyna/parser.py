"""The closing summary in LS-DYNA's messag, d3hsp or terminal output."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, is_number
from tare.benchmarks.timestamps import seconds_between

_ELAPSED = r"Elapsed time +(\S+) +sec.* for +(\d+) +cycles?(.*)"
_TERMINATION = " +t e r m i n a t i o n"
_NORMAL = "N o r m a l" + _TERMINATION
_CPU_TIME = r"Total CPU time *= *(\S+) +sec"
_CLOCK_TIME = r"^ *T o t a l s +\S+ +\S+ +(\S+) +\S+$"
# People keep only the end of these long logs, so any of the summary's lines may come first.
_LANDMARKS = (
    r"LS-DYNA, A Program for",
    # MPP runs add a table of each rank's "C P U   T i m i n g".
    r"^ *T i m i n g +i n f o r m a t i o n",
    _CLOCK_TIME,
    r"^ *Problem time += ",
    r"^ *" + _CPU_TIME,
    _ELAPSED,
)
_SPELLED_OUT = r"\s*\( *(\d{1,9}) hours? +(\d{1,9}) min\S* +(\d{1,9}) sec"


def _setup(text: str) -> dict[str, str]:
    platform = find(r"\| +Platform *: *([^|]+)", text)
    return {
        "parallel mode": find(r"\| +Version *: *(smp|mpp|hyb)", text),
        "SIMD level": find(r"(?i)\b((?:SSE|AVX)[\d.-]*)", platform).upper(),
        "platform": platform,
        "compiler": find(r"\| +Compiler *: *([^|]+)", text),
    }


def _check_times(tally: Tally, text: str) -> None:
    """Each time is printed in seconds, and again in hours, minutes and seconds."""
    for label in ("Total CPU time *=", "Elapsed time"):
        if time := re.search(rf"{label} *(\d+) seconds[^(\n]*{_SPELLED_OUT}", text):
            total = 3600 * int(time[2]) + 60 * int(time[3]) + int(time[4])
            tally.check_implied("a time in seconds", time[1], float, str(total))


def _read(text: str) -> ParsedRun:
    tally = Tally(find(r"\| +Revision *: *(\S+)", text))
    if release := find(r"\| +Version *: *([^|]+)", text):
        tally.version = f"{release} {tally.version}".strip()
    problem_time = find(r"Problem time += +(\S+)", text)
    elapsed = re.search(_ELAPSED, text)
    tally.note(
        ranks=find(r"(?:using|(?:MPP|Parallel) execution with) +(\d+) +(?:MPP )?proc", text),
        threads=find(r" (\d+) +SMP thread", text),
        input=re.split(r"[/\\]", find(r"Input file: *(\S.*)", text))[-1],
        # The last step overshoots the end time by an amount that depends on the decomposition.
        problem_time=f"{float(problem_time):.3g}" if is_number(problem_time) else "",
        precision=find(r"Precision *: *(Single|Double)", text),
    )
    tally.fail_on(line_with("E r r o r" + _TERMINATION, text))
    tally.note_setup(_setup(text))
    # The termination is announced before the summary too, which then shows nothing of its end.
    ending = text if elapsed else text.partition("Total CPU time")[2]
    if not re.search(_NORMAL, ending):
        tally.cut_off("its elapsed time and 'Normal termination'", text)
        return tally.finish()
    # Before the run's length is known: the time of several threads may be longer.
    if value := find(_CPU_TIME, text):
        tally.check_duration("cpu_time", value)
    tally.lasted = seconds_between("Start time", "End time", text)
    times = {"elapsed": _ELAPSED, "cpu_time": _CPU_TIME, "clock_time": _CLOCK_TIME}
    for name, pattern in times.items():
        if value := find(pattern, text):
            tally.add(cost(name), value, "s", is_sum=name == "cpu_time")
    _check_times(tally, text)
    tally.count("cycles", elapsed[2] if elapsed else find(r"Problem cycle += +(\d+)$", text))
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    if not re.search(
        f"LS-DYNA, A|T i m i n g|t e r m i n a t i o n|{_ELAPSED}|Problem cycle", text
    ):
        return []
    runs = split_runs(text, _LANDMARKS) or split_runs(text, ["E r r o r" + _TERMINATION])
    return [_read(run) for run in runs]


PARSER = Parser(
    parse,
    primary=("elapsed", "cpu_time"),
    signs=("LS-DYNA, A", "T i m i n g", "t e r m i n a t i o n", "Elapsed time", "Problem cycle"),
    banners=_LANDMARKS[:2],
)
