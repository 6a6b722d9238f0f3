"""Parallel reads and writes with IOR, which the site supplies."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.ior.parser import PARSER
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB, MIB


def _is_direct(workload: Workload) -> bool:
    """Reordering defeats the page cache only if there is another node to read from."""
    chosen = workload.parameters["direct"]
    return bool(workload.nodes == 1 if chosen is None else chosen)


class Ior(Benchmark):
    name = "ior"
    recipe = Recipe("ior")
    parser = PARSER
    multi_rank = True
    must_be_supplied = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "transfer_size": {"format": "size", "default": MIB},
        "block_size": {"format": "size", "default": 16 * MIB},
        "segments": {"type": "integer", "minimum": 1, "default": 16},
        "api": {"enum": ["POSIX", "MPIIO"], "default": "POSIX"},
        "file_per_rank": {"type": "boolean", "default": False},
        "fsync": {"type": "boolean", "default": True},
        "reorder": {"type": "boolean", "default": True},
        "direct": {"type": "boolean", "default": None},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {
        "transfer_size": MIB,
        "block_size": 4 * MIB,
        "segments": 2,
    }

    def pmi(self, workload: Workload) -> str:
        return "pmix"

    def primary(self, workload: Workload) -> str:
        return "write_bw"

    def check(self, workload: Workload) -> None:
        if workload.parameters["block_size"] % workload.parameters["transfer_size"]:
            raise TareError("a block must hold whole transfers.", "change `block_size`.")

    def needs_shared_storage(self, workload: Workload) -> bool:
        return bool(workload.parameters["reorder"] or not workload.parameters["file_per_rank"])

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        each = workload.parameters["block_size"] * workload.parameters["segments"]
        return Needs(
            seconds=2 + 2 * each * workload.ranks / 20e6,
            memory=GIB + 256 * MIB * workload.ranks_per_node,
            scratch=each * workload.ranks_per_node,
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        switches = {
            "-F": parameters["file_per_rank"],
            "-e": parameters["fsync"],
            "-C": parameters["reorder"],
            "--posix.odirect": _is_direct(workload) and parameters["api"] == "POSIX",
        }
        return Command(
            [
                *("bin/ior", "-w", "-r", "-o", "./ior-data", "-a", parameters["api"]),
                *("-t", str(parameters["transfer_size"]), "-b", str(parameters["block_size"])),
                *("-s", str(1 if setting.warm_up else parameters["segments"])),
                *(switch for switch, is_on in switches.items() if is_on),
            ]
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        # With one repetition, its row and the summary's mean, least and most all say the same.
        by_name: dict[str, Reading] = {}
        for reading in parsed.readings:
            if not reading.metric.name.endswith("_stddev"):
                by_name.setdefault(reading.metric.name, replace(reading, point=""))
        return replace(parsed, readings=list(by_name.values()))


BENCHMARK = Ior()
