"""What a block's record tells besides its readings: when each run was, its usage, the set-up."""

from collections.abc import Iterator

from tare.analysis.rows.rows import Row
from tare.records.shapes import Paired

SERIES = ["seconds", "cpu_pct", "iowait_pct", "memory_mib"]
NODE_FACTS = ["cpu", "architecture", "kernel", "privilege", "governor"]
SOFTWARE_FACTS = ["runtime_version", "image_digest", "payload_pins", "tare"]


def run_rows(stored: Paired) -> Iterator[Row]:
    for run in stored.timed_runs:
        when = {"round": run["round"], "started": run["started"]}
        yield {"side": run["side"], **when, "seconds": run["wall_ns"] / 1e9}


def usage_rows(stored: Paired) -> Iterator[Row]:
    """Of the first whole pair."""
    for run in [run for run in stored.runs if "usage" in run][:2]:
        for node, (host, usage) in enumerate(run.get("usage", {}).items(), 1):
            where = {"side": run["side"], "node": node, "host": host}
            series = (usage["series"][name] for name in SERIES) if usage else ()
            for sample in zip(*series, strict=True):
                yield where | dict(zip(SERIES, sample, strict=True))


def provenance_row(stored: Paired) -> Row:
    allocation, node = stored.allocation, stored.allocation.nodes[0]
    return {
        "started": stored.started,
        "finished": stored.finished,
        "hosts": ",".join(allocation.hosts),
        "slurm_job": allocation.slurm_job,
        **{name: getattr(node, name) for name in NODE_FACTS},
        "cpus": node.size.cpus,
        "memory_gib": f"{node.size.memory / 2**30:.1f}",
        **{name: getattr(stored.software, name) for name in SOFTWARE_FACTS},
    }
