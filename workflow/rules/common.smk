import re

from tare import layout
from tare.run import builds, targets
from tare.run.node_work import job_command, short_request
from tare.run.parts import PARSED, TABLES
from tare.run.session import Session, plain_errors
from tare.run.slurm.resources import rule_resources
from tare.study.claim_spec import CLAIM_FIGURE

session = Session.of(workflow, config)
plan, call, drawn_from = session.plan, session.call, session.drawn_from

ENVIRONMENT = "../envs/jobs.yaml"
STUDY = layout.RESULTS / "{study}"
CASE = STUDY / "cases/{site}/{case}"
IMAGE = layout.IMAGES / "{image}"
LOGS = STUDY / "logs"
EXPLANATION = [STUDY / name for name in targets.explanation_files(plan)]
CLAIMS = [STUDY / name for name in targets.claim_files(plan)]
# Snakemake cuts this down to the cores that there are, so nothing else runs here meanwhile.
ALL_CORES = 2**16
WHOLE_NODE = 1 if plan.site.uses_slurm else ALL_CORES


wildcard_constraints:
    study=re.escape(plan.study),
    site="[^/]+",
    case="[^/]+",
    runtime="[^/]+",
    image="[^/]+",


def job(name, arguments="", first="", logged=">>{log:q} 2>&1"):
    command = job_command(name).replace("{", "{{").replace("}", "}}")
    return f"{first} {command} {arguments} {logged}".strip()


def study_outputs(wildcards):
    return [*session.study_files(), *session.last_files()]


def tables(*names):
    return [STUDY / f"tables/{name}.tsv" for name in names]


def measured(wildcards):
    return session.measured(wildcards, lambda wave, n: checkpoints.look.get(wave=wave, look=n))


@plain_errors()
def figure_spec(wildcards):
    return targets.figure_spec(plan, wildcards.figure)


@plain_errors()
def table_spec(wildcards):
    return targets.table_spec(plan, wildcards.table)


def shown(spec):
    """A digest of a figure's or table's settings, and of which cases it reads."""
    return drawn_from.digest(spec, drawn_from.cases_shown(spec))
