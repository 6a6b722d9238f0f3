"""The Slurm resources of our rules, under the names that Snakemake's own Slurm plugin reads.

Tare's executor works them out itself when it submits, for the blocks that are still open.
"""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from tare.machine import NodeSize
from tare.slurm.sbatch import gres_for, placement_flags
from tare.store.site_state import SiteState
from tare.study.batches import Batch
from tare.study.requests import Request, batch_request, job_length, preflight_request
from tare.study.site import Site


def _resources(site: Site, request_for: Callable[[Any], Request]) -> dict[str, Any]:
    if not site.uses_slurm:
        return {}
    named = {
        "slurm_account": site.account,
        "slurm_partition": site.partition,
        "qos": site.qos,
        "constraint": site.constraint,
        "runtime": lambda wildcards: request_for(wildcards).minutes,
        "mem_mb": site.request_memory and (lambda wildcards: request_for(wildcards).memory_mib),
        "nodes": lambda wildcards: request_for(wildcards).nodes,
        "tasks": lambda wildcards: request_for(wildcards).tasks,
        "gres": lambda wildcards: gres_for(site, request_for(wildcards).gpus),
        "slurm_extra": lambda wildcards: shlex.join(
            placement_flags(site, request_for(wildcards).host)
        ),
    }
    # An `mpi` key, even empty, keeps the job out of `srun -n1`.
    return {"mpi": "", **{name: value for name, value in named.items() if value}}


def short_job_resources(site: Site, on_host: bool = False) -> dict[str, Any]:
    usual = preflight_request(site)
    return _resources(
        site, lambda wildcards: replace(usual, host=wildcards.host) if on_host else usual
    )


def request_of_batch(site: Site, batch: Batch) -> Request:
    return _request(batch, SiteState(site.label).node_size(), job_length(site))


@cache
def _request(batch: Batch, node: NodeSize, length: float) -> Request:
    return batch_request([block.comparison.case for block in batch.blocks], node, length)


def batch_resources(site: Site, batch: Callable[[str], Batch]) -> dict[str, Any]:
    return _resources(site, lambda wildcards: request_of_batch(site, batch(wildcards.batch)))
