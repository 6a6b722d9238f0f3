"""RSA signatures made and verified per second, by `openssl speed`."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import line_with
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.suite import SYSBENCH, whole_seconds
from tare.benchmarks.tally import Tally, rate
from tare.machine import NodeSize
from tare.units import MIB

# Else the native side would read the host's configuration.
_ENVIRONMENT = {"OPENSSL_CONF": "/dev/null"}


class OpenSsl(Benchmark):
    name = "openssl"
    recipe = SYSBENCH
    times_itself = True
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "algorithm": {"enum": ["rsa2048", "rsa3072", "rsa4096"], "default": "rsa4096"},
        "time": {"format": "duration", "default": 10.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"time": 1}

    def primary(self, workload: Workload) -> str:
        return "sign"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        memory = (64 + 8 * (workload.threads or node.cpus)) * MIB
        return Needs(0.2 + 2 * whole_seconds(workload), memory)

    def command(self, workload: Workload, setting: Setting) -> Command:
        if setting.warm_up:
            return Command(["bin/openssl", "genrsa", "-out", "/dev/null", "1024"], _ENVIRONMENT)
        options = ["-seconds", str(whole_seconds(workload)), "-multi", str(workload.threads)]
        return Command(
            ["bin/openssl", "speed", "-mr", "-elapsed", *options, workload.parameters["algorithm"]],
            _ENVIRONMENT,
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text, tally = run["stdout"], Tally()
        tally.fail_on(line_with(r"(?i)\b(error|failure)\b", run["stderr"]))
        # The sum is printed even if a process died.
        if (reports := len(re.findall(r"^Got: \+F2:", text, re.M))) != workload.threads:
            tally.fail(f"{reports} of {workload.threads} processes reported")
        if found := re.search(r"^\+F2:\d+:\d+:([^:]+):([^:]+?)\n", text, re.M):
            tally.add(rate("sign"), found[1], "1/s")
            tally.add(rate("verify"), found[2], "1/s")
        else:
            tally.cut_off("the sum of its processes", text)
        return tally.finish()


BENCHMARK = OpenSsl()
