"""Each runtime in words that a centre's users know."""

import shlex

import pandas as pd

from tare.present.about import About
from tare.present.paper.methods import version_of

# The program, and how it is used.
_WORDS = {
    "apptainer": ("Apptainer", "from a .sif file"),
    "apptainer-unsquash": ("Apptainer", "unpacking its .sif file at each start"),
    "apptainer-sandbox": ("Apptainer", "from an unpacked folder"),
    "singularity": ("Singularity", "from a .sif file"),
    "singularity-sandbox": ("Singularity", "from an unpacked folder"),
    "singularity-oci": ("Singularity", "converting an OCI image at each start"),
    "podman-crun": ("Podman", "on the host's network"),
    "podman-runc": ("Podman", "on the host's network"),
    "podman-default": ("Podman", "on a network of its own"),
    "podman-hpc": ("podman-hpc", "from a squashed image"),
    "docker": ("Docker", "on the host's network"),
    "docker-default": ("Docker", "on a network of its own"),
    "balena": ("balenaEngine", ""),
    "charliecloud": ("Charliecloud", "from an unpacked folder"),
    "charliecloud-squashfs": ("Charliecloud", "from a SquashFS file"),
    "enroot": ("Enroot", "from an unpacked folder"),
    "pyxis": ("Pyxis", "which runs Enroot as an option of srun"),
    "sarus": ("Sarus", ""),
    "shifter": ("Shifter", ""),
    "namespaces": ("unshare", "a bare container of Linux namespaces only"),
    "vm": ("QEMU", "a virtual machine"),
}


def described(name: str, about: About, provenance: pd.DataFrame) -> str:
    base, flags = about.variants.get(name, (name, ()))
    program, how = _WORDS.get(base, (base, ""))
    version = version_of(provenance[provenance["runtime"] == name]) if len(provenance) else ""
    options = f"with {shlex.join(flags)}" if flags else ""
    return ", ".join(filter(None, (f"{program} {version}".strip(), how, options)))
