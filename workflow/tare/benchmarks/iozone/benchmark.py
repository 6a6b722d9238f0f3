"""IOzone's file operations, at one file and record size or over a table of them."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Setting, Workload
from tare.benchmarks.iozone.parser import PARSER, TESTS
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB, exact_size

_ACCESS = {"buffered": (), "direct": ("-I",), "mmap": ("-B",), "aio": ("-H", "4")}
# Debian's build has no pwritev and preadv, and stdio and pread have no mmap or aio form.
_BUFFERED_TESTS = ("0", "1", "2", "3", "4", "5", "6", "7", "9", "10")
_OTHER_TESTS = _BUFFERED_TESTS[:6]
_NUMBERS = {name: number for number in _BUFFERED_TESTS for name in TESTS[number]}
_SIZES = ("size", "record_size", "min_size", "min_record_size")
_LEAST_SIZE = 4 * KIB
# Debian's build prints a line for each asynchronous request, and records keep all output.
_MOST_AIO_RECORDS = 4096


def _tests(workload: Workload) -> tuple[str, ...]:
    return _BUFFERED_TESTS if workload.parameters["access"] == "buffered" else _OTHER_TESTS


def _chosen_tests(workload: Workload) -> tuple[str, ...]:
    operation = workload.parameters["operation"]
    # The first test writes the file that the others need.
    return _tests(workload) if operation == "all" else tuple({"0": 0, _NUMBERS[operation]: 0})


def _doublings(parameters: Mapping[str, Any], name: str) -> list[int]:
    least, most = parameters[f"min_{name}"] or parameters[name], parameters[name]
    return [least << step for step in range((most // least).bit_length())]


def _table(workload: Workload) -> list[tuple[int, int]]:
    sizes, records = (_doublings(workload.parameters, name) for name in ("size", "record_size"))
    return [(size, record) for size in sizes for record in records if record <= size]


class Iozone(Benchmark):
    name = "iozone"
    recipe = Recipe("iozone", environment="iozone")
    times_itself = True
    parser = PARSER
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "operation": {"enum": ["all", *_NUMBERS], "default": "all"},
        "access": {"enum": list(_ACCESS), "default": "buffered"},
        "size": {"format": "size", "default": GIB},
        "record_size": {"format": "size", "default": MIB},
        "min_size": {"format": "size", "default": None},
        "min_record_size": {"format": "size", "default": None},
        "flush": {"type": "boolean", "default": False},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {
        "size": 2 * MIB,
        "min_size": MIB,
        "record_size": 128 * KIB,
        "min_record_size": 64 * KIB,
    }

    def primary(self, workload: Workload) -> str:
        operation: str = workload.parameters["operation"]
        return "write" if operation == "all" else operation

    def check(self, workload: Workload) -> None:
        parameters = workload.parameters
        for name in _SIZES:
            if (size := parameters[name]) is not None and (not size or size % _LEAST_SIZE):
                raise TareError(
                    f"IOzone cannot use a `{name}` of {size} bytes.",
                    "give a multiple of 4k (4 kB is 4000 bytes).",
                )
        for small, large in (
            ("min_size", "size"),
            ("min_record_size", "record_size"),
            ("record_size", "size"),
        ):
            if (parameters[small] or 0) > parameters[large]:
                raise TareError(
                    f"`{small}` is above the `{large}` of {exact_size(parameters[large])}.",
                    f"lower `{small}` or raise `{large}`.",
                )
        if not set(_chosen_tests(workload)) <= set(_tests(workload)):
            raise TareError(
                f"{parameters['operation']} has no {parameters['access']} form.",
                "set `access: buffered`, or choose another `operation`.",
            )
        records = sum(size // record for size, record in _table(workload))
        if not records:
            raise TareError("no record size fits a file size.", "lower `min_record_size`.")
        if parameters["access"] == "aio" and records > _MOST_AIO_RECORDS:
            raise TareError(
                f"with aio, IOzone would print a line for each of {records} records in each test.",
                f"use larger records or smaller files, up to {_MOST_AIO_RECORDS} records in all.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        parameters = workload.parameters
        passes = sum(len(TESTS[number]) for number in _chosen_tests(workload))
        wait = 2e-4 if parameters["access"] == "direct" else 5e-6
        seconds = sum(size / 300e6 + size / record * wait for size, record in _table(workload))
        # The page cache counts against a job's memory.
        memory = GIB + 8 * parameters["record_size"]
        return Needs(0.2 + passes * seconds, memory, scratch=parameters["size"])

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters, tests = workload.parameters, _chosen_tests(workload)
        table = [(MIB, 64 * KIB)] if setting.warm_up else _table(workload)
        argv = ["bin/iozone", *_ACCESS[parameters["access"]]]
        for flag, sizes in zip(("-s", "-r"), zip(*table, strict=True), strict=True):
            argv += [word for size in sorted(set(sizes)) for word in (flag, f"{size // KIB}k")]
        argv += [word for number in tests for word in ("-i", number)]
        if {"9", "10"} & set(tests):
            argv.append("-E")
        if parameters["flush"]:
            argv.append("-e")
        return Command(argv)


BENCHMARK = Iozone()
