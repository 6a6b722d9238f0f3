"""sysbench's reports, 0.4 to 1.1. Metrics start with the test's name."""

import re
from itertools import pairwise

from tare.benchmarks.logs import find, launcher_failure, line_with, plain_lines
from tare.benchmarks.parsing import ABOUT, Metric, ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, is_number, is_zero, rate

_BANNER = r"\bsysbench v?(\d+\.\d[\w.-]*)(?::| \(using|$)"
_START = "Running the test with following options"
_RESULT = (
    r"total time:|time elapsed:|events per second:|reads/s:|IOPS=|Operations performed|^FATAL:"
)
_END = r"execution time \(avg/stddev\): +\S+/\d"
_END_OF_FILEIO_1_1 = r"sum: +\d+\.\d\d"
_TESTS = {
    "cpu": r"Prime numbers limit|Doing CPU|CPU speed:",
    "fileio": r"Extra file open flags|File operations:|Requests/sec executed|fsync: IOPS",
    "memory": r"memory speed test|memory operations speed|Total operations:",
    "oltp": r"SQL statistics|OLTP test",
    "threads": r"Doing thread subsystem",
    # From 1.0 on, neither of these two names itself. Only mutex has one event a thread.
    "mutex": r"Doing mutex|events \(avg/stddev\): +1\.0+/0\.0+\n",
}
_SETTINGS = {
    "threads": r"Number of threads: (\d+)",
    "max_prime": r"(?:Prime numbers limit|Maximum prime number checked in CPU test): (\d+)",
    "files": r"^ *(\d+) files, \S+ each",
    "data_volume": r"(?:^ *(?=\S+ total file size)|total size: |Memory transfer size: )(\S+)",
    "block_size": r"[Bb]lock size:? (\S+)",
    "mode": r"(?:^ *Doing (?=(?:random|sequential) )|^ *operation: |operations type: )(.+)",
    "open_flags": r"Extra file open flags: (.+)",
    "io_mode": r"Using (.+) I/O mode",
    "read_write_ratio": r"ratio for combined random IO test: (\S+)",
    "fsync_every": r"(?:calling fsync\(\) each|Calling fsync\(\) after each) (\w+)",
    "requests": r"Number of (?:random requests for random IO|IO requests): (\d+)",
    "scope": r"scope(?: type)?: (\w+)",
    "fsync_at_end": r"Calling fsync\(\) at the end of test, (\w+)",
    "yields": r"Thread yields per test: (\d+)",
    "locks": r"Locks used: (\d+)",
}
# Options that are named only when they are on.
_SETUP = {"rate limit": r"Target transaction rate: (\S+)", "validation": r"Validation checks: (on)"}
# Name, unit (or none where the line gives it), and the pattern in each version's words.
_RATES = (
    ("events_per_second", "1/s", r"events per second: +(\S+)$", r"events/s \(eps\): +(\S+)$"),
    ("reads", "1/s", r"^ *reads/s: +(\S+)$", r"^ *read: +IOPS=(\S+) \S+ MiB/s"),
    ("writes", "1/s", r"^ *writes/s: +(\S+)$", r"^ *write: +IOPS=(\S+) \S+ MiB/s"),
    ("fsyncs", "1/s", r"^ *fsyncs/s: +(\S+)$", r"^ *fsync: +IOPS=(\S+)$"),
    ("read_throughput", "MiB/s", r"read, MiB/s: +(\S+)$", r"read: +IOPS=\S+ (\S+) MiB/s"),
    ("write_throughput", "MiB/s", r"written, MiB/s: +(\S+)$", r"write: +IOPS=\S+ (\S+) MiB/s"),
    ("requests", "1/s", r"^ *(\S+) Requests/sec executed"),
    ("operations", "1/s", r"(?:Total operations|performed): \d+ \( *(\S+) (?:per second|ops/sec)"),
    ("transactions", "1/s", r"^ *transactions: +\d+ +\((\S+) per sec"),
    ("queries", "1/s", r"^ *(?:queries|read/write requests): +\d+ +\((\S+) per sec"),
    ("throughput", "", r"transferred[^(\n]*\(([^\sA-Za-z]+) ?([A-Za-z]+/sec)\)"),
)
_LATENCIES = r"^ *(?:approx\. +)?(min|avg|max|\d+(?:th)? percentile): +(\S+?)(?:ms)?$"

