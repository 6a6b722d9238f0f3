"""Hyperfine's `--export-json`: a command is a runtime, and a run is an observation."""

import json
import math
from collections import defaultdict
from typing import Any

from tare.errors import TareError
from tare.ingest.observations import Observation, Observations, Quantity

_EXPORT_AGAIN = "give the file of `hyperfine --export-json` unchanged, or a table."


def _times(result: dict[str, Any]) -> list[float]:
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
        if type(time) not in (int, float) or not 0 < time < math.inf:
            raise TareError(
                f"run {run} of '{name}' has the time {json.dumps(time)}, not a positive number.",
                "measure again with --shell=none: hyperfine subtracts the shell's start-up time, "
                "which can leave zero."
                if time == 0
                else _EXPORT_AGAIN,
            )
    return [float(time) for time in result["times"]]


def _observations(results: list[dict[str, Any]]) -> Observations:
    names = [result["command"].strip() for result in results]
    # Names repeat when each was measured at several values of a parameter.
    is_sweep = len(set(names)) < len(names)
    by_quantity: dict[Quantity, list[Observation]] = defaultdict(list)
    seen, runs = set(), 0
    for name, result in zip(names, results, strict=True):
        parameters = result.get("parameters", {}) if is_sweep else {}
        point = ",".join(f"{key}={value}" for key, value in parameters.items() if value != name)
        if (name, point) in seen:
            raise TareError(
                f"two commands are called '{name}'.", "name each with hyperfine's --command-name."
            )
        seen.add((name, point))
        quantity = Quantity("hyperfine", "hyperfine", "time", point, "s", "lower")
        for time in _times(result):
            runs += 1
            by_quantity[quantity].append(Observation(runs, name, "", time))
    note = (
        "hyperfine runs one command after the other, so any drift of the machine counts as "
        "overhead and the intervals may be too narrow."
    )
    return Observations(by_quantity, paired=False, flags="back-to-back", notes=[note])


def read_hyperfine(text: str) -> Observations:
    try:
        results = json.loads(text)["results"]
        if not results:
            raise TareError("it holds no results.", _EXPORT_AGAIN)
        return _observations(results)
    except json.JSONDecodeError as error:
        raise TareError(f"line {error.lineno} is not JSON: {error.msg}.", _EXPORT_AGAIN) from None
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise TareError(
            "it is JSON, but not a list of `results` that each have `command` and `times`.",
            _EXPORT_AGAIN,
        ) from None
