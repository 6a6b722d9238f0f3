"""The steps that build an image.

The rules run one step each. `tare try` and `tare doctor` run whichever are due.
"""

import sys
from collections.abc import Iterable

from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree
from tare.images.oci import build_oci_image
from tare.images.recipe import Image
from tare.images.root_filesystem import build_root_filesystem
from tare.images.sources import is_stale
from tare.measure.node_lock import between_blocks
from tare.run.builds import failure_mark, is_built, is_due
from tare.runtimes.contract import Runtime
from tare.study.case import Case
from tare.study.inputs import is_input_stale, prepare_input
from tare.study.site import RuntimeChoice, Site
from tare.study.trial import trial_image


def convert(runtime: Runtime, image: Image, draft_name: str = "draft") -> None:
    target = image.file(runtime.converted_file)
    draft = target.with_name(f"{draft_name}-{target.name}")
    remove_tree(draft)
    runtime.convert(image, draft)
    draft.replace(target)
    failure_mark(target).unlink(missing_ok=True)


def ensure_built(site: Site, image: Image, runtime: Runtime | None = None) -> None:
    with between_blocks():
        if runtime:
            runtime.install()
            runtime.version()  # a missing runtime is told before minutes of building
        if not is_built(image.root_filesystem) or is_stale(image):
            print(f"Building the image {image.key} ...", file=sys.stderr)
            try:
                build_root_filesystem(image, site.modules)
            except BaseException:
                image.root_filesystem.unlink(missing_ok=True)
                raise
            failure_mark(image.root_filesystem).unlink(missing_ok=True)
        packed = (image.oci_archive, image.description)
        if any(is_due(file, image.root_filesystem) for file in packed):
            build_oci_image(image)
            for file in packed:
                failure_mark(file).unlink(missing_ok=True)
        if (
            runtime
            and runtime.converted_file
            and is_due(image.file(runtime.converted_file), *packed)
        ):
            convert(runtime, image)


def ensure_input(case: Case, image: Image) -> None:
    folder = case.input_folder
    if folder and (not is_built(folder) or is_input_stale(case, image, is_image_stale=False)):
        with between_blocks():
            prepare_input(case, image)
        failure_mark(folder).unlink(missing_ok=True)


def prepare_runtimes(site: Site, runtimes: Iterable[RuntimeChoice]) -> dict[str, list[str]]:
    """Install and convert what the preflight needs. By runtime: nothing, or cause and remedy."""
    image = trial_image(site)
    failures: dict[str, list[str]] = {}
    for choice in runtimes:
        runtime, failures[choice.name] = choice.on(site), []
        try:
            runtime.install()
            if runtime.converted_file and not is_built(image.file(runtime.converted_file)):
                # Under --forceall, a job of its own may be making the same file.
                convert(runtime, image, "trial")
        except TareError as error:
            failures[choice.name] = [error.cause, error.remedy]
    return failures