# For each metric, the value and unit of every copy that printed it, in order.
_Found = dict[Metric, list[tuple[str, str]]]


def _batches(text: str) -> list[str]:
    """Stretches in which one or more copies start, and then report."""
    batches: list[list[str]] = [[]]
    reported = False
    for line in plain_lines(text):
        if reported and (_START in line or re.search(_BANNER, line)):
            batches.append([])
            reported = False
        batches[-1].append(line.expandtabs(1))
        reported = reported or bool(re.search(_RESULT, line) or launcher_failure(line))
    return ["\n".join(lines) for lines in batches]


def _lasts_a_set_time(test: str, text: str) -> bool:
    """Its time then says nothing about speed. Only version 0.4 tells which limit ended a run."""
    is_untold = "Latency (ms):" in text or "response time:" in text
    return "Time limit exceeded" in text or (is_untold and test != "mutex")


def _per_second(count: str, seconds: str) -> str:
    if not (is_number(count) and is_number(seconds)) or is_zero(seconds):
        return "nan"
    return f"{float(count) / float(seconds):.6g}"


def _mix_of_queries(text: str) -> str:
    """The only sign of which OLTP script ran. A transaction that was retried made queries too."""

    def total(label: str) -> int:
        return sum(map(int, re.findall(rf"^ *(?:{label}): +(\d{{1,18}})\b", text, re.M)))

    if "queries performed" not in text or not (
        tries := total("transactions|ignored errors|deadlocks")
    ):
        return ""
    reads, writes, others = (total(kind) / tries for kind in ("read", "write", "other"))
    return f"{ABOUT}{reads:.1f} reads, {writes:.1f} writes and {others:.1f} others a transaction"


def _find_values(test: str, text: str) -> _Found:
    found: _Found = {}
    for name, unit, *patterns in _RATES:
        for pattern in patterns:
            if matches := list(re.finditer(pattern, text, re.M)):
                found[rate(f"{test}_{name}")] = [(m[1], unit or m[2]) for m in matches]
                break
    times = re.findall(r"(?:total time|time elapsed): +(\S+)s$", text, re.M)
    events = re.findall(r"total number of events: +(\S+)$", text, re.M)
    # Version 0.4 prints no rate for these tests, though its runs may last a set time too.
    if not found and "Latency (ms):" not in text and len(times) == len(events) > 0:
        found[rate(f"{test}_events_per_second")] = [
            (_per_second(count, time), "1/s") for count, time in zip(events, times, strict=True)
        ]
    if times:
        duration = descriptive if _lasts_a_set_time(test, text) else cost
        found[duration(f"{test}_total_time")] = [(time, "s") for time in times]
    if events:
        found[descriptive(f"{test}_events")] = [(count, "count") for count in events]
    for label, value in re.findall(_LATENCIES, text, re.M):
        name = "p" + find(r"(\d+)", label) if "percentile" in label else label
        # Two decimals of a millisecond are too coarse for a ratio of such short operations.
        kind = descriptive if name == "min" or test in ("fileio", "memory") else cost
        found.setdefault(kind(f"{test}_latency_{name}"), []).append((value, "ms"))
    return found


def _settings(text: str) -> dict[str, set[str]]:
    settings = {key: set(re.findall(pattern, text, re.M)) for key, pattern in _SETTINGS.items()}
    return {
        # 0.4 writes `16Kb` and `0` where 1.0 writes `16KiB` and `(none)`.
        key: {re.sub(r"(?<=\d)([KMGT])b?$", r"\1iB", v).replace("(none)", "0") for v in values}
        for key, values in settings.items()
    }


