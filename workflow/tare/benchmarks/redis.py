"""SET and GET requests per second that Redis answers to redis-benchmark."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import line_with
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.servers.serving import SERVERS, served
from tare.benchmarks.tally import Tally, cost, rate
from tare.machine import NodeSize
from tare.units import MIB

_FEWEST = 1000


class Redis(Benchmark):
    name = "redis"
    recipe = SERVERS
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "requests": {"type": "integer", "minimum": _FEWEST, "default": 500_000},
        "connections": {"type": "integer", "minimum": 1, "maximum": 4000, "default": 50},
        "pipeline": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 1},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"requests": 10_000, "connections": 50}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("redis-server",)

    def primary(self, workload: Workload) -> str:
        return "get"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        each = 1e-6 + 1.5e-5 / workload.parameters["pipeline"]
        return Needs(0.5 + 2 * workload.parameters["requests"] * each, 256 * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        requests = _FEWEST if setting.warm_up else parameters["requests"]
        return served(
            "exec redis-server --bind 127.0.0.1 --port $PORT --save '' --loglevel warning",
            f"exec redis-benchmark -h 127.0.0.1 -p $PORT --csv -t set,get -n {requests} "
            f"-c {parameters['connections']} -P {parameters['pipeline']}",
            ["bin/redis-server", "bin/redis-benchmark"],
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text, tally = run["stdout"], Tally()
        tally.fail_on(line_with(r"^Error", text + run["stderr"]))
        for name in ("get", "set"):
            if found := re.search(rf'^"{name.upper()}","(.*?)","(.*?)",.*"\n', text, re.M):
                tally.add(rate(name), found[1], "1/s")
                tally.add(cost(f"{name}_latency"), found[2], "ms")
            else:
                tally.cut_off(f"its result for {name.upper()}", text)
        return tally.finish()


BENCHMARK = Redis()
