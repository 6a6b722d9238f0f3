"""Our rules' resources, under the names that Snakemake's Slurm plugin reads."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tare.run.slurm.sbatch import gres_for, placement_flags
from tare.study.requests import Request
from tare.study.site import Site

# The plugin puts its own flags last. Where the site's `sbatch_flags` has one, ours stays out.
_FLAGS = {
    "runtime": r"-t.*|--time(=.*)?",
    "mem_mb": r"--mem(-per-\w+)?(=.*)?",
    "qos": r"-q.*|--qos(=.*)?",
    "constraint": r"-C.*|--constraint(=.*)?",
    "nodes": r"-N.*|--nodes(=.*)?",
    "gres": r"--gres(=.*)?",
}


def _at_site(site: Site) -> dict[str, Any]:
    named = {"slurm_account": site.account, "slurm_partition": site.partition, "qos": site.qos}
    return {name: value for name, value in named.items() if value}


def rule_resources(site: Site, request_for: Callable[[Any], Request]) -> dict[str, Any]:
    """`request_for` takes a job's wildcards."""
    if not site.uses_slurm:
        return {}
    of_request: dict[str, Callable[[Request], object]] = {
        "runtime": lambda request: request.minutes,
        # Else Snakemake would ask for its default.
        "mem_mb": lambda request: request.memory_mib if site.request_memory else 0,
        "nodes": lambda request: request.nodes,
        "tasks": lambda request: request.tasks,
        # With this key the job runs outside `srun -n1`. With a value, `tasks` counts beside GPUs.
        "mpi": lambda request: "srun" if request.tasks > 1 else "",
        "gres": lambda request: gres_for(site, request.gpus),
        "slurm_extra": lambda request: shlex.join(placement_flags(site, request.host)),
    }

    def for_job(value_of: Callable[[Request], object]) -> Callable[[Any], object]:
        return lambda wildcards: value_of(request_for(wildcards))

    fixed = {**_at_site(site), **({"constraint": site.constraint} if site.constraint else {})}
    return {**fixed, "tasks_per_gpu": 0, **{key: for_job(of) for key, of in of_request.items()}}


class _Resources(dict[str, Any]):
    __getattr__ = dict.get


class JobAtSite:
    """A Snakemake job of any rule, as the plugin is to see it under the site's queue rules."""

    def __init__(self, job: Any, site: Site, name: str, own_log: Path | None) -> None:
        self.job, self.is_tares = job, own_log is not None
        self.resources = _Resources({**_at_site(site), **dict(job.resources.items())})
        flags = [f"--job-name={name}", "--no-requeue"]
        if own_log:
            flags += [f"--output={str(own_log).replace('%', '%%')}", "--open-mode=append"]
        # The plugin takes only one, and a site may demand several.
        if "," in self.resources.get("gres", ""):
            flags.append(f"--gres={self.resources.pop('gres')}")
        extra = shlex.split(self.resources.pop("slurm_extra", ""))
        has_sites = extra[len(extra) - len(site.sbatch_flags) :] == list(site.sbatch_flags)
        flags += extra if has_sites else [*site.sbatch_flags, *extra]
        for key, pattern in _FLAGS.items():
            if any(re.fullmatch(pattern, flag) for flag in flags):
                self.resources.pop(key, None)
        if not site.request_memory:
            self.resources.pop("mem_mb", None)
        self.flags = shlex.join(flags)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.job, name)
