"""The closing summary in LS-DYNA's messag, d3hsp or terminal output."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, is_number

_ELAPSED = r"Elapsed time +(\S+) +sec.* for +(\d+) +cycles?(.*)"
_LANDMARKS = (r"LS-DYNA, A Program for", r"T i m i n g +i n f o r m a t i o n", _ELAPSED)
_TERMINATION = " +t e r m i n a t i o n"
_TIMES = {
    "cpu_time": r"Total CPU time += +(\S+) +sec",
    "clock_time": r"^ *T o t a l s +\S+ +\S+ +(\S+) +\S+$",
}


def _read(text: str) -> ParsedRun:
    tally = Tally(find(r"\| +Revision *: *(\S+)", text))
    if release := find(r"\| +Version *: *([^|]+)", text):
        tally.version = f"{release} {tally.version}".strip()
    problem_time = find(r"Problem time += +(\S+)", text)
    elapsed = re.search(_ELAPSED, text)
    tally.note(
        ranks=find(r"(?:using|MPP execution with) +(\d+) +(?:MPP )?proc", text),
        threads=find(r" (\d+) +SMP thread", text),
        input=re.split(r"[/\\]", find(r"Input file: *(\S.*)", text))[-1],
        # The last step overshoots the end time by an amount that depends on the decomposition.
        problem_time=f"{float(problem_time):.3g}" if is_number(problem_time) else "",
        precision=find(r"Precision *: *(Single|Double)", text),
    )
    tally.fail_on(line_with("E r r o r" + _TERMINATION, text))
    if not elapsed or not re.search("N o r m a l" + _TERMINATION, text):
        tally.cut_off("its elapsed time and 'Normal termination'", text)
        return tally.finish()
    tally.add(cost("elapsed"), elapsed[1], "s")
    for name, pattern in _TIMES.items():
        if value := find(pattern, text):
            tally.add(cost(name), value, "s")
    tally.count("cycles", elapsed[2])
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    runs = split_runs(text, _LANDMARKS) or split_runs(text, ["E r r o r" + _TERMINATION])
    return [_read(run) for run in runs]


PARSER = Parser(parse, primary=("elapsed",))
