"""PyTorch's import, DataLoader, training step or all-reduce, by the slowest rank's clock."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.benchmarks.pytorch import work
from tare.benchmarks.tally import cost, rate
from tare.images.recipe import TERMINFO, Recipe
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB

_METRICS = {
    "import": cost("import_time"),
    "loader": rate("files_loaded"),
    "train": cost("training_step"),
    "allreduce": cost("allreduce"),
}
_PACKAGES = "lib/python3.*/site-packages"
_UNUSED = (*TERMINFO, f"{_PACKAGES}/torch/include", f"{_PACKAGES}/*/**/tests")
_REPORT = r"^PyTorch (\S+) took (\d+\.\d+) s for (\d\.\d+e[-+]\d+)\.$"


class Pytorch(Benchmark):
    name = "pytorch"
    recipe = Recipe("pytorch", environment="pytorch", unused=_UNUSED)
    times_itself = True
    threaded = True
    multi_rank = True
    offloads = True
    # A GPU adds up in no fixed order.
    answer_tolerance = 1e-3
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "test": {"enum": list(_METRICS), "default": "train"},
        "files": {"type": "integer", "minimum": 1, "default": 10_000},
        "epochs": {"type": "integer", "minimum": 1, "default": 10},
        "steps": {"type": "integer", "minimum": 1, "default": 100},
        "size": {"format": "size", "default": 16 * MIB},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {
        "files": 200,
        "epochs": 1,
        "steps": 3,
        "size": MIB,
    }

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("python3",)

    def needs_shared_storage(self, workload: Workload) -> bool:
        return True

    def primary(self, workload: Workload) -> str:
        return _METRICS[workload.parameters["test"]].name

    def check(self, workload: Workload) -> None:
        if workload.parameters["test"] == "allreduce" and workload.ranks < 2:
            raise TareError("all-reduce needs two ranks.", "raise `ranks_per_node` or `nodes`.")
        if workload.parameters["size"] % 4:
            raise TareError("all-reduce adds numbers of 4 bytes.", "make `size` a multiple of 4.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        given, test = workload.parameters, workload.parameters["test"]
        files = given["files"] if test == "loader" else 0
        seconds = {
            "loader": files * (given["epochs"] + 4) * 1e-4,
            "train": given["steps"] * 0.15,
            "allreduce": given["steps"] * (1e-3 + given["size"] / 2e8),
        }
        workers = (workload.threads or node.cpus) if files else 0
        memory = GIB + 2 * given["size"] + 128 * MIB * workers + KIB * files
        # Every rank imports PyTorch, perhaps from a compressed image.
        return Needs(
            10 + seconds.get(test, 0),
            memory * workload.ranks_per_node,
            scratch=MIB + 4 * KIB * files * workload.ranks,
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        given = {**workload.parameters, "gpus": setting.gpus}
        given |= {key: getattr(workload, key) for key in ("threads", "ranks", "ranks_per_node")}
        if setting.warm_up:
            given |= {key: min(given[key], most) for key, most in self.smoke_limits.items()}
        # PyTorch asks for the user's name, which not every container knows.
        variables = {"PYTHONHASHSEED": "0", "USER": "tare"}
        if workload.nodes == 1:
            # Else gloo goes by the host's name, which the sides may resolve differently.
            variables["GLOO_SOCKET_IFNAME"] = "lo"
        if given["test"] == "loader":
            # The workers' sockets lie there, and the working folder's path may be too long for one.
            variables["TMPDIR"] = "/dev/shm"
        apart = workload.ranks > 1
        return Command(
            # No packages from the home folder and no bytecode written, which only native could do.
            ["bin/python3", "-s", "-B", "../work.py" if apart else "work.py", json.dumps(given)],
            variables,
            files={"work.py": Path(work.__file__).read_text()},
            ranks_apart=apart,
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        reports = re.findall(_REPORT, run["stdout"], re.M)
        if len(reports) != 1 or not float(reports[0][1]):
            return ParsedRun(error="PyTorch did not print one time and what it computed")
        given, test = workload.parameters, workload.parameters["test"]
        version, seconds, answer = reports[0][0], *map(float, reports[0][1:])
        value, unit = {
            "import": (seconds, "s"),
            "loader": (given["files"] * given["epochs"] * workload.ranks / seconds, "1/s"),
        }.get(test, (1e3 * seconds / given["steps"], "ms"))
        return ParsedRun(
            [Reading(_METRICS[test], value, unit)],
            version=version,
            answers={"loss" if test == "train" else "sum": answer},
        )


BENCHMARK = Pytorch()
