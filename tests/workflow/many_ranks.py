"""Starts more Podman ranks at once than a study could on two cores, as the driver would."""

import subprocess

from tare.benchmarks.contract import Workload
from tare.measure.node import Node
from tare.runtimes.contract import Launch
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site
from tare.study.trial import trial_image

RANKS = 16

site, podman = Site(), RuntimeChoice("podman-runc", "podman-runc")
image = trial_image(site)
node = Node(Comparison(site, Case("startup", Workload({})), podman, image, 1), "many")
with node.held():
    node.set_up()
    launch = Launch(node.scratch, node.temporary, mpi=True, ranks_per_node=RANKS)
    variables = [f"{name}={value}" for name, value in node.runtime.environment().items()]
    ranks = [image.prefix / "bin/tare-rank", node.cpu_file, "1", str(RANKS), *variables, "--"]
    container = node.runtime.command(image, node.staged, launch)
    subprocess.run([*ranks, *container, image.prefix / "bin/tare-clock"], check=True, timeout=300)
