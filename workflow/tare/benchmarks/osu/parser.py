"""The tables of the OSU micro-benchmarks. Metrics take the name of the program: osu_bw gives bw."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tare.benchmarks.logs import find, launcher_failure, line_with, split_runs
from tare.benchmarks.parsing import Metric, ParsedRun, Parser
from tare.benchmarks.tally import Tally, cost, descriptive, is_number, rate

_PYTHON = r"OMB(?: Python|-Py)"
_FAMILY = rf"(?:OSU|{_PYTHON}) (?:MPI|One Sided|OpenSHMEM|UPC|NCCL|RCCL|XCCL)"
# A build without the package's own configure prints no version.
_BANNER = rf"^\W*{_FAMILY}.*(?:\bv|Version )\d|^ *# *{_FAMILY}.* (?:Test|Rate)(?: v)?$"
_DATATYPE = r"^ *# Datatype: "
_HEADER = r"^[ #]*(?:Size\s.*(?:\(us\)|/s)|(?:Avg Latency|Overall) ?\(us\))"
_COLUMN = re.compile(r"Iterations|Validation|MB/s|Messages/s|[A-Za-z][\w. ]*?\([^()]+\)|\S+")
# From the words of a title to the program's name, in this order.
_SHORTENINGS = (
    (r"-(?:cuda|rocm|openacc|sycl)\b|one sided |\bmpi[ _]?| personalized exchange| test\b", ""),
    (r"multiple bandwidth / message rate", "mbw_mr"),
    (r"bi-?directional bandwidth", "bibw"),
    (r"bandwidth", "bw"),
    (r"all-to-all", "alltoall"),
    (r"broadcast", "bcast"),
    (r"non-blocking ", "i"),
    (r"accumulate", "acc"),
    (r"compare_and_swap", "cas"),
    (r"fetch_and_op", "fop"),
    (r"multi-threaded latency", "latency_mt"),
    (r"multi-process latency", "latency_mp"),
    (r"multi[- _]lat(?:ency)?", "multi_lat"),
    (r"((?:reduce|gather|scatter|alltoall|bcast|barrier)\w*) latency", r"\1"),
)
_COLLECTIVE = r"reduce|gather|scatter|alltoall|bcast"
_LONGEST_HEAD = 20_000
_SMALL_MESSAGE = 64
_SIZE = r"[0-9]{1,15}"


def _slug(words: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", words.lower()))


def _test_name(title: str) -> str:
    name = title.lower()
    for pattern, short in _SHORTENINGS:
        name = re.sub(pattern, short, name)
    return _slug(name) or "unnamed"


def _metric(test: str, column: str, first: bool) -> tuple[Metric, str]:
    label = column.partition("(")[0]
    unit = find(r"\(([A-Za-z%/]+)\)", column) or ("MB/s" if column == "MB/s" else "1/s")
    if first:
        return (cost if unit == "us" else rate)(test), unit
    if column == "Messages/s":
        return rate(f"{test}_message_rate"), unit
    if suffix := find(r"^(Min|Max|P\d+) (?:Latency|Tail)", label):
        return (cost if unit == "us" else rate)(f"{test}_{suffix.lower()}"), unit
    return descriptive(f"{test}_{_slug(label)}"), unit


def _rows(tally: Tally, lines: list[str], width: int) -> list[list[str]]:
    """The rows of a table of sizes, without the messages between them."""
    rows: list[list[str]] = []
    interrupted = False
    for number, line in enumerate(lines, 1):
        cells = line.split()
        numeric = all(
            is_number(c) or c.lstrip("-") in ("nan", "inf", "Pass", "Fail") for c in cells
        )
        if not (cells and numeric and re.fullmatch(_SIZE, cells[0])):
            interrupted = True
            continue
        follows = not rows or int(cells[0]) > int(rows[-1][0])
        if len(cells) == width and (follows or not interrupted):
            rows.append(cells)
            interrupted = False
        elif not interrupted or (number == len(lines) and not rows):
            tally.fail(f"the row '{' '.join(cells)[:80]}' is cut off or damaged")
        elif len(cells) == width:
            break  # Smaller sizes after other text are some other program's table.
    return rows


def _check_sweep(tally: Tally, sizes: list[int], after_header: str) -> None:
    # OSU prints no last line, so only its usual largest size shows that a table is whole.
    largest = 2**20 if re.search(_COLLECTIVE, tally.test) else 2**22
    if failure := launcher_failure(after_header):
        if sizes[-1] < largest:
            tally.fail_on(failure)
            return
        tally.flags.append("launcher-error")
    if len({after / before for before, after in pairwise(sizes) if before}) > 1:
        tally.flags.append("rows-missing")
    # Old versions start at 0 bytes and new ones at 1.
    tally.note(sizes=f"{max(sizes[0], 1)}:{sizes[-1]}")


def _check_row(tally: Tally, size: str, cells: dict[str, str]) -> None:
    times = (cells.get(f"{name} Latency(us)", "") for name in ("Min", "Avg", "Max"))
    tally.check_order("the least, mean and longest latency", *times)
    rates = (cells.get("MB/s", ""), size)
    tally.check_implied("Messages/s", cells.get("Messages/s", ""), lambda r, n: 1e6 * r / n, *rates)


def _read_table(tally: Tally, text: str) -> None:
    header = re.search(_HEADER + ".*", text, re.M)
    if not header:
        tally.cut_off("its table", text)
        return
    columns = _COLUMN.findall(re.sub(r"^[ #]*(?:Size\s(?: *\(B\w*\))?)?", "", header[0]))
    body = text[header.end() + 1 :]
    sized = "Size" in header[0]
    if sized:
        rows = _rows(tally, body.split("\n"), len(columns) + 1)
    else:
        cells = find(r"^\s*(\d+\.\d+(?:[ \t]+\S+)*)$", body).split()
        rows = [["", *cells]] if len(cells) == len(columns) else []
    if not rows:
        tally.cut_off("the first row of its table", body)
        return
    for size, *values in rows:
        for index, (column, value) in enumerate(zip(columns, values, strict=True)):
            if column == "Validation":
                if value != "Pass":
                    tally.fail(f"its data validation failed at size {size}")
            elif column != "Iterations":
                metric, unit = _metric(tally.test, column, index == 0)
                # Two decimals of a MB/s are too few for small messages on a slow network.
                is_small = sized and int(size) <= _SMALL_MESSAGE
                tally.add(
                    metric, value, unit, f"size={size}" if sized else "", may_round_to_zero=is_small
                )
                if is_number(value) and len(value.partition(".")[2]) < 2:
                    tally.fail(f"the value {value} is cut off: OSU prints two decimals")
        _check_row(tally, size, dict(zip(columns, values, strict=True)))
    if sized:
        _check_sweep(tally, [int(row[0]) for row in rows], body)


def _read(banner: str, text: str) -> ParsedRun:
    tally = Tally(
        find(r"(?:\bv|Version )(\d[\w.-]*)", banner),
        _test_name(find(rf"(?:OSU|{_PYTHON}) (.*?)\W*(?:(?:\bv|Version )\d|(?: v)?$)", banner)),
    )
    tally.note(
        datatype=find(_DATATYPE + r"(\w+)", text),
        pairs=find(r"\[ pairs: (\d+)", text),
        window=find(r"\[ window size: (\d+)", text),
        device=find(r"MPI-(CUDA|ROCM|OPENACC|SYCL)", banner),
        buffers=find(r"^# (Send Buffer on .*)", text),
        window_creation=find(r"^# Window creation: (.*)", text),
        synchronization=find(r"^# Synchronization: (.*)", text),
    )
    language = "Python" if re.search(_PYTHON, banner) else "C"
    tally.note_setup({"GPU support": tally.settings.get("device", "none"), "language": language})
    tally.fail_on(line_with(r"DATA VALIDATION ERROR", text))
    if start := re.search(
        r"^nprocs: (\d+), min: (\S+) ms, max: (\S+) ms, avg: (\S+) ms", text, re.M
    ):
        tally.note(ranks=start[1])
        for suffix, value in (("", start[4]), ("_min", start[2]), ("_max", start[3])):
            tally.add(cost(tally.test + suffix), value, "ms")
    else:
        _read_table(tally, text)
    return tally.finish()


def _tables(text: str) -> Iterator[str]:
    """One text for each table. With several datatypes, one banner stands above them all."""
    for run in split_runs(text, [_BANNER]):
        head, *parts = re.split(f"(?={_DATATYPE})", run, flags=re.M)
        for part in parts or [""]:
            # Some versions print one header above all datatypes, and others one below each.
            yield from _split_at_headers(head[:_LONGEST_HEAD] + part if part else head)


def _split_at_headers(text: str) -> list[str]:
    """A second header without a banner is a table of the same program."""
    starts = [header.start() for header in re.finditer(_HEADER, text, re.M)][1:]
    first, *others = (text[a:b] for a, b in pairwise([0, *starts, len(text)]))
    return [first, *(text.partition("\n")[0] + "\n" + table for table in others)]


def parse(text: str) -> list[ParsedRun]:
    tables = ((table.partition("\n")[0], table) for table in _tables(text))
    return [_read(banner, table) for banner, table in tables if "Hello World" not in banner]


PARSER = Parser(parse, signs=("OSU ", "OMB Py", "OMB-Py"), banners=(_BANNER,))
