"""A program that the site or the user supplies, in place of a payload of ours."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_FINISHED = (".sif", ".tar")


def is_containerfile(source: str) -> bool:
    named = re.search("containerfile|dockerfile", os.path.basename(source), re.I)
    return bool(named) and not source.startswith("docker://") and not source.endswith(_FINISHED)


def local_file(source: str) -> Path:
    return Path(re.sub(r"^(oci|docker)-archive:", "", source)).expanduser().absolute()


@dataclass(frozen=True)
class Supply:
    """See `programs` in schemas/site.schema.yaml."""

    name: str
    version: str = ""
    prefix: str = ""
    module: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    image: str = ""
    executable: str = ""
    include: tuple[str, ...] = ()
    pmi: str = ""
    as_is: bool = False
    entry_point: str = "auto"

    @property
    def is_on_host(self) -> bool:
        return bool(self.prefix or self.module)

    @property
    def is_folder(self) -> bool:
        """Whether the image is a sandbox."""
        return bool(self.image) and local_file(self.image).is_dir()

    @property
    def runs_unpacked(self) -> bool:
        """Whether native runs the files of the user's image."""
        return self.as_is and not (self.is_on_host or self.conda)

    @property
    def has_native_side(self) -> bool:
        return self.is_on_host or bool(self.conda) or self.as_is

    @property
    def spec(self) -> dict[str, Any]:
        """What a record's id holds of it. Paths stay out."""
        spec: dict[str, Any] = {"name": self.name, "version": self.version}
        if self.image:
            spec["own_image"] = True
        if self.as_is:
            spec["as_is"] = "against itself" if self.runs_unpacked else "against a build"
        if self.entry_point != "auto":
            spec["entry_point"] = self.entry_point
        return spec


@dataclass(frozen=True)
class SuppliedSides:
    """What building the image found out, stored beside it as `program.json`."""

    # The variables that each side needs in order to find the program and its libraries.
    native: Mapping[str, str] = field(default_factory=dict)
    container: Mapping[str, str] = field(default_factory=dict)
    source_digest: str = ""
    # By a program's name, the words that start it: a loader, or the image's entry point.
    native_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    container_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether the container runs an entry point that native cannot.
    is_wrapped: bool = False
