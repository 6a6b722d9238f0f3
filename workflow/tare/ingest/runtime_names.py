"""The words by which people name a way to run a program."""

import re

_WORDS = {
    "native": r"native(?:ly)?|bare(?:[ _-]?metal)?|(?:no|without)[ _-](?:a )?container",
    "apptainer": r"apptainer|singularity",
    "charliecloud": r"charliecloud|ch-run",
    "enroot": r"enroot|pyxis",
    "gvisor": r"gvisor|runsc",
    "vm": r"vm|kvm|qemu|firecracker|virtualbox|xen",
    **{name: name for name in ("docker", "podman", "shifter", "sarus", "kata", "lxc", "lxd")},
}
_PATTERN = re.compile(
    "(?<![a-z])(?:" + "|".join(f"(?P<{n}>{words})" for n, words in _WORDS.items()) + ")(?![a-z])"
)


def runtimes_named_in(text: str) -> set[str]:
    return {match.lastgroup or "" for match in _PATTERN.finditer(text.casefold())}
