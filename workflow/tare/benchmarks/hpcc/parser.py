"""The Summary section of HPC Challenge's hpccoutf.txt. Metrics keep HPCC's names."""

import re

from tare.benchmarks.logs import find, line_with, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, is_zero, rate

_BANNER = r"HPC Challenge Benchmark version (\S+)"
_SUMMARY = "Begin of Summary section"
_FAILURE = r"^ *[1-9]\d* tests completed and failed residual|^Node\(s\) with error [1-9]"
_METRICS = (
    (r"HPL_Tflops", rate, "Tflop/s"),
    (r"\w+_Gflops", rate, "Gflop/s"),
    (r"\w+_GUPs", rate, "GUP/s"),
    (r"PTRANS_GBs|\w+Bandwidth_GBytes|(?:Star|Single)STREAM_\w+", rate, "GB/s"),
    (r"\w+Latency_usec", cost, "us"),
    (r"HPL_time|PTRANS_time", cost, "s"),
)
_SETTINGS = {
    "ranks": "CommWorldProcs",
    "threads": "STREAM_Threads",
    "problem_size": "HPL_N",
    "block_size": "HPL_NB",
    "grid_rows": "HPL_nprow",
    "grid_columns": "HPL_npcol",
}


def _read(text: str) -> ParsedRun:
    summary, ended, _ = text.partition(_SUMMARY)[2].partition("End of Summary section")
    pairs = re.findall(r"^[ \t]*(\w+)=(.*)$", summary, re.M)
    values = dict(pairs)
    version = ".".join(values.get(f"Version{part}", "") for part in ("Major", "Minor", "Micro"))
    tally = Tally(find(_BANNER, text) or version.strip("."))
    tally.note(**{name: values.get(key, "") for name, key in _SETTINGS.items()})
    if not ended:
        tally.cut_off("the end of its Summary section", text)
    elif values.get("Success") != "1":
        tally.fail("its own checks failed: the summary does not say Success=1")
    tally.fail_on(line_with(_FAILURE, text))
    for key, value in pairs:
        for pattern, kind, unit in _METRICS:
            # HPCC writes -1 or 0 for a test that it did not run, such as ping-pong on one rank.
            if re.fullmatch(pattern, key) and value != "-1" and not is_zero(value):
                tally.add(kind(key), value, unit)
    tally.count("CommWorldProcs", values.get("CommWorldProcs", ""))
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    return [_read(run) for run in split_runs(text, (_BANNER, _SUMMARY))]


PARSER = Parser(parse, primary=("HPL_Tflops",))
