"""What a job asks `sbatch` for, and what its refusals mean."""

import re

from tare.base.errors import TareError
from tare.base.subprocesses import require, run
from tare.study.requests import Request
from tare.study.site import Site

SLURM_REMEDY = "run this on a cluster's login node, or leave out --profile slurm."
_ANSWER_SECONDS = 120
_SCRIPT = "#!/bin/sh\ntrue\n"
_OUTAGE = (
    r"Unable to contact slurm controller|Socket timed out|Zero Bytes were|Connection re(set|fused)"
    r"|Resource temporarily unavailable|in standby|gave no answer|Transport endpoint"
)
_SUBMIT_LIMIT = r"MaxSubmit|GrpSubmit|job queue full|temporarily unable to accept"
# The first that matches is the remedy. Slurm's general words on policy come after the reason.
_REMEDIES = {
    r"time limit is|MaxWall": "choose a `partition` with a longer limit, or shrink the case.",
    r"unrecognized option|invalid option": "correct `sbatch_flags` in config/site.yaml.",
    r"gres|gpu|generic resource": "set `gres` in config/site.yaml, or correct the case's `gpus`.",
    r"licen[sc]e|comment|wckey": "add what it names to `sbatch_flags` in config/site.yaml.",
    r"memory|--mem": "set `request_memory: false` in config/site.yaml, or lower `memory`.",
    r"account\b": "set `account` in config/site.yaml to one of yours (sacctmgr show user -s).",
    r"partition": "set `partition` in config/site.yaml to one that `sinfo` lists.",
    r"invalid qos": "correct `qos` in config/site.yaml.",
    r"reservation": "correct `reservation` in config/site.yaml.",
    r"feature": "correct `constraint` in config/site.yaml.",
    r"node name": "correct `exclude` in config/site.yaml.",
    r"node (config|count)|processors": "ask for fewer nodes, threads, `gpus` or `memory`, or "
    "choose another `partition`.",
    r"": "add what the site demands to `sbatch_flags` in config/site.yaml.",
}


class NotNow(TareError):
    """A refusal that passes with time."""


class Outage(NotNow):
    pass


class SubmitLimit(NotNow):
    pass


def refused(words: str) -> TareError:
    """The error that Slurm's own words stand for."""
    if re.search(_OUTAGE, words, re.I):
        remedy = "Slurm's controller does not answer; try `scontrol ping`, or ask the admin."
        return Outage(words, remedy)
    if re.search(_SUBMIT_LIMIT, words, re.I):
        return SubmitLimit(words, "wait for your other jobs to end.")
    return TareError(
        words, next(r for sign, r in _REMEDIES.items() if re.search(sign, words, re.I))
    )


def gres_for(site: Site, gpus: int) -> str:
    """The site's own, with the count of GPUs that the case asks for. Their type stays."""
    items = site.gres.split(",") if site.gres else []
    if gpus:
        named = [item for item in items if item.split(":")[0] == "gpu"]
        kind = re.sub(r":\d+$", "", named[0]) if named else "gpu"
        items = [*(item for item in items if item not in named), f"{kind}:{gpus}"]
    return ",".join(items)


def placement_flags(site: Site, host: str = "") -> list[str]:
    """The flags for which Snakemake's own Slurm plugin has no resource."""
    named = {
        "reservation": site.reservation,
        "nodelist": host,
        "exclude": "" if host else ",".join(site.exclude),
        "hint": {None: "", True: "multithread", False: "nomultithread"}[site.smt],
    }
    flags = [f"--{name}={value}" for name, value in named.items() if value]
    # Of two flags the later one holds, so the site's come last.
    return ["--exclusive", *flags, *site.sbatch_flags]


def sbatch_flags(site: Site, request: Request) -> list[str]:
    named = {
        "account": site.account,
        "partition": site.partition,
        "qos": site.qos,
        "constraint": site.constraint,
        "time": request.minutes,
        "nodes": request.nodes,
        "ntasks": request.tasks,
        "cpus-per-task": request.cpus_per_task,
        "mem": site.request_memory and request.memory_mib,
        "gres": gres_for(site, request.gpus),
    }
    flags = [f"--{name}={value}" for name, value in named.items() if value]
    return [*flags, *placement_flags(site, request.host)]


def refusal(site: Site, request: Request, what: str, *more: str) -> TareError | None:
    """Why Slurm would not take this job. Submits nothing."""
    flags, sbatch = sbatch_flags(site, request), require("sbatch", SLURM_REMEDY)
    try:
        run([sbatch, "--test-only", *flags, *more], stdin=_SCRIPT, timeout=_ANSWER_SECONDS)
    except TareError as error:
        known = refused(error.cause)
        cause = f"Slurm would refuse {what} ({' '.join(flags)}): {known.cause}"
        return type(known)(cause, known.remedy)
    return None
