"""A program that the site or the user supplies, in place of a payload of ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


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

    @property
    def is_on_host(self) -> bool:
        return bool(self.prefix or self.module)

    @property
    def has_native_side(self) -> bool:
        return self.is_on_host or bool(self.conda)

    @property
    def spec(self) -> dict[str, Any]:
        """What a record's id holds of it. Paths stay out."""
        own_image = {"own_image": True} if self.image else {}
        return {"name": self.name, "version": self.version, **own_image}


@dataclass(frozen=True)
class SuppliedSides:
    """What building the image found out, stored beside it as `program.json`."""

    # The variables that each side needs in order to find the program and its libraries.
    native: Mapping[str, str] = field(default_factory=dict)
    container: Mapping[str, str] = field(default_factory=dict)
    source_digest: str = ""
    # When one of these changes on the host, the image's copy is out of date.
    watched: Sequence[str] = ()
