"""fio's JSON output (`--output-format=json` or `json+`), or else its text report."""

import re
from collections import Counter

from tare.benchmarks.echoed_options import Option, canonical
from tare.benchmarks.fio.snapshots import continues, is_unfinished, jobs_of
from tare.benchmarks.fio.text_report import FILE_ENGINES, TEXT_BANNERS, text_runs
from tare.benchmarks.json_reports import GAP, Json, decode_report, voiding_if_damaged
from tare.benchmarks.logs import line_with, plain
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, is_zero, rate

# Where a tool has sorted the keys, one of the other two comes first.
_START = re.compile(rf'\{{{GAP}"(?:fio version|client_stats|disk_util)"')
# Names, places and reporting, which do not change the work that is done.
_INCIDENTAL = re.compile(
    r"name|description|directory|filename.*|opendir|.*_log|log_.*|group_reporting|.*percentile.*"
)
# How many copies of fio may write their snapshots to one log.
_MOST_COPIES = 64
_ALIASES = {"readwrite": "rw", "blocksize": "bs"}


def _read_latency(tally: Tally, name: str, stats: Json, point: str, kind: str = "lat") -> None:
    # fio 3 counts nanoseconds and says so in the key; fio 2 counted microseconds.
    suffix, unit = ("_ns", "ns") if f"{kind}_ns" in stats else ("", "us")
    mean = str(stats.get(kind + suffix, {}).get("mean", "0"))
    if not is_zero(mean):
        least, most = (str(stats[kind + suffix].get(key, "")) for key in ("min", "max"))
        tally.check_order(f"the least, mean and longest {name} latency", least, mean, most)
        tally.add(cost(f"{name}_lat_mean"), mean, unit, point)
    for source in ("lat", "clat"):
        p99 = str(stats.get(source + suffix, {}).get("percentile", {}).get("99.000000", "0"))
        if not is_zero(p99):
            tally.add(cost(f"{name}_{source}_p99"), p99, unit, point)


def _read_job(tally: Tally, job: Json, engine: str, point: str) -> None:
    if not is_zero(str(job["error"])):
        tally.fail(f"{point.replace('=', ' ', 1)} ended with error {job['error']}")
    for direction in ("read", "write", "trim", "mixed"):
        stats = job.get(direction)
        if not stats or all(is_zero(str(stats[key])) for key in ("io_bytes", "bw", "iops")):
            continue
        tally.check_duration(f"the {direction} time", str(stats.get("runtime")), "ms")
        if operation := FILE_ENGINES.get(engine):
            # These engines move no data, and time each file's operation as a completion.
            # `iops` counts blocks, so it is a rate of files only when each file is one block.
            files = stats.get("clat_ns", {}).get("N", stats.get("total_ios"))
            if files == stats.get("total_ios"):
                tally.add(rate(operation), str(stats["iops"]), "files/s", point)
            _read_latency(tally, operation, stats, point, kind="clat")
        else:
            tally.add(rate(f"{direction}_bw"), str(stats["bw"]), "KiB/s", point)
            # fio 2 prints whole operations a second.
            tally.add(
                rate(f"{direction}_iops"), str(stats["iops"]), "1/s", point, may_round_to_zero=True
            )
            terms = (str(stats.get(key, "")) for key in ("io_kbytes", "runtime"))
            tally.check_implied(
                f"{direction}_bw", str(stats["bw"]), lambda kib, ms: 1000 * kib / ms, *terms
            )
            _read_latency(tally, direction, stats, point)
    _read_latency(tally, "sync", job.get("sync", {}), point)


def _read_report(tally: Tally, report: Json) -> None:
    tally.version = str(report["fio version"]).removeprefix("fio-")
    jobs = jobs_of(report)
    if is_unfinished(report):
        tally.fail("it is cut off: its last report is a snapshot from --status-interval")
    disks = sorted(str(disk["name"]) for disk in report.get("disk_util", []))
    tally.note_setup({"disks": " + ".join(disks)})
    seen: Counter[str] = Counter()
    parameters: list[Option] = []
    for job in jobs:
        name = " ".join(str(job["jobname"]).split())
        seen[name] += 1
        # Without group_reporting, each of `numjobs` copies reports under the same name.
        point = f"job={name}" + (f",copy={seen[name]}" if seen[name] > 1 else "")
        options = {**report.get("global options", {}), **job.get("job options", {})}
        _read_job(tally, job, options.get("ioengine", ""), point)
        prefix = f"{name}." if len(jobs) > 1 else ""
        if options and len(jobs) == 1:
            tally.note(numjobs=str(options.pop("numjobs", "1")))
        parameters += [
            (prefix + _ALIASES.get(key, key), str(value).lower())
            for key, value in options.items()
            if not _INCIDENTAL.fullmatch(key)
        ]
    if parameters:
        tally.note(options=canonical(parameters))


def parse(text: str) -> list[ParsedRun]:
    text = plain(text)
    starts = [match.start() for match in _START.finditer(text)]
    runs: list[ParsedRun] = []
    # The reports that a later one may continue, by their place among the runs.
    open_reports: dict[int, Json] = {}
    snapshots = set()
    before = text[: starts[0]] if starts else ""
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        tally = Tally()
        tally.fail_on(line_with(r"fio: terminating on signal", before))
        section = text[start:end]
        with voiding_if_damaged(tally, section):
            report = decode_report(section)
            _read_report(tally, report)
            for place, earlier in open_reports.items():
                if continues(report, earlier):
                    snapshots.add(place)
                    del open_reports[place]
                    break
            open_reports[len(runs)] = report
            open_reports.pop(len(runs) - _MOST_COPIES, None)
        runs.append(tally.finish())
        before = section
    return [run for place, run in enumerate(runs) if place not in snapshots] + text_runs(text)


PARSER = Parser(
    parse,
    primary=(*FILE_ENGINES.values(), "write_bw", "read_bw", "mixed_bw", "trim_bw"),
    signs=("fio version", "(groupid=", "Run status group", "(g=0): rw="),
    banners=(*TEXT_BANNERS, _START.pattern),
)
