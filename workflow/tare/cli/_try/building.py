"""Builds what one round needs, as the workflow's rules would, where it is missing or stale."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tare import layout
from tare.building import convert
from tare.images.oci import build_oci_image
from tare.images.root_filesystem import build_root_filesystem
from tare.images.sources import is_stale
from tare.measure.node_lock import between_blocks
from tare.runtimes.contract import Runtime
from tare.study.inputs import is_input_stale, prepare_input
from tare.study.plan import Comparison
from tare.subprocesses import load_modules


def _is_older(target: Path, source: Path) -> bool:
    return not target.exists() or source.stat().st_mtime > target.stat().st_mtime


def _build_image(comparison: Comparison, runtime: Runtime, is_anew: bool) -> None:
    image = comparison.image
    if is_anew:
        print(f"Building the image {image.key} ...", file=sys.stderr)
        try:
            build_root_filesystem(image, comparison.site.modules)
        except BaseException:
            image.root_filesystem.unlink(missing_ok=True)
            raise
    if _is_older(image.description, image.root_filesystem) or not image.oci_archive.exists():
        build_oci_image(image)
    name = runtime.converted_file
    if name and _is_older(image.file(name), image.description):
        convert(runtime, image)


@contextmanager
def built_for_one_round(comparison: Comparison) -> Iterator[None]:
    site, case, image = comparison.site, comparison.case, comparison.image
    runtime = comparison.runtime.on(site)
    load_modules(site.modules)
    layout.INPUTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=layout.INPUTS, prefix="try-") as folder:
        with between_blocks():
            runtime.install()
            runtime.version()  # a missing runtime is told before minutes of building
            _build_image(comparison, runtime, not image.root_filesystem.exists() or is_stale(image))
            if case.inputs:
                # A study that is running must not get other files of the same names.
                vars(case)["input_folder"] = Path(folder, "input")
            if (made := case.input_folder) and (
                not made.exists() or is_input_stale(case, image, is_image_stale=False)
            ):
                prepare_input(case, image)
        yield
