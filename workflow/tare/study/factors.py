"""What may make a runtime slow, and the runtime that differs from it in just that."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import normpath

from tare.study import trait_names
from tare.study.site import RuntimeChoice

# By program, so that a variant or another mode of an engine is covered too.
# podman-hpc sets no seccomp filter.
_ENGINES = ("podman", "docker", "balena-engine")
_NO_SECCOMP = "--security-opt=seccomp=unconfined"
_HOST_NETWORK = "--network=host"
_WITH_OWN_NETWORK = ("docker-default", "podman-default")
# The runtime that runs the same image from a directory.
_UNPACKED = {
    "apptainer": "apptainer-sandbox",
    "apptainer-unsquash": "apptainer-sandbox",
    "singularity": "singularity-sandbox",
    "singularity-oci": "singularity-sandbox",
    "charliecloud-squashfs": "charliecloud",
}


@dataclass(frozen=True)
class Factor:
    title: str
    # What the witness must see change.
    trait: str = ""
    # What a user does to be rid of it.
    cure: str = ""
    # Whether the arm is native with this factor, rather than the runtime without it.
    is_alone: bool = False
    # For what no witness can see: the text that the arm's recorded command line must have lost.
    words: str = ""
    # The change in words, to follow "With".
    change: str = ""


OWN_LAYER = Factor(
    "own layer", trait_names.WORKING_FOLDER, "bind a folder (leave out `storage: layer`)"
)
_ALONE = {
    "native-seccomp": Factor("a seccomp filter alone", trait_names.SECCOMP, is_alone=True),
    "native-ssbd": Factor("the SSBD mitigation alone", trait_names.STORE_BYPASS, is_alone=True),
    "native-userns": Factor("a user namespace alone", trait_names.USER_NAMESPACE, is_alone=True),
}

_Arms = Iterator[tuple[Factor, RuntimeChoice]]


def _arm_name(runtime: RuntimeChoice, change: str) -> str:
    # A user's name holds no plus sign, so this one is free.
    return f"{runtime.name}+{change}"


def changed_runtime(runtime: RuntimeChoice, count: int) -> RuntimeChoice:
    """For the arm with the first so many changes that a diagnosis has found."""
    return replace(runtime, name=_arm_name(runtime, f"change-{count}"))


def _options(flags: Sequence[str]) -> list[list[str]]:
    """Each option with the values that follow it."""
    options: list[list[str]] = []
    for word in flags:
        if not options or re.match(r"--?[A-Za-z]", word):
            options.append([])
        options[-1].append(word)
    return options


def _without_own_choices(runtime: RuntimeChoice) -> _Arms:
    options = _options(runtime.flags)
    words = [re.sub(r"[^A-Za-z0-9]+", "-", o[0].partition("=")[0]).strip("-")[:30] for o in options]
    for index, (option, word) in enumerate(zip(options, words, strict=True)):
        suffix = f"-{index + 1}" if words.count(word) > 1 else ""
        name = _arm_name(runtime, f"drop-{word}{suffix}")
        rest = tuple(w for other in options if other is not option for w in other)
        shown = shlex.join(option)
        factor = Factor(
            f"flag {shown}", cure=f"drop {shown}", words=" ".join(option), change=f"{shown} dropped"
        )
        yield factor, replace(runtime, name=name, flags=rest)
    if runtime.binary:
        cure = f"use the usual {runtime.kind.program_name or 'program'}"
        factor = Factor(f"program {runtime.binary}", cure=cure, words=normpath(runtime.binary))
        yield factor, replace(runtime, name=_arm_name(runtime, "usual-program"), binary="")


def _without_defaults(runtime: RuntimeChoice) -> _Arms:
    def with_flag(change: str, flag: str) -> RuntimeChoice:
        return replace(runtime, name=_arm_name(runtime, change), flags=(*runtime.flags, flag))

    # Where the user has set one of these, the arm that drops that flag tells its cost.
    given = " ".join(runtime.flags)
    if runtime.kind.program_name in _ENGINES and not re.search("seccomp=|--privileged", given):
        factor = Factor("seccomp", trait_names.SECCOMP, f"add {_NO_SECCOMP}")
        yield factor, with_flag("no-seccomp", _NO_SECCOMP)
    if runtime.base in _WITH_OWN_NETWORK and "--net" not in given:
        factor = Factor("own network", trait_names.NETWORK_NAMESPACE, f"add {_HOST_NETWORK}")
        yield factor, with_flag("host-network", _HOST_NETWORK)
    if base := _UNPACKED.get(runtime.base):
        cure, staged = f"run from a directory, as {base} does", f"/images/{runtime.kind.staged_as}-"
        factor = Factor("packed image", cure=cure, words=staged, change="the image unpacked")
        yield factor, replace(runtime, name=_arm_name(runtime, "unpacked"), base=base)


def factors_of(runtime: RuntimeChoice) -> _Arms:
    yield from _without_own_choices(runtime)
    yield from _without_defaults(runtime)
    if runtime.kind.shares_kernel:
        yield from ((factor, RuntimeChoice(name, name)) for name, factor in _ALONE.items())
