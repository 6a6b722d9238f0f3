"""A web server that serves one static page to wrk."""

import posixpath
import re
import shlex
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import find, line_with
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.servers.serving import SERVERS, served
from tare.benchmarks.suite import whole_seconds
from tare.benchmarks.tally import Tally, cost, descriptive, rate
from tare.machine import NodeSize
from tare.units import KIB, MIB

_LARGEST_PAGE = 16 * MIB
_MILLISECONDS = {"us": 1e-3, "ms": 1.0, "s": 1e3, "m": 6e4}
_LATENCIES = {"latency_mean": "Latency", "latency_p99": "99%"}


def connections(workload: Workload) -> int:
    """wrk gives each of its threads the same number, and at least one."""
    return int(max(1, workload.parameters["connections"] // workload.threads) * workload.threads)


class WebServer(Benchmark):
    recipe = SERVERS
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "connections": {"type": "integer", "minimum": 1, "maximum": 4000, "default": 100},
        "size": {"format": "size", "default": 4 * KIB},
        "time": {"format": "duration", "default": 10.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"connections": 20, "size": 64 * KIB, "time": 1}
    # The server and its modules, and its options. It runs in the folder of `server.conf`.
    programs: ClassVar[tuple[str, ...]]
    options: ClassVar[str]

    @abstractmethod
    def configuration(self, workload: Workload) -> str:
        """The text of `server.conf`, in which bash fills in `$PORT`, `$PWD` and `$prefix`."""

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return (posixpath.basename(self.programs[0]),)

    def primary(self, workload: Workload) -> str:
        return "requests"

    def check(self, workload: Workload) -> None:
        if workload.parameters["size"] > _LARGEST_PAGE:
            raise TareError("the page is larger than 16M.", "lower `size`.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        memory = (128 + 32 * (workload.threads or node.cpus)) * MIB
        memory += 256 * KIB * workload.parameters["connections"]
        return Needs(0.5 + whole_seconds(workload), memory, scratch=workload.parameters["size"])

    def command(self, workload: Workload, setting: Setting) -> Command:
        server = (
            f"prefix={shlex.quote(str(setting.prefix))}\n"
            f"cat >server.conf <<END\n{self.configuration(workload)}END\n"
            'export LD_PRELOAD="$prefix/bin/tare-unprivileged"\n'
            f"exec {self.executables(workload)[0]} {self.options}"
        )
        client = (
            f"exec wrk --threads {workload.threads} --connections {connections(workload)} "
            f"--duration {whole_seconds(workload, setting)} --timeout 30 "
            "--latency http://127.0.0.1:$PORT/page.html"
        )
        programs = [*self.programs, "bin/wrk", "bin/tare-unprivileged"]
        return served(server, client, programs, {"page.html": "x" * workload.parameters["size"]})

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text, tally = run["stdout"], Tally()
        tally.note(threads=find(r"(\d+) threads and", text))
        # wrk counts an error page as a request served.
        tally.fail_on(line_with(r"Non-2xx or 3xx|Socket errors", text))
        if not re.search(r"^Transfer/sec: .*\n", text, re.M):
            tally.cut_off("the end of wrk's report", text)
        tally.add(rate("requests"), find(r"^Requests/sec: +(\S+)", text), "1/s")
        for name, label in _LATENCIES.items():
            if found := re.search(rf"^ +{label} +([\d.]+)(us|ms|s|m)\b", text, re.M):
                kind = cost if name == "latency_mean" else descriptive
                tally.add(kind(name), f"{float(found[1]) * _MILLISECONDS[found[2]]:g}", "ms")
        return tally.finish()
