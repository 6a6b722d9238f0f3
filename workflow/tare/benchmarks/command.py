"""The user's own application, described in YAML alone."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.benchmarks.patterns import PatternTooSlow, last_match
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB

# From Tare's clocks: the program alone, what comes before and after it, and the two together.
WORK_TIME, START_TIME, WALL_TIME = BUILT_IN = ("work_time", "start_time", "wall_time")
_METRIC = {
    "type": "object",
    "required": ["name", "pattern"],
    "additionalProperties": False,
    "properties": {
        "name": {"type": "string"},
        "pattern": {"type": "string"},
        "file": {"type": "string", "default": ""},
        "unit": {"type": "string", "default": ""},
        "better": {"enum": ["lower", "higher"], "default": "lower"},
    },
}
_VARIABLES = {
    "type": "object",
    "propertyNames": {"format": "variable"},
    "additionalProperties": {"type": "string"},
}


def _filled(text: str, workload: Workload) -> str:
    """Only these three names are replaced, so that other braces stay as they are."""
    values = {"threads": workload.threads, "ranks": workload.ranks, **workload.parameters}
    return re.sub(r"\{(threads|ranks|value)\}", lambda match: str(values[match[1]]), text)


def _reading(metric: Mapping[str, str], run: Run) -> Reading | str:
    """The last match counts, since programs print their result after their progress.

    Progress often goes to standard error, which is read only where the output has no match.
    """
    file, name = metric["file"], metric["name"]
    if file and file not in run["files"]:
        return f"it left no file {file}"
    texts = [run["files"][file]] if file else [run["stdout"], run["stderr"]]
    try:
        match = next(filter(None, (last_match(metric["pattern"], text) for text in texts)), None)
    except PatternTooSlow:
        return (
            f"the pattern of '{name}' takes too long on its output; take out any repeat of a "
            r"repeat, as in (\w+ ?)+, or begin the pattern with a fixed word"
        )
    if not match:
        return f"nothing in {file or 'its output'} matches the pattern of '{name}'"
    text = match[1] or ""
    try:
        # Fortran writes its exponents with a D.
        value = float(re.sub("(?<=[0-9.])[dD](?=[-+0-9])", "e", text))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and value > 0):
        return f"'{name}' is '{text}', not a number above zero"
    described = Metric(name, "higher" if metric["better"] == "higher" else "lower")
    return Reading(described, value, metric["unit"], text=text)


class OwnCommand(Benchmark):
    name = "command"
    recipe = Recipe("command")
    threaded = True
    multi_rank = True
    takes_input = True
    times_one_stretch = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "command": {"format": "words", "sweep": False, "default": []},
        "warm_up": {"format": "words", "sweep": False, "default": [], "identifies": False},
        "value": {"type": "string", "default": None},
        "variables": {**_VARIABLES, "sweep": False, "default": {}},
        "pmi": {"enum": ["none", "pmi2", "pmix"], "sweep": False, "default": None},
        "metrics": {
            "type": "array",
            "items": _METRIC,
            "sweep": False,
            "default": [],
            "identifies": False,
        },
    }

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return tuple(word for word in workload.parameters["command"][:1] if "/" not in word)

    def pmi(self, workload: Workload) -> str:
        return str(workload.parameters["pmi"] or ("pmix" if workload.ranks > 1 else "none"))

    def primary(self, workload: Workload) -> str:
        return str(next((m["name"] for m in workload.parameters["metrics"]), WORK_TIME))

    def has_own_clock(self, workload: Workload) -> bool:
        return bool(workload.parameters["metrics"])

    def check(self, workload: Workload) -> None:
        parameters = workload.parameters
        if not parameters["command"]:
            raise TareError("'command' is missing.", "add `command:` with the program to run.")
        if parameters["command"][0].startswith("/"):
            raise TareError(
                "a container cannot see a program of the host by its full path.",
                "give its name alone, and its folder as a `prefix` under `programs`.",
            )
        if any("{value}" in word for word in parameters["command"]) and not parameters["value"]:
            raise TareError("the command holds {value}.", "give `value`, or a list of them.")
        names = [WALL_TIME, *(metric["name"] for metric in parameters["metrics"])]
        if len(set(names)) < len(names):
            raise TareError("two metrics have one name.", f"rename one; {WALL_TIME} is built in.")
        for metric in parameters["metrics"]:
            remedy = r"put one pair of brackets round the number, as in 'took ([\d.]+) s'."
            try:
                groups = re.compile(metric["pattern"]).groups
            except (re.error, OverflowError, RecursionError) as error:
                raise TareError(f"the pattern of '{metric['name']}': {error}.", remedy) from None
            if groups != 1:
                raise TareError(f"the pattern of '{metric['name']}' has {groups} groups.", remedy)

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(seconds=20, memory=GIB * workload.ranks_per_node)

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        words = (setting.warm_up and parameters["warm_up"]) or parameters["command"]
        return Command(
            [_filled(word, workload) for word in words],
            environment={k: _filled(v, workload) for k, v in parameters["variables"].items()},
            outputs=[metric["file"] for metric in parameters["metrics"] if metric["file"]],
            watched=True,
        )

    def result_patterns(self, workload: Workload) -> Sequence[str]:
        return [metric["pattern"] for metric in workload.parameters["metrics"]]

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        readings = [Reading(Metric(WALL_TIME), run["wall_ns"] / 1e9, "s")]
        # Earlier releases did not tell the two apart, and let a user's metric have either name.
        if "work_ns" in run:
            start = (run["wall_ns"] - run["work_ns"]) / 1e6
            own = {metric["name"] for metric in workload.parameters["metrics"]}
            apart = (
                Reading(Metric(WORK_TIME), run["work_ns"] / 1e9, "s"),
                Reading(Metric(START_TIME, scale="descriptive"), start, "ms"),
            )
            readings[:0] = (reading for reading in apart if reading.metric.name not in own)
        for metric in workload.parameters["metrics"]:
            if isinstance(reading := _reading(metric, run), str):
                return ParsedRun(error=reading)
            readings.append(reading)
        return ParsedRun(readings)


BENCHMARK = OwnCommand()