def _check_report(tally: Tally, found: _Found) -> None:
    values = {m.name.removeprefix(f"{tally.test}_"): each[0][0] for m, each in found.items()}
    least, mean, most = (values.get(f"latency_{name}", "") for name in ("min", "avg", "max"))
    events, seconds = values.get("events", ""), values.get("total_time", "")
    if is_zero(events):
        tally.fail("it ran no events")
    rates = [each[0][0] for metric, each in found.items() if metric.better == "higher"]
    # Two decimals show any rate above one event in 200 s.
    if rates and all(map(is_zero, rates)) and not float(_per_second(events, seconds)) < 0.005:
        tally.fail("its numbers are impossible: it ran events, but at a rate of zero")
    if (
        tally.test in ("cpu", "threads")
        and cost(f"{tally.test}_total_time") in found
        and is_number(events)
    ):
        tally.note(events=f"{float(f'{float(events):.2g}'):g}")
    tally.check_order("the least, mean and longest latency", least, mean, most)
    # A clock that steps back makes an event seem to take centuries.
    tally.check_implied("the longest latency", most, lambda s: 1000 * s, seconds, exact=False)
    per_second = values.get("events_per_second", "")
    # The rate's clock also covers starting the threads, which a very short run shows.
    rate = ("events per second", per_second)
    tally.check_implied(*rate, lambda n, s: n / s, events, seconds, exact=False)


def _read_batch(text: str) -> list[ParsedRun]:
    end = _END_OF_FILEIO_1_1 if "fsync: IOPS" in text else _END
    started, finished = text.count(_START), len(re.findall(end, text))
    # With one report, any earlier start was a run that died without a word.
    own = text[max(text.rfind(_START), 0) :] if finished == 1 else text
    test = next((name for name, sign in _TESTS.items() if re.search(sign, own)), "other")
    found, settings = _find_values(test, own), _settings(own)
    version, fatal = find(_BANNER, text), line_with(r"^FATAL:", text)
    failure = launcher_failure(text)
    setup = {name: find(pattern, own) or "off" for name, pattern in _SETUP.items() if started}
    # Each copy's values are right, but no line says which copy it is from.
    parts = re.findall(r"^ *(total time|time elapsed|execution time)(?::| \(avg)", own, re.M)
    is_mixed = any(a == b for a, b in pairwise(parts)) and end == _END
    runs = []
    for index in range(max(started, finished)):
        tally = Tally(version, test)
        tally.note(**{key: min(values) for key, values in settings.items() if values})
        tally.note(mix_of_queries=_mix_of_queries(own))
        tally.note_setup(setup)
        tally.fail_on(fatal)
        if index >= finished:
            tally.cut_off("the end of its report", failure)
        else:
            tally.note(copies=str(finished))
            if any(len(values) > 1 for values in settings.values()):
                tally.fail("its lines are mixed with those of a run with other options")
            for metric, values in found.items():
                if len(values) < finished:
                    tally.fail(f"{metric.name} is missing from a report")
                elif not (metric.better == "higher" and is_zero(values[index][0])):
                    tally.add(metric, *values[index])
            if finished == 1:
                _check_report(tally, found)
            if is_mixed:
                tally.flags.append("copies-mixed")
            if test == "other":
                tally.flags.append("unknown-settings")
        runs.append(tally.finish())
    return runs


def parse(text: str) -> list[ParsedRun]:
    return [run for batch in _batches(text) for run in _read_batch(batch)]


PARSER = Parser(
    parse,
    primary=(
        "cpu_total_time",
        "cpu_events_per_second",
        "fileio_write_throughput",
        "fileio_read_throughput",
        "fileio_throughput",
        "memory_throughput",
        "mutex_total_time",
        "threads_total_time",
        "other_latency_avg",
    ),
    signs=(_START, "Threads fairness"),
    banners=(_BANNER, _START),
)
