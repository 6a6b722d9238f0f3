"""The variables and words that start a program of an image, natively or in a container."""

import os
from collections.abc import Sequence

from tare.images.recipe import Image

# Fixed, because native would read the host's files for them.
_LOCALE = {"LC_ALL": "C", "TZ": "UTC0"}


def payload_environment(image: Image, in_container: bool = False) -> dict[str, str]:
    sides, supply = image.supplied_sides, image.recipe.supply
    supplied = dict(sides.container if in_container else sides.native)
    # Against the user's own image, native may use the host's tools as the image uses its own.
    system = (
        os.defpath if supply and supply.image and supply.is_on_host and not in_container else ""
    )
    folders = (supplied.pop("PATH", ""), str(image.prefix / "bin"), system)
    variables = {**supplied, "PATH": ":".join(filter(None, folders))}
    if not image.is_as_is:
        return {**variables, **_LOCALE}
    # LC_ALL would override the LANG that the image sets.
    return {**({"TZ": _LOCALE["TZ"]} if "LANG" in variables else _LOCALE), **variables}


def inherited_environment(image: Image, in_container: bool = False) -> dict[str, str]:
    """What a side needs on top of the user's own environment, with `launch: site`."""
    sides, supply = image.supplied_sides, image.recipe.supply
    supplied = dict(sides.container if in_container else sides.native)
    ours, users = str(image.prefix / "bin"), os.environ.get("PATH", os.defpath)
    if supply and supply.image and in_container:
        later = [ours]
    else:
        later = [users, ours] if supply and supply.is_on_host else [ours, users]
    # A module's folders go before the user's, as `module load` puts them.
    for name in supplied.keys() & os.environ.keys() if not in_container else ():
        if name.endswith("PATH") and name != "PATH":
            supplied[name] += f":{os.environ[name]}"
    return {**supplied, "PATH": ":".join(filter(None, [supplied.get("PATH"), *later]))}


def program_path(image: Image, name: str, in_container: bool = False) -> str:
    """A payload's program by its full path; a supplied one by its name, to be found on PATH."""
    supply = image.recipe.supply
    if os.path.isabs(name) or name.startswith("./"):
        return name
    is_ours = (
        os.path.basename(name).startswith("tare-") and name not in image.recipe.usual_executables
    )
    if supply is None or is_ours or not (supply.has_native_side or in_container):
        return str(image.prefix / name) if "/" in name else name
    base = os.path.basename(name)
    is_main = base in image.recipe.usual_executables
    return supply.executable if supply.executable and is_main else base


def program_words(image: Image, argv: Sequence[str], in_container: bool = False) -> list[str]:
    """A benchmark's command, as it goes after `tare-enter`."""
    sides, program = image.supplied_sides, program_path(image, argv[0], in_container)
    starts = sides.container_words if in_container else sides.native_words
    return [*starts.get(program, [program]), *argv[1:]]
