import re

from tare import layout
from tare.call import builds, targets
from tare.call.node_work import job_command
from tare.call.parts import PARSED, TABLES
from tare.call.resources import batch_resources, short_job_resources
from tare.call.session import Session, plain_errors
from tare.study.claim_spec import CLAIM_FIGURE
from tare.study.trial import trial_image

session = Session.of(workflow, config)
plan, call, waves, graph = session.plan, session.call, session.waves, session.graph

ENVIRONMENT = "../envs/jobs.yaml"
STUDY = layout.RESULTS / "{study}"
CASE = STUDY / "cases/{site}/{case}"
LOGS = STUDY / "logs"
HISTORY = [layout.RESULTS / plan.study / "tables" / name for name in ("history.tsv", ".history")]
# Snakemake cuts this down to the cores that there are, so nothing else runs here meanwhile.
ALL_CORES = 2**16
WHOLE_NODE = 1 if plan.site.uses_slurm else ALL_CORES


wildcard_constraints:
    study=re.escape(plan.study),
    site="[^/]+",
    case="[^/]+",
    runtime="[^/]+",
    image="[^/]+",


def job(name, arguments=""):
    command = job_command(name).replace("{", "{{").replace("}", "}}")
    return f"{command} {arguments} >{{log:q}} 2>&1"


def study_outputs(wildcards):
    return targets.study_files(plan)


def image_of(wildcards):
    return session.images[wildcards.image]


def converted_from(name):
    def inputs(wildcards):
        image = image_of(wildcards)
        output = image.file(name.format(**wildcards))
        # The preflight uses this image, and Snakemake deletes an output before it makes it.
        turn = call.preflight if image == trial_image(plan.site) else call.prepared
        return [*builds.image_files(image), *session.converted_after(image, output, turn)]

    return inputs


@plain_errors()
def part_of(wildcards):
    return graph.parts.on(wildcards.site).named(wildcards.case)


def measured_for(wildcards):
    """A case's receipts, or the last look at it. With nothing to measure, its trigger."""
    part = part_of(wildcards)
    own = part.comparisons if graph.is_own(part) else []
    awaited = waves.awaited(own, lambda wave, look: checkpoints.look.get(wave=wave, look=look))
    return graph.trigger(graph.parsed(part)) * (not awaited) + awaited


def inputs_of(node, files):
    """Stamps say what is current. File times do not, after results/ has been copied."""
    files = [str(file) for file in files]
    return list(map(ancient, files)) if graph.is_current(node) else files + graph.trigger(node)


def case_tables(parts):
    return [part.tables for part in parts]


def bootstrap_inputs(wildcards):
    part = part_of(wildcards)
    return inputs_of(graph.estimated(part), [part.folder / PARSED, part.parsed_stamp])


def overhead_inputs(wildcards):
    parts = graph.parts.whole(plan.comparisons)
    return inputs_of(graph.tables, case_tables(parts))


def study_tables(*names):
    folder = layout.RESULTS / plan.study
    tables = [f"tables/{name}.tsv" for name in ("overhead", "measurements", *names)]
    return [folder / name for name in ("tables/.sources", *tables)]


def findings(*names):
    explained = (layout.RESULTS / plan.study / name for name in targets.explanation_files(plan))
    return [*study_tables(*names), *explained]


@plain_errors()
def figure_inputs(wildcards):
    spec = targets.figure_spec(plan, wildcards.figure)
    tables = HISTORY if spec.kind == "history" else case_tables(graph.parts_shown(spec))
    return inputs_of(graph.figure(wildcards.figure), tables)


@plain_errors()
def table_inputs(wildcards):
    parts = graph.parts_shown(targets.table_spec(plan, wildcards.table))
    return inputs_of(graph.table(wildcards.table), case_tables(parts))


def claims_inputs(wildcards):
    elsewhere = case_tables(graph.claims_elsewhere)
    return inputs_of(graph.claims, [*findings("comparisons"), *elsewhere])


def report_inputs(wildcards):
    claims = [layout.RESULTS / plan.study / name for name in targets.claim_files(plan)]
    shown = [*claims, *targets.named_files(plan), *(HISTORY if graph.has_history else [])]
    return inputs_of(graph.report, [*findings("runs", "usage", "provenance"), *shown])


def archive_inputs(wildcards):
    folder = layout.RESULTS / plan.study
    return inputs_of(graph.archive, [folder / "report.html", folder / ".report"])
