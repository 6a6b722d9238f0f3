"""Reads the site file's `custom_runtimes`."""

from collections.abc import Mapping
from typing import Any

from tare.base.errors import nearest_choice
from tare.runtimes.catalog import runtime_types
from tare.runtimes.custom import PLACEHOLDER, Description
from tare.study.document import Document, KeyPath
from tare.study.site import RuntimeChoice

_OF_A_RUN = ("image", "payload", "workdir", "mounts")
_PLACEHOLDERS = {
    "command": (*_OF_A_RUN, "file", "flags"),
    "srun": (*_OF_A_RUN, "file"),
    "file": _OF_A_RUN,
    "mount": ("source", "target"),
    "load": ("archive", "image"),
    "unload": ("image",),
}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else " ".join(map(_text, value))


def _check(document: Document, path: KeyPath, given: Mapping[str, Any]) -> None:
    used = {key: set(PLACEHOLDER.findall(_text(given[key]))) for key in _PLACEHOLDERS}
    for key, known in _PLACEHOLDERS.items():
        if unknown := sorted(used[key].difference(known)):
            cause = f"{{{unknown[0]}}} stands for nothing here."
            raise document.error((*path, key), cause, nearest_choice(unknown[0], known))
    in_run = used["command"] | used["srun"] | used["file"]
    faults = {
        (
            "a runtime is either a `command` or options of `srun`.",
            "give exactly one of the two.",
        ): bool(given["command"]) == bool(given["srun"]),
        ("nothing names the image.", "write {image} where it belongs."): "image" not in in_run,
        (
            "`mount` and {mounts} need each other.",
            "give both, or neither if the runtime shows the host's files.",
        ): bool(given["mount"]) != ("mounts" in in_run),
        ("`file` and {file} need each other.", "give both, or neither."): bool(given["file"])
        != ("file" in in_run),
        (
            "only srun can put a command into a bundle.",
            "use `image: folder`, and name the mounts in `command`.",
        ): given["image"] == "bundle" and bool(given["command"]),
        (
            "`load` puts the image into the engine's store, where it has no other form.",
            "leave `image` out.",
        ): bool(given["load"]) and given["image"] != Description.image,
    }
    for (cause, remedy), holds in faults.items():
        if holds:
            raise document.error(path, cause, remedy)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def known_runtimes(document: Document, custom: Mapping[str, Any]) -> dict[str, RuntimeChoice]:
    """The built-in ones, and those that the site describes."""
    runtimes = {name: RuntimeChoice(name, name) for name in runtime_types()}
    for name, given in custom.items():
        path = ("custom_runtimes", name)
        if name.lower() in ("native", *map(str.lower, runtimes)):
            raise document.error(path, f"'{name}' is a runtime already.", "choose another name.")
        _check(document, path, given)
        description = Description(**{key: _frozen(value) for key, value in given.items()})
        runtimes[name] = RuntimeChoice(name, name, description=description)
    return runtimes
