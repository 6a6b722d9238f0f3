"""HPC Challenge: HPL, DGEMM, FFT, STREAM, RandomAccess, PTRANS, and latency and bandwidth."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Setting, Workload
from tare.benchmarks.hpcc.parser import PARSER
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import MIB

_WARM_UP_ORDER = 500


def _order(workload: Workload, node: NodeSize) -> int:
    """The matrix's order: the largest whole number of blocks within the share of memory."""
    parameters = workload.parameters
    if parameters["order"]:
        return int(parameters["order"])
    elements = parameters["memory_share"] / 100 * node.memory * workload.nodes / 8
    return int(max(1, math.isqrt(int(elements)) // parameters["block"]) * parameters["block"])


def _grid(workload: Workload) -> tuple[int, int]:
    ranks = workload.ranks
    squarest = max(rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0)
    rows = workload.parameters["grid_rows"] or squarest
    return rows, ranks // rows


def _input_file(order: int, block: int, rows: int, columns: int) -> str:
    """hpccinf.txt is read by position: each line starts with its value."""
    lines = (
        *("Input for HPC Challenge", "Written by Tare", "HPL.out unused name", "8 output device"),
        *("1 count of orders", f"{order} order", "1 count of blocks", f"{block} block"),
        *("0 row-major ranks", "1 count of grids", f"{rows} rows", f"{columns} columns"),
        "16.0 residual threshold",
        *("1 count", "2 right-looking panels", "1 count", "4 recursion stop"),
        *("1 count", "2 panels in recursion", "1 count", "1 Crout recursion"),
        *("1 count", "1 modified ring broadcast", "1 count", "1 look-ahead depth"),
        *("2 mixed swapping", "64 swapping threshold", "0 L1 transposed", "0 U transposed"),
        *("1 equilibration", "8 alignment in doubles", "### PTRANS follows ###"),
        *("0 further orders", "0 none", "0 further blocks", "0 none"),
    )
    return "\n".join(lines) + "\n"


class Hpcc(Benchmark):
    name = "hpcc"
    recipe = Recipe("hpcc", environment="hpcc")
    times_itself = True
    parser = PARSER
    threaded = True
    multi_rank = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "memory_share": {"format": "percent", "default": 70.0},
        "order": {"type": "integer", "minimum": 200, "default": None},
        "block": {"type": "integer", "minimum": 8, "maximum": 2048, "default": 192},
        "grid_rows": {"type": "integer", "minimum": 1, "default": None},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"order": 600, "grid_rows": None}

    def pmi(self, workload: Workload) -> str:
        return "pmix"

    def primary(self, workload: Workload) -> str:
        return "HPL_Tflops"

    def check(self, workload: Workload) -> None:
        if workload.ranks % (rows := workload.parameters["grid_rows"] or 1):
            raise TareError(
                f"{workload.ranks} ranks make no grid of {rows} rows.",
                "make `grid_rows` a divisor of the ranks, or leave it out.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        order = _order(workload, node)
        cores = workload.ranks * min(workload.threads or node.cpus, node.cpus)
        matrix = 8 * order**2
        # HPL at 10 Gflop/s a core; the other tests take time in proportion to the memory.
        seconds = 3 + 2 / 3 * order**3 / (10e9 * cores) + matrix / workload.ranks / 4e6
        per_node = int(1.1 * matrix / workload.nodes) + 256 * MIB * workload.ranks_per_node
        return Needs(seconds, memory=per_node)

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        # Its threads are those of the BLAS, which its output does not count.
        return {"ranks": workload.ranks, "grid_rows": _grid(workload)[0]}

    def command(self, workload: Workload, setting: Setting) -> Command:
        order = _order(workload, setting.node)
        if setting.warm_up:
            order = min(order, _WARM_UP_ORDER * math.isqrt(workload.ranks))
        return Command(
            ["bin/hpcc"],
            environment={"OPENBLAS_NUM_THREADS": str(workload.threads)},
            files={
                "hpccinf.txt": _input_file(order, workload.parameters["block"], *_grid(workload))
            },
            outputs=["hpccoutf.txt"],
        )


BENCHMARK = Hpcc()
