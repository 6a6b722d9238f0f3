"""Singularity from a directory, with which `explain` tells what its image format costs."""

from tare.runtimes.apptainer import ApptainerSandbox
from tare.runtimes.singularity import Singularity


class SingularitySandbox(Singularity, ApptainerSandbox):
    name = "singularity-sandbox"


RUNTIMES = [SingularitySandbox]
