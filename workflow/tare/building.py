"""The jobs that build: images and conversions. They run where Snakemake does."""

from collections.abc import Iterable

from tare.errors import TareError
from tare.images.oci import build_oci_image
from tare.images.recipe import Image
from tare.images.root_filesystem import build_root_filesystem
from tare.runtimes.contract import Runtime
from tare.study.site import RuntimeChoice, Site
from tare.study.trial import trial_image
from tare.subprocesses import remove_tree


def convert(runtime: Runtime, image: Image, draft_name: str = "draft") -> None:
    target = image.file(runtime.converted_file)
    draft = target.with_name(f"{draft_name}-{target.name}")
    remove_tree(draft)
    runtime.convert(image, draft)
    draft.replace(target)


def ensure_image(image: Image) -> None:
    """For `tare doctor`, which runs without Snakemake."""
    if not all(f.exists() for f in (image.root_filesystem, image.oci_archive, image.description)):
        build_root_filesystem(image)
        build_oci_image(image)


def prepare_runtimes(site: Site, runtimes: Iterable[RuntimeChoice]) -> dict[str, list[str]]:
    """Install and convert what the preflight needs. By runtime: nothing, or cause and remedy."""
    image = trial_image(site)
    failures: dict[str, list[str]] = {}
    for choice in runtimes:
        runtime, failures[choice.name] = choice.on(site), []
        try:
            runtime.install()
            if runtime.converted_file and not image.file(runtime.converted_file).exists():
                # Under --forceall, a job of its own may be making the same file.
                convert(runtime, image, "trial")
        except TareError as error:
            failures[choice.name] = [error.cause, error.remedy]
    return failures
