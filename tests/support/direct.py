"""Builds and measures a project's study without Snakemake, whose calls take most of a test's time.

python -m support.direct build|measure [KEY=VALUE]...
"""

import re
import sys

from support.project import BIN, ENTER, PYTHONPATH, REPOSITORY
from tare.base.errors import TareError
from tare.cli._try.building import built
from tare.measure.driver import measure_block
from tare.records.evidence import store_evidence
from tare.run.building import ensure_built
from tare.study.load import load_plan
from tare.study.trial import trial_image


def _call(project, step, *settings, within=()):
    path = f"PYTHONPATH={PYTHONPATH}:{REPOSITORY / 'tests'}"
    return project.run(*within, "env", path, BIN / "python", "-m", __name__, step, *settings)


def build(project):
    _call(project, "build", "scheduler=slurm")


def measure(project):
    """A block that fails leaves its evidence, and its error in the output."""
    return re.sub(r"(?m)^Building the image .*\n", "", _call(project, "measure"))


def build_off_cluster(project):
    """The test cluster has no network."""
    login, project.wrapper = project.wrapper, ["bash", ENTER, project.user]
    build(project)
    project.wrapper = login


def measure_in_job(project, nodes):
    build_off_cluster(project)
    job = ["salloc", "--quiet", f"--nodes={nodes}", "--exclusive"]
    step = ["srun", "--nodes=1", "--ntasks=1", "--overlap", "--whole", "--preserve-env"]
    return _call(project, "measure", "scheduler=slurm", within=[*job, *step])


def _main(step, *settings):
    overrides = dict(setting.split("=") for setting in settings)
    plan = load_plan(overrides)
    if step == "build":
        ensure_built(plan.site, trial_image(plan.site))
    for block in plan.blocks:
        with built(block.comparison):
            content = {}
            try:
                if step == "measure":
                    measure_block(block, content)
            except TareError as error:
                store_evidence(block, error, content)
                print(error)


if __name__ == "__main__":
    _main(*sys.argv[1:])
