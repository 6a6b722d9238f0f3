"""Hyperfine's `--export-json`: a command is a runtime, and a run is an observation."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

from tare.base.errors import TareError, nearest_choice
from tare.ingest.choices import Choices
from tare.ingest.headings import is_number
from tare.ingest.observations import Observation, Observations, Quantity
from tare.units import LARGEST, SMALLEST

Result = dict[str, Any]

_NOT_TEXT = re.compile(r"[\ud800-\udfff]")
_EXPORT_AGAIN = "give the file of `hyperfine --export-json` unchanged, or a table."


def _times(result: Result) -> list[float]:
    name = result["command"]
    for run, code in enumerate(result.get("exit_codes") or [], 1):
        if code not in (0, "0"):
            ending = "was killed by a signal" if code is None else f"exited with {code}"
            raise TareError(
                f"run {run} of '{name}' {ending}, so its time says nothing about the work.",
                "mend the command, and measure again without --ignore-failure.",
            )
    if not result["times"]:
        raise TareError(f"'{name}' has no times.", _EXPORT_AGAIN)
    for run, time in enumerate(result["times"], 1):
        if type(time) not in (int, float) or not SMALLEST <= time <= LARGEST:
            raise TareError(
                f"run {run} of '{name}' has the time {json.dumps(time)[:40]}, not a usable number.",
                "measure again with --shell=none: hyperfine subtracts the shell's start-up time, "
                "which can leave zero."
                if time == 0
                else _EXPORT_AGAIN,
            )
    return [float(time) for time in result["times"]]


def _template(results: Sequence[Result], points: Sequence[str]) -> str | None:
    """The command as it was typed, `./solve -t {threads}`, if one text gives all of these."""
    rests = [result["command"].strip() for result in results]
    values = {key: [str(result["parameters"][key]) for result in results] for key in points}
    template = ""
    while any(rests):
        for key, texts in values.items():
            if len(set(texts)) > 1 and all(map(str.startswith, rests, texts)):
                template += f"{{{key}}}"
                rests = list(map(str.removeprefix, rests, texts))
                break
        else:
            if len({rest[:1] for rest in rests}) > 1:
                return None
            template += rests[0][0]
            rests = [rest[1:] for rest in rests]
    return template


def _runtime_parameter(results: Sequence[Result], choices: Choices) -> str | None:
    """The parameter that switches between runtimes, as in `-L launcher ,apptainer`."""
    scans = [result["parameters"] for result in results]
    keys = [key for key in scans[0] if all(key in scan for scan in scans)]
    if choices.runtime:
        if choices.runtime not in keys:
            remedy = nearest_choice(choices.runtime, keys) if keys else "leave out --runtime."
            raise TareError(f"it has no parameter '{choices.runtime}'.", remedy)
        return choices.runtime
    # Several commands at one set of values are the runtimes themselves.
    if len({tuple(scan.items()) for scan in scans}) < len(scans):
        return None
    words = [key for key in keys if not all(is_number(str(scan[key])) for scan in scans)]
    named = [key for key in words if choices.baseline in (scan[key] for scan in scans)]
    return next(iter(named or words)) if len(named or words) == 1 else None


def _observations(results: list[Result], choices: Choices) -> Observations:
    for result in results:
        result["parameters"] = result.get("parameters") or {}
        if _NOT_TEXT.search(
            json.dumps([result["command"], result["parameters"]], ensure_ascii=False)
        ):
            raise TareError(
                f"the name {result['command']!a} or its parameter holds half of a character.",
                "correct it in the file.",
            )
    switch = _runtime_parameter(results, choices)
    by_point: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        scanned = (f"{key}={value}" for key, value in result["parameters"].items() if key != switch)
        by_point[",".join(scanned)].append(result)

    # Hyperfine runs the commands in the same order at every point.
    points = [key for key in results[0]["parameters"] if key != switch]
    is_whole = len({(len(group), *group[0]["parameters"]) for group in by_point.values()}) == 1
    columns = zip(*by_point.values(), strict=True) if is_whole else ()
    templates = dict(enumerate(_template(column, points) for column in columns))

    found = Observations(defaultdict(list), paired=False, place=lambda run: f"run {run}")
    runs = count(1)
    for point, group in by_point.items():
        quantity = Quantity("hyperfine", "hyperfine", "time", point, "s", "lower")
        names: set[str] = set()
        for position, result in enumerate(group):
            command = result["command"].strip()
            name = templates.get(position) or command
            if name in names:
                raise TareError(
                    f"two commands are called '{command}'.",
                    "name each with hyperfine's --command-name.",
                )
            names.add(name)
            found.aliases[command] = name
            if switch:
                found.aliases.setdefault(str(result["parameters"][switch]), name)
            found.by_quantity[quantity] += [
                Observation(next(runs), name, "", time) for time in _times(result)
            ]
    if points and len(results) == len(by_point):
        raise TareError(
            f"each value of {' and '.join(points)} has only one command, and different values are "
            "different work.",
            "measure a second command at the same values. If a parameter is the runtime, name it "
            "with --runtime.",
        )
    if "higher" in choices.better:
        raise TareError("it holds times, for which lower is better.", "leave out --better.")
    return found


def read_hyperfine(text: str, choices: Choices) -> Observations:
    try:
        results = json.loads(text)["results"]
        if not results:
            raise TareError("it holds no results.", _EXPORT_AGAIN)
        return _observations(results, choices)
    except json.JSONDecodeError as error:
        raise TareError(f"line {error.lineno} is not JSON: {error.msg}.", _EXPORT_AGAIN) from None
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise TareError(
            "it is JSON, but not a list of `results` that each have `command` and `times`.",
            _EXPORT_AGAIN,
        ) from None
