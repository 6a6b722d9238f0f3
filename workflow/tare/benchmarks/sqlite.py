"""The time for inserts that are each a transaction, by concurrent copies of SQLite's shell."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.suite import PROGRAMS, read_named_values
from tare.benchmarks.tally import cost
from tare.machine import NodeSize
from tare.units import MIB

_FEWEST = 10
_SCRIPT = """\
set -e
copies=$1 inserts=$2
sqlite() { sqlite3 -batch -bail -init /dev/null "$@"; }
for ((row = 0; row < inserts; row++)); do
    echo "INSERT INTO log VALUES ($row, $((row * 7919 % 10007)), 'entry number $row');"
done >inserts.sql
for ((copy = 0; copy < copies; copy++)); do
    sqlite $copy.db 'CREATE TABLE log (id, code, note); CREATE INDEX codes ON log (code);'
done

start=${EPOCHREALTIME/.}
for ((copy = 0; copy < copies; copy++)); do sqlite $copy.db <inserts.sql & done
wait
microseconds=$((${EPOCHREALTIME/.} - start))

for ((copy = 0; copy < copies; copy++)); do
    [[ $(sqlite $copy.db 'SELECT count(*) FROM log') == "$inserts" ]]
done
echo "elapsed ${microseconds}e-6 s"
"""


class Sqlite(Benchmark):
    name = "sqlite"
    recipe = PROGRAMS
    times_itself = True
    threaded = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "inserts": {"type": "integer", "minimum": _FEWEST, "default": 2500},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"inserts": 50}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("sqlite3",)

    def primary(self, workload: Workload) -> str:
        return "elapsed"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        inserts, copies = workload.parameters["inserts"], workload.threads or node.cpus
        # A transaction waits for the disk several times, and copies share some of those waits.
        seconds = 0.2 + inserts * 5e-3 * copies**0.5
        return Needs(seconds, (64 + 8 * copies) * MIB, scratch=(copies + 1) * (MIB + 100 * inserts))

    def command(self, workload: Workload, setting: Setting) -> Command:
        inserts = _FEWEST if setting.warm_up else workload.parameters["inserts"]
        return Command(
            # An argument and no file, which would not be in the container's own layer.
            ["bin/bash", "-c", _SCRIPT, "inserts", str(workload.threads), str(inserts)],
            programs=["bin/sqlite3"],
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        return read_named_values(run["stdout"], ["elapsed"], cost, "s")


BENCHMARK = Sqlite()
