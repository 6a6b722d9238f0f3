"""Builds what one round needs, as the workflow's rules would, where it is missing or stale."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tare import layout
from tare.building import convert
from tare.images.oci import build_oci_image
from tare.images.recipe import Image
from tare.images.root_filesystem import build_root_filesystem
from tare.study.inputs import prepare_input
from tare.study.plan import Comparison
from tare.subprocesses import load_modules


def _is_stale(target: Path, sources: Iterable[Path]) -> bool:
    # Not the modification time, which `cp -p` and `mv` carry over from an older file.
    changes = (source.stat().st_ctime for source in sources if source.is_file())
    return not target.exists() or max(changes, default=0) > target.stat().st_mtime


def _users_files(image: Image) -> list[Path]:
    supply = image.recipe.supply
    if supply is None or not image.file("program.json").exists():
        return []
    watched = image.supplied_sides.watched
    # The build may be about to change it.
    del vars(image)["supplied_sides"]
    return [Path(file) for file in (supply.image, *watched)]


@contextmanager
def built_for_one_round(comparison: Comparison) -> Iterator[None]:
    site, case, image = comparison.site, comparison.case, comparison.image
    runtime = comparison.runtime.on(site)
    load_modules(site.modules)
    runtime.install()
    runtime.version()  # a missing runtime is told before minutes of building
    if _is_stale(image.root_filesystem, _users_files(image)):
        print(f"Building the image {image.key} ...", file=sys.stderr)
        try:
            build_root_filesystem(image, site.modules)
        except BaseException:
            image.root_filesystem.unlink(missing_ok=True)
            raise
    if _is_stale(image.description, [image.root_filesystem]) or not image.oci_archive.exists():
        build_oci_image(image)
    name = runtime.converted_file
    if name and _is_stale(image.file(name), [image.description]):
        convert(runtime, image)

    layout.INPUTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=layout.INPUTS, prefix="try-") as folder:
        if case.inputs:
            # A study knows inputs by name, and must not get other files of the same names.
            vars(case)["input_folder"] = Path(folder, "input")
        if case.input_folder and not case.input_folder.exists():
            prepare_input(case, image)
        yield
