"""File I/O with fio: bandwidth and latency of reads and writes, and rates of file operations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.fio.parser import PARSER
from tare.benchmarks.fio.ranks import combine_ranks
from tare.benchmarks.parsing import ParsedRun
from tare.images.recipe import TERMINFO, Recipe
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB, exact_size

_TRANSFERS = ("read", "write", "randread", "randwrite")
_FILE_OPERATIONS = ("create", "stat", "delete")
_SECTOR = 512


def _block_size(workload: Workload) -> int:
    is_random = workload.parameters["operation"].startswith("rand")
    usual = 4 * KIB if is_random else min(MIB, workload.parameters["size"])
    return int(workload.parameters["block_size"] or usual)


class Fio(Benchmark):
    name = "fio"
    recipe = Recipe("fio", environment="fio", unused=TERMINFO)
    times_itself = True
    parser = PARSER
    threaded = True
    multi_rank = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "operation": {"enum": [*_TRANSFERS, *_FILE_OPERATIONS], "default": "write"},
        "size": {"format": "size", "default": GIB},
        "block_size": {"format": "size", "default": None},
        "direct": {"type": "boolean", "default": False},
        "fsync": {"type": "integer", "minimum": 0, "default": 0},
        "files": {"type": "integer", "minimum": 100, "default": 20000},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {
        "size": 16 * MIB,
        "block_size": 4 * MIB,
        "files": 5000,
    }

    def primary(self, workload: Workload) -> str:
        operation = workload.parameters["operation"]
        if operation in _FILE_OPERATIONS:
            return f"file_{operation}"
        return f"{operation.removeprefix('rand')}_bw"

    def check(self, workload: Workload) -> None:
        size, block = workload.parameters["size"], _block_size(workload)
        if block > size:
            raise TareError(
                f"blocks of {exact_size(block)} do not fit into a size of {exact_size(size)}.",
                "lower `block_size` or raise `size`.",
            )
        if workload.parameters["direct"] and block % _SECTOR:
            raise TareError(
                f"direct I/O cannot move blocks of {block} bytes.",
                "make `block_size` a multiple of 512, such as 4k (4 kB is 4000 bytes).",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        parameters, jobs = workload.parameters, workload.threads or node.cpus
        processes = jobs * workload.ranks_per_node
        if parameters["operation"] in _FILE_OPERATIONS:
            files = parameters["files"] * processes
            return Needs(0.5 + files / 3000, 256 * MIB + 2 * KIB * files, scratch=8 * KIB * files)
        volume, block = parameters["size"] * processes, _block_size(workload)
        transfers = volume / block
        waits = transfers if parameters["direct"] or "rand" in parameters["operation"] else 0
        syncs = transfers / parameters["fsync"] if parameters["fsync"] else 0
        return Needs(
            seconds=0.5 + volume / 200e6 + waits * 2e-4 + syncs * 5e-3,
            # The page cache counts against a job's memory.
            memory=256 * MIB + block * processes + (0 if parameters["direct"] else GIB),
            scratch=volume,
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        options: dict[str, object] = {"numjobs": workload.threads, "group_reporting": 1}
        if parameters["operation"] in _FILE_OPERATIONS:
            options |= {
                "ioengine": f"file{parameters['operation']}",
                "nrfiles": parameters["files"],
                "openfiles": 1,
                # One block a file, so that fio's count of operations is a count of files.
                "filesize": "4k",
                "bs": "4k",
                "fallocate": "none",
                "create_on_open": int(parameters["operation"] == "create"),
                "create_fsync": 0,
            }
        else:
            size = parameters["size"]
            options |= {
                "ioengine": "psync",
                "rw": parameters["operation"],
                "size": max(size // 10, _block_size(workload)) if setting.warm_up else size,
                "bs": _block_size(workload),
                "direct": int(parameters["direct"]),
                "fsync": parameters["fsync"],
                # Writes count once they are stored, and reads start from a cold cache.
                "end_fsync": 1,
                "invalidate": 1,
            }
        argv = [
            *("bin/fio", "--output-format=json", "--eta=never", "--alloc-size=131072"),
            "--name=tare",
            *(f"--{option}={value}" for option, value in options.items()),
        ]
        if workload.ranks == 1:
            return Command(argv)
        reports = ["rank-*/report.json"]
        return Command([*argv, "--output=report.json"], outputs=reports, ranks_apart=True)

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        return {"numjobs": workload.threads, "ranks": workload.ranks}

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        if workload.ranks == 1:
            parsed = super().read(workload, run)
        elif reports := list(run["files"].values()):
            ranks = [Benchmark.read(self, workload, {"files": {"": text}}) for text in reports]
            parsed = combine_ranks(ranks, reports)
        else:
            return ParsedRun(error="no rank left a report")
        # There is one job, so its name adds nothing.
        return replace(parsed, readings=[replace(each, point="") for each in parsed.readings])


BENCHMARK = Fio()
