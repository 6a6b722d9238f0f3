"""sysbench's tests of the CPU, of file I/O and of memory."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.benchmarks.suite import SYSBENCH, whole_seconds
from tare.benchmarks.sysbench.parser import PARSER
from tare.benchmarks.tally import descriptive
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB, exact_size

_MODES = ("seqwr", "seqrewr", "seqrd", "rndrd", "rndwr", "rndrw")
_MEMORY_MODES = ("seqwr", "seqrd", "rndwr", "rndrd")
_USUAL_PRIME = 10_000
_SECTOR = 512
_FILEIO = """\
set -e
ulimit -n hard
[[ $1 != prepare ]] || sysbench {arguments} prepare >/dev/null
sysbench {arguments} run
mapfile -n 3 memory </proc/meminfo
printf %s "${{memory[@]}}"
"""


def _options(test: str, parameters: Mapping[str, Any]) -> dict[str, object]:
    mode = parameters["mode"]
    if test == "cpu":
        return {"cpu-max-prime": parameters["max_prime"]}
    if test == "memory":
        return {
            "memory-block-size": parameters["buffer"],
            # This test counts its events by their volume.
            "memory-total-size": parameters["buffer"] * (parameters["events"] or 0),
            "memory-scope": "local",
            "memory-access-mode": mode[:3],
            "memory-oper": "read" if mode.endswith("rd") else "write",
        }
    return {
        "file-test-mode": mode,
        "file-num": parameters["files"],
        "file-total-size": parameters["size"],
        "file-block-size": parameters["block_size"],
        "file-fsync-freq": parameters["fsync"],
        **({"file-extra-flags": "direct"} if parameters["direct"] else {}),
    }


def _with_exact_event_rate(readings: list[Reading]) -> list[Reading]:
    """sysbench prints two decimals, and under a high `max_prime` its rate is below one."""
    values = {reading.metric.name: reading.value for reading in readings}
    if not values.get("cpu_total_time") or "cpu_events" not in values:
        return readings
    rate = values["cpu_events"] / values["cpu_total_time"]
    return [
        replace(each, value=rate, text="") if each.metric.name == "cpu_events_per_second" else each
        for each in readings
    ]


class Sysbench(Benchmark):
    name = "sysbench"
    recipe = SYSBENCH
    times_itself = True
    parser = PARSER
    threaded = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "test": {"enum": ["cpu", "fileio", "memory"], "default": "cpu"},
        "time": {"format": "duration", "default": 10.0},
        "events": {"type": "integer", "minimum": 1, "default": None},
        "max_prime": {"type": "integer", "minimum": 100, "default": _USUAL_PRIME},
        "mode": {"enum": list(_MODES), "default": "seqwr"},
        "files": {"type": "integer", "minimum": 1, "default": 128},
        "size": {"format": "size", "default": 2 * GIB},
        "block_size": {"format": "size", "default": 16 * KIB},
        "fsync": {"type": "integer", "minimum": 0, "default": 100},
        "direct": {"type": "boolean", "default": False},
        "buffer": {"format": "size", "default": 256 * MIB},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"events": 400}
    smoke_limits: ClassVar[Mapping[str, float]] = {
        "time": 1,
        "max_prime": _USUAL_PRIME,
        "files": 16,
        "size": 16 * MIB,
        "block_size": 64 * KIB,
        "buffer": MIB,
    }

    def primary(self, workload: Workload) -> str:
        direction = "read" if workload.parameters["mode"].endswith("rd") else "write"
        return {
            "cpu": "cpu_events_per_second",
            "fileio": f"fileio_{direction}_throughput",
            "memory": "memory_throughput",
        }[workload.parameters["test"]]

    def check(self, workload: Workload) -> None:
        parameters = workload.parameters
        test, buffer, block = parameters["test"], parameters["buffer"], parameters["block_size"]
        if test == "memory" and parameters["mode"] not in _MEMORY_MODES:
            raise TareError(
                f"the memory test has no mode {parameters['mode']}.",
                f"set `mode` to one of {', '.join(_MEMORY_MODES)}.",
            )
        if test == "memory" and (buffer < KIB or buffer.bit_count() != 1):
            raise TareError(
                f"sysbench cannot use a buffer of {exact_size(buffer)}.",
                "make `buffer` a power of two from 1k up, such as 256M.",
            )
        each = parameters["size"] // parameters["files"]
        if test == "fileio" and each < block:
            raise TareError(
                f"files of {exact_size(each)} are smaller than a block of {exact_size(block)}.",
                "raise `size`, or lower `files` or `block_size`.",
            )
        if test == "fileio" and parameters["direct"] and (block % _SECTOR or each % _SECTOR):
            raise TareError(
                f"direct I/O cannot move blocks of {block} bytes in files of {each} bytes.",
                "make `block_size`, and `size` divided by `files`, multiples of 512.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        parameters, seconds = workload.parameters, whole_seconds(workload)
        threads = workload.threads or node.cpus
        if parameters["test"] == "cpu":
            # Each thread finishes the event that it has begun.
            event = 5e-4 * (parameters["max_prime"] / _USUAL_PRIME) ** 1.5
            return Needs(seconds + event * max(1, threads / node.cpus))
        if parameters["test"] == "memory":
            return Needs(seconds + 1, memory=64 * MIB + threads * parameters["buffer"])
        size = parameters["size"]
        written = min(size, seconds * GIB) if parameters["mode"] == "seqwr" else size
        # The page cache counts against a job's memory.
        return Needs(seconds + written / 200e6 + parameters["files"] * 0.01, GIB, scratch=size)

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters, test = dict(workload.parameters), workload.parameters["test"]
        if setting.warm_up:
            size = parameters["files"] * parameters["block_size"]
            parameters |= {"events": workload.threads, "max_prime": _USUAL_PRIME, "size": size}
        options = {
            "threads": workload.threads,
            "time": whole_seconds(workload, setting),
            "events": parameters["events"] or 0,
            "rand-seed": 1,
            **_options(test, parameters),
        }
        arguments = [test, *(f"--{option}={value}" for option, value in options.items())]
        if test != "fileio":
            return Command(["bin/sysbench", *arguments, "run"])
        # An argument and no file, which would not be in the container's own layer.
        script = _FILEIO.format(arguments=shlex.join(arguments))
        # seqwr deletes prepared files before it starts.
        start = "create" if parameters["mode"] == "seqwr" else "prepare"
        return Command(["bin/bash", "-c", script, "fileio", start], programs=["bin/sysbench"])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        if parsed.error or parsed.test == "memory":
            return parsed
        if parsed.test == "cpu":
            return replace(parsed, readings=_with_exact_event_rate(parsed.readings))
        memory = dict(re.findall(r"^Mem(\w+): +(\d+) kB$", run["stdout"], re.M))
        if "Available" not in memory:
            return ParsedRun(error="it is cut off before the node's memory")
        for name, unused in (("used", "Available"), ("with_cache", "Free")):
            share = 100 * (1 - int(memory[unused]) / int(memory["Total"]))
            parsed.readings.append(Reading(descriptive(f"fileio_memory_{name}"), share, "%"))
        return parsed


BENCHMARK = Sysbench()
