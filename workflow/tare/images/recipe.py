"""What goes into a payload, and the names that follow from it. Builds nothing."""

import hashlib
import json
import platform
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tare import layout
from tare.images.supply import SuppliedSides, Supply

PROGRAMS = Path(__file__).parent / "programs"
# Raise this when the same recipe would now give other files.
_BUILD_REVISION = 3
# The same, for the images of supplied programs alone.
_SUPPLY_REVISION = 2
# Of every file in an image. Any fixed time gives a stable digest; some tools take 0 for "unknown".
FIXED_TIME = 1_000_000_000
# Nine in ten files of a small payload, which slow every build, staging and unpacking. They are
# `unused` only for a benchmark that times itself, where an image's size changes no result.
TERMINFO = ("lib/terminfo", "share/terminfo")
_CONDA_PLATFORMS = {"x86_64": "linux-64"}


def conda_platform() -> str:
    return _CONDA_PLATFORMS.get(platform.machine(), f"linux-{platform.machine()}")


def pins_file(environment: str) -> Path:
    return layout.ENVS / f"{environment}.{conda_platform()}.pins"


def environment_file(environment: str) -> Path:
    """The exact pins where this platform has them, else the file to solve."""
    pins = pins_file(environment)
    return pins if pins.exists() else layout.ENVS / f"{environment}.yaml"


def _hash(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def pins_hash(*environments: str) -> str:
    """Changes with the packages, but not with a comment or a line end."""
    texts = (environment_file(name).read_text(encoding="utf-8-sig") for name in environments)
    lines = (line.partition("#")[0].strip() for text in texts for line in text.splitlines())
    return _hash(*filter(None, lines))


def tool_prefix(environment: str) -> Path:
    return layout.TOOLS / f"{environment}-{pins_hash(environment)}"


@dataclass(frozen=True)
class Program:
    """A C file, compiled into the payload's `bin/` as `tare-NAME`."""

    source: Path
    flags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"tare-{self.source.stem}"


@dataclass(frozen=True)
class Recipe:
    """A payload: the packages of `envs/ENVIRONMENT.yaml`, and programs of our own."""

    name: str
    environment: str = "base"
    programs: tuple[Program, ...] = ()
    # The names under which to look for the benchmark in a supplied prefix, module or image.
    usual_executables: tuple[str, ...] = ()
    supply: Supply | None = None
    # conda-forge packages in place of an environment's file. They are not pinned.
    packages: tuple[str, ...] = ()
    # Patterns of files and folders that the packages bring and the benchmark never reads.
    unused: tuple[str, ...] = ()

    @property
    def executables(self) -> tuple[str, ...]:
        named = self.supply.executable if self.supply else ""
        return (named,) if named else self.usual_executables

    def supplied_by(self, supply: Supply, executables: tuple[str, ...]) -> "Recipe":
        """Our packages stay only where they have to serve as the native side."""
        name = f"{self.name}-{supply.name}" if supply.name != self.name else f"{self.name}-supplied"
        named = replace(self, name=name, usual_executables=executables, supply=supply)
        if not supply.has_native_side:
            return named
        return replace(named, environment="base", packages=supply.conda, unused=())


COMMON_PROGRAMS = (
    *(Program(source) for source in sorted(PROGRAMS.glob("*.c"))),
    Program(PROGRAMS / "preloaded/world.c", ("-shared", "-fPIC")),
)
WITNESS = PROGRAMS / "witness.sh"


@dataclass(frozen=True)
class Image:
    """A recipe, built to run at one path: on the host and in every container alike."""

    recipe: Recipe
    anchor: Path

    @cached_property
    def pins(self) -> str:
        # The C library comes from the compiler's environment.
        ours = pins_hash(self.recipe.environment, "compiler")
        return _hash(ours, *self.recipe.packages) if self.recipe.packages else ours

    @cached_property
    def key(self) -> str:
        programs = COMMON_PROGRAMS + self.recipe.programs
        sources = [program.source.read_text() + str(program.flags) for program in programs]
        parts = (str(_BUILD_REVISION), self.pins, str(self.anchor), WITNESS.read_text(), *sources)
        supply = self.recipe.supply
        supplied = (f"{_SUPPLY_REVISION} {supply!r}", *self.recipe.executables) if supply else ()
        return f"{self.recipe.name.lower()}-{_hash(*parts, *supplied, *self.recipe.unused)}"

    @property
    def prefix(self) -> Path:
        return self.anchor / "payloads" / self.key

    @property
    def reference(self) -> str:
        return f"localhost/tare/{self.key}:latest"

    def file(self, name: str) -> Path:
        return layout.IMAGES / self.key / name

    @property
    def root_filesystem(self) -> Path:
        return self.file("rootfs.tar")

    @property
    def oci_archive(self) -> Path:
        return self.file("image.oci.tar")

    @property
    def description(self) -> Path:
        return self.file("image.json")

    @property
    def is_as_is(self) -> bool:
        """Whether runtimes that can read the user's image run it unchanged."""
        return bool(self.recipe.supply and self.recipe.supply.as_is)

    @property
    def binds(self) -> tuple[str, ...]:
        """An unchanged image lacks the payload, so its container borrows native's."""
        return (str(self.prefix),) if self.is_as_is else ()

    @property
    def given_sif(self) -> Path | None:
        """The build's copy of the user's .sif, which takes the place of a converted one."""
        is_sif = self.recipe.supply and self.recipe.supply.image.endswith(".sif")
        return self.file("given.sif") if self.is_as_is and is_sif else None

    @property
    def given_archive(self) -> Path | None:
        """The build's copy of the user's layers, which become the OCI image."""
        supply = self.recipe.supply
        has_layers = supply and supply.as_is and not (self.given_sif or supply.is_folder)
        return self.file("given.oci.tar") if has_layers else None

    @property
    def has_unlike_sides(self) -> bool:
        """Whether native and container differ by design, whatever the witness sees."""
        supply = self.recipe.supply
        if supply is None or not supply.image:
            return False
        return not supply.runs_unpacked or self.supplied_sides.is_wrapped

    @cached_property
    def supplied_sides(self) -> SuppliedSides:
        if self.recipe.supply is None:
            return SuppliedSides()
        return SuppliedSides(**json.loads(self.file("program.json").read_text()))

    def digest(self) -> str:
        return str(json.loads(self.description.read_text())["digest"])
