"""What paired records tell besides their readings: when each run was, its usage, the set-up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tare.columns import COMPARISON_KEY
from tare.parse.measurements import ComparisonRecords
from tare.store import record

SERIES = ["seconds", "cpu_pct", "iowait_pct", "memory_mib"]
RUN_COLUMNS = [*COMPARISON_KEY, "block", "side", "round", "started", "seconds", "record"]
USAGE_COLUMNS = [*COMPARISON_KEY, "block", "side", "node", "host", *SERIES, "record"]
_NODE_FACTS = ["cpu", "architecture", "kernel", "privilege", "governor"]
_SOFTWARE_FACTS = ["runtime_version", "image_digest", "payload_pins", "tare"]
PROVENANCE_COLUMNS = [
    *(*COMPARISON_KEY, "block", "record", "started", "finished", "hosts", "slurm_job"),
    *(*_NODE_FACTS, "cpus", "memory_gib", *_SOFTWARE_FACTS),
]

_Row = dict[str, Any]


@dataclass(frozen=True)
class History:
    runs: pd.DataFrame
    # Of one round for each comparison: the first of its first block.
    usage: pd.DataFrame
    provenance: pd.DataFrame


def _series(run: _Row) -> Iterator[_Row]:
    for node, (host, usage) in enumerate(run.get("usage", {}).items(), 1):
        for sample in zip(
            *(usage["series"][name] for name in SERIES) if usage else (), strict=True
        ):
            yield {"node": node, "host": host, **dict(zip(SERIES, sample, strict=True))}


def _provenance(stored: record.Record) -> _Row:
    allocation = stored["allocation"]
    node = allocation["nodes"][0]
    return {
        **{name: stored[name] for name in ("started", "finished")},
        "hosts": ",".join(allocation["hosts"]),
        "slurm_job": allocation["slurm_job"],
        **{name: node.get(name) for name in _NODE_FACTS},
        "cpus": node["size"]["cpus"],
        "memory_gib": f"{node['size']['memory'] / 2**30:.1f}",
        **{name: stored["software"].get(name) for name in _SOFTWARE_FACTS},
    }


def history(records: Sequence[ComparisonRecords]) -> History:
    runs: list[_Row] = []
    usage: list[_Row] = []
    provenance: list[_Row] = []
    for given in records:
        each = given.comparison
        names = (each.site.label, each.case.benchmark_name, each.case.name, each.runtime.name)
        for index, stored in enumerate(map(record.load, given.paths)):
            key = dict(zip(COMPARISON_KEY, names, strict=True))
            key |= {"block": str(stored["spec"]["block"]), "record": stored["id"]}
            provenance.append(key | _provenance(stored))
            timed = [run for run in stored["runs"] if run["role"] == "timed"]
            for run in timed:
                which = key | {name: run[name] for name in ("side", "round", "started")}
                runs.append(which | {"seconds": run["wall_ns"] / 1e9})
                if index == 0 and run["round"] == timed[0]["round"]:
                    usage += [which | sample for sample in _series(run)]
    return History(
        pd.DataFrame(runs, columns=RUN_COLUMNS),
        pd.DataFrame(usage, columns=USAGE_COLUMNS),
        pd.DataFrame(provenance, columns=PROVENANCE_COLUMNS),
    )
