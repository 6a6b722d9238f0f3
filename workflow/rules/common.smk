import re
import shlex
import sys

from tare import layout
from tare.flow.session import Session
from tare.images.recipe import tool_prefix
from tare.study.trial import trial_image
from tare.store.site_state import SiteState
from tare.study.requests import preflight_request, site_resources

session = Session.of(workflow, config)
plan, call, queue, site = session.plan, session.call, session.queue, session.plan.site

LOGS = call.folder / "logs"
ENVIRONMENT = "../envs/jobs.yaml"
STUDY = layout.RESULTS / "{study}"


wildcard_constraints:
    study=re.escape(plan.study),
    case="[^/]+",
    runtime="[^/]+",
    block=r"\d+",
    image="[^/]+",


def python(module, arguments):
    """With `exec`, a job is Snakemake's own child, and so learns of its death."""
    return f"exec {shlex.quote(sys.executable)} -m tare.{module} {arguments} 2>{{log:q}}"


def job(arguments):
    return python("flow.jobs", arguments)


def image_files(image):
    return [image.root_filesystem, image.oci_archive, image.description]


def node_resources():
    """The site's Slurm settings. An `mpi` key, even empty, keeps the job out of `srun -n1`."""
    return {**site_resources(site), "mpi": ""} if site.uses_slurm else {}


def whole_machine():
    """Locally, asking for every core keeps all other rules off the machine."""
    return 1 if site.uses_slurm else workflow.resource_settings.cores or 1


def staged_hosts(wildcards):
    hosts = SiteState(site.label).staged_hosts() if site.uses_slurm else []
    return [str(call.folder / "cleared" / host) for host in hosts]
