"""Message rate and latency of sockets over loopback, with sockperf."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import find, line_with, plain
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.servers.serving import SERVERS, served
from tare.benchmarks.suite import whole_seconds
from tare.benchmarks.tally import Tally, cost, descriptive, rate
from tare.machine import NodeSize
from tare.units import MIB

_LEAST_SIZE, _MOST_SIZE = 14, 65_506


class Sockperf(Benchmark):
    name = "sockperf"
    recipe = SERVERS
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "test": {"enum": ["ping-pong", "under-load", "throughput"], "default": "ping-pong"},
        "protocol": {"enum": ["udp", "tcp"], "default": "udp"},
        "size": {"format": "size", "default": _LEAST_SIZE},
        "time": {"format": "duration", "default": 5.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"time": 1}

    def primary(self, workload: Workload) -> str:
        return "messages" if workload.parameters["test"] == "throughput" else "latency"

    def check(self, workload: Workload) -> None:
        if not _LEAST_SIZE <= workload.parameters["size"] <= _MOST_SIZE:
            raise TareError(
                f"sockperf cannot send messages of {workload.parameters['size']} bytes.",
                f"set `size` between {_LEAST_SIZE} and {_MOST_SIZE}.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        seconds = whole_seconds(workload)
        # It keeps two time stamps for each message that it might send.
        return Needs(2.5 + seconds, (128 + 16 * seconds) * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        protocol = parameters["protocol"]
        both = "--ip 127.0.0.1 --port $PORT"
        both += " --tcp --uc-reuseaddr" if protocol == "tcp" else ""
        test = f"{parameters['test']} {both} -m {parameters['size']} -t {whole_seconds(workload)}"
        return served(
            f"exec sockperf server {both}",
            # Each test begins with two seconds of waiting and a warm-up of its own.
            "exec true" if setting.warm_up else f"exec sockperf {test}",
            ["bin/sockperf"],
            protocol=protocol,
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text = plain(run["stdout"])
        tally = Tally(find(r"== version #(\S+)", text))
        tally.fail_on(line_with(r"ERROR|No messages were received|No valid observations", text))
        if workload.parameters["test"] == "throughput":
            is_whole = find(r"(BandWidth) is .* Mbps\)\n", text)
            messages = find(r"Message Rate is (\S+) \[msg/sec\]", text)
            results = [(rate("messages"), messages, "1/s")]
        else:
            is_whole = find(r"<MIN> observation = +(\S+)\n", text)
            results = [
                (cost("latency"), find(r"Summary: Latency is (\S+) usec", text), "us"),
                (cost("latency_median"), find(r"percentile 50\.000 = +(\S+)", text), "us"),
                (descriptive("latency_p99"), find(r"percentile 99\.000 = +(\S+)", text), "us"),
            ]
        if not is_whole:
            tally.cut_off("the end of its report", text)
        for result in results:
            tally.add(*result)
        return tally.finish()


BENCHMARK = Sockperf()
