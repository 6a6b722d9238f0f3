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
_SETUP = {
    "FFTW build switch": "CPS_USING_FFTW",
    "RandomAccess algorithm": "MPIRandomAccess_Algorithm",
    "OpenMP version": "M_OPENMP",
    "OpenMP threads": "omp_get_max_threads",
    "HPL look-ahead depth": "HPL_depth",
    "HPL broadcast": "HPL_ctop",
    "HPL panel factorization": "HPL_cpfact",
    "HPL recursive factorization": "HPL_crfact",
    "HPL process mapping": "HPL_order",
}


def _check(tally: Tally, values: dict[str, str]) -> None:
    for name in ("PingPongLatency_usec", "PingPongBandwidth_GBytes"):
        spread = [values.get(kind + name, "") for kind in ("Min", "Avg", "Max")]
        if "-1" not in spread:
            tally.check_order(f"the least, mean and largest {name}", *spread)
    speed, *terms = (values.get(key, "") for key in ("HPL_Tflops", "HPL_N", "HPL_time"))
    tally.check_implied(
        "HPL_Tflops", speed, lambda n, s: (2 / 3 * n + 1.5) * n**2 / s / 1e12, *terms
    )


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
    # A zero elsewhere stands for a test that was not run.
    if is_zero(values.get("HPL_Tflops", "")) and re.match(
        r"0*\.?0*[1-9]", values.get("HPL_time", "")
    ):
        tally.add(rate("HPL_Tflops"), values["HPL_Tflops"], "Tflop/s")
    if (
        len(clock := re.findall(r"^Current time \((\d{9,11})\)", text, re.M)) > 1
        and "End of HPL section" in text
    ):
        tally.lasted = int(clock[-1]) - int(clock[0])
    for key, value in pairs:
        for pattern, kind, unit in _METRICS:
            # HPCC writes -1 or 0 for a test that it did not run, such as ping-pong on one rank.
            if re.fullmatch(pattern, key) and value != "-1" and not is_zero(value):
                tally.add(kind(key), value, unit)
    _check(tally, values)
    tally.note_setup({name: values.get(key, "") for name, key in _SETUP.items()})
    tally.count("CommWorldProcs", values.get("CommWorldProcs", ""))
    return tally.finish()


def parse(text: str) -> list[ParsedRun]:
    return [_read(run) for run in split_runs(text, (_BANNER, _SUMMARY))]


PARSER = Parser(
    parse,
    primary=("HPL_Tflops",),
    signs=("HPC Challenge Benchmark", _SUMMARY),
    banners=(_BANNER, _SUMMARY),
)
