"""IOR's text and JSON reports. Each test of a script is one run."""

import re
from collections.abc import Iterable, Mapping

from tare.benchmarks.ior.settings import describe, file_system, planned_operations
from tare.benchmarks.json_reports import GAP, Json, decode_report, voiding_if_damaged
from tare.benchmarks.logs import find, launcher_failure, line_with, plain, split_runs
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, is_number, rate
from tare.benchmarks.timestamps import seconds_between

_BANNER = r"IOR-(\S+): MPI Coordinated Test"
_JSON_START = rf'\{{{GAP}"Version": *"[^"\n]*",{GAP}"Began"'
_RESULTS_HEADER = r"^ *(access +bw\(MiB/s\).*)$"
_SUMMARY_HEADER = r"^ *(Operation +Max ?\(MiB\).*)$"
_TEST_START = r"^ *(?:TestID *: *|Test )(\d+)(?: started|$)"
_FAILURE = (
    r"ior ERROR:|ERROR: .*\(\S+\.c:\d+\)|^\*\* error \*\*"
    r"|WARNING: [Ii]ncorrect data on|FAILED comparison of buffer"
)
# Text column, JSON key, metric, its kind, unit.
_RESULT_COLUMNS = (
    ("bw(MiB/s)", "bwMiB", "bw", rate, "MiB/s"),
    ("IOPS", "iops", "iops", rate, "1/s"),
    ("Latency(s)", "latency", "latency", cost, "s"),
    ("open(s)", "openTime", "open_time", descriptive, "s"),
    ("wr/rd(s)", "wrRdTime", "io_time", cost, "s"),
    ("close(s)", "closeTime", "close_time", descriptive, "s"),
    ("total(s)", "totalTime", "total_time", cost, "s"),
)
# The same, and the point.
_SUMMARY_COLUMNS = (
    ("Mean(MiB)", "bwMeanMIB", "bw", rate, "MiB/s", "mean"),
    ("Max(MiB)", "bwMaxMIB", "bw", rate, "MiB/s", "max"),
    ("Min(MiB)", "bwMinMIB", "bw", rate, "MiB/s", "min"),
    ("StdDev", "bwStdMIB", "bw_stddev", descriptive, "MiB/s", ""),
    ("Mean(OPs)", "OPsMean", "ops", rate, "1/s", "mean"),
    ("Mean(s)", "MeanTime", "total_time", cost, "s", "mean"),
)
_MIB_IN = {"KiB": 2**-10, "MiB": 1, "GiB": 2**10, "TiB": 2**20}

_Row = Mapping[str, str]


def _check_sum(tally: Tally, rows: Iterable[_Row]) -> None:
    """Iterations follow each other, so together they cannot take longer than the job."""
    times = (str(row.get("total(s)", row.get("totalTime"))) for row in rows)
    tally.check_duration("the sum of its times", f"{sum(map(float, filter(is_number, times))):.6g}")


def _add_iteration(tally: Tally, operation: str, iteration: str, row: _Row) -> None:
    # First, since a wrong time is the cause of a rate of zero.
    tally.check_duration(f"the {operation} time", str(row.get("total(s)", row.get("totalTime"))))
    for column, key, name, kind, unit in _RESULT_COLUMNS:
        if (value := row.get(column, row.get(key))) is not None:
            tally.add(kind(f"{operation}_{name}"), str(value), unit, f"iter={iteration}")
    times = (row.get("wr/rd(s)", row.get("wrRdTime")), row.get("total(s)", row.get("totalTime")))
    tally.check_order(f"the {operation} time and the total time", *map(str, times))


def _add_summary(tally: Tally, operation: str, row: _Row) -> None:
    tally.check_duration(f"the mean {operation} time", str(row.get("Mean(s)", row.get("MeanTime"))))
    for column, key, name, kind, unit, point in _SUMMARY_COLUMNS:
        if (value := row.get(column, row.get(key))) is not None:
            tally.add(kind(f"{operation}_{name}"), str(value), unit, point)
    rates = (row.get(f"{x}(MiB)", row.get(f"bw{x}MIB")) for x in ("Min", "Mean", "Max"))
    tally.check_order(f"the least, mean and largest {operation} rate", *map(str, rates))


def _check_volume(tally: Tally, row: _Row, command: str) -> None:
    """A run may stop early, but only `minTimeDuration` makes it move more than its files hold."""
    size, _, unit = tally.settings.get("data_volume", "").partition(" ")
    if unit in _MIB_IN and "minTimeDuration" not in command:
        tally.check_implied(
            "a bandwidth",
            row.get("bw(MiB/s)", ""),
            lambda volume, seconds: volume * _MIB_IN[unit] / seconds,
            *(size, row.get("total(s)", "")),
            exact=False,
        )


