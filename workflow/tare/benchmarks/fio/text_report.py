"""The report that fio prints unless it is asked for JSON. It has three or four digits."""

import re
from collections import Counter
from itertools import pairwise

from tare.benchmarks.logs import find, line_with
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.tally import Tally, cost, is_number, rate
from tare.units import unit_scale

FILE_ENGINES = {
    "filecreate": "file_create",
    "filestat": "file_stat",
    "filedelete": "file_delete",
    "dircreate": "directory_create",
    "dirstat": "directory_stat",
    "dirdelete": "directory_delete",
}
_JOB_LINE = r"^(.{1,200}): \(g=\d+\): (rw=.*)"
_VERSION = r"^fio[- ](\d\S*)$"
TEXT_BANNERS = (_VERSION,)
_JOB = re.compile(r"^(.{1,200}): \(groupid=(\d+), jobs=(\d+)\): err= *(\d+)(?:.*pid=(\d+))?", re.M)
_DIRECTION = re.compile(r"^ *(read|write|trim|mixed) ?: (.*\biops=.*)", re.M | re.I)
_END = "Run status group"
_TIME_UNITS = {"nsec": "ns", "usec": "us", "msec": "ms"}


def _scaled(number: str, factor: float) -> str:
    """As in the JSON report, so that the unit does not change with the speed."""
    return f"{float(number) * factor:.10g}" if factor != 1 and is_number(number) else number


def _count(text: str) -> str:
    """`12.3k` is 12300."""
    power = "kMG".find(text[-1:].replace("K", "k") or " ") + 1
    return _scaled(text[:-1], 1000**power) if power else text


def _kib_per_second(line: str) -> str:
    number, unit = (find(p, line) for p in (r"(?i)\bbw= *([^\sA-Z,]+)", r"(?i)\bbw=.*?([A-Z]+/s)"))
    # fio 2 wrote `bw=` and KB for 1024 bytes. Version 3 writes `BW=`, and means what it says.
    kind, size = unit_scale(unit if "BW=" in line else re.sub(r"(?<=[KMGT])B", "iB", unit))
    factor = {"byte/s": size, "bit/s": size / 8}.get(kind)
    return _scaled(number, factor / 1024) if factor else f"{number}{unit}"


def _read_latency(tally: Tally, name: str, text: str, point: str, label: str) -> None:
    pattern = rf"^ *{label} \((\wsec)\): min= *(\S+?) ?, max= *(\S+?) ?, avg= *(\S+?),"
    if (mean := re.search(pattern, text, re.M)) and mean[1] in _TIME_UNITS:
        tally.check_duration(f"the longest {name} latency", _count(mean[3]), _TIME_UNITS[mean[1]])
        tally.add(cost(f"{name}_lat_mean"), mean[4], _TIME_UNITS[mean[1]], point)
    tail = re.search(r"(?s) (c?lat) percentiles \((\wsec)\):.*?\b99\.00th=\[ *(\d+)\]", text)
    if tail and tail[2] in _TIME_UNITS:
        tally.add(cost(f"{name}_{tail[1]}_p99"), tail[3], _TIME_UNITS[tail[2]], point)


def _read_job(tally: Tally, text: str, engine: str, point: str) -> None:
    text, _, syncs = text.partition("fsync/fdatasync")
    lines = list(_DIRECTION.finditer(text))
    for line, end in zip(lines, [*(each.start() for each in lines[1:]), None], strict=False):
        direction, own = line[1].lower(), text[line.end() : end]
        iops = _count(find(r"(?i)\biops= *([^\s,]+)", line[2]))
        tally.check_duration(f"the {direction} time", find(r"(\d+)msec", line[2]), "ms")
        if operation := FILE_ENGINES.get(engine):
            # Only the JSON tells whether `iops`, which counts blocks, is a rate of files.
            _read_latency(tally, operation, own, point, "clat")
        else:
            tally.add(rate(f"{direction}_bw"), _kib_per_second(line[2]), "KiB/s", point)
            tally.add(rate(f"{direction}_iops"), iops, "1/s", point, may_round_to_zero=True)
            _read_latency(tally, direction, own, point, "lat")
    _read_latency(tally, "sync", syncs, point, "sync")


def _job_settings(line: str) -> dict[str, str]:
    """Version 2 prints `bs=4K-4K/4K-4K`, and version 3 `bs=(R) 4096B-4096B, (W) ...`."""
    sizes = re.findall(r"([\d.]{1,20})([KMG]?)", find(r"bs=(.*?), ioengine", line))[:4]
    sizes = [(f"{float(n) * 1024 ** ' KMG'.index(p or ' '):.0f}") for n, p in sizes if is_number(n)]
    return {
        "mode": find(r"rw=(\w+)", line),
        "block_size": "-".join(dict.fromkeys(sizes)),
        "engine": find(r"ioengine=([^\s,]+)", line),
        "queue_depth": find(r"iodepth=(\d+)", line),
    }


def _read(text: str) -> ParsedRun:
    tally = Tally(find(_VERSION, text))
    planned = {name: _job_settings(line) for name, line in re.findall(_JOB_LINE, text, re.M)}
    for name, settings in planned.items():
        prefix = f"{name}." if len(planned) > 1 else ""
        tally.note(**{prefix + key: value for key, value in settings.items()})
    tally.fail_on(line_with(r"fio: terminating on signal", text))
    starts = list(_JOB.finditer(text))
    ends = [*(start.start() for start in starts[1:]), None]
    # With --status-interval a process reports its totals so far again and again. The last counts.
    jobs = {s.group(1, 2, 5): (s, text[s.end() : e]) for s, e in zip(starts, ends, strict=False)}
    if not starts or _END not in text[starts[-1].end() :]:
        tally.cut_off(f"its '{_END}' line", text)
    seen: Counter[str] = Counter()
    for start, own in jobs.values():
        name = " ".join(start[1].split())
        seen[name] += 1
        if start[4].strip("0"):
            tally.fail(f"job {name} ended with error {start[4]}")
        point = f"job={name}" + (f",copy={seen[name]}" if seen[name] > 1 else "")
        _read_job(tally, own.partition(_END)[0], planned.get(start[1], {}).get("engine", ""), point)
    tally.note(numjobs=str(sum(int(start[3][:9]) for start, _ in jobs.values()) or ""))
    disks = re.findall(r"^ *(\S+): ios=", text.rpartition("Disk stats")[2], re.M)
    tally.note_setup({"disks": " + ".join(sorted(disks))})
    return tally.finish()


def _calls(text: str) -> list[str]:
    """A call starts with its list of jobs. In an excerpt without that, each report is a call."""
    marks = rf"(?P<head>{_JOB_LINE}|{_VERSION})|(?P<job>: \(groupid=)|(?P<end>^{_END})"
    has_heads = re.search(rf"{_JOB_LINE}|{_VERSION}", text, re.M)
    starts, last = [], "end"
    for mark in re.finditer(marks + r"|(?P<begun>^Starting \d+ (?:process|thread))", text, re.M):
        kind = mark.lastgroup or ""
        if (kind == "head" != last) or (not has_heads and (kind, last) == ("job", "end")):
            starts.append(text.rfind("\n", 0, mark.start()) + 1)
        last = kind
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def text_runs(text: str) -> list[ParsedRun]:
    """Without the calls that also wrote JSON, which comes first and has all digits."""
    if "(groupid=" not in text and "(g=0): rw=" not in text:
        return []
    return [_read(c) for c in _calls(text) if '"fio version"' not in c.partition("(groupid=")[0]]
