"""The papers' parameters reach the programs, and impossible ones are refused before a run."""

from pathlib import Path

import pytest

from tare.base.errors import TareError
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Setting, Workload
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB


def command_text(name, threads=1, **given):
    benchmark = benchmark_named(name)
    defaults = {key: schema["default"] for key, schema in benchmark.parameters.items()}
    workload = Workload(defaults | given, threads=threads)
    benchmark.check(workload)
    command = benchmark.command(workload, Setting(Path("/payload"), NodeSize()))
    return " ".join([*command.argv, *command.files.values()])


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        (
            "sysbench",
            {"threads": 24, "max_prime": 40_000_000},
            ["cpu --threads=24 --time=10 ", "--cpu-max-prime=40000000 run"],
        ),
        (
            "sysbench",
            {"test": "fileio", "files": 1000, "size": 40 * GIB},
            [f"--file-test-mode=seqwr --file-num=1000 --file-total-size={40 * GIB} "],
        ),
        ("sysbench", {"time": 0.2}, ["--time=1 "]),
        ("iozone", {"size": 15 * GIB, "record_size": 16 * MIB}, ["-s 15728640k -r 16384k -i 0"]),
        ("iozone", {"access": "mmap", "operation": "stride_read"}, ["-B ", "-i 0 -i 5"]),
        ("sqlite", {"threads": 32}, ["inserts 32 2500"]),
        ("nginx", {}, ["listen 127.0.0.1:$PORT;"]),
        ("apache", {}, ["\nListen 127.0.0.1:$PORT\n"]),
        ("redis", {}, ["redis-server --bind 127.0.0.1 --port $PORT"]),
        ("sockperf", {}, ["server --ip 127.0.0.1 --port $PORT"]),
    ],
)
def test_parameters_reach_the_program(name, given, words):
    text = command_text(name, **given)
    assert all(word in text for word in words), text


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("sysbench", {"test": "memory", "mode": "rndrw"}, "no mode rndrw"),
        ("sysbench", {"test": "memory", "buffer": 3 * MIB}, "power of two"),
        ("sysbench", {"test": "fileio", "size": MIB}, "smaller than a block"),
        ("sysbench", {"test": "fileio", "direct": True, "block_size": 4000}, "multiples of 512"),
        ("iozone", {"record_size": 4000}, "multiple of 4k"),
        ("iozone", {"size": 64 * KIB}, "`record_size` is above"),
        ("iozone", {"min_size": 2 * GIB}, "`min_size` is above"),
        ("iozone", {"operation": "fread", "access": "mmap"}, "no mmap form"),
        ("iozone", {"access": "aio", "record_size": 4 * KIB}, "larger records"),
        ("sevenzip", {"dictionary": 3 * MIB}, "power of two"),
        ("nginx", {"size": GIB}, "lower `size`"),
        ("sockperf", {"size": 1}, "between 14 and"),
    ],
)
def test_impossible_parameters_are_refused(name, given, message):
    with pytest.raises(TareError, match=message):
        command_text(name, **given)