def _table(header_pattern: str, text: str) -> list[tuple[str, _Row]]:
    """The operation and cells of each whole row under a header."""
    header = re.search(header_pattern, text, re.M)
    if not header:
        return []
    # IOR 2 has spaces inside its column names.
    names = re.sub(r" (?=\(|Dev)|Op grep", "", header[1]).split()
    body = re.split(_SUMMARY_HEADER, text[header.end() :], flags=re.M)[0]
    rows = [line.split() for line in re.findall(r"^ *(?:write|read) +[-\dni].*", body, re.M)]
    return [
        # Reversed, so that the first of the two StdDev columns is kept.
        (cells[0], dict(reversed(list(zip(names, cells, strict=False)))))
        for cells in rows
        if len(cells) >= len(names)
    ]


def _read_text_test(
    version: str,
    command: str,
    text: str,
    summary: list[tuple[str, _Row]] | None,
    lasted: float | None,
) -> ParsedRun:
    tally = Tally(version)
    tally.lasted = lasted
    options = dict(re.findall(r"^[ \t]*(\w[\w ]*?)[ \t]*[:=] (.+)$", text, re.M))
    iterations = _table(_RESULTS_HEADER, text)
    operations = {operation for operation, _ in iterations + (summary or [])}
    operations |= planned_operations(command)
    describe(tally, options, command, operations)
    tally.note_setup(file_system(text))
    tally.fail_on(line_with(_FAILURE, text))
    for operation, row in summary or []:
        _add_summary(tally, operation, row)
    for operation, row in iterations:
        if not row.get("iter", "").isdigit():
            tally.fail(f"a {operation} row of its results is damaged")
        _add_iteration(tally, operation, row.get("iter", ""), row)
        _check_volume(tally, row, command)
    _check_sum(tally, (row for _, row in iterations))
    if summary is not None:
        if operations != {operation for operation, _ in summary}:
            tally.cut_off("the end of its summary", text)
    else:
        # The IO500 calls IOR so that it prints no summary. Then every iteration must be there.
        tally.flags.append("no-end-line")
        tally.fail_on(launcher_failure(text))
        done = [operation for operation, _ in iterations]
        repetitions = tally.settings.get("repetitions", "1")
        if not done or any(str(done.count(each)) != repetitions for each in operations):
            tally.cut_off("its last iteration", text)
    return tally.finish()


def _read_text(whole: str) -> list[ParsedRun]:
    lasted = seconds_between(r"^ *(?:Run b|B)egan *:", r"^ *(?:Run f|F)inished *:", whole)
    whole = re.split(r"^ *(?:Run f|F)inished *:", whole, flags=re.M)[0]
    version, command = find(_BANNER, whole), find(r"^ *Command line(?: used)? *: (.*)", whole)
    # With `summaryAlways` there is a summary after each test, and the last repeats them all.
    starts = [header.start() for header in re.finditer(_SUMMARY_HEADER, whole, re.M)]
    rows = _table(_SUMMARY_HEADER, whole[starts[-1] :]) if starts else []
    tests = split_runs(whole, [_TEST_START]) or [whole]
    runs = []
    for test in tests:
        number = find(_TEST_START, test)
        summary = [row for row in rows if len(tests) == 1 or row[1].get("Test#") == number]
        runs.append(_read_text_test(version, command, test, summary if starts else None, lasted))
    return runs


def _read_json_test(report: Json, test: Json, text: str) -> ParsedRun:
    tally = Tally(str(report["Version"]))
    dates = f"from {report.get('Began')} to {report.get('Finished')}"
    tally.lasted = seconds_between("from", "to", dates)
    tally.fail_on(line_with(_FAILURE, text))
    summary = [row for row in report["summary"] if row["TestID"] == test["TestID"]]
    # Version 3.3 nests one list for each iteration; later ones do not.
    results = [
        row for item in test["Results"] for row in (item if isinstance(item, list) else [item])
    ]
    operations = {"write", "read"} & {row["operation"] for row in summary}
    options = {key: str(value) for key, value in test["Options"].items()}
    describe(tally, options, str(report["Command line"]), operations)
    for row in summary:
        if row["operation"] in operations:
            _add_summary(tally, row["operation"], row)
    for operation in sorted(operations, reverse=True):
        for iteration, row in enumerate(row for row in results if row["access"] == operation):
            _add_iteration(tally, operation, str(iteration), row)
    _check_sum(tally, results)
    return tally.finish()


def _read_json(text: str) -> list[ParsedRun]:
    damaged = Tally()
    with voiding_if_damaged(damaged, text):
        report = decode_report(text)
        if report["tests"]:
            return [_read_json_test(report, test, text) for test in report["tests"]]
    return [damaged.finish()]


def parse(text: str) -> list[ParsedRun]:
    sections = split_runs(text, [_BANNER]) or split_runs(text, [_RESULTS_HEADER, _SUMMARY_HEADER])
    reports = re.split(f"(?={_JSON_START})", plain(text))[1:]
    return [run for section in sections for run in _read_text(section)] + [
        run for report in reports for run in _read_json(report)
    ]


PARSER = Parser(
    parse,
    primary=("write_bw", "read_bw"),
    primary_points="mean",
    signs=("IOR-", "(MiB", '"Began"'),
    banners=(_BANNER, _RESULTS_HEADER),
)
