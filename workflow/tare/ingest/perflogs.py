"""ReFrame's performance logs, in the default layouts of versions 3 and 4."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tare.base.errors import TareError
from tare.ingest.choices import Choices
from tare.ingest.headings import Cell, needed_headings, positions_of
from tare.ingest.sheets import Sheet, clean
from tare.ingest.suggestion import unknown_columns
from tare.units import LARGEST, SMALLEST

Fields = dict[str, str]

_HEADER = re.compile(r"(?=.*\bjob_completion_time\b).*_value\b")
# Up to version 3 a line has one value and there is no header. Sites often add `key=value` fields.
_OLD_LINE = re.compile(
    r"[^|]*\|reframe [^|]*\|(?P<info>[^|]*)\|(?P<more>(?:[^|]*\|){0,20})"
    r"(?P<perf_var>[^|=]+)=(?P<perf_value>[^|]*)\|ref=(?P<perf_ref>\S+) "
    r"\(l=(?P<perf_lower_thres>[^,]*), u=(?P<perf_upper_thres>[^)]*)\)\|?(?P<perf_unit>[^|]*)"
)
_WHERE = re.compile(r" (?:@|on )([^\s:]+):([^\s+]+)(?:\+| using )(\S+)$")
_OF_A_VALUE = ("value", "unit", "ref", "lower_thres", "upper_thres", "result", "var")
_BOOKKEEPING = re.compile(
    r"job.*|.*name|info|result|version|hashcode|descr|fail_.*|.*dir|asctime|osuser|osgroup"
)
_NOTHING = ("", "null", "None", "<undefined>")
_OWN_COLUMNS = ("benchmark", "metric", "unit", "better", "host", "value")


def is_perflog(text: str) -> bool:
    first = text.lstrip()[:20_000].partition("\n")[0]
    return bool(_HEADER.match(first) or _OLD_LINE.match(first))


def _lines(name: str, text: str) -> Iterator[tuple[str, Fields | None]]:
    """Each line's place and fields. Joined files may change the header on the way."""
    keys: list[str] = []
    delimiter = "|"
    for number, line in enumerate(text.split("\n"), 1):
        place, line = f"{name} line {number}", line.strip()[:20_000]
        if _HEADER.match(line):
            delimiter = max("|,;\t", key=line.count)
            keys = line.split(delimiter)
        elif old := _OLD_LINE.match(line):
            fields = old.groupdict()
            pairs = (field.partition("=") for field in fields.pop("more").split("|"))
            yield place, {key: value for key, equals, value in pairs if equals} | fields
        elif line:
            cells = line.split(delimiter)
            yield place, dict(zip(keys, cells, strict=True)) if len(cells) == len(keys) else None


def _test(fields: Fields) -> tuple[str, Fields]:
    """Its name, and what it ran with, from `Stream %size=2 /1a2b3c4d @emmy:cpu+gnu`."""
    name = next((fields[key] for key in ("display_name", "info", "name") if key in fields), "test")
    told = {key: fields[key] for key in ("system", "partition", "environ") if key in fields}
    if where := _WHERE.search(name):
        name = name[: where.start()]
        told |= zip(("system", "partition", "environ"), where.groups(), strict=True)
    name, *given = re.sub(r" /[0-9a-f]{8}$", "", name).split(" %")
    # ReFrame's own parameters, for --repeat and --distribute, start with $ or a dot.
    pairs = (each.partition("=") for each in given if not each.startswith(("$", ".")))
    return name, told | {key: value for key, _, value in pairs}


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if abs(number) <= LARGEST else None


def _direction(fields: Fields, metric: str) -> str:
    """A reference that is bounded only from below says that higher is better."""
    low, high = (_number(fields.get(f"{metric}_{end}_thres")) for end in ("lower", "upper"))
    if not _number(fields.get(f"{metric}_ref")) or (low is None) == (high is None):
        return ""
    return "higher" if high is None else "lower"


def _values(fields: Fields) -> Iterator[dict[str, Cell]]:
    """A run that only missed its reference counts: leaving it out would flatter a slow runtime."""
    if fields.get("job_exitcode", "0") not in ("0", *_NOTHING):
        return
    metrics = [key.removesuffix("_unit") for key in fields if key.endswith("_unit")]
    of_values = {f"{metric}_{part}" for metric in metrics for part in _OF_A_VALUE}
    name, told = _test(fields)
    rest = {k: v for k, v in fields.items() if k not in of_values and not _BOOKKEEPING.fullmatch(k)}
    common = {
        f"%{key}" if key.casefold() in (*_OWN_COLUMNS, "block", "case", "point") else key: text
        for key, text in (rest | told).items()
    } | {"benchmark": name, "host": fields.get("job_nodelist", "")}
    for metric in metrics:
        value = _number(fields.get(f"{metric}_value"))
        if value is not None and value >= SMALLEST:
            texts = common | {
                "metric": fields.get(f"{metric}_var", metric),
                "unit": fields[f"{metric}_unit"],
                "better": _direction(fields, metric),
            }
            yield {k: "" if v in _NOTHING else clean(v) for k, v in texts.items()} | {
                "value": value
            }


def read_perflogs(
    texts: Mapping[str, str], choices: Choices, notes: list[str]
) -> tuple[Sheet, Choices]:
    """The values as a table, and the choices with the field that holds the runtime."""
    found: list[dict[str, Cell]] = []
    places, unusable, seen = [], [], set()
    parameters: set[str] = set()
    for place, fields in (line for name, text in texts.items() for line in _lines(name, text)):
        if fields and (key := tuple(fields.values())) in seen:
            continue
        values = list(_values(fields)) if fields else []
        if fields:
            seen.add(key)
            parameters.update(_test(fields)[1])
        if not values:
            unusable.append(place)
        found += values
        places += [place] * len(values)
    if not found:
        raise TareError(
            "no line holds a value of a good run.", "name ReFrame's perflogs unchanged."
        )
    if unusable:
        notes.append(
            f"{len(unusable)} line(s) left out, as they are failed runs, lack a value above zero "
            f"or do not fit the header; the first is {unusable[0]}."
        )
    keys = dict.fromkeys(key for each in found for key in each)
    distinct = {key: {str(each.get(key, "")).casefold() for each in found} for key in keys}
    wanted = needed_headings(choices)
    header: list[Cell] = [
        key for key in keys if key in _OWN_COLUMNS or len(distinct[key]) > 1 or key in wanted
    ]
    rows = [[each.get(str(key), "") for key in header] for each in found]
    holders = [str(key) for key in header if choices.baseline.casefold() in distinct[str(key)]]
    if not choices.runtime and len(holders) == 1:
        choices = replace(choices, runtime=holders[0])
    if not all(positions_of(name, header) for name in needed_headings(choices)):
        raise unknown_columns(header, rows, choices)
    notes.append(
        f"read the runtime from '{choices.runtime or 'runtime'}', and a run from each line."
    )
    sheet = Sheet(
        header,
        dict(enumerate(rows)),
        place=places.__getitem__,
        parameters=parameters,
        has_users_headings=False,
    )
    return sheet, choices
