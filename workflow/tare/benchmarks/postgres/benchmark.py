"""Transactions per second that a PostgreSQL server completes for pgbench."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import find
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.servers.serving import SERVERS, served
from tare.benchmarks.suite import whole_seconds
from tare.benchmarks.tally import Tally, cost, rate
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize
from tare.units import GIB, MIB

_SERVE = next(each for each in SERVERS.programs if each.source.stem == "serve")
_SOMEONE = Program(
    Path(__file__).with_name("someone.c"), ("-shared", "-fPIC", "-Wl,-rpath,$ORIGIN/../lib")
)
_SCRIPTS = {"write": "tpcb-like", "read": "select-only"}
# Anyone on the node can reach the port, so each run makes up a password.
_SERVER = """\
(umask 077 && echo "$SRANDOM$SRANDOM$SRANDOM$SRANDOM" >password)
export LD_PRELOAD={preload}
initdb --pgdata=data --no-sync --no-locale --auth=scram-sha-256 --pwfile=password >/dev/null
exec postgres -D data -p $PORT -h 127.0.0.1 -k '' -N {connections} \\
  -c dynamic_shared_memory_type=mmap -c log_min_messages=fatal"""
_CLIENT = """\
export PGHOST=127.0.0.1 PGPORT=$PORT PGUSER=tare PGDATABASE=postgres PGPASSWORD=$(<password)
export PGSSLMODE=disable PGGSSENCMODE=disable
until pg_isready --quiet; do sleep 0.05; done
pgbench --initialize --quiet --scale={scale}
exec pgbench --no-vacuum --random-seed=1 --builtin={script} --time={seconds} \\
  --client={clients} --jobs={jobs}"""
# Files of the run would not be in the container's own layer, so the scripts come as arguments.
_START = 'printf %s "$1" >server.sh; printf %s "$2" >client.sh; shift 2; exec "$@"'
_PROGRAMS = ("bin/tare-serve", "bin/initdb", "bin/postgres", "bin/pgbench", "bin/tare-someone")


class Postgres(Benchmark):
    name = "postgres"
    recipe = Recipe("postgres", environment="postgres", programs=(_SERVE, _SOMEONE))
    threaded = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "load": {"enum": list(_SCRIPTS), "default": "write"},
        "clients": {"type": "integer", "minimum": 1, "maximum": 500, "default": 16},
        # In 100,000 rows.
        "scale": {"type": "integer", "minimum": 1, "maximum": 10_000, "default": 16},
        "time": {"format": "duration", "default": 10.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"clients": 2, "scale": 1, "time": 1}

    def primary(self, workload: Workload) -> str:
        return "transactions"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        scale, clients = workload.parameters["scale"], workload.parameters["clients"]
        # The write-ahead log may take a gigabyte.
        space = GIB + 32 * MIB * scale
        return Needs(3 + 0.3 * scale + whole_seconds(workload), space + 8 * MIB * clients, space)

    def command(self, workload: Workload, setting: Setting) -> Command:
        given = workload.parameters
        preload = shlex.quote(str(setting.prefix / "bin/tare-someone"))
        server = _SERVER.format(preload=preload, connections=given["clients"] + 10)
        client = _CLIENT.format(
            scale=1 if setting.warm_up else given["scale"],
            script=_SCRIPTS[given["load"]],
            seconds=whole_seconds(workload, setting),
            clients=given["clients"],
            jobs=min(given["clients"], workload.threads),
        )
        pair = served(server, client, _PROGRAMS)
        scripts = (pair.files[name] for name in pair.argv[2:])
        serve = [str(setting.prefix / pair.argv[0]), *pair.argv[1:]]
        return replace(pair, argv=["bin/bash", "-c", _START, self.name, *scripts, *serve], files={})

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text = run["stdout"]
        tally = Tally(find(r"^pgbench \(([\d.]+)", text))
        if not (speed := find(r"^tps = (\S+) \(without initial connection time\)", text)):
            tally.cut_off("pgbench's rate", text)
        elif (failed := find(r"^number of failed transactions: (\d+)", text)) != "0":
            tally.fail(f"{failed or 'an unknown number of'} transactions failed")
        else:
            tally.add(rate("transactions"), speed, "1/s")
            tally.add(cost("latency"), find(r"^latency average = (\S+) ms", text), "ms")
        return tally.finish()


BENCHMARK = Postgres()
