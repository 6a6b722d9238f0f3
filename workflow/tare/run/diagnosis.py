"""What `tare doctor` finds: each runtime really tried on this machine, and Slurm asked."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tare.base.errors import TareError
from tare.base.subprocesses import load_modules, require, run
from tare.measure.node_lock import between_blocks
from tare.measure.preflight import try_runtime
from tare.run.building import ensure_built, prepare_runtimes
from tare.run.slurm.rules import check_site, queue_rules
from tare.run.slurm.sbatch import Outage, refusal
from tare.runtimes.contract import version_in
from tare.runtimes.features import is_engine, probe_features
from tare.study.requests import preflight_request
from tare.study.site import RuntimeChoice, Site
from tare.study.trial import trial_image


@dataclass(frozen=True)
class Finding:
    name: str
    version: str = ""
    problem: TareError | None = None
    # The flags that its rows would carry.
    doubts: Sequence[str] = ()
    notes: Sequence[str] = ()


def diagnose_slurm(site: Site) -> Finding:
    version = ""
    try:
        sbatch = require("sbatch", "needed only for --profile slurm; use a cluster's login node.")
        version = version_in(run([sbatch, "--version"], timeout=20, remedy="ask the admin."))
        if isinstance(silence := refusal(site, preflight_request(site), "a job"), Outage):
            raise silence
        check_site(site)
        rules = list(queue_rules(site))
    except TareError as error:
        if "configuration source" in error.cause:
            error = TareError(
                "Slurm's commands are installed, but this machine belongs to no cluster.",
                "needed only for --profile slurm; use a cluster's login node.",
            )
        return Finding("slurm", version, error)
    return Finding("slurm", version, notes=rules)


def diagnose_runtimes(site: Site, runtimes: Sequence[RuntimeChoice]) -> Iterator[Finding]:
    load_modules(site.modules)
    image, no_image = trial_image(site), None
    try:
        ensure_built(site, image)
    except TareError as error:
        no_image = TareError(f"not tried, for lack of an image: {error.cause}", error.remedy)
    for runtime in runtimes:
        with between_blocks():
            failure = [] if no_image else prepare_runtimes(site, [runtime])[runtime.name]
        trial = try_runtime(site, runtime, TareError(*failure) if failure else no_image)
        problem = None if trial["works"] else TareError(trial["cause"], trial["remedy"])
        doubts: Sequence[str] = ()
        with suppress(TareError):
            doubts = runtime.on(site).doubts()
        yield Finding(runtime.name, trial["version"], problem, doubts)


def compare_features(
    site: Site, runtimes: Sequence[RuntimeChoice], findings: Sequence[Finding]
) -> dict[str, Mapping[str, str]]:
    """By installed engine. Runtimes that share a program share a column."""
    working = {finding.name for finding in findings if not finding.problem}
    engines: dict[str, list[RuntimeChoice]] = {}
    for choice in runtimes:
        if is_engine(runtime := choice.on(site)):
            with suppress(TareError):
                engines.setdefault(runtime.program(), []).append(choice)
    columns = {}
    for program, choices in engines.items():
        works = any(choice.name in working for choice in choices)
        title = os.path.basename(program)
        if features := probe_features(choices[0].on(site), works):
            columns[choices[0].name if title in columns else title] = features
    return columns
